"""The rows again, for what cross-products cannot give: ranges, residuals, leverage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from flint import fmpq

from exactreg.design.batches import ReadOptions, read_chunk
from exactreg.design.centring import with_constants
from exactreg.design.columns import Design
from exactreg.design.complete_rows import Batch
from exactreg.design.formula import Grouping
from exactreg.engine.numbering import GroupNumbering, lengthened
from exactreg.engine.passes.blocks import RowBlock
from exactreg.engine.passes.ranges import bits_spanned, extremes
from exactreg.engine.scan import Sums, changed
from exactreg.engine.seen import MOST_CELLS_KEPT, cell_count, fingerprint
from exactreg.engine.threads import on_all_cores
from exactreg.errors import InputError, Undefined
from exactreg.phrases import say
from exactreg.readers.table import DataSource, Piece
from exactreg.values.expression import Expr, Number
from exactreg.values.limbs import Floats, Indices, LimbColumn
from exactreg.values.precision import lock_released
from exactreg.values.rounding import to_float

T = TypeVar("T")

_BLOCK_ROWS = 1 << 14
"""Few enough that the temporaries of double-double arithmetic stay in the cache.

Clustered errors need little of that, and gain from longer blocks if the design is narrow.
"""
_MOST_COLUMNS_IN_LONG_BLOCKS = 16


class Doubles(NamedTuple):
    """The rows as the nearest doubles, for the float engine and for plots."""

    matrix: Floats
    weights: Floats | None
    frequencies: Floats | None
    numbers: Indices


class RowStore:
    """`sums` is what the first pass found; it is None for new rows, to predict for.

    `singletons` has the numbers of rows that are left out for being alone in an absorbed group.
    """

    def __init__(
        self,
        table: DataSource,
        request: ReadOptions,
        sums: Sums | None,
        design: Design,
        singletons: Indices | None = None,
    ) -> None:
        self.table, self.request, self.sums, self.design = table, request, sums, design
        self.singletons = np.empty(0, np.intp) if singletons is None else singletons
        counted = sums.numbering if sums and not len(self.singletons) else None
        self._numbering = counted or GroupNumbering(request.groupings)
        self._group_sizes = counted.sizes if counted else {}
        self._depth: int | None = None
        self._nesting: dict[tuple[Grouping, Grouping], bool] = {}
        self.total = 0
        """How many rows the table has, usable or not. Known after one pass."""
        self._kept: list[RowBlock] | None = None
        self._recent: RowBlock | None = None
        self._fetched: dict[int, RowBlock] = {}
        self._extremes: dict[tuple[int, int], Expr] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return RowStore, (self.table, self.request, self.sums, self.design, self.singletons)

    def blocks(self) -> Iterator[RowBlock]:
        cells = 0
        for block in self._read() if self._kept is None else self._kept:
            self._recent = block
            yield block
            # A factor's columns take far more room than its cells, and are quickly made again.
            if (cells := cells + len(block) * len(self.design.layout.labels)) > MOST_CELLS_KEPT:
                block.forget_vectors()

    def _batches(self) -> Iterator[tuple[Batch, int]]:
        """Each chunk's complete rows and its size: as the first pass kept them, or else as it saw them."""
        if self.sums and self.sums.seen.kept:
            yield from self.sums.seen.kept
            return
        expected = Counter(self.sums.seen.fingerprints) if self.sums else None
        known = self.sums.schema if self.sums else self.design.known_factors

        def read(piece: Piece) -> tuple[Batch, int, int] | None:
            if not (chunk := piece.load()).size:
                return None
            batch = read_chunk(chunk, self.request, known).batch
            return batch, chunk.size, fingerprint(batch, chunk.size)

        for batch, size, own in filter(
            None, _without_the_lock(on_all_cores(read, self.request.pieces(self.table)))
        ):
            if expected is None:
                self.design.check_levels(batch)
            else:
                expected[own] -= 1
                if expected[own] < 0:
                    raise changed(self.table)
            yield batch, size
        if expected and expected.total():
            raise changed(self.table)

    def _read(self) -> Iterator[RowBlock]:
        kept: list[RowBlock] | None = []
        seen = cells = 0
        is_narrow = len(self.design.layout.labels) <= _MOST_COLUMNS_IN_LONG_BLOCKS
        step = 4 * _BLOCK_ROWS if self.request.clusters and is_narrow else _BLOCK_ROWS
        for batch, size in self._batches():
            if (cells := cells + cell_count(batch)) > MOST_CELLS_KEPT:
                kept = None
            whole = RowBlock(seen, batch, self.design, self.request, {})
            if len(self.singletons):
                whole = whole.take(np.flatnonzero(~np.isin(whole.numbers, self.singletons)))
            if len(whole):
                whole.codes = self._numbering.codes(whole.batch)
            whole.batch = replace(whole.batch, groups={})
            for start in range(0, len(whole), step):
                block = whole.take(slice(start, start + step))
                if kept is not None:
                    kept.append(block)
                yield block
            seen += size
        self.total, self._kept = seen, kept

    def group_sizes(self, grouping: Grouping) -> Indices:
        """The number of rows in each group."""
        if not self._group_sizes:
            sizes = {own: np.zeros(0, np.intp) for own in self.request.groupings}
            for block in self.blocks():
                for own, counts in sizes.items():
                    sizes[own] = lengthened(counts, self._numbering.count(own))
                    block.groups(own).count_into(sizes[own])
            self._group_sizes = sizes
        return self._group_sizes[grouping]

    def level_count(self, grouping: Grouping) -> int:
        return len(self.group_sizes(grouping))

    def largest_group(self, grouping: Grouping) -> int:
        return int(self.group_sizes(grouping).max())

    def is_nested(self, inner: Grouping, outer: Grouping) -> bool:
        """Whether each inner group lies within one outer group."""
        if set(outer) <= set(inner):
            return True
        if self.level_count(inner) < self.level_count(outer):
            return False
        if (inner, outer) not in self._nesting:
            holder, is_nested = np.full(self.level_count(inner), -1), True
            for block in self.blocks():
                own, theirs = block.codes[inner], block.codes[outer]
                before = holder[own]
                holder[own] = theirs
                if ((before >= 0) & (before != theirs)).any() or (holder[own] != theirs).any():
                    is_nested = False
                    break
            self._nesting[inner, outer] = is_nested
        return self._nesting[inner, outer]

    def without_singletons(self) -> RowStore:
        """Without the rows that are alone in an absorbed group. Leaving one out may leave another alone."""
        rows, factors = self, self.request.formula.effects
        while any((rows.group_sizes(factor) == 1).any() for factor in factors):
            found = [rows.singletons]
            for block in rows.blocks():
                is_alone = np.any([rows.group_sizes(x)[block.codes[x]] == 1 for x in factors], axis=0)
                if (frequencies := block.frequencies) is not None:
                    is_alone &= (frequencies - LimbColumn.constant(fmpq(1), len(block))).signs() == 0
                found.append(block.numbers[is_alone])
            if len(singletons := np.concatenate(found)) == len(rows.singletons):
                break
            rows = RowStore(self.table, self.request, self.sums, self.design, singletons)
        return rows

    def fetch(self, numbers: Sequence[int]) -> None:
        """Have these rows at hand, after one pass for them all."""
        found = {}
        for block in self.blocks():
            for position in np.flatnonzero(np.isin(block.numbers, numbers)).tolist():
                found[int(block.numbers[position])] = block.only(position)
        self._fetched = found

    def row(self, number: int) -> RowBlock:
        """The block of just that row."""
        if number in self._fetched:
            return self._fetched[number]
        recent = self._recent
        if recent is None or not recent.numbers[0] <= number <= recent.numbers[-1]:
            holding = [block for block in self.blocks() if block.numbers[0] <= number <= block.numbers[-1]]
            if number > self.total:
                raise InputError(f"there is no row {number}: {self.table.label} has {self.total} rows.")
            self._recent = recent = holding[0] if holding else None
        if (
            recent is None
            or recent.numbers[position := int(np.searchsorted(recent.numbers, number))] != number
        ):
            if number in self.singletons:
                raise Undefined(
                    say("row {row} is left out, as it is alone in its absorbed group", row=number)
                )
            raise Undefined(
                say("row {row} is left out, for a missing cell, a weight of zero or --where", row=number)
            )
        return recent.only(position)

    def weight(self, row: RowBlock) -> Expr:
        return Number(1 if row.weights is None else row.weights.cell(0))

    def is_binary(self, j: int) -> bool:
        """Whether a design column is made of floats that were taken at their binary values."""
        variables = [variable for variable, level in self.design.columns[j - 1] if level is None] if j else []
        return any(self.sums and self.sums.schema[v.column, False].binary for v in variables if v.column)

    def depth(self) -> int:
        """About how many bits lie between the largest and the smallest cells of the computed columns."""
        if self._depth is None:
            computed = [v for v in self.design.formula.variables if v.column is None and not v.as_factor]
            nodes = [with_constants(variable.node, self.design.schema) for variable in computed]
            self._depth = max(
                sum(bits_spanned(node, block.batch) for node in nodes) for block in self.blocks()
            )
        return self._depth

    def extreme(self, j: int, sign: int) -> Expr:
        """The greatest value of a column for sign 1, the least for -1."""
        if not self._extremes:
            self._extremes = extremes(self)
        return self._extremes[j, sign]

    def doubles(self) -> Doubles:
        blocks = list(self.blocks())

        def joined(vectors: list[LimbColumn | None]) -> Floats | None:
            parts = [
                [to_float(Number(x)) for x in vector.fractions()] for vector in vectors if vector is not None
            ]
            return np.concatenate(parts) if parts else None

        return Doubles(
            np.concatenate(
                [np.column_stack([b.doubles(j) for j in range(len(b.vectors()))]) for b in blocks]
            ),
            joined([block.weights for block in blocks]),
            joined([block.frequencies for block in blocks]),
            np.concatenate([block.numbers for block in blocks]),
        )


def _without_the_lock(results: Generator[T, None, None]) -> Iterator[T]:
    """The threads that read may need FLINT's lock, so it is not held while waiting for them."""
    try:
        while True:
            with lock_released():
                following = list(islice(results, 1))
            if not following:
                return
            yield following[0]
    finally:
        with lock_released():
            results.close()
