"""Columns that name groups by whole numbers, such as a firm's. They are read without making any text."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactreg.readers.cells.column import MixedCells
from exactreg.values.limbs import Mask, Rows

WHOLE_IDENTIFIER = re.compile("0|[1-9][0-9]{0,17}")
"""Text that names the same group as the number that it spells."""
_LARGEST = 10**18


@dataclass(slots=True)
class Identifiers:
    numbers: NDArray[Any]
    """A copy of the cells, in the narrowest integers that hold them."""

    def take(self, rows: Rows) -> Identifiers:
        return Identifiers(self.numbers[rows])


def whole_identifiers(cells: Any, *, has_nulls: bool) -> tuple[Identifiers, Mask | None] | None:
    """The cells and which of them are missing, or None unless all are whole numbers from 0 up."""
    missing = None
    if isinstance(cells, MixedCells):
        return None
    if not isinstance(cells, np.ndarray):
        from exactreg.readers.cells import arrow

        cells = arrow.whole(cells)
        if arrow.is_text(cells.type):
            return _from_text(cells, has_nulls=has_nulls)
        if not arrow.is_numeric(cells):
            return None
        cells, missing = arrow.to_numpy(cells), arrow.nulls(cells)
    if cells.dtype.kind == "f":
        missing = np.isnan(cells)
        cells = np.where(missing, 0, cells)
        if (cells != np.rint(cells)).any() or cells.max() > 2**53:
            return None
    if cells.dtype.kind not in "iuf" or cells.min() < 0 or (largest := int(cells.max())) >= _LARGEST:
        return None
    return Identifiers(cells.astype(np.min_scalar_type(-largest - 1))), missing


def _from_text(cells: Any, *, has_nulls: bool) -> tuple[Identifiers, Mask | None] | None:
    import pyarrow as pa
    import pyarrow.compute as pc

    from exactreg.readers.cells import arrow

    text = arrow.characters(cells)
    if text[:100].translate(None, b"0123456789NA") or text.translate(None, b"0123456789NA"):
        return None
    is_gap = pc.is_in(cells, arrow.from_strings([""] if has_nulls else ["", "NA"]))
    cells = pc.if_else(is_gap, pa.nulls(len(cells), pa.string()), cells)
    missing, bounds = arrow.nulls(cells), arrow.offsets(cells)
    try:
        numbers = arrow.to_numpy(cells.cast(pa.int64()))
    except pa.ArrowInvalid:
        return None
    # With a leading zero, as in 007, the text is longer than its number needs, and names another group.
    digits = np.searchsorted(10 ** np.arange(1, 19), numbers, side="right") + 1
    is_canonical = digits == np.diff(bounds)
    if numbers.max() >= _LARGEST or not (is_canonical if missing is None else is_canonical | missing).all():
        return None
    return Identifiers(numbers), missing
