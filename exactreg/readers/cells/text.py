"""Columns of text as exact numbers, a whole column at a time."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from flint import fmpq

from exactreg import limits
from exactreg.readers.cells import arrow, dates
from exactreg.readers.cells.column import INFINITE, NOT_A_NUMBER, TYPED_DIGITS, BadCell, Column, Labels
from exactreg.readers.cells.decimals import Decimals, refuse_past, take_apart
from exactreg.values import grammar
from exactreg.values.grammar import Mark
from exactreg.values.limbs import Floats, LimbColumn, Mask, TooWide
from exactreg.values.scattered import Numbers, Scattered

_FIRST_CELLS = 100
_CELLS_AT_ONCE = 100_000
_SWAPPED_MARKS = bytes.maketrans(b".,", b",.")
_TWO_WAYS = (
    "can be read two ways, with a decimal mark or a thousands separator. "
    "Say which is the decimal mark: --decimal . or --decimal ,"
)


def _matches(cells: Any, pattern: str) -> Mask:
    return arrow.to_numpy(pc.match_substring_regex(cells, pattern))


def _holds(cells: Any, characters: str) -> bool:
    text = arrow.characters(cells)
    if text.isascii():
        return any(ord(character) < 128 and ord(character) in text for character in characters)
    return any(character.encode() in text for character in characters)


def _lengths(cells: Any) -> arrow.Counts:
    return np.diff(arrow.offsets(cells))


def _is_short(cells: Any) -> bool:
    """Whether no cell is longer than the digits that a double gives back."""
    return bool(_lengths(cells).max(initial=0) <= TYPED_DIGITS)


def _with_zeros(cells: Any, missing: Mask | None) -> Any:
    if missing is None or not missing.any():
        return cells
    rows = np.where(missing, len(cells), np.arange(len(cells)))
    return pa.concat_arrays([cells, arrow.from_strings(["0"])]).take(arrow.from_numpy(rows))


def missing_cells(cells: Any, na: Collection[str] | None) -> Mask:
    """Which cells are missing, if the column is one of numbers."""
    trimmed = pc.utf8_trim_whitespace(cells)
    if na is None:
        trimmed, na = pc.ascii_lower(trimmed), [word.lower() for word in grammar.MISSING]
    missing = arrow.to_numpy(pc.is_in(trimmed, arrow.from_strings(["", *na])))
    return missing if (nulls := arrow.nulls(cells)) is None else missing | nulls


@dataclass(slots=True)
class NumericText:
    """Cells that have been found to be numbers."""

    plain: Any
    """Like -1.5e3, 12% or 1/3, with 0 for a missing cell."""
    original: Any
    missing: Mask | None
    mark: Mark
    like_dates: bool = False
    doubles: Floats | None = None
    """The nearest ones, if they have been parsed already."""
    decimals: Decimals | None = None
    """The cells, if they have been taken apart already."""

    def numbers(self, *, nearest_double: bool) -> Column | Floats:
        """Doubles where they give the text back, or where `nearest_double` asks for them."""
        if not self.decimals and _is_short(self.plain) and not _holds(self.plain, "eE%/"):
            return self._parsed_doubles()
        column = self.decimals.column() if self.decimals else _read_numbers(self.plain, self.original)
        column.missing = self.missing
        if not nearest_double:
            return column
        if not _holds(self.plain, "%/"):
            return self._parsed_doubles()
        assert not isinstance(column.content, Labels)
        return self._with_nan(np.array([_nearest_double(x) for x in column.content.vector().fractions()]))

    def _parsed_doubles(self) -> Floats:
        if self.doubles is None:
            self.doubles = arrow.values(self.plain.cast(pa.float64()))
        return self._with_nan(self.doubles)

    def _with_nan(self, doubles: Floats) -> Floats:
        return doubles if self.missing is None else np.where(self.missing, np.nan, doubles)


def _nearest_double(value: fmpq) -> float:
    try:
        return int(value.p) / int(value.q)
    except OverflowError:
        return np.inf


def read_text(cells: Any, mark: Mark, na: Collection[str] | None) -> NumericText | None:
    """None if the column has words and no numbers. A column that has both is refused."""
    if not cells.null_count and (quick := _read_usual_spelling(cells, None, mark)):
        return quick
    if len(cells) > _FIRST_CELLS and not any(grammar.is_number(x or "") for x in cells[:3].to_pylist()):
        # A factor has few levels, and it is quicker to look at just those.
        distinct = cells.unique()
        with suppress(BadCell):
            if len(distinct) < len(cells) and read_text(distinct, mark, na) is None:
                return None
    missing = missing_cells(cells, na)
    present = _with_zeros(pc.utf8_trim_whitespace(cells), missing)
    if quick := _read_usual_spelling(present, missing, mark):
        return quick
    if _holds(present, "０１２３４５６７８９"):
        present = arrow.from_strings([cell.translate(grammar.FULL_WIDTH) for cell in present.to_pylist()])
    if not re.search("(?i)[0-9]|inf|∞".encode(), arrow.characters(present.filter(_mask(~missing)))):
        return None
    return _read_any_spelling(present, missing, mark)


def read_long_numbers_together(columns: Mapping[str, Any]) -> dict[str, Column]:
    """Those columns of equal length whose cells are all like -1.5e3, and too long for doubles.

    Several are taken apart at once, since threads lose much time in taking turns between short steps.
    """
    names = [name for name, cells in columns.items() if _begins_with_long_numbers(cells)]
    found: dict[str, Column] = {}
    step = _CELLS_AT_ONCE // len(columns[names[0]]) if names else 0
    for start in range(0, len(names), step) if step > 1 else ():
        group = names[start : start + step]
        cells = pa.concat_arrays([columns[name] for name in group])
        # A fault is found again, with its column and row, when that column is read alone.
        with suppress(BadCell, TooWide):
            if decimals := take_apart(cells, cells):
                found.update(zip(group, decimals.columns(len(group)), strict=True))
    return found


def _begins_with_long_numbers(cells: Any) -> bool:
    first = cells[:_FIRST_CELLS]
    if cells.null_count or _is_short(first) or not _lengths(first).all():
        return False
    return not arrow.characters(first).translate(None, b"0123456789+-eE.")


def _mask(mask: Mask) -> Any:
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits])


def _read_usual_spelling(cells: Any, missing: Mask | None, mark: Mark) -> NumericText | None:
    """For cells that are all like -1.5e3 or -1,234.5. This spares the slower patterns."""
    first = cells[:_FIRST_CELLS]
    if arrow.characters(first).translate(None, b"0123456789+-eE.,"):
        return None
    plain, text = cells, arrow.characters(cells)
    if mark not in (".", ",") and (b"." in text or b"," in text):
        return None
    if mark == ",":
        text = text.translate(_SWAPPED_MARKS)
        plain = arrow.from_characters(text, arrow.offsets(cells))
    if b"," in text and (plain := _without_thousands(plain)) is None:
        return None
    reading = NumericText(plain, cells, missing, "," if mark == "," else ".")
    if not _is_short(first):
        reading.decimals = take_apart(plain, cells)
        return reading if reading.decimals else None
    try:
        reading.doubles = arrow.values(plain.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return reading if np.isfinite(reading.doubles).all() else None


def _without_thousands(cells: Any) -> Any | None:
    """None unless each cell that has commas has one before every third digit from its point, and no other."""
    text, bounds = arrow.characters(cells), arrow.offsets(cells)
    if b"e" in text or b"E" in text:
        return None
    characters = np.frombuffer(text, np.uint8)
    leading = characters.take(bounds[:-1], mode="clip")
    starts = bounds[:-1] + ((leading == ord("-")) | (leading == ord("+")))
    ends = _ends_of_whole_parts(cells, text, bounds)
    lengths = ends - starts
    # A cell with a comma before its last three digits must have one in every fourth place.
    counts = (lengths >> 2) * ((lengths > 4) & (characters.take(ends - 4, mode="clip") == ord(",")))
    is_faulty = (counts > 0) & ((lengths & 3 == 0) | (characters.take(starts, mode="clip") <= ord("0")))
    if is_faulty.any() or lengths.max() > 2 * limits.CELL_DIGITS.most:
        return None
    for comma in range(2, int(counts.max()) + 1):
        if (characters.take(ends[counts >= comma] - 4 * comma) != ord(",")).any():
            return None
    digits, removed = text.translate(None, b","), np.concatenate([[0], counts.cumsum()])
    return arrow.from_characters(digits, bounds - removed) if len(text) - len(digits) == removed[-1] else None


def _ends_of_whole_parts(cells: Any, text: bytes, bounds: arrow.Counts) -> arrow.Counts:
    """Where each cell's point stands in the text, or else its end. Most columns have fixed places."""
    if (first := text.find(b".")) < 0:
        return bounds[1:]
    guess: arrow.Counts = bounds[1:] - (bounds[1] - first)
    is_inside = first < bounds[1] and (guess >= bounds[:-1]).all()
    if is_inside and (np.frombuffer(text, np.uint8).take(guess) == ord(".")).all():
        return guess
    point = arrow.values(pc.find_substring(cells, "."))
    return np.where(point < 0, bounds[1:], bounds[:-1] + point)


