"""Maths as Office Math Markup (OMML), which Word and LibreOffice show as equations that can be edited."""

from __future__ import annotations

from html import escape

from exactreg.report.layout import printable
from exactreg.report.maths import (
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

_SIGNS_AS_TEXT = "()[]{}|∑√*#&;:'′"
"""LibreOffice reads these as commands of its own formula language unless they are marked as text."""
_SIGNS_THAT_STAND_ALONE = _SIGNS_AS_TEXT + "⋯⋮⋱,"
_NO_WIDTH = "\u200b"


def _element(tag: str, *children: str) -> str:
    return f"<m:{tag}>{''.join(children)}</m:{tag}>"


def _run(text: str, *, as_text: bool = False) -> str:
    properties = "<m:rPr><m:nor/></m:rPr>" if as_text else ""
    font = '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>'
    return f'<m:r>{properties}{font}<m:t xml:space="preserve">{escape(printable(text))}</m:t></m:r>'


def _between(left: str, inside: str, right: str) -> str:
    ends = f'<m:begChr m:val="{left}"/><m:endChr m:val="{right}"/>'
    return _element("d", _element("dPr", ends), _element("e", inside))


def _needs_operands(math: Math) -> bool:
    return isinstance(math, Sign) and math.text not in _SIGNS_THAT_STAND_ALONE


def omml(math: Math) -> str:
    """The content of an `m:oMath` element, or of one of its parts."""
    items = math.items if isinstance(math, Row) else (math,)
    # LibreOffice marks an operator with nothing beside it as an error, so it gets an invisible operand.
    invisible = f"<m:r><m:rPr><m:nor/></m:rPr><m:t>{_NO_WIDTH}</m:t></m:r>"
    parts = [invisible] if not items or (_needs_operands(items[0]) and items[0] != Sign("−")) else []
    for before, item in zip((None, *items), items, strict=False):
        is_term = isinstance(before, Numeral) and isinstance(item, Word)
        parts += [_run(" ", as_text=True), _item(item)] if is_term else [_item(item)]
    if items and _needs_operands(items[-1]):
        parts.append(invisible)
    return "".join(parts)


def _item(math: Math) -> str:
    match math:
        case Letter(text):
            return _run(text)
        case Word(text):
            # LibreOffice puts text between double quotes, and does not escape one inside it.
            return _run(text.replace('"', "”"), as_text=True)
        case Numeral(text):
            mantissa, exponent = scientific(text.replace("-", "−"))
            if not exponent:
                return _run(mantissa)
            return _run(f"{mantissa}×") + _item(Script(Numeral("10"), None, Numeral(exponent)))
        case Sign(text):
            return _run(text, as_text=text in _SIGNS_AS_TEXT)
        case Row():
            return omml(math)
        case Ratio(above, below):
            return _element("f", _element("num", omml(above)), _element("den", omml(below)))
        case Root(of):
            return _element(
                "rad", '<m:radPr><m:degHide m:val="1"/></m:radPr><m:deg/>', _element("e", omml(of))
            )
        case Script(base, below, Sign("′")):
            return _item(Script(base, below)) + _item(Sign("′"))  # The character is raised already.
        case Script(base, below, above):
            scripts = {tag: x for tag, x in (("sub", below), ("sup", above)) if x is not None}
            if not scripts:
                return omml(base)
            parts = (_element(tag, omml(x)) for tag, x in scripts.items())
            return _element("s" + "".join(map(str.title, scripts)), _element("e", omml(base)), *parts)
        case Accent(base, "bar"):
            return _element("bar", '<m:barPr><m:pos m:val="top"/></m:barPr>', _element("e", omml(base)))
        case Accent(base):
            return _element("acc", '<m:accPr><m:chr m:val="\u0302"/></m:accPr>', _element("e", omml(base)))
        case Fenced(inner, fences):
            return _between(fences[0], omml(inner), fences[1])
        case Grid(rows):
            lines = (_element("mr", *(_element("e", omml(x)) for x in cells)) for cells in rows)
            return _between("[", _element("m", *lines), "]")
    raise TypeError(type(math))
