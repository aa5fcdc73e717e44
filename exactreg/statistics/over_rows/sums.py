"""Sums and order statistics over all rows, as numbers that expression trees can hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from exactreg.engine.gram import cross_products
from exactreg.engine.passes.blocks import RowBlock
from exactreg.engine.passes.domains import Enclosing, Fractions, NotExact, TooCoarse, sum_in_pairs
from exactreg.model.singular import NullSpace
from exactreg.statistics.evaluator import Evaluator
from exactreg.statistics.over_rows.arrays import (
    ExactArrays,
    QuickArrays,
    RowArrays,
    enclosing_arrays,
    scores_of,
)
from exactreg.values.balls import Balls
from exactreg.values.expression import Entry, Expr
from exactreg.values.limbs import LimbColumn
from exactreg.values.precision import computed_once, refine
from exactreg.values.rounding import FIRST_PRECISION

Pass = Callable[[Evaluator, Iterator["RowArrays"], bool], Any]
"""From the blocks, and whether they are exact, to something that is indexed by (i, j)."""


class OverRows:
    """A `Matrix` that takes one pass over the rows for each precision."""

    def __init__(self, m: Evaluator, compute: Pass) -> None:
        self.m, self.compute = m, compute
        self._balls: dict[int, Any] = {}
        self._fractions: tuple[Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return OverRows, (self.m, self.compute)

    def ball(self, i: int, j: int) -> arb:
        if ctx.prec not in self._balls:
            try:
                self._balls[ctx.prec] = self._run(enclosing_arrays(), False)
            except TooCoarse:
                self._balls[ctx.prec] = None
        return arb.nan() if (balls := self._balls[ctx.prec]) is None else balls[i, j]

    def exact(self, i: int, j: int) -> fmpq | None:
        if self._fractions is None:
            try:
                self._fractions = (self._run(ExactArrays, True),)
            except NotExact:
                self._fractions = (None,)
        return None if self._fractions[0] is None else self._fractions[0][i, j]

    def span(self) -> int:
        return self.m.sample.known_moments.span()

    def _run(self, kind: type[RowArrays], is_exact: bool) -> Any:
        with np.errstate(all="ignore"):
            return self.compute(self.m, (kind(self.m, block) for block in self.m.rows.blocks()), is_exact)


def _entry(m: Evaluator, key: str, compute: Pass, i: int = 0, j: int = 0) -> Expr:
    _ = m.rows  # Raises `Undefined` now, if there is just a summary of the rows.
    return Entry(m.passes.setdefault(key, OverRows(m, compute)), i, j)


def _counted(arrays: RowArrays, values: Any) -> Any:
    frequencies = arrays.block.frequencies
    return values if frequencies is None else values * arrays.array(frequencies)


def _total(
    term: Callable[[RowArrays], Any], m: Evaluator, blocks: Iterator[RowArrays], is_exact: bool
) -> Any:
    """The sum of a term over the rows, each as often as it counts."""

    def over(arrays: RowArrays) -> Any:
        terms = _counted(arrays, term(arrays))
        if is_exact:
            Fractions(m.sample.n).check_size(terms, len(terms))
            return sum_in_pairs(terms)
        vector = arrays.vector(terms)
        return arb(vector.total()) + arb(0, len(vector) * vector.error)

    return {(0, 0): _added(map(over, blocks))}


def _added(parts: Iterator[Any]) -> Any:
    return sum(parts, next(parts))


def _deleted_square(a: RowArrays) -> Any:
    return a["weight"] * a["deleted_residual"] * a["deleted_residual"]


def sum_of_deleted_squares(m: Evaluator) -> Expr:
    return _entry(m, "press", partial(_total, _deleted_square))


def _log_weight(a: RowArrays) -> Any:
    return a.function("log", a["weight"])


def sum_of_log_weights(m: Evaluator) -> Expr:
    return _entry(m, "log weights", partial(_total, _log_weight))


def _squared_steps(m: Evaluator, blocks: Iterator[RowArrays], is_exact: bool) -> Any:
    total, last = fmpq(0) if is_exact else arb(0), None
    for arrays in blocks:
        residuals = arrays["weighted_residual"]
        if is_exact:
            first, final = residuals[0], residuals[-1]
            total += sum(np.diff(residuals) ** 2, fmpq(0))
        else:
            vector = arrays.vector(residuals)
            first, final = (_ball(vector, row) for row in (0, len(vector) - 1))
            if len(vector) > 1:
                steps = vector.take(slice(1, None)) - vector.take(slice(-1))
                slack = len(steps) * steps.error * (2 * steps.bound() + steps.error)
                total += arb(steps.scale**2 * cross_products([steps])[0, 0]) + arb(0, slack)
        if last is not None:
            total += (first - last) * (first - last)
        last = final
    return {(0, 0): total}


def _ball(vector: LimbColumn, row: int) -> arb:
    return arb(vector.cell(row)) + arb(0, vector.error)


def sum_of_squared_steps(m: Evaluator) -> Expr:
    return _entry(m, "steps", _squared_steps)


def _sandwich(m: Evaluator, blocks: Iterator[RowArrays], is_exact: bool) -> Any:
    return m.covariance.matrix(scores_of(m, Fractions(m.sample.n) if is_exact else Enclosing()))


class Sandwich:
    """As a `Matrix` over the design's columns, the covariance before its small-sample factor."""

    def __init__(self, m: Evaluator) -> None:
        self.m, self.over_rows = m, OverRows(m, _sandwich)
        self.position = {j: position for position, j in enumerate(sorted(m.fit.tableau.swept))}

    def __reduce__(self) -> tuple[Any, ...]:
        return Sandwich, (self.m,)

    @computed_once
    def null_space(self) -> NullSpace:
        return NullSpace(self.m.fit)

    def ball(self, i: int, j: int) -> arb:
        ball = self.over_rows.ball(self.position[i], self.position[j])
        return (
            arb(0) if i == j and ball.is_finite() and ball.contains(0) and self.null_space.holds(i) else ball
        )

    def exact(self, i: int, j: int) -> fmpq | None:
        if "null_space" in self.__dict__ and (self.null_space.holds(i) or self.null_space.holds(j)):
            return fmpq(0)
        return self.over_rows.exact(self.position[i], self.position[j])

    def span(self) -> int:
        return self.over_rows.span()


