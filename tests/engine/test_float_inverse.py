"""The inverse from floats holds the exact one, tightly."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_mat, fmpz_mat

import exactreg
from exactreg.engine.float_inverse import FloatInverse
from exactreg.values.limbs import LimbColumn
from exactreg.values.precision import precision


def of_integers(integers):
    return FloatInverse.of_limbs(
        LimbColumn.from_integers(integers.ravel()).limbs.reshape(-1, *integers.shape)
    )


@pytest.mark.parametrize(("bits", "offset"), [(3, 0), (30, 0), (60, 0), (20, 300)])
@pytest.mark.parametrize("from_balls", [False, True])
def test_the_enclosure_holds_the_exact_inverse(bits, offset, from_balls):
    random = np.random.default_rng(bits)
    rows = random.integers(-(2**bits), 2**bits, (50, 31)).astype(object) + (offset << bits)
    rows *= np.array([1 << int(shift) for shift in random.integers(0, 40, 31)], dtype=object)
    integers = rows.T @ rows
    exact = fmpz_mat(integers.tolist()).inv()
    column = fmpz_mat(random.integers(-99, 99, (31, 1)).tolist())
    with precision(128):
        matrix = arb_mat(integers.tolist())
        inverse = FloatInverse.of_balls(matrix) if from_balls else of_integers(integers)
        entries = [inverse[i, j] for i in range(31) for j in range(31)] + inverse.balls().entries()
        entries += (inverse * arb_mat(column)).entries()
        assert min(inverse[k, k].rel_accuracy_bits() for k in range(31)) > (50 if offset else 80)
    with precision(1000):
        truths = 2 * exact.entries() + (exact * column).entries()
        assert all(ball.contains(arb(truth)) for ball, truth in zip(entries, truths, strict=True))


def test_a_singular_matrix_has_none():
    rows = np.random.default_rng(1).integers(-9, 9, (20, 31)).astype(object)
    assert of_integers(rows.T @ rows) is None


@pytest.mark.parametrize("sizes", [[20] * 40, list(range(2, 42)), [1999, 2003, *[5] * 38]])
def test_fractions_of_a_design_of_dummies(sizes):
    """The coefficients are differences of means, whether floats can guess their denominators or not."""
    groups = np.repeat(range(len(sizes)), sizes)
    y = np.random.default_rng(0).integers(0, 3, len(groups))
    model = exactreg.fit({"g": groups, "y": y}, "y ~ C(g)")
    means = [Fraction(int(y[groups == g].sum()), size) for g, size in enumerate(sizes)]
    for g in (1, 7, 39):
        assert model[f"coef[g={g}]"].fraction == means[g] - means[0]
        assert model[f"c[g={g},g={g}]"].fraction == Fraction(1, sizes[g]) + Fraction(1, sizes[0])
