"""Cells of a table on a page that run over several lines, put together again."""

from __future__ import annotations

import re
from bisect import insort
from collections import Counter

from exactreg.audit.documents.content import DOUBTFUL_GLYPH
from exactreg.audit.documents.pdf.glyphs import HorizontalRule
from exactreg.audit.documents.pdf.lines import FIGURE, TextLine
from exactreg.audit.documents.pdf.tables.cells import HALF_LINE, Extent, PlacedCell
from exactreg.audit.documents.scripts import spelled

_SHORT_LABEL = re.compile(r"[(\[].{1,12}[)\]]|.{1,4}|.-.*")
"""Such as "(SE)" or "p-value", which says what the figures in brackets beside it are."""
_UNFINISHED_FIGURE = re.compile(r"[0-9%]\s*(?:to|±|[-–−,;])(?: ?[-−])?$|[pP] ?[=<]$|^[<>]$")
_FIGURE_AND_BRACKETS = re.compile(r"[-−–]?[0-9.]+\S* ?[(\[].*[0-9].*")
_ESTIMATE = re.compile(r"[-−–]?[0-9]*\.[0-9]+\**(?: ?[(\[].*[)\]]\**)?")
_DASHES = ("-", "−", "–")
_BRACKETED = re.compile(r"[(\[].*[)\]]\W*", re.S)


def rejoin_wrapped(
    placed: list[list[PlacedCell]],
    lines: list[TextLine],
    head: int,
    rules: list[HorizontalRule],
    columns: list[Extent],
) -> list[list[PlacedCell]]:
    """`placed` has the cells of each line, of which the first `head` hold the headings."""
    # Brackets under a figure were only wrapped if others in its column have theirs beside them.
    inline = Counter(
        cell.first for row in placed for cell in row if _FIGURE_AND_BRACKETS.fullmatch(cell.text)
    )
    inline_columns = {column for column, count in inline.items() if count > 1}
    result = [placed[0]]
    for number, row in enumerate(placed[1:], 1):
        above = {cell.first: cell for cell in result[-1]}
        top, bottom = lines[number - 1].y, lines[number].y
        distance = (bottom - top) / lines[number].size
        is_ruled_off = any(
            top < rule.y < bottom and rule.left < row[0].right and rule.right > row[0].left for rule in rules
        )
        moving = []
        if not (is_ruled_off or distance > 1.7 or number == head):
            if distance < HALF_LINE and _can_share_a_row(result[-1], row) and not _has_own_values(above, row):
                moving = row  # Cells of one line stand halfway between those of two.
            elif number < head:
                moving = [cell for cell in row if _continues_heading(above.get(cell.first), cell)]
            elif _ends_label_above(result[-1], row, columns[0]) and not _next_is_alike(placed, number):
                moving = row
            else:
                moving = _rest_of_figures(above, row, inline_columns) or _rest_of_label(above.get(0), row)
        for cell in moving:
            if cell.first in above:
                above[cell.first].text = _continued(above[cell.first].text, cell)
            else:
                insort(result[-1], cell, key=lambda other: other.first)
        if rest := [cell for cell in row if cell not in moving]:
            result.append(rest)
    return result


def _has_own_values(above: dict[int, PlacedCell], row: list[PlacedCell]) -> bool:
    """Whether a line sets a second estimate under a first, as where one label is centred over two rows."""
    return any(
        _ESTIMATE.fullmatch(spelled(cell.text)) and _ESTIMATE.fullmatch(spelled(above[cell.first].text))
        for cell in row
        if cell.first in above
    )


def _continued(start: str, cell: PlacedCell) -> str:
    """A narrow cell breaks anywhere: after a minus, among the stars, and even between two digits."""
    if cell.first and _is_broken_number(start, cell.text):
        return start + DOUBTFUL_GLYPH + cell.text
    if cell.first and (_are_stars(cell.text) or (start.endswith(_DASHES) and FIGURE.match(cell.text))):
        return start + cell.text
    return f"{start}\n{cell.text}"


def _are_stars(text: str) -> bool:
    return not spelled(text).strip("*†")


def _is_broken_number(start: str, end: str) -> bool:
    return bool(re.search(r"\.[0-9]*$", start) and re.fullmatch(r"[0-9]{1,2}[)*]*", end))


