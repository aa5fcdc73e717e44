"""What every source of rows offers: named columns, in pieces that can be loaded on any core."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from exactreg.errors import InputError, listed, quoted, suggestion
from exactreg.readers.cells.column import MixedCells, ReadCells
from exactreg.readers.cells.labels import tidy
from exactreg.values.grammar import Mark, is_number
from exactreg.values.limbs import Indices
from exactreg.values.precision import computed_once


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    sheet: str | int | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    expected: tuple[str, ...] = ()
    """Names that the header should hold. They help to tell the header from a title above it."""


@dataclass
class Chunk:
    """Some consecutive rows, as the source holds them."""

    columns: dict[str, Any]
    """Numpy arrays of numbers with NaN for missing, Arrow arrays, `MixedCells`, or `ReadCells`."""
    size: int
    place: Callable[[int], str]
    """Where a row of this chunk stands in its source, for a message."""
    marks: Mapping[str, Mark] = field(default_factory=dict)
    has_nulls: bool = True
    """Whether the source has a missing value of its own. In a text file or a sheet, words stand for it."""
    starts_file: bool = False
    row_labels: Sequence[tuple[str, Any]] | None = None
    """The name and the Arrow text of those leading columns that could label a row "Total".

    None for arrays, in which no row is suspected of being a total.
    """

    def take(self, rows: Indices, names: Iterable[str] | None = None) -> Chunk:
        """Just these rows; of all columns, unless some are named."""
        columns = {name: _take_cells(self.columns[name], rows) for name in names or self.columns}
        labels = None
        if self.row_labels is not None and names is None:
            labels = [(name, _take_cells(cells, rows)) for name, cells in self.row_labels]
        place = partial(_place_of_taken, self.place, rows)
        return replace(self, columns=columns, size=len(rows), place=place, row_labels=labels)


def _take_cells(cells: Any, rows: Indices) -> Any:
    if isinstance(cells, np.ndarray):
        return cells[rows]
    if isinstance(cells, MixedCells):
        doubles = None if cells.doubles is None else cells.doubles[rows]
        return MixedCells(_take_cells(cells.as_written, rows), _take_cells(cells.for_numbers, rows), doubles)
    if isinstance(cells, ReadCells):
        missing = None if cells.missing is None else cells.missing[rows]
        return ReadCells(
            cells.numbers.take(rows), missing, cells.digit_bits[rows], lambda: _take_cells(cells.text(), rows)
        )
    from exactreg.readers.cells import arrow

    return arrow.whole(cells).take(arrow.from_numpy(rows))


def _place_of_taken(place: Callable[[int], str], rows: Indices, row: int) -> str:
    return place(int(rows[row]))


class Piece(NamedTuple):
    load: Callable[[], Chunk]
    share: float
    """About what part of the table this is."""


def clean_name(name: object) -> str:
    text = str(name)
    return text if text.isascii() and text.isprintable() and " " not in text else tidy(text)


def chunk_rows(columns: int) -> int:
    """Enough rows that numpy's overhead vanishes, few enough that a chunk stays in the cache."""
    return max(1 << 13, min(1 << 17, (1 << 21) // max(1, columns)))


@contextmanager
def damage_reported(label: str) -> Iterator[None]:
    """Each library has exceptions of its own for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{label} cannot be read: {quoted(error, 200)}. Check that it is whole, and of its named type."
        ) from None


class DataSource:
    label: str
    names: Sequence[str]
    """An unnamed column, such as a saved index, has the name ""."""
    variable_labels: Mapping[str, str] = MappingProxyType({})
    """The column that each label of a Stata, SPSS or SAS file describes."""

    def pieces(self, columns: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Piece]:
        """The rows in order. Columns in `as_text` keep their spelling, where the source has one."""
        raise NotImplementedError

    def shards(self) -> Sequence[DataSource | Callable[[], DataSource]]:
        """The parts that a cluster's workers can open and read on their own."""
        return [self]

    @computed_once
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(name, []).append(position)
        return positions

    def find(self, name: str) -> list[int]:
        """The columns of that name, or failing that, of that name in another letter case."""
        wanted = name if name in self._positions else clean_name(name)
        return self._positions.get(wanted) or [
            position for position, own in enumerate(self.names) if own.casefold() == wanted.casefold()
        ]

    def advice_on_names(self) -> str:
        """What else may be the cause when a column is not found."""
        if all(map(is_number, filter(None, self.names))):
            return " If it has no header, add a first row that names its columns."
        return ""

    def position(self, name: str) -> int:
        found = self._positions.get(name) or self.find(name)
        if len(found) > 1:
            places = " and ".join(str(position + 1) for position in found[:5])
            raise InputError(
                f"{self.label}: {quoted(name)} is the name of columns {places}. Rename all but one."
            )
        if not found:
            known = [own for own in self.names if own]
            raise InputError(
                f"{self.label} has no column {quoted(name)}.{suggestion(name, known)} "
                f"Its columns are: {listed(known)}.{self.advice_on_names()}"
            )
        return found[0]


class Shards(DataSource):
    """Several files with the same columns, opened one at a time."""

    def __init__(self, label: str, openers: Sequence[Callable[[], DataSource]]) -> None:
        self.label, self.openers = label, openers
        self.names = openers[0]().names

    def pieces(self, columns: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Piece]:
        for opener in self.openers:
            for load, share in opener().pieces(columns, as_text):
                yield Piece(load, share / len(self.openers))

    def shards(self) -> Sequence[Callable[[], DataSource]]:
        return self.openers
