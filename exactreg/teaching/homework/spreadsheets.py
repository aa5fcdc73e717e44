"""Reading the cells of a roster or an answer sheet as text, and writing such sheets.

They are not read as data is, because nothing in one row or one cell may stop the others from being read.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from exactreg.errors import InputError
from exactreg.readers.formats.delimited import encoding_of
from exactreg.report.formats.data import csv_pieces, marked_for_excel
from exactreg.report.output import write_file
from exactreg.teaching.homework import limits

STUDENT_HEADINGS = (
    "student",
    "students",
    "学生",
    "name",
    "student name",
    "full name",
    "姓名",
    "student id",
    "id",
    "学号",
)
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LONGEST_TITLE = 50


class SheetRow(NamedTuple):
    number: int
    """As a spreadsheet or an editor counts, from 1."""
    cells: list[str]


def read_tables(path: Path, separators: str = ",;\t|") -> list[list[SheetRow]]:
    """The rows that are not blank: of each sheet of a workbook, or of a text as each separator splits it."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.SHEET_BYTES.most + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    limits.SHEET_BYTES.check(len(content), "the file", path)
    if content.startswith(_WORKBOOK_SIGNATURES):
        tables = _worksheets(content, path)
    else:
        text = content.decode(encoding_of(content, str(path))).removeprefix("\ufeff")
        tables = [list(_split(text, separator)) for separator in separators]
    return [[row for row in table if any(row.cells)] for table in tables]


def from_header_on(tables: list[list[SheetRow]], score: Callable[[list[str]], int]) -> list[SheetRow]:
    """The row that scores best as a header and the rows below it, or nothing if no row scores."""
    starts = [(table, i) for table in tables for i in range(min(len(table), _LONGEST_TITLE))]
    # Of two sheets with one header, the one that was filled in is meant.
    ranked = [
        (score(table[i].cells), -i, sum(bool(x) for row in table for x in row.cells)) for table, i in starts
    ]
    if not ranked or not max(ranked)[0]:
        return []
    table, start = starts[ranked.index(max(ranked))]
    return table[start:]


def student_column(header: list[str]) -> int | None:
    headings = [cell.casefold().replace("_", " ") for cell in header]
    return next((headings.index(known) for known in STUDENT_HEADINGS if known in headings), None)


def _split(text: str, separator: str) -> Iterator[SheetRow]:
    lines = io.StringIO(text, newline=None).readlines()
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        # A stray quote would take in the students below it, so each line is then a row of its own.
        rows = [_split_line(line, separator) for line in lines]
    return (SheetRow(number, [cell.strip() for cell in cells]) for number, cells in enumerate(rows, 1))


def _split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True), [])
    except csv.Error:
        return line.split(separator)


def _worksheets(content: bytes, path: Path) -> list[list[SheetRow]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from None
    tables = []
    for sheet in sheets:
        rows = enumerate(sheet.to_python(), 1 + (sheet.start or (0, 0))[0])
        tables.append([SheetRow(number, list(map(_as_typed, cells))) for number, cells in rows])
    return tables


def _as_typed(cell: object) -> str:
    """A spreadsheet keeps 15 digits of a number, and shows a whole one without a point."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"the folder {path} cannot be made: {error.strerror}.") from None


def write_csv(path: Path, records: Iterable[list[str]]) -> None:
    write_file(path, marked_for_excel(csv_pieces(iter(records))))
