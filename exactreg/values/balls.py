"""Arrays of enclosures with about 100 bits, at numpy's speed: double-double midpoints and a radius.

Every operation widens the radius by more than its own rounding error, which is below 2^-101 of the
operands: 2^-102 (Joldes, Muller and Popescu, ACM TOMS 44, 2017), and that of `_product_error`. Where that
fails, at an overflow or a division by a ball that holds zero, the midpoint or the radius is not finite, and
the caller turns to Arb for that row.
Call within `np.errstate(all="ignore")`.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache
from math import factorial
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from exactreg.values.rounding import spell

Doubles: TypeAlias = Any
"""An array of doubles, or one double that broadcasts."""

_ROUNDING = 2.0**-100
_DOUBLE = 2.0**-50
_OUTWARD = 1 + 2.0**-45
_UNDERFLOW = 1e-290
_HIGH_HALF = np.int64(-1 << 27)
_STEPS = 256


def _two_sum(a: Doubles, b: Doubles) -> tuple[Doubles, Doubles]:
    total = a + b
    part = total - a
    error = b - part
    part -= total
    part += a
    error += part
    return total, error


def _quick_two_sum(large: Doubles, small: Doubles) -> tuple[Doubles, Doubles]:
    """For a second number that is no larger than the first, or whose bits all lie below the first's."""
    total = large + small
    error = large - total
    error += small
    return total, error


def _product_error(product: Doubles, a: tuple[Doubles, Doubles], b: tuple[Doubles, Doubles]) -> Doubles:
    """What a rounded product lacks, from the halves of its factors (Dekker, 1971).

    Every step is exact but the last one, whose error is at most 2^-103 of the product.
    """
    error = a[0] * b[0]
    error -= product
    error += a[0] * b[1]
    error += a[1] * b[0]
    error += a[1] * b[1]
    return error


def _halves(a: Doubles) -> tuple[Doubles, Doubles]:
    """The highest 26 bits, and the other 27."""
    high = (np.asarray(a, np.float64).view(np.int64) & _HIGH_HALF).view(np.float64)
    return high, a - high


def _nan_unless(holds: Any, values: Doubles) -> Doubles:
    return (
        values if np.shape(holds) == np.shape(values) and np.all(holds) else np.where(holds, values, np.nan)
    )


def _outward(radius: Doubles) -> Doubles:
    """Widen a fresh array of radii for their own rounding, in place."""
    radius *= _OUTWARD
    radius += _UNDERFLOW
    return radius


def _normalised(high: Doubles, low: Doubles, radius: Doubles) -> Balls:
    return Balls(*_quick_two_sum(high, low), radius)


