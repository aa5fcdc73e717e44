"""The best models of each size, and the winner by each criterion."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, cmp_to_key
from itertools import groupby, islice

from exactreg.errors import InputError, Undefined
from exactreg.names import INTERCEPT
from exactreg.selection.criteria import CRITERIA, lowest, penalties, require_criterion, sort_key
from exactreg.selection.limits import CANDIDATES, CODINGS, LISTED_MODELS, SATURATED_SUBSETS
from exactreg.selection.moves import removal
from exactreg.selection.nesting import Hierarchy, ModelFamily, families
from exactreg.selection.rules import SelectionRules, require_ordinary_fit, selection_rules
from exactreg.selection.search.space import SearchSpace
from exactreg.selection.stepwise import select_by_steps
from exactreg.statistics.evaluator import Evaluator, value_of
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.rounding import compare
from exactreg.values.value import Value
from exactreg.views.model import Model

_USUAL_CRITERION = "aic"
MEASURES = ("k", "ss_residual", "r2", *CRITERIA)


def measures(m: Evaluator) -> dict[str, Value]:
    """What models are compared by."""
    return {stat: value_of(QUANTITIES[stat], m) for stat in MEASURES}


@dataclass(frozen=True, eq=False)
class Subset:
    evaluator: Evaluator
    is_tied: bool
    """Whether the next model of its size, listed or not, has exactly the same Q."""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.evaluator.terms

    @property
    def size(self) -> int:
        """The number of coefficients."""
        return len(self.evaluator.coefficients)

    @property
    def model(self) -> Model:
        return Model(self.evaluator)

    @property
    def values(self) -> dict[str, Value]:
        return measures(self.evaluator)

    def __repr__(self) -> str:
        return f"Subset({self.evaluator.fit.formula!r})"


@dataclass(frozen=True)
class SubsetRanking:
    rules: SelectionRules
    whole: Evaluator
    subsets: tuple[Subset, ...]
    """By the number of coefficients, then by Q. The first has just the kept terms, if any.

    A search for the winner gives that model alone, with any of another size that tie with it.
    """
    is_proven: bool

    @property
    def criterion(self) -> str:
        return self.rules.criterion or _USUAL_CRITERION

    @cached_property
    def winners(self) -> dict[str, list[Subset]]:
        """Each criterion's best model, with any of another size that tie. Undefined ones are left out."""
        leaders = [next(same) for _, same in groupby(self.subsets, lambda s: s.size)]
        found = {}
        for criterion in [self.criterion] if self.rules.winner else CRITERIA:
            scored = []
            for subset in leaders:
                with suppress(Undefined):
                    scored.append((subset, sort_key(subset.evaluator, criterion)))
            if scored:
                found[criterion] = lowest(scored)
        return found


