"""Where the cells stand in some lines of CSV, found for all of them at once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactreg.values.limbs import Indices, Mask

_MARGIN = 128
LONGEST_CELL = 32


class Spans(NamedTuple):
    """Cell r is codes[starts[r] : starts[r] + lengths[r]]. The cells come row by row."""

    codes: NDArray[np.int8]
    """The bytes of the text, with a margin on either side. The code of "0" is subtracted from each."""
    starts: Indices
    lengths: NDArray[np.uint8]

    def text(self, cell: int) -> str:
        return (self.codes[self.starts[cell] :][: self.lengths[cell]] + ord("0")).tobytes().decode()

    def are_among(self, words: Iterable[str], cells: Indices) -> Mask:
        starts, lengths, found = self.starts[cells], self.lengths[cells], np.zeros(len(cells), np.bool_)
        for word in words:
            is_word = lengths == len(word)
            for k, character in enumerate(word if is_word.any() else ""):
                is_word &= self.codes.take(starts + k) == code(character)
            found |= is_word
        return found


def code(character: str) -> int:
    return ord(character) - ord("0")


def split_rows(
    lines: memoryview, separator: str, width: int, positions: Sequence[int], *, has_quotes: bool
) -> Spans | None:
    """The cells of some columns, if none of them is longer than `LONGEST_CELL`.

    It is also None unless each line has `width` cells, and any quotes enclose whole cells.
    """
    if width == 1:
        return None  # An empty line would pass for a row.
    codes = np.empty(len(lines) + 2 * _MARGIN, np.int8)
    codes[:_MARGIN] = codes[-_MARGIN:] = 0
    codes[_MARGIN - 1] = codes[-_MARGIN] = code("\n")
    np.subtract(np.frombuffer(lines, np.int8), ord("0"), out=codes[_MARGIN:-_MARGIN])
    bounds = _sparse_positions((codes == code("\n")) | (codes == code(separator)))
    is_line_end = codes.take(bounds) == code("\n")
    if len(bounds) != (np.count_nonzero(is_line_end) - 1) * width + 1 or not is_line_end[::width].all():
        return None
    starts, ends = bounds[:-1] + 1, bounds[1:]
    if has_quotes and (quotes := np.count_nonzero(codes == code('"'))):
        is_quoted = (
            (codes.take(starts) == code('"')) & (codes.take(ends - 1) == code('"')) & (ends - starts > 1)
        )
        if quotes != 2 * np.count_nonzero(is_quoted):
            return None
        starts, ends = starts + is_quoted, ends - is_quoted
    if len(positions) < width:
        starts, ends = (x.reshape(-1, width).take(positions, axis=1).ravel() for x in (starts, ends))
    lengths = ends - starts
    return Spans(codes, starts, lengths.astype(np.uint8)) if lengths.max() <= LONGEST_CELL else None


def _sparse_positions(mask: Mask) -> Indices:
    """`np.flatnonzero` for a mask that is mostly false. Looking at eight entries at once halves the time."""
    packed = np.packbits(mask, bitorder="little")
    positions = np.flatnonzero(packed != 0)
    packed = packed.take(positions)
    below = packed - 1
    positions <<= 3
    if not (packed & below).any():
        positions += np.bitwise_count(below)
        return positions
    bits = np.flatnonzero(np.unpackbits(packed, bitorder="little").view(np.bool_))
    return positions.take(bits >> 3) + (bits & 7)


def trailing_zeros(bits: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """How many zero bits stand below the lowest bit that is set. For 0 it is 32."""
    counts: NDArray[np.uint8] = np.bitwise_count(~bits & bits - 1)
    return counts


def first_in_each(cells: Spans, character: str) -> NDArray[np.uint8]:
    """Where the character first stands in each cell, or else the cell's length."""
    packed = np.packbits(cells.codes == code(character), bitorder="little")
    # Windows of 64 bits begin at every 32nd bit, so one of them holds the 32 bits from a cell's start.
    windows = np.ndarray(len(packed) // 4 - 1, "<u8", packed, strides=4).copy()
    bits = (windows.take(cells.starts >> 5) >> (cells.starts & 31).view(np.uint64)).astype(np.uint32)
    found: NDArray[np.uint8] = np.minimum(trailing_zeros(bits), cells.lengths)
    return found
