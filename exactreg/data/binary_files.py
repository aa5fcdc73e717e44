"""Workbooks, Parquet and Arrow files, and the data files of SPSS, Stata and SAS."""

from __future__ import annotations

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from exactreg.data.grammar import is_number
from exactreg.data.header import FOOT_ROWS, HEAD_ROWS, find_header, names_found, total_label, total_refusal
from exactreg.data.memory import Columns, text_marks
from exactreg.data.table import Chunk, FileOptions, Piece, Table, chunk_rows, clean_name
from exactreg.errors import InputError, listed, quoted

_PACKAGE_READERS = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}


def read(kind: str, label: str, content: Path | bytes, suffix: str, options: FileOptions) -> Table:
    with _reading(label):
        if kind == "workbook":
            return _workbook(label, content, options)
        if kind == "package":
            return _package(label, content, suffix, options)
        return Parquet(label, content, options) if kind == "parquet" else _arrow(label, content, options)


@contextmanager
def _reading(label: str) -> Iterator[None]:
    """Each library has exceptions of its own for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{label} cannot be read: {quoted(error, 200)}. Check that it is what its name says."
        ) from None


def _file(content: Path | bytes) -> Any:
    return io.BytesIO(content) if isinstance(content, bytes) else str(content)


def _workbook(label: str, content: Path | bytes, options: FileOptions) -> Table:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    book = CalamineWorkbook.from_filelike(
        io.BytesIO(content if isinstance(content, bytes) else content.read_bytes())
    )
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if options.sheet is not None:
        wanted = str(options.sheet)
        numbered = {str(number): name for number, name in enumerate(names, start=1)}
        chosen = (numbered | {name.casefold(): name for name in names}).get(wanted.casefold())
        if chosen is None:
            raise InputError(f"{label} has no sheet {quoted(wanted)}. Its sheets are: {listed(names)}.")
        names = [chosen]
    found = {}
    for name in names:
        rows = _sheet_rows(book, name)
        if len(rows) > 1:
            head = [[_as_header(cell) for cell in row] for _, row in rows[:HEAD_ROWS]]
            start = find_header(head, options.expected)
            found[name] = names_found(head[start], options.expected), head[start], rows[start + 1 :]
    if not found:
        raise InputError(f"{label} has no table with a header and rows.")
    most = max(matches for matches, _, _ in found.values())
    candidates = [name for name, (matches, _, _) in found.items() if matches == most]
    if len(candidates) > 1:
        raise InputError(
            f"{label} has several sheets that could be meant: {listed(candidates)}. Choose one with --sheet."
        )
    _, header, body = found[candidates[0]]
    columns = list(zip(*(row for _, row in body), strict=True)) or [()] * len(header)
    place = f"{label}, sheet {quoted(candidates[0])}" if len(book.sheet_names) > 1 else label
    for number, row in body[-FOOT_ROWS:]:
        if (total := total_label(row)) and sum(total_label(other) == total for _, other in body) == 1:
            raise total_refusal(f"{place}, row {number}", total)
    return Columns(
        place, header, columns, decimal=options.decimal, row_numbers=[number for number, _ in body]
    )


def _sheet_rows(book: Any, name: str) -> list[tuple[int, list[Any]]]:
    """The rows that are not blank, by number. A label merged over several rows stands in each of them."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    top, left = sheet.start or (0, 0)
    rows = {index: row for index, row in enumerate(sheet.to_python(), top) if row.count("") < len(row)}
    for (first, column), (last, _) in merged:
        is_within = first in rows and 0 <= column - left < len(rows[first])
        if is_within and isinstance(label := rows[first][column - left], str) and not is_number(label):
            for index in filter(rows.__contains__, range(first, last + 1)):
                rows[index][column - left] = label
    return [(index + 1, row) for index, row in rows.items()]


def _as_header(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _package(label: str, content: Path | bytes, suffix: str, options: FileOptions) -> Table:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{label}: SPSS, Stata and SAS files need pyreadstat. Install the extra: pip install '.[stat]'"
        ) from None
    encoding = {"encoding": options.encoding} if options.encoding and suffix != ".por" else {}
    reader = getattr(pyreadstat, f"read_{_PACKAGE_READERS[suffix]}")
    columns, meta = reader(_file(content), output_format="dict", disable_datetime_conversion=True, **encoding)
    # Stata's single precision comes widened, and 10.7 would pass for a computed 10.699999809.
    narrowed = [
        np.array(cells, dtype=np.float32) if meta.readstat_variable_types[name] == "float" else cells
        for name, cells in columns.items()
    ]
    return Columns(label, list(columns), narrowed, decimal=options.decimal)


def _arrow(label: str, content: Path | bytes, options: FileOptions) -> Table:
    import pyarrow as pa

    source = pa.BufferReader(content) if isinstance(content, bytes) else pa.memory_map(str(content))
    opener = pa.ipc.open_file if source.read_at(6, 0) == b"ARROW1" else pa.ipc.open_stream
    table = opener(source).read_all()
    return Columns(label, _without_index(table.column_names), table.columns, decimal=options.decimal)


def _without_index(names: Sequence[str]) -> list[str]:
    return ["" if name.startswith("__index_level_") else clean_name(name) for name in names]


class Parquet(Table):
    def __init__(self, label: str, content: Path | bytes, options: FileOptions) -> None:
        self.label, self.content, self.decimal = label, content, options.decimal
        self.stored_names = self._open().schema_arrow.names
        self.names = _without_index(self.stored_names)

    @property
    def can_change(self) -> bool:
        return isinstance(self.content, Path)

    def _open(self) -> Any:
        import pyarrow.parquet

        return pyarrow.parquet.ParquetFile(_file(self.content), buffer_size=1 << 20, pre_buffer=False)

    def pieces(self, columns: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Piece]:
        stored = {name: self.stored_names[self.position(name)] for name in columns}
        with _reading(self.label):
            file, start, marks = self._open(), 0, None
            for batch in file.iter_batches(chunk_rows(len(columns)), columns=list(set(stored.values()))):
                arrays = {name: batch.column(own) for name, own in stored.items()}
                marks = text_marks(arrays, self.decimal) if marks is None else marks
                chunk = partial(Chunk, arrays, len(batch), partial(self._place, start), marks)
                yield Piece(chunk, len(batch) / file.metadata.num_rows)
                start += len(batch)

    def _place(self, start: int, row: int) -> str:
        return f"{self.label}, row {start + row + 1}"
