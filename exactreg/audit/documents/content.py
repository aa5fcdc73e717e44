"""What every format is read into: grids of cells and the passages of text around them, in reading order."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias


class Place(NamedTuple):
    """Where something stands: on a page of a PDF, or on a line of a text file. All count from 1."""

    file: str
    page: int | None = None
    line: int | None = None
    table: int | None = None
    paragraph: int | None = None
    """A Word file has neither pages nor lines, so its tables and its paragraphs are counted."""


class GridCell(NamedTuple):
    text: str
    """As printed, stars and brackets included, without markup. A line break in the cell is a newline."""
    column: int
    """The first column that it covers, from 0."""
    columns: int = 1
    """How many columns it spans."""
    rows: int = 1
    """How many rows it spans. It is listed in the first of them alone."""
    marks: str = ""
    """Footnote letters that were raised above the line, which are not part of `text`."""
    is_doubtful: bool = False
    """Some glyph could not be identified, so that a sign or a digit may have been misread."""


class GridRow(NamedTuple):
    cells: tuple[GridCell, ...]
    """From left to right. Empty cells may be left out."""
    place: Place


class CellGrid(NamedTuple):
    """A table whose cells are known, with the caption above it and the notes below."""

    rows: tuple[GridRow, ...]
    place: Place
    caption: str = ""
    notes: str = ""


class Passage(NamedTuple):
    """Running text, or lines whose spacing matters, such as a program's output."""

    text: str
    place: Place
    is_preformatted: bool = False
    """Line breaks, tabs and runs of spaces are as printed, and line i stands at `place.line + i`.

    In a PDF, a line that begins another page begins with a form feed.
    """
    unreadable: Literal["page", "table", "file"] | None = None
    """It marks a scanned page, a table that is a picture, or an included file that was not found."""
    is_code: bool = False
    """The source of a notebook's cell. It tells how a model was fitted, and holds no results."""


Content: TypeAlias = "CellGrid | Passage"
DOUBTFUL_GLYPH = "\ufffd"
"""Stands in a passage or a cell for a glyph that could not be identified."""
