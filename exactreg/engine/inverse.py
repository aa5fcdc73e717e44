"""Positive definite matrices: an enclosure of the inverse, and the test for being one."""

from __future__ import annotations

from flint import arb, arb_mat, fmpz_mat

from exactreg.values.rounding import FIRST_PRECISION, precision

_LARGEST_UNSCALED = 4
"""Arb eliminates directly up to this size. Above it, its bounds are in norm, and need columns of one size."""


def enclose_inverse(matrix: arb_mat) -> arb_mat:
    """All NaN when the precision is too low to prove the matrix invertible."""
    size = matrix.nrows()
    if size <= _LARGEST_UNSCALED:
        return matrix.inv(nonstop=True)
    scaling = arb_mat(size, size)
    for k in range(size):
        mantissa, exponent = matrix[k, k].mid().man_exp()
        scaling[k, k] = arb((1, -((exponent + mantissa.bit_length()) // 2)))
    return scaling * (scaling * matrix * scaling).inv(nonstop=True) * scaling


def is_positive_definite(matrix: fmpz_mat) -> bool:
    """For a symmetric matrix of full rank, by the signs of the pivots of elimination."""
    bits, size = FIRST_PRECISION, matrix.nrows()
    # A pivot is a ratio of minors, so one that this many bits cannot tell from zero is zero.
    enough = 4 * size * max((entry.bit_length() + size for entry in matrix.entries()), default=0) + bits
    while bits <= enough:
        with precision(bits):
            if (answer := _has_positive_pivots(arb_mat(matrix))) is not None:
                return answer
        bits *= 4
    return False


def _has_positive_pivots(matrix: arb_mat) -> bool | None:
    """By halves: the first block, then its Schur complement. None if the precision is too low."""
    rows, half = matrix.tolist(), matrix.nrows() // 2
    if not half:
        return True if not rows or rows[0][0] > 0 else False if rows[0][0] <= 0 else None
    first = arb_mat([row[:half] for row in rows[:half]])
    if not (answer := _has_positive_pivots(first)):
        return answer
    border = arb_mat([row[half:] for row in rows[:half]])
    last = arb_mat([row[half:] for row in rows[half:]])
    return _has_positive_pivots(last - border.transpose() * enclose_inverse(first) * border)
