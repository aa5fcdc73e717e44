"""Documents as Word files. python-docx keeps the package and the styles; the body is written as XML."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from html import escape
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

from exactreg.report.document import (
    Block,
    Document,
    Equation,
    Heading,
    Inline,
    Line,
    Notes,
    Paragraph,
    Picture,
    Table,
    Working,
)
from exactreg.report.formats import drawable_blocks
from exactreg.report.formats.omml import omml
from exactreg.report.language import pieces, translate, typeset
from exactreg.report.layout import NUMBER, equation_line, printable, standalone_rows, typeset_width
from exactreg.report.maths import Math, Row
from exactreg.report.tables import TableLayout, column_groups, narrowed

_ROOM, _ROOM_FOR_MATHS, _GAP = 80, 62, 1.4
_DEEPEST_INDENT, _WIDEST_BESIDE_A_REMARK = 10, 40
_NARROWEST_COLUMN, _NARROWEST_LABEL = 4, 12
"""Widths in digits. A short heading such as "Row" is wider than so many digits."""
_TWIPS_PER_DIGIT = 116
"""Word measures in twentieths of a point. This leaves room for a wider font than ours to stand in."""
_MATHS_IN_A_CELL = 1.3
"""LibreOffice sets equations this much larger than a table's text."""
_TEXT_WIDTH, _TALLEST_PICTURE, _EQUATION_INDENT = Mm(166), Mm(220), Mm(6)
_MOST_ROWS_ON_ONE_PAGE = 20
_FILLS = {"right": "D8EDE0", "doubtful": "F8E6B7", "wrong": "EFC0C6", "unchecked": "ECECEC"}
_JUSTIFICATION = {"l": "left", "r": "right", "c": "center"}
_DIGIT_SPACE, _POINT_SPACE = "\u2007", "\u2008"
_STYLES = {
    # Name: size, and space before and after, in points.
    "Normal": (11, 0, 6), "Title": (20, 0, 6), "Subtitle": (12, 0, 10), "Heading 1": (14, 16, 6),
    "Heading 2": (12, 12, 4), "Heading 3": (11, 10, 4), "Caption": (9, 0, 10), "Step": (10, 8, 2),
    "Equation": (11, 2, 2), "Remark": (9, 2, 2), "Table Text": (9, 1.5, 1.5),
}  # fmt: skip


def render(document: Document, lang: str) -> bytes:
    writer = _WordWriter(lang)
    for text, style in ((document.title, "Title"), (document.subtitle, "Subtitle")):
        if text:
            writer.append(_paragraph(writer.inline(text), style))
    for block in drawable_blocks(document):
        if isinstance(block, Picture):
            writer.add_picture(block)
        else:
            writer.append("".join(writer.block(block)))
    properties = writer.file.core_properties
    properties.title = printable(translate(document.title or "", lang))[:255]
    properties.author = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    out = io.BytesIO()
    writer.file.save(out)
    return out.getvalue()


