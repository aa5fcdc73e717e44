"""How far from the true value a backward-stable method may land.

Such a method gives the exact answer for data in which each column has moved by at most `epsilon` of its
length (Higham, Accuracy and Stability of Numerical Algorithms, theorem 20.3). The bounds below say, to
first order, how far that moves the basic quantities. Interval arithmetic carries them through the formulas
of all the others. `docs/tolerances.md` derives them.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from flint import arb

from exactreg.errors import Undefined
from exactreg.model.covariances import Clustered, NeweyWest
from exactreg.names import INTERCEPT, Name
from exactreg.statistics.evaluator import Evaluator
from exactreg.statistics.marginality import is_averaged
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.expression import RULES, Expr, Named, Operation
from exactreg.values.rounding import FIRST_PRECISION, precision, to_bits, to_digits

if TYPE_CHECKING:
    from exactreg.floating import FloatModel

UNIT_ROUNDOFF = 2.0**-53
_ROUNDINGS = 10
"""Roundings allowed per root of n. Householder, Givens and modified Gram-Schmidt stay well within it."""
_ARITHMETIC = 8 * UNIT_ROUNDOFF
"""The relative error allowed for the few operations of a quantity's own formula."""
_SPECIAL_FUNCTION = 1e-12
"""For a tail or a quantile of t or F, beyond what its argument's error causes."""
_PRINTING = 5e-15
"""For a result that was written with 15 digits, as R writes them."""
_CENTRE_BITS = 64


def _around(centre: arb, radius: arb | float) -> arb:
    return centre + arb(0, arb(radius).abs_upper())


def _of_product(u: arb, du: arb, v: arb, dv: arb) -> arb:
    """How far a product of two vectors moves, from their lengths and how far each moves."""
    return u * dv + v * du + du * dv


def _of_square(square: arb, shift: arb) -> arb:
    return _of_product(square.sqrt(), shift, square.sqrt(), shift)


