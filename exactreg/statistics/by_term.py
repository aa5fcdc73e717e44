"""A statistic of all coefficients at once, as doubles, without a tree for each of them.

The formulas are the declared ones. Each is built once over a stand-in term, and then worked on lists of
enclosures. That skips the formulas' guards, but where a guard would object, the enclosure is not finite or
holds zero. It then gives no double, and the caller turns to that coefficient's own tree.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from itertools import cycle, islice, repeat
from typing import TypeAlias

from flint import arb

from exactreg.model.fit import Fit
from exactreg.model.sample import outline
from exactreg.names import Name
from exactreg.statistics.evaluator import Evaluator
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.expression import RULES, Expr, Named, Operation, fold
from exactreg.values.precision import FIRST_PRECISION, precision
from exactreg.values.rounding import decided_float

_TermBalls: TypeAlias = Callable[[Evaluator], list[arb]]
"""Gives an enclosure for each coefficient of a fit, or just one if all have the same."""

_STAND_IN = "x"


def quick_doubles(m: Evaluator, stat: str) -> list[float | None]:
    """For each of `m.all_coefficients`, the nearest double, or None where this way does not give it."""
    if m.fit.features or m.sample.moments is None or m.aliases or not m.is_true:
        return [None] * len(m.all_coefficients)
    with precision(FIRST_PRECISION):
        return list(map(decided_float, _named(Name(stat, (_STAND_IN,)))(m)))


@cache
def _named(name: Name) -> _TermBalls:
    quantity, key = QUANTITIES[name.stat], f"{name} of every term"
    if quantity.is_count:
        return lambda m: [m.look_up(quantity, name.args).ball()]
    if quantity.engine:
        compute: _TermBalls = partial(_from_engine, quantity.engine, len(name.args))
    else:
        symbolic = Evaluator(Fit(outline("y", [_STAND_IN]))).symbolic()
        compute = fold(symbolic.formula(name), _leaf, _combine)

    def remembered(m: Evaluator) -> list[arb]:
        balls: list[arb] | None = m.passes.get(key)
        if balls is None:
            balls = m.passes[key] = compute(m)
        return balls

    return remembered


def _from_engine(entry: Callable[..., Expr], arguments: int, m: Evaluator) -> list[arb]:
    if not arguments:
        return [entry(m).ball()]
    return [expr.ball() for expr in map(entry, repeat(m), *[m.coefficients] * arguments)]


def _leaf(expr: Expr) -> _TermBalls:
    return _named(expr.name) if isinstance(expr, Named) else lambda m: [expr.ball()]


def _combine(operation: Operation, operands: list[_TermBalls]) -> _TermBalls:
    rule = RULES[operation.operator].ball
    if len(operands) == 1:
        return lambda m: list(map(rule, operands[0](m)))

    def combined(m: Evaluator) -> list[arb]:
        lists = [operand(m) for operand in operands]
        return list(islice(map(rule, *map(cycle, lists)), max(map(len, lists))))

    return combined
