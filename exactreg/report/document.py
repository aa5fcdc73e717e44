"""The document that every result turns itself into, and that every format renders."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from exactreg.phrases import Phrase

Inline: TypeAlias = "str | Phrase"
"""A string is shown as it stands, whatever it holds. A phrase is translated first."""


class Heading(NamedTuple):
    text: Inline
    level: int = 1


class Paragraph(NamedTuple):
    text: Inline


class Notes(NamedTuple):
    """A list of remarks. An empty one shows nothing."""

    items: Sequence[Inline]


class Table(NamedTuple):
    header: Sequence[Inline]
    """May be empty."""
    rows: Sequence[Sequence[Inline]]
    align: str = ""
    """A letter per column: l(eft), r(ight) or d(ecimal point). By default, labels and then numbers."""

    @property
    def alignment(self) -> str:
        width = len(self.header or (self.rows[0] if self.rows else ()))
        return self.align or "l" + "d" * (width - 1)


class Equation(NamedTuple):
    """A fitted equation: the response, and each coefficient's text with its term ("" for the constant)."""

    response: str
    terms: Sequence[tuple[str, str]]


class Point(NamedTuple):
    x: float
    y: float
    label: str = ""
    marked: bool = False


class Scatter(NamedTuple):
    """A picture. Formats without pictures pass over it, so it never holds what the text does not."""

    title: Inline
    x_label: Inline
    y_label: Inline
    points: Sequence[Point]
    reference: Literal["diagonal", "zero"] | None = None


class Bars(NamedTuple):
    """A picture: a horizontal bar for each label, its length, and whether it is marked."""

    title: Inline
    axis: Inline
    bars: Sequence[tuple[str, float, bool]]


Block: TypeAlias = "Heading | Paragraph | Notes | Table | Equation | Scatter | Bars"


class Document(NamedTuple):
    title: Inline | None
    blocks: Sequence[Block]
    subtitle: Inline | None = None