def sandwich(m: Evaluator) -> Sandwich:
    _ = m.rows  # Raises `Undefined` now, if there is just a summary of the rows.
    if "sandwich" not in m.passes:
        m.passes["sandwich"] = Sandwich(m)
    found: Sandwich = m.passes["sandwich"]
    return found


def _in_row(stat: str, row: RowBlock, m: Evaluator, blocks: Iterator[RowArrays], is_exact: bool) -> Any:
    if is_exact:
        return {(0, 0): ExactArrays(m, row)[stat][0]}
    return {(0, 0): RowArrays(m, row)[stat][0]}


def in_row(m: Evaluator, stat: str, row: RowBlock) -> Expr:
    """A row's quantity that is computed for whole blocks alone."""
    return Entry(OverRows(m, partial(_in_row, stat, row)), 0, 0)


class _Ordered:
    """Entry (rank, 0). Moving each value by at most e moves every order statistic by at most e."""

    def __init__(self, m: Evaluator, blocks: Iterator[RowArrays], is_exact: bool) -> None:
        parts: list[Any] = []
        counts: list[int] = []
        for arrays in blocks:
            residuals, frequencies = arrays["weighted_residual"], arrays.block.frequencies
            parts.append(residuals if is_exact else arrays.vector(residuals))
            counts += [1] * len(arrays.block) if frequencies is None else map(int, frequencies.fractions())
        if not is_exact:  # Whole numbers sort far faster than fractions.
            scale = reduce(fmpq.gcd, (part.scale for part in parts))
            self.unit, self.doubt = arb(scale), arb(0, max(part.error for part in parts))
            parts = [part.integers() * int(part.scale / scale) for part in parts]
        self.values, self.is_exact = np.concatenate(parts).tolist(), is_exact
        self.order = sorted(range(len(self.values)), key=self.values.__getitem__)
        self.ends = np.cumsum(np.array(counts)[self.order])

    def __getitem__(self, index: tuple[int, int]) -> Any:
        value = self.values[self.order[np.searchsorted(self.ends, index[0], side="right")]]
        return value if self.is_exact else value * self.unit + self.doubt


def ordered_residual(m: Evaluator, rank: int) -> Expr:
    return _entry(m, "ordered", _Ordered, rank)


def _rough_leverages(m: Evaluator, block: RowBlock) -> Balls | None:
    try:
        leverages: Balls = QuickArrays(m, block)["leverage"]
    except TooCoarse:
        return None
    return None if np.max(leverages.radius) > 0.01 and ctx.prec <= 16 * FIRST_PRECISION else leverages


def high_leverage_rows(m: Evaluator) -> list[str]:
    """The rows whose leverage may be 1. Leverages add up to k, so they are few."""
    if "high leverage" not in m.passes:
        exact, rows = (m if m.is_true else Evaluator(m.full.fit).restricted(m.terms)), []
        for block in m.rows.blocks():
            with np.errstate(all="ignore"):
                leverages = refine(partial(_rough_leverages, exact, block))
            assert leverages is not None
            rows += block.numbers[~(leverages.high + leverages.radius < 1 - 1e-9)].tolist()
        if rows:
            m.rows.fetch(rows)
        m.passes["high leverage"] = list(map(str, rows))
    found: list[str] = m.passes["high leverage"]
    return found
