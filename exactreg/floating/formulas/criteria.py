"""The likelihood, from each row's normal density, and the criteria that follow from it."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactreg.floating.formulas.data import n
from exactreg.floating.formulas.influence import residuals
from exactreg.floating.formulas.regression import df_residual, dividing_sigma, k, parameters, sigma
from exactreg.floating.model import (
    EFFECTS,
    FloatModel,
    divisor,
    once,
    residual_length,
    statistic,
    statistic_with,
)


@statistic_with(EFFECTS)
@once
def log_likelihood(m: FloatModel) -> Any:
    spread = residual_length(m.fit) / np.sqrt(n(m) * m.data.precision)
    return m.data.copies @ (-((residuals(m) / spread) ** 2) / 2 - np.log(spread * np.sqrt(2 * np.pi)))


def _penalised(m: FloatModel, price: Any, extra: int = 0) -> Any:
    return price * (parameters(m) + extra) - 2 * log_likelihood(m)


def _without_constants(m: FloatModel, price: Any) -> Any:
    """Without the part of the likelihood that is the same for every model."""
    return _penalised(m, price) - m.data.copies @ np.log(2 * np.pi * np.e / m.data.precision)


@statistic
def aic(m: FloatModel) -> Any:
    return _without_constants(m, 2)


@statistic
def aicc(m: FloatModel) -> Any:
    return _without_constants(m, 2 * n(m) / divisor(df_residual(m) - 1))


@statistic
def bic(m: FloatModel) -> Any:
    return _without_constants(m, np.log(n(m)))


@statistic_with(EFFECTS)
def aic_r(m: FloatModel) -> Any:
    return _penalised(m, 2, extra=1)


@statistic_with(EFFECTS)
def aic_stata(m: FloatModel) -> Any:
    return _penalised(m, 2)


@statistic_with(EFFECTS)
def bic_r(m: FloatModel) -> Any:
    return _penalised(m, np.log(n(m)), extra=1)


@statistic_with(EFFECTS)
def bic_stata(m: FloatModel) -> Any:
    return _penalised(m, np.log(n(m)))


@statistic
def hqc(m: FloatModel) -> Any:
    return _penalised(m, 2 * np.log(np.log(n(m))))


@statistic
def cp(m: FloatModel) -> Any:
    ratio = (sigma(m) / dividing_sigma(m.restricted(m.whole_data.terms))) ** 2
    return k(m) + df_residual(m) * (ratio - 1)