class Tolerance:
    """The tolerances of all the models of one sample."""

    def __init__(self, evaluator: Evaluator, last_row: float = math.inf) -> None:
        """Rows numbered past `last_row` are new ones, which the model predicts for."""
        self.evaluator, self._last_row = evaluator, last_row
        self.epsilon = _ROUNDINGS * math.sqrt(evaluator.sample.n) * UNIT_ROUNDOFF
        self._centres: dict[Name, arb] = {}
        self._intervals: dict[Name, arb] = {}
        self._models: dict[tuple[str, ...], _Model] = {}

    def of(self, quantity: Expr) -> float:
        """The largest error that rounding explains. Infinite where it could bring a divisor to zero."""
        with precision(FIRST_PRECISION), np.errstate(all="ignore"):
            try:
                interval = self.interval(quantity)
            except Undefined:  # The bound needs the rows in doubles, which cannot hold them.
                return math.inf
            if not interval.is_finite() or not abs(interval) < sys.float_info.max:
                return math.inf
            if interval.is_exact():
                return 0.0
            error = _around(interval, interval * _PRINTING) - self.centre(quantity)
            return max(float(error.abs_upper()), sys.float_info.min)

    @property
    def condition(self) -> float:
        """An upper bound on the condition number of the design, with its columns scaled to length 1."""
        with precision(FIRST_PRECISION):
            return float(self._model(self.evaluator).rotation / self.epsilon)

    def centre(self, expr: Expr) -> arb:
        if not isinstance(expr, Named):
            with precision(FIRST_PRECISION):
                ball = expr.ball()
            # The first enclosure is nearly always sharp enough, and costs far less than correct rounding.
            if ball.is_exact() or ball.rel_accuracy_bits() > _CENTRE_BITS:
                return ball.mid()
            return arb(to_bits(expr, _CENTRE_BITS))
        if expr.name not in self._centres:
            self._centres[expr.name] = self.centre(expr.definition)
        return self._centres[expr.name]

    def decimal(self, expr: Expr) -> Decimal:
        """The true value, with enough digits to measure a double's error, and to round to 17."""
        with precision(FIRST_PRECISION):
            ball = expr.ball()
            ends = {end.str(17, radius=False, more=True) for end in (ball.lower(), ball.upper())}
        if len(ends) == 1 and ball.rel_accuracy_bits() > _CENTRE_BITS:
            return Decimal(ball.mid().str(22, radius=False, more=True))
        return to_digits(expr, 22)

    def interval(self, expr: Expr) -> arb:
        if isinstance(expr, Named):
            if expr.name not in self._intervals:
                self._intervals[expr.name] = self._named(expr)
            return self._intervals[expr.name]
        if not isinstance(expr, Operation):
            return self.centre(expr)
        if expr.operator == "f_critical":
            result = expr.ball()
        else:
            result = RULES[expr.operator].ball(*map(self.interval, expr.operands))
        return _around(result, result * _SPECIAL_FUNCTION) if expr.operator.startswith("f_") else result

    def _named(self, quantity: Named) -> arb:
        stat, args, _ = quantity.name
        if QUANTITIES[stat].is_count:
            return arb(quantity.exact())
        model = self._model(self.evaluator.of(quantity.name))
        if not QUANTITIES[stat].is_shared and not model.rotation < 0.25:
            return arb.nan()
        if QUANTITIES[stat].group == "row" and int(args[0]) > self._last_row:
            interval = self.interval(quantity.definition)
        elif bound := _bound(model.evaluator, stat, args):
            interval = _around(self.centre(quantity), bound(model, self.centre(quantity), *args))
        elif stat in _LOOSER_ROUTE:
            by_route = self.interval(self.evaluator.formula(quantity.name, _LOOSER_ROUTE[stat]))
            interval = self.centre(quantity) + (by_route - by_route.mid())
        else:
            interval = self.interval(quantity.definition)
        if stat in _BY_REFIT:
            interval = _around(interval, _BY_REFIT[stat](model, self.centre(quantity), args[0]))
        return _around(interval, interval * _ARITHMETIC)

    def _model(self, evaluator: Evaluator) -> _Model:
        if evaluator.terms not in self._models:
            self._models[evaluator.terms] = _Model(self, evaluator)
        return self._models[evaluator.terms]

    @cached_property
    def twin(self) -> FloatModel:
        from exactreg.conformance.twin import float_twin

        return float_twin(self.evaluator)


class _Length(NamedTuple):
    """The length of a vector, and how far the vector can move."""

    size: arb
    shift: arb


