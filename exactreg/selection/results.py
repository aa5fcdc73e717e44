"""What `select` returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from exactreg.phrases import Phrase, say
from exactreg.report.result import Result, Style
from exactreg.selection.nesting import Hierarchy
from exactreg.selection.rules import SelectionRules
from exactreg.selection.stepwise import SelectionStep
from exactreg.selection.subsets import Subset
from exactreg.statistics.evaluator import Evaluator
from exactreg.values.value import Value
from exactreg.views.model import Model

OPTIMISM = say("P-values and limits after a selection are optimistic: the same data chose the terms.")


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The outcome of any method. A stepwise method has `steps`; a search of subsets has `subsets`."""

    full: bool = field(default=False, kw_only=True)

    @property
    def model(self) -> Model:
        """The selected model, on the rows that all the candidates share."""
        raise NotImplementedError

    @property
    def selected(self) -> tuple[str, ...]:
        return self.model.terms

    @property
    def steps(self) -> tuple[SelectionStep, ...]:
        return ()

    @property
    def subsets(self) -> tuple[Subset, ...]:
        return ()

    @property
    def winners(self) -> dict[str, Subset]:
        """The best subset by each criterion that is defined."""
        return {}

    @property
    def is_proven(self) -> bool:
        """False when a search was cut short."""
        return True

    def report(self, *, full: bool = False) -> Self:
        """With `full`, the report of a path shows every step's model and every candidate's test."""
        return replace(self, full=full)


def rule_notes(whole: Evaluator, rules: SelectionRules) -> list[Phrase]:
    """What restricted the choice of models."""
    found = []
    if terms := rules.kept(whole).terms:
        found.append(say("Kept in every model: {terms}.", terms=", ".join(terms)))
    return found + hierarchy_note(whole)


def hierarchy_note(whole: Evaluator) -> list[Phrase]:
    if not Hierarchy(whole):
        return []
    return [say("A model has an interaction only together with its parts, such as a and b for a:b.")]


def json_values(values: Mapping[str, Value], style: Style) -> dict[str, dict[str, str]]:
    return {name: style.json(value) for name, value in values.items()}


def csv_records(
    labels: Sequence[str],
    stats: Sequence[str],
    rows: Iterable[tuple[list[str], Mapping[str, Value]]],
    style: Style,
) -> Iterator[list[str]]:
    """A cell is empty where there is no value. Exact forms follow in columns of their own."""
    suffixes = {"decimal": ""}
    if style.exact:
        suffixes["exact"] = "_exact"
    yield [*labels, *(stat + suffix for suffix in suffixes.values() for stat in stats)]
    for cells, values in rows:
        entries = json_values(values, style)
        yield [*cells, *(entries.get(stat, {}).get(form, "") for form in suffixes for stat in stats)]