def search_subsets(m: Evaluator, rules: SelectionRules) -> SubsetRanking:
    """Search the subsets of the terms of `m`, on its rows."""
    from exactreg.selection.search.best import best_subsets

    require_ordinary_fit(m)
    kept, hierarchy, rows = rules.kept(m), rules.hierarchy(m), m.sample.n
    candidates = tuple(term for term in m.terms if term not in kept.terms)
    CANDIDATES.check(len(candidates), "subsets (keep some terms, or use stepwise)", len(candidates))
    if len(kept.coefficients) >= rows:
        raise InputError(f"n = {rows} leaves no residual degrees of freedom in any subset. Keep fewer terms.")
    criterion = rules.criterion or _USUAL_CRITERION
    require_criterion(kept, criterion)
    best = _checked_count(rules, [len(m.layout.terms[term]) for term in candidates])
    if len(m.coefficients) >= rows and rules.time_limit is None:
        place = f"subsets of {len(candidates)} candidates on {rows} rows (give --time-limit, or go forward)"
        saturated = math.comb(len(candidates), min(len(candidates) // 2, rows - len(kept.coefficients)))
        SATURATED_SUBSETS.check(saturated, place, saturated)
    by_coding = list(islice(families(m, hierarchy, ModelFamily(kept.terms, candidates)), CODINGS.most + 1))
    CODINGS.check(len(by_coding), "subsets (add the parts of each interaction to the formula)", m.fit.formula)

    by_criterion = penalties(m, criterion) if rules.winner else None
    deadline = time.monotonic() + (rules.time_limit or math.inf)
    subsets, is_proven = [], True
    for family in by_coding:
        space = _search_space(m, hierarchy, family, kept)
        found = best_subsets(space, best, deadline if is_proven else -math.inf, by_criterion)
        is_proven &= found.is_proven
        for model in found.models:
            terms = [*family.fixed, *(family.free[position] for position in model.terms)]
            subsets.append(Subset(kept.restricted(terms), model.is_tied))
    ranking = SubsetRanking(
        rules, m, tuple(subsets if len(by_coding) == 1 else _merged(subsets, best)), is_proven
    )
    return replace(ranking, subsets=tuple(ranking.winners[criterion])) if rules.winner else ranking


def _search_space(m: Evaluator, hierarchy: Hierarchy, family: ModelFamily, kept: Evaluator) -> SearchSpace:
    largest = m.restricted([*family.fixed, *family.free])
    layout, position = largest.layout, {term: position for position, term in enumerate(family.free)}
    fixed_columns = [column for term in family.fixed for column in layout.terms[term]]
    if largest.intercept:
        fixed_columns.insert(0, INTERCEPT)

    def has_redundant_term(chosen: Iterable[int]) -> bool:
        """Whether a term adds nothing to the others, leaving aside the interactions that it is part of."""
        terms = {*family.fixed, *(family.free[t] for t in chosen)}
        return any(
            removal(m.restricted(terms - hierarchy.interactions[term]), term).changes_nothing
            for term in terms.difference(kept.terms)
        )

    return SearchSpace(
        largest.sample.aliasing,
        largest.fit.positions(fixed_columns),
        [largest.fit.positions(layout.terms[term]) for term in family.free],
        [sum(1 << position[part] for part in hierarchy.parts[t] if part in position) for t in family.free],
        # With as many coefficients as rows, every model fits perfectly and none can be judged.
        min(len(largest.coefficients), m.sample.n - 1),
        has_redundant_term,
        _forward_order(largest, family) if largest.aliases else range(len(family.free)),
    )


def _merged(subsets: list[Subset], best: int) -> list[Subset]:
    """The best of each size among those of several searches."""

    def by_residual(a: Subset, b: Subset) -> int:
        return compare(a.evaluator.fit.residual_ss, b.evaluator.fit.residual_ss)

    def size_and_place(subset: Subset) -> tuple[int, list[int]]:
        return subset.size, [subset.evaluator.full.terms.index(term) for term in subset.terms]

    merged = []
    for _, of_one_size in groupby(sorted(subsets, key=size_and_place), lambda subset: subset.size):
        ranked = sorted(of_one_size, key=cmp_to_key(by_residual))
        for subset, following in zip(ranked[:best], [*ranked[1:], None], strict=False):
            is_tied = subset.is_tied or (following is not None and by_residual(subset, following) == 0)
            merged.append(Subset(subset.evaluator, is_tied))
    return merged


def _checked_count(rules: SelectionRules, widths: list[int]) -> int:
    """How many models of each size to find."""
    by_size = Counter({0: 1})
    for width in widths:
        by_size += Counter({size + width: count for size, count in by_size.items()})
    best = min(rules.best or 2 ** len(widths), 2 ** len(widths))
    listed = sum(min(count, best) for count in by_size.values())
    LISTED_MODELS.check(listed, "models to list (give a smaller --best)", listed)
    return best


def _forward_order(largest: Evaluator, family: ModelFamily) -> list[int]:
    rules = selection_rules("forward", enter=1, keep=family.fixed)
    entered = [step.term for step in select_by_steps(largest, rules).steps]
    return [family.free.index(term) for term in dict.fromkeys([*entered, *family.free])]
