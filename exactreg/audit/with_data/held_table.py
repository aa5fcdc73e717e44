"""A small table that is parsed once, for the many fits that matching a document tries."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from exactreg.errors import InputError
from exactreg.readers.table import Chunk, DataSource, Piece

_PLAIN_READS = 8
"""Parsing every column costs more than a few reads of the columns that are needed."""


class HeldTable(DataSource):
    """A table that comes in several pieces is too large to hold, and is read anew each time."""

    def __init__(self, table: DataSource) -> None:
        self.table, self.label, self.names = table, table.label, table.names
        self._reads = 0
        self._whole: dict[bool, Chunk | None] = {}

    def advice_on_names(self) -> str:
        return self.table.advice_on_names()

    def whole(self, *, as_text: bool = False) -> Chunk | None:
        """All the columns that have names of their own."""
        if as_text not in self._whole:
            names = [name for name in self.names if name and len(self.find(name)) == 1]
            self._whole[as_text] = None
            with suppress(InputError):
                pieces = self.table.pieces(names, names if as_text else ())
                if (first := next(pieces, None)) and next(pieces, None) is None:
                    self._whole[as_text] = first.load()
        return self._whole[as_text]

    def pieces(self, columns: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Piece]:
        self._reads += 1
        numbers = self.whole() if self._reads > _PLAIN_READS else None
        texts = self.whole(as_text=True) if numbers and as_text else numbers
        if not (numbers and texts and set(columns) <= set(numbers.columns)):
            return self.table.pieces(columns, as_text)
        cells = {name: (texts if name in as_text else numbers).columns[name] for name in columns}
        return iter([Piece(lambda: replace(numbers, columns=dict(cells)), 1.0)])
