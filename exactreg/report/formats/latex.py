"""Documents as LaTeX. Any engine compiles Latin text; Chinese goes through ctex and XeLaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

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
from exactreg.report.formats.tex import escape, tex
from exactreg.report.language import translate, typeset
from exactreg.report.layout import NUMBER, broken, continues_a_sum, equation_line, typeset_width, width
from exactreg.report.tables import TableLayout, column_groups, narrowed

_PREAMBLE = r"""\usepackage[a4paper,margin=2.2cm]{geometry}
\usepackage{amsmath,amssymb,array,booktabs,graphicx,longtable}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\setlength{\mathindent}{1.5em}
\setlength{\jot}{5pt}
\setcounter{LTchunksize}{500}% With no repeated header either, one run aligns the columns.
\setlength{\LTleft}{1.5em}
\setlength{\LTpre}{0.8em}
\setlength{\LTpost}{0.4em}
\setlength{\emergencystretch}{3em}
% What follows a number's whole part, in a box so many digits wide, so that the points line up.
\newcommand{\tail}[2]{\makebox[\dimexpr0.5em*#1-0.2em][l]{#2}}
\newcommand{\shrunk}[1]{\resizebox{0.8\linewidth}{!}{$\displaystyle{}#1$}}
% Break the page here unless so many lines are left. A heading asks for some, and so does a table.
\newcommand{\needlines}[1]{\par\ifdim\dimexpr\pagegoal-\pagetotal<#1\baselineskip\newpage\fi}
\newcommand{\leaveroom}{\needlines{8}}
\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\newcommand{\step}[1]{\par{\small\sffamily #1}\nopagebreak}
\AtBeginDocument{\setlength{\abovedisplayskip}{4pt}\setlength{\belowdisplayskip}{4pt}}"""
_LATIN = r"""\usepackage{iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\usepackage{lmodern}\fi"""
_OTHER_SCRIPTS = r"""\usepackage{fontspec}
\IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}[Scale=0.85]}
  {\IfFontExistsTF{Times New Roman}{\setmainfont{Times New Roman}}{}}"""
_CHINESE = re.compile("[\u2e80-\u9fff\uff00-\uffef]")
_BEYOND_LATIN = re.compile("[^\0-\u017f\u2013-\u2026\u2e80-\u9fff\uff00-\uffef]")
_LONG_RUN = re.compile(r"[!-~]{30}(?=[!-~]{10})")
_ROOM, _ROOM_FOR_MATHS, _GAP, _NARROWEST_MATHS = 96, 86, 2.6, 24
"""Widths in digits."""
_MOST_ROWS_ON_ONE_PAGE, _FIRST_ROWS_ON_ONE_PAGE = 20, 4
_LINES_OF_A_HEADING = 4


def render(document: Document, lang: str) -> str:
    writer = _LatexWriter(lang)
    parts = (
        [rf"{{\LARGE\bfseries\raggedright {writer.inline(document.title)}\par}}"] if document.title else []
    )
    parts += [rf"{{\large {writer.inline(document.subtitle)}\par}}"] if document.subtitle else []
    blocks = drawable_blocks(document)
    for block, following in zip_longest(blocks, blocks[1:]):
        if isinstance(block, Heading) and isinstance(following, Table):
            parts.append(rf"\needlines{{{_lines_kept_together(following) + _LINES_OF_A_HEADING}}}")
        parts += writer.block(block)
    body = "\n\n".join(parts)
    fonts = [r"\usepackage[scheme=plain]{ctex}\linespread{1.15}"] if _CHINESE.search(body) else []
    fonts += [_OTHER_SCRIPTS] if _BEYOND_LATIN.search(body) else []
    head = ["% !TeX program = xelatex"] if fonts else []
    head += [r"\documentclass[10pt,fleqn]{article}", *(fonts or [_LATIN]), _PREAMBLE]
    if any(isinstance(block, Picture) for block in blocks):
        head.append(r"\usepackage{tikz}")
    return "\n".join([*head, r"\begin{document}", "", body or r"\mbox{}", "", r"\end{document}", ""])


def _lines_kept_together(table: Table) -> int:
    """A short table whole, or the start of a long one, with its header and its rules."""
    return 4 + (len(table.rows) if len(table.rows) <= _MOST_ROWS_ON_ONE_PAGE else _FIRST_ROWS_ON_ONE_PAGE)


def _breakable(text: str) -> str:
    """Escaped, and able to break inside a long run such as a fraction's digits."""
    runs = _LONG_RUN.sub("\\g<0>\0", text.replace("\0", " ")).split("\0")
    return "\\allowbreak%\n{}".join(map(escape, runs))


class _LatexWriter:
    def __init__(self, lang: str) -> None:
        self.lang = lang

    def inline(self, text: Inline) -> str:
        return typeset(text, self.lang, _breakable, lambda math: rf"\({tex(math)}\)")

    def block(self, block: Block) -> Iterator[str]:
        match block:
            case Heading(text, level):
                title = rf"\mdseries\sffamily {self.inline(text)}" if level > 2 else self.inline(text)
                yield rf"\leaveroom\{'sub' * min(level, 2)}section*{{{title}}}"
            case Paragraph(text):
                yield self.inline(text)
            case Notes(items) if items:
                yield _environment("itemize", [rf"\item {self.inline(item)}" for item in items])
            case Equation():
                yield from self.block(Working("", [equation_line(block)]))
            case Working(name, lines) if lines:
                rows = self.aligned(lines)
                step = rf"\step{{{self.inline(name)}}}" if name else r"\vspace{-\baselineskip}"
                yield step + "\n" + _environment("align*", [" \\\\\n".join(rows)])
            case Table(html_only=False) if block.rows:
                yield from self.table(block)
            case _ if isinstance(block, Picture):
                from exactreg.report.formats.tikz import tikz

                lines_of_figure = [
                    rf"\fitted{{{tikz(block, self.lang)}}}\\*",
                    rf"{{\small {self.inline(block.title)}}}",
                ]
                yield _environment("center", lines_of_figure)

    def aligned(self, lines: Sequence[Line]) -> Iterator[str]:
        room = max(_ROOM_FOR_MATHS - max(typeset_width(line.left) for line in lines), _NARROWEST_MATHS)
        for line in lines:
            parts, rows = broken(line, room, typeset_width), []
            for part in parts:
                text = rf"\quad{{}}{tex(part)}" if continues_a_sum(part) else tex(part)
                rows.append(rf"&\shrunk{{{text}}}" if typeset_width(part) > room + 4 else f"&{text}")
            rows[0] = f"{tex(line.left)} {rows[0]}"
            if line.remark:
                remark, size = (
                    rf"\small({self.inline(line.remark)})",
                    width(translate(line.remark, self.lang)),
                )
                if typeset_width(parts[-1]) + size > room:
                    rows.append("&")
                if size > room:
                    rows[-1] += rf" \quad \parbox[t]{{{room / 2 - 2:.1f}em}}{{\raggedright{remark}}}"
                else:
                    rows[-1] += rf" \quad \text{{{remark}}}"
            yield from rows

    def table(self, table: Table) -> Iterator[str]:
        layout = TableLayout(table, self.lang)
        natural = layout.widths(_GAP)
        widths = narrowed(natural, layout.align, _GAP, _ROOM)
        for group in column_groups(widths, _GAP, _ROOM):
            spec = "".join(
                _wrapping_column(widths[j]) if widths[j] < natural[j] else layout.align[j] for j in group
            )
            lines = [r"\toprule"]
            for i in range(len(layout.rows)):
                cells = [self.cell(layout, i, j, widths[j : j + count]) for j, count in layout.runs(i, group)]
                stays_with_next = layout.is_header(i) or len(table.rows) <= _MOST_ROWS_ON_ONE_PAGE
                lines.append(" & ".join(cells) + (r" \\*" if stays_with_next else r" \\"))
                if layout.is_header(i):
                    lines.append(r"\midrule")
            body = _environment("longtable", [*lines, r"\bottomrule"], f"{{@{{}}{spec}@{{}}}}")
            # longtable may break the page at a rule, so the table first asks for room.
            yield f"{{\\small\\needlines{{{_lines_kept_together(table)}}}\n{body}}}"

    def cell(self, layout: TableLayout, i: int, j: int, widths: Sequence[float]) -> str:
        """`widths` are those of the columns that the cell covers."""
        cell, text, tail = layout.rows[i][j], layout.texts[i][j], layout.tail(i, j)
        if cell is None:
            content = ""
        elif len(text) > _ROOM / 2 or not NUMBER.fullmatch(text):
            content = self.inline(cell.text)
        else:
            content = re.sub("^-", "$-$", text.removesuffix(tail or ""))
            if tail is not None:
                content += rf"\tail{{{layout.longest_tails[j]}}}{{{tail}}}"
        if len(widths) > 1:
            room = sum(widths) + _GAP * (len(widths) - 1)
            spec = _wrapping_column(room) if width(text) > room else layout.side(i, j)
            return rf"\multicolumn{{{len(widths)}}}{{{'@{}' if j == 0 else ''}{spec}}}{{{content}}}"
        # A rule would take a bracket at the start of the next row as its own argument.
        return "{}" + content if content.startswith(("(", "[")) else content


def _wrapping_column(digits: float) -> str:
    return rf">{{\raggedright\arraybackslash}}p{{{digits / 2:.1f}em}}"


def _environment(name: str, lines: Sequence[str], argument: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{argument}", *lines, rf"\end{{{name}}}"])
