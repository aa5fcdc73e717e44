"""The report of a forward, backward or stepwise selection."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from exactreg.names import Name
from exactreg.phrases import Phrase, say
from exactreg.report.document import Block, Document, Heading, Inline, Notes, Paragraph, Table
from exactreg.report.result import Style
from exactreg.selection.criteria import fits_perfectly
from exactreg.selection.moves import TESTS, Move, removal
from exactreg.selection.results import OPTIMISM, Selection, csv_records, json_values, rule_notes
from exactreg.selection.stepwise import LevelRange, SelectionPath, SelectionStep
from exactreg.selection.subsets import MEASURES, measures
from exactreg.statistics.evaluator import Evaluator
from exactreg.values.rounding import is_zero
from exactreg.values.value import Value
from exactreg.views.model import Model
from exactreg.views.notes import notes
from exactreg.views.tables import Tabulator

_MOST_DETAILED = 8
"""A longer path shows each step's tables only with --full."""


@dataclass(frozen=True, eq=False, repr=False)
class PathSelection(Selection):
    path: SelectionPath

    @property
    def steps(self) -> tuple[SelectionStep, ...]:
        return self.path.steps

    @property
    def model(self) -> Model:
        return Model(self.path.final)

    def data(self, style: Style) -> dict[str, Any]:
        path, notation = self.path, Tabulator(self.path.whole, style).notation
        steps = [
            {
                "action": step.action,
                "term": step.term,
                "tied": list(step.tied),
                "terms": list(step.after.terms),
                "values": json_values(_named_test(step) | _model_values(step.after), style),
            }
            for step in path.steps
        ]
        ranges = {"enter": path.enter_levels, "remove": path.remove_levels}
        return {
            "method": path.rules.method,
            "criterion": path.rules.criterion,
            "start": list(path.start.terms),
            "steps": steps,
            "stop": style.plain(notation.reword(path.stop)),
            "selected": list(self.selected),
            "formula": path.final.fit.formula,
            "values": json_values(_model_values(path.final), style),
            "left_out": [
                {"term": m.term, "values": json_values(_named_test(m), style)} for m in path.left_out
            ],
            "levels": {
                action: {
                    "low": style.json(levels.low),
                    "high": None if levels.high is None else style.json(levels.high),
                }
                for action, levels in ranges.items()
                if levels
            },
            "subsets": [],
            "notes": [style.plain(notation.reword(note)) for note in self._notes()],
        }

    def records(self, style: Style) -> Iterator[list[str]]:
        rows = [(["0", "start", "", " + ".join(self.path.start.terms)], measures(self.path.start))]
        rows += [
            (
                [str(number), step.action, step.term, " + ".join(step.after.terms)],
                step.test | measures(step.after),
            )
            for number, step in enumerate(self.steps, 1)
        ]
        return csv_records(["step", "action", "term", "terms"], [*TESTS, *MEASURES], rows, style)

    def document(self, style: Style) -> Document:
        path, show = self.path, Tabulator(self.path.whole, style)
        blocks: list[Block] = [Paragraph(self._rule(show)), Heading(say("Steps")), self._summary(show)]
        blocks.append(Paragraph(path.stop))
        blocks += [Paragraph(text) for text in self._ranges(style)]
        is_detailed = self.full or len(self.steps) <= _MOST_DETAILED
        for number, step in enumerate(self.steps if is_detailed else (), 1):
            blocks.append(Heading(step_title(number, step)))
            if self.full:
                blocks.append(_tests(step.considered, show))
            if number < len(self.steps):
                blocks += _model_blocks(step.after, show)
            else:
                blocks.append(Paragraph(say("This gives the selected model.")))
        blocks += [Heading(say("The selected model")), *_model_blocks(path.final, show)]
        if path.left_out:
            blocks += [
                Heading(say("Left out, with the F at which each would enter")),
                _tests(path.left_out, show),
            ]
        if style.exact:
            blocks += [Heading(say("Exact values")), show.listing(_model_values(path.final))]
        hint = [] if is_detailed else [say("--full shows the model after every step.")]
        blocks.append(Notes([*self._notes(), *show.reasons(), *hint]))
        return show.notation.reword(Document(path.whole.fit.formula, blocks, subtitle=show.provenance()))

    def _rule(self, show: Tabulator) -> Phrase:
        rules = self.path.rules
        method = {
            "forward": say("Forward selection"),
            "backward": say("Backward elimination"),
            "stepwise": say("Stepwise selection"),
        }[rules.method]
        if rules.criterion:
            return say("{method} by {criterion}.", method=method, criterion=show.heading(rules.criterion))
        enter, remove = rules.enter.text, rules.remove.text
        return {
            "forward": say("{method}: a term enters at p ≤ {enter}.", method=method, enter=enter),
            "backward": say("{method}: a term leaves at p > {remove}.", method=method, remove=remove),
            "stepwise": say(
                "{method}: a term enters at p ≤ {enter}, and leaves at p > {remove}.",
                method=method,
                enter=enter,
                remove=remove,
            ),
        }[rules.method]

    def _summary(self, show: Tabulator) -> Table:
        criterion = self.path.rules.criterion or "cp"
        stats = f"k r2 {criterion}"
        rows: list[list[Inline]] = [["0", "", "", "", "", "", *show.cells(stats, of=self.path.start)]]
        rows += [
            [str(number), _signed(step), *_test_cells(step, show), *show.cells(stats, of=step.after)]
            for number, step in enumerate(self.steps, 1)
        ]
        # The size is spelled out, because some notations write p both for it and for the p-value.
        header = [say("Step"), *_test_header(show), say("Size"), show.heading("r2"), show.heading(criterion)]
        return Table(header, rows, "rl" + "d" * 7)

    def _ranges(self, style: Style) -> Iterator[Phrase]:
        def spell(levels: LevelRange) -> str:
            high = "≤ 1" if levels.high is None else f"< {style.text(levels.high)}"
            return f"{style.text(levels.low)} ≤ α {high}"

        enter, remove = self.path.enter_levels, self.path.remove_levels
        if enter and remove:
            yield say(
                "The same path follows from any entry level with {enter}, "
                "and any removal level, not below it, with {remove}.",
                enter=spell(enter),
                remove=spell(remove),
            )
        elif levels := enter or remove:
            yield say("The same path follows from any level with {range}.", range=spell(levels))

    def _notes(self) -> list[Phrase]:
        path = self.path
        found = [*rule_notes(path.whole, path.rules), *notes(path.final)]
        for number, step in enumerate(self.steps, 1):
            if step.tied:
                found.append(
                    say(
                        "At step {number}, {term} tied exactly with {others}. "
                        "The term that comes first in the formula was taken.",
                        number=number,
                        term=step.term,
                        others=", ".join(step.tied),
                    )
                )
        skipped = [move.term for move in path.left_out if move.changes_nothing]
        if path.rules.method == "backward":
            skipped = [term for term in path.whole.terms if term not in path.start.terms]
        if skipped:
            found.append(say("Skipped, as aliased with other terms: {terms}.", terms=", ".join(skipped)))
        if path.without_parts:
            found.append(
                say(
                    "These interactions cannot enter, as a part of each is left out: {terms}.",
                    terms=", ".join(path.without_parts),
                )
            )
        if fits_perfectly(path.final):
            idle = [term for term in self.selected if is_zero(removal(path.final, term).residual)]
            if idle:
                found.append(
                    say(
                        "The fit stays perfect without any one of these terms: {terms}.",
                        terms=", ".join(idle),
                    )
                )
        return [*found, OPTIMISM]


