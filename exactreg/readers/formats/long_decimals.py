"""Columns of long decimals, such as -12.345678901234567, read straight from a block of CSV.

The bytes around each decimal mark are fetched as one row of a table, in which each digit then has its place.
That is faster than having Arrow copy the cells out, and taking them apart. It is a shortcut: a
column that does not suit it is left to be read as text, which also finds any fault.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactreg.readers.cells.column import PLAIN_NUMBER, USUAL_GAPS, ReadCells
from exactreg.readers.cells.digits import WORD_DIGITS, words_of
from exactreg.readers.formats.splitting import (
    LONGEST_CELL,
    Spans,
    code,
    first_in_each,
    split_rows,
    trailing_zeros,
)
from exactreg.values.limbs import SPARE_LIMBS, Floats, LimbColumn, Mask

_WHOLE_DIGITS, _PLACES = 7, 24
_WIDTH = _WHOLE_DIGITS + 1 + _PLACES
"""Each cell becomes a row of so many digits, with a zero in the place of the decimal mark."""
_LENGTHS = LONGEST_CELL + 1
_WORD_EXPONENTS = (-1, -8, -16, -24)
_BYTES_AT_ONCE = 3 << 19
"""Fewer would stay in a nearer cache, but threads lose much time in taking turns between short steps."""
_CELLS_PER_ODD_ONE = 100
"""Cells such as 1.5e-05 are read one by one. If over one in so many is such, the column is read as text."""


class _Part(NamedTuple):
    """Some rows. The last two axes of each array are the column and the row."""

    words: NDArray[np.int32]
    """By place, with the highest first."""
    nonzero_places: NDArray[np.uint32]
    """A bit for each digit that is not zero."""
    negative: Mask
    missing: Mask


def read_long_decimals(
    block: bytes,
    separator: str,
    width: int,
    positions: list[int],
    mark: str,
    as_text: Callable[[], Mapping[int, Any]],
) -> dict[int, ReadCells]:
    """Those of the columns at these rising positions that suit the shortcut. `as_text` reads them all."""
    parts, is_suited, has_quotes = [], np.ones(len(positions), np.bool_), b'"' in block
    for lines in _in_parts(block):
        if (cells := split_rows(lines, separator, width, positions, has_quotes=has_quotes)) is None:
            return {}
        parts.append(_read_part(cells, mark, is_suited))
        if not is_suited.any():
            return {}
    words, *others = zip(*parts, strict=True)
    nonzero_places, negative, missing = (np.concatenate(own, axis=1) for own in others)
    (places, digit_bits), signs = _places_and_digits(nonzero_places), 1 - 2 * negative.view(np.int8)
    suited = np.flatnonzero(is_suited).tolist()
    # The columns share one array: see `common_array`.
    limbs = np.empty((1 + sum(len(_weights(places[k])) + SPARE_LIMBS for k in suited), missing.shape[1]))
    limbs[0], start, ones, columns = 1, 1, LimbColumn(limbs[:1], top_limb_bound=1), {}
    for k in suited:
        numbers = _numbers([own[:, k] for own in words], signs[k], places[k], limbs[start:])
        start += numbers.width
        gaps = missing[k] if np.count_nonzero(missing[k]) else None
        text = partial(lambda position: as_text()[position], positions[k])
        columns[positions[k]] = ReadCells(numbers, gaps, digit_bits[k], text, ones)
    return columns


def _in_parts(block: bytes) -> Iterator[memoryview]:
    """Whole lines, without the last one's line end."""
    start, size = 0, len(block)
    while size and block[size - 1] == ord("\n"):
        size -= 1
    step = size // (size // _BYTES_AT_ONCE + 1)
    while start <= size:
        end = size if (end := block.find(b"\n", start + step, size)) < 0 else end
        yield memoryview(block)[start:end]
        start = end + 1


