"""One term entering or leaving a model, and which of several such moves is best."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

from exactreg.engine.tableau import swept_entry
from exactreg.errors import Undefined
from exactreg.names import spell_terms
from exactreg.phrases import say
from exactreg.selection.criteria import SortKey, fits_perfectly, lowest
from exactreg.selection.nesting import is_nested
from exactreg.statistics.evaluator import Evaluator, value_of
from exactreg.statistics.formulas.comparisons import p_change
from exactreg.statistics.formulas.regression import ss_residual
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.expression import Entry, Expr, Number
from exactreg.values.value import Value

Action: TypeAlias = Literal["enter", "remove"]

TESTS = {"df": "df_change", "ss_partial": "ss_change", "f_partial": "f_change", "p": "p_change"}
"""A term's test, as the change between two models. That form holds for factors and aliased columns too."""


@dataclass(frozen=True)
class Move:
    action: Action
    term: str
    before: Evaluator
    df: int
    """How many coefficients come or go: 0 for a term that is aliased with the others."""
    residual: Expr
    """Q after the move, by one sweep. Most moves are rejected on this alone, and are never fitted in full."""
    is_nested: bool
    """False in the rare case that the smaller model, as its formula codes it, is not within the larger."""

    @property
    def after(self) -> Evaluator:
        return self.before.with_term(self.term) if self.action == "enter" else self.before.without(self.term)

    @property
    def larger(self) -> Evaluator:
        """The model in which the term is tested."""
        return self.after if self.action == "enter" else self.before

    @property
    def smaller(self) -> Evaluator:
        return self.before if self.action == "enter" else self.after

    @property
    def leaves_residual_df(self) -> bool:
        left = self.before.sample.n - len(self.before.coefficients)
        return left > (self.df if self.action == "enter" else 0)

    @property
    def changes_nothing(self) -> bool:
        return self.is_nested and not self.df

    @property
    def is_testable(self) -> bool:
        return self.is_nested and self.df > 0 and self.leaves_residual_df

    @property
    def p(self) -> Expr:
        """The p-value that decides a testable move: 0 where F would be infinite."""
        return Number(0) if fits_perfectly(self.larger) else p_change(self.larger, self.against)

    @property
    def test(self) -> dict[str, Value]:
        """The term's `df`, `ss_partial`, `f_partial` and `p`, given the other terms."""
        if not self.is_nested:
            reason = say("the models with and without {term} are not nested", term=self.term)
            return dict.fromkeys(TESTS, Value(reason))
        if not self.df:
            return dict.fromkeys(TESTS, Value(say("{term} adds nothing to the other terms", term=self.term)))
        return {
            stat: value_of(QUANTITIES[change], self.larger, self.against) for stat, change in TESTS.items()
        }

    @property
    def against(self) -> str:
        """The smaller model, spelled as the argument of `f_change` and `p_change`."""
        return spell_terms(self.smaller.terms)


def entry(m: Evaluator, term: str) -> Move:
    if not _keeps_columns(m, [*m.terms, term]):
        return _by_refitting("enter", term, m, m.with_term(term))
    tableau, columns = m.fit.tableau, _positions(m, term)
    if not m.full.aliases:
        return Move("enter", term, m, len(columns), _residual_after(m, columns), is_nested=True)
    independent = []
    for column in columns:
        if not m.sample.aliasing.alias_of(tableau, column):
            independent.append(column)
            tableau = tableau.sweep(column)
    return Move("enter", term, m, len(independent), _residual_after(m, independent), is_nested=True)


def removal(m: Evaluator, term: str) -> Move:
    # An aliased column may take the place of one that leaves.
    if m.aliases or not _keeps_columns(m, [other for other in m.terms if other != term]):
        return _by_refitting("remove", term, m, m.without(term))
    columns = _positions(m, term)
    return Move("remove", term, m, len(columns), _residual_after(m, columns), is_nested=True)


def _keeps_columns(m: Evaluator, terms: Sequence[str]) -> bool:
    """Whether `m` and the model with these terms are both sweeps of the whole formula's cross-products."""
    return m.sample is m.full.sample and m.sample.keeps_coding(terms)


def _by_refitting(action: Action, term: str, before: Evaluator, after: Evaluator) -> Move:
    smaller, larger = (before, after) if action == "enter" else (after, before)
    df = len(larger.slopes) - len(smaller.slopes)
    return Move(action, term, before, df, ss_residual(after), is_nested(smaller, larger))


def _positions(m: Evaluator, term: str) -> list[int]:
    return [m.layout.index[column] for column in m.layout.terms[term]]


def _residual_after(m: Evaluator, columns: Sequence[int]) -> Expr:
    if not columns:
        return ss_residual(m)
    tableau, response = m.fit.tableau, m.layout.index[m.response]
    for column in columns[:-1]:
        tableau = tableau.sweep(column)
    residual: Expr = swept_entry(partial(Entry, tableau), columns[-1], response, response)
    return residual


def best_moves(moves: Iterable[Move], key: Callable[[Move], SortKey]) -> list[Move]:
    """The best move, or those exactly tied for best, in the order of the formula.

    Among moves to models of one size, F and every criterion rank as Q does. So `key` is worked out
    only for the move with the least Q of each size.
    """
    by_size: dict[tuple[str, int], list[Move]] = {}
    for move in moves:
        by_size.setdefault((move.action, move.df), []).append(move)
    scored = []
    for group in by_size.values():
        leaders = lowest((move, SortKey(move.residual)) for move in group)
        with suppress(Undefined):
            scored.append((leaders, key(leaders[0])))
    best = [move for leaders in lowest(scored) for move in leaders]
    return sorted(best, key=lambda move: move.before.full.terms.index(move.term))