def _named_test(move: Move) -> dict[str, Value]:
    return {str(Name(stat, (move.term,))): value for stat, value in move.test.items()}


def _model_values(m: Evaluator) -> dict[str, Value]:
    return measures(m) | {str(Name("coef", (x,))): value for x, value in Model(m).coef.items()}


def _signed(move: Move) -> str:
    return f"{'+' if move.action == 'enter' else '-'} {move.term}"


def step_title(number: int, step: SelectionStep) -> Phrase:
    if step.action == "enter":
        return say("Step {number}: {term} enters", number=number, term=step.term)
    return say("Step {number}: {term} leaves", number=number, term=step.term)


def _test_header(show: Tabulator) -> list[Inline]:
    return [say("Term"), *map(show.heading, TESTS)]


def _test_cells(move: Move, show: Tabulator) -> list[Inline]:
    return [show.text(value, stat) for stat, value in move.test.items()]


def _tests(moves: Iterable[Move], show: Tabulator) -> Table:
    return Table(_test_header(show), [[_signed(move), *_test_cells(move, show)] for move in moves])


def _model_blocks(m: Evaluator, whole: Tabulator) -> list[Block]:
    show = whole.of(m)
    return [show.equation(), show.coefficients(["coef", "se", "beta", "t", "p"]), show.anova()]
