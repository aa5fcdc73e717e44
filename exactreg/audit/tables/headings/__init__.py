"""The ways in which some lines, or the figures below them, may be read as a table's heading."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from exactreg.audit.documents.content import GridCell
from exactreg.audit.tables.headings.arithmetic import columns_by_arithmetic, with_columns_added
from exactreg.audit.tables.headings.grouping import heading_of
from exactreg.audit.tables.headings.heading import ESTIMATES, TableColumn, TableHeading, TableKind
from exactreg.audit.tables.headings.labels import columns_in_line, count_labels, stacked_columns
from exactreg.audit.tables.rows import TableRow, tidy

__all__ = [
    "ESTIMATES",
    "TableColumn",
    "TableHeading",
    "TableKind",
    "count_labels",
    "heading_from_figures",
    "possible_headings",
]


def heading_from_figures(
    head: Sequence[TableRow], body: Sequence[TableRow], around: str
) -> TableHeading | None:
    """For rows above which no known heading stands."""
    found = columns_by_arithmetic(body, _words([*head, *body], around))
    first = body[0]
    is_placed = not first.by_characters or all(row.is_aligned for row in body if row.figures)
    if found and head and not first.by_characters:
        unknown = [replace(column, stat="?") for column in stacked_columns(head)]
        found = with_columns_added(unknown, found) or []
    heading = heading_of(found) if found else None
    return heading and replace(heading, is_placed=is_placed, by_characters=first.by_characters)


def _words(rows: Sequence[TableRow], around: str) -> str:
    return " ".join([around, *(row.text for row in rows)])


def possible_headings(
    rows: Sequence[TableRow], body: Sequence[TableRow], around: str
) -> Iterator[TableHeading]:
    """The ways to read some lines as a heading: stacked by position, each alone, or as one long line."""
    if rows[-1].by_characters and len(rows[-1].cells) > 2:
        # A title at the margin is no part of an aligned heading.
        rows = [row for row in rows if len(row.cells) > 1 or row.cells[0].column > 0]
    first, bar = rows[0], rows[-1].bar
    placed = all(row.by_characters == first.by_characters and row.is_aligned for row in rows)
    candidates: list[tuple[list[TableColumn], bool]] = []
    if placed and len(rows) > 1:
        candidates.append((stacked_columns(rows), True))
    candidates += [(stacked_columns([row]), row.is_aligned) for row in reversed(rows)]
    if rows[-1].by_characters and bar < 0:
        # One label may reach over a wide gap, as R's "Min 1Q Median 3Q Max" does.
        candidates.append((columns_in_line(GridCell(rows[-1].text, 0), ()), rows[-1].is_aligned))
    if len(rows) > 1 and all(row.by_characters or len(row.cells) == 1 for row in rows):
        joined = " ".join(tidy(row.text) for row in rows)
        candidates.append((columns_in_line(GridCell(joined, 0), ()), False))
    fullest, is_placed = candidates[0]
    has_unknown_columns = "?" in [column.stat for column in fullest[1:]] or not first.by_characters
    if (
        is_placed
        and has_unknown_columns
        and bar < 0
        and body
        and body[0].by_characters == first.by_characters
    ):
        found = columns_by_arithmetic(body, _words([*rows, *body], around))
        if completed := with_columns_added(fullest, found):
            candidates.insert(0, (completed, True))
    elif body and body[0].by_characters and not (is_placed or body[0].is_aligned):
        # Where the alignment is lost, long headings cannot be told apart, and the figures may do better.
        candidates.append((columns_by_arithmetic(body, _words([*rows, *body], around)), False))
    for columns, is_placed in candidates:
        if bar >= 0 and is_placed:
            for column in columns:
                column.stat = "?" if column.end <= bar else column.stat
        if heading := heading_of(columns):
            yield replace(
                heading, is_placed=is_placed, by_characters=rows[-1].by_characters, has_bar=bar >= 0
            )
