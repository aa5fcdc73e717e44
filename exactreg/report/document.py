"""The document that every result turns itself into, and that every format renders."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from exactreg.phrases import Phrase
from exactreg.report.maths import Math

Inline: TypeAlias = "str | Phrase | Math"
"""A string is shown as it stands, whatever it holds. A phrase is translated first, and may hold maths."""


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


class Line(NamedTuple):
    """A chain such as `left = formula ≈ numbers ≈ result`."""

    left: Math
    sides: Sequence[tuple[str, Math]]
    """Each relation, and what stands to its right."""
    remark: Inline = ""


class Working(NamedTuple):
    """Lines of mathematics under a name, aligned at their first relations."""

    name: Inline
    lines: Sequence[Line]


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


class Arrow(NamedTuple):
    source: str
    text: str
    weight: float
    """From -1 to 1, or a little beyond: it sets the thickness and the colour."""


class PathDiagram(NamedTuple):
    """A picture: arrows from the causes and the residual to the effect, and arcs between causes."""

    title: Inline
    effect: str
    causes: Sequence[Arrow]
    residual: Arrow
    arcs: Sequence[tuple[int, int, str]] = ()
    """The positions of two causes, and the text on the arc between them."""


Picture = Scatter | Bars | PathDiagram
Block: TypeAlias = "Heading | Paragraph | Notes | Table | Equation | Working | Picture"


class Document(NamedTuple):
    title: Inline | None
    blocks: Sequence[Block]
    subtitle: Inline | None = None
