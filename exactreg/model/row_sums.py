"""Sums and order statistics over all rows, as numbers that expression trees can hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from exactreg import limits
from exactreg.data.vector import Vector
from exactreg.engine.gram import cross_products
from exactreg.model.sheet import Sheet
from exactreg.names import INTERCEPT
from exactreg.values.expression import Entry, Expr
from exactreg.values.rounding import FIRST_PRECISION, precision

if TYPE_CHECKING:
    from exactreg.model.row_arrays import RowArrays

Pass = Callable[[Sheet, Iterator["RowArrays"], bool], Any]
"""From the blocks, and whether they are exact, to something that is indexed by (i, j)."""


class OverRows:
    """A `Matrix` that takes one pass over the rows for each precision."""

    def __init__(self, m: Sheet, compute: Pass) -> None:
        self.m, self.compute = m, compute
        self._balls: dict[int, Any] = {}
        self._fractions: tuple[Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return OverRows, (self.m, self.compute)

    def ball(self, i: int, j: int) -> arb:
        from exactreg.model.row_arrays import TooCoarse, enclosing_arrays

        if ctx.prec not in self._balls:
            try:
                self._balls[ctx.prec] = self._run(enclosing_arrays(), False)
            except TooCoarse:
                self._balls[ctx.prec] = None
        return arb.nan() if (balls := self._balls[ctx.prec]) is None else balls[i, j]

    def exact(self, i: int, j: int) -> fmpq | None:
        from exactreg.model.row_arrays import ExactArrays, NotExact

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


def _entry(m: Sheet, key: str, compute: Pass, i: int = 0, j: int = 0) -> Expr:
    _ = m.rows  # Undefined at once, if there are none.
    return Entry(m.scratch.setdefault(key, OverRows(m, compute)), i, j)


def _in_pairs(terms: Any) -> Any:
    """Fractions with unlike denominators add far faster as a tree than as a chain."""
    while len(terms) > 1:
        terms = np.concatenate(
            [
                terms[: len(terms) // 2] + terms[len(terms) // 2 : len(terms) // 2 * 2],
                terms[len(terms) // 2 * 2 :],
            ]
        )
    return terms[0]


def _moments(
    arrays: RowArrays, factors: Any, labels: tuple[str, ...], is_exact: bool, *, counted: bool = True
) -> Any:
    """The sum over a block of factor * x * z for all pairs of columns, each row as often as it counts."""
    if counted and arrays.block.frequencies is not None:
        factors = factors * arrays.array(arrays.block.frequencies)
    vectors = arrays.vectors(labels)
    if is_exact:
        digits = sum(q.bit_length() for q in {int(factor.q) for factor in factors}) * 3 // 10
        blocks = -(-arrays.m.sample.n // len(arrays.block))
        limits.FRACTION_DIGITS.check(digits * blocks, "exact values", f"a sum over {arrays.m.sample.n} rows")
        columns = [vector.fractions() for vector in vectors]
        return fmpq_mat([[_in_pairs(factors * (x * z)) for z in columns] for x in columns])
    weights = arrays.vector(factors)
    weighted = [weights * vector for vector in vectors]
    products, size = cross_products(vectors, weighted), len(arrays.block)
    bounds = [vector.bound() for vector in vectors], [vector.bound() for vector in weighted]
    return arb_mat(
        [
            [
                arb(x.scale * z.scale * products[i, j])
                + arb(0, size * (x.error * bounds[1][j] + z.error * bounds[0][i] + x.error * z.error))
                for j, z in enumerate(weighted)
            ]
            for i, x in enumerate(vectors)
        ]
    )


def _added(parts: Iterator[Any]) -> Any:
    return sum(parts, next(parts))


def _deleted_squares(m: Sheet, blocks: Iterator[RowArrays], is_exact: bool) -> Any:
    return _added(
        _moments(a, a["weight"] * a["deleted_residual"] * a["deleted_residual"], (INTERCEPT,), is_exact)
        for a in blocks
    )


def sum_of_deleted_squares(m: Sheet) -> Expr:
    return _entry(m, "press", _deleted_squares)


def _log_weights(m: Sheet, blocks: Iterator[RowArrays], is_exact: bool) -> Any:
    return _added(_moments(a, a.function("log", a["weight"]), (INTERCEPT,), is_exact) for a in blocks)


def sum_of_log_weights(m: Sheet) -> Expr:
    return _entry(m, "log weights", _log_weights)


def _squared_steps(m: Sheet, blocks: Iterator[RowArrays], is_exact: bool) -> Any:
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


def _ball(vector: Vector, row: int) -> arb:
    return arb(vector.cell(row)) + arb(0, vector.error)


def sum_of_squared_steps(m: Sheet) -> Expr:
    return _entry(m, "steps", _squared_steps)


def _sandwich(power: int, m: Sheet, blocks: Iterator[RowArrays], is_exact: bool) -> Any:
    def filling(a: RowArrays) -> Any:
        pair = [a["residual" if power < least else "deleted_residual"] for least in (1, 2)]
        factors = pair[0] * pair[1] * a["weight"] * a["weight"] if m.sample.weights else pair[0] * pair[1]
        return _moments(a, factors, m.coefficients, is_exact)

    meat = _added(map(filling, blocks))
    entries = [[m.entry(x, z) for z in m.coefficients] for x in m.coefficients]
    bread = type(meat)([[entry.exact() if is_exact else entry.ball() for entry in row] for row in entries])
    return bread * meat * bread


def sandwich(m: Sheet, power: int, x: str, z: str) -> Expr:
    return _entry(m, "sandwich", partial(_sandwich, power), m.coefficients.index(x), m.coefficients.index(z))


class _Ordered:
    """Entry (rank, 0). Moving each value by at most e moves every order statistic by at most e."""

    def __init__(self, m: Sheet, blocks: Iterator[RowArrays], is_exact: bool) -> None:
        values, counts, self.error = [], [], fmpq(0)
        for arrays in blocks:
            residuals, frequencies = arrays["weighted_residual"], arrays.block.frequencies
            if not is_exact:
                vector = arrays.vector(residuals)
                residuals, self.error = vector.fractions(), max(self.error, vector.error)
            values.extend(residuals)
            counts.extend(
                [1] * len(residuals) if frequencies is None else [int(x.p) for x in frequencies.fractions()]
            )
        order = sorted(range(len(values)), key=values.__getitem__)
        self.values, self.is_exact = [values[row] for row in order], is_exact
        self.ends = np.cumsum([counts[row] for row in order])

    def __getitem__(self, index: tuple[int, int]) -> Any:
        value = self.values[int(np.searchsorted(self.ends, index[0], side="right"))]
        return value if self.is_exact else arb(value) + arb(0, self.error)


def ordered_residual(m: Sheet, rank: int) -> Expr:
    return _entry(m, "ordered", _Ordered, rank)


def high_leverage_rows(m: Sheet) -> list[str]:
    """The rows whose leverage may be 1. Leverages add up to k, so they are few."""
    from exactreg.model.row_arrays import QuickArrays, TooCoarse

    if "high leverage" not in m.scratch:
        exact, rows = (m if m.written is None else Sheet(m.sample).restricted(m.terms)), []
        for block in m.rows.blocks():
            bits = FIRST_PRECISION
            while True:
                with precision(bits), np.errstate(all="ignore"):
                    try:
                        leverages = QuickArrays(exact, block)["leverage"]
                    except TooCoarse:
                        leverages = None
                if leverages is not None and (
                    not np.max(leverages.radius) > 0.01 or bits > 16 * FIRST_PRECISION
                ):
                    break
                bits *= 2
            rows += block.numbers[~(leverages.high + leverages.radius < 1 - 1e-9)].tolist()
        m.scratch["high leverage"] = list(map(str, rows))
    found: list[str] = m.scratch["high leverage"]
    return found