def _is_open(text: str) -> bool:
    return sum(map(text.count, "([")) > sum(map(text.count, ")]"))


def _rest_of_figures(
    above: dict[int, PlacedCell], row: list[PlacedCell], inline_columns: set[int]
) -> list[PlacedCell]:
    """The cells of a line that only holds what did not fit on the line above."""
    pairs = [(above[cell.first], cell) for cell in row if cell.first and cell.first in above]
    ends = [cell for start, cell in pairs if _completes(start.text, cell.text, cell.first in inline_columns)]
    if any(_are_stars(cell.text) for cell in ends) and len(ends) < len(pairs):
        return [cell for cell in ends if _are_stars(cell.text)]
    # Dashes above figures may stand for a reference category, unless the rest of the line shows wrapping.
    has_label = not row[0].first or any(map(str.isalpha, row[0].text))
    has_values_above = any(re.search(r"\.[0-9]", cell.text) for cell in above.values() if cell.first)
    if ends or (not has_label and has_values_above and len(row) < len(above) - 1):
        ends += [
            cell
            for start, cell in pairs
            if (start.text in _DASHES and cell.text[0] in "0123456789.")
            or _is_broken_number(start.text, cell.text)
            if cell not in ends
        ]
    if not ends or not _can_share_a_row(list(above.values()), [cell for cell in row if cell.first]):
        return []
    others = [cell for cell in row if cell.first and cell not in ends]
    if any(FIGURE.match(cell.text) and not cell.text.startswith(("(", "[")) for cell in others):
        return []
    return row


def _completes(start: str, end: str, has_inline_brackets: bool) -> bool:
    if _FIGURE_AND_BRACKETS.fullmatch(end) or (_is_open(start) and _BRACKETED.fullmatch(end)):
        return False  # The cell is whole, and the open bracket above it is a slip of typing.
    if _is_open(start) or _UNFINISHED_FIGURE.search(start) or end.startswith(("to ", "±")) or _are_stars(end):
        return True
    return (
        has_inline_brackets and end.startswith(("(", "[")) and bool(re.fullmatch(r"[-−–]?[0-9.]+%?", start))
    )


def _ends_label_above(above: list[PlacedCell], row: list[PlacedCell], labels: Extent) -> bool:
    """Whether a row's figures stand beside the second line of its label."""
    if len(above) > 1 or len(row) == 1 or not _continues_label(above[0], row[0]):
        return False
    return above[0].right + (row[0].right - row[0].left) > labels.right


def _rest_of_label(label: PlacedCell | None, row: list[PlacedCell]) -> list[PlacedCell]:
    """The second line of a label, which stands alone or beside figures in brackets."""
    if label is None or not _continues_label(label, row[0]):
        return []
    if len(row) > 1 and _SHORT_LABEL.fullmatch(row[0].text):
        return []
    return row[:1] if all(_BRACKETED.fullmatch(cell.text) for cell in row[1:]) else []


def _can_share_a_row(above: list[PlacedCell], row: list[PlacedCell]) -> bool:
    return all(
        (a.first, a.last) == (b.first, b.last) or a.last < b.first or b.last < a.first
        for a in above
        for b in row
    )


def _next_is_alike(placed: list[list[PlacedCell]], number: int) -> bool:
    """Whether a label in lower case begins a list of categories, and so does not end the label above."""
    following = placed[number + 1] if number + 1 < len(placed) else []
    return len(following) > 1 and following[0].first == 0 and following[0].text[:1].islower()


def _continues_heading(above: PlacedCell | None, cell: PlacedCell) -> bool:
    if above is None or above.last != cell.last:
        return False
    is_symbol = len(cell.text) <= 2 or re.match(r"[a-z]\W", cell.text)
    return _is_open(above.text) or (cell.text[0].islower() and not is_symbol)


def _continues_label(above: PlacedCell, cell: PlacedCell) -> bool:
    if above.last or cell.last:
        return False
    if _is_open(above.text) or above.text.endswith(("×", ",", "/", " x", " of")):
        return True
    return cell.text[0].islower() or cell.text[0] in "(×"
