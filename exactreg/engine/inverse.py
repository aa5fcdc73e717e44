"""Positive definite matrices: an enclosure of the inverse, and the test for being one."""

from __future__ import annotations

from functools import cache

from flint import arb, arb_mat, ctx, fmpz_mat

from exactreg.engine.float_inverse import FloatInverse
from exactreg.values.precision import refine
from exactreg.values.rounding import FIRST_PRECISION

_LARGEST_ELIMINATED = 6
"""Elimination loses bits at each step. Arb's other method has bounds in norm, and needs scaled columns."""
_SMALLEST_FROM_FLOATS = 30


def suits_floats(size: int) -> bool:
    """Whether an inverse from floats is worth trying, and precise enough."""
    return size >= _SMALLEST_FROM_FLOATS and bool(ctx.prec <= FIRST_PRECISION)


def enclose_inverse(matrix: arb_mat, *, quickly: bool = False) -> arb_mat:
    """All NaN when the precision is too low to prove the matrix invertible.

    With `quickly`, also when the matrix is large and floats cannot invert it.
    """
    if suits_floats(size := matrix.nrows()):
        if inverse := FloatInverse.of_balls(matrix):
            return inverse.balls()
        if quickly:
            return arb_mat(size, size, [arb("nan")] * size**2)
    return invert_in_arb(matrix)


@cache
def _identity(size: int) -> arb_mat:
    return arb_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])


def invert_in_arb(matrix: arb_mat) -> arb_mat:
    size = matrix.nrows()
    if size <= _LARGEST_ELIMINATED:
        return matrix.solve(_identity(size), nonstop=True, algorithm="lu")
    if not all(matrix[k, k].is_finite() for k in range(size)):
        return arb_mat(size, size, [arb("nan")] * size**2)
    diagonal = (matrix[k, k].mid().man_exp() for k in range(size))
    halves = [int(exponent + mantissa.bit_length()) // 2 for mantissa, exponent in diagonal]
    scaling = arb_mat(size, size)
    for k, half in enumerate(halves):
        scaling[k, k] = arb((1, -half))
    return scaling * (scaling * matrix * scaling).inv(nonstop=True) * scaling


def is_positive_definite(matrix: fmpz_mat) -> bool:
    """For a symmetric matrix of full rank, by the signs of the pivots of elimination."""
    bits, size = FIRST_PRECISION, matrix.nrows()
    # A pivot is a ratio of two minors, whose sizes are bounded. If this many bits cannot tell it from
    # zero, it is zero.
    enough = 4 * size * max((entry.bit_length() + size for entry in matrix.entries()), default=0) + bits
    return bool(refine(lambda: has_positive_pivots(arb_mat(matrix)), bits, enough))


def has_positive_pivots(matrix: arb_mat) -> bool | None:
    """By halves: the first block, then its Schur complement. None if the precision is too low."""
    rows, half = matrix.tolist(), matrix.nrows() // 2
    if not half:
        return True if not rows or rows[0][0] > 0 else False if rows[0][0] <= 0 else None
    first = arb_mat([row[:half] for row in rows[:half]])
    if not (answer := has_positive_pivots(first)):
        return answer
    border = arb_mat([row[half:] for row in rows[:half]])
    last = arb_mat([row[half:] for row in rows[half:]])
    return has_positive_pivots(last - border.transpose() * enclose_inverse(first) * border)
