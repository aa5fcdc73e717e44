"""Signs, comparisons and correct rounding of expression trees.

Enclosures at rising precision decide nearly everything. Where they cannot, as at a zero or a tie, the
exact value does. A value with no exact form counts as equal to a number once its enclosure has shrunk
by `CAP_BITS` bits, or by more where the data spans many digits, and still holds that number. That is no
proof, so `proven_digits` tells where printed digits would rest on it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, TypeVar

from flint import arb, ctx, fmpq, fmpz

from exactreg.errors import Undefined
from exactreg.limits import PastLimit
from exactreg.phrases import say
from exactreg.values.expression import Expr, Named, Number, Operand, Rational, rational
from exactreg.values.precision import FIRST_PRECISION as FIRST_PRECISION
from exactreg.values.precision import LAST_PRECISION, refine
from exactreg.values.precision import precision as precision
from exactreg.values.surd import Exact, signed_square

CAP_BITS = 300
_LOG2_10 = math.log2(10)
_HALF = fmpq(1, 2)
_ZERO, _BELOW_ALL_DOUBLES = arb(0), arb((1, -1075))

T = TypeVar("T")


def _refine(expr: Expr, bits: int, decide: Callable[[arb], T | None]) -> T:
    """Raise the precision until `decide` accepts the enclosure."""
    no_value = say("its formula has no finite value")

    def attempt() -> T | None:
        answer = decide(ball := expr.ball())
        if answer is None and ctx.prec >= 32 * FIRST_PRECISION and not ball.is_finite():
            expr.exact()  # Names the cause, if it is a division by zero or a negative root.
            if ctx.prec >= 256 * FIRST_PRECISION:
                raise Undefined(no_value)
        return answer

    if (answer := refine(attempt, bits)) is None:
        raise Undefined(no_value)
    return answer


def _exact_form(expr: Expr) -> Exact | None:
    """A fraction that is too long to compute counts as none, so that one value cannot end a report."""
    try:
        return expr.exact()
    except PastLimit:
        return None


def compare(expr: Expr, other: Operand | Rational = 0) -> int:
    """-1, 0 or 1 as expr is below, equal to or above the other."""
    if isinstance(other, Expr):
        with precision(FIRST_PRECISION):
            if not (ball := expr.ball()).overlaps(others := other.ball()):
                return 1 if ball > others else -1
        return sign(expr - other)
    return _compare(expr, rational(other), FIRST_PRECISION) if other else sign(expr)


def sign(expr: Expr) -> int:
    if isinstance(expr, Named):
        if expr.sign is None:
            expr.sign = sign(expr.definition)
        return expr.sign
    if isinstance(expr, Number):
        return int(expr.value > 0) - int(expr.value < 0)
    with precision(FIRST_PRECISION):
        if not (ball := expr.ball()).contains(_ZERO):
            return 1 if ball > _ZERO else -1
    return _compare(expr, fmpq(0), FIRST_PRECISION)


def _compare(expr: Expr, point: fmpq, bits: int) -> int:
    radii: list[arb] = []

    def has_shrunk_by(shift: int) -> bool:
        return bool(radii[-1] < radii[0] * arb(2) ** -shift)

    def decide(ball: arb) -> int | None:
        gap = ball - point if point else ball
        if gap > 0:
            return 1
        if gap < 0:
            return -1
        if gap.is_zero():
            return 0
        # A second enclosure is cheaper than a big fraction, and settles most ill-conditioned cases.
        if ctx.prec > bits and (value := _exact_form(expr)) is not None:
            exact_gap = signed_square(value) - signed_square(point)
            return int(exact_gap > 0) - int(exact_gap < 0)
        if gap.is_finite():
            radii.append(gap.rad())
            if has_shrunk_by(CAP_BITS) and has_shrunk_by(_cap(expr, point)):
                return 0
        return None

    return _refine(expr, bits, decide)


def _cap(expr: Expr, point: fmpq) -> int:
    """A cell of 1e60 among ones has a leverage within 1e-120 of 1, which must not pass for 1."""
    span = max(expr.span(), int(point.p.bit_length()))
    return min(CAP_BITS + 2 * max(0, span - FIRST_PRECISION), LAST_PRECISION // 4)


def is_zero(expr: Expr) -> bool:
    return sign(expr) == 0


def _bits_for(digits: int) -> int:
    return max(FIRST_PRECISION, -(-(int(digits * _LOG2_10) + 48) // 64) * 64)


def _magnitude(expr: Expr) -> int | None:
    """A whole e with 2^e <= |expr| < 2^(e + 2), or None for zero."""

    def decide(ball: arb) -> int | None:
        if not ball.is_finite() or ball.rel_accuracy_bits() < 4:
            return None
        mantissa, exponent = ball.abs_lower().man_exp()
        return int(exponent + mantissa.bit_length()) - 1

    return None if is_zero(expr) else _refine(expr, FIRST_PRECISION, decide)


def _decided_integer(ball: arb) -> fmpz | None:
    """The integer that is nearest to every number of the ball, if there is one and no tie."""
    shifted = ball + _HALF
    return None if shifted.contains_integer() else shifted.floor().unique_fmpz()


def _nearest(expr: Expr, radix: int, exponent: int, bits: int) -> fmpz:
    """expr / radix^exponent to the nearest integer, ties to even."""

    def decide(ball: arb) -> fmpz | None:
        scaled = ball * arb(radix) ** -exponent
        if (nearest := _decided_integer(scaled)) is not None or not scaled.rad() < 2**-16:
            return nearest
        below = scaled.mid().floor().unique_fmpz()
        side = _compare(expr, (below + _HALF) * fmpq(radix) ** exponent, ctx.prec)
        return below + (side > 0 if side else below % 2)

    return _refine(expr, bits, decide)


def _significant(expr: Expr, radix: int, digits: int, least_exponent: float) -> tuple[fmpz, int]:
    magnitude = _magnitude(expr)
    if magnitude is None:
        return fmpz(0), 0
    log2_radix = math.log2(radix)
    # Start at or below the true exponent: one too high would lose a digit just under a power of the radix.
    lowest = math.floor(magnitude / log2_radix - abs(magnitude) * 1e-15)
    exponent = int(max(lowest - digits + 1, least_exponent))
    bits, limit = _bits_for(int(digits * log2_radix / _LOG2_10)), fmpz(radix) ** digits
    while abs(mantissa := _nearest(expr, radix, exponent, bits)) >= limit:
        exponent += 1
    return mantissa, exponent


def _decimal(mantissa: fmpz, exponent: int) -> Decimal:
    return Decimal(f"{mantissa}e{exponent}")


@lru_cache(maxsize=1024)
def _power_of_ten(exponent: int) -> fmpq:
    return fmpq(10) ** exponent


def _digits_from_one_enclosure(expr: Expr, digits: int) -> Decimal | None:
    """The usual case, in one step. None near zero, a tie or a power of ten, and for an extreme size."""
    with precision(FIRST_PRECISION):
        size = float((ball := expr.ball()).abs_lower())
        if not 1e-300 < size < 1e300:
            return None
        exponent = math.floor(math.log10(size)) - digits + 1
        if (bits := _bits_for(digits)) > FIRST_PRECISION:
            with precision(bits):
                nearest = _decided_integer(expr.ball() * _power_of_ten(-exponent))
        else:
            nearest = _decided_integer(ball * _power_of_ten(-exponent))
    if nearest is None or not _power_of_ten(digits - 1) < abs(nearest) < _power_of_ten(digits):
        return None
    return _decimal(nearest, exponent)


def to_digits(expr: Expr, digits: int) -> Decimal:
    """Rounded to significant digits, ties to even."""
    return _digits_from_one_enclosure(expr, digits) or _decimal(*_significant(expr, 10, digits, -math.inf))


def to_places(expr: Expr, places: int) -> Decimal:
    """Rounded to decimal places, ties to even. Negative places round to tens, hundreds and so on."""
    digits = places + int((_magnitude(expr) or 0) / _LOG2_10)
    return _decimal(_nearest(expr, 10, -places, _bits_for(digits)), -places)


def to_bits(expr: Expr, bits: int) -> tuple[int, int]:
    """The mantissa and exponent of the nearest binary number with so many bits."""
    mantissa, exponent = _significant(expr, 2, bits, -math.inf)
    return int(mantissa), exponent


def decided_float(ball: arb) -> float | None:
    """The double that is nearest to every number of the ball, if it is of ordinary size or an underflow."""
    # Arb rounds to nearest, so two ends that agree settle it.
    low = float(ball.lower())
    if 1e-300 < abs(low) < 1e300:
        return low if low == float(ball.upper()) else None
    return 0.0 if _ZERO < ball < _BELOW_ALL_DOUBLES else None


def to_float(expr: Expr) -> float:
    """The nearest double: a subnormal, zero or an infinity where the range ends."""
    with precision(FIRST_PRECISION):
        if (nearest := decided_float(expr.ball())) is not None:
            return nearest
    mantissa, exponent = _significant(expr, 2, 53, -1074)
    if not mantissa and is_zero(expr) and not _is_proven(expr, fmpq(0)):
        # Whether or not the value is zero, an enclosure below the smallest double settles its float.
        return math.ldexp(int(_nearest(expr, 2, -1074, 16 * FIRST_PRECISION)), -1074)
    try:
        return math.ldexp(int(mantissa), exponent)
    except OverflowError:
        return math.inf if mantissa > 0 else -math.inf


def _is_proven(expr: Expr, point: fmpq) -> bool:
    """For a value that counts as equal to the point: whether it was shown to be."""
    return _exact_form(expr) is not None or bool(
        refine(lambda: (expr.ball() - point).is_zero() or None, last=256)
    )


class Undecided(NamedTuple):
    point: Decimal
    """The zero or the tie from which a value cannot be told."""
    bound: Decimal
    """On the value's distance from that."""

    def __str__(self) -> str:
        return f"{spell(self.point)}±{self.bound:e}"