def _blank_file() -> Any:
    """A4, with a named style for each kind of paragraph, so that a teacher can restyle all at once."""
    file: Any = docx.Document()
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(22)
    for name, (size, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        style.font.size, style.font.italic = Pt(size), False
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.0
    normal, step, remark = (file.styles[name] for name in ("Normal", "Step", "Remark"))
    normal.font.name = "Times New Roman"
    normal.element.rPr.rFonts.set(qn("w:eastAsia"), "SimSun")
    normal.element.rPr.append(parse_xml(f'<w:lang {nsdecls("w")} w:eastAsia="zh-CN"/>'))
    step.font.bold = step.paragraph_format.keep_with_next = True
    remark.font.color.rgb = RGBColor(0x55, 0x55, 0x55)
    remark.paragraph_format.left_indent = _EQUATION_INDENT
    file.styles["Equation"].paragraph_format.left_indent = _EQUATION_INDENT
    file.styles["Caption"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    return file


def _words(text: str) -> str:
    return f'<w:r><w:t xml:space="preserve">{escape(printable(text))}</w:t></w:r>'


def _paragraph(content: str, style: str = "Normal", *, side: str = "", stays_with_next: bool = False) -> str:
    properties = f'<w:pStyle w:val="{style.replace(" ", "")}"/>'
    if stays_with_next:
        properties += "<w:keepNext/>"
    if side:
        properties += f'<w:jc w:val="{_JUSTIFICATION[side]}"/>'
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def _rule(edge: str, eighths_of_a_point: int) -> str:
    return f'<w:{edge} w:val="single" w:sz="{eighths_of_a_point}" w:space="0" w:color="auto"/>'


def _equation(math: Math, indent: float) -> str:
    """A paragraph, indented by so many digits more than its style says."""
    properties = '<w:pStyle w:val="Equation"/>'
    if indent:
        properties += f'<w:ind w:left="{_EQUATION_INDENT.twips + round(indent * _TWIPS_PER_DIGIT)}"/>'
    flush_left = '<m:oMathParaPr><m:jc m:val="left"/></m:oMathParaPr>'
    equation = f"<m:oMathPara>{flush_left}<m:oMath>{omml(math)}</m:oMath></m:oMathPara>"
    return f"<w:p><w:pPr>{properties}</w:pPr>{equation}</w:p>"


def _table_start(twips: Sequence[int], rules: str) -> str:
    margins = '<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>'
    properties = f'<w:tblW w:w="{sum(twips)}" w:type="dxa"/><w:tblBorders>{rules}</w:tblBorders>{margins}'
    columns = "".join(f'<w:gridCol w:w="{size}"/>' for size in twips)
    return f"<w:tbl><w:tblPr>{properties}</w:tblPr><w:tblGrid>{columns}</w:tblGrid>"


def _table_end() -> str:
    """Word joins two tables that have no paragraph between them."""
    return "</w:tbl>" + _paragraph("", "Table Text")


class _WordWriter:
    def __init__(self, lang: str) -> None:
        self.lang, self.file = lang, _blank_file()
        self._end = self.file.element.body.sectPr

    def append(self, xml: str) -> None:
        for element in list(parse_xml(f"<w:body {nsdecls('w', 'm')}>{xml}</w:body>")):
            self._end.addprevious(element)

    def inline(self, text: Inline) -> str:
        return typeset(text, self.lang, _words, lambda math: f"<m:oMath>{omml(math)}</m:oMath>")

    def add_picture(self, picture: Picture) -> None:
        from exactreg.report.formats.plots import png

        paragraph = self.file.add_paragraph()
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        shape = paragraph.add_run().add_picture(png(picture, self.lang))
        scale = min(1, _TEXT_WIDTH / shape.width, _TALLEST_PICTURE / shape.height)
        shape.width, shape.height = round(scale * shape.width), round(scale * shape.height)
        self.append(_paragraph(self.inline(picture.title), "Caption"))

    def block(self, block: Block) -> Iterator[str]:
        match block:
            case Heading(text, level):
                yield _paragraph(self.inline(text), f"Heading {level}")
            case Paragraph(text):
                yield _paragraph(self.inline(text))
            case Notes(items):
                yield from (_paragraph(self.inline(item), "List Bullet") for item in items)
            case Equation():
                yield from self.working([equation_line(block)])
            case Working(name, lines) if lines:
                if name:
                    yield _paragraph(self.inline(name), "Step")
                yield from self.working(lines)
            case Table(html_only=False) if block.rows:
                yield from self.table(block)

    def working(self, lines: Sequence[Line]) -> Iterator[str]:
        """Where every line has a remark, as in a derivation, the remarks stand in a column of their own."""
        equations, indent, widest = [], 0.0, 0.0
        for line in lines:
            continues = line.left == Row(())
            if not continues:
                indent = min(typeset_width(line.left), _DEEPEST_INDENT)
            rows = list(standalone_rows(line, _ROOM_FOR_MATHS))
            offset = indent if continues else 0
            widest = max(widest, offset + max(map(typeset_width, rows)))
            equations.append("".join(_equation(math, offset) for math in rows))
        remarks = [_paragraph(self.inline(line.remark), "Remark") if line.remark else "" for line in lines]
        if not all(remarks) or widest > _WIDEST_BESIDE_A_REMARK:
            yield from (equation + remark for equation, remark in zip(equations, remarks, strict=True))
            return
        left = round(max(widest, _WIDEST_BESIDE_A_REMARK / 2) * _MATHS_IN_A_CELL * _TWIPS_PER_DIGIT) + 400
        twips = (left, _TEXT_WIDTH.twips - left)
        yield _table_start(twips, "")
        for cells in zip(equations, remarks, strict=True):
            yield "<w:tr><w:trPr><w:cantSplit/></w:trPr>"
            for content, size in zip(cells, twips, strict=True):
                properties = f'<w:tcW w:w="{size}" w:type="dxa"/><w:vAlign w:val="center"/>'
                yield f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"
            yield "</w:tr>"
        yield _table_end()

    def table(self, table: Table) -> Iterator[str]:
        layout = TableLayout(table, self.lang)
        as_text = layout.widths(_GAP)
        typeset_widths: list[float] = [*as_text]
        for cells in layout.rows:
            for j, cell in enumerate(cells):
                for piece in pieces(cell.text if cell else "", self.lang):
                    if isinstance(piece, Math):
                        typeset_widths[j] = max(typeset_widths[j], _MATHS_IN_A_CELL * typeset_width(piece))
        if typeset_widths != as_text and sum(typeset_widths) + _GAP * len(as_text) > _ROOM:
            # LibreOffice cuts off an equation that is wider than its cell, whereas text wraps.
            layout.write_maths_as_text()
            typeset_widths = [*as_text]
        # Labels on two lines are better than a table in two parts, if that is enough to make it fit.
        widths = narrowed(typeset_widths, layout.align, _GAP, _ROOM, _NARROWEST_LABEL)
        if sum(widths) + _GAP * (len(widths) - 1) > _ROOM:
            widths = narrowed(typeset_widths, layout.align, _GAP, _ROOM)
        twips = [round((max(size, _NARROWEST_COLUMN) + _GAP) * _TWIPS_PER_DIGIT) for size in widths]
        for group in column_groups(widths, _GAP, _ROOM):
            yield _table_start([twips[j] for j in group], _rule("top", 10) + _rule("bottom", 10))
            for i in range(len(layout.rows)):
                yield "<w:tr><w:trPr><w:tblHeader/></w:trPr>" if layout.is_header(i) else "<w:tr>"
                yield from (
                    self.cell(layout, i, j, twips[j : j + count]) for j, count in layout.runs(i, group)
                )
                yield "</w:tr>"
            yield _table_end()

    def cell(self, layout: TableLayout, i: int, j: int, twips: Sequence[int]) -> str:
        """`twips` are the widths of the columns that the cell covers."""
        cell, text, tail = layout.rows[i][j], layout.texts[i][j], layout.tail(i, j)
        properties = f'<w:tcW w:w="{sum(twips)}" w:type="dxa"/><w:gridSpan w:val="{len(twips)}"/>'
        if layout.is_header(i):
            properties += f"<w:tcBorders>{_rule('bottom', 4)}</w:tcBorders>"
        if cell and cell.verdict:
            properties += f'<w:shd w:val="clear" w:color="auto" w:fill="{_FILLS[cell.verdict]}"/>'
        content = self.inline(cell.text) if cell else ""
        if NUMBER.fullmatch(text):
            content = _words(text.replace("-", "−"))
        if tail is not None:
            lacking = layout.longest_tails[j] - len(tail)
            padding = _DIGIT_SPACE * lacking if tail else _POINT_SPACE + _DIGIT_SPACE * (lacking - 1)
            content += f"<w:r><w:t>{padding}</w:t></w:r>"
        stays = i < len(layout.rows) - 1 and len(layout.rows) <= _MOST_ROWS_ON_ONE_PAGE
        paragraph = _paragraph(content, "Table Text", side=layout.side(i, j), stays_with_next=stays)
        properties += '<w:vAlign w:val="center"/>'  # Maths makes a row taller than its numbers.
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph}</w:tc>"
