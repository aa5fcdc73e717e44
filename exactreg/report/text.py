"""Documents as terminal text, within 100 columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from exactreg.report.document import Block, Document, Equation, Heading, Inline, Notes, Paragraph, Table
from exactreg.report.language import translate

WIDTH = 100
_INDENT = "  "
_GAP = 3
_WORD = re.compile(
    r"\s*(?:[\u2e80-\u9fff\uff00-\uffef][，。；：、）！？]*|[^\s\u2e80-\u9fff\uff00-\uffef]+[，。；：、）！？]*)"
)
_NUMBER = re.compile(r"(-?[0-9]+)([.e][0-9e+-]*)?")


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def printable(text: str) -> str:
    """Users' text cannot move the cursor or colour the terminal."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)
    )


def fill(pieces: Iterable[str], first: str = "", rest: str = "", limit: int = WIDTH) -> list[str]:
    """Lines of whole pieces. A piece longer than a line, such as a fraction, stays whole so it can be copied."""
    lines, line = [], None
    for piece in pieces:
        if line is None:
            line = first + piece.lstrip()
        elif width(line) + width(piece) > limit:
            lines.append(line)
            line = rest + piece.lstrip()
        else:
            line += piece
    return [*lines, line or ""]


def wrap(text: str, first: str = "", rest: str = "", limit: int = WIDTH) -> list[str]:
    return fill(_WORD.findall(text), first, rest, limit)


def render(document: Document, lang: str) -> str:
    writer = _Writer(lang)
    head = [
        line
        for text in (document.title, document.subtitle)
        if text
        for line in wrap(writer.inline(text), "", "    ")
    ]
    parts, after_heading = [head] if head else [], False
    for block in document.blocks:
        if lines := list(writer.block(block, _INDENT if head else "")):
            if after_heading:
                parts[-1] += lines
            else:
                parts.append(lines)
            after_heading = isinstance(block, Heading)
    return "\n\n".join("\n".join(line.rstrip() for line in lines) for lines in parts) + "\n"


class _Writer:
    def __init__(self, lang: str) -> None:
        self.lang = lang

    def inline(self, text: Inline) -> str:
        return printable(translate(text, self.lang))

    def block(self, block: Block, indent: str) -> Iterator[str]:
        match block:
            case Heading(text):
                yield from wrap(self.inline(text))
            case Paragraph(text):
                yield from wrap(self.inline(text), indent, indent)
            case Notes(items):
                for item in items:
                    yield from wrap(self.inline(item), "- ", "  ")
            case Equation(response, terms):
                pieces = [
                    f" {'-' if number[0] == '-' else '+'} {number.lstrip('-')} {term}".rstrip()
                    for number, term in terms
                ]
                first = f" {' '.join(terms[0])}".rstrip() if terms else " 0"
                yield from fill(
                    map(printable, [f"{response} =", first, *pieces[1:]]), indent, indent + "    "
                )
            case Table():
                yield from self.table(block, indent)

    def table(self, table: Table, indent: str) -> Iterator[str]:
        if not table.rows:
            return
        align = table.alignment
        columns = [[self.inline(cell) for cell in cells] for cells in zip(*table.rows, strict=True)]
        columns = [
            _on_the_point(cells) if side == "d" else cells for cells, side in zip(columns, align, strict=True)
        ]
        if table.header:
            columns = [[self.inline(name), *cells] for name, cells in zip(table.header, columns, strict=True)]
        widths = [max(map(width, cells)) for cells in columns]
        room = WIDTH - len(indent)
        gap = _GAP if sum(widths) + _GAP * (len(widths) - 1) <= room else 2
        if align[-1] == "l" and len(widths) > 1:
            # A last column of prose wraps in the room that is left.
            widths[-1] = min(widths[-1], max(30, room - sum(widths[:-1]) - gap * (len(widths) - 1)))
        for number, group in enumerate(_groups(widths, gap, room)):
            if number:
                yield ""
            for row in range(len(columns[0])):
                cells = [_padded(columns[j][row], widths[j], align[j]) for j in group]
                lead = indent + "".join(cell + " " * gap for cell in cells[:-1])
                if align[group[-1]] == "l" and len(group) > 1 and width(cells[-1]) > widths[group[-1]]:
                    yield from wrap(cells[-1], lead, " " * width(lead))
                else:
                    yield lead + cells[-1]
                if row == 0 and table.header:
                    yield indent + "─" * (sum(widths[j] + gap for j in group) - gap)


def _groups(widths: Sequence[int], gap: int, room: int) -> Iterator[list[int]]:
    """Columns that fit side by side. A table too wide goes on below, with its first column again."""
    group = [0]
    for j in range(1, len(widths)):
        if len(group) > 1 and sum(widths[k] + gap for k in group) + widths[j] > room:
            yield group
            group = [0]
        group.append(j)
    yield group


def _padded(cell: str, size: int, side: str) -> str:
    padding = " " * (size - width(cell))
    return cell + padding if side == "l" else padding + cell


def _on_the_point(cells: Sequence[str]) -> list[str]:
    tails = [len(match[2] or "") if (match := _NUMBER.fullmatch(cell)) else None for cell in cells]
    longest = max((tail for tail in tails if tail is not None), default=0)
    return [
        cell if tail is None else cell + " " * (longest - tail)
        for cell, tail in zip(cells, tails, strict=True)
    ]
