"""Text and maths in TeX's notation, which LaTeX and Markdown share."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from exactreg.report.document import Working
from exactreg.report.layout import broken, printable, typeset_width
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
    scientific,
)

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_SYMBOLS = {
    letter: "\\" + (name.title() if letter.isupper() else name)
    for letter in _GREEK
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
} | {
    "−": "-", "·": r"\cdot", "×": r"\times", "≈": r"\approx", "≤": r"\le", "≥": r"\ge", "≠": r"\ne",
    "±": r"\pm", "→": r"\to", "←": r"\leftarrow", "∑": r"\sum", "∂": r"\partial", "√": r"\surd",
    "⋯": r"\cdots", "⋮": r"\vdots", "⋱": r"\ddots", "∞": r"\infty", "✓": r"\checkmark", "<": "<", ">": ">",
    "ŷ": r"\hat{y}", "ȳ": r"\bar{y}", "⁻": "{}^{-}",
} | {raised: f"{{}}^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}  # fmt: skip
_IN_TEXT = str.maketrans(
    {symbol: f"${command}$" for symbol, command in _SYMBOLS.items()}
    | {special: "\\" + special for special in "#$%&_{}"}
    | {special: f"{{{special}}}" for special in "[]*"}  # After \\ or \item they would be taken as options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"`": r"\textasciigrave{}", '"': r"\textquotedbl{}", "'": r"\textquotesingle{}"}
)
_ROOM = 86
"""The width of a line of maths, in digits."""


def escape(text: str) -> str:
    return re.sub(r"([-,])(?=\1)", r"\1{}", printable(text).translate(_IN_TEXT))


def tex(math: Math) -> str:
    match math:
        case Letter(text):
            return _SYMBOLS.get(text) or (text if len(text) == 1 else rf"\mathit{{{text}}}")
        case Word(text):
            return rf"\text{{{escape(text)}}}"
        case Numeral(text):
            mantissa, exponent = scientific(text)
            return rf"{mantissa}{{\times}}10^{{{exponent}}}" if exponent else mantissa
        case Sign(text):
            return _SYMBOLS.get(text, text)
        case Row(items):
            return " ".join(
                r"\," * (isinstance(before, Numeral) and isinstance(item, Word)) + tex(item)
                for before, item in zip((None, *items), items, strict=False)
            )
        case Ratio(above, below):
            return rf"\frac{{{tex(above)}}}{{{tex(below)}}}"
        case Root(of):
            return rf"\sqrt{{{tex(of)}}}"
        case Script(base, below, above):
            scripts = (f"{mark}{{{tex(x)}}}" for mark, x in (("_", below), ("^", above)) if x is not None)
            return (f"{{{tex(base)}}}" if isinstance(base, Script) else tex(base)) + "".join(scripts)
        case Accent(base, mark):
            return rf"\{mark}{{{tex(base)}}}"
        case Fenced(inner, fences):
            inside = tex(inner)
            left, right = (r"\lvert ", r"\rvert") if fences == "||" else ("(", ")")
            is_tall = any(command in inside for command in (r"\frac", r"\sum", r"\sqrt"))
            return rf"\left{left}{inside}\right{right}" if is_tall else f"{left}{inside}{right}"
        case Grid(rows):
            body = r" \\ ".join(" & ".join(map(tex, cells)) for cells in rows)
            return rf"\left[\begin{{array}}{{{'r' * len(rows[0])}}} {body} \end{{array}}\right]"
    raise TypeError(type(math))


def aligned(working: Working, remarks: list[str], too_wide: str = "{}") -> Iterator[str]:
    """The rows of an `align`, without their ends. A row that cannot break is put into `too_wide`."""
    margin = max(typeset_width(line.left) for line in working.lines)
    room = max(_ROOM - margin, _ROOM / 5)
    for line, remark in zip(working.lines, remarks, strict=True):
        parts, rows = broken(line, room, typeset_width), []
        for part in parts:
            goes_on = isinstance(first := part.items[0], Sign) and first.text in SUMS
            text = r"\quad{}" * goes_on + tex(part)
            rows.append("&" + (too_wide.format(text) if typeset_width(part) > room + 4 else text))
        rows[0] = f"{tex(line.left)} {rows[0]}"
        if remark:
            note = Word(f"({remark})")
            if typeset_width(parts[-1]) + typeset_width(note) > room:
                rows.append("&")
            rows[-1] += rf" \quad {tex(note)}"
        yield from rows
