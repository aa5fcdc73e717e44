"""Other definitions that books and programs give to a statistic's name. `check` calls them conventions."""

from __future__ import annotations

from decimal import Decimal

from exactreg.phrases import say
from exactreg.statistics.evaluator import Evaluator, nonzero
from exactreg.statistics.formulas.covariance import ci_high, ci_low, f, se
from exactreg.statistics.formulas.criteria import aic, aic_r, aic_stata, aicc, bic, bic_r, bic_stata, cp
from exactreg.statistics.formulas.critical_values import probability, t_critical
from exactreg.statistics.formulas.data import n, sd, ss, sum_product
from exactreg.statistics.formulas.regression import (
    coef,
    df_residual,
    ms_residual,
    path_residual,
    r2,
    r2_adjusted,
    r_multiple,
    sigma,
    ss_regression,
    ss_residual,
    ss_total,
)
from exactreg.statistics.registry import OtherDefinition
from exactreg.values.expression import Expr, Number, f_quantile, sqrt

_NORMAL_QUANTILE = Number(Decimal("1.96"))
_WITH_NORMAL_QUANTILE = say("with the normal 1.96 in place of t")
_PER_ROW = say("divided by n, as EViews has it")
_BY_N = say("with the divisor n, not n - k")


def _without_the_intercept(m: Evaluator, criterion: str, value: Expr) -> OtherDefinition | None:
    if not m.intercept:
        return None
    return say("{criterion} without the intercept in its count", criterion=criterion), value - 2


@cp.also_defined
def _cp_counting_slopes(m: Evaluator) -> OtherDefinition | None:
    return _without_the_intercept(m, "Cp", cp(m))


@aic.also_defined
def _aic_counting_slopes(m: Evaluator) -> OtherDefinition | None:
    return _without_the_intercept(m, "AIC", aic(m))


@aic.also_defined
@aicc.also_defined
@aic_r.also_defined
@aic_stata.also_defined
def _aic_per_row(m: Evaluator) -> OtherDefinition:
    return _PER_ROW, aic_stata(m) / n(m)


@bic.also_defined
@bic_r.also_defined
@bic_stata.also_defined
def _bic_per_row(m: Evaluator) -> OtherDefinition:
    return _PER_ROW, bic_stata(m) / n(m)


@sd.also_defined
def _sd_by_n(m: Evaluator, x: str) -> OtherDefinition:
    return say("with the divisor n, not n - 1"), sqrt(ss(m, x) / n(m))


@ms_residual.also_defined
def _variance_by_n(m: Evaluator) -> OtherDefinition:
    return _BY_N, ss_residual(m) / n(m)


@sigma.also_defined
def _sigma_by_n(m: Evaluator) -> OtherDefinition:
    return _BY_N, sqrt(ss_residual(m) / n(m))


@ss_total.also_defined
def _other_total(m: Evaluator) -> OtherDefinition:
    """About zero in a model with an intercept, and about the mean in one without."""
    y = m.response
    if m.intercept:
        label, total = say("uncentred, about zero"), sum_product(m, y, y)
    else:
        label, total = say("centred, about the response's mean"), ss(m, y)
    return label, nonzero(total, say("{variable} is constant", variable=y))


def _df_of_other_total(m: Evaluator) -> Expr:
    return n(m) if m.intercept else n(m) - 1


@ss_regression.also_defined
def _regression_of_other_total(m: Evaluator) -> OtherDefinition:
    label, total = _other_total(m)
    return label, total - ss_residual(m)


@r2.also_defined
def _r2_of_other_total(m: Evaluator) -> OtherDefinition:
    label, total = _other_total(m)
    return label, 1 - ss_residual(m) / total


@r2_adjusted.also_defined
def _adjusted_r2_of_other_total(m: Evaluator) -> OtherDefinition:
    label, share = _r2_of_other_total(m)
    return label, 1 - (1 - share) * _df_of_other_total(m) / df_residual(m)


@r_multiple.also_defined
def _r_of_other_total(m: Evaluator) -> OtherDefinition:
    label, share = _r2_of_other_total(m)
    return label, sqrt(share)


@f.also_defined
def _f_of_other_total(m: Evaluator) -> OtherDefinition:
    label, explained = _regression_of_other_total(m)
    return label, explained / (_df_of_other_total(m) - df_residual(m)) / ms_residual(m)


@ci_low.also_defined
def _low_by_normal(m: Evaluator, x: str, level: str = "0.95") -> OtherDefinition | None:
    return (_WITH_NORMAL_QUANTILE, coef(m, x) - _NORMAL_QUANTILE * se(m, x)) if level == "0.95" else None


@ci_high.also_defined
def _high_by_normal(m: Evaluator, x: str, level: str = "0.95") -> OtherDefinition | None:
    return (_WITH_NORMAL_QUANTILE, coef(m, x) + _NORMAL_QUANTILE * se(m, x)) if level == "0.95" else None


@t_critical.also_defined
def _one_sided_t(m: Evaluator, alpha: str, df: str) -> OtherDefinition | None:
    both_sides = 2 * probability(alpha).value
    if both_sides >= 1:
        return None
    return say("one-sided"), sqrt(f_quantile(Number(both_sides), 1, int(df)))


@path_residual.also_defined
def _unexplained_share(m: Evaluator) -> OtherDefinition:
    return say("1 - R², without the root"), path_residual(m) ** 2
