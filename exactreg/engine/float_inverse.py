"""A proven enclosure of a large matrix's inverse, at the speed of BLAS.

With R the inverse in floats and E = I - A R, the inverse is R + R (E + E^2 + ...). E comes from products of
limbs, which are exact. It is small, so two terms of the series can be summed in floats, whose error is
bounded by the norms of rows and columns.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from flint import arb, arb_mat
from numpy.typing import NDArray

from exactreg.engine.gram import mirrored
from exactreg.values.limbs import BASE, LIMB_BITS, Floats

_ROUNDING = 2.0**-52
_LIMBS = 3
_MOST_EXACT_TERMS = 2048
LARGEST_EXPONENT = 400
_LARGEST_RESIDUAL = 2.0**-22


def _doubles(balls: Iterable[Any], size: int) -> Floats:
    return np.fromiter(map(float, balls), np.float64).reshape(size, -1)


def _high_and_low(limbs: Floats) -> Floats:
    """Two doubles whose sum is nearly the integer with these limbs, and a bound on what they miss."""
    high, low, errors = parts = np.zeros((3, limbs.shape[1]))
    for k in reversed(range(len(limbs))):
        term = limbs[k] * BASE**k
        total = high + term
        # The higher limbs are zero or outweigh this one, so this is exactly what the sum rounded away.
        term -= total - high
        high[:] = total
        low += term
        errors += np.abs(term)
    errors *= len(limbs) * _ROUNDING
    return parts


def _limbs(matrix: Floats, exponents: Any) -> tuple[list[Floats], list[Floats]]:
    """Parts of 22 bits each below those powers of two, and what is left before and after each."""
    parts, rests = [], [matrix]
    for k in range(1, _LIMBS + 1):
        grid = np.ldexp(1.0, exponents + 1 - k * LIMB_BITS)
        parts.append(np.rint(rests[-1] / grid) * grid)
        rests.append(rests[-1] - parts[-1])
    return parts, rests


def _residual(high: Floats, low: Floats, radius: Floats, guess: Floats) -> tuple[Floats, Floats]:
    """I - A R and a bound on its error, where A is within `radius` of high + low."""
    size = len(guess)
    left, left_rests = _limbs(high, np.frexp(np.abs(high).max())[1])
    right, right_rests = _limbs(guess, np.frexp(np.abs(guess).max(axis=0))[1])
    # Each product of limbs is exact. So is this difference, of whole multiples of one small power of two.
    residual, doubt = np.eye(size) - left[0] @ right[0], np.zeros((size, size))
    for depth in range(1, _LIMBS):
        # Two exact products on one grid add up exactly too, since the size is at most half the limit.
        products = [left[k] @ right[depth - k] for k in range(depth + 1)]
        for part in (products[0] + products[1], *products[2:]):
            residual -= part
            doubt += np.abs(residual) * _ROUNDING
    small = [*((left[k], right_rests[_LIMBS - k]) for k in range(_LIMBS)), (left_rests[-1] + low, guess)]
    for a, b in small:
        residual -= a @ b
        reach = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
        doubt += (np.abs(residual) + (size + 2) * reach) * _ROUNDING
    doubt += np.outer(np.linalg.norm(radius, axis=1), np.linalg.norm(guess, axis=0))
    return residual, doubt * 1.01 + 2.0**-200


class FloatInverse:
    """It is indexed like a matrix of balls, and multiplies a column of them. Entries are made on demand."""

    def __init__(self, halves: NDArray[Any], guess: Floats, residual: Floats, doubt: Floats) -> None:
        """All are of the matrix with row and column i divided by 2^halves[i]."""
        self.size, self.halves, self.guess = len(guess), halves, guess
        self.correction = guess @ (residual + residual @ residual)
        reach = np.abs(residual) + doubt
        relative = 3 * self.size * _ROUNDING + 2 * np.linalg.norm(reach) ** 2 + 2 * np.linalg.norm(doubt)
        self.by_column = np.linalg.norm(reach, axis=0) * relative + 2 * np.linalg.norm(doubt, axis=0)
        self.by_row = np.linalg.norm(guess, axis=1) * 1.01

    @staticmethod
    def of_limbs(limbs: Floats) -> FloatInverse | None:
        """For a matrix of integers, by limb, row and column, with at most `LARGEST_EXPONENT` bits each."""
        return FloatInverse._of(*mirrored(_high_and_low, limbs))

    @staticmethod
    def of_balls(matrix: arb_mat) -> FloatInverse | None:
        size = matrix.nrows()
        high = _doubles(matrix.entries(), size)
        if not np.isfinite(high).all():
            return None
        rests = (matrix - arb_mat(size, size, high.ravel().tolist())).entries()
        low = _doubles(rests, size)
        radius = _doubles(map(arb.rad, rests), size) * 1.01 + np.abs(low) * _ROUNDING + 2.0**-1000
        return FloatInverse._of(high, low, radius)

    @staticmethod
    def _of(high: Floats, low: Floats, radius: Floats) -> FloatInverse | None:
        """None if floats are too far off."""
        halves = np.frexp(high.diagonal())[1] // 2
        if 2 * len(high) > _MOST_EXACT_TERMS or 2 * np.abs(halves).max() > LARGEST_EXPONENT:
            return None
        high, low, radius = (np.ldexp(x, -np.add.outer(halves, halves)) for x in (high, low, radius))
        with np.errstate(all="ignore"):
            try:
                guess = np.linalg.inv(high)
            except np.linalg.LinAlgError:
                return None
            if not np.abs(guess).max() * np.abs(high).max() < 2.0**40:
                return None
            residual, doubt = _residual(high, low, radius, guess)
            if not np.linalg.norm(np.abs(residual) + doubt) < _LARGEST_RESIDUAL:
                return None
        return FloatInverse(halves, guess, residual, doubt)

    def __getitem__(self, index: tuple[int, int]) -> arb:
        i, j = index
        scale = 2.0 ** -int(self.halves[i] + self.halves[j])
        error = float(self.by_row[i] * self.by_column[j]) * scale
        return arb(float(self.correction[i, j]) * scale, error) + float(self.guess[i, j]) * scale

    def __mul__(self, column: arb_mat) -> arb_mat:
        """To about the precision of doubles, which is enough for a step of iterative refinement."""
        entries = [
            entry * arb((1, -half))
            for entry, half in zip(column.entries(), self.halves.tolist(), strict=True)
        ]
        if not all(entry.is_finite() for entry in entries):
            return arb_mat([[arb.nan()]] * self.size)
        if (largest := max(entry.abs_upper() for entry in entries)).is_zero():
            return column
        mantissa, exponent = largest.man_exp()
        shift = int(exponent + mantissa.bit_length())
        entries = [entry * arb((1, -shift)) for entry in entries]
        middles, radii = _doubles(entries, self.size)[:, 0], _doubles(map(arb.rad, entries), self.size)[:, 0]
        inverse, sizes = self.guess + self.correction, np.abs(middles) + radii
        errors = np.abs(inverse) @ (radii + (self.size + 3) * _ROUNDING * sizes + 2.0**-500)
        errors = (errors + self.by_row * (self.by_column @ sizes)) * 1.01
        parts = zip((inverse @ middles).tolist(), errors.tolist(), self.halves.tolist(), strict=True)
        return arb_mat([[arb(middle, error) * arb((1, shift - half))] for middle, error, half in parts])

    def balls(self) -> arb_mat:
        def unscaled(values: Floats) -> arb_mat:
            return arb_mat(np.ldexp(values, -np.add.outer(self.halves, self.halves)).tolist())

        error = arb_mat([[arb(0, x)] for x in np.ldexp(self.by_row, -self.halves).tolist()])
        error *= arb_mat([np.ldexp(self.by_column, -self.halves).tolist()])
        return unscaled(self.guess) + unscaled(self.correction) + error
