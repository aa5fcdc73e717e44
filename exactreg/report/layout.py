"""Decisions of layout that several formats share: how wide things are, and where lines break."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from exactreg.report.document import Equation, Line
from exactreg.report.maths import (
    SUMS,
    Accent,
    Fenced,
    Grid,
    Letter,
    Math,
    Numeral,
    Ratio,
    Root,
    Row,
    Script,
    Sign,
    Word,
    is_infix,
    row,
)

NUMBER = re.compile(r"(-?[0-9]+)((?:[.e][0-9e+-]*)?[*=]*)")
"""A whole part, and the rest with any marks."""
_WIDTHS_IN_A_NUMERAL = {"e": 4, ".": 0.6, "-": 1.6}
"""In digits. An "e" is typeset as "×10"."""


def width(text: str) -> int:
    """In a terminal's cells."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def printable(text: str) -> str:
    """With control characters spelled out, so that users' text cannot move the cursor or change colours."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)
    )


def typeset_width(math: Math | None) -> float:
    """Roughly, in the widths of a digit."""
    match math:
        case Letter(text):
            return 1.3 * len(text)
        case Word(text):
            return width(text) + 0.5
        case Numeral(text):
            return sum(_WIDTHS_IN_A_NUMERAL.get(character, 1) for character in text)
        case Sign(text):
            return 1 if text in ",·*" else 2.6
        case Row(items):
            return sum(map(typeset_width, items))
        case Ratio(above, below):
            return max(typeset_width(above), typeset_width(below)) + 0.5
        case Root(inner) | Fenced(inner):
            return typeset_width(inner) + 2
        case Script(base, below, above):
            return typeset_width(base) + 0.7 * max(typeset_width(below), typeset_width(above))
        case Accent(base):
            return typeset_width(base)
        case Grid(rows):
            return 1 + sum(max(map(typeset_width, cells)) + 2 for cells in zip(*rows, strict=True))
    return 0


def summands(math: Math) -> list[Row]:
    """The pieces between which a long sum may break. Each but the first starts with its sign."""
    items = math.items if isinstance(math, Row) else (math,)
    cuts = [
        position
        for position, item in enumerate(items)
        if isinstance(item, Sign) and item.text in SUMS and is_infix(items, position)
    ]
    return [Row(items[start:end]) for start, end in zip([0, *cuts], [*cuts, len(items)], strict=True)]


def opened(math: Math) -> Math:
    """With the brackets of flat sums as plain signs, so that a line can break inside them."""
    if (
        isinstance(math, Fenced)
        and math.fences == "()"
        and "/" not in str(math)
        and len(summands(math.inner)) > 1
    ):
        return row("(", math.inner, ")")
    return row(*map(opened, math.items)) if isinstance(math, Row) else math


def broken(line: Line, room: float, measure: Callable[[Math], float]) -> list[Row]:
    """What follows a line's left side, broken before relations and, if need be, within sums."""
    rows: list[Row] = []

    def place(piece: Row) -> None:
        if rows and measure(row(rows[-1], piece)) <= room:
            rows[-1] = row(rows[-1], piece)
        else:
            rows.append(piece)

    for relation, side in line.sides:
        if measure(whole := row(relation, side)) <= room:
            place(whole)
        else:
            first, *rest = summands(opened(side))
            rows.append(row(relation, first))
            for piece in rest:
                place(piece)
    return rows


def continues_a_sum(part: Row) -> bool:
    return isinstance(first := part.items[0], Sign) and first.text in SUMS


def left_side(equation: Equation) -> Math:
    name = equation.response
    if not equation.has_hat:
        return Word(name)
    if re.fullmatch("[A-Za-z]", name):
        return Accent(Letter(name), "hat")
    return row(Accent(Letter("y"), "hat"), Fenced(Word(name)))


def equation_line(equation: Equation) -> Line:
    parts: list[Math | str] = []
    for number, term in equation.terms:
        size = number.lstrip("-")
        if size != number:
            parts.append("−")
        elif parts:
            parts.append("+")
        parts.append(Numeral(size) if NUMBER.fullmatch(size) else Word(size))
        if term:
            parts.append(Word(term))
    return Line(left_side(equation), [("=", row(*parts or [Numeral("0")]))])


def _fraction_on_rows(part: Row) -> list[Row]:
    """A relation and one fraction, with a row for the numerator and for each factor of the denominator."""
    if len(part.items) != 2 or not isinstance(fraction := part.items[1], Ratio):
        return [part]
    below = fraction.below
    opening = ["/", "("]
    if isinstance(below, Root):
        below, opening = below.of, ["/", "√", "("]
    rows = [row(part.items[0], Fenced(fraction.above)), row(*opening)]
    for item in row(below).items:
        if item == Sign("×") and isinstance(rows[-1].items[-1], Fenced):
            rows.append(row(item))
        else:
            rows[-1] = row(rows[-1], item)
    return [*rows[:-1], row(rows[-1], ")")]


def standalone_rows(line: Line, room: float) -> Iterator[Math]:
    """Word processors cannot align equations, so each row stands alone and repeats the left side."""
    is_exact = True
    room = max(room - typeset_width(line.left), room / 3)
    for part in broken(line, room, typeset_width):
        first, *rest = _fraction_on_rows(part) if typeset_width(part) > room else [part]
        if continues_a_sum(first):
            yield first
        else:
            yield row(line.left, first.items[0] if is_exact else "≈", *first.items[1:])
        yield from rest
        is_exact = is_exact and Sign("≈") not in part.items


def tails(cells: Sequence[str]) -> tuple[list[str | None], int]:
    """What follows the whole part of each cell that is a number, and the longest of these."""
    found = [match[2] if (match := NUMBER.fullmatch(cell)) else None for cell in cells]
    return found, max((len(tail) for tail in found if tail is not None), default=0)
