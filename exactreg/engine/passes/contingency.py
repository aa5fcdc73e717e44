"""The weight of the rows in each pair of a group and a level of another factor."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from exactreg.engine.passes.groups import GroupSums, groups_of
from exactreg.values.limbs import Indices, LimbColumn, Rows
from exactreg.values.precision import computed_once

_MOST_DENSE_CELLS = 1 << 24


class Contingency:
    """A large table keeps just the cells that occur. For those, `cells` gives the rows' groups and levels."""

    def __init__(self, groups: int, levels: int, cells: Iterator[tuple[Indices, Indices]]) -> None:
        self.groups, self.levels, self._keys = groups, levels, None
        if groups * levels > _MOST_DENSE_CELLS:
            self._keys = _distinct(level * groups + group for group, level in cells)
        # A sparse table has one more cell, which stays empty and stands for all that do not occur.
        self._running = GroupSums(groups * levels if self._keys is None else len(self._keys) + 1, 0)

    def add(self, groups: Indices, levels: Indices, weights: LimbColumn) -> None:
        """All rows must be added before any column is asked for."""
        self._running.add(groups_of(self._positions(levels * self.groups + groups)), weights)

    @computed_once
    def _sums(self) -> LimbColumn:
        return self._running.total()

    def _positions(self, keys: Indices) -> Indices:
        if self._keys is None:
            return keys
        found = self._keys.searchsorted(keys)
        return np.where(self._keys.take(found, mode="clip") == keys, found, len(self._keys))

    def columns(self, groups: Rows) -> list[LimbColumn]:
        """For each level, its weight in each of these groups."""
        if not self.levels:
            return []
        if self._keys is None and isinstance(groups, slice):
            limbs = self._sums.limbs.reshape(-1, self.levels, self.groups)[:, :, groups]
        else:
            chosen = np.arange(*groups.indices(self.groups)) if isinstance(groups, slice) else groups
            limbs = self._sums.limbs[
                :, self._positions(np.arange(self.levels)[:, None] * self.groups + chosen)
            ]
        return [LimbColumn(own, self._sums.scale) for own in limbs.transpose(1, 0, 2)]


def _distinct(parts: Iterator[Indices]) -> Indices:
    """Sorted. Parts are merged whenever they outnumber what is merged already, which bounds the memory."""
    waiting: list[Indices] = [np.empty(0, np.intp)]
    count = 0
    for part in parts:
        waiting.append(part)
        if (count := count + len(part)) > len(waiting[0]):
            waiting, count = [np.unique(np.concatenate(waiting))], 0
    return np.unique(np.concatenate(waiting))
