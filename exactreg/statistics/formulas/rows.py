"""Each row's fit and influence, and the statistics that sum over rows."""

from __future__ import annotations

from exactreg.phrases import say
from exactreg.statistics import over_rows
from exactreg.statistics.evaluator import Evaluator, nonzero, positive
from exactreg.statistics.formulas.critical_values import probability
from exactreg.statistics.formulas.regression import (
    c,
    coef,
    df_residual,
    imperfect,
    parameters,
    sigma,
    ss_residual,
    varying_response,
)
from exactreg.statistics.kinds import Coefficient, Proportion, Row
from exactreg.statistics.registry import (
    ANY_ESTIMATOR,
    EFFECTS,
    NOT_NEGATIVE,
    SHARE,
    quantity,
)
from exactreg.values.expression import Entry, Expr, Number, sqrt, total
from exactreg.values.rounding import FIRST_PRECISION, is_zero, precision

_MOST_IN_A_TREE = 12
"""With more cells than this, a tree with a leaf for each pair takes too much time and memory."""


def cells_of(m: Evaluator, row: Row) -> dict[str, Expr]:
    block = m.rows.row(int(row))
    return {x: Entry(block, 0, m.layout.index[x]) for x in (*m.coefficients, m.response)}


def _with_offset(m: Evaluator, row: Row, value: Expr) -> Expr:
    """The fit is of the response less the offset."""
    if not m.sample.formula.offsets:
        return value
    return value + over_rows.in_row(m, "offset", m.rows.row(int(row)))


@quantity("row", applies_with=ANY_ESTIMATOR)
def observed(m: Evaluator, row: Row) -> Expr:
    """The response in a row."""
    return _with_offset(m, row, cells_of(m, row)[m.response])


@quantity("row", applies_with=ANY_ESTIMATOR)
def weight(m: Evaluator, row: Row) -> Expr:
    """A row's precision weight; 1 without weights."""
    return m.rows.weight(m.rows.row(int(row)))


@quantity("row", applies_with=ANY_ESTIMATOR, title=say("Fitted value"), also_called="yhat predicted")
def fitted(m: Evaluator, row: Row) -> Expr:
    """The fitted value."""
    cells = cells_of(m, row)
    return _with_offset(m, row, total(coef(m, x) * cells[x] for x in m.coefficients))


@fitted.variant(EFFECTS)
def _fitted_with_effects(m: Evaluator, row: Row) -> Expr:
    return over_rows.in_row(m, "fitted", m.rows.row(int(row)))


@quantity("row", applies_with=ANY_ESTIMATOR, title=say("Observed less fitted"), symbol="e")
def residual(m: Evaluator, row: Row) -> Expr:
    """The observed value less the fitted one."""
    return observed(m, row) - fitted(m, row)


@quantity("row", applies_with=ANY_ESTIMATOR)
def weighted_residual(m: Evaluator, row: Row) -> Expr:
    """The residual times the root of the row's weight."""
    return residual(m, row) * sqrt(weight(m, row)) if m.sample.weights else residual(m, row)


def _pull(m: Evaluator, cells: dict[str, Expr], x: Coefficient) -> Expr:
    return total(c(m, x, z) * cells[z] for z in m.coefficients if z in cells)


@quantity("row", applies_with=ANY_ESTIMATOR)
def c_row(m: Evaluator, row: Row) -> Expr:
    """x'Cx for a row's predictors x: the variance of its fitted value, in units of the error variance."""
    return _quadratic(m, cells_of(m, row))


@c_row.variant(ANY_ESTIMATOR)
def _c_row_of_any_estimator(m: Evaluator, row: Row) -> Expr:
    return over_rows.in_row(m, "c_row", m.rows.row(int(row)))


@c_row.shortcut
def _c_row_without_zeros(m: Evaluator, row: Row) -> Expr:
    """Most of a factor's columns are zero in any row."""
    cells = cells_of(m, row)
    used = {x: cells[x] for x in m.coefficients if cells[x].exact() != 0}
    return _quadratic(m, used) if len(used) <= _MOST_IN_A_TREE else _c_row_of_any_estimator(m, row)


def _quadratic(m: Evaluator, cells: dict[str, Expr]) -> Expr:
    return total(cells[x] * _pull(m, cells, x) for x in m.coefficients if x in cells)


@quantity("row", applies_with=ANY_ESTIMATOR, bounds=SHARE, symbol="h", also_called="h hat")
def leverage(m: Evaluator, row: Row) -> Expr:
    """The diagonal of the hat matrix. With frequencies, that of one of the row's observations."""
    return weight(m, row) * c_row(m, row) if m.sample.weights else c_row(m, row)


def one_less_leverage(m: Evaluator, row: Row) -> Expr:
    return nonzero(1 - leverage(m, row), say("row {row} has leverage 1", row=row))


@quantity("row", applies_with=EFFECTS)
def deleted_residual(m: Evaluator, row: Row) -> Expr:
    """The residual from the fit without this row."""
    return residual(m, row) / one_less_leverage(m, row)


