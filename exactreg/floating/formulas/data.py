"""Sums, means and correlations, straight from the rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from exactreg.floating.model import FloatModel, divisor, general_statistic, once
from exactreg.floating.rows import FloatData
from exactreg.floating.solve import Array, length


def column(m: FloatModel, x: str) -> Array:
    return m.data.matrix[:, m.data.index[x]]


def two_sided(t: Any, df: Any) -> Any:
    return 2 * special.stdtr(df, -abs(t))


@general_statistic
def n(m: FloatModel) -> Any:
    return m.data.copies.sum()


@general_statistic
def sum_weights(m: FloatModel) -> Any:
    return m.data.mass.sum()


@general_statistic
def sum_(m: FloatModel, x: str) -> Any:
    return (m.data.mass * column(m, x)).sum()


@general_statistic
def sum_product(m: FloatModel, x: str, y: str) -> Any:
    return (m.data.mass * column(m, x) * column(m, y)).sum()


@general_statistic
def mean(m: FloatModel, x: str) -> Any:
    return np.average(column(m, x), weights=m.data.mass)


@general_statistic
def min_(m: FloatModel, x: str) -> Any:
    return column(m, x).min()


@general_statistic
def max_(m: FloatModel, x: str) -> Any:
    return column(m, x).max()


@once
def deviations(m: FloatModel, x: str) -> Array:
    # Measured from one of its own values, a constant column is zero to the last bit.
    shifted = column(m, x) - column(m, x)[0]
    scaled: Array = (shifted - np.average(shifted, weights=m.data.mass)) * np.sqrt(m.data.mass)
    return scaled


@general_statistic
def sp(m: FloatModel, x: str, y: str) -> Any:
    return deviations(m, x) @ deviations(m, y)


@general_statistic
def ss(m: FloatModel, x: str) -> Any:
    return sp(m, x, x)


@general_statistic
def sd(m: FloatModel, x: str) -> Any:
    return length(deviations(m, x)) / np.sqrt(divisor(n(m) - 1))


@general_statistic
def cv(m: FloatModel, x: str) -> Any:
    return sd(m, x) / mean(m, x)


def direction(vector: Array) -> Array:
    unit: Array = vector / divisor(length(vector))
    return unit


@once
def _direction_of(m: FloatModel, x: str) -> Array:
    return direction(deviations(m, x))


@general_statistic
def r(m: FloatModel, x: str, y: str) -> Any:
    return _direction_of(m, x) @ _direction_of(m, y)


def t_of_slope(data: FloatData, x: str, y: str, given: tuple[str, ...], df: Any) -> Any:
    """The t of x when y is regressed on it and on the given columns."""
    fit = data.regress(y, [*given, x])
    divisor(len(fit.kept) - len(given))
    return fit.coef[-1] * abs(fit.upper[-1, -1]) / divisor(fit.misfit, fit.noise) * np.sqrt(divisor(df))


@general_statistic
def t_r(m: FloatModel, x: str, y: str) -> Any:
    return t_of_slope(m.data, x, y, (m.data.labels[0],), n(m) - 2)


@general_statistic
def p_r(m: FloatModel, x: str, y: str) -> Any:
    return two_sided(t_r(m, x, y), n(m) - 2)


def upper_f(tail: float, df1: float, df2: float) -> Any:
    """Both x and 1 - x of the beta distribution come from the tail, since either can be tiny."""
    a, b = df1 / 2, df2 / 2
    return special.betainccinv(a, b, tail) / a / (special.betaincinv(b, a, tail) / b)


@general_statistic
def t_critical(m: FloatModel, alpha: str, df: str) -> Any:
    return np.sqrt(upper_f(number(alpha), 1, int(df)))


@general_statistic
def f_critical(m: FloatModel, alpha: str, df1: str, df2: str) -> Any:
    return upper_f(number(alpha), int(df1), int(df2))


def number(text: str) -> float:
    """0.05, 5e-2 or 1/20."""
    numerator, _, denominator = text.partition("/")
    return float(numerator) / float(denominator or 1)
