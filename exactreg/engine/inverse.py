"""An enclosure of the inverse of a positive definite matrix."""

from __future__ import annotations

from flint import arb, arb_mat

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
