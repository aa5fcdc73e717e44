"""Cells like -1.5e3 as whole numbers and powers of ten, taken apart on the bytes of a whole column."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from flint import fmpq
from numpy.typing import NDArray

from exactreg import limits
from exactreg.readers.cells import arrow
from exactreg.readers.cells.arrow import Bytes, Counts
from exactreg.readers.cells.column import Column, text_noise
from exactreg.readers.cells.digits import WORD_DIGITS, words_of
from exactreg.values.limbs import SPARE_LIMBS, Floats, Indices, LimbColumn, Mask, Rows, empty_limbs
from exactreg.values.scattered import Numbers, Scattered

_WIDTH = 4 * WORD_DIGITS
_MOST_DIGITS = _WIDTH - 1
"""So many digits are converted at once. The last byte of the width is for the point."""
_MOST_ADDED_ZEROS = 12
"""A column is brought to one scale at once if that makes its longest number at most so much longer."""
_MARGIN = limits.CELL_DIGITS.most + _MOST_ADDED_ZEROS + _WIDTH
_NO_EXPONENT = np.iinfo(np.int32).max


class Decimals(NamedTuple):
    """Row r is its significant digits as a whole number, with its sign, times 10^exponents[r]."""

    values: Bytes
    """The text of all cells, with a digit's value in its place, and `_MARGIN` bytes on either side."""
    ends: Counts
    """Where the significant digits end in the text."""
    significant_digits: Counts
    unbroken_digits: Counts
    """How many of them stand after the point, or all of them if no point stands among them."""
    exponents: Counts
    negative: Mask

    def columns(self, count: int) -> list[Column]:
        """The cells as so many columns of equal length, which stand one after the other."""
        counts, exponents = self.significant_digits.reshape(count, -1), self.exponents.reshape(count, -1)
        is_nonzero = counts > 0
        least = np.where(is_nonzero, exponents, _NO_EXPONENT).min(axis=1)
        least[least == _NO_EXPONENT] = 0
        added_zeros = (exponents - least[:, None]) * is_nonzero
        is_scattered = (counts + added_zeros).max(axis=1) > counts.max(axis=1) + _MOST_ADDED_ZEROS
        added_zeros[is_scattered] = 0
        most_digits = (counts * (exponents < 0)).max(axis=1).tolist()
        columns = []
        for k, numbers in enumerate(self._whole_numbers(added_zeros.ravel()).split(count)):
            content: Numbers = numbers
            if is_scattered[k]:
                content = Scattered.from_exponents(numbers, exponents[k], 10)
            else:
                numbers.scale *= fmpq(10) ** int(least[k])
            columns.append(Column(content, noise=text_noise(most_digits[k])))
        return columns

    def column(self) -> Column:
        return self.columns(1)[0]

    def _whole_numbers(self, added_zeros: Counts) -> LimbColumn:
        """The significant digits of each cell, followed by so many zeros."""
        # Places are counted from the right. Those from `lowest` up to `point` stand after the point.
        lowest, point = added_zeros, added_zeros + self.unbroken_digits
        highest = added_zeros + self.significant_digits
        length, total = max(1, int(highest.max())), None
        # Each run of bytes is seen as one item, so that one look-up fetches all of a cell's digits.
        runs = np.ndarray(len(self.values) - _WIDTH + 1, f"V{_WIDTH}", self.values, strides=1)
        for below in range(0, length, _MOST_DIGITS):
            places = [lowest, point, highest]
            if length > _MOST_DIGITS:
                places = [np.clip(place - below, 0, _MOST_DIGITS) for place in places]
            rows = runs[np.add(self.ends, added_zeros + (_MARGIN - below - _WIDTH), dtype=np.intp)].view(
                np.uint8
            )
            part = _from_digits(
                _without_point(rows, *places), min(length - below, _MOST_DIGITS), self.negative
            )
            part.scale = fmpq(10**below)
            total = part if total is None else total + part
        assert total is not None
        return total


def _without_point(rows: Bytes, lowest: Counts, point: Counts, highest: Counts) -> Bytes:
    """Rows of `_WIDTH` bytes, with the digits before the point moved over it, and all other bytes zero."""
    moved = _masks().take(point * _WIDTH + highest, axis=0).ravel()
    moved[1:] &= rows[:-1]
    rows &= _masks().take(lowest * _WIDTH + point, axis=0).ravel()
    rows |= moved
    return rows


@cache
def _masks() -> Bytes:
    """Row low * _WIDTH + high keeps the places from `low` up to `high`, counted from the right."""
    low, high, place = np.ogrid[:_WIDTH, :_WIDTH, _WIDTH - 1 : -1 : -1]
    return np.where((low <= place) & (place < high), 0xFF, 0).astype(np.uint8).reshape(-1, _WIDTH)


