"""All coefficients' values at once must be those that each has alone."""

import pickle

import numpy as np
import pytest

import exactreg

RANDOM = np.random.default_rng(5)
DATA = {name: RANDOM.normal(size=12).round(2) for name in ("a", "b", "y")} | {
    "w": RANDOM.integers(1, 9, 12),
    "constant": np.full(12, 2.5),
    "row": np.arange(12),
    "balanced": np.tile([1, -1], 6),
    "paired": np.repeat([3, 1, 4, 1, 5, 9], 2),
}


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ a + b", {}),
        ("y ~ 0 + a * b", {"weights": "w"}),
        ("y ~ 1", {"frequencies": "w"}),
        ("y ~ a + log(w)", {}),
        ("y ~ a + I(2*a)", {}),
        ("I(a + 3*b) ~ a + b", {}),
        ("log(w) ~ log2(w)", {}),
        ("constant ~ a", {}),
        ("paired ~ balanced", {}),
        ("y ~ C(row)", {}),
        ("y ~ a", {"robust": "hc1"}),
    ],
    ids=str,
)
def test_values_together_and_alone(formula, options):
    together, alone = (exactreg.fit(DATA, formula, **options) for _ in range(2))
    for stat in ("coef", "se", "t", "p"):
        for term, value in getattr(together, stat).items():
            expected = getattr(alone, stat)[term]
            assert value.undefined == expected.undefined
            if not value.undefined:
                assert (float(value), value.text(25)) == (float(expected), expected.text(25))


def test_such_a_value_has_all_that_any_value_has():
    intercept, slope = exactreg.fit_xy([1, 2, 3], [2, 4, 7]).coef.values()
    assert (float(intercept), float(slope)) == (-2 / 3, 2.5)
    assert (pickle.loads(pickle.dumps(intercept)) + slope).exact == "11/6"
    assert repr(slope) == "Value(2.5)"
