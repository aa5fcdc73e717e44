"""Cells like -1.5e3 as whole numbers and powers of ten, taken apart on the bytes of a whole column."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from flint import fmpq
from numpy.typing import NDArray

from exactreg import limits
from exactreg.readers.cells import arrow
from exactreg.readers.cells.column import TYPED_DIGITS, Column, text_noise
from exactreg.values.limbs import LIMB_BITS, Floats, Indices, LimbColumn, Mask, empty_limbs
from exactreg.values.scattered import Scattered

_UINT64_DIGITS = 19
_POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])
"""Those that a double holds exactly."""
_LONGEST_DOUBLE = 30
_WIDEST_SPREAD = 9
"""A limb times ten to this power is still exact in a double."""


class Decimals(NamedTuple):
    """Row r is the digits text[first[r]:last[r]], with its sign, times 10^exponents[r]."""

    text: bytes
    first: Indices
    last: Indices
    exponents: Indices
    negative: Mask

    @property
    def significant_digits(self) -> Indices:
        return self.last - self.first

    def column(self) -> Column:
        counts = self.significant_digits
        total = None
        for below in range(0, int(counts.max()), _UINT64_DIGITS):
            ends = np.maximum(self.last - below, self.first)
            starts = np.maximum(ends - _UINT64_DIGITS, self.first)
            part = LimbColumn.from_integers(_cast(self.text, starts, ends, pa.uint64()), fmpq(10) ** below)
            total = part if total is None else total + part
        assert total is not None
        total.limbs *= 1.0 - 2 * self.negative
        noise = text_noise(int(counts.max(initial=0, where=self.exponents < 0)))
        return Column(Scattered.from_exponents(total, self.exponents, 10), noise=noise)


def from_nearest_doubles(cells: Any, doubles: Floats) -> Column | None:
    """A quicker way for doubles that were saved in full. None for cells that it does not suit.

    Without its point, such a cell is a whole number of up to 18 digits. Its nearest double gives that to
    within a few hundred, and its last four characters give the rest.
    """
    text, offsets = arrow.characters(cells), arrow.offsets(cells)
    characters, ends = np.frombuffer(text, np.uint8), offsets[1:].copy()
    places = np.zeros(len(cells), np.intp)
    if b"e" in text or b"E" in text:
        at = np.flatnonzero(characters > ord("9"))
        rows = offsets.searchsorted(at, side="right") - 1
        places[rows] = -np.clip(_cast(text, at + 1, ends[rows], pa.float64()), -1e9, 1e9)
        ends[rows] = at
    point = arrow.values(pc.find_substring(cells, "."))
    places += (ends - offsets[:-1] - 1 - point) * (point >= 0)
    if places.min() < 0 or places.max() >= len(_POWERS_OF_TEN) or np.diff(offsets).max() > _LONGEST_DOUBLE:
        return None
    rough = np.abs(doubles) * _POWERS_OF_TEN.take(places)
    is_long = rough >= 10.0**TYPED_DIGITS
    if rough.max() >= 1e18 or len(text) < 4:
        return None
    # Each four consecutive characters, seen as one integer, so that one look-up fetches all four.
    fours = np.ndarray(len(text) - 3, "<u4", text, strides=1)[np.maximum(ends - 4, 0)]
    fours = (fours ^ 0x30303030) * is_long
    if fours.view(np.uint8).max() > 9:
        return None
    pairs = (fours * 10 + (fours >> 8)) & 0x00FF00FF
    low = (pairs & 0xFF) * 100 + (pairs >> 16)
    whole = np.rint((rough - low) * 1e-4).astype(np.int64)
    whole *= 10_000
    whole += low
    short = np.flatnonzero(~is_long)
    whole[short] = np.rint(rough[short])
    noise = text_noise(_most_digits(whole, places, (fours >= 1 << 24) & (places > 0)))
    most = int(places.max())
    if most - places.min() > _WIDEST_SPREAD:
        mantissas = LimbColumn.from_integers(np.where(doubles < 0, -whole, whole))
        return Column(Scattered.from_exponents(mantissas, -places, 10), noise=noise)
    # A mantissa takes three limbs. Bringing all cells to the same places may carry into two more.
    limbs, scales = empty_limbs(3, len(cells)), np.copysign(_POWERS_OF_TEN.take(most - places), doubles)
    for limb in limbs[:3]:
        limb[:] = whole & (1 << LIMB_BITS) - 1
        whole >>= LIMB_BITS
    limbs[:3] *= scales
    return Column(LimbColumn.from_sums(limbs, fmpq(1, 10**most)), noise=noise)


def _most_digits(whole: NDArray[np.int64], places: Indices, needs_last_digit: Mask) -> int:
    """The most significant digits that a cell with a fractional part has. Trailing zeros do not count.

    `needs_last_digit` marks some cells that are known to have none.
    """
    largest = int((whole * needs_last_digit).max())
    while len(rows := np.flatnonzero((whole > largest) & (places > 0))):
        whole, places = whole[rows], places[rows]
        tenth = whole // 10
        ends_in_zero = tenth * 10 == whole
        largest = int(whole.max(initial=largest, where=~ends_in_zero))
        whole, places = tenth * ends_in_zero, places - 1
    return len(str(largest))


def take_apart(cells: Any, original: Any) -> Decimals:
    """Split each cell into its sign, digits and exponent. A refusal quotes the cell from `original`."""
    text, offsets = arrow.characters(cells), arrow.offsets(cells)
    characters = np.frombuffer(text, np.uint8)
    first, last = offsets[:-1].copy(), offsets[1:].copy()
    exponents = np.zeros(len(cells), np.intp)
    if b"e" in text or b"E" in text:
        at, before = arrow.locate(characters > ord("9"), offsets)
        rows = before[1:] > before[:-1]
        exponents[rows] = np.clip(_cast(text, at + 1, last[rows], pa.float64()), -1e9, 1e9)
        last[rows] = at
        refuse_past(limits.EXPONENT, original, np.abs(exponents))
    refuse_past(limits.CELL_DIGITS, original, last - first - 2)
    leading = characters.take(first)
    negative = leading == ord("-")
    first += negative | (leading == ord("+"))

    at, points = arrow.locate(characters == ord("."), offsets)
    rows = points[1:] > points[:-1]
    exponents[rows] -= last[rows] - at - 1
    text = text.replace(b".", b"")
    first -= points[:-1]
    last -= points[1:]

    characters = np.frombuffer(text, np.uint8)
    first += _zeros(characters, first, 1, last - first - 1)
    trailing = _zeros(characters, last - 1, -1, last - first - 1)
    return Decimals(text, first, last - trailing, exponents + trailing, negative)


def refuse_past(limit: limits.Limit, cells: Any, sizes: NDArray[Any]) -> None:
    arrow.refuse(cells, sizes > limit.most, f"is past the limit of {limit.most:,} {limit.of}.")


def _zeros(characters: NDArray[np.uint8], start: Indices, step: int, most: Indices) -> Indices:
    """How many zeros each cell has in a row, from `start` on."""
    counts, length = np.zeros(len(start), np.intp), 0
    rows = np.flatnonzero(characters.take(start) == ord("0"))
    start = start[rows]
    while len(rows):
        length += 1
        counts[rows] = length
        start += step
        if not (goes_on := characters.take(start, mode="clip") == ord("0")).all() or length % 8 == 0:
            kept = np.flatnonzero(goes_on & (most[rows] > length))
            rows, start = rows[kept], start[kept]
    return np.minimum(counts, most, out=counts)


def _cast(text: bytes, starts: Indices, ends: Indices, kind: Any) -> NDArray[Any]:
    """The numbers in these spans; zero for an empty one. Arrow is shown the text between them as nulls."""
    bounds, is_span = np.empty((len(starts), 2), np.int32), np.zeros((len(starts), 2), np.bool_)
    bounds[:, 0], bounds[:, 1], is_span[:, 0] = starts, ends, starts < ends
    buffers = map(pa.py_buffer, (np.packbits(is_span, bitorder="little"), bounds, text))
    spans = pa.Array.from_buffers(pa.string(), bounds.size - 1, list(buffers))
    return np.where(is_span[:, 0], arrow.values(spans.cast(kind))[::2], 0)