class _Model:
    """The sizes on which one model's bounds rest. Lengths are weighted."""

    def __init__(self, tolerance: Tolerance, evaluator: Evaluator) -> None:
        self.tolerance, self.evaluator = tolerance, evaluator
        self._inverse_rows: dict[str, _Length] = {}

    def value(self, stat: str, *args: str) -> arb:
        return self.tolerance.centre(QUANTITIES[stat](self.evaluator, *args))

    def column(self, x: str) -> _Length:
        size = (self.value("sum_weights") if x == INTERCEPT else self.value("sum_product", x, x)).sqrt()
        return _Length(size, size * self.tolerance.epsilon)

    def deviations(self, x: str) -> _Length:
        return _Length(self.value("ss", x).sqrt(), self.column(x).shift)

    @cached_property
    def _moves(self) -> dict[str, arb]:
        """How far each column of the regression moves. An endogenous one is a first stage's fitted values."""
        moves = {x: self.column(x).shift for x in self.evaluator.coefficients}
        return moves | {x: first.residual_shift for x, first in self.first_stages.items()}

    @cached_property
    def first_stages(self) -> dict[str, _Model]:
        m = self.evaluator
        excluded = {x for own in m.layout.instruments.values() for x in own}
        endogenous = [x for term in m.fit.endogenous for x in m.columns_of(term) if x not in excluded]
        found = {}
        for x in endogenous:
            first = Evaluator(m.fit.first_stage(x))
            found[x] = _Model(Tolerance(first), first)
        return found

    def inverse_row(self, x: str) -> _Length:
        """The root of c[x,x]."""
        if x not in self._inverse_rows:
            shift = sum((abs(self.value("c", x, z)) * move for z, move in self._moves.items()), arb(0))
            self._inverse_rows[x] = _Length(self.value("c", x, x).sqrt(), shift)
        return self._inverse_rows[x]

    @cached_property
    def residual_length(self) -> arb:
        return self.value("ss_residual").sqrt()

    @cached_property
    def solved_residual_length(self) -> arb:
        """A bound on the residual of the regression that is solved, which may be a second stage."""
        parts = (abs(self.value("coef", x)) * first.residual_length for x, first in self.first_stages.items())
        return sum(parts, self.residual_length)

    @cached_property
    def shift_at_fixed_b(self) -> arb:
        """How far y - Xb moves with b held fixed."""
        moves = (abs(self.value("coef", x)) * move for x, move in self._moves.items())
        return sum(moves, self.column(self.evaluator.response).shift)

    @cached_property
    def rotation(self) -> arb:
        """The angle through which the space of the columns turns."""
        of_effects = arb(self.tolerance.epsilon * len(self.evaluator.sample.formula.effects))
        return sum((self.value("c", x, x).sqrt() * move for x, move in self._moves.items()), of_effects)

    @cached_property
    def residual_shift(self) -> arb:
        """How far the vector of residuals moves."""
        parts = (self.coefficient_shift(x) * first.residual_length for x, first in self.first_stages.items())
        return sum(parts, self.shift_at_fixed_b + self.rotation * self.solved_residual_length)

    def coefficient_shift(self, x: str) -> arb:
        size, shift = self.inverse_row(x)
        return size * self.shift_at_fixed_b + shift * self.solved_residual_length

    @cached_property
    def least_one_minus_h(self) -> arb:
        """The least 1 - h over the rows."""
        from exactreg.floating.formulas.influence import leverages

        greatest = leverages(self.twin).max()
        return _around(arb(1 - greatest), 2 * self.rotation)

    @cached_property
    def score_shift(self) -> arb:
        """How far the rows of Q, each times its residual as the robust errors scale it, move."""
        shift, covariance = (
            self.residual_shift + 2 * self.rotation * self.residual_length,
            self.evaluator.covariance,
        )
        if covariance.divides_by_leverage:
            return shift / self.least_one_minus_h**2
        return shift * self.score_scale

    @cached_property
    def score_scale(self) -> arb:
        """The most by which a covariance's sums and small-sample factor lengthen the scores."""
        covariance = self.evaluator.covariance
        if covariance.is_classical:
            return 1 / self.value("df_residual").sqrt()
        factor = self.value("n") / self.value("df_residual")
        if isinstance(covariance, NeweyWest):
            factor *= covariance.lags + 1
        elif isinstance(covariance, Clustered):
            # G/(G - 1) is at most 2, and two cluster columns make three sums.
            factor *= 2 if len(covariance.columns) == 1 else 6
        return factor.sqrt()

    def score_size(self, x: str) -> arb:
        """The standard error of x; for a two-way covariance, a bound on those of the parts that cancel."""
        if self.evaluator.covariance.may_be_indefinite:
            return self.inverse_row(x).size * self.residual_length * self.score_scale
        return self.value("cov", x, x).sqrt()

    @cached_property
    def twin(self) -> FloatModel:
        return self.tolerance.twin.restricted(self.evaluator.terms)

    @cached_property
    def least_score(self) -> arb:
        """The least singular value of those scaled rows."""
        from exactreg.floating.formulas.covariance import covariance_root

        if self.evaluator.covariance.is_classical:
            return _around(self.value("sigma"), self.score_shift)
        scores = self.twin.fit.upper @ covariance_root(self.twin).root
        if not scores.size or not np.isfinite(scores).all():
            return arb.nan()
        least = np.linalg.svd(scores, compute_uv=False).min()
        return _around(arb(least), self.score_shift)


def _ss_residual(m: _Model, value: arb) -> arb:
    if m.first_stages:
        return _of_square(value, m.residual_shift)
    # The least-squares residual is orthogonal to the columns, so a small change in their direction has only
    # a second-order effect.
    return _of_square(value, m.shift_at_fixed_b) + (m.rotation * m.residual_length) ** 2


