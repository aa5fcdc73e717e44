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
