"""The two kinds of number in which passes over the rows are worked: enclosures and fractions.

A pass is written once, and is handed a domain. Its columns are `LimbColumn`s with an error bound, or arrays
of fractions. Both have `+` and `-`; all else goes through the domain.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from typing import Any, Protocol, TypeAlias

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from exactreg import limits
from exactreg.engine.gram import Gram
from exactreg.engine.passes.forms import Form, QuadraticForm
from exactreg.engine.passes.groups import Groups
from exactreg.engine.passes.products import LevelTable, ProductSums
from exactreg.values import enclosures
from exactreg.values.expression import Expr
from exactreg.values.limbs import LIMB_BITS, Indices, LimbColumn
from exactreg.values.rounding import FIRST_PRECISION

RowFunction: TypeAlias = Callable[..., Any]
"""Makes one column from several. A linear form also takes each row's position in each of its tables."""


class NotExact(Exception):
    """Fractions were asked for, and some number has none."""


class TooCoarse(Exception):
    """The precision is too low for finite enclosures."""


class Lookup(Protocol):
    """A number for each level of some factors."""

    values: Any

    def taken_off(self, column: Any, levels: Indices) -> Any:
        """The column, less the number of each row's level."""


class Accumulator(Protocol):
    """Sums of products by group. `ProductSums` describes the methods."""

    def add(
        self,
        groups: Groups,
        columns: Sequence[Any],
        multiplier: Any,
        levels: Sequence[Indices],
    ) -> None: ...

    def totals(self) -> list[Any]: ...


class Domain(Protocol):
    @property
    def bits(self) -> int:
        """The precision at which columns such as logarithms are wanted. It is 0 for fractions."""

    def number(self, expr: Expr) -> Any: ...

    def sandwich(self, bread: Callable[[int], list[Expr]], size: int, meat: Any) -> Any:
        """B' M B, indexed by pairs. `bread` gives each of the so many columns of B."""

    def column(self, cells: LimbColumn) -> Any: ...

    def from_numbers(self, numbers: Sequence[Any]) -> Any: ...

    def concatenate(self, columns: Sequence[Any]) -> Any: ...

    def part(self, column: Any, rows: slice) -> Any: ...

    def multiply(self, a: Any, b: Any) -> Any: ...

    def divide(self, a: Any, b: Any) -> Any: ...

    def row_by_row(self, function: Callable[..., Any], *columns: Any) -> Any:
        """A function of the columns that uses the four operators alone."""

    def shortened(self, column: Any) -> Any:
        """Without digits beyond the precision."""

    def lookup(self, values: Any) -> Lookup: ...

    def window_sums(self, column: Any, width: int) -> Any:
        """The sum of each run of so many consecutive rows."""

    def linear(self, coefficients: Callable[[], Sequence[Any]], tables: Sequence[Lookup] = ()) -> RowFunction:
        """The sum of coefficient times column, less an entry of each table."""

    def quadratic(self, entry: Callable[[int, int], Expr], size: int) -> RowFunction: ...

    def product_sums(self, columns: int, sizes: Indices, tables: Sequence[Any]) -> Accumulator:
        """For so many columns, and groups of these sizes. There is a table for each column, or none."""

    def products(self, columns: Sequence[Any], factors: Any = None) -> Any:
        """The matrix of the sums over rows of factor * x * z, for all pairs of columns."""

    def without_error(self, column: Any) -> tuple[Any, fmpq]:
        """The column's midpoints as exact numbers, and its error bound."""


