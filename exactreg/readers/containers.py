"""From any column that Python may hold to the cells of a chunk: numpy numbers, Arrow, or `MixedCells`."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Mapping
from datetime import date, time
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np

from exactreg import limits
from exactreg.errors import InputError, quoted
from exactreg.readers.cells.column import FALSE_AND_TRUE, TYPED_DIGITS, MixedCells, number_as_level

Place = Callable[[], str]
"""Names the column, for a message."""


@cache
def class_has(kind: type, attribute: str) -> bool:
    """Tells the libraries' columns apart without importing them. polars is slow to find that it lacks one."""
    return hasattr(kind, attribute)


def _is_polars_doubles(cells: Any) -> bool:
    kind: type = type(cells)
    return class_has(kind, "has_nulls") and type(cells.dtype).__name__ == "Float64"


def may_hold_text(cells: Any) -> bool:
    """False where the column's type rules it out, which spares converting it."""
    if cells is None or _is_polars_doubles(cells):
        return False
    if isinstance(cells, tuple | list):
        return str in set(map(type, cells))
    if hasattr(dtype := getattr(cells, "dtype", None), "kind"):
        return dtype.kind in "OUST" and getattr(cells, "nlevels", 1) == 1  # type: ignore[union-attr]
    kind = str(dtype or getattr(cells, "type", "string")).casefold()
    return any(word in kind for word in ("string", "categorical", "enum"))


def is_plain_array(cells: Any) -> bool:
    """Whether it is a numpy array of doubles, which a chunk takes as it is."""
    return type(cells) is np.ndarray and cells.ndim == 1 and cells.dtype.char == "d"


def as_cells(cells: Any, place: Place) -> Any:
    if isinstance(cells, MixedCells):
        return cells
    if type(cells) is not np.ndarray:
        kind: type = type(cells)
        if _is_polars_doubles(cells):
            return cells.to_numpy()  # Its nulls become NaN.
        if class_has(kind, "iloc") or class_has(kind, "nlevels"):
            if cells.ndim == 1 and not isinstance(cells.dtype, np.dtype) and not hasattr(cells, "sparse"):
                return _from_pandas_extension(cells.array, place)
            cells = cells.to_numpy()
        elif hasattr(cells, "codes") and hasattr(cells, "categories"):
            return _from_pandas_extension(cells, place)
        elif hasattr(cells, "__arrow_c_stream__") or hasattr(cells, "__arrow_c_array__"):
            return _as_arrow(cells, place)
        if isinstance(cells, np.ma.MaskedArray):
            cells = cells.filled(np.nan) if cells.dtype.kind == "f" else cells.tolist()
    if isinstance(cells, np.ndarray):
        cells = np.asarray(cells[:, 0] if cells.ndim == 2 and cells.shape[1] == 1 else cells)
        if cells.ndim != 1:
            raise InputError(f"{place()} has the shape {cells.shape}. A column has one dimension.")
        if cells.dtype.kind in "iub" or (cells.dtype.kind == "f" and cells.dtype.itemsize <= 8):
            return cells
        if cells.dtype.kind == "M":
            return _from_datetimes(cells, place)
        if cells.dtype.kind not in "OUST":
            raise _odd_type(cells, place)
        cells = cells.tolist()
    if isinstance(cells, str | bytes | Mapping | set | frozenset) or not hasattr(cells, "__iter__"):
        cells = [cells]
    return _from_objects(list(cells), place)


def _from_datetimes(cells: Any, place: Place) -> Any:
    import pyarrow as pa

    is_coarse = np.datetime_data(cells.dtype)[0] in ("Y", "M", "W", "h", "m")
    try:
        return pa.array(cells.astype("datetime64[s]") if is_coarse else cells, from_pandas=True)
    except pa.ArrowException:
        raise _odd_type(cells, place) from None


def _from_pandas_extension(cells: Any, place: Place) -> Any:
    """pandas 2 does not offer Arrow's interface, so its types are recognised one by one."""
    import pyarrow as pa

    if hasattr(cells, "categories"):
        levels = cells.categories
        values = levels.to_numpy() if levels.dtype.kind in "iufb" else list(map(_category_name, levels))
        return pa.DictionaryArray.from_arrays(pa.array(cells.codes, mask=cells.codes < 0), pa.array(values))
    if cells.dtype.name.startswith("period"):
        return _from_datetimes(cells.to_timestamp().to_numpy(), place)
    try:
        return pa.array(cells)
    except pa.ArrowException:
        raise _odd_type(cells, place) from None


