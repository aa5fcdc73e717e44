"""Positive definite matrices: an enclosure of the inverse, and the test for being one."""

from __future__ import annotations

import numpy as np
from flint import arb, arb_mat, ctx, fmpz_mat
from numpy.typing import NDArray

from exactreg.values.rounding import FIRST_PRECISION, precision

_LARGEST_UNSCALED = 4
"""Arb eliminates directly up to this size. Above it, bounds are in norm, and need columns of one size."""
_SMALLEST_REFINED = 30
_SPARE_BITS = 52


def enclose_inverse(matrix: arb_mat) -> arb_mat:
    """All NaN when the precision is too low to prove the matrix invertible."""
    size = matrix.nrows()
    if size <= _LARGEST_UNSCALED:
        return matrix.inv(nonstop=True)
    diagonal = (matrix[k, k].mid().man_exp() for k in range(size))
    halves = np.array([int(exponent + mantissa.bit_length()) // 2 for mantissa, exponent in diagonal])
    exponents, which = np.unique(np.add.outer(halves, halves), return_inverse=True)
    scaling = np.array([arb((1, -int(exponent))) for exponent in exponents], dtype=object)[which.ravel()]
    entries = scaling * _entries(matrix)
    scaled = arb_mat(size, size, entries.tolist())
    inverse = (
        _refined(scaled, entries.astype(float).reshape(size, size)) if size >= _SMALLEST_REFINED else None
    )
    if inverse is None:
        inverse = _entries(scaled.inv(nonstop=True))
    return arb_mat(size, size, (scaling * inverse).tolist())


def _entries(matrix: arb_mat) -> NDArray[np.object_]:
    return np.fromiter(matrix.entries(), dtype=object)


def _refined(matrix: arb_mat, doubles: NDArray[np.float64]) -> NDArray[np.object_] | None:
    """Newton's method from the inverse in floats: two matrix products a step, where Arb's own way costs 15.

    With E = I - A R of norm e < 1, the inverse is R + R E to within |R| e^2 / (1 - e), in Frobenius norms.
    """
    size = len(doubles)
    try:
        start = np.linalg.inv(doubles)
    except np.linalg.LinAlgError:
        return None
    if not (length := float(np.linalg.norm(start))) < 1e13:
        return None
    guess, bound, last = arb_mat(size, size, start.ravel().tolist()), arb(length) * 1.001, arb(0.5)
    while True:
        rest = 1 - matrix * guess
        sizes = np.fromiter(map(arb.abs_upper, rest.entries()), dtype=object)
        norm = np.dot(sizes, sizes).sqrt().upper()
        if not norm < 0.5:
            return None
        guess += guess * rest
        if norm * norm < arb(2) ** (_SPARE_BITS - ctx.prec) or not norm < last / 4:
            entries: NDArray[np.object_] = _entries(guess) + arb(
                0, (bound * norm * norm / (1 - norm)).upper()
            )
            return entries
        guess, bound, last = guess.mid(), bound * (1.001 + norm), norm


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
