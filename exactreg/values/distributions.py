"""Enclosures of the F distribution's tail and its inverse. A two-sided t is F = t^2 on (1, df).

Arb's `beta_lower` can take seconds at large df, so the incomplete beta function is summed here from
whichever of three series is short. All functions work at FLINT's current precision.
"""

from __future__ import annotations

from functools import lru_cache

from flint import acb, arb, arb_poly, ctx, fmpq

from exactreg.values import surd
from exactreg.values.surd import Exact, Surd

INFINITE_DF = 0
"""As the second degrees of freedom, it stands for their limit: t is normal, and F df1 is chi-squared."""

_LARGEST_CLOSED_FORM = 2000
_MOST_DF_IN_CLOSED_FORM = 300
_MOST_BITS_CANCELLED = 56
_MOST_NEWTON_STEPS = 300
_MOST_SPARE_TERMS = 20_000


def f_tail(f: arb, df1: int, df2: int) -> arb:
    """P(F > f)."""
    # A replay of misprinted figures may give degrees of freedom that no distribution has.
    if not f.is_finite() or df1 < 1 or df2 < 0:
        return arb.nan()
    if not f > 0:
        return arb(1).union(f_tail(f.upper(), df1, df2)) if f.upper() > 0 else arb(1)
    if df2 == INFINITE_DF:
        return (f * df1 / 2).gamma_upper(arb(fmpq(df1, 2)), regularized=1)
    if df1 == 1 and df2 <= _MOST_DF_IN_CLOSED_FORM:
        tail = _t_tail(f, df2)
        if tail.rel_accuracy_bits() > ctx.prec - _MOST_BITS_CANCELLED:
            return tail
    a, b = arb(fmpq(df2, 2)), arb(fmpq(df1, 2))
    with ctx.workprec(ctx.prec + df2.bit_length()):
        tail, slope = _tail_and_slope(f.mid(), df1, df2)
        if f.is_exact():
            return tail
        # The slope in log f is the series' front factor, whose own logarithm has a slope below a + b.
        spread = (f / f.mid()).log().abs_upper()
        return tail + arb(0, (slope * spread * ((a + b) * spread).exp()).upper())


def _t_tail(f: arb, df: int) -> arb:
    """The two-sided tail of t, as a finite sum in the angle whose tangent is t over the root of df."""
    ratio = f / df
    cosine_squared = 1 / (ratio + 1)
    series = _t_polynomial(df, ctx.prec)(cosine_squared)
    if df % 2 == 0:
        return 1 - (ratio * cosine_squared).sqrt() * series
    tangent = ratio.sqrt()
    return 1 - (tangent.atan() + tangent * cosine_squared * series) * 2 / arb.pi()


@lru_cache(maxsize=64)
def _t_polynomial(df: int, _precision: int) -> arb_poly:
    coefficients, term = [], arb(1)
    for k in range(2 + df % 2, df + 1, 2):
        coefficients.append(term)
        term = term * (k - 1) / k
    return arb_poly(coefficients)


def _front(f: arb, df1: int, df2: int) -> tuple[arb, arb, arb]:
    """x, 1 - x and x^a (1 - x)^b / B(a, b), where the tail is I_x(a, b) with a = df2/2 and b = df1/2."""
    x, y = df2 / (df2 + df1 * f), df1 * f / (df2 + df1 * f)
    return x, y, ((df2 * x.log() + df1 * y.log()) / 2 - _log_beta(df1, df2, ctx.prec)).exp()


@lru_cache(maxsize=256)
def _log_beta(df1: int, df2: int, _precision: int) -> arb:
    a, b = arb(fmpq(df2, 2)), arb(fmpq(df1, 2))
    return a.lgamma() + b.lgamma() - (a + b).lgamma()


def _tail_and_slope(f: arb, df1: int, df2: int) -> tuple[arb, arb]:
    a, b = arb(fmpq(df2, 2)), arb(fmpq(df1, 2))
    x, y, front = _front(f, df1, df2)
    if x < 0.5:
        return front / a * _series(a + b, a + 1, x), front
    cancelled_bits = max(0, -int(float(front.log()) * 1.443)) if f > 1 else 0
    if cancelled_bits > 2 * (ctx.prec + df1):
        return front / (a * y) * _by_parts(a, b, x / y), front
    with ctx.workprec(ctx.prec + cancelled_bits + 16):
        x, y, front = _front(f, df1, df2)
        return 1 - front / b * _series(a + b, b + 1, y), front


