"""One column of a chunk, of any type, as exact numbers or as a factor."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactreg import limits
from exactreg.readers.cells.column import PLAIN_NUMBER, BadCell, Column, Labels, MixedCells, ReadCells
from exactreg.readers.cells.floats import Meaning, read_doubles_together, read_floats
from exactreg.readers.cells.labels import read_labels
from exactreg.readers.table import Chunk
from exactreg.values.grammar import parse_number
from exactreg.values.limbs import Floats, LimbColumn, Mask


class CellRules(NamedTuple):
    floats: Meaning | None = None
    na: frozenset[str] | None = None
    """The words that mean missing, if they are not the usual ones."""

    @property
    def missing_numbers(self) -> list[str]:
        """Codes such as -999, which are missing however they are spelled."""
        return list(filter(PLAIN_NUMBER.fullmatch, self.na or ()))


def read_factor(chunk: Chunk, name: str, rules: CellRules, *, among_words: bool = False) -> Column:
    cells = chunk.columns[name]
    return read_labels(cells, has_nulls=chunk.has_nulls, na=rules.na, among_words=among_words)


def read_columns_together(
    chunk: Chunk, meanings: Mapping[str, Meaning | None]
) -> tuple[dict[str, Column], LimbColumn | None]:
    """The named columns that are quicker to read together, and a column of ones that comes with them."""
    columns, ones = _read_doubles(chunk, meanings)
    if len(columns) == len(meanings):
        return columns, ones
    texts = {}
    for name in (name for name, meaning in meanings.items() if name not in columns and meaning != "binary"):
        if isinstance(cells := chunk.columns[name], ReadCells):
            if column := cells.column(chunk.marks[name]):
                columns[name], ones = column, cells.ones
        elif _arrow_type(cells) == "string" and chunk.marks.get(name, ".") == ".":
            texts[name] = cells
    if len(texts) > 1:
        from exactreg.readers.cells import arrow, text

        columns |= text.read_long_numbers_together({name: arrow.whole(x) for name, x in texts.items()})
    return columns, ones


def _arrow_type(cells: Any) -> str | None:
    return None if isinstance(cells, np.ndarray | MixedCells | ReadCells) else str(cells.type)


def _read_doubles(
    chunk: Chunk, meanings: Mapping[str, Meaning | None]
) -> tuple[dict[str, Column], LimbColumn | None]:
    doubles = {name: cells for name in meanings if (cells := _plain_doubles(chunk.columns[name])) is not None}
    if not doubles:
        return {}, None
    ones, found = read_doubles_together(list(doubles.values()), [meanings[name] for name in doubles])
    columns = {name: column for name, column in zip(doubles, found, strict=True) if column is not None}
    for name in chunk.marks.keys() & columns.keys():
        columns[name].mark = chunk.marks[name]
    return columns, ones


def _plain_doubles(cells: Any) -> Floats | None:
    if isinstance(cells, np.ndarray):
        return cells if cells.dtype == np.float64 else None
    if _arrow_type(cells) != "double" or cells.null_count:
        return None
    from exactreg.readers.cells import arrow

    return arrow.values(arrow.whole(cells))


def read_column(chunk: Chunk, name: str, rules: CellRules, *, among_words: bool = False) -> Column:
    """Numbers; or a factor, if the column is categorical, is boolean, or has words and no numbers.

    `among_words` says that other rows have shown the column to be a factor of words.
    """
    cells = chunk.columns[name]
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind == "b":
            return read_factor(chunk, name, rules)
        column = _read_array(cells, None, rules)
        if name in chunk.marks:
            column.mark = chunk.marks[name]
        return column
    if (
        isinstance(cells, ReadCells)
        and rules.floats != "binary"
        and (read := cells.column(chunk.marks[name]))
    ):
        return _without_codes(read, rules)
    import pyarrow as pa

    from exactreg.readers.cells import arrow
    from exactreg.readers.cells.dates import IS_A_DATE

    doubles = None
    if isinstance(cells, MixedCells):
        cells, doubles = cells.for_numbers, cells.doubles
    cells = arrow.checked(arrow.whole(cells))
    if pa.types.is_dictionary(cells.type) or pa.types.is_boolean(cells.type):
        return read_factor(chunk, name, rules, among_words=True)
    if arrow.is_numeric(cells):
        return _read_array(arrow.to_numpy(cells), arrow.nulls(cells), rules)
    if pa.types.is_temporal(cells.type) and cells.null_count < len(cells):
        row = int(arrow.values(cells.is_valid()).argmax())
        raise BadCell(row, str(cells[row]), f"(of type {cells.type}) {IS_A_DATE}")
    from exactreg.readers.cells import text

    if cells.type != pa.string():
        cells = cells.cast(pa.string())
    if doubles is not None and text.missing_cells(cells, rules.na)[np.isnan(doubles)].all():
        column = _read_array(doubles, None, rules)
    elif (reading := text.read_text(cells, chunk.marks.get(name, "."), rules.na)) is None:
        return _read_words(chunk, name, rules)
    else:
        numbers = reading.numbers(nearest_double=rules.floats == "binary")
        if isinstance(numbers, Column):
            column = _without_codes(numbers, rules)
        else:
            column = _read_array(numbers, None, rules)
        column.mark, column.like_dates = reading.mark, reading.like_dates
    if column.missing is not None and column.missing.all():
        # Cells such as "None" are missing among numbers, and levels among words. Other rows must tell which.
        words = _read_words(chunk, name, rules)
        if words.missing is None or not words.missing.all():
            if among_words:
                return words
            column.dropped_words = True
    return column


def _read_words(chunk: Chunk, name: str, rules: CellRules) -> Column:
    from exactreg.readers.cells.dates import DATE, IS_A_DATE

    column = read_factor(chunk, name, rules, among_words=True)
    assert isinstance(column.content, Labels)
    for code, level in enumerate(column.content.levels[: limits.LEVELS.most + 1]):
        has_digits = level[:1].isdigit() or level[-1:].isdigit()
        if has_digits and re.match(DATE, level) and level not in (rules.na or ()):
            raise BadCell(int((column.content.codes == code).argmax()), level, IS_A_DATE)
    return column


def _read_array(cells: NDArray[Any], missing: Mask | None, rules: CellRules) -> Column:
    if cells.dtype.kind != "f":
        return _without_codes(Column(LimbColumn.from_integers(cells), missing), rules)
    for code in rules.missing_numbers if rules.na else ():
        with np.errstate(over="ignore"):
            cells = np.where(cells == float(code), np.nan, cells)
    return read_floats(cells, rules.floats)


def _without_codes(column: Column, rules: CellRules) -> Column:
    assert not isinstance(column.content, Labels)
    for code in rules.missing_numbers:
        numbers = column.content.vector()
        is_code = (numbers - LimbColumn.constant(parse_number(code, "--na"), len(numbers))).signs() == 0
        column.missing = is_code if column.missing is None else column.missing | is_code
    return column
