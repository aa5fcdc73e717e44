"""Exact sums within groups of rows, such as firms or clusters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import add

import numpy as np
from flint import fmpq

from exactreg.engine.numbering import period_of, run_starts
from exactreg.values.limbs import LARGEST_LIMB, LIMB_BITS, PRODUCTS_PER_SUM, Floats, Indices, LimbColumn

_SHORTEST_MEAN_STRETCH = 256
_LONGEST_RUN = 128
"""Longer runs are cut, so that the products of limbs in a run add up exactly."""
_ONES = np.ones(_LONGEST_RUN)


def groups_of(codes: Indices) -> Groups:
    """The quickest way to add up a block's rows, given the group of each."""
    if period := period_of(codes):
        return _PeriodicGroups(codes, period)
    if (starts := run_starts(codes)) is None:
        return Groups(codes, codes, 1)
    if np.diff(starts, append=len(codes)).max() > _LONGEST_RUN:
        starts = np.union1d(starts, np.arange(0, len(codes), _LONGEST_RUN))
    lengths = np.diff(starts, append=len(codes))
    changes = np.flatnonzero(np.diff(lengths)) + 1
    if len(changes) * _SHORTEST_MEAN_STRETCH < len(codes):
        return EqualRuns(codes, starts, lengths, changes.tolist())
    return _SortedGroups(codes, starts, lengths)


class Groups:
    """Rows are added up in two steps: each run by itself, and then the runs into their groups.

    A run is some rows of one group that numpy can add quickly. In this class, for rows in no order, each
    row is a run.
    """

    def __init__(self, codes: Indices, run_codes: Indices, run_lengths: Indices | int) -> None:
        self.codes, self.run_codes, self._run_lengths = codes, run_codes, run_lengths
        self.longest_run = int(np.max(run_lengths))
        self._consecutive_stretches = _consecutive_stretches(run_codes)

    def run_sums(self, limbs: Floats) -> Floats:
        return limbs

    def add_runs_to(self, sums: Floats, by_run: Floats) -> None:
        for runs, groups in self._consecutive_stretches:
            own = sums[:, groups]
            own += by_run[:, runs]
        if not self._consecutive_stretches:
            for total, limb in zip(sums, by_run, strict=True):
                np.add.at(total, self.run_codes, limb)

    def count_into(self, counts: Indices) -> None:
        np.add.at(counts, self.run_codes, self._run_lengths)


class _PeriodicGroups(Groups):
    """The groups come round in a fixed order, as a balanced panel's years do. Each place in it is a run."""

    def __init__(self, codes: Indices, period: int) -> None:
        self._turns, self._rest = divmod(len(codes), period)
        super().__init__(codes, codes[:period], self._turns + (np.arange(period) < self._rest))

    def run_sums(self, limbs: Floats) -> Floats:
        whole = len(self.codes) - self._rest
        sums: Floats = np.ones(self._turns) @ limbs[:, :whole].reshape(len(limbs), self._turns, -1)
        sums[:, : self._rest] += limbs[:, whole:]
        return sums


class _SortedGroups(Groups):
    """Each run is some consecutive rows."""

    def __init__(self, codes: Indices, starts: Indices, lengths: Indices) -> None:
        super().__init__(codes, codes[starts], lengths)
        self._starts = starts

    def run_sums(self, limbs: Floats) -> Floats:
        return np.add.reduceat(limbs, self._starts, axis=1)