class Enclosing:
    """Fixed-point columns and Arb balls, at FLINT's current precision."""

    def __init__(self) -> None:
        self.bits = int(ctx.prec)
        self._width = self.bits // LIMB_BITS
        self._is_quick = self.bits <= FIRST_PRECISION
        """Whether double-double arithmetic is precise enough."""

    def number(self, expr: Expr) -> arb:
        if not (ball := expr.ball()).is_finite():
            raise TooCoarse
        return ball

    def sandwich(self, bread: Callable[[int], list[Expr]], size: int, meat: arb_mat) -> arb_mat:
        left = arb_mat([[self.number(entry) for entry in bread(j)] for j in range(size)])
        return left * meat * left.transpose()

    def column(self, cells: LimbColumn) -> LimbColumn:
        return cells

    def from_numbers(self, numbers: Sequence[arb]) -> LimbColumn:
        if not all(ball.is_finite() for ball in numbers):
            raise TooCoarse
        return enclosures.from_arbs(np.array(numbers, dtype=object))

    def concatenate(self, columns: Sequence[LimbColumn]) -> LimbColumn:
        return LimbColumn.concatenate(columns)

    def part(self, column: LimbColumn, rows: slice) -> LimbColumn:
        return column.take(rows)

    def multiply(self, a: LimbColumn, b: LimbColumn) -> LimbColumn:
        product = self.shortened(a).uncarried_product(self.shortened(b))
        return self.shortened(product.carried())

    def shortened(self, column: LimbColumn) -> LimbColumn:
        return column.shortened(self._width)

    def lookup(self, values: LimbColumn) -> Lookup:
        return LevelTable(values, self._width)

    def divide(self, a: LimbColumn, b: LimbColumn) -> LimbColumn:
        return self.row_by_row(operator.truediv, a, b)

    def reciprocal_root(self, column: LimbColumn) -> LimbColumn:
        one = LimbColumn.constant(fmpq(1), len(column))
        return self.divide(one, self.row_by_row(lambda x: x.sqrt() if self._is_quick else np.sqrt(x), column))

    def row_by_row(self, function: Callable[..., Any], *columns: LimbColumn) -> LimbColumn:
        if not self._is_quick:
            return self.from_numbers(list(function(*map(enclosures.to_arbs, columns))))
        with np.errstate(all="ignore"):
            balls = function(*map(enclosures.to_balls, columns))
            if not np.isfinite(balls.high + balls.low + balls.radius).all():
                raise TooCoarse
        return enclosures.from_balls(balls)

    def window_sums(self, column: LimbColumn, width: int) -> LimbColumn:
        running = np.pad(column.limbs, ((0, 0), (1, 0))).cumsum(axis=1)
        return LimbColumn(
            running[:, width:] - running[:, :-width], column.scale, column.error * width
        ).carried()

    def linear(self, coefficients: Callable[[], Sequence[arb]], tables: Sequence[Lookup] = ()) -> RowFunction:
        form = Form(coefficients, [table.values for table in tables])
        return lambda columns, positions=(): self.shortened(form(columns, positions))

    def quadratic(self, entry: Callable[[int, int], Expr], size: int) -> RowFunction:
        def coefficients() -> list[arb]:
            pairs = combinations_with_replacement(range(size), 2)
            return [self.number(entry(i, j)) * (1 if i == j else 2) for i, j in pairs]

        return QuadraticForm(coefficients)

    def product_sums(self, columns: int, sizes: Indices, tables: Sequence[Any]) -> Accumulator:
        return ProductSums(columns, sizes, tables)

    def products(self, columns: Sequence[LimbColumn], factors: LimbColumn | None = None) -> arb_mat:
        """`factors` must be exact."""
        columns = [column.shortened(self._width) for column in columns]
        gram = Gram.of(columns, factors)
        scales = np.array([arb(scale) for scale in gram.scales])
        sums = arb_mat((gram.integers * scales * (scales * arb(gram.unit))[:, None]).tolist())
        if not any(gram.errors):
            return sums
        # A row's x z is off by at most e_x (|z| + e_z) + |x| e_z.
        left = arb_mat([[arb(0, x.error), x.bound()] for x in columns])
        right = arb_mat([[z.bound() + z.error for z in columns], [arb(0, z.error) for z in columns]])
        return sums + left * (len(columns[0]) * (1 if factors is None else factors.bound())) * right

    def without_error(self, column: LimbColumn) -> tuple[LimbColumn, fmpq]:
        short = column.shortened(self._width)
        return LimbColumn(short.limbs, short.scale), short.error


def sum_in_pairs(fractions: Any) -> Any:
    """Fractions with unlike denominators add far faster as a tree than as a chain."""
    while len(fractions) > 1:
        half = len(fractions) // 2
        fractions = np.concatenate([fractions[:half] + fractions[half : 2 * half], fractions[2 * half :]])
    return fractions[0]


@dataclass
class _FractionTable:
    values: Any

    def taken_off(self, column: Any, levels: Indices) -> Any:
        return column - self.values[levels]


class _FractionSums:
    def __init__(self, columns: int, groups: int, tables: Sequence[Lookup]) -> None:
        self.tables = tables
        self.sums = np.full((columns, groups), fmpq(0), dtype=object)

    def add(
        self,
        groups: Groups,
        columns: Sequence[Any],
        multiplier: Any,
        levels: Sequence[Indices],
    ) -> None:
        for position, column in enumerate(columns):
            for own in levels:
                column = self.tables[position].taken_off(column, own)
            rows = np.flatnonzero(column)
            np.add.at(self.sums[position], groups.codes[rows], column[rows] * multiplier[rows])

    def totals(self) -> list[Any]:
        return list(self.sums)