def _read_any_spelling(cells: Any, missing: Mask, mark: Mark) -> NumericText | None:
    """The cells are trimmed, with 0 in the place of a missing one."""
    with_point, with_comma = (_matches(cells, grammar.NUMBER[each]) for each in ".,")
    numeric = with_point | with_comma
    if not numeric.all():
        arrow.refuse(cells, _matches(cells, grammar.INFINITY), INFINITE)
        if not (numeric & ~missing).any():
            fault = "has a currency sign. Remove the signs from the column."
            arrow.refuse(cells, _matches(cells, grammar.MONEY), fault)
            return None
        arrow.refuse(cells, ~numeric & _matches(cells, dates.DATE), dates.IS_A_DATE)
        arrow.refuse(cells, ~numeric, NOT_A_NUMBER)
    if mark not in (".", ","):
        mark = _mark_of(cells, with_point, with_comma, is_point_likely=mark == "")
    if mark in (".", ","):
        name = "point" if mark == "." else "comma"
        fault = f"does not go with the decimal {name} in use. Correct it, or set --decimal."
        arrow.refuse(cells, ~(with_point if mark == "." else with_comma), fault)
    has_comma = with_comma if mark == "," else ~with_point
    plain = arrow.without(cells, b",")
    if has_comma.any():
        swapped = pc.replace_substring(arrow.without(cells, b"."), ",", ".")
        rows = np.arange(len(cells)) + len(cells) * has_comma
        plain = pa.concat_arrays([plain, swapped]).take(arrow.from_numpy(rows))
    for pattern, replacement in ((grammar.MINUS, "-"), (grammar.SPACERS, "")):
        if _holds(plain, pattern.strip("[]")):
            plain = pc.replace_substring_regex(plain, pattern, replacement)
    like_dates = _holds(cells, "/") and all(
        map(dates.may_be_date, cells.filter(_mask(~missing)).unique().to_pylist())
    )
    return NumericText(plain, cells, missing, mark, like_dates)


