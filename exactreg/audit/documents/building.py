"""What all readers share: placing cells that span rows and columns, and finding captions and notes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from exactreg.audit.documents import limits
from exactreg.audit.documents.content import (
    DOUBTFUL_GLYPH,
    CellGrid,
    Content,
    GridCell,
    GridRow,
    Passage,
    Place,
)
from exactreg.audit.documents.scripts import spelled
from exactreg.audit.documents.tidying import tidied

CAPTION = re.compile(
    r"[ *_]{0,3}(?:(?:Supplementa\w+|Appendix|Online|Web|Extended Data|[SA]\d+) )?"
    r"(?:e?Table|TABLE|T ?A ?B ?L ?E|Tab\.|Tabelle|Tableau|Tab[e]?la|Tabel|Cuadro|Exhibit|附?续?表) ?"
    r"(?:[A-Z]{0,2}[-. ]?[0-9]+(?:[-.][0-9]+)*[a-zA-Z]?|[IVX]+\b|[A-Z]\b|[一二三四五六七八九十]+|(?=[.:]))"
)
NOTE = re.compile(
    r"\s*(?:[*†‡§¶#^+⁰¹²³⁴-⁹]|\(?[a-h][.)]? ?[A-Z]"
    r"|(?:Notes?|NOTES?|Sources?|Abbreviations?|Legend|Signif\w*)\b|注|说明"
    r"|.{0,80}(?:in (?:parenthes|brackets)|括号)|(?:Adj\w*\.? )?R ?[²2] ?=|[pP] ?[<≤]|(?:OR|CI|SE|B|β)[,:= ])"
)
_MENTION = re.compile(r"[)\],;]| (?:also |below |above )?(?:[a-z]+s|and|is|in|we|for|of)\b")
_LONGEST_TITLE = 300


class SourceCell(NamedTuple):
    """A cell as a format lists it: after its left neighbour, wherever that is."""

    text: str
    columns: int = 1
    rows: int = 1


def span_of(attribute: str | None) -> int:
    """A count of rows or columns from an attribute. Like a browser, this takes anything odd for 1."""
    digits = re.match(r"\s*([0-9]{1,9})", attribute or "")
    return max(1, int(digits[1])) if digits else 1


def running_text(text: str) -> str:
    return " ".join(spelled(text).split())


def make_cell(text: str, column: int, columns: int = 1, rows: int = 1) -> GridCell:
    marks: list[str] = []
    lines = (" ".join(line.split()) for line in spelled(text, marks).split("\n"))
    plain = "\n".join(line for line in lines if line)
    return GridCell(plain, column, columns, rows, ",".join(marks), DOUBTFUL_GLYPH in plain)


def lay_out(source_rows: list[tuple[list[SourceCell], Place]]) -> tuple[GridRow, ...]:
    """Gives each cell its column as HTML does: the next one that no cell from a row above still covers."""
    rows = []
    covering: dict[int, tuple[int, int]] = {}  # A first column: the column and the row after the cell.
    for number, (source_cells, place) in enumerate(source_rows):
        cells = []
        column = 0
        for cell in source_cells:
            while column in covering and covering[column][1] > number:
                column = covering[column][0]
            height = min(cell.rows, len(source_rows) - number)
            if height > 1:
                covering[column] = (column + cell.columns, number + height)
            cells.append(make_cell(cell.text, column, cell.columns, height))
            column += cell.columns
        limits.TABLE_COLUMNS.check(column, place.file, f"a row of {column:,} columns")
        rows.append(GridRow(tuple(cells), place))
    return tuple(rows)


def join_downwards(rows: list[GridRow], continuations: set[tuple[int, int]]) -> tuple[GridRow, ...]:
    """Word lists a tall cell in each of its rows. `continuations` has the row and column of the repeats."""
    joined: list[list[GridCell]] = []
    origins: dict[int, tuple[int, int]] = {}
    for number, row in enumerate(rows):
        joined.append([])
        for cell in row.cells:
            if (number, cell.column) in continuations and cell.column in origins:
                top, index = origins[cell.column]
                joined[top][index] = joined[top][index]._replace(rows=number - top + 1)
            else:
                origins[cell.column] = (number, len(joined[number]))
                joined[number].append(cell)
    return tuple(GridRow(tuple(cells), row.place) for cells, row in zip(joined, rows, strict=True))


def numbered(contents: Iterable[Content]) -> Iterator[Content]:
    """Gives each table and each paragraph its number. A block of pasted output counts as one paragraph."""
    tables = paragraphs = 0
    for content in contents:
        if isinstance(content, CellGrid):
            tables += 1
            rows = tuple(row._replace(place=row.place._replace(table=tables)) for row in content.rows)
            yield content._replace(rows=rows, place=content.place._replace(table=tables))
        elif content.text.strip():
            paragraphs += 1
            yield content._replace(place=content.place._replace(paragraph=paragraphs))


def is_caption(text: str) -> bool:
    """'Table 2. Results' is a caption, and 'Table 2 shows' is not."""
    match = CAPTION.match(text)
    return match is not None and not _MENTION.match(text, match.end())


def with_captions_and_notes(contents: Iterable[Content]) -> list[Content]:
    """Moves the paragraphs that are a grid's caption and notes into the grid, and drops what is empty."""
    result: list[Content] = []
    for content in contents:
        if isinstance(content, CellGrid):
            if any(cell.text for row in content.rows for cell in row.cells):
                caption = content.caption or _take_caption(result)
                result.append(tidied(content)._replace(caption=caption))
        elif result and isinstance(grid := result[-1], CellGrid) and _is_note(content, grid):
            result[-1] = grid._replace(notes=f"{grid.notes}\n{content.text}".strip())
        elif content.text.strip() or content.unreadable:
            result.append(content)
    return result


def _is_note(passage: Passage, grid: CellGrid) -> bool:
    if passage.is_preformatted or passage.unreadable or passage.place.page != grid.rows[-1].place.page:
        return False
    return bool(NOTE.match(passage.text)) and not is_caption(passage.text)


def _take_caption(before: list[Content]) -> str:
    """The last paragraph, or the last two where 'Table 1' stands above its title, as in APA style."""
    texts: list[str] = []
    for content in reversed(before[-2:]):
        if isinstance(content, CellGrid) or content.is_preformatted or content.unreadable:
            break
        texts.insert(0, content.text)
        if is_caption(content.text):
            del before[-len(texts) :]
            return " ".join(texts)
        if len(content.text) > _LONGEST_TITLE:
            break
    return ""