def _from_digits(digits: Bytes, count: int, negative: Mask) -> LimbColumn:
    """The numbers whose digits, at most `count` of them, are these rows. The array is overwritten."""
    used = -(-count // WORD_DIGITS)
    words = words_of(digits).reshape(len(negative), -1).T[-used:].astype(np.float64, order="C")
    words *= (1 - 2 * negative.view(np.int8)).astype(np.float64)
    powers = _powers_of_words(used)
    limbs = empty_limbs(len(powers), len(negative))
    np.matmul(powers, words, out=limbs[:-SPARE_LIMBS])
    return LimbColumn.from_sums(limbs)


@cache
def _powers_of_words(count: int) -> Floats:
    """The limbs of 10^(8k), for falling k. Four products of a limb and eight digits add up exactly."""
    powers = [10 ** (WORD_DIGITS * k) for k in reversed(range(count))]
    return LimbColumn.from_integers(np.array(powers, dtype=object)).limbs


def take_apart(cells: Any, original: Any) -> Decimals | None:
    """None unless every cell is like -1.5e3. A refusal quotes the cell from `original`."""
    characters, offsets = arrow.character_codes(cells), arrow.offsets(cells)
    starts, ends = offsets[:-1], offsets[1:].copy()
    if not (starts < ends).all():
        return None
    leading, point = characters.take(starts), arrow.values(pc.find_substring(cells, "."))
    negative, has_point = leading == ord("-"), point >= 0
    has_sign = negative | (leading == ord("+"))
    # All characters other than digits must turn out to be signs, points and the marks of exponents.
    values = np.empty(len(characters) + 2 * _MARGIN, np.uint8)
    unexplained = np.count_nonzero(np.subtract(characters, ord("0"), out=values[_MARGIN:-_MARGIN]) > 9)
    unexplained -= np.count_nonzero(has_sign) + np.count_nonzero(has_point)
    exponents = np.zeros(len(cells), np.int32)
    if unexplained:
        if (found := _find_exponents(characters, offsets, int(unexplained))) is None:
            return None
        rows, marks = found
        if (starts[rows] + point[rows] > marks).any():
            return None
        exponents[rows] = np.clip(_doubles_in(characters, marks + 1, ends[rows]), -1e9, 1e9)
        ends[rows] = marks
    point = starts + point if has_point.all() else np.where(has_point, starts + point, ends)
    starts = starts + has_sign
    lengths = ends - starts
    if not (lengths > has_point).all():
        return None
    if unexplained:
        refuse_past(limits.EXPONENT, original, np.abs(exponents))
    refuse_past(limits.CELL_DIGITS, original, lengths - has_point)

    ends -= _zeros(characters, ends - 1, -1, lengths)
    # Most leading zeros are those of cells like 0.5, and these need no search.
    below_one = (point == starts + 1) & (point < ends) & (characters.take(starts) == ord("0"))
    starts += 2 * below_one.view(np.int8)
    starts += _zeros(characters, starts, 1, ends - starts)
    has_fraction = point < ends
    exponents += point - ends + has_fraction
    is_broken = has_fraction & (starts < point)
    counts = ends - starts - is_broken
    return Decimals(values, ends, counts, counts - (point - starts) * is_broken, exponents, negative)


def _find_exponents(characters: Bytes, offsets: Counts, others: int) -> tuple[Rows, Indices] | None:
    """The rows with an exponent, and where its e stands.

    None unless the letters and signs of these exponents are all the `others`, which are not yet explained.
    """
    marks = np.flatnonzero(characters > ord("9"))
    rows: Rows = slice(None)
    if len(marks) != len(offsets) - 1:
        rows = offsets.searchsorted(marks, side="right") - 1
    starts, ends = offsets[:-1][rows], offsets[1:][rows]
    following = characters.take(marks + 1, mode="clip")
    first_digits = marks + 1 + ((following == ord("-")) | (following == ord("+")))
    is_in_place = (starts <= marks) & (first_digits < ends) & (characters.take(marks) | 32 == ord("e"))
    is_one_each = (starts[1:] > starts[:-1]).all()
    if others != (first_digits - marks).sum() or not is_in_place.all() or not is_one_each:
        return None
    return rows, marks


def refuse_past(limit: limits.Limit, cells: Any, sizes: NDArray[Any]) -> None:
    arrow.refuse(cells, sizes > limit.most, f"is past the limit of {limit.most:,} {limit.of}.")


def _zeros(characters: Bytes, start: Counts, step: int, most: Counts) -> Counts:
    """How many zeros each cell has in a row, from `start` on. A point among them counts as one."""
    counts, length = np.zeros(len(start), np.int32), 0
    rows = np.flatnonzero(characters.take(start, mode="clip") <= ord("0"))
    start = start[rows]
    while len(rows):
        length += 1
        counts[rows] = length
        start += step
        if not (goes_on := characters.take(start, mode="clip") <= ord("0")).all() or length % 8 == 0:
            kept = np.flatnonzero(goes_on & (most[rows] > length))
            rows, start = rows[kept], start[kept]
    return np.minimum(counts, most, out=counts)


def _doubles_in(text: Bytes, starts: Indices, ends: Counts) -> Floats:
    """The numbers in these spans. Arrow is shown the text between them as nulls."""
    bounds = np.column_stack([starts, ends]).astype(np.int32)
    is_span = np.full(len(starts) // 4 + 1, 0b01010101, np.uint8)
    buffers = list(map(pa.py_buffer, (is_span, bounds, text)))
    spans = pa.Array.from_buffers(pa.string(), bounds.size - 1, buffers)
    return arrow.values(spans.cast(pa.float64()))[::2]
