"""Linear hypotheses, tested by fitting the model under them."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

import numpy as np

from exactreg.errors import InputError, Undefined, quoted
from exactreg.floating.formulas.covariance import covariance_root
from exactreg.floating.model import FloatModel, divisor, once, residual_length
from exactreg.floating.solve import Array, back_substitute, length, triangle
from exactreg.phrases import say

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_DEPENDENT = 1e-12
"""Hypotheses are typed with few digits, so one that follows from others does so to rounding."""


class _HypothesisParser:
    """Reads each side of an equation as its multiples of the coefficients, with its constant last."""

    def __init__(self, m: FloatModel, text: str) -> None:
        labels = sorted((x for x in m.columns(m.terms) if not x[0].isdigit()), key=len, reverse=True)
        token = "|".join(["`[^`]*`", *(rf"{re.escape(x)}(?![\w.])" for x in labels), _NUMBER, r"==|\w+|\S"])
        self.m, self.text, self.ahead = m, text, ["", *re.findall(token, text)[::-1]]

    def take(self, *choices: str) -> str | None:
        return self.ahead.pop() if self.ahead[-1] in choices else None

    def require(self, condition: object) -> None:
        if not condition:
            raise InputError(f"{quoted(self.text)} is not a hypothesis like 'x1 - 2*x2 = 0; x3 = 1'.")

    def equations(self) -> list[list[Array]]:
        equations = [[self.sum()]]
        while sign := self.take(";", "=", "=="):
            equations += [[]] if sign == ";" else []
            equations[-1].append(self.sum())
        self.require(self.ahead == [""])
        return equations

    def sum(self) -> Array:
        total = self.product()
        while self.ahead[-1] in ("+", "-"):
            total = total + self.product()
        return total

    def product(self) -> Array:
        left = self.factor()
        while sign := self.take("*", "/"):
            right = self.factor()
            if sign == "*" and right[:-1].any():
                left, right = right, left
            self.require(not right[:-1].any())
            left = left * right[-1] if sign == "*" else left / right[-1]
        return left

    def factor(self) -> Array:
        if sign := self.take("+", "-"):
            return self.factor() * (-1 if sign == "-" else 1)
        if self.take("("):
            inner = self.sum()
            self.require(self.take(")"))
            return inner
        self.require(self.ahead[-1])
        token, form = self.ahead.pop(), np.zeros(len(self.m.fit.kept) + 1)
        if re.fullmatch(_NUMBER, token):
            form[-1] = float(token)
        else:
            form[self.m.place(token.strip("`"))] = 1
        return form


@once
def constraints(m: FloatModel, text: str) -> tuple[Array, Array]:
    """L and r of L b = r, without the equations that follow from earlier ones."""
    rows: list[Array] = []
    for sides in _HypothesisParser(m, text).equations():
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
    root, signs = covariance_root(m)
    axes, upper = np.linalg.qr((left @ root).T)
    try:
        upper = np.linalg.cholesky(axes.T * signs @ axes).T @ upper
    except np.linalg.LinAlgError:
        raise Undefined(
            say("the two-way covariance of these coefficients is not positive definite")
        ) from None
    inverse = back_substitute(upper, np.eye(len(upper)))
    divisor(1 / (m.fit.noise * length((inverse.T @ left @ m.fit.inverse).ravel())), 1)
    return length((left @ m.fit.coef - right) @ inverse) ** 2 / len(right)
