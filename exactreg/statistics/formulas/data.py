"""Sums, means and correlations of the variables. With weights, each sum over rows is weighted."""

from __future__ import annotations

from exactreg.errors import Undefined
from exactreg.names import INTERCEPT
from exactreg.phrases import say
from exactreg.statistics.evaluator import Evaluator, nonzero, positive
from exactreg.statistics.kinds import Variable
from exactreg.statistics.registry import (
    CORRELATION,
    NOT_NEGATIVE,
    SHARE,
    quantity,
)
from exactreg.values.expression import Expr, Number, f_tail, sqrt


@quantity(
    "data",
    is_count=True,
    bounds=NOT_NEGATIVE,
    title=say("Number of rows"),
    symbol="n",
    also_called="nobs",
    is_listed=True,
)
def n(m: Evaluator) -> Expr:
    """The number of rows used; with frequencies, their sum."""
    if m.sample.moments is None:
        raise Undefined(say("there is no data"))
    return Number(m.sample.n)


@quantity("data", title=say("Sums"))
def sum_weights(m: Evaluator) -> Expr:
    """The sum of the weights, which is n without them."""
    return m.fit.moment(INTERCEPT, INTERCEPT)


def mass(m: Evaluator) -> Expr:
    return sum_weights(m) if m.sample.weights else n(m)


@quantity("data", title=say("Sums"), is_listed=True)
def sum_(m: Evaluator, x: Variable) -> Expr:
    """The sum of x."""
    return m.fit.moment(INTERCEPT, x)


@quantity("data", symmetric=True, title=say("Raw sums of squares and products"), is_listed=True)
def sum_product(m: Evaluator, x: Variable, y: Variable) -> Expr:
    """The raw sum of products of x and y."""
    return m.fit.moment(x, y)


@quantity("data", title=say("Means"), is_listed=True)
def mean(m: Evaluator, x: Variable) -> Expr:
    """The mean of x."""
    return sum_(m, x) / mass(m)


@quantity("data", bounds=NOT_NEGATIVE, title=say("Sums of squares"), symbol="SS", is_listed=True)
def ss(m: Evaluator, x: Variable) -> Expr:
    """The sum of squares of x about its mean."""
    return sum_product(m, x, x) - sum_(m, x) ** 2 / mass(m)


@quantity("data", symmetric=True, title=say("Sums of products"), symbol="SP", is_listed=True)
def sp(m: Evaluator, x: Variable, y: Variable) -> Expr:
    """The sum of products of x and y about their means."""
    return ss(m, x) if x == y else sum_product(m, x, y) - sum_(m, x) * sum_(m, y) / mass(m)


def normal(m: Evaluator, x: Variable, y: Variable) -> Expr:
    """An entry of the normal equations: about the means if there is an intercept, else raw."""
    if not m.intercept:
        return sum_product(m, x, y)
    return ss(m, x) if x == y else sp(m, x, y)


def varying(m: Evaluator, x: Variable) -> Expr:
    return nonzero(ss(m, x), say("{variable} is constant", variable=x))


@quantity("data", bounds=NOT_NEGATIVE, title=say("Standard deviations"), symbol="s", is_listed=True)
def sd(m: Evaluator, x: Variable) -> Expr:
    """The standard deviation of x, with n - 1."""
    return sqrt(ss(m, x) / nonzero(n(m) - 1, say("there is just one row")))


@quantity("data", may_be_in_percent=True, symbol="CV")
def cv(m: Evaluator, x: Variable) -> Expr:
    """The coefficient of variation of x, as a fraction."""
    return sd(m, x) / nonzero(mean(m, x), say("the mean of {variable} is zero", variable=x))


@quantity("data")
def min_(m: Evaluator, x: Variable) -> Expr:
    """The least value of x in the rows used."""
    return m.sample.rows.extreme(m.layout.index[x], -1)


@quantity("data")
def max_(m: Evaluator, x: Variable) -> Expr:
    """The greatest value of x in the rows used."""
    return m.sample.rows.extreme(m.layout.index[x], 1)


@quantity(
    "data",
    centring_varies=True,
    symmetric=True,
    bounds=CORRELATION,
    title=say("Simple correlations"),
    symbol="r",
    test="p_r",
    is_listed=True,
)
def r(m: Evaluator, x: Variable, y: Variable) -> Expr:
    """The simple correlation of x and y."""
    return sp(m, x, y) / sqrt(varying(m, x) * varying(m, y))


def t_of_correlation(correlation: Expr, df: Expr) -> Expr:
    positive(df, say("no residual degrees of freedom are left"))
    return correlation * sqrt(df / nonzero(1 - correlation**2, say("the correlation is perfect")))


@quantity("data", symmetric=True, title=say("t statistics"), test="p_r", is_test_statistic=True)
def t_r(m: Evaluator, x: Variable, y: Variable) -> Expr:
    """The t statistic of a simple correlation."""
    return t_of_correlation(r(m, x, y), n(m) - 2)


@quantity("data", may_be_one_sided=True, symmetric=True, bounds=SHARE, title=say("P-value"), test="p_r")
def p_r(m: Evaluator, x: Variable, y: Variable) -> Expr:
    """The two-sided p-value of a simple correlation."""
    return f_tail(t_r(m, x, y) ** 2, 1, n(m) - 2)