def _ss_test(m: _Model, value: arb, *_: str) -> arb:
    return _of_square(value, 2 * (m.residual_shift + m.rotation * value.sqrt()))


def _first_stage_f(m: _Model, value: arb, x: str) -> arb:
    from exactreg.floating.formulas.terms import first_stage

    first = m.first_stages[x]
    first.tolerance.twin = first_stage(m.twin, x)[0]
    return _wald(first, value)


def _durbin_watson(m: _Model, value: arb) -> arb:
    return _of_square(value, 4 * m.residual_shift / _around(m.residual_length, m.shift_at_fixed_b))


def _robust_cov(m: _Model, _: arb, x: str, z: str) -> arb:
    roots = [(m.score_size(v), m.inverse_row(v).size * m.score_shift) for v in (x, z)]
    return _of_product(*roots[0], *roots[1])


def _wald(m: _Model, value: arb, *_: str) -> arb:
    return _of_square(value, (2 * m.residual_shift + value.sqrt() * m.score_shift) / m.least_score)


Bound = Callable[..., arb]
"""From the model, the quantity's value and its arguments, to how far the value can move."""

_BOUNDS: dict[str, Bound] = {
    "sum_weights": lambda m, value: value * m.tolerance.epsilon,
    "sum": lambda m, _, x: m.column(INTERCEPT).size * m.column(x).shift,
    "sum_product": lambda m, _, x, y: _of_product(*m.column(x), *m.column(y)),
    "ss": lambda m, value, x: _of_square(value, m.column(x).shift),
    "sp": lambda m, _, x, y: _of_product(*m.deviations(x), *m.deviations(y)),
    "coef": lambda m, _, x: m.coefficient_shift(x),
    "c": lambda m, _, x, z: _of_product(*m.inverse_row(x), *m.inverse_row(z)),
    "ss_residual": _ss_residual,
    "fitted": lambda m, _, row: m.residual_shift / m.value("weight", row).sqrt(),
    "c_row": lambda m, value, row: _of_square(value, m.rotation / m.value("weight", row).sqrt()),
    "residual_quantile": lambda m, *_: m.residual_shift,
    "press": lambda m, value: _of_square(
        value, (m.residual_shift + 2 * m.rotation * value.sqrt()) / m.least_one_minus_h
    ),
    "durbin_watson": _durbin_watson,
    "ss_test": _ss_test,
    "f_first_stage": _first_stage_f,
}
_LOOSER_ROUTE = {"r2_adjusted": "adjusted_from_r2"}
"""Where sound libraries use a formula that loses more than ours."""


def _bound(m: Evaluator, stat: str, args: tuple[str, ...]) -> Bound | None:
    """The bound of a value that the engine finds by matrix algebra. Any other follows from its formula."""
    quantity = QUANTITIES[stat]
    if stat in _BOUNDS:
        return _BOUNDS[stat]
    if stat == "ss_regression" and not m.slopes:
        # It is zero, which a method may find as the difference of two equal sums of squares.
        return lambda model, _: 2 * _ss_residual(model, model.value("ss_residual"))
    if stat == "cov" and not m.covariance.is_classical:
        return _robust_cov
    if quantity.is_test_statistic and not quantity.has_textbook_formula(m.fit):
        return _wald
    if stat == "ss_partial" and (is_averaged(m, args[0]) or args[0] not in m.layout.index):
        return _ss_test
    return None


def _refit_shift(m: _Model, scale: Named, row: str) -> arb:
    one_minus_h = 1 - m.tolerance.interval(QUANTITIES["leverage"](m.evaluator, row))
    return m.residual_shift / (one_minus_h * m.tolerance.interval(scale))


def _influence(m: _Model, _: arb, row: str) -> arb:
    return _refit_shift(m, QUANTITIES["sigma_deleted"](m.evaluator, row), row)


# A method may find these as the difference between two fits, each with an error of its own.
_BY_REFIT: dict[str, Bound] = {
    "cooks_d": lambda m, value, row: _of_square(
        value, _refit_shift(m, QUANTITIES["sigma"](m.evaluator), row)
    ),
    "dffits": _influence,
    "dfbetas": _influence,
}
