"""Each row's residual and influence, by refitting without it.

A row with a frequency stands for that many equal rows, of which a refit leaves out one.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from exactreg.floating.data import column, number
from exactreg.floating.model import FloatModel, divisor, once, residual_length, statistic
from exactreg.floating.regression import df_residual, dividing_sigma, k, null_fit, sigma
from exactreg.floating.solve import Array, back_substitute, length, triangle, triangles_without_each


@once
def fitted_values(m: FloatModel) -> Array:
    return m.data.rows(m.fit.kept) @ m.fit.coef


@once
def residuals(m: FloatModel) -> Array:
    return column(m, m.response) - fitted_values(m)


@once
def weighted_residuals(m: FloatModel) -> Array:
    return residuals(m) * np.sqrt(m.data.precision)


@once
def _weighted_rows(m: FloatModel) -> Array:
    return m.data.rows([*m.fit.kept, m.response]) * np.sqrt(m.data.precision)[:, None]


@once
def _basis(m: FloatModel) -> Array:
    """The rows of Q."""
    root = np.sqrt(m.data.copies)[:, None]
    columns = _weighted_rows(m)[:, :-1] * root
    orthonormal, upper = np.linalg.qr(columns)
    basis: Array = orthonormal * np.sign(np.diag(upper) * np.sign(np.diag(m.fit.upper))) / root
    return basis


class _Refits(NamedTuple):
    """For each row, the fit without it. NaN where the other rows do not determine the coefficients."""

    shift: Array
    """What the row adds to the coefficients."""
    error: Array
    """The weighted error in predicting the row."""
    spread: Array
    """That error's standard deviation, in units of sigma."""
    sigma: Array
    """Zero where the other rows fit perfectly."""


@once
def _refits(m: FloatModel) -> _Refits:
    rows, copies, size = _weighted_rows(m), m.data.copies[:, None], k(m)
    lengths = length(rows * np.sqrt(copies))
    parts, start = [], 0
    for stack in triangles_without_each(rows[:0], rows * np.sqrt(copies), rows * np.sqrt(copies - 1)):
        own, start = rows[start : start + len(stack)], start + len(stack)
        right = np.concatenate([np.tile(np.eye(size), (len(stack), 1, 1)), stack[:, :-1, -1:]], axis=2)
        solved = back_substitute(stack[:, :-1, :-1], right)
        solved[~(m.data.rounding * (lengths[:-1] @ np.abs(solved[:, :, :-1])) < 1).all(axis=1)] = np.nan
        inverse, coef, misfit = solved[:, :, :-1], solved[:, :, -1], np.abs(stack[:, -1, -1])
        noise = m.data.rounding * (np.abs(coef) @ lengths[:-1] + lengths[-1])
        parts.append(
            _Refits(
                m.fit.coef - coef,
                own[:, -1] - np.einsum("ij,ij->i", own[:, :-1], coef),
                np.hypot(1, length(np.einsum("ij,ijk->ik", own[:, :-1], inverse), axis=1)),
                misfit * np.heaviside(misfit - noise, 0) / np.sqrt(df_residual(m) - 1 or np.nan),
            )
        )
    return _Refits(*map(np.concatenate, zip(*parts, strict=True)))


def _without(m: FloatModel, row: str) -> _Refits:
    position = m.data.position(row)
    return _Refits(*(each[position] for each in _refits(m)))


@statistic
def fitted(m: FloatModel, row: str) -> Any:
    return fitted_values(m)[m.data.position(row)]


@statistic
def residual(m: FloatModel, row: str) -> Any:
    return residuals(m)[m.data.position(row)]


@statistic
def observed(m: FloatModel, row: str) -> Any:
    return column(m, m.response)[m.data.position(row)]


@statistic
def weight(m: FloatModel, row: str) -> Any:
    return m.data.precision[m.data.position(row)]


@statistic
def weighted_residual(m: FloatModel, row: str) -> Any:
    return weighted_residuals(m)[m.data.position(row)]


@once
def leverages(m: FloatModel) -> Array:
    squares: Array = length(_basis(m), axis=1) ** 2
    return squares


@statistic
def leverage(m: FloatModel, row: str) -> Any:
    return leverages(m)[m.data.position(row)]


@statistic
def c_row(m: FloatModel, row: str) -> Any:
    return leverage(m, row) / weight(m, row)


@statistic
def deleted_residual(m: FloatModel, row: str) -> Any:
    return _without(m, row).error / np.sqrt(weight(m, row))


@statistic
def sigma_deleted(m: FloatModel, row: str) -> Any:
    return _without(m, row).sigma


@statistic
def standardized(m: FloatModel, row: str) -> Any:
    refit = _without(m, row)
    return refit.error / refit.spread / dividing_sigma(m)


@statistic
def studentized(m: FloatModel, row: str) -> Any:
    refit = _without(m, row)
    return refit.error / refit.spread / refit.sigma


@statistic
def cooks_d(m: FloatModel, row: str) -> Any:
    return (length(m.fit.upper @ _without(m, row).shift) / dividing_sigma(m)) ** 2 / divisor(k(m))


@statistic
def dffits(m: FloatModel, row: str) -> Any:
    refit, own = _without(m, row), _weighted_rows(m)[m.data.position(row), :-1]
    # A row of zeros has no leverage, and moves nothing.
    return own @ refit.shift / refit.sigma / (length(own @ m.fit.inverse) or 1)


@statistic
def dfbetas(m: FloatModel, row: str, x: str) -> Any:
    refit = _without(m, row)
    return refit.shift[m.place(x)] / refit.sigma / length(m.fit.inverse[m.place(x)])


@statistic
def press(m: FloatModel) -> Any:
    return m.data.copies @ _refits(m).error ** 2


@statistic
def r2_predicted(m: FloatModel) -> Any:
    return 1 - press(m) / residual_length(null_fit(m)) ** 2


@statistic
def durbin_watson(m: FloatModel) -> Any:
    return (length(np.diff(weighted_residuals(m))) / residual_length(m.fit)) ** 2


@statistic
def residual_quantile(m: FloatModel, share: str) -> Any:
    order = np.argsort(weighted_residuals(m))
    ends = np.cumsum(m.data.copies[order])
    ranks = np.column_stack([ends - m.data.copies[order], ends - 1]).ravel()
    return np.interp(number(share) * (ends[-1] - 1), ranks, np.repeat(weighted_residuals(m)[order], 2))


@once
def covariance_root(m: FloatModel) -> Array:
    """A matrix with a row for each coefficient, whose rows' products are the covariances."""
    if not m.robust:
        scaled: Array = m.fit.inverse * sigma(m)
        return scaled
    errors = weighted_residuals(m)
    divisor(df_residual(m))
    if m.robust == "hc1":
        errors = errors * np.sqrt(1 + k(m) / df_residual(m))
    elif m.robust == "hc2":
        errors = _refits(m).error / _refits(m).spread
    elif m.robust == "hc3":
        errors = _refits(m).error
    scores = _basis(m) * (errors * np.sqrt(m.data.copies))[:, None]
    root: Array = m.fit.inverse @ triangle(scores).T
    return root