@quantity("row", applies_with=EFFECTS)
def sigma_deleted(m: Evaluator, row: Row) -> Expr:
    """The standard error of estimate of the fit without this row."""
    left = positive(df_residual(m) - 1, say("without the row, no residual degrees of freedom are left"))
    return sqrt((ss_residual(m) - weighted_residual(m, row) ** 2 / one_less_leverage(m, row)) / left)


def _scale_without(m: Evaluator, row: Row) -> Expr:
    imperfect(m, ss_residual(m))
    return nonzero(sigma_deleted(m, row), say("without row {row}, the fit is perfect", row=row))


@quantity(
    "row",
    applies_with=EFFECTS,
    definition=say("the residual over its own standard error, with the row left in"),
    confused_with="studentized",
)
def standardized(m: Evaluator, row: Row) -> Expr:
    """The residual over its standard error, as R's `rstandard`."""
    return weighted_residual(m, row) / (imperfect(m, sigma(m)) * sqrt(one_less_leverage(m, row)))


@quantity(
    "row",
    applies_with=EFFECTS,
    definition=say("the residual over its own standard error, with the row left out"),
    confused_with="studentized",
)
def studentized(m: Evaluator, row: Row) -> Expr:
    """The same with the error estimated without this row, as R's `rstudent`."""
    return weighted_residual(m, row) / (_scale_without(m, row) * sqrt(one_less_leverage(m, row)))


@studentized.shortcut
def _from_the_standardized(m: Evaluator, row: Row) -> Expr:
    """For a whole column this takes about half as many operations."""
    _scale_without(m, row)
    r = standardized(m, row)
    return r * sqrt((df_residual(m) - 1) / (df_residual(m) - r**2))


@quantity("row", applies_with=EFFECTS, bounds=NOT_NEGATIVE, symbol="D")
def cooks_d(m: Evaluator, row: Row) -> Expr:
    """Cook's distance."""
    size = nonzero(parameters(m), say("the model has no predictors"))
    return standardized(m, row) ** 2 / size * (leverage(m, row) / one_less_leverage(m, row))


@quantity("row", applies_with=EFFECTS, symbol="DFFITS")
def dffits(m: Evaluator, row: Row) -> Expr:
    """How far the row moves its own fitted value, in standard errors."""
    return studentized(m, row) * sqrt(leverage(m, row) / one_less_leverage(m, row))


@quantity("row", symbol="DFBETAS")
def dfbetas(m: Evaluator, row: Row, x: Coefficient) -> Expr:
    """How far the row moves a coefficient, in standard errors."""
    shift = _pull(m, cells_of(m, row), x) * weight(m, row) * deleted_residual(m, row)
    return shift / (_scale_without(m, row) * sqrt(c(m, x, x)))


def unless_leverage_one(m: Evaluator, summed: Expr) -> Expr:
    """For a sum that divides by 1 - h. If it is finite, that spares a pass over the rows."""
    with precision(FIRST_PRECISION):
        is_finite = m.is_true and summed.ball().is_finite()
    for row in () if is_finite else over_rows.high_leverage_rows(m):
        one_less_leverage(m, row)
    return summed


def zero_if_perfect(m: Evaluator, summed: Expr) -> Expr:
    """Zero residuals need no pass over the rows to prove that their sum is zero."""
    is_perfect = is_zero(m.fit.residual_ss) and m.fit.residual_ss.exact() is not None
    return Number(0) if is_perfect else summed


@quantity("model", applies_with=EFFECTS, bounds=NOT_NEGATIVE, symbol="PRESS")
def press(m: Evaluator) -> Expr:
    """The sum of the squared deleted residuals."""
    return zero_if_perfect(m, unless_leverage_one(m, over_rows.sum_of_deleted_squares(m)))


@quantity("model", centring_varies=True, applies_with=EFFECTS)
def r2_predicted(m: Evaluator) -> Expr:
    """1 - PRESS over the total sum of squares, as Minitab prints it."""
    return 1 - press(m) / varying_response(m)


@quantity("model", applies_with=ANY_ESTIMATOR, bounds=(0, 4), symbol="DW", also_called="dw")
def durbin_watson(m: Evaluator) -> Expr:
    """The Durbin-Watson statistic of the weighted residuals, in the order of the rows used."""
    return over_rows.sum_of_squared_steps(m) / imperfect(m, ss_residual(m))


@quantity("model", applies_with=ANY_ESTIMATOR)
def residual_quantile(m: Evaluator, part: Proportion) -> Expr:
    """A quantile of the weighted residuals, by R's default rule: 0 is the least, 0.5 the median."""
    position = probability(part).value * (m.sample.n - 1)
    rank = int(position.floor())
    below, above = (over_rows.ordered_residual(m, min(rank + step, m.sample.n - 1)) for step in (0, 1))
    return zero_if_perfect(m, below + Number(position - rank) * (above - below) if position > rank else below)