@dataclass(frozen=True)
class _ExactSandwich:
    """Each column of the bread takes an exact solve, and few entries are ever wanted as fractions."""

    bread: Callable[[int], fmpq_mat]
    meat: fmpq_mat

    def __getitem__(self, index: tuple[int, int]) -> fmpq:
        return (self.bread(index[0]) * self.meat * self.bread(index[1]).transpose())[0, 0]


class Fractions:
    """Arrays of exact fractions. They are slow, and serve where enclosures leave a zero or a tie open."""

    bits = 0

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def check_size(self, fractions: Iterable[fmpq], count: int) -> None:
        """Refuse a sum over all rows whose denominator would be too long, judging by `count` of its terms."""
        digits = sum(q.bit_length() for q in {int(fraction.q) for fraction in fractions}) * 3 // 10
        limits.FRACTION_DIGITS.check(
            digits * -(-self.rows // count), "exact values", f"a sum over {self.rows} rows"
        )

    def number(self, expr: Expr) -> fmpq:
        if not isinstance(value := expr.exact(), fmpq):
            raise NotExact
        return value

    def sandwich(self, bread: Callable[[int], list[Expr]], size: int, meat: fmpq_mat) -> _ExactSandwich:
        return _ExactSandwich(cache(lambda j: fmpq_mat([[self.number(entry) for entry in bread(j)]])), meat)

    def column(self, cells: LimbColumn) -> Any:
        if cells.error:
            raise NotExact
        return cells.fractions()

    def from_numbers(self, numbers: Sequence[fmpq]) -> Any:
        return np.array(numbers, dtype=object)

    def concatenate(self, columns: Sequence[Any]) -> Any:
        return np.concatenate(columns)

    def part(self, column: Any, rows: slice) -> Any:
        return column[rows]

    def multiply(self, a: Any, b: Any) -> Any:
        return a * b

    def divide(self, a: Any, b: Any) -> Any:
        return a / b

    def row_by_row(self, function: Callable[..., Any], *columns: Any) -> Any:
        return function(*columns)

    def shortened(self, column: Any) -> Any:
        return column

    def lookup(self, values: Any) -> Lookup:
        return _FractionTable(values)

    def window_sums(self, column: Any, width: int) -> Any:
        running = np.concatenate([[fmpq(0)], column]).cumsum()
        return running[width:] - running[:-width]

    def linear(
        self, coefficients: Callable[[], Sequence[fmpq]], tables: Sequence[Lookup] = ()
    ) -> RowFunction:
        def combine(columns: Sequence[Any], positions: Sequence[Indices] = ()) -> Any:
            total = np.full(len(columns[0]), fmpq(0), dtype=object)
            # Most cells of a factor's columns are zero.
            for column, coefficient in zip(columns, coefficients(), strict=True):
                rows = np.flatnonzero(column)
                total[rows] += column[rows] * coefficient
            for table, levels in zip(tables, positions, strict=True):
                total = table.taken_off(total, levels)
            return total

        return combine

    def quadratic(self, entry: Callable[[int, int], Expr], size: int) -> RowFunction:
        matrix = np.array([[self.number(entry(i, j)) for j in range(size)] for i in range(size)])
        return lambda columns: (matrix.dot(np.array(columns)) * np.array(columns)).sum(axis=0)

    def product_sums(self, columns: int, sizes: Indices, tables: Sequence[Any]) -> Accumulator:
        return _FractionSums(columns, len(sizes), tables)

    def products(self, columns: Sequence[Any], factors: Any = None) -> fmpq_mat:
        if factors is None:
            self.check_size(columns[0], self.rows)
        else:
            self.check_size(factors, len(factors))
        # Most cells of a factor's columns are zero, and most pairs of them have no row in common.
        is_used = np.array(columns).astype(np.bool_)
        in_common = is_used.astype(np.float32) @ is_used.T.astype(np.float32)
        sums = fmpq_mat(len(columns), len(columns))
        for i, j in np.argwhere(np.triu(in_common)).tolist():
            rows = np.flatnonzero(is_used[i] & is_used[j])
            terms = columns[i][rows] * columns[j][rows]
            sums[i, j] = sums[j, i] = sum_in_pairs(terms if factors is None else terms * factors[rows])
        return sums

    def without_error(self, column: Any) -> tuple[Any, fmpq]:
        return column, fmpq(0)
