"""Numbering the groups of a table, such as its firms or clusters, as its chunks go by."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactreg.design.complete_rows import Batch
from exactreg.design.formula import Grouping
from exactreg.readers.cells.identifiers import WHOLE_IDENTIFIER, Identifiers
from exactreg.values.limbs import Indices

_LARGEST_IN_TABLE = 1 << 24
_SHORTEST_MEAN_RUN = 4
_LONGEST_PERIOD = 128

_lock = threading.Lock()
"""Two threads that read one model's rows must give its groups the same numbers."""


class GroupNumbering:
    def __init__(self, groupings: Sequence[Grouping]) -> None:
        self._groupings = groupings
        self._indexes: dict[Grouping, GroupIndex] = defaultdict(GroupIndex)
        self.sizes = {grouping: np.zeros(0, np.intp) for grouping in groupings}
        """The number of rows in each group, over the batches that were given to `tally`."""

    def count(self, grouping: Grouping) -> int:
        """How many groups have been met so far."""
        return self._indexes[grouping].count

    def codes(self, batch: Batch) -> dict[Grouping, Indices]:
        """For each grouping, the number of each row's group."""
        found: dict[Grouping, Indices] = {}
        with _lock:
            for grouping in self._groupings:
                self._codes(batch, grouping, found)
        return found

    def tally(self, batch: Batch) -> None:
        for grouping, codes in self.codes(batch).items() if len(batch) else ():
            if grouping in self.sizes:
                self.sizes[grouping] = lengthened(self.sizes[grouping], self.count(grouping))
                np.add.at(self.sizes[grouping], codes, 1)

    def _codes(self, batch: Batch, grouping: Grouping, found: dict[Grouping, Indices]) -> Indices:
        if grouping in found:
            return found[grouping]
        index = self._indexes[grouping]
        if len(grouping) > 1:
            codes = index.of_numbers(
                self._codes(batch, grouping[:-1], found) << 32 | self._codes(batch, grouping[-1:], found)
            )
        elif isinstance(cells := batch.groups[grouping[0]], Identifiers):
            codes = index.of_numbers(cells.numbers)
        else:
            present = np.flatnonzero(np.bincount(cells.codes))
            levels = np.array(cells.levels, dtype=object)[present]
            is_whole = np.fromiter(map(str.isdigit, levels), np.bool_, len(levels))
            is_whole[is_whole] = [WHOLE_IDENTIFIER.fullmatch(x) is not None for x in levels[is_whole]]
            by_level = np.empty(len(cells.levels), np.intp)
            by_level[present[is_whole]] = index.of_numbers(levels[is_whole].astype(np.int64))
            by_level[present[~is_whole]] = index.of_texts(levels[~is_whole].tolist())
            codes = by_level[cells.codes]
        found[grouping] = codes
        return codes


def lengthened(counts: Indices, length: int) -> Indices:
    return np.append(counts, np.zeros(length - len(counts), np.intp)) if length > len(counts) else counts


class GroupIndex:
    """Numbers the distinct identifiers 0, 1, 2, ... as it meets them, chunk by chunk."""

    def __init__(self) -> None:
        self.count = 0
        self._table = np.empty(0, np.intp)
        """For small identifiers, which are the usual ones, the code at that position; -1 if it is unseen."""
        self._sorted, self._sorted_codes = np.empty(0, np.int64), np.empty(0, np.intp)
        self._texts: dict[str, int] = {}

    def _new_codes(self, count: int) -> Indices:
        self.count += count
        return np.arange(self.count - count, self.count)

    def of_numbers(self, identifiers: NDArray[Any]) -> Indices:
        if period := period_of(identifiers):
            return np.tile(self.of_numbers(identifiers[:period]), len(identifiers) // period + 1)[
                : len(identifiers)
            ]
        if (starts := run_starts(identifiers)) is not None:
            return np.repeat(self.of_numbers(identifiers[starts]), np.diff(starts, append=len(identifiers)))
        identifiers = identifiers.astype(np.int64, copy=False)
        if not len(identifiers) or (identifiers.min() >= 0 and identifiers.max() < _LARGEST_IN_TABLE):
            return self._from_table(identifiers)
        is_small = (identifiers >= 0) & (identifiers < _LARGEST_IN_TABLE)
        codes = np.empty(len(identifiers), np.intp)
        codes[is_small] = self._from_table(identifiers[is_small])
        codes[~is_small] = self._by_search(identifiers[~is_small])
        return codes

    def _from_table(self, identifiers: NDArray[np.int64]) -> Indices:
        if (lacking := int(identifiers.max(initial=-1)) + 1 - len(self._table)) > 0:
            self._table = np.concatenate([self._table, np.full(lacking, -1)])
        codes = self._table.take(identifiers)
        if codes.min(initial=0) < 0:
            unseen = identifiers[codes < 0]
            self._table[unseen] = -2
            least = int(unseen.min())
            new = least + np.flatnonzero(self._table[least : unseen.max() + 1] == -2)
            self._table[new] = self._new_codes(len(new))
            codes = self._table.take(identifiers)
        return codes

    def _by_search(self, identifiers: NDArray[np.int64]) -> Indices:
        distinct, inverse = np.unique(identifiers, return_inverse=True)
        places = self._sorted.searchsorted(distinct)
        is_new = places == self._sorted.searchsorted(distinct, side="right")
        codes = np.empty(len(distinct), np.intp)
        codes[~is_new] = self._sorted_codes[places[~is_new]]
        codes[is_new] = self._new_codes(int(is_new.sum()))
        if is_new.any():
            self._sorted = np.insert(self._sorted, places[is_new], distinct[is_new])
            self._sorted_codes = np.insert(self._sorted_codes, places[is_new], codes[is_new])
        return codes[inverse]

    def of_texts(self, texts: list[str]) -> Indices:
        """The texts must be distinct."""
        codes = np.fromiter(map(self._texts.get, texts, repeat(-1)), np.intp, len(texts))
        is_new = codes < 0
        codes[is_new] = self._new_codes(int(is_new.sum()))
        self._texts.update(zip(compress(texts, is_new.tolist()), codes[is_new].tolist(), strict=True))
        return codes


def period_of(values: NDArray[Any]) -> int:
    """The length of a short pattern that the values repeat, as a balanced panel's years do, or else 0."""
    if len(values) < 4 * _LONGEST_PERIOD:
        return 0
    period = int((values[1 : _LONGEST_PERIOD + 1] == values[0]).argmax()) + 1
    is_likely = period > 1 and values[period] == values[0]
    return period if is_likely and (values[period:] == values[:-period]).all() else 0


def run_starts(values: NDArray[Any]) -> Indices | None:
    """Where each run of equal values begins, or None if they are too short to be of use."""
    is_start = np.empty(len(values), np.bool_)
    is_start[:1] = True
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    are_long = np.count_nonzero(is_start) * _SHORTEST_MEAN_RUN <= len(values)
    return np.flatnonzero(is_start) if are_long and len(values) else None
