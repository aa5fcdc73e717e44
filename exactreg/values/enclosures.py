"""Between vectors and enclosures: `Balls` for speed, arrays of Arb balls for any precision."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from flint import arb, ctx, fmpq
from numpy.typing import NDArray

from exactreg.values.balls import Balls
from exactreg.values.limbs import BASE, LIMB_BITS, SPARE_LIMBS, LimbColumn, rough_log2

_BALL_LIMBS = 5
_LARGEST_EXACT_SHIFT = 900
_around = lru_cache(maxsize=32)(Balls.around)
"""The blocks of one pass mostly share their scale and their error."""


def to_balls(vector: LimbColumn) -> Balls:
    # Two limbs fit one double, and powers of two scale exactly.
    exponent = rough_log2(vector.scale)
    is_binary = abs(exponent) < _LARGEST_EXACT_SHIFT and vector.scale == fmpq(2) ** exponent
    limbs, parts = vector.limbs, []
    for high in range(vector.width - 1, -1, -2):
        pair = limbs[high] * BASE + limbs[high - 1] if high else limbs[0]
        shift = LIMB_BITS * max(0, high - 1) + (exponent if is_binary else 0)
        parts.append(pair * 2.0**shift if shift < _LARGEST_EXACT_SHIFT else np.ldexp(pair, shift))
    total = Balls.sum_of(parts)
    scaled = total if is_binary else total * _around(vector.scale)
    if vector.error:
        error = _around(vector.error)
        return scaled.widened(error.high + error.radius)
    return scaled


def from_balls(balls: Balls) -> LimbColumn:
    """The midpoints in fixed point, with one error bound for all rows. All must be finite."""
    shift = LIMB_BITS - 1 - max(math.frexp(float(np.abs(balls.high).max()))[1], -900)
    scale = fmpq(2) ** -(shift + LIMB_BITS * (_BALL_LIMBS - 1))
    limbs = np.zeros((_BALL_LIMBS + SPARE_LIMBS, np.broadcast(balls.high, balls.low).size))
    # The two highest limbs have 43 bits, so the low part is below one unit of them.
    for doubles, skipped in ((balls.high, 0), (balls.low, 2)):
        rest = np.ldexp(doubles, shift + LIMB_BITS * skipped)
        for limb in limbs[_BALL_LIMBS - 1 - skipped :: -1]:
            whole = np.rint(rest)
            limb += whole
            rest -= whole
            rest *= BASE
    error = fmpq(*float(np.max(balls.radius)).as_integer_ratio()) + 2 * scale
    return LimbColumn.from_sums(limbs, scale, error)


def to_arbs(vector: LimbColumn) -> NDArray[np.object_]:
    arbs: NDArray[np.object_] = vector.integers() * arb(vector.scale)
    return arbs + arb(0, vector.error) if vector.error else arbs


def from_arbs(arbs: NDArray[np.object_]) -> LimbColumn:
    """As `from_balls`, at FLINT's current precision."""
    largest = max(ball.abs_upper() for ball in arbs)
    if largest == 0:
        return LimbColumn(np.zeros((1, len(arbs))))
    mantissa, exponent = largest.man_exp()
    shift = ctx.prec - 2 - int(exponent + mantissa.bit_length())
    factor, scale = arb(2) ** shift, fmpq(2) ** -shift
    scaled = arbs * factor
    whole = np.array([0 if abs(x.mid()) < 1 else int(x.mid().fmpq().floor()) for x in scaled], dtype=object)
    error = (max(ball.rad() for ball in scaled) + 1).upper().fmpq() * scale
    return LimbColumn(LimbColumn.from_integers(whole).limbs, scale, error)
