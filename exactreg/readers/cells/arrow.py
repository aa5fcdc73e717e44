"""Converting between Arrow and numpy through their buffers.

pyarrow's own way imports pandas, which is slow.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from exactreg.readers.cells.column import BadCell, ReadCells, sorted_levels
from exactreg.values.limbs import Indices, Mask

Bytes: TypeAlias = NDArray[np.uint8]
Counts: TypeAlias = NDArray[np.int32]
"""Positions in a column's text and numbers of characters, in the type that Arrow has for them."""

# A type's own to_pandas_dtype() fails in older versions of pyarrow unless pandas is installed.
_NUMPY_TYPES = {
    pa.from_numpy_dtype(dtype): dtype
    for dtype in map(np.dtype, ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"))
}


def _bits(buffer: Any, array: Any) -> Mask:
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(np.bool_)


def nulls(array: Any) -> Mask | None:
    return ~_bits(array.buffers()[0], array) if array.null_count else None


def values(array: Any) -> NDArray[Any]:
    """Numbers or booleans. The value in the place of a null is arbitrary."""
    if pa.types.is_boolean(array.type):
        return _bits(array.buffers()[1], array)
    dtype = _NUMPY_TYPES[array.type]
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def to_numpy(array: Any) -> NDArray[Any]:
    """A null becomes NaN among floats, and zero or False otherwise."""
    cells, missing = values(array), nulls(array)
    if missing is None:
        return cells
    return np.where(missing, cells.dtype.type(np.nan if cells.dtype.kind == "f" else 0), cells)


def from_numpy(cells: NDArray[Any]) -> Any:
    data = pa.py_buffer(np.ascontiguousarray(cells))
    return pa.Array.from_buffers(pa.from_numpy_dtype(cells.dtype), len(cells), [None, data])


def from_strings(cells: Sequence[str]) -> Any:
    text = "".join(cells)
    parts = cells if text.isascii() else [cell.encode(errors="replace") for cell in cells]
    bounds = np.zeros(len(cells) + 1, np.intp)
    np.cumsum(np.fromiter(map(len, parts), np.intp, len(cells)), out=bounds[1:])
    return from_characters(text.encode(errors="replace"), bounds)


def from_characters(text: bytes, bounds: Indices | Counts) -> Any:
    buffers = [None, pa.py_buffer(bounds.astype(np.int32)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, buffers)


def _bounds(strings: Any) -> Counts:
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, strings.offset * 4)


def character_codes(strings: Any) -> Bytes:
    """All the cells of a string array, run together, without a copy."""
    bounds = _bounds(strings)
    return np.frombuffer(strings.buffers()[2] or b"", np.uint8)[bounds[0] : bounds[-1]]


def characters(strings: Any) -> bytes:
    return character_codes(strings).tobytes()


def offsets(strings: Any) -> Counts:
    """Where each cell begins in `characters`, and where the last one ends."""
    bounds = _bounds(strings)
    return bounds - int(bounds[0])


def without(strings: Any, character: bytes) -> Any:
    """The cells with one character removed, faster than by Arrow. The array must have no nulls."""
    text, bounds = characters(strings), offsets(strings)
    before = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(character)).searchsorted(bounds)
    return from_characters(text.replace(character, b""), bounds - before)


def refuse(cells: Any, bad: Mask, fault: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise BadCell(row, cells[row].as_py(), fault)


def whole(cells: Any) -> Any:
    """In one piece, with text in the one layout that the other functions take."""
    if isinstance(cells, ReadCells):
        return cells.text()
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    if pa.types.is_large_string(cells.type) or pa.types.is_string_view(cells.type):
        return cells.cast(pa.string())
    return cells


def is_numeric(cells: Any) -> bool:
    kind = cells.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def checked(cells: Any) -> Any:
    """Refuse lists, bytes and other types that are neither numbers nor levels."""
    kind = cells.type
    is_odd = pa.types.is_nested(kind) or re.match("(large_|fixed_size_)?binary|extension", str(kind))
    if is_odd and len(cells):
        raise BadCell(
            0, str(cells[0]), f"is of type {kind}. Convert the column to numbers, or to text for a factor."
        )
    return cells


def with_sorted_categories(cells: Any) -> Any:
    """For a categorical of polars, whose categories are in the order of their first use."""
    import pyarrow.compute as pc

    cells = whole(cells)
    if not pa.types.is_dictionary(cells.type):
        return cells
    text = whole(cells.dictionary).take(cells.indices)
    levels = from_strings(sorted_levels(text.unique().drop_null().to_pylist()))
    return pa.DictionaryArray.from_arrays(pc.index_in(text, levels), levels)
