"""Positive definite matrices: an enclosure of the inverse, exact solves, and the test for being one."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import cache

import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from exactreg.engine.float_inverse import FloatInverse
from exactreg.values.precision import refine
from exactreg.values.rounding import FIRST_PRECISION

_LARGEST_ELIMINATED = 6
"""Elimination loses bits at each step. Arb's other method has bounds in norm, and needs scaled columns."""
_SMALLEST_FROM_FLOATS = 30
_LARGEST_GUESSED, _LARGEST_STEP = 10**9, 2000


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


class ShortSolver:
    """Guesses an exact solution from the one in floats, and keeps it if it satisfies the equations.

    A design of dummies has short fractions, which this finds many times faster than an exact solve does.
    """

    def __init__(self, matrix: fmpz_mat, integers: NDArray[np.object_]) -> None:
        self._matrix, self._inverse = matrix, None
        if len(integers) >= _SMALLEST_FROM_FLOATS and max(integers.diagonal()) < 2**53:
            with suppress(np.linalg.LinAlgError):
                self._inverse = np.linalg.inv(integers.astype(np.float64))

    def solve(self, right: fmpz_mat) -> fmpq_mat:
        guess = self._guess(right)
        if guess is not None and self._matrix * guess[0] == right * guess[1]:
            return fmpq_mat(guess[0]) / guess[1]
        return self._matrix.solve(right)

    def _guess(self, right: fmpz_mat) -> tuple[fmpz_mat, int] | None:
        """Numerators and their common denominator."""
        if self._inverse is None or max(entry.bit_length() for entry in right.entries()) > 53:
            return None
        solution, denominator = self._inverse @ np.array(list(map(float, right.entries()))), 1
        while np.abs(scaled := solution * denominator).max() < _LARGEST_GUESSED:
            misses = np.abs(scaled - np.rint(scaled))
            if misses.max() < 1 / _LARGEST_STEP**2:
                return fmpz_mat(len(scaled), 1, np.rint(scaled).astype(np.int64).tolist()), denominator
            step = Fraction(scaled[misses.argmax()]).limit_denominator(_LARGEST_STEP).denominator
            if step == 1:
                break
            denominator *= step
        return None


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
