"""How the models of one formula relate: which terms need which, and how each model codes its factors.

A term is a part of an interaction that has all its variables: a and b are parts of a:b. As in R's `step`,
a model that has an interaction has those of its parts that the formula lists. I(x^2) and I(a*b) are
variables of their own, and have no parts.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from exactreg.design.formula import Variable
from exactreg.model.fit import Fit
from exactreg.statistics.evaluator import Evaluator
from exactreg.statistics.hierarchy import formula_terms


class Hierarchy:
    """The parts of each term of the whole formula, and the interactions that each is a part of."""

    def __init__(self, m: Evaluator, *, applies: bool = True) -> None:
        variables = {label: frozenset(term) for label, term in formula_terms(m).items()}
        self.parts: dict[str, set[str]] = {label: set() for label in variables}
        self.interactions: dict[str, set[str]] = {label: set() for label in variables}
        for label, own in variables.items():
            if applies and len(own) > 1:
                self.parts[label] = {other for other in variables if variables[other] < own}
                for part in self.parts[label]:
                    self.interactions[part].add(label)

    def __bool__(self) -> bool:
        return any(self.parts.values())

    def may_enter(self, term: str, model: Collection[str]) -> bool:
        return self.parts[term].issubset(model)

    def may_leave(self, term: str, model: Collection[str]) -> bool:
        return self.interactions[term].isdisjoint(model)

    def with_parts(self, terms: Iterable[str]) -> set[str]:
        return {other for term in terms for other in (term, *self.parts[term])}


def _effects(m: Evaluator) -> set[frozenset[Variable]]:
    """The main effects and interactions that a model's columns span. The empty set is the constant.

    A factor that has a column for every level brings in the rest of its term too.
    """
    terms = formula_terms(m)
    found: set[frozenset[Variable]] = {frozenset()} if m.intercept else set()
    for label, contrasted in m.sample.contrasts(m.sample.formula.keeping(m.terms)).items():
        term = frozenset(terms[label])
        with_every_level = (term & m.sample.factors).difference(contrasted)
        for count in range(len(with_every_level) + 1):
            found.update(term.difference(left_out) for left_out in combinations(with_every_level, count))
    return found


def is_nested(smaller: Evaluator, larger: Evaluator) -> bool:
    """Whether the model with fewer terms is a special case of the other, as an F test needs.

    Under R's coding it may not be: `g:h` has a mean for every cell, and `g:x + g:h` has not.
    """
    return smaller.sample is larger.sample or _effects(smaller) <= _effects(larger)


def within_largest_formula(m: Evaluator) -> Evaluator:
    """The same model, as a part of the largest formula that codes its factors as it does.

    A model that recodes a factor has cross-products for its own terms alone, so each term that is tried with
    it would read the data again. The result has cross-products for most other terms too.
    """
    sample = m.full.sample
    if m.sample is sample:
        return m
    own, terms = sample.contrasts(sample.formula.keeping(m.terms)), set(m.terms)
    for term in m.full.terms:
        if own.items() <= sample.contrasts(sample.formula.keeping({*terms, term})).items():
            terms.add(term)
    largest = m.restricted(terms)
    return Evaluator(Fit(largest.sample, terms=largest.terms)).restricted(m.terms)


class ModelFamily(NamedTuple):
    """The models with all the fixed terms and any of the free ones."""

    fixed: tuple[str, ...]
    free: tuple[str, ...]


def families(m: Evaluator, hierarchy: Hierarchy, family: ModelFamily) -> Iterator[ModelFamily]:
    """Split a family until each term has the same columns in all the models of a family.

    With an intercept and every part of every interaction in the formula, there is nothing to split.
    """
    term = _term_that_changes_a_coding(m, hierarchy, family)
    if term is None:
        yield family
        return
    needed, excluded = hierarchy.with_parts([term]), {term, *hierarchy.interactions[term]}
    fixed, free = family
    with_it = ModelFamily(
        (*fixed, *(t for t in free if t in needed)), tuple(t for t in free if t not in needed)
    )
    yield from families(m, hierarchy, with_it)
    yield from families(m, hierarchy, ModelFamily(fixed, tuple(t for t in free if t not in excluded)))


def _term_that_changes_a_coding(m: Evaluator, hierarchy: Hierarchy, family: ModelFamily) -> str | None:
    """Adding terms can only remove a factor's column for its base level, never bring it back.

    So if a term is coded alike in the smallest and the largest model, it is in all those between.
    """
    sample, terms = m.full.sample, formula_terms(m)

    def coding(term: str, model: Collection[str]) -> object:
        return sample.contrasts(sample.formula.keeping(model))[term]

    largest = sample.contrasts(sample.formula.keeping({*family.fixed, *family.free}))
    for term in largest:
        if sample.factors.isdisjoint(terms[term]):
            continue
        model = hierarchy.with_parts([*family.fixed, term])
        if (in_smallest := coding(term, model)) != largest[term]:
            for other in family.free:
                model.add(other)
                if coding(term, model) != in_smallest:
                    return other
    return None
