"""Partial and part correlations, and paths."""

from __future__ import annotations

from exactreg.errors import Undefined
from exactreg.names import INTERCEPT
from exactreg.phrases import say
from exactreg.statistics.evaluator import Evaluator, nonzero
from exactreg.statistics.formulas.covariance import t
from exactreg.statistics.formulas.data import r, sd, ss, t_of_correlation, varying
from exactreg.statistics.formulas.regression import (
    c,
    coef,
    df_residual,
    r2,
    ss_residual,
    varying_response,
)
from exactreg.statistics.kinds import Coefficient, Other, Slope
from exactreg.statistics.registry import (
    CORRELATION,
    EFFECTS,
    ROBUST_ERRORS,
    SHARE,
    quantity,
)
from exactreg.values.expression import Expr, Number, f_tail, sqrt, total
from exactreg.values.rounding import compare


@quantity(
    "term",
    centring_varies=True,
    title=say("Direct paths, the standardised coefficients"),
    test="p",
    is_listed=True,
)
def beta(m: Evaluator, x: Slope) -> Expr:
    """The standardised coefficient, which is the direct path from x to the response."""
    return coef(m, x) * sqrt(ss(m, x) / varying(m, m.response))


@beta.route
def beta_from_sd(m: Evaluator, x: Slope) -> Expr:
    varying(m, m.response)
    return coef(m, x) * sd(m, x) / sd(m, m.response)


@coef.route
def coef_from_beta(m: Evaluator, x: Coefficient) -> Expr:
    if x == INTERCEPT:
        raise Undefined(say("{variable} is constant", variable=x))
    varying(m, x)
    return beta(m, x) * sd(m, m.response) / sd(m, x)


@quantity("term", title=say("Indirect paths"), is_listed=True)
def path_indirect(m: Evaluator, x1: Slope, x2: Slope) -> Expr:
    """The path from x1 through x2 to the response."""
    return r(m, x1, x2) * beta(m, x2)


@quantity("term", title=say("Each correlation as a sum of paths"))
def path_total(m: Evaluator, x: Slope) -> Expr:
    """All paths of x together. With an intercept this is its correlation with the response."""
    return total([beta(m, x), *(path_indirect(m, x, z) for z in m.slopes if z != x)])


@r2.route
def r2_from_paths(m: Evaluator) -> Expr:
    if not m.intercept:
        raise Undefined(say("the model has no intercept"))
    varying_response(m)
    return total(beta(m, x) * r(m, x, m.response) for x in m.slopes)


def _bordered(m: Evaluator, x: Slope, z: Slope) -> Expr:
    """Q times an entry of the inverse that also has the response's row and column."""
    return c(m, x, z) * ss_residual(m) + (coef(m, x) ** 2 if x == z else coef(m, x) * coef(m, z))


def _unexplained(m: Evaluator, x: Slope) -> Expr:
    return nonzero(
        _bordered(m, x, x), say("the other variables explain {variable} entirely", variable=m.response)
    )


@quantity(
    "term",
    centring_varies=True,
    symmetric=True,
    applies_with=EFFECTS,
    bounds=CORRELATION,
    title=say("Partial correlations"),
    test="p_partial",
    definition=say("the partial correlation"),
    confused_with="partial r",
    is_listed=True,
)
def r_partial(m: Evaluator, x: Slope, z: Other = "") -> Expr:
    """The correlation of x with the response, or with z, when all other variables are held fixed."""
    if not z:
        return coef(m, x) / sqrt(_unexplained(m, x))
    return -_bordered(m, x, z) / sqrt(_unexplained(m, x) * _unexplained(m, z))


@r_partial.shortcut
def _partial_in_a_saturated_fit(m: Evaluator, x: Slope, z: Other = "") -> Expr:
    """With no residual it is 1 or -1. Else each would take an exact solve, just to see C cancel."""
    general = r_partial.formula(m, x, z)
    return general if z or m.fit.df_residual else Number(compare(coef(m, x)))


@r_partial.route_unless(ROBUST_ERRORS)
def partial_from_t(m: Evaluator, x: Slope, z: Other = "") -> Expr:
    if z:
        raise Undefined(say("it is not a correlation with the response"))
    return t(m, x) / sqrt(t(m, x) ** 2 + df_residual(m))


@quantity(
    "term",
    symmetric=True,
    applies_with=EFFECTS,
    title=say("t of the partial correlations"),
    test="p_partial",
    is_test_statistic=True,
)
def t_partial(m: Evaluator, x: Slope, z: Other = "") -> Expr:
    """The t statistic of a partial correlation."""
    return t_of_correlation(r_partial(m, x, z), df_residual(m))


@quantity(
    "term",
    may_be_one_sided=True,
    symmetric=True,
    applies_with=EFFECTS,
    bounds=SHARE,
    title=say("P-value"),
    test="p_partial",
    is_listed=True,
)
def p_partial(m: Evaluator, x: Slope, z: Other = "") -> Expr:
    """The two-sided p-value of a partial correlation; with the response, of the part correlation too."""
    return f_tail(t_partial(m, x, z) ** 2, 1, df_residual(m))


@quantity(
    "term",
    centring_varies=True,
    applies_with=EFFECTS,
    bounds=CORRELATION,
    symbol="sr",
    test="p",
    definition=say("the part (semipartial) correlation"),
    confused_with="partial r",
    is_listed=True,
)
def r_part(m: Evaluator, x: Slope) -> Expr:
    """The part correlation: of the response with what the other predictors leave of x."""
    return coef(m, x) / sqrt(c(m, x, x) * varying_response(m))