def _series(top: arb, bottom: arb, z: arb) -> arb:
    """2F1(top, 1; bottom; z), summed directly with Arb's bound on the remainder."""
    # The spare pair of ones makes it a 3F2, which keeps Arb from its slow transformations of 2F1.
    total, terms = acb(z).hypgeom([top, 1, 1], [bottom, 1]).real, ctx.prec
    # With thousands of degrees of freedom over billions, Arb's own choice is too few terms.
    while total.rel_accuracy_bits() < ctx.prec // 2 and terms < 16 * ctx.prec + _MOST_SPARE_TERMS:
        terms *= 2
        total = acb(z).hypgeom([top, 1, 1], [bottom, 1], n=terms).real
    return total


def _by_parts(a: arb, b: arb, odds: arb) -> arb:
    """Repeated integration by parts. From k = b - 1 on, the remainder is below the next term."""
    total, term, k = arb(0), arb(1), 0
    negligible = arb(2) ** -ctx.prec
    while k < b - 1 or abs(term) > negligible:
        ratio = (b - 1 - k) / (a + k + 1) * odds
        if ratio < -1:
            break
        total, term, k = total + term, term * ratio, k + 1
    return total + arb(0, term.abs_upper())


def exact_f_tail(f: Exact, df1: int, df2: int) -> Exact | None:
    """The tail where symmetry or an even df gives it a closed form."""
    if isinstance(f, Surd):
        return None
    if f <= 0:
        return fmpq(1)
    if f == 1 and df1 == df2:
        return fmpq(1, 2)
    if df2 == INFINITE_DF or df1 + df2 > _LARGEST_CLOSED_FORM:
        return None
    x = df2 / (df2 + df1 * f)
    if df1 % 2 == 0:
        return _finite_beta(x, df2, df1 // 2)
    if df2 % 2 == 0:
        return surd.add(fmpq(1), surd.negate(_finite_beta(1 - x, df1, df2 // 2)))
    return None


def _finite_beta(x: fmpq, twice_a: int, b: int) -> Exact:
    total, term = fmpq(0), fmpq(1)
    for k in range(b):
        total, term = total + term, term * (fmpq(twice_a, 2) + k) / (k + 1) * (1 - x)
    return surd.multiply(surd.signed_root(x**twice_a), total)


def f_critical(alpha: fmpq, df1: int, df2: int) -> arb:
    """The f whose tail is alpha."""
    if df2 == INFINITE_DF:
        return 2 * arb(alpha).erfcinv() ** 2 if df1 == 1 else arb.nan()
    return _f_critical(alpha, df1, df2, ctx.prec)


@lru_cache(maxsize=256)
def _f_critical(alpha: fmpq, df1: int, df2: int, precision: int) -> arb:
    # The tail is log-concave in log f, so Newton's method on that scale converges from any start.
    log_f, margin = arb(0), 32 + int((1 - alpha).height_bits())
    accurate_bits = 32
    for _ in range(_MOST_NEWTON_STEPS):
        if accurate_bits >= 2 * precision:
            break
        with ctx.workprec(min(accurate_bits, precision) + margin + 2 * df2.bit_length()):
            tail, slope = _tail_and_slope(log_f.exp().mid(), df1, df2)
            step = ((tail / alpha).log() * tail / slope).mid()
            reach = 1 + abs(log_f)
            log_f = (log_f + step.min(reach).max(-reach)).mid()
            if abs(step) < arb(2) ** -(min(accurate_bits, precision) // 2 + df1.bit_length()):
                accurate_bits *= 2
    with ctx.workprec(precision + margin):
        slack = arb(2) ** (12 - precision)
        low, high = (log_f - slack).exp().mid(), (log_f + slack).exp().mid()
        bracketed = f_tail(low, df1, df2) > alpha > f_tail(high, df1, df2)
        return low.union(high) if bracketed else arb.nan()
