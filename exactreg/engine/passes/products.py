"""Sums in groups of several columns times one, such as the clusters' scores: the basis times the residual."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from flint import fmpq

from exactreg.engine.passes.groups import Groups, GroupSums
from exactreg.values.limbs import PRODUCTS_PER_SUM, Floats, Indices, LimbColumn
from exactreg.values.precision import computed_once

_MOST_ALIGNMENTS = 4
_MOST_CELLS_PER_ROW = 6
"""Up to so many pairs of a run and a level for each row, a table of those pairs saves time."""
_MOST_LIMB_PAIRS = 400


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
    """For each of so many columns, the sum in each group of (column - its table's entries) * factor."""

    def __init__(self, columns: int, groups: int, largest: int) -> None:
        self._sums = [GroupSums(groups, largest) for _ in range(columns)]

    def add(
        self,
        groups: Groups,
        columns: Sequence[LimbColumn],
        factor: LimbColumn,
        tables: Sequence[LevelTable],
        levels: Sequence[Indices],
    ) -> None:
        """There is a table for each column, or none. `levels` has each factor's places in those tables."""
        terms = (1 + len(levels)) * factor.width
        is_exact_in_runs = groups.longest * terms <= PRODUCTS_PER_SUM
        cells = len(tables[0].values) * len(groups.run_codes) if tables else 0
        is_dense = groups.starts is not None and cells <= _MOST_CELLS_PER_ROW * len(factor)
        by_level: list[list[LimbColumn]] = [[] for _ in columns]
        if tables and is_exact_in_runs and is_dense:
            negated = [table.negated_for(x.scale) for table, x in zip(tables, columns, strict=True)]
            by_level = [[part] for part in _table_products(groups, negated, levels, factor)]
        elif tables:
            for own in levels:
                columns = [table.taken_off(x, own) for table, x in zip(tables, columns, strict=True)]
        products = _run_products(groups, columns, factor, is_exact_in_runs=is_exact_in_runs)
        for sums, own_products, more in zip(self._sums, products, by_level, strict=True):
            sums.add_runs(groups, [own_products, *more], terms)

    def totals(self) -> list[LimbColumn]:
        """Once only: each column's sums are freed as soon as they are carried."""
        return [self._sums.pop(0).total() for _ in range(len(self._sums))]


def _run_products(
    groups: Groups, columns: Sequence[LimbColumn], factor: LimbColumn, *, is_exact_in_runs: bool
) -> Iterator[LimbColumn]:
    limb_pairs = sum(column.width for column in columns) * factor.width
    if groups.has_equal_runs and is_exact_in_runs and limb_pairs <= _MOST_LIMB_PAIRS:
        pairs = groups.run_products(np.concatenate([column.limbs for column in columns]), factor.limbs)
        for column, own in zip(columns, _by_column(pairs, columns), strict=True):
            yield column.uncarried_product(factor, own)
        return
    for column in columns:
        product = column.uncarried_product(factor)
        limbs = (product if is_exact_in_runs else product.carried()).limbs
        yield LimbColumn(groups.run_sums(limbs), product.scale, product.error)


def _table_products(
    groups: Groups, tables: Sequence[LimbColumn], levels: Sequence[Indices], factor: LimbColumn
) -> Iterator[LimbColumn]:
    pairs = groups.table_products(np.concatenate([table.limbs for table in tables]), levels, factor.limbs)
    for table, own in zip(tables, _by_column(pairs, tables), strict=True):
        product = table.uncarried_product(factor, own)
        yield LimbColumn(product.limbs, product.scale, product.error * len(levels))
