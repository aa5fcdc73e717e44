"""The one reader of programs' output: headings open tables, rows fill them, and statements stand between."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from exactreg.audit.case import Unread
from exactreg.audit.pasted import vocabulary
from exactreg.audit.pasted.draft import Declared, Draft, Entry, row_label
from exactreg.audit.pasted.headings import Cell, Column, Heading, last_cells, read_heading
from exactreg.audit.pasted.lines import Line, Reading, tidy
from exactreg.audit.pasted.vocabulary import named, pattern
from exactreg.audit.printed import Printed
from exactreg.names import INTERCEPT, split
from exactreg.phrases import say

_NOT_OF_THE_CONSTANT = {"beta", "r", "r_partial", "r_part", "tolerance", "vif"}
_OF_A_SOURCE = {
    "regression": ("df", "ss", "ms", "f", "p"),
    "residual": ("df", "ss", "ms"),
    "total": ("df", "ss", "ms"),
}
_HARMLESS_ARGUMENTS = {"formula", "data", "weights", "na.action", "x", "y", "model", "qr", "singular.ok"}
_GRETL_STARS = {"*": "0.1", "**": "0.05", "***": "0.01"}


def read_listing(lines: Sequence[Line], reading: Reading) -> list[Draft]:
    reader = _Reader(reading)
    for line in _with_calls_joined(lines):
        reader.take(line)
    return reader.drafts


def _with_calls_joined(lines: Sequence[Line]) -> list[Line]:
    """R breaks a long call, and Minitab a long equation."""
    joined: list[Line] = []
    for line in lines:
        last = joined[-1].text if joined else ""
        is_open = re.match(r"\s*[\w.:]+\(formula = ", last) and last.count("(") > last.count(")")
        goes_on = re.match(r"\s*[-+] [0-9]", line.text) and pattern(vocabulary.EQUATION).match(last.rstrip())
        if line.text and (is_open or goes_on) and len(last) < 5000:
            joined[-1] = joined[-1]._replace(text=f"{last.rstrip()} {line.text.strip()}")
        else:
            joined.append(line)
    return joined


class _Reader:
    """A run is the output of one command. It holds one model, or SPSS's numbered ones."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.drafts: list[Draft] = []
        self.previous = Line(0, "")
        self.begin_run(1)

    def begin_run(self, number: int) -> None:
        self.draft = Draft(number)
        self.drafts.append(self.draft)
        self.numbered = {"1": self.draft}
        self.seen: set[str] = set()
        self.heading: Heading | None = None
        self.rows_read = 0
        self.group: Line | None = None

    def once_per_run(self, what: str, line: Line) -> None:
        if what in self.seen and self.draft.has_table:
            self.begin_run(line.number)
        self.seen.add(what)

    def take(self, line: Line) -> None:
        if not line.text:
            self.group = None
        elif not (self.heading and self.take_row(self.heading, line)):
            self.take_other(line)
        self.previous = line

    def take_other(self, line: Line) -> None:
        if pattern(vocabulary.START).search(line.text) and (self.draft.entries or self.draft.unread):
            self.begin_run(line.number)
        if equation := pattern(vocabulary.EQUATION).match(line.text.rstrip()):
            self.take_equation(line, equation)
            return
        text = self.take_statements(line, line.text)
        heading = read_heading(line, text) or self.residual_numbers(line)
        if heading and self.heading and self.heading.has_spanners and not self.rows_read:
            return
        if heading:
            self.open_table(heading, line)
        is_spent = _declare(self.draft.declared, line.text)
        if heading or is_spent:
            self.heading = heading
            return
        count = len(self.draft.unread)
        self.draft.leave(pattern(vocabulary.NOT_A_RESULT).sub("", text), line)
        is_beside = (
            self.previous.is_rule or self.previous.text or self.previous.bar >= 0 or not self.rows_read
        )
        if not self.heading or self.heading.kind == "sources":
            return
        if text != line.text or not is_beside or (self.previous.is_rule and self.rows_read):
            self.heading = None
        elif len(self.draft.unread) == count:
            self.group = line
        elif "coef" in self.heading.stats:
            self.draft.omits_terms = True

    def take_equation(self, line: Line, equation: re.Match[str]) -> None:
        self.heading = None
        self.draft.declared.responses.append(tidy(equation["name"]))
        for term in pattern(vocabulary.EQUATION_TERM).finditer(equation["terms"]):
            if printed := self.reading.figure((term["sign"] or "").strip("+ \t") + term["figure"], line):
                self.draft.entries.append(Entry("coef", printed, tidy(term["label"] or INTERCEPT)))
            else:
                self.draft.leave(term[0], line)

    def take_statements(self, line: Line, text: str) -> str:
        """Gives the text with blanks in their place."""
        found: list[tuple[int, str, str]] = []
        for statement in vocabulary.STATEMENTS if re.search("[0-9]", text) else ():
            for match in pattern(rf"(?<![\w(-]){statement}(?![\w.]*\w)").finditer(text):
                for group, figure in match.groupdict().items():
                    if figure and group != "unknown":
                        if statement not in vocabulary.RESTATED and not group.startswith("df_"):
                            self.once_per_run(group, line)
                        found.append((match.start(group), group.rstrip("_"), figure))
                    elif figure:
                        self.draft.leave(match[0], line)
                text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
        for _, stat, figure in sorted(found):
            if printed := self.reading.figure(figure, line):
                self.draft.entries.append(_as_meant(stat, printed))
            else:
                self.draft.leave(figure, line, stat)
        return text

    def residual_numbers(self, line: Line) -> Heading | None:
        """With few rows R lists the residuals, under the rows' numbers."""
        numbers = line.text.split()
        if tidy(self.previous.text) != "Residuals:" or numbers != [str(i + 1) for i in range(len(numbers))]:
            return None
        return Heading("model", "", tuple(Column("residual", number, number) for number in numbers))

    def open_table(self, heading: Heading, line: Line) -> None:
        stats = heading.stats
        if heading.columns[1:2] and heading.columns[1].label == "Sum Sq" and self.draft.has_table:
            # R prints an analysis of variance by a command of its own, perhaps for another model.
            self.begin_run(line.number)
        elif heading.kind == "model":
            self.once_per_run(f"table from {stats[0]}", line)
        elif "coef" in stats or ("ss" in stats and heading.kind == "sources"):
            self.once_per_run(f"table of {heading.kind}", line)
        self.rows_read, self.group = 0, None
        declared = self.draft.declared
        if line.bar >= 0 and "coef" in stats:
            declared.responses.append(heading.stub)
        declared.normal_tests |= "z" in stats
        if [column.label for column in heading.columns[:2]] == ["coefficient", "std. error"]:
            declared.legend = _GRETL_STARS

    def take_row(self, heading: Heading, line: Line) -> bool:
        text, model = line.text, None
        if heading.numbers_models and (number := re.match(r"\s*([0-9]{1,3})(?=\s)", text)):
            text, model = " " * number.end() + text[number.end() :], number[1]
        if heading.kind == "sources" and line.bar >= 0:
            text = self.take_statements(line, text) if _source(text.split()[0]) else text
        if heading.kind == "terms" and pattern(vocabulary.NO_ESTIMATE).search(text):
            return True
        cells = last_cells(text, len(heading.columns))
        row = _fitted(heading, text, cells)
        if row is None:
            return False
        label, filled = row
        if model:
            self.turn_to(model, line)
        self.rows_read += 1
        self.draft.has_table |= heading.kind != "model"
        if heading.kind == "model":
            self.record(line, None, filled)
            self.heading = heading if heading.numbers_models else None
        elif heading.kind == "sources":
            self.take_source(heading, line, label, filled)
        else:
            self.take_term(heading, line, label, filled)
        return True

    def turn_to(self, model: str, line: Line) -> None:
        if model not in self.numbered:
            self.numbered[model] = Draft(line.number, self.draft.declared, table_rows=self.draft.table_rows)
            self.drafts.append(self.numbered[model])
            for number, draft in self.numbered.items():
                draft.column = number
        self.draft = self.numbered[model]

    def take_term(self, heading: Heading, line: Line, label: str, filled: list[tuple[Column, Cell]]) -> None:
        if self.group and _is_level(line, self.group) and label != INTERCEPT:
            label = f"{tidy(self.group.text)}={label}"
        figures = [cell for column, cell in filled if cell.is_figure and column.stat != "df"]
        if not figures or (
            len(figures) < len(filled) and not any(cell.text.strip("0.,") for cell in figures)
        ):
            # Aliased, a base level, or an intercept held at zero.
            self.draft.intercept_fixed |= label == INTERCEPT
            return
        if "coef" in heading.stats:
            if label in self.draft.rows:
                self.draft.omits_terms = True
                self.draft.leave(line.text, line)
                return
            self.draft.add_row(label)
        if label == INTERCEPT:
            # SAS fills these cells with zeros.
            filled = [(column, cell) for column, cell in filled if column.stat not in _NOT_OF_THE_CONSTANT]
        renamed = {"f": "f_partial", "z": "t"}
        self.record(line, label, [(c._replace(stat=renamed.get(c.stat, c.stat)), cell) for c, cell in filled])

    def take_source(
        self, heading: Heading, line: Line, label: str, filled: list[tuple[Column, Cell]]
    ) -> None:
        stats, source = heading.stats, _source(label)
        if source:
            meanings = {stat: f"{stat}_{source}" for stat in _OF_A_SOURCE[source]}
            meanings |= {"f": "f", "p": "p_f"} if source == "regression" else {}
            meanings |= {
                f"{s}_{kind}": meanings[s] for s in ("ss", "ms") for kind in ("partial", "sequential")
            }
        elif pattern(r"lack.of.fit|pure error").fullmatch(label):
            meanings = {}
        elif "ss_partial" in stats and "ms_sequential" not in stats:
            meanings = {"df": "df", "ms": "ms_partial", "f": "f_partial", "p": "p"}
        elif "ss_sequential" in stats or ("ms" in stats and not heading.stub):
            meanings = {stat: f"{stat}_sequential" for stat in ("df", "ss", "ms", "f", "p")}
        else:
            meanings = {}
        if meanings and not source:
            meanings |= {stat: stat for stat in stats if "_" in stat}
        columns = [(column._replace(stat=meanings.get(column.stat, "?")), cell) for column, cell in filled]
        self.record(line, label, columns, is_term=not source)

    def record(
        self, line: Line, label: str | None, filled: list[tuple[Column, Cell]], *, is_term: bool = True
    ) -> None:
        for column, cell in filled:
            printed = self.reading.figure(cell.text, line) if cell.is_figure else None
            if printed and column.stat != "?":
                starred = printed._replace(stars=cell.stars.replace("∗", "*"))
                self.draft.entries.append(
                    Entry(column.stat, starred, label if is_term else None, column.argument)
                )
            elif cell.is_figure:
                reason = say(
                    "its label, on line {line}, is not that of a quantity that is checked", line=line.number
                )
                self.draft.unread.append(Unread(tidy(f"{label or ''} {column.label}"), cell.text, reason))


