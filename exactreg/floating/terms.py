"""Each term's tests, sums of squares and correlations, by refits with and without it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from exactreg.errors import Undefined
from exactreg.floating.data import deviations, direction, r, sd, t_of_slope, two_sided
from exactreg.floating.hypotheses import constraints, restricted_loss, wald
from exactreg.floating.influence import covariance_root
from exactreg.floating.model import FloatModel, divisor, once, residual_length, statistic
from exactreg.floating.prediction import t_multiplier
from exactreg.floating.regression import coef, df_regression, df_residual, dividing_sigma, null_fit
from exactreg.floating.solve import Array, back_substitute, length, triangle
from exactreg.names import parse_terms
from exactreg.phrases import say

Gain = tuple[Any, int]
"""A sum of squares and its degrees of freedom."""


@statistic
def cov(m: FloatModel, x1: str, x2: str) -> Any:
    return covariance_root(m)[m.place(x1)] @ covariance_root(m)[m.place(x2)]


@statistic
def se(m: FloatModel, x: str) -> Any:
    return length(covariance_root(m)[m.place(x)])


@statistic
def t(m: FloatModel, x: str) -> Any:
    residual_length(m.fit)
    return coef(m, x) / divisor(se(m, x), m.fit.noise * length(m.fit.inverse[m.place(x)]) * bool(m.robust))


@statistic
def ci_low(m: FloatModel, x: str, level: str = "0.95") -> Any:
    return coef(m, x) - t_multiplier(m, level) * se(m, x)


@statistic
def ci_high(m: FloatModel, x: str, level: str = "0.95") -> Any:
    return coef(m, x) + t_multiplier(m, level) * se(m, x)


def _nonempty(gain: Gain) -> Gain:
    divisor(gain[1])
    return gain


def _ratio(m: FloatModel, gain: Gain) -> Any:
    return (np.sqrt(gain[0] / gain[1]) / dividing_sigma(m)) ** 2


def _f(m: FloatModel, gain: Gain, tested: Sequence[str]) -> Any:
    if not m.robust:
        return _ratio(m, gain)
    return wald(m, np.eye(len(m.fit.kept))[[m.place(x) for x in tested]], np.zeros(len(tested)))


def _tail(m: FloatModel, ratio: Any, df: int) -> Any:
    return special.fdtrc(df, df_residual(m), ratio)


@statistic
def f(m: FloatModel) -> Any:
    return _f(m, _nonempty(m.gain(m.constant, m.slopes)), m.slopes)


@statistic
def p_f(m: FloatModel) -> Any:
    return _tail(m, f(m), df_regression(m))


@once
def _partial(m: FloatModel, x: str) -> Gain:
    if x in m.data.index:
        return m.gain(m.others(x), [x])
    return _nonempty(m.gain(m.columns(term for term in m.terms if term != x), m.data.terms[x]))


@statistic
def df(m: FloatModel, x: str) -> int:
    return _partial(m, x)[1]


@statistic
def ss_partial(m: FloatModel, x: str) -> Any:
    return _partial(m, x)[0]


@statistic
def ms_partial(m: FloatModel, x: str) -> Any:
    return ss_partial(m, x) / df(m, x)


def _fitted_columns(m: FloatModel, x: str) -> list[str]:
    return [column for column in m.data.terms.get(x, (x,)) if column in m.fit.kept]


@statistic
def f_partial(m: FloatModel, x: str) -> Any:
    return _f(m, _partial(m, x), _fitted_columns(m, x))


@statistic
def p(m: FloatModel, x: str) -> Any:
    return two_sided(t(m, x), df_residual(m)) if x in m.data.index else _tail(m, f_partial(m, x), df(m, x))


@statistic
def ss_partial_sum(m: FloatModel) -> Any:
    return sum(ss_partial(m, term) for term in m.terms if _fitted_columns(m, term))


def _sequential(m: FloatModel, x: str) -> Gain:
    if x not in m.terms:
        raise Undefined(say("{term} is not a whole term", term=x))
    effects = m.fit.effects[[m.place(column) for column in _fitted_columns(m, x)]]
    return _nonempty((effects @ effects, len(effects)))


@statistic
def df_sequential(m: FloatModel, x: str) -> int:
    return _sequential(m, x)[1]


@statistic
def ss_sequential(m: FloatModel, x: str) -> Any:
    return _sequential(m, x)[0]


@statistic
def ms_sequential(m: FloatModel, x: str) -> Any:
    return ss_sequential(m, x) / df_sequential(m, x)


@statistic
def f_sequential(m: FloatModel, x: str) -> Any:
    return _ratio(m, _sequential(m, x))


@statistic
def p_sequential(m: FloatModel, x: str) -> Any:
    return _tail(m, f_sequential(m, x), df_sequential(m, x))


@once
def _change(m: FloatModel, smaller: str) -> Gain:
    return m.gain(m.columns(parse_terms(smaller)), m.columns(m.terms))


@statistic
def df_change(m: FloatModel, smaller: str) -> int:
    return _nonempty(_change(m, smaller))[1]


@statistic
def ss_change(m: FloatModel, smaller: str) -> Any:
    return _change(m, smaller)[0]


@statistic
def r2_change(m: FloatModel, smaller: str) -> Any:
    return ss_change(m, smaller) / residual_length(null_fit(m)) ** 2


@statistic
def f_change(m: FloatModel, smaller: str) -> Any:
    kept = m.restricted(parse_terms(smaller)).slopes
    return _f(m, _nonempty(_change(m, smaller)), [x for x in m.slopes if x not in kept])


@statistic
def p_change(m: FloatModel, smaller: str) -> Any:
    return _tail(m, f_change(m, smaller), df_change(m, smaller))


@statistic
def df_test(m: FloatModel, hypothesis: str) -> int:
    return len(constraints(m, hypothesis)[1])


@statistic
def ss_test(m: FloatModel, hypothesis: str) -> Any:
    return restricted_loss(m, *constraints(m, hypothesis))


@statistic
def f_test(m: FloatModel, hypothesis: str) -> Any:
    if m.robust:
        return wald(m, *constraints(m, hypothesis))
    return _ratio(m, (ss_test(m, hypothesis), df_test(m, hypothesis)))


@statistic
def p_test(m: FloatModel, hypothesis: str) -> Any:
    return _tail(m, f_test(m, hypothesis), df_test(m, hypothesis))


@statistic
def tolerance(m: FloatModel, x: str) -> Any:
    """The share of x that the other predictors leave unexplained."""
    return (m.data.regress(x, m.others(x)).misfit / m.data.regress(x, m.constant).misfit) ** 2


@statistic
def vif(m: FloatModel, x: str) -> Any:
    return 1 / tolerance(m, x)


@once
def _paths(m: FloatModel) -> Array:
    """The fit of the response's z-scores on the predictors'. Without an intercept nothing is centred."""
    variables = [*m.slopes, m.response]
    spreads = np.array([sd(m, x) for x in variables])
    if m.constant:
        columns = np.column_stack([deviations(m, x) for x in variables])
    else:
        columns = m.data.rotated(variables)
    divisor(spreads[-1])
    upper = triangle(columns / np.where(spreads > 0, spreads, 1))
    return back_substitute(upper[:-1, :-1], upper[:-1, -1:])[:, 0] * (spreads[:-1] > 0)


@statistic
def beta(m: FloatModel, x: str) -> Any:
    return _paths(m)[m.place(x) - len(m.constant)]


@statistic
def path_indirect(m: FloatModel, x1: str, x2: str) -> Any:
    return beta(m, x2) * r(m, x1, x2)


@statistic
def path_total(m: FloatModel, x: str) -> Any:
    m.place(x)
    if m.constant:
        return r(m, x, m.response)
    return beta(m, x) + sum(path_indirect(m, x, z) for z in m.slopes if z != x)


def _left_over(m: FloatModel, x: str, given: Sequence[str]) -> Array:
    fit = m.data.regress(x, given)
    residual_length(fit)
    return m.data.rotated([x])[:, 0] - m.data.rotated(fit.kept) @ fit.coef


def _held_fixed(m: FloatModel, x: str, z: str) -> tuple[str, ...]:
    return (*m.others(x, z), m.response) if z else m.others(x)


@statistic
def r_partial(m: FloatModel, x: str, z: str = "") -> Any:
    given = _held_fixed(m, x, z)
    return direction(_left_over(m, x, given)) @ direction(_left_over(m, z or m.response, given))


@statistic
def t_partial(m: FloatModel, x: str, z: str = "") -> Any:
    return t_of_slope(m, x, z or m.response, _held_fixed(m, x, z), df_residual(m))


@statistic
def p_partial(m: FloatModel, x: str, z: str = "") -> Any:
    return two_sided(t_partial(m, x, z), df_residual(m))


@statistic
def r_part(m: FloatModel, x: str) -> Any:
    """The response's component along what the others leave of x, which is the last effect of a refit."""
    fit = m.data.regress(m.response, [*m.others(x), x])
    divisor(x in fit.kept)
    return fit.effects[-1] * np.sign(fit.upper[-1, -1]) / residual_length(null_fit(m))