def _read_part(cells: Spans, mark: str, is_suited: Mask) -> _Part:
    """Read these cells, and set `is_suited` to false for each column with a cell that cannot be read so."""
    count = len(is_suited)
    negative = cells.codes.take(cells.starts) == code("-")
    point = first_in_each(cells, mark)
    # Each run of bytes is seen as one item, so that one look-up fetches all of a cell's digits.
    runs = np.ndarray(len(cells.codes) - _WIDTH + 1, f"V{_WIDTH}", cells.codes, strides=1)
    digits = runs[cells.starts + (point.view(np.int8) - _WHOLE_DIGITS)].view(np.uint8).reshape(-1, _WIDTH)
    digits &= _masks().take((point - negative) * np.uint16(_LENGTHS) + (cells.lengths - point), axis=0)
    missing = np.zeros(len(digits), np.bool_)
    if digits.max() > 9:
        odd = np.flatnonzero(np.packbits(digits.ravel() > 9).view(np.uint32) != 0)
        digits[odd], missing[odd] = 0, cells.are_among(USUAL_GAPS, odd)
        odd = odd[~missing[odd]]
        most_odd = len(digits) // count // _CELLS_PER_ODD_ONE + 2
        is_suited &= np.bincount(odd % count, minlength=count) <= most_odd
        for cell in odd[is_suited[odd % count]].tolist():
            if (own := _digits_of(cells.text(cell), mark)) is None:
                is_suited[cell % count] = False
            else:
                digits[cell] = own
    nonzero_places = np.packbits(digits.ravel()).view(">u4").reshape(-1, count).T.astype(np.uint32, order="C")
    words = words_of(digits.ravel()).reshape(-1, count, len(_WORD_EXPONENTS)).T.astype(np.int32, order="C")
    return _Part(words, nonzero_places, *(x.reshape(-1, count).T.copy() for x in (negative, missing)))


@cache
def _masks() -> NDArray[np.uint8]:
    """Row w * _LENGTHS + r keeps w digits before the decimal mark, and r - 1 after it.

    For a cell that does not fit, it keeps all the bytes. The one in the mark's place is then no digit.
    """
    whole_digits, rest, place = np.ogrid[:_LENGTHS, :_LENGTHS, -_WHOLE_DIGITS : _PLACES + 1]
    is_kept = (-whole_digits <= place) & (place < rest) & (place != 0)
    is_kept |= (whole_digits > _WHOLE_DIGITS) | (rest > _PLACES + 1) | ((whole_digits == 0) & (rest < 2))
    return np.where(is_kept, 0xFF, 0).astype(np.uint8).reshape(-1, _WIDTH)


def _digits_of(cell: str, mark: str) -> list[int] | None:
    """The row of a number in another spelling. None if it is no number, or does not fit."""
    cell = cell.translate({ord("."): mark, ord(mark): "."})
    if not PLAIN_NUMBER.fullmatch(cell):
        return None
    scaled = abs(Fraction(cell)) * 10**_PLACES
    whole, fraction = divmod(scaled.numerator, 10**_PLACES)
    if scaled.denominator > 1 or whole >= 10**_WHOLE_DIGITS:
        return None
    return list(map(int, f"{whole:0{_WHOLE_DIGITS}}0{fraction:0{_PLACES}}"))


def _places_and_digits(nonzero_places: NDArray[np.uint32]) -> tuple[list[int], NDArray[np.uint32]]:
    """The decimal places that each column needs, and the `digit_bits` of its cells."""
    fractions = nonzero_places & (1 << _PLACES) - 1
    unbroken = ((nonzero_places ^ fractions) >> 1 | fractions) * (fractions != 0)
    unbroken >>= trailing_zeros(unbroken)
    used = np.bitwise_or.reduce(fractions, axis=1).tolist()
    places = [_PLACES + 1 - (bits & -bits).bit_length() if bits else 0 for bits in used]
    return places, unbroken


@cache
def _weights(places: int) -> Floats:
    """The limbs of the power of ten by which each word counts, in a column with so many decimal places."""
    powers = [10 ** max(0, x + places) for x in _WORD_EXPONENTS[: 1 + math.ceil(places / WORD_DIGITS)]]
    return LimbColumn.from_integers(np.array(powers, dtype=object)).limbs


def _numbers(
    parts: Sequence[NDArray[np.int32]], signs: NDArray[np.int8], places: int, room: Floats
) -> LimbColumn:
    """One column from its words. Its limbs are written into the first rows of `room`."""
    weights = _weights(places)
    count = weights.shape[1]
    words = np.concatenate([part[:count] for part in parts], axis=1, dtype=np.float64)
    words *= signs.astype(np.float64)
    words[-1] /= 10 ** -(_WORD_EXPONENTS[count - 1] + places)  # These last digits are zero in all rows.
    # Four products of a limb and a word add up exactly.
    np.matmul(weights, words, out=room[: len(weights)])
    return LimbColumn.from_sums(room[: len(weights) + SPARE_LIMBS], fmpq(1, 10**places))
