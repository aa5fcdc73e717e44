"""Forward, backward and stepwise selection."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from exactreg.engine.scan import progress
from exactreg.errors import InputError
from exactreg.phrases import Phrase, say
from exactreg.selection.criteria import (
    SortKey,
    compare_keys,
    fits_perfectly,
    lowest,
    require_criterion,
    sort_key,
)
from exactreg.selection.moves import Move, best_moves, entry, removal
from exactreg.selection.nesting import Hierarchy, within_largest_formula
from exactreg.selection.rules import SelectionRules, require_ordinary_fit
from exactreg.statistics.evaluator import Evaluator
from exactreg.values.expression import Expr, Number
from exactreg.values.rounding import compare
from exactreg.values.value import Value


@dataclass(frozen=True)
class SelectionStep(Move):
    """A move that was made."""

    tied: tuple[str, ...]
    """Later terms that were exactly as good."""
    considered: tuple[Move, ...]
    """Every move that it was chosen from."""


class LevelRange(NamedTuple):
    """The significance levels with low ≤ level < high. With no `high`, all from `low` to 1."""

    low: Value
    high: Value | None


@dataclass(frozen=True)
class SelectionPath:
    rules: SelectionRules
    whole: Evaluator
    """The model with every candidate."""
    start: Evaluator
    steps: tuple[SelectionStep, ...]
    stop: Phrase
    """Why there is no further step."""
    enter_levels: LevelRange | None
    """The entry levels that give this same path. None when no entry level is used."""
    remove_levels: LevelRange | None

    @property
    def final(self) -> Evaluator:
        return self.steps[-1].after if self.steps else self.start

    @cached_property
    def left_out(self) -> tuple[Move, ...]:
        """How each term outside the final model would enter it, if its parts are in that model."""
        outside = (term for term in self.whole.terms if term not in self.final.terms)
        return tuple(entry(self.final, term) for term in outside if term not in self.without_parts)

    @cached_property
    def without_parts(self) -> tuple[str, ...]:
        """The interactions that cannot enter the final model, as it lacks a part of them."""
        hierarchy = self.rules.hierarchy(self.whole)
        return tuple(term for term in self.whole.terms if not hierarchy.may_enter(term, self.final.terms))


def select_by_steps(m: Evaluator, rules: SelectionRules) -> SelectionPath:
    """Select among the terms of `m`, on its rows.

    >>> from exactreg.model.fit import Fit
    >>> from exactreg.model.loading import load_sample
    >>> from exactreg.selection import selection_rules
    >>> rules = selection_rules("backward", remove="0.05")
    >>> path = select_by_steps(Evaluator(Fit(load_sample("wheat"))), rules)
    >>> [(step.action, step.term) for step in path.steps], path.final.terms
    ([('remove', 'x2')], ('x1', 'x3'))
    """
    require_ordinary_fit(m)
    whole, kept, hierarchy = m, rules.kept(m), rules.hierarchy(m)
    start = m = _backward_start(whole, kept, hierarchy) if rules.method == "backward" else kept
    if rules.criterion:
        require_criterion(start, rules.criterion)
    chooser = _StepChooser(rules, hierarchy, [term for term in whole.terms if term not in kept.terms])
    steps: list[SelectionStep] = []
    seen, report_progress = {m.terms}, progress.get()
    while isinstance(outcome := chooser.next(m), SelectionStep):
        m = outcome.after
        # With factors of unequal df, a path can circle even though entry is the stricter level.
        if m.terms in seen:
            outcome = say("The next step would return to an earlier model.")
            break
        seen.add(m.terms)
        steps.append(outcome)
        if report_progress:
            # The number of steps is not known ahead, so this is a guess for the progress bar.
            report_progress(len(steps) / (len(whole.terms) + len(steps) / 2))
    by_f = rules.criterion is None
    return SelectionPath(
        rules,
        whole,
        start,
        tuple(steps),
        outcome,
        chooser.entry.levels() if by_f and rules.method != "backward" else None,
        chooser.removal.levels() if by_f and rules.method != "forward" else None,
    )


def _backward_start(whole: Evaluator, kept: Evaluator, hierarchy: Hierarchy) -> Evaluator:
    """Every term that is not aliased with the kept ones and those listed before it, with its parts."""
    if whole.sample.n <= len(whole.coefficients):
        raise InputError(
            f"backward selection starts from every term, and n = {whole.sample.n} leaves that model no "
            "residual degrees of freedom. Use --method forward or stepwise, or fewer terms."
        )
    if not whole.aliases:
        return whole
    m = kept
    for term in whole.terms:
        if term not in m.terms and not entry(m, term).changes_nothing:
            m = m.restricted(hierarchy.with_parts([*m.terms, term]))
    return m


class _SignificanceLevel:
    """A significance level, which remembers the p-values on either side of it."""

    def __init__(self, level: Number) -> None:
        self.level = level
        self.within: list[Expr] = [Number(0)]
        self.beyond: list[Expr] = []

    def admits(self, p: Expr) -> bool:
        is_significant = compare(p, self.level.value) <= 0
        (self.within if is_significant else self.beyond).append(p)
        return is_significant

    def levels(self) -> LevelRange:
        low = lowest((p, SortKey(-p)) for p in self.within)[0]
        high = lowest((p, SortKey(p)) for p in self.beyond)
        return LevelRange(Value(low), Value(high[0]) if high else None)


class _StepChooser:
    def __init__(self, rules: SelectionRules, hierarchy: Hierarchy, candidates: list[str]) -> None:
        self.rules, self.hierarchy, self.candidates = rules, hierarchy, candidates
        self.entry, self.removal = _SignificanceLevel(rules.enter), _SignificanceLevel(rules.remove)

    def next(self, m: Evaluator) -> SelectionStep | Phrase:
        """The step to take from `m`, or why there is none."""
        swept = within_largest_formula(m)
        swept.fit.tableau.enclose_whole()
        if fits_perfectly(m):
            return say("The residual is exactly 0, so the search stops.")
        inside = set(m.terms)
        may_leave, may_enter = [], []
        if self.rules.method != "forward":
            may_leave = [t for t in self.candidates if t in inside and self.hierarchy.may_leave(t, inside)]
        if self.rules.method != "backward":
            may_enter = [
                t for t in self.candidates if t not in inside and self.hierarchy.may_enter(t, inside)
            ]

        def tried(move: Callable[[Evaluator, str], Move], term: str) -> Move:
            if swept is m or term not in swept.full.terms:
                return move(m, term)
            return replace(move(swept, term), before=m)

        removals = [tried(removal, term) for term in may_leave]
        # A factor that has entered can make an earlier term redundant. No test is needed to remove that.
        if redundant := [move for move in removals if move.changes_nothing]:
            return _step(redundant[-1:], removals)
        entries = (tried(entry, term) for term in may_enter)
        if self.rules.criterion:
            possible = (move for move in entries if move.leaves_residual_df and not move.changes_nothing)
            return self._by_criterion(m, self.rules.criterion, [*removals, *possible])
        return self._by_f(
            [move for move in removals if move.is_testable], (move for move in entries if move.is_testable)
        )

    def _by_criterion(self, m: Evaluator, criterion: str, moves: list[Move]) -> SelectionStep | Phrase:
        best = best_moves(moves, lambda move: sort_key(move.after, criterion))
        if best and compare_keys(sort_key(best[0].after, criterion), sort_key(m, criterion)) < 0:
            return _step(best, moves)
        return say("No further step improves the criterion.")

    def _by_f(self, removals: list[Move], lazy_entries: Iterable[Move]) -> SelectionStep | Phrase:
        weakest = best_moves(removals, lambda move: SortKey(-move.p))
        if weakest and not self.removal.admits(weakest[0].p):
            return _step(weakest, removals)
        entries = list(lazy_entries)
        strongest = best_moves(entries, lambda move: SortKey(move.p))
        if strongest and self.entry.admits(strongest[0].p):
            return _step(strongest, entries)
        if strongest:
            return say("No other term reaches the entry level.")
        if self.rules.method != "backward":
            return say("No other term can enter.")
        if removals:
            return say("Every term that could leave is significant at the removal level.")
        return say("No term is left to remove.")


def _step(best: list[Move], considered: list[Move]) -> SelectionStep:
    return SelectionStep(
        **vars(best[0]), tied=tuple(move.term for move in best[1:]), considered=tuple(considered)
    )