def _source(label: str) -> str | None:
    return vocabulary.look_up(vocabulary.SOURCES, label)


def _fitted(heading: Heading, text: str, cells: list[Cell]) -> tuple[str, list[tuple[Column, Cell]]] | None:
    """A row's label and each cell's column. Cells are counted, so lost alignment does no harm."""
    for skipped, first in enumerate(cells):
        label, columns, count = row_label(text[: first.start]), heading.columns, len(cells) - skipped
        if heading.kind == "sources" and (_source(label) or pattern("pure error").fullmatch(label)):
            columns = columns[: max(count, 2)]
        elif label == INTERCEPT and count < len(columns):
            columns = tuple(column for column in columns if column.stat not in _NOT_OF_THE_CONSTANT)
        if count == len(columns) and bool(label) == (heading.kind != "model"):
            return label, list(zip(columns, cells[skipped:], strict=True))
        # A label may end in a whole number, as `X Variable 1` does, but not in a column of its own.
        is_apart = label and re.search(r"(?:\s\s|\t)$", text[: first.start])
        if first.is_figure and (is_apart or not first.text.isdigit()) and (label or heading.kind != "terms"):
            break
    return None


def _is_level(line: Line, group: Line) -> bool:
    """Stata sets a factor's levels off from the bar, and Minitab indents them."""
    if line.bar >= 0:
        return line.text[: line.bar].endswith("  ")
    return len(line.text) - len(line.text.lstrip()) > len(group.text) - len(group.text.lstrip())


