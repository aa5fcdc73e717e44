"""What the first pass remembers of the rows, so that a later pass gives the same rows or refuses."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from exactreg.design.complete_rows import Batch
from exactreg.readers.cells.column import Labels
from exactreg.readers.cells.identifiers import Identifiers
from exactreg.values.limbs import Floats, LimbColumn, common_array
from exactreg.values.scattered import Scattered

MOST_CELLS_KEPT = 1 << 24
_CELLS_ALWAYS_KEPT = 1 << 17
_MORE_IF_SHORT = 8
"""Short decimals take one limb each, and other numbers several times as much memory."""
_ROWS_AT_ONCE = 1 << 11


def cell_count(batch: Batch) -> int:
    return len(batch) * (len(batch.columns) + len(batch.groups) + 1)


@cache
def _multipliers() -> Floats:
    """Whole numbers up to 2^20 in no order, so that their products with so many limbs add up exactly."""
    positions = np.arange(1, _ROWS_AT_ONCE + 1, dtype=np.uint64)
    return ((positions * positions * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(44)) + 1).astype(np.float64)


def _weighted_sums(limbs: Floats) -> Floats:
    whole = limbs.shape[1] - limbs.shape[1] % _ROWS_AT_ONCE
    sums = np.empty((len(limbs), whole // _ROWS_AT_ONCE + 1))
    np.matmul(limbs[:, :whole].reshape(len(limbs), -1, _ROWS_AT_ONCE), _multipliers(), out=sums[:, :-1])
    sums[:, -1] = limbs[:, whole:] @ _multipliers()[: limbs.shape[1] - whole]
    return sums


def _checksum_of_limbs(columns: list[LimbColumn]) -> list[object]:
    parts = [column.limbs for column in columns]
    if common := common_array(parts):
        sums = _weighted_sums(common[0])[common[1]]
    else:
        sums = np.concatenate(list(map(_weighted_sums, parts)))
    return [zlib.crc32(sums.astype(np.int64).data), *((column.scale, column.width) for column in columns)]


def _checksums(cells: Any) -> Iterator[object]:
    if isinstance(cells, LimbColumn):
        yield from _checksum_of_limbs([cells])
    elif isinstance(cells, Scattered):
        yield from (*_checksums(cells.mantissas), *_checksums(cells.codes), cells.factors)
    elif isinstance(cells, Labels):
        yield from (*_checksums(cells.codes), cells.levels)
    elif isinstance(cells, Identifiers):
        yield from _checksums(cells.numbers)
    else:
        yield zlib.crc32(np.ascontiguousarray(cells).data)


def fingerprint(batch: Batch, size: int) -> int:
    """It changes when a cell does, or the order of the rows. `size` counts incomplete rows too."""
    if not len(batch):
        return size
    plain = [cells for cells in batch.columns.values() if isinstance(cells, LimbColumn)]
    others: list[Any] = [cells for cells in batch.columns.values() if not isinstance(cells, LimbColumn)]
    others += batch.groups.values()
    if len(batch) < size:
        others.append(LimbColumn.from_whole(batch.rows.astype(np.float64), size))
    parts = [size, plain and _checksum_of_limbs(plain), *(list(_checksums(cells)) for cells in others)]
    return zlib.crc32(repr(parts).encode(errors="replace"))


@dataclass
class SeenChunks:
    """The chunks in order, each with its size, while they are small. Else just their fingerprints."""

    kept: tuple[tuple[Batch, int], ...] = ()
    fingerprints: tuple[int, ...] = ()
    room: int = MOST_CELLS_KEPT
    """How many cells may be kept."""

    @staticmethod
    def of(batch: Batch, size: int, *, is_needed_again: bool) -> SeenChunks:
        room = MOST_CELLS_KEPT if is_needed_again else _CELLS_ALWAYS_KEPT
        if not is_needed_again and all(isinstance(x, Labels) or x.width == 1 for x in batch.columns.values()):
            room *= _MORE_IF_SHORT
        if cell_count(batch) > room:
            return SeenChunks((), (fingerprint(batch, size),), room)
        return SeenChunks(
            ((Batch(dict(batch.columns), batch.rows, batch.place, batch.groups), size),), (), room
        )

    def _all_fingerprints(self) -> tuple[int, ...]:
        return self.fingerprints + tuple(fingerprint(*chunk) for chunk in self.kept)

    def is_like(self, other: SeenChunks) -> bool:
        """A cluster gives its chunks in any order."""
        return sorted(self._all_fingerprints()) == sorted(other._all_fingerprints())

    def __add__(self, other: SeenChunks) -> SeenChunks:
        kept, room = self.kept + other.kept, min(self.room, other.room)
        if self.fingerprints or other.fingerprints or sum(cell_count(batch) for batch, _ in kept) > room:
            return SeenChunks((), self._all_fingerprints() + other._all_fingerprints(), room)
        return SeenChunks(kept, (), room)

    def __reduce__(self) -> tuple[Any, ...]:
        """Rows do not travel between a cluster's workers."""
        return SeenChunks, ((), self._all_fingerprints(), self.room)
