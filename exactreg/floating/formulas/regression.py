"""Coefficients and the analysis of variance."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactreg.errors import Undefined
from exactreg.floating.formulas.data import mean, n
from exactreg.floating.model import (
    EFFECTS,
    FloatModel,
    divisor,
    general_statistic,
    once,
    residual_length,
    statistic,
    statistic_with,
)
from exactreg.floating.solve import FloatFit, length
from exactreg.names import INTERCEPT
from exactreg.phrases import say


@general_statistic
def coef(m: FloatModel, x: str) -> Any:
    return m.fit.coef[m.place(x)]


@general_statistic
def c(m: FloatModel, x1: str, x2: str) -> Any:
    return m.fit.inverse[m.place(x1)] @ m.fit.inverse[m.place(x2)]


@general_statistic
def k(m: FloatModel) -> int:
    return len(m.fit.kept)


@once
def null_fit(m: FloatModel) -> FloatFit:
    return m.data.regress(m.response, [INTERCEPT] if m.data.intercept else [])


@general_statistic
def df_total(m: FloatModel) -> Any:
    return n(m) - int(m.data.intercept)


@general_statistic
def df_regression(m: FloatModel) -> int:
    return len(m.slopes)


@general_statistic
def df_absorbed(m: FloatModel) -> int:
    return m.data.effect_space.rank if m.data.effect_space else 0


def parameters(m: FloatModel) -> int:
    return k(m) + df_absorbed(m)


@general_statistic
def df_residual(m: FloatModel) -> Any:
    return n(m) - parameters(m)


def _explained_share(m: FloatModel, total: Any) -> Any:
    """The explained share of a response of this length. With instruments it may be below zero."""
    if m.data.effects or m.endogenous:
        return 1 - (m.fit.misfit / total) ** 2
    return (length(m.fit.effects[len(m.constant) :]) / total) ** 2


@general_statistic
def ss_total(m: FloatModel) -> Any:
    return null_fit(m).misfit ** 2


@general_statistic
def ss_regression(m: FloatModel) -> Any:
    total = null_fit(m).misfit
    return _explained_share(m, total) * total**2 if total else -ss_residual(m)


@general_statistic
def ss_residual(m: FloatModel) -> Any:
    return m.fit.misfit**2


@general_statistic
def ms_total(m: FloatModel) -> Any:
    return ss_total(m) / divisor(df_total(m))


@statistic
def ms_regression(m: FloatModel) -> Any:
    return ss_regression(m) / divisor(df_regression(m))


@general_statistic
def sigma(m: FloatModel) -> Any:
    return m.fit.misfit / np.sqrt(divisor(df_residual(m)))


def dividing_sigma(m: FloatModel) -> Any:
    residual_length(m.fit)
    return sigma(m)


@general_statistic
def ms_residual(m: FloatModel) -> Any:
    return sigma(m) ** 2


@general_statistic
def cv_residual(m: FloatModel) -> Any:
    return sigma(m) / mean(m, m.response)


@statistic_with(EFFECTS)
def r_multiple(m: FloatModel) -> Any:
    return np.sqrt(r2(m))


@general_statistic
def r2(m: FloatModel) -> Any:
    return _explained_share(m, residual_length(null_fit(m)))


@general_statistic
def r2_within(m: FloatModel) -> Any:
    if not m.data.effects:
        raise Undefined(say("the model has no absorbed effects"))
    return 1 - (m.fit.misfit / residual_length(m.data.within.regress(m.response, []))) ** 2


@statistic
def path_residual(m: FloatModel) -> Any:
    return m.fit.misfit / residual_length(null_fit(m))


@general_statistic
def r2_adjusted(m: FloatModel) -> Any:
    return r2(m) - path_residual(m) ** 2 * (df_total(m) - df_residual(m)) / divisor(df_residual(m))