def proven_digits(expr: Expr, digits: int) -> Decimal | Undecided:
    """Like `to_digits`, except where the digits would rest on a zero or a tie that is not proven."""
    return _digits_from_one_enclosure(expr, digits) or _undecided(expr, digits) or to_digits(expr, digits)


def _undecided(expr: Expr, digits: int) -> Undecided | None:
    point = to_digits(expr, digits + 1)
    if point and (point.as_tuple().digits[-1] != 5 or abs(point.adjusted()) > 10**5):
        return None
    if compare(expr, point) or _is_proven(expr, rational(point)):
        return None

    def distance(ball: arb) -> Decimal | None:
        if not (gap := (ball - rational(point)).abs_upper()).is_finite():
            return None
        return _decimal(fmpz(1), math.ceil(float(gap.log()) / math.log(10) + 1e-6) if gap > 0 else -1000)

    return Undecided(point, _refine(expr, max(4 * FIRST_PRECISION, 2 * _bits_for(digits)), distance))


def is_exactly(expr: Expr, decimal: Decimal) -> bool:
    """Whether a rounding lost nothing. It takes an exact form to show that."""
    _, digits, exponent = decimal.as_tuple()

    def may_equal() -> bool | None:
        if not (ball := expr.ball()).overlaps(arb(f"{decimal:e}")):
            return False
        return ball.rel_accuracy_bits() > len(digits) * _LOG2_10 + 24 or None

    # A sharper enclosure spares an ill-conditioned value its big fraction.
    if refine(may_equal, _bits_for(len(digits)), 4 * _bits_for(len(digits))) is False:
        return False
    value = _exact_form(expr)
    return isinstance(value, fmpq) and abs(int(exponent)) < 10**6 and bool(value == rational(decimal))


def spell(decimal: Decimal, widest: int = 0) -> str:
    """Positional where that shows no false zero and few leading ones, else scientific."""
    exponent = int(decimal.as_tuple().exponent)
    if decimal.adjusted() >= -5 and (exponent <= 0 or decimal.adjusted() < widest):
        return f"{decimal:f}"
    return f"{decimal:e}" if decimal else "0"


def to_text(expr: Expr, digits: int) -> str:
    return spell_rounded(expr, to_digits(expr, digits), digits)


def spell_rounded(expr: Expr, decimal: Decimal, digits: int) -> str:
    """A value's significant digits as text. Trailing zeros stay unless the value ends there exactly."""
    is_negative, figures, exponent = decimal.as_tuple()
    if not decimal:
        return "0"
    if figures[-1] or not is_exactly(expr, decimal):
        return spell(decimal)
    kept = len(bytes(figures).rstrip(b"\0"))
    return spell(Decimal((is_negative, figures[:kept], int(exponent) + len(figures) - kept)), widest=digits)


def written(expr: Expr, places: int) -> Number:
    """The number that someone who keeps so many decimal places writes down."""
    decimal = to_places(expr, places)
    return Number(decimal, f"{decimal:f}")