class EqualRuns(_SortedGroups):
    """Long stretches of equally long runs, as a balanced panel's firms are. Matrix products add them up."""

    def __init__(self, codes: Indices, starts: Indices, lengths: Indices, changes: list[int]) -> None:
        """`changes` are the runs whose length differs from that of the one before."""
        super().__init__(codes, starts, lengths)
        self._stretches: list[tuple[slice, slice, int]] = []
        """The rows, the runs and the runs' length."""
        for first, end in pairwise([0, *changes, len(starts)]):
            start, length = int(starts[first]), int(lengths[first])
            self._stretches.append((slice(start, start + (end - first) * length), slice(first, end), length))

    def run_sums(self, limbs: Floats) -> Floats:
        sums = np.empty((len(limbs), len(self.run_codes)))
        for rows, runs, length in self._stretches:
            np.matmul(limbs[:, rows].reshape(len(limbs), -1, length), _ONES[:length], out=sums[:, runs])
        return sums

    def run_products(self, left: Floats, right: Floats) -> Floats:
        """Entry (k, l, r) is the sum over run r of left limb k times right limb l."""
        sums = np.empty((len(self.run_codes), len(left), len(right)))
        # For short runs BLAS is twice as fast if each row's limbs stand together.
        by_row = np.stack(list(right), axis=1) if self.longest_run <= _LONGEST_RUN // 2 else right.T
        for rows, runs, length in self._stretches:
            a = left[:, rows].reshape(len(left), -1, length).transpose(1, 0, 2)
            np.matmul(a, by_row[rows].reshape(-1, length, len(right)), out=sums[runs])
        return np.ascontiguousarray(sums.transpose(1, 2, 0))

    def runs_share_levels(self, levels: Indices) -> bool:
        """Whether all runs of a stretch go through the same levels."""
        return all(
            (levels[rows][length:] == levels[rows][:-length]).all() for rows, _, length in self._stretches
        )

    def table_products(self, table: Floats, levels: Sequence[Indices], right: Floats) -> Floats:
        """As `run_products`, where a row's left limbs are the sum of the table's at each of its levels.

        It needs `runs_share_levels`, so that one matrix product serves all runs of a stretch.
        """
        sums = np.empty((len(right), len(table), len(self.run_codes)))
        for rows, runs, length in self._stretches:
            left = sum(table[:, own[rows][:length]] for own in levels)
            by_place = right[:, rows].reshape(len(right), -1, length).transpose(0, 2, 1)
            np.matmul(left, by_place, out=sums[:, :, runs])
        return sums.transpose(1, 0, 2)


def _consecutive_stretches(codes: Indices) -> list[tuple[slice, slice]]:
    """If the codes mostly count up by one: where each such stretch lies, and which codes it holds."""
    middle = len(codes) // 2
    if len(codes) < _SHORTEST_MEAN_STRETCH or codes[middle] != codes[middle - 1] + 1:
        return []
    breaks = np.flatnonzero(np.diff(codes) != 1) + 1
    if len(breaks) * _SHORTEST_MEAN_STRETCH > len(codes):
        return []
    bounds = pairwise([0, *breaks.tolist(), len(codes)])
    return [(slice(start, end), slice(codes[start], codes[end - 1] + 1)) for start, end in bounds]


class GroupSums:
    """A column's sum in each of so many groups, of which none has more than `largest` rows.

    Limbs are whole and small, so doubles add 2^32 of them exactly.
    """

    def __init__(self, count: int, largest: int) -> None:
        self._sums, self._largest = np.zeros((0, count)), largest
        self._scale, self._error = fmpq(0), fmpq(0)

    def add(self, groups: Groups, column: LimbColumn) -> None:
        self.add_runs(groups, [LimbColumn(groups.run_sums(column.limbs), column.scale, column.error)], 0)

    def add_runs(self, groups: Groups, parts: Sequence[LimbColumn], products_per_row: int) -> None:
        """The parts are summed in runs and not carried. Their errors are those of one row.

        In small groups even products of limbs add up exactly, so the carry can wait for the total.
        """
        can_delay_carry = self._largest * products_per_row <= PRODUCTS_PER_SUM
        scale = reduce(fmpq.gcd, [part.scale for part in parts], self._scale)
        if self._scale and scale != self._scale:
            self._sums = self.total().limbs_at(scale)
        self._scale, shifted = scale, []
        for part in parts:
            is_aligned = part.scale == scale or _is_power_of_base(part.scale / scale)
            shifted.append((part if can_delay_carry and is_aligned else part.carried()).shifted_to(scale))
        if (width := max(shift + len(limbs) for shift, limbs in shifted)) > len(self._sums):
            lower, self._sums = self._sums, np.zeros((width, self._sums.shape[1]))
            self._sums[: len(lower)] = lower
        for shift, limbs in shifted:
            groups.add_runs_to(self._sums[shift : shift + len(limbs)], limbs)
        self._error = max(self._error, reduce(add, [part.error for part in parts]))

    def total(self) -> LimbColumn:
        total = LimbColumn(self._sums, self._scale, self._error * self._largest)
        is_carried = max(self._sums.max(initial=0), -self._sums.min(initial=0)) <= LARGEST_LIMB
        return total if is_carried else total.carried()


def _is_power_of_base(ratio: fmpq) -> bool:
    whole = int(ratio.p * ratio.q)
    return whole.bit_count() == 1 and whole.bit_length() % LIMB_BITS == 1
