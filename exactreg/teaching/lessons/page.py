"""The page on which a worked solution is written, block by block."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import TypeVar

from exactreg.errors import Undefined
from exactreg.names import INTERCEPT, Name
from exactreg.phrases import Phrase, say
from exactreg.report.document import Block, Heading, Inline, Line, Paragraph, Table, Working
from exactreg.report.layout import typeset_width
from exactreg.report.maths import Grid, Math, Sign, Word, joined, row
from exactreg.report.notations.markup import parse_symbol
from exactreg.report.result import Style
from exactreg.statistics.evaluator import Evaluator, value_of
from exactreg.statistics.registry import QUANTITIES
from exactreg.teaching.lessons.calculation import Calculator, ShownNumber, WorkedStep, relation
from exactreg.teaching.lessons.plan import LessonPlan
from exactreg.values.expression import Named
from exactreg.values.rounding import compare, to_places
from exactreg.values.value import Value
from exactreg.views.captions import Captions
from exactreg.views.tables import Tabulator

T = TypeVar("T")

MOST_WORKED = 5
"""With more predictors than this, a few are worked out and tables hold the rest."""
_FEW = 3
_MATRIX_WIDTH = 72
_PLACES_OF_P = 4


def few(items: Sequence[T]) -> Sequence[T]:
    return items if len(items) <= MOST_WORKED else items[:_FEW]


def name_in(m: Evaluator, stat: str, *args: str) -> Name:
    quantity = QUANTITIES[stat]
    return Name(stat, m.canonical(quantity, args), m.terms if m.is_own_value(quantity) else None)


class _LessonTables(Tabulator):
    """The usual tables, with the lesson's symbols and labels, and a hand calculation's own numbers."""

    def __init__(self, page: LessonPage) -> None:
        super().__init__(page.evaluator, page.style)
        self.page, self.symbols = page, page.symbols

    def label(self, x: str) -> Inline:
        return say("Intercept") if x == INTERCEPT else self.page.in_table(x)

    def heading(self, stat: str) -> Inline:
        is_p = stat in QUANTITIES and QUANTITIES[stat].test == stat
        return str(self.symbols.letter("p_value")) if is_p else super().heading(stat)

    def called(self, stat: str) -> Inline:
        quantity = QUANTITIES[stat]
        return self.notation.reword(quantity.title or quantity.symbol or stat.replace("_", " "))

    def text(self, value: Value, name: str) -> str:
        if value.reason:
            return super().text(value, name)
        if self.page.carry is not None:
            assert isinstance(value.expr, Named)
            return str(self.page.shown(value.expr).math)
        if QUANTITIES[name].test != name:
            return super().text(value, name)
        # As in textbooks, a P-value has a fixed number of places.
        places = max(self.style.decimals or _PLACES_OF_P, 3)
        least = Decimal(1).scaleb(-places)
        return f"<{least:f}" if compare(value.expr, least) < 0 else f"{to_places(value.expr, places):f}"


class LessonPage(Calculator):
    def __init__(self, models: Sequence[Evaluator], plan: LessonPlan, style: Style) -> None:
        super().__init__(models[0], style, plan.carry)
        self.models, self.plan = models, plan
        """The model of the whole formula, and then the one after each drop."""
        self.final = models[-1]
        """The model that is left, after any selection too."""
        self.captions = Captions(self.truth.sample, style.lang, plan.labels, plan.units)
        self.sections: Sequence[str] = plan.sections or self.notation.sections
        self.levels: Sequence[str] = [plan.alpha] if plan.alpha else self.notation.levels
        self.confidence = f"{1 - Decimal(self.levels[0]):f}"
        self.blocks: list[Block] = []
        self.steps: list[WorkedStep] = []
        self.cells = _LessonTables(self)
        """It formats the cells of tables, and collects the reasons of the undefined ones."""
        self._section_count = 0

    def add(self, *blocks: Block) -> None:
        self.blocks += blocks

    def section(self, heading: Phrase) -> None:
        self._section_count += 1
        self.add(Heading(say("{number}. {heading}", number=self._section_count, heading=heading)))

    def write(self, *sentences: Inline) -> None:
        """One paragraph."""
        text = sentences[0]
        for sentence in sentences[1:]:
            text = say("{first} {second}", first=text, second=sentence)
        self.add(Paragraph(text))

    def math(self, markup: str, **slots: Math) -> Math:
        """A formula in the notations' markup. A slot that is not given holds the notation's symbol."""
        return parse_symbol(markup, lambda slot: slots[slot] if slot in slots else self.symbols.letter(slot))

    def _symbol_and_caption(self, x: str) -> tuple[Math | None, str]:
        """A factor has no symbol of its own, and a column that is named as its symbol needs no caption."""
        caption = self.captions.label(x)
        if x not in self.truth.layout.index:
            return None, caption
        symbol = self.symbols.variable(x)
        return symbol, "" if caption.casefold() == str(symbol).casefold() else caption

    def in_table(self, x: str) -> Inline:
        """A variable or a term, at the start of a table's line."""
        symbol, caption = self._symbol_and_caption(x)
        if symbol and caption:
            return say("{symbol} {label}", symbol=symbol, label=caption)
        return symbol or caption

    def in_sentence(self, x: str) -> Inline:
        symbol, caption = self._symbol_and_caption(x)
        if symbol and caption:
            return say("{symbol} ({label})", symbol=symbol, label=caption)
        return symbol or caption

    def in_list(self, labels: Iterable[str]) -> Inline:
        first, *rest = [self.in_sentence(x) for x in labels]
        for item in rest:
            first = say("{first}, {second}", first=first, second=item)
        return first

    def value(self, m: Evaluator, stat: str, *args: str) -> Value:
        """The true value or, in a hand calculation, the value that was written down."""
        return value_of(self.evaluator.get, name_in(m, stat, *args))

    def symbol(self, m: Evaluator, stat: str, *args: str) -> Math:
        return self.symbols.of(name_in(m, stat, *args))

    def number(self, m: Evaluator, stat: str, *args: str, whole: bool = False) -> ShownNumber:
        value = self.value(m, stat, *args)
        if value.reason:
            return ShownNumber(Word(self.cells.text(value, stat)), True)
        return self.shown(self.get(name_in(m, stat, *args)), whole=whole)

    def stated(self, m: Evaluator, stat: str, *args: str, whole: bool = False) -> Math:
        """Such as `b1 ≈ 1.84893`."""
        number = self.number(m, stat, *args, whole=whole)
        return row(self.symbol(m, stat, *args), relation(number.is_exact), number.math)

    def cell(self, m: Evaluator, stat: str, *args: str) -> str:
        return self.cells.text(self.value(m, stat, *args), stat)

    def tables(self, m: Evaluator) -> Tabulator:
        return self.cells.of(self.evaluator.restricted(m.terms))

    def work(self, m: Evaluator, stat: str, each: Iterable[str | Sequence[str]] = ((),)) -> None:
        """The steps of one statistic, for each of these arguments."""
        self.work_out([name_in(m, stat, *([args] if isinstance(args, str) else args)) for args in each])

    def work_out(self, names: Sequence[Name], heading: Inline | None = None) -> None:
        """Steps under one heading, by default the title of the first."""
        lines: list[Line] = []
        fractions: list[list[Inline]] = []
        reasons: dict[Phrase, list[Math]] = {}
        for name in names:
            try:
                step = self.step(name, whole=name.stat in ("sum", "sum_product", "sum_weights"))
            except Undefined as undefined:
                reasons.setdefault(undefined.reason, []).append(self.symbol_of(name))
                continue
            self.steps.append(step)
            lines += step.lines
            if step.has_long_fraction:
                fractions.append([step.symbol, f"= {step.fraction}"])
        if lines:
            self.add(Working((QUANTITIES[names[0].stat].title or "") if heading is None else heading, lines))
        if fractions:
            self.add(Table([], fractions, "ll"))
        for reason, symbols in reasons.items():
            self.write(
                say("{names}: undefined, because {reason}.", names=joined(",", symbols), reason=reason)
            )

    def matrix(
        self, rows: Sequence[str], columns: Sequence[str], cell: Callable[[str, str], ShownNumber]
    ) -> tuple[str, Grid]:
        """A relation and a matrix, with dots for the middle of one that is too large."""
        known: dict[tuple[str, str], ShownNumber] = {}
        for size in range(MOST_WORKED + 1, 1, -1):
            kept = [_ends(labels, size) for labels in (rows, columns)]
            known |= {(x, z): cell(x, z) for x in kept[0] for z in kept[1] if x and z and (x, z) not in known}
            grid = Grid([[known[x, z].math if x and z else _dots(x, z) for z in kept[1]] for x in kept[0]])
            if typeset_width(grid) <= _MATRIX_WIDTH:
                break
        return relation(all(number.is_exact for number in known.values())), grid


def _ends(labels: Sequence[str], most: int) -> Sequence[str]:
    """The first labels and the last, with "" where some are left out."""
    return labels if len(labels) <= most else [*labels[: max(1, most - 2)], "", labels[-1]]


def _dots(row_label: str, column_label: str) -> Math:
    if row_label:
        return Sign("⋯")
    return Sign("⋮" if column_label else "⋱")
