import gc
import os

from hypothesis import HealthCheck, settings

# sympy is an oracle here, and would otherwise compute with FLINT as the product does.
os.environ["SYMPY_GROUND_TYPES"] = "python"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# As in the command. With Python's default, looking for reference cycles takes a quarter of the tests' time.
gc.set_threshold(200_000)


def pytest_collection_finish():
    """The imported libraries and the collected tests stay to the end, so they need not be looked through."""
    gc.freeze()
