"""The best models of each size, with proof. docs/subset-search.md gives the argument.

Floating point searches a set of models only where a bound on its error is small. Terms that are aliased,
or so collinear that the bound is wide, are first decided in or out here, in exact arithmetic.
"""

from __future__ import annotations

import time
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from exactreg.engine.aliasing import Alias
from exactreg.engine.scan import progress
from exactreg.engine.tableau import Tableau
from exactreg.selection.criteria import Penalties
from exactreg.selection.search.best_models import BestModels, RankedModel
from exactreg.selection.search.float_search import WIDEST_ERROR, FloatSearch, loss_error, lower, upper
from exactreg.selection.search.nodes import Array
from exactreg.selection.search.space import SearchSpace, interrupt_ends_search, members
from exactreg.values.expression import Entry, Expr, Number, total
from exactreg.values.rounding import is_zero, to_float

_PENALTY_MARGIN = 2.0**-30
"""Far above the relative rounding error of a penalty in doubles, and of the limit that follows from it."""


class SearchResult(NamedTuple):
    models: list[RankedModel]
    is_proven: bool


class _OutOfTime(Exception):
    pass


def best_subsets(
    space: SearchSpace, best: int, deadline: float, penalties: Penalties | None = None
) -> SearchResult:
    """The `best` models of each size. `deadline` is a reading of `time.monotonic`.

    With a criterion's `penalties`, only the models that may be its winner.
    """
    search = _ExactSearch(space, best, deadline, penalties)
    is_proven = False
    try:
        if search.has_models:
            search.visit(0, (1 << len(space.terms)) - 1, 0.0, 1.0)
        is_proven = True
    except _OutOfTime:
        pass
    except KeyboardInterrupt:
        if not interrupt_ends_search.get():
            raise
    return SearchResult(search.best_models.ranked(), is_proven)


def _rivals(penalties: Array, variance: float | None, size: int, q: float) -> Array:
    """For each size, an upper bound on the Q of a model that is as good as one with this size and Q."""
    saved = penalties[size] - penalties
    if variance is None:
        with np.errstate(over="ignore"):
            limits: Array = upper(q * np.exp(saved + _PENALTY_MARGIN))
    else:
        limits = q + saved * variance + _PENALTY_MARGIN * (q + np.abs(saved) * variance)
    return limits


class _ExactSearch:
    def __init__(self, space: SearchSpace, best: int, deadline: float, penalties: Penalties | None) -> None:
        self.space, self.deadline, self.listener = space, deadline, progress.get()
        self.resolve = lru_cache(maxsize=4)(self._resolve)
        smallest = self.residual(0)
        self.unit = Number(1) if is_zero(smallest) else smallest
        """Floats hold each Q as a multiple of this, so that none overflows."""
        rivals = None
        if penalties:
            by_size = np.array([penalties.of_size(size) for size in range(space.largest + 1)])
            variance = None if penalties.variance is None else to_float(penalties.variance / self.unit)
            rivals = partial(_rivals, by_size, variance)
        self.best_models = BestModels(best, space.largest, self.residual, rivals)
        self.has_models = self.offer(0)

    def _resolve(self, model: int) -> tuple[Tableau, dict[int, Alias]]:
        return self.space.aliasing.resolve(sorted([*self.space.fixed, *self.space.columns(model)]))

    def residual(self, model: int) -> Expr:
        return Entry(self.resolve(model)[0], self.space.response, self.space.response)

    def scaled_residual(self, model: int) -> float:
        return to_float(self.residual(model) / self.unit)

    def offer(self, model: int) -> bool:
        """False for a model that is too large or has a redundant term, as any that contains it then has."""
        tableau, aliases = self.resolve(model)
        size = len(tableau.swept)
        if size > self.space.largest or (aliases and self.space.has_redundant_term(members(model))):
            return False
        q = self.scaled_residual(model)
        self.best_models.offer(size, [(model, lower(q), upper(q))])
        return True

    def tell(self, done: float) -> None:
        if self.listener:
            self.listener(done)
        if time.monotonic() > self.deadline:
            raise _OutOfTime

    def visit(self, fixed: int, free: int, done: float, share: float) -> None:
        """Search the models that have every fixed term, and some of the free ones.

        They are `share` of the whole search, of which `done` lies behind.
        """
        space, smallest = self.space, self.resolve(fixed)[0]
        whole, aliases = self.resolve(fixed | free)
        limits = self.best_models.limits[len(smallest.swept) + 1 : len(whole.swept) + 1]
        # Leaving out a nearly aliased column raises Q a little, so that Q is no longer a lower bound.
        is_bound = all(alias.is_exact for alias in aliases.values())
        if not len(limits) or (is_bound and lower(self.scaled_residual(fixed | free)) > limits.max()):
            return
        related = {column for j, alias in aliases.items() for column in (j, *alias.basis)}
        aliased = (t for t in space.priority if free >> t & 1 and not related.isdisjoint(space.terms[t]))
        if (term := next(aliased, None)) is None:
            inflation = {
                t: to_float(total(Entry(whole, j, j) * Entry(smallest, j, j) for j in space.terms[t]))
                for t in members(free)
            }
            error = loss_error(len(space.columns(free)), sum(inflation.values()))
            if error <= WIDEST_ERROR:
                search = FloatSearch(space, self.best_models, fixed, free, whole, self.unit, error)
                search.run(lambda part: self.tell(done + share * part))
                return
            term = max(inflation, key=inflation.__getitem__)
        larger = fixed | 1 << term | space.parts[term]
        if self.offer(larger):
            self.visit(larger, free & ~larger, done, share / 2)
        self.tell(done + share / 2)
        self.visit(fixed, free & ~(1 << term | space.interactions(term)), done + share / 2, share / 2)
