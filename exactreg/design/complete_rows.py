"""The rows of a chunk that a model can use, with their cells read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, reduce

import numpy as np
from flint import fmpq

from exactreg import limits
from exactreg.design.expressions import Key, column_node
from exactreg.errors import InputError, quoted
from exactreg.readers.cells.column import PLAIN_NUMBER, Labels
from exactreg.readers.cells.identifiers import Identifiers
from exactreg.values.grammar import parse_number
from exactreg.values.limbs import Indices, LimbColumn, Mask, Rows, TooWide, take_into_one_array
from exactreg.values.scattered import Numbers, Scattered

_FEW_ROWS = 2048


def column_of(values: Sequence[fmpq], codes: Indices) -> LimbColumn:
    """Row r is values[codes[r]]."""
    signs = np.array([int(value > 0) - int(value < 0) for value in values])
    sizes = [abs(value) or fmpq(1) for value in values]
    return Scattered(LimbColumn.from_integers(signs[codes]), codes, sizes).vector()


@lru_cache(maxsize=4)
def every_row(size: int) -> Indices:
    """0, 1, 2, ... Chunks of one size share the array."""
    rows = np.arange(size)
    rows.flags.writeable = False
    return rows


def any_of(masks: Iterable[Mask | None]) -> Mask | None:
    present = [mask for mask in masks if mask is not None]
    return reduce(np.logical_or, present) if present else None


@dataclass(slots=True)
class Batch:
    columns: dict[Key, Numbers | Labels]
    rows: Indices
    """Their positions in the chunk."""
    place: Callable[[int], str]
    groups: dict[str, Identifiers | Labels] = field(default_factory=dict)
    """The columns of absorbed effects and of clusters, which may have any number of levels."""
    ones: LimbColumn | None = None
    """The constant column, if it was made beside the others."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Rows) -> Batch:
        ones, together = None, {}
        if not isinstance(rows, slice) and len(rows) > _FEW_ROWS:
            plain = {key: cells for key, cells in self.columns.items() if isinstance(cells, LimbColumn)}
            ones, *taken = take_into_one_array(list(plain.values()), rows)
            together = dict(zip(plain, taken, strict=True))
        columns = {key: together[key] if key in together else x.take(rows) for key, x in self.columns.items()}
        groups = {name: cells.take(rows) for name, cells in self.groups.items()}
        return Batch(columns, self.rows[rows], self.place, groups, ones)

    def refusal(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.place(int(self.rows[row]))}: {cause}")

    def numbers(self, name: str) -> LimbColumn:
        cells = self.columns[name, False]
        if isinstance(cells, LimbColumn):
            return cells
        if isinstance(cells, Labels):
            return self._levels_as_numbers(name, cells)
        try:
            self.columns[name, False] = vector = cells.vector()
        except TooWide:
            raise limits.COLUMN_DIGITS.refusal(self.place(int(self.rows[0])), name) from None
        return vector

    def _levels_as_numbers(self, name: str, cells: Labels) -> LimbColumn:
        """Where a number is needed, True is 1 and False is 0, and a category such as 4 is that number."""
        values = [fmpq(0)] * len(cells.levels)
        for code in np.flatnonzero(np.bincount(cells.codes)).tolist():
            level = cells.levels[code]
            if PLAIN_NUMBER.fullmatch(level):
                values[code] = parse_number(level, name)
            elif level.casefold() == "true":
                values[code] = fmpq(1)
            # A choice of `ifelse` that a row does not take may be missing.
            elif level.casefold() not in ("false", "") and level != "NA":
                raise self.refusal(
                    int((cells.codes == code).argmax()),
                    f"column {quoted(name)} holds text, such as {quoted(level)}, where numbers are needed. "
                    f"A comparison gives 1 and 0, as in I({column_node(name).text} == {quoted(level)}).",
                )
        return column_of(values, cells.codes)

    def by_magnitude(self) -> list[Batch]:
        """Rows with an outlier in magnitude apart from the rest, which they would otherwise widen."""
        far = any_of(cells.outliers() for cells in self.columns.values() if isinstance(cells, Scattered))
        if far is None or not 0 < far.mean() < 0.5:
            return [self]
        return [self.take(np.flatnonzero(~far)), self.take(np.flatnonzero(far))]
