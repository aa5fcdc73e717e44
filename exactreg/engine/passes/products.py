"""Sums by group of each column times one shared column. With the residuals, these are cluster scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from flint import fmpq

from exactreg.engine.passes.groups import EqualRuns, Groups, GroupSums, groups_of
from exactreg.values.limbs import PRODUCTS_PER_SUM, Floats, Indices, LimbColumn
from exactreg.values.precision import computed_once

_MOST_ALIGNMENTS = 4
_MOST_CELLS = 1 << 21
"""Up to so many pairs of a group and a level are held in memory."""
_MOST_CELLS_PER_ROW = 6
"""With more such pairs for each row, most are empty, and working row by row is quicker."""
_GROUPS_AT_ONCE = 1 << 12
_MOST_LIMB_PAIRS = 400
"""For a wider design, the sums of all pairs of limbs in each run take too much memory."""


class LevelTable:
    """An inexact number for each level of some factors, to be taken off the rows of a column."""

    def __init__(self, values: LimbColumn, width: int) -> None:
        self.values, self._width = values.shortened(width), width
        self._aligned: list[tuple[fmpq, LimbColumn]] = []

    def negated_for(self, scale: fmpq) -> LimbColumn:
        for known, aligned in self._aligned:
            if known == scale:
                return aligned
        # Aligning the whole table pays where the blocks share a few scales, as those of typed data do.
        if len(self._aligned) == _MOST_ALIGNMENTS or not self.values.error:
            return self._negated
        self._aligned.append((scale, self._negated.aligned_with(scale).shortened(self._width)))
        return self._aligned[-1][1]

    @computed_once
    def _negated(self) -> LimbColumn:
        return -self.values

    def taken_off(self, column: LimbColumn, levels: Indices) -> LimbColumn:
        return (column + self.negated_for(column.scale).take(levels)).shortened(self._width)


def _by_column(pairs: Floats, columns: Sequence[LimbColumn]) -> list[Floats]:
    return [pairs[a:b] for a, b in pairwise(accumulate((x.width for x in columns), initial=0))]


class ProductSums:
    """For each of so many columns, the sum in each group of (column - its table's entries) * multiplier.

    Spreading a table's long numbers over the rows is slow. Where it can, this sums the multiplier by group
    and level instead, and multiplies those sums by the table: at once in a balanced panel, else at the end.
    """

    def __init__(self, columns: int, sizes: Indices, tables: Sequence[LevelTable]) -> None:
        """`sizes` has each group's number of rows. There is a table for each column, or none."""
        self._count, self._largest, self._tables = len(sizes), int(sizes.max()), tables
        self._sums = [GroupSums(self._count, self._largest) for _ in range(columns)]
        cells = self._count * len(tables[0].values) if tables else 0
        is_dense = 0 < cells <= min(_MOST_CELLS, _MOST_CELLS_PER_ROW * int(sizes.sum()))
        self._by_level = GroupSums(cells, 0) if is_dense else None
        self._postponed: list[LimbColumn] = []
        """For each column, its table as it was last aligned, if `_by_level` holds anything."""
        self._postponed_error = fmpq(0)

    def add(
        self, groups: Groups, columns: Sequence[LimbColumn], multiplier: LimbColumn, levels: Sequence[Indices]
    ) -> None:
        """`levels` has, for each factor, the rows' places in the tables."""
        terms = (1 + len(levels)) * multiplier.width
        is_exact_in_runs = groups.longest_run * terms <= PRODUCTS_PER_SUM
        equal = groups if isinstance(groups, EqualRuns) and is_exact_in_runs else None
        tables = [table.negated_for(x.scale) for table, x in zip(self._tables, columns, strict=False)]
        from_tables: list[list[LimbColumn]] = [[] for _ in columns]
        if tables and equal and all(map(equal.runs_share_levels, levels)):
            from_tables = [[part] for part in _table_products(equal, tables, levels, multiplier)]
        elif self._by_level and len(tables[0]) * max(x.width for x in tables) <= PRODUCTS_PER_SUM:
            for own in levels:
                self._by_level.add(groups_of(own * self._count + groups.codes), multiplier)
            self._postponed = tables
            self._postponed_error = max(self._postponed_error, multiplier.error * len(levels))
        elif tables:
            for own in levels:
                columns = [table.taken_off(x, own) for table, x in zip(self._tables, columns, strict=True)]
        products = _run_products(groups, columns, multiplier, is_exact_in_runs=is_exact_in_runs)
        for sums, own_products, more in zip(self._sums, products, from_tables, strict=True):
            sums.add_runs(groups, [own_products, *more], terms)

    def totals(self) -> list[LimbColumn]:
        """Each column's sums. It can be called just once, since it frees the running sums as it goes."""
        errors = self._add_postponed() if self._postponed else [fmpq(0)] * len(self._sums)
        totals = [self._sums.pop(0).total() for _ in errors]
        return [
            LimbColumn(x.limbs, x.scale, x.error + error) for x, error in zip(totals, errors, strict=True)
        ]

    def _add_postponed(self) -> list[fmpq]:
        """Add the tables times the sums by group and level, and give a bound on each column's error."""
        assert self._by_level is not None
        tables, cells, self._by_level = self._postponed, self._by_level.total(), None
        cells.error = self._postponed_error
        stacked = np.concatenate([table.limbs for table in tables])
        by_level = cells.limbs.reshape(cells.width, -1, self._count)
        for start in range(0, self._count, _GROUPS_AT_ONCE):
            pairs = (stacked @ by_level[:, :, start : start + _GROUPS_AT_ONCE]).transpose(1, 0, 2)
            groups, errors = groups_of(start + np.arange(pairs.shape[2])), []
            for sums, table, own in zip(self._sums, tables, _by_column(pairs, tables), strict=True):
                product = table.uncarried_product(cells, own)
                sums.add_runs(groups, [LimbColumn(product.limbs, product.scale).carried()], 0)
                # The table's error counts once for each level of a group, and the multiplier's for each row.
                errors.append(product.error * max(len(table), self._largest))
        return errors


def _run_products(
    groups: Groups, columns: Sequence[LimbColumn], multiplier: LimbColumn, *, is_exact_in_runs: bool
) -> Iterator[LimbColumn]:
    limb_pairs = sum(column.width for column in columns) * multiplier.width
    if isinstance(groups, EqualRuns) and is_exact_in_runs and limb_pairs <= _MOST_LIMB_PAIRS:
        pairs = groups.run_products(np.concatenate([column.limbs for column in columns]), multiplier.limbs)
        for column, own in zip(columns, _by_column(pairs, columns), strict=True):
            yield column.uncarried_product(multiplier, own)
        return
    for column in columns:
        product = column.uncarried_product(multiplier)
        limbs = (product if is_exact_in_runs else product.carried()).limbs
        yield LimbColumn(groups.run_sums(limbs), product.scale, product.error)


def _table_products(
    groups: EqualRuns, tables: Sequence[LimbColumn], levels: Sequence[Indices], multiplier: LimbColumn
) -> Iterator[LimbColumn]:
    pairs = groups.table_products(np.concatenate([table.limbs for table in tables]), levels, multiplier.limbs)
    for table, own in zip(tables, _by_column(pairs, tables), strict=True):
        product = table.uncarried_product(multiplier, own)
        yield LimbColumn(product.limbs, product.scale, product.error * len(levels))
