"""A block of rows, with its design columns at any precision."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from exactreg.design.batches import ReadOptions
from exactreg.design.columns import Design
from exactreg.design.complete_rows import Batch
from exactreg.design.formula import Grouping
from exactreg.engine.passes.groups import Groups, groups_of
from exactreg.values.enclosures import to_balls
from exactreg.values.expression import Entry
from exactreg.values.limbs import LIMB_BITS, Floats, Indices, LimbColumn, Rows
from exactreg.values.precision import computed_once
from exactreg.values.rounding import FIRST_PRECISION, to_float


@dataclass(eq=False)
class RowBlock:
    """Consecutive usable rows. As a `Matrix`, entry (i, j) is row i of the design's column j."""

    rows_before: int
    """How many rows of the data stand before their chunk."""
    batch: Batch
    design: Design
    request: ReadOptions
    codes: dict[Grouping, Indices]
    """For each absorbed factor and kind of cluster, the number of each row's group."""
    scratch: dict[Any, Any] = field(default_factory=dict)
    """What one pass over these rows worked out, for the next."""
    _vectors: dict[int, list[LimbColumn]] = field(default_factory=dict)
    _groups: dict[Grouping, Groups] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"scratch": {}}

    def __len__(self) -> int:
        return len(self.batch)

    @computed_once
    def numbers(self) -> Indices:
        """The rows' numbers in the data, from 1."""
        return self.batch.rows + (self.rows_before + 1)

    def vectors(self, bits: int = FIRST_PRECISION) -> list[LimbColumn]:
        if bits > FIRST_PRECISION and not any(vector.error for vector in self.vectors()):
            return self.vectors()
        bits = max(bits, FIRST_PRECISION)
        if bits not in self._vectors:
            self._vectors[bits] = self.design.vectors(
                self.batch, bits, with_response=self.request.with_response
            )
        return self._vectors[bits]

    def groups(self, grouping: Grouping) -> Groups:
        if grouping not in self._groups:
            self._groups[grouping] = groups_of(self.codes[grouping])
        return self._groups[grouping]

    def forget_vectors(self) -> None:
        self._vectors = {}

    @property
    def weights(self) -> LimbColumn | None:
        return self.batch.numbers(self.request.weights) if self.request.weights else None

    @property
    def frequencies(self) -> LimbColumn | None:
        return self.batch.numbers(self.request.frequencies) if self.request.frequencies else None

    def offsets(self, bits: int) -> LimbColumn | None:
        return self.design.offset(self.batch, max(bits, FIRST_PRECISION))

    def take(self, rows: Rows) -> RowBlock:
        codes = {grouping: own[rows] for grouping, own in self.codes.items()}
        return RowBlock(self.rows_before, self.batch.take(rows), self.design, self.request, codes)

    def only(self, position: int) -> RowBlock:
        return self.take(np.array([position]))  # A copy, so that the row does not keep its block in memory.

    def ball(self, i: int, j: int) -> arb:
        vector = self.vectors(ctx.prec if self.vectors()[j].error else FIRST_PRECISION)[j]
        return arb(vector.cell(i)) + arb(0, vector.error)

    def exact(self, i: int, j: int) -> fmpq | None:
        vector = self.vectors()[j]
        return None if vector.error else vector.cell(i)

    def span(self) -> int:
        return LIMB_BITS * max(vector.width for vector in self.vectors())

    def doubles(self, j: int) -> Floats:
        with np.errstate(all="ignore"):
            doubles = np.broadcast_to(to_balls(self.vectors()[j]).nearest_doubles(), len(self)).copy()
        is_zero = (self.vectors()[j].signs() == 0) & (not self.vectors()[j].error)
        doubles[is_zero] = 0
        for i in np.flatnonzero(np.isnan(doubles)).tolist():
            doubles[i] = to_float(Entry(self.only(i), 0, j))
        return doubles
