"""Working a figure out again as its author may have: from other figures as they were written down.

A checker that tries enough routes explains anything, so the list is short and fixed. A figure's formula,
and each other route to it that books use, is tried with

- its own inputs as printed, and the rest at full precision;
- everything that it rests on as printed, however far back.

One more trial solves the equations from the printed correlations. No subset of the inputs is ever chosen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, TypeAlias

from flint import arb

from exactreg.audit.case import ROUNDED
from exactreg.audit.claims import Claim, Fit, is_count
from exactreg.errors import Undefined
from exactreg.model.quantities.data import normal, r, ss
from exactreg.model.quantities.regression import df_residual
from exactreg.model.sheet import QUANTITIES, Sheet
from exactreg.names import INTERCEPT, Name
from exactreg.values.expression import Expr, Named, Number, inputs, rational, sqrt, substitute
from exactreg.values.rounding import to_places, written
from exactreg.values.surd import Exact

_LARGEST_COUNT = 10**9
_NO_COPIES = ("true", "assumed")


class Assumption(NamedTuple):
    """That the author kept something unprinted to so many decimal places."""

    family: str
    places: int

    def covers(self, name: Name, m: Sheet) -> bool:
        # Raw sums make the normal equations only when there is no intercept.
        return name.stat in ROUNDED[self.family] and not (name.stat == "sum_product" and m.intercept)


class Copy(Number):
    """A figure that a calculation goes on with: as printed, or as it stood before it was misprinted."""

    __slots__ = ("claim",)

    def __init__(self, claim: Claim, value: Decimal | None = None) -> None:
        value = claim.printed.value if value is None else value
        super().__init__(value, f"{value:f}" if -8 < value.adjusted() < 20 else f"{value:e}")
        self.claim = claim

    @property
    def is_mended(self) -> bool:
        return bool(self.value != rational(self.claim.printed.value))


Source: TypeAlias = Copy | Assumption


class _Worked(Expr):
    """An unprinted step, which remembers the written numbers that went into it."""

    def __init__(
        self, value: Expr, formula: Expr, world: World, name: Name, assumption: Assumption | None
    ) -> None:
        self.value, self.formula, self.world, self.name, self.assumption = (
            value, formula, world, name, assumption,
        )  # fmt: skip

    def ball(self) -> arb:
        return self.value.ball()

    def exact(self) -> Exact | None:
        return self.value.exact()

    @cached_property
    def sources(self) -> dict[Source, None]:
        own = {self.assumption: None} if self.assumption else {}
        return self.world.sources(self.name, self.formula) | own


def as_written(expr: Expr) -> str | None:
    """The spelling of a quantity that was copied or rounded."""
    number = expr.definition if isinstance(expr, Named) else expr
    number = number.value if isinstance(number, _Worked) else number
    return number.text if isinstance(number, Number) else None


def _sources(named: Iterable[Named]) -> dict[Source, None]:
    found: dict[Source, None] = {}
    for each in named:
        if isinstance(each.definition, Copy):
            found[each.definition] = None
        elif isinstance(each.definition, _Worked):
            found |= each.definition.sources
    return found


class World:
    """A calculation in which some numbers are copied and some rounded, and all else follows from them."""

    def __init__(
        self,
        truth: Sheet,
        models: Iterable[tuple[str, ...]],
        assumptions: tuple[Assumption, ...] = (),
        copy_of: Callable[[Name], Copy | None] = lambda name: None,
        *,
        by_correlations: bool = False,
    ) -> None:
        self.truth, self.assumptions, self.copy_of = truth, assumptions, copy_of
        self.by_correlations = by_correlations or any(a.family == "correlations" for a in assumptions)
        self.consulted: set[Name] = set()
        self.sheet = truth.replay(self._written)
        # The update after a drop starts from the model that a sheet was first reached from.
        reached = [self.sheet]
        for terms in models:
            larger = (m for m in reversed(reached) if len(m.terms) == len(terms) + 1)
            reached.append(
                next((m for m in larger if set(terms) < set(m.terms)), self.sheet).restricted(terms)
            )

    def _written(self, name: Name, work_out: Callable[[], Expr]) -> Expr:
        self.consulted.add(name)
        m = self.sheet
        if self.by_correlations and name.stat == "sp" and len(set(name.args)) == 2:
            x, z = name.args
            return _Worked(formula := r(m, x, z) * sqrt(ss(m, x) * ss(m, z)), formula, self, name, None)
        if copy := self.copy_of(name):
            return copy
        formula = self.truth.get(name) if self.by_correlations and name.stat == "r" else work_out()
        assumption = next((each for each in self.assumptions if each.covers(name, m)), None)
        value = written(formula, assumption.places) if assumption else formula
        return _Worked(value, formula, self, name, assumption)

    def sources(self, name: Name, formula: Expr) -> dict[Source, None]:
        mentioned = list(inputs(formula))
        if name.stat == "c" and not mentioned and INTERCEPT not in name.args:
            m = self.sheet.of(name)
            mentioned = [normal(m, x, z) for i, x in enumerate(m.slopes) for z in m.slopes[i:]]  # type: ignore[misc]
        return _sources(mentioned)


class Trial(NamedTuple):
    """One way to work a figure out."""

    name: Name
    formula: Expr
    world: World

    @property
    def sources(self) -> list[Source]:
        return list(self.world.sources(self.name, self.formula))

    @property
    def by_correlations(self) -> bool:
        return self.world.by_correlations

    @property
    def is_assumed(self) -> bool:
        return any(isinstance(source, Assumption) for source in self.sources)


class Replay(NamedTuple):
    trial: Trial
    fit: Fit


class Ledger:
    """The figures that a calculation may go on with. One enters when it has been accounted for, so no two
    can vouch for each other."""

    def __init__(self, claims: list[Claim], assumptions: tuple[Assumption, ...] = ()) -> None:
        self.truth, self.assumptions = claims[0].sheet, assumptions
        models = dict.fromkeys(claim.name.model for claim in claims)
        self._models = sorted((terms for terms in models if terms is not None), key=len, reverse=True)
        self._copies: dict[Name, list[Copy]] = {}
        self._worlds: dict[tuple[str, int], World] = {}

    def enter(self, claim: Claim, value: Decimal | None = None) -> None:
        number = claim.printed.value
        if claim.printed.relation != "=" or (
            is_count(claim.name) and not (0 < number < _LARGEST_COUNT and number == int(number))
        ):
            return
        for name in self._names(claim.name):
            self._copies.setdefault(name, []).append(Copy(claim, value))
            self._worlds = {
                key: world
                for key, world in self._worlds.items()
                if key[0] in _NO_COPIES or name not in world.consulted
            }

    def _names(self, name: Name) -> Iterator[Name]:
        """A quantity's own name, and the others that formulas know it by."""
        yield name
        m = self.truth
        if name.stat == "ss_total" and m.intercept:
            yield Name("ss", (m.response,))
        if name.stat == "t_critical":
            level = str(1 - Decimal(name.args[0])) if "/" not in name.args[0] else ""
            for terms in (None, *self._models):
                if df_residual(m.of(Name("", (), terms))).exact() == int(name.args[1]):
                    yield Name("t_multiplier", () if level == "0.95" else (level,), terms)

    def _copy(self, name: Name, section: int) -> Copy | None:
        """Of several printings, the latest up to this section, or else the next."""
        return min(
            self._copies.get(name, ()),
            key=lambda copy: (copy.claim.position[0] > section, abs(copy.claim.position[0] - section)),
            default=None,
        )

    def _world(self, kind: str, section: int) -> World:
        if kind in _NO_COPIES or all(len(copies) == 1 for copies in self._copies.values()):
            section = -1
        if (kind, section) not in self._worlds:

            def copy_of(name: Name) -> Copy | None:
                is_copied = kind not in _NO_COPIES and (kind != "correlations" or name.stat == "r")
                return self._copy(name, section) if is_copied else None

            assumptions = self.assumptions if kind.startswith("assumed") else ()
            self._worlds[kind, section] = World(
                self.truth, self._models, assumptions, copy_of, by_correlations=kind == "correlations"
            )
        return self._worlds[kind, section]

    def _by_each_route(self, claim: Claim, world: World, *, copying: bool = False) -> Iterator[Trial]:
        def copied(named: Named) -> Expr:
            copy = self._copy(named.name, claim.position[0])
            return Named(named.name, copy) if copy else named

        for route in (None, *QUANTITIES[claim.name.stat].routes):
            with suppress(Undefined):
                formula = world.sheet.formula(claim.name, route)
                yield Trial(claim.name, substitute(formula, copied) if copying else formula, world)

    def under_assumptions(self, claim: Claim) -> Trial | None:
        """From the assumed numbers alone, with nothing else rounded."""
        return next(self._by_each_route(claim, self._world("assumed", -1)), None)

    def assumed_trials(self, claim: Claim) -> Iterator[Trial]:
        if not self.assumptions:
            return
        steps = list(self._by_each_route(claim, self._world("assumed", -1), copying=True))
        yield from (step for step in steps if not step.is_assumed)
        if alone := self.under_assumptions(claim):
            yield alone
        yield from (step for step in steps if step.is_assumed)
        yield from self._by_each_route(claim, self._world("assumed and copied", claim.position[0]))

    def plain_trials(self, claim: Claim) -> Iterator[Trial]:
        for copy in self._copies.get(claim.name, ()):
            if copy.claim.printed.places > claim.printed.places:
                yield Trial(claim.name, Named(claim.name, copy), self._world("true", -1))
        yield from self._by_each_route(claim, self._world("true", -1), copying=True)
        yield from self._by_each_route(claim, self._world("copied", claim.position[0]))
        if any(name.stat == "r" for name in self._copies) and QUANTITIES[claim.name.stat].group != "data":
            world = self._world("correlations", claim.position[0])
            with suppress(Undefined):
                yield Trial(claim.name, world.sheet.formula(claim.name), world)

    def trials(self, claim: Claim) -> Iterator[Trial]:
        yield from self.assumed_trials(claim)
        yield from self.plain_trials(claim)


def reproduce(claim: Claim, trials: Iterable[Trial]) -> Replay | None:
    """The first trial that rounds to the figure, or else the first that gives it cut off or rounded twice."""
    second_best = None
    for trial in trials:
        fit = claim.fit(trial.formula)
        if fit == "nearest":
            return Replay(trial, fit)
        second_best = second_best or (fit and Replay(trial, fit))
    return second_best


def outcomes(claim: Claim, trials: Iterable[Trial]) -> Iterator[Decimal]:
    """What each trial would have had the author print."""
    for trial in trials:
        with suppress(Undefined):
            yield to_places(trial.formula, claim.printed.places)