def _mark_of(cells: Any, with_point: Mask, with_comma: Mask, *, is_point_likely: bool) -> Mark:
    """The mark that the cells prove; "" for a point that is just likely; "?" if no cell is in doubt."""
    if with_point.all() != with_comma.all():
        return "." if with_point.all() else ","
    in_doubt = with_point & with_comma & _matches(cells, "[.,]")
    if not in_doubt.any():
        return "?"
    # Three decimals in every cell are usual. Beside 950, though, 1.200 may well be 1200.
    may_be_thousands = _holds(cells, ",") or _matches(cells, f"^{grammar.SIGN}[1-9][0-9]{{0,2}}$").any()
    if may_be_thousands or not is_point_likely:
        arrow.refuse(cells, in_doubt, _TWO_WAYS)
    return ""


def _partition(cells: Any, separator: str) -> tuple[Any, Mask, Any]:
    """What stands before the separator, which cells have one, and what follows it in those."""
    parts = pc.split_pattern(cells, separator, max_splits=1)
    offsets = arrow.to_numpy(parts.offsets)
    starts, split = offsets[:-1], np.diff(offsets) > 1
    return (
        parts.values.take(arrow.from_numpy(starts)),
        split,
        parts.values.take(arrow.from_numpy(starts[split] + 1)),
    )


def _read_numbers(plain: Any, original: Any) -> Column:
    percent = denominators = None
    if _holds(plain, "%"):
        percent, plain = arrow.to_numpy(pc.ends_with(plain, "%")), pc.ascii_rtrim(plain, "%")
    if _holds(plain, "/"):
        refuse_past(limits.CELL_DIGITS, original, _lengths(plain) // 2)
        plain, is_fraction, denominators = _partition(plain, "/")
    decimals = take_apart(plain, original)
    assert decimals is not None
    if percent is not None:
        decimals.exponents[percent] -= 2
    column = decimals.column()
    if denominators is not None:
        assert not isinstance(column.content, Labels)
        column.content = _divided(column.content, is_fraction, denominators)
    return column


def _divided(numbers: Numbers, is_fraction: Mask, denominators: Any) -> Scattered:
    if not isinstance(numbers, Scattered):
        numbers = Scattered(LimbColumn(numbers.limbs), np.zeros(len(numbers), np.intp), [numbers.scale])
    encoded = pc.dictionary_encode(denominators)
    divisors = [1, *map(int, encoded.dictionary.to_pylist())]
    which = np.zeros(len(numbers), np.intp)
    which[is_fraction] = arrow.to_numpy(encoded.indices) + 1
    pairs, codes = np.unique(numbers.codes * len(divisors) + which, return_inverse=True)
    factors = [numbers.factors[pair // len(divisors)] / divisors[pair % len(divisors)] for pair in pairs]
    return Scattered(numbers.mantissas, codes, factors)