def _category_name(level: object) -> str:
    return str(level).removesuffix(" 00:00:00")


def _as_arrow(cells: Any, place: Place) -> Any:
    import pyarrow as pa

    from exactreg.readers.cells import arrow

    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    try:
        converted = pa.chunked_array(cells)
    except pa.ArrowException:
        raise _odd_type(cells, place) from None
    is_unordered = str(getattr(cells, "dtype", "")).startswith("Categorical")
    return arrow.with_sorted_categories(converted) if is_unordered else converted


def _odd_type(cells: Any, place: Place) -> InputError:
    kind = getattr(cells, "dtype", type(cells).__name__)
    return InputError(f"{place()} is of type {kind}. Convert it to ordinary numbers or text.")


def _from_objects(cells: list[Any], place: Place) -> Any:
    kinds = set(map(type, cells))
    if kinds and kinds <= {bool, np.bool_}:
        return np.array(cells, dtype=np.bool_)
    if kinds <= {int, bool} and all(abs(cell) < 2**63 for cell in cells):
        return np.array(cells, dtype=np.int64)
    if kinds == {np.float32}:
        return np.array(cells)
    if kinds <= {float, np.float64}:
        return np.array(cells, dtype=np.float64)
    from exactreg.readers.cells import arrow

    if kinds == {str}:
        return arrow.from_strings(cells)
    if kinds & {bool, np.bool_} and all(isinstance(x, bool | np.bool_ | str) or _is_absent(x) for x in cells):
        words = [FALSE_AND_TRUE[int(x)] if isinstance(x, bool | np.bool_) else x for x in cells]
        return arrow.from_strings([_as_written(word, place) for word in words])
    doubles = None
    if any(issubclass(kind, float | int) for kind in kinds) and None not in (
        floats := list(map(_as_float, cells))
    ):
        doubles = np.array(floats, dtype=np.float64)
        others = [cells[row] for row in np.flatnonzero(np.isnan(doubles)).tolist()]
        if all(map(_is_absent, others)):
            return doubles
        if len(others) == len(cells):
            return arrow.from_strings([_as_written(cell, place) for cell in cells])
    written = [_as_written(cell, place) for cell in cells]
    for_numbers = list(map(_without_a_mark, cells, written))
    return MixedCells(arrow.from_strings(written), arrow.from_strings(for_numbers), doubles)


def _is_absent(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell
    if isinstance(cell, float | np.floating):
        return math.isnan(cell)
    if isinstance(cell, Decimal):
        return cell.is_nan()
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def _as_float(cell: Any) -> float | None:
    """NaN for text or a gap, and None for a cell that a double would not hold as it stands."""
    if isinstance(cell, float):
        return cell
    if isinstance(cell, str) or _is_absent(cell):
        return math.nan
    is_short = isinstance(cell, numbers.Integral) and abs(int(cell)) < 10**TYPED_DIGITS
    return float(cell) if is_short else None


def _as_written(cell: Any, place: Place) -> str:
    if isinstance(cell, str):
        return cell
    if _is_absent(cell):
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if isinstance(cell, numbers.Rational):
        numerator, denominator = int(cell.numerator), int(cell.denominator)
        if max(abs(numerator), denominator) >= 10**limits.CELL_DIGITS.most:
            raise limits.CELL_DIGITS.refusal(place(), f"{Decimal(numerator):.3e}")
        return f"{numerator}/{denominator}" if denominator != 1 else str(numerator)
    if isinstance(cell, float | np.floating):
        return number_as_level(cell) if 1e-20 < abs(float(cell)) < 1e20 or not cell else str(cell)
    if isinstance(cell, Decimal | date | time):
        return str(cell).removesuffix(" 00:00:00")
    raise InputError(
        f"{place()} holds {quoted(cell)}, of type {type(cell).__name__}. Convert it to a number or text."
    )


def _without_a_mark(cell: Any, written: str) -> str:
    """A cell that is a number already, spelled so that it is that number and nothing else."""
    if isinstance(cell, str | bytes | date | time):
        return written
    if "/" in written:
        return written if written.startswith("-") else "+" + written  # With a sign, 3/15 is no date.
    mantissa, _, exponent = written.lower().partition("e")
    whole, point, fraction = mantissa.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}" if point else written
