"""Tables that are already in memory: dicts, arrays, and pandas, polars and Arrow tables."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from exactreg import limits
from exactreg.errors import InputError, quoted
from exactreg.readers.cells.column import MixedCells
from exactreg.readers.cells.marks import decimal_marks
from exactreg.readers.containers import as_cells, class_has, is_plain_array, may_hold_text
from exactreg.readers.header import HEAD_ROWS, LABEL_COLUMNS
from exactreg.readers.table import Chunk, DataSource, Piece, chunk_rows, clean_name
from exactreg.values.grammar import Mark

_LARGEST_COPY = 1 << 20


class Columns(DataSource):
    """Small columns are copied when first used, so that later changes to them do not reach the model.

    `sheet_rows` has the number of each row of a sheet. `may_have_totals` is for a table that may have come
    from a file, unlike the arrays that a program builds. `index` is that of a pandas table.
    """

    def __init__(
        self,
        label: str,
        names: Sequence[object],
        columns: Sequence[Any],
        *,
        decimal: Mark | None = None,
        sheet_rows: Sequence[int] | None = None,
        may_have_totals: bool = True,
        index: Any = None,
    ) -> None:
        self.label, self.decimal, self.sheet_rows = label, decimal, sheet_rows
        self.may_have_totals = may_have_totals
        self.names = list(map(clean_name, names))
        self.columns = list(columns)
        self.index = self._common_index() if index is None else index
        self.prepared: set[int] = set()

    def _common_index(self) -> Any:
        indexes = [cells.index for cells in self.columns if class_has(cells.__class__, "iloc")]
        if indexes and not all(index.equals(indexes[0]) for index in indexes):
            raise InputError(
                f"{self.label}: the pandas columns have different indexes, so their rows may not belong "
                "together. Align them, or pass arrays."
            )
        return indexes[0] if indexes else None

    def _column(self, position: int, used: int) -> Any:
        if position not in self.prepared:
            if not is_plain_array(cells := self.columns[position]):
                cells = as_cells(cells, partial(self._column_place, position))
            if isinstance(cells, np.ndarray) and len(cells) * used <= _LARGEST_COPY:
                cells = cells.copy()
            self.columns[position] = cells
            self.prepared.add(position)
        return self.columns[position]

    def _column_place(self, position: int) -> str:
        return f"{self.label}, column {quoted(self.names[position])}"

    @cached_property
    def _row_labels(self) -> list[tuple[str, Any]]:
        found = []
        for name, cells in [("", self.index), *zip(self.names[:LABEL_COLUMNS], self.columns, strict=False)]:
            if may_hold_text(cells):
                try:
                    found.append((name, label_text(as_cells(cells, str))))
                except InputError:
                    continue  # The model may not use this column at all.
        return [(name, cells) for name, cells in found if cells is not None]

    def pieces(self, columns: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Piece]:
        used = len(columns)
        arrays = {name: self._column(self.position(name), used) for name in columns}
        size = len(arrays[columns[0]])
        for name, cells in arrays.items():
            if len(cells) != size:
                raise InputError(
                    f"{self.label}: {quoted(name)} has {len(cells)} rows and {quoted(columns[0])} "
                    f"has {size}. Columns must be equally long."
                )
        marks = text_marks(arrays, as_text, self.decimal)
        step = -(-size // (size // chunk_rows(used) + 1)) or 1
        for start in range(0, size, step):
            rows = slice(start, start + step)
            sliced = arrays if step == size else {name: cells[rows] for name, cells in arrays.items()}
            count = min(step, size - start)
            labels = [(name, x[rows]) for name, x in self._row_labels] if self.may_have_totals else None
            place = partial(self._place, start)
            chunk = partial(Chunk, sliced, count, place, marks, self.sheet_rows is None, not start, labels)
            yield Piece(chunk, count / size)

    def _place(self, start: int, row: int) -> str:
        return f"{self.label}, row {self.sheet_rows[start + row] if self.sheet_rows else start + row + 1}"


def label_text(cells: Any) -> Any | None:
    """A column as plain Arrow text, or None if it is of another type."""
    if isinstance(cells, np.ndarray):
        return None
    import pyarrow as pa

    from exactreg.readers.cells import arrow

    cells = arrow.whole(cells.as_written if isinstance(cells, MixedCells) else cells)
    if pa.types.is_dictionary(cells.type):
        cells = arrow.whole(cells.dictionary).take(cells.indices)
    return cells if arrow.is_text(cells.type) else None


def text_marks(arrays: Mapping[str, Any], as_text: Collection[str], decimal: Mark | None) -> dict[str, Mark]:
    """The decimal mark of each column of text. Cells that are numbers already have none."""
    heads = {}
    for name, cells in arrays.items():
        if not isinstance(cells, np.ndarray):
            from exactreg.readers.cells import arrow

            text = cells.for_numbers if isinstance(cells, MixedCells) else cells
            if arrow.is_text(text.type):
                heads[name] = [cell or "" for cell in text[:HEAD_ROWS].to_pylist()]
    if decimal or not heads:
        return dict.fromkeys(heads, decimal or ".")
    return decimal_marks(heads, as_text)


def from_object(data: Any, decimal: Mark | None = None) -> Columns:
    table = partial(Columns, "the data", decimal=decimal)
    if isinstance(data, Mapping):
        return table(list(data), list(data.values()), may_have_totals=False)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return table(data.dtype.names, [data[name] for name in data.dtype.names], may_have_totals=False)
    if hasattr(type(data), "iloc") and hasattr(data, "columns"):
        named = list(data.items())
        return table([name for name, _ in named], [series for _, series in named], index=data.index)
    if hasattr(data, "get_columns"):
        return table(data.columns, data.get_columns())
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        import pyarrow as pa

        arrow_table = pa.table(data)
        return table(arrow_table.column_names, arrow_table.columns)
    if isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        names = list(dict.fromkeys(name for row in data for name in row))
        return table(names, [[row.get(name) for row in data] for name in names])
    raise InputError(
        f"data of type {type(data).__name__} cannot be read. Give a path, a dict of columns, or a pandas, "
        "polars or Arrow table; for arrays, use fit_xy(X, y)."
    )


def _as_ones_and_zeros(cells: Any) -> Any:
    """X is a design matrix, so its booleans are dummies that were made already, and not factors."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu":
        return cells
    kind = str(getattr(cells, "dtype", getattr(cells, "type", ""))).casefold()
    if kind == "bool" and hasattr(cells, "astype"):
        return cells.astype(np.int8)
    if kind.startswith(("bool", "object")):
        values = cells.to_pylist() if hasattr(cells, "to_pylist") else list(cells)
        if kind != "object" or any(isinstance(x, bool | np.bool_) for x in values):
            return [int(x) if isinstance(x, bool | np.bool_) else x for x in values]
    return cells


@lru_cache(maxsize=8)
def _predictor_names(count: int) -> tuple[str, ...]:
    limits.COLUMNS.check(count, "X", f"{count} columns")
    return tuple(f"x{j + 1}" for j in range(count))


def from_arrays(predictors: Any, others: Mapping[str, Any]) -> Columns:
    if hasattr(predictors, "columns"):
        columns = from_object(predictors).columns
    else:
        matrix = predictors if isinstance(predictors, np.ndarray) else np.array(predictors, dtype=object)
        matrix = np.asarray(matrix) if isinstance(matrix, np.matrix) else matrix
        if matrix.ndim not in (1, 2):
            raise InputError(f"X has {matrix.ndim} dimensions. Give one row per observation.")
        columns = list(matrix.T) if matrix.ndim == 2 else [matrix]
    names = [*_predictor_names(len(columns)), *others]
    columns = list(map(_as_ones_and_zeros, columns))
    return Columns("the data", names, [*columns, *others.values()], may_have_totals=False)