def _as_meant(stat: str, printed: Printed) -> Entry:
    sign, digits, exponent = printed.value.as_tuple()
    if stat == "cv_in_percent":
        return Entry(
            "cv_residual", printed._replace(value=Decimal((sign, digits, int(exponent) - 2)), percent=True)
        )
    if stat == "sigma_four_digits":
        # R pads four significant digits with zeros: 123456 is printed as 123500.
        padding = len(digits) - max(4, len(bytes(digits).rstrip(b"\0"))) if exponent == 0 else 0
        value = Decimal((sign, digits[:-padding], padding)) if padding > 0 else printed.value
        return Entry("sigma", printed._replace(value=value))
    return Entry(stat, printed)


def _declare(declared: Declared, text: str) -> bool:
    """Note what a line says of the fit. True if that is all there is to it."""
    text = text.rstrip()
    for source in vocabulary.NOT_LEAST_SQUARES:
        if match := pattern(source).search(text):
            declared.other_method = declared.other_method or tidy(match[0]).removesuffix("(formula =")
    if pattern(vocabulary.ROBUST).search(text):
        declared.robust = vocabulary.robust_kind(text) or declared.robust or "hc1"
    if match := pattern(vocabulary.WEIGHT_NAME).search(text):
        declared.weights = named(match)
    for source in vocabulary.RESPONSE:
        if match := pattern(source).search(text):
            declared.responses.append(re.split(r" \S+:", match["name"])[0])
    declared.other_errors |= bool(pattern(vocabulary.OTHER_ERRORS).search(text))
    declared.weighted |= bool(pattern(vocabulary.WEIGHTED).search(text))
    declared.counts_like_stata |= bool(pattern(vocabulary.COUNTS_LIKE_STATA).search(text))
    declared.uncentred |= "uncentered" in text.casefold()
    if call := re.fullmatch(r"\s*[\w.:]+\((formula = .*)\)", text):
        _declare_call(declared, call[1])
        return True
    if legend := vocabulary.read_legend(text):
        declared.legend = legend
    return bool(legend)


def _declare_call(declared: Declared, call: str) -> None:
    arguments = dict(argument.partition(" = ")[::2] for argument in split(call, ","))
    response, tilde, terms = arguments["formula"].partition("~")
    declared.responses += [tidy(response)] if tilde else []
    declared.weights, declared.from_call = arguments.get("weights"), True
    declared.weighted |= "weights" in arguments
    others = [name for name in arguments if name not in _HARMLESS_ARGUMENTS] + ["offset"] * (
        "offset(" in terms
    )
    declared.qualifier = others[0] if others else None