class Balls:
    __slots__ = ("high", "low", "radius")
    __array_ufunc__ = None

    def __init__(self, high: Doubles, low: Doubles = 0.0, radius: Doubles = 0.0) -> None:
        self.high, self.low, self.radius = high, low, radius

    @staticmethod
    def around(value: fmpq | Fraction | int, radius: float = 0.0) -> Balls:
        exact = Fraction(int(value.numerator), int(value.denominator))
        if abs(exact) > 1e290:
            return Balls(np.float64(0), 0.0, np.inf)
        high = float(exact)
        rest = exact - Fraction(high)
        return Balls(
            np.float64(high), float(rest), radius + bool(rest) * (abs(high) * _ROUNDING + _UNDERFLOW)
        )

    @staticmethod
    def from_arb(ball: arb) -> Balls:
        if not abs(ball) < 1e290:
            return Balls(np.float64(0), 0.0, np.inf)
        return Balls.around(ball.mid().fmpq(), float(ball.rad()) * _OUTWARD + _UNDERFLOW)

    @staticmethod
    def sum_of(parts: Sequence[Doubles]) -> Balls:
        """Of exact doubles, from the largest down, that do not overlap, as the limbs of a number do not."""
        if len(parts) == 1:
            return Balls(parts[0])
        high, low = _quick_two_sum(parts[0], parts[1])
        if len(parts) == 2:
            return Balls(high, low)
        for part in parts[2:]:
            high, low = _quick_two_sum(high, low + part)
        return Balls(high, low, np.abs(high) * (len(parts) * _ROUNDING))

    def widened(self, error: Doubles) -> Balls:
        return Balls(self.high, self.low, (self.radius + error) * _OUTWARD)

    def __neg__(self) -> Balls:
        return Balls(-self.high, -self.low, self.radius)

    def __abs__(self) -> Balls:
        return Balls(np.abs(self.high), self.low * np.sign(self.high), self.radius)

    def __add__(self, other: Balls) -> Balls:
        total, error = _two_sum(self.high, other.high)
        radius = (np.abs(self.high) + np.abs(other.high)) * _ROUNDING + (self.radius + other.radius)
        return Balls(*_two_sum(total, error + (self.low + other.low)), radius * _OUTWARD)

    def __sub__(self, other: Balls) -> Balls:
        return self + -other

    def __mul__(self, other: Balls) -> Balls:
        product = self.high * other.high
        halves = _halves(self.high)
        error = _product_error(product, halves, halves if other is self else _halves(other.high))
        error += self.high * other.low + self.low * other.high
        size, other_size = np.abs(self.high), np.abs(other.high)
        radius = (size + self.radius) * other.radius + other_size * (size * _ROUNDING + self.radius)
        return _normalised(product, error, _outward(radius))

    def __truediv__(self, other: Balls) -> Balls:
        quotient = self.high / other.high
        product = quotient * other.high
        rest = (self.high - product) - _product_error(product, _halves(quotient), _halves(other.high))
        rest += self.low - quotient * other.low
        rest /= other.high
        size = np.abs(quotient)
        least = np.maximum(np.abs(other.high) * (1 - _DOUBLE) - other.radius * _OUTWARD, 0)
        radius = (size * other.radius + (self.radius + _UNDERFLOW)) / least
        size *= _ROUNDING
        radius += size
        return _normalised(quotient, rest, _outward(radius))

    def sqrt(self) -> Balls:
        root = np.sqrt(_nan_unless(self.high > 2 * self.radius, self.high))
        square, halves = root * root, _halves(root)
        rest = (self.high - square) - _product_error(square, halves, halves) + self.low
        radius = (self.radius + _UNDERFLOW) / root + root * _ROUNDING
        return _normalised(root, rest / (2 * root), radius * _OUTWARD)

    def exp(self) -> Balls:
        """2^(k/256) from a table, times a short Taylor series for the rest."""
        step = _exp_table()[0]
        usable = (np.abs(self.high) < 600) & (self.radius < 1e-6)
        k = np.rint(np.where(usable, self.high, 0) / step.high)
        rest = self - step * Balls(k)
        tail = np.polyval([1 / factorial(n) for n in range(11, 4, -1)], rest.high)
        series = Balls(tail, 0.0, rest.radius + _DOUBLE / 64)
        for n in range(4, -1, -1):
            series = series * rest + Balls.around(Fraction(1, factorial(n)))
        return series * _power_of_two(k, usable)

    def log(self) -> Balls:
        """With c = 2^(k/256) near x, log(x/c) is 2(s + s^3/3 + ...) for s = (x - c)/(x + c), below 2^-10."""
        usable = (self.high > 1e-260) & (self.high < 1e260) & (self.radius < 1e-6 * self.high)
        k = np.rint(np.log2(np.where(usable, self.high, 1)) * _STEPS)
        near = _power_of_two(k, usable)
        s = (self - near) / (self + near)
        square = s * s
        q = square.high
        tail = Balls(q * (2 / 5 + q * (2 / 7 + q * (2 / 9))), 0.0, square.radius + q * _DOUBLE)
        return _exp_table()[0] * Balls(k) + s * (Balls(2.0) + square * (Balls.around(Fraction(2, 3)) + tail))

    def nearest_doubles(self) -> NDArray[np.float64]:
        """The correctly rounded doubles, and NaN where the enclosure does not decide."""
        slack = self.radius * _OUTWARD + np.abs(self.low) * _DOUBLE
        below, above = self.high + (self.low - slack), self.high + (self.low + slack)
        # An infinite end gives NaN here, and so does not count as equal to the other.
        return np.asarray(_nan_unless(above - below == 0, below))

    def texts(self, digits: int) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
        """As `spell` writes them, and the rows in which they are certain."""
        with np.errstate(all="ignore"):
            mantissas, exponents, certain = self._significant(digits)
        texts, shapes = np.empty(len(certain), object), 2 * exponents + (mantissas < 0)
        for shape in np.unique(shapes[certain]).tolist():
            rows = np.flatnonzero(certain & (shapes == shape))
            pattern = spell(Decimal((shape % 2, (1,) * digits, shape // 2))) + " "
            characters = np.tile(np.frombuffer(pattern.encode(), np.uint8), (len(rows), 1))
            rest = np.abs(mantissas[rows])
            for place in [k for k, character in enumerate(pattern) if character == "1"][digits - 1 :: -1]:
                tens = rest // 10
                characters[:, place], rest = rest - 10 * tens + ord("0"), tens
            texts[rows] = characters.tobytes().decode().split()
        return texts, certain

    def _significant(self, digits: int) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        """Mantissas and exponents of ten for up to 18 digits, and the rows in which they are certain."""
        usable = (np.abs(self.high) > 1e-200) & (np.abs(self.high) < 1e200)
        exponents = np.floor(np.log10(np.where(usable, np.abs(self.high), 1))).astype(np.int64) - (digits - 1)
        least, greatest = int(exponents.min()), int(exponents.max())
        powers = np.array([_power_of_ten(-exponent) for exponent in range(least, greatest + 1)])
        scaled = self * Balls(*powers.T.take(exponents - least, axis=1))
        whole = np.rint(np.where(usable, scaled.high, 0))
        rest = np.where(usable, (scaled.high - whole) + scaled.low, 0)
        mantissas = whole.astype(np.int64) + np.rint(rest).astype(np.int64)
        # A value just below a power of ten has one more decimal place, so the margin is a tenth there.
        sizes, first = np.abs(mantissas), 10 ** (digits - 1)
        margin = np.where(sizes == first, 0.05, 0.5) - 1e-9
        certain = usable & (np.abs(rest - np.rint(rest)) + scaled.radius < margin)
        certain &= (first <= sizes) & (sizes <= 10 * first)
        carried = sizes == 10 * first
        return np.where(carried, mantissas // 10, mantissas), exponents + carried, certain


def _power_of_two(k: Doubles, usable: Any) -> Balls:
    """2^(k/256), and NaN in the rows that are not usable."""
    octave, index = np.divmod(k.astype(np.intp), _STEPS)
    factor = np.where(usable, np.ldexp(1.0, octave), np.nan)
    high, low = _exp_table()[1].take(index, axis=1) * factor
    return Balls(high, low, 2 * _ROUNDING * factor)


@cache
def _power_of_ten(exponent: int) -> tuple[float, float, float]:
    power = Balls.around(Fraction(10) ** exponent)
    return power.high, power.low, power.radius


@cache
def _exp_table() -> tuple[Balls, NDArray[np.float64]]:
    context = Context(prec=45)
    step = context.divide(context.ln(Decimal(2)), _STEPS)
    powers = [Balls.around(Fraction(context.exp(context.multiply(step, k)))) for k in range(_STEPS)]
    return Balls.around(Fraction(step)), np.array(
        [[power.high for power in powers], [power.low for power in powers]]
    )
