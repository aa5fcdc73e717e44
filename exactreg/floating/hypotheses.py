"""Linear hypotheses, tested by fitting the model under them."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

import numpy as np

from exactreg.errors import InputError, Undefined, quoted
from exactreg.floating.data import number
from exactreg.floating.influence import covariance_root
from exactreg.floating.model import FloatModel, divisor, once, residual_length
from exactreg.floating.solve import Array, back_substitute, length, triangle
from exactreg.phrases import say

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?:/[0-9]+)?"
_DEPENDENT = 1e-12
"""Hypotheses are typed with few digits, so one that follows from others does so to rounding."""


def _sides(m: FloatModel, text: str) -> list[list[Array]]:
    """For each equation, each side's multiples of the coefficients, and its constant last."""
    labels = "|".join(map(re.escape, sorted(m.columns(m.terms), key=len, reverse=True))) or "(?!)"
    label = rf"(?:`({labels})`|({labels}))"
    summand = re.compile(rf"\s*([=;]?)\s*([+-]?)\s*(?:({_NUMBER})\s*\*?\s*)??{label}?\s*(?=[-+=;]|$)")
    equations, position = [[np.zeros(len(m.fit.kept) + 1)]], 0
    while position < len(text):
        match = summand.match(text, position)
        if not match or not any(match.groups()[2:]):
            raise InputError(f"{quoted(text)} is not a hypothesis like 'x1 - 2 x2 = 0; x3 = 1'.")
        separator, sign, size, *column = match.groups()
        if separator == ";":
            equations.append([])
        if separator:
            equations[-1].append(np.zeros(len(m.fit.kept) + 1))
        place = m.place(column[0] or column[1]) if any(column) else -1
        equations[-1][-1][place] += number(sign + (size or "1"))
        position = match.end()
    return equations


@once
def constraints(m: FloatModel, text: str) -> tuple[Array, Array]:
    """L and r of L b = r, without the equations that follow from earlier ones."""
    rows: list[Array] = []
    for sides in _sides(m, text):
        for left, right in pairwise(sides if len(sides) > 1 else [*sides, 0 * sides[0]]):
            stacked = np.array([*rows, left - right])
            if _is_independent(stacked[:, :-1]):
                rows.append(left - right)
            elif _is_independent(stacked):
                raise Undefined(say("in doubles, the hypothesis cannot hold"))
    divisor(len(rows))
    return np.array(rows)[:, :-1], -np.array(rows)[:, -1]


def _is_independent(rows: Array) -> bool:
    scaled = rows / np.where(rows.any(axis=0), length(rows), 1)
    return bool(abs(triangle(scaled.T)[-1, -1]) > _DEPENDENT * length(scaled[-1]))


def restricted_loss(m: FloatModel, left: Array, right: Array) -> Any:
    """What the residual sum of squares gains when the coefficients must satisfy L b = r."""
    units, count = length(m.fit.upper), len(right)
    axes, upper = np.linalg.qr((left / units).T, mode="complete")
    particular = axes[:, :count] @ np.linalg.solve(upper[:count].T, right)
    columns = m.fit.upper / units
    free = np.column_stack([columns @ axes[:, count:], m.fit.effects - columns @ particular])
    return triangle(free)[-1, -1] ** 2


def wald(m: FloatModel, left: Array, right: Array) -> Any:
    """The F of L b = r from the coefficients' covariances."""
    residual_length(m.fit)
    upper = triangle((left @ covariance_root(m)).T)
    inverse = back_substitute(upper, np.eye(len(upper)))
    divisor(1 / (m.fit.noise * length((inverse.T @ left @ m.fit.inverse).ravel())), 1)
    return length((left @ m.fit.coef - right) @ inverse) ** 2 / len(right)
