"""Which of two things comes first in a document."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from exactreg.audit.documents.content import Content, Place
from exactreg.audit.figures.printed_model import PrintedModel


class Position(NamedTuple):
    part: int
    """Each cell of a notebook, and each included file, counts its lines anew."""
    page: int
    line: int


class ReadingOrder:
    def __init__(self, contents: Sequence[Content]) -> None:
        self._parts = {name: i for i, name in enumerate(dict.fromkeys(each.place.file for each in contents))}

    def of_place(self, place: Place, lines_below: int = 0) -> Position:
        line = place.line + lines_below if place.line else 0
        return Position(self._parts.get(place.file, 0), place.page or 0, line)

    def of_model(self, model: PrintedModel) -> Position:
        """Where the model's first figure stands. The model's own place may be that of the text above it."""
        origins = (entry.printed.origin for entry in model.entries)
        return self.of_place(next((origin.place for origin in origins if origin), model.place))
