"""The unprinted roundings that could explain a figure, out of all that an author could have made."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from exactreg.audit.with_data.claims import Claim
from exactreg.audit.with_data.roundings.replay import TrustedFigures
from exactreg.audit.with_data.roundings.scenarios import AssumedRounding, Assumptions, UnprintedStep
from exactreg.audit.with_data.roundings.sensitivity import Derivatives, derivatives
from exactreg.names import Name
from exactreg.values.expression import Expr
from exactreg.values.rounding import to_float

MOST_PLACES = 12
_ALLOWANCE = 2
"""The derivatives give the reach of a rounding to first order. This factor covers the rest."""
_VISIBLE = 0.1
"""The share of a unit in its last place by which one of two roundings must be able to move a figure."""
_USUAL_SHARE = 0.1
"""Rounding errors partly cancel, so a figure usually moves by about this share of the most that it can."""


def in_order(*roundings: AssumedRounding) -> Assumptions:
    return tuple(sorted(roundings, key=lambda rounding: rounding.rank))


class Dependence(NamedTuple):
    """How one figure depends on the numbers of one family."""

    miss: float
    """The units in its last place by which the nearest trial fails to round to it."""
    slope: float
    """The most units by which a trial moves when each number of the family moves by 1."""
    numbers: frozenset[tuple[Name, float]]
    """Those of the family that it rests on, each with its name."""

    def reach(self, places: int | None) -> float:
        """The most units by which rounding the family to so many places can move the figure."""
        assert places is not None
        return _ALLOWANCE * self.slope * 10.0**-places / 2


class Candidates:
    """Roundings to assume beside the `known` ones."""

    def __init__(self, trusted: TrustedFigures, known: Assumptions) -> None:
        self.trusted, self.known = trusted, known
        self._dependence: dict[tuple[Claim, str], Dependence] = {}
        self._derivatives: dict[Expr, Derivatives] = {}

    def _dependence_of(self, claim: Claim, family: str) -> Dependence:
        if (claim, family) not in self._dependence:
            marker = AssumedRounding(family, None)
            miss, slope, numbers = math.inf, 0.0, set()
            for trial in self.trusted.assumed_trials(claim, in_order(*self.known, marker)):
                if marker not in trial.sources or claim in trial.copied_claims:
                    continue
                slopes = derivatives(trial.scenario, trial.name, trial.formula, self._derivatives)
                own = [x for x in slopes if isinstance(x, UnprintedStep) and x.rounding == marker]
                slope = max(slope, claim.in_units(sum(abs(slopes[step]) for step in own)))
                miss = min(miss, max(0.0, abs(claim.units_from(trial.formula)) - 0.5))
                numbers |= {(step.name, to_float(step)) for step in own}
            self._dependence[claim, family] = Dependence(miss, slope, frozenset(numbers))
        return self._dependence[claim, family]

    def rests_on(self, claim: Claim, families: Collection[str]) -> bool:
        return any(self._dependence_of(claim, family).numbers for family in families)

    def is_printed(self, family: str, claims: Collection[Claim]) -> bool:
        """Whether the case prints every number of the family that these figures rest on."""
        names = (name for claim in claims for name, _ in self._dependence_of(claim, family).numbers)
        return all(name in self.trusted for name in names)

    def can_explain(self, added: Assumptions, claim: Claim) -> bool:
        """False if the roundings are too fine to move any trial as far as the figure."""
        each = [(self._dependence_of(claim, rounding.family), rounding.places) for rounding in added]
        return sum(own.reach(places) for own, places in each) >= min(own.miss for own, _ in each)

    def misfit(self, added: Assumptions, claims: Collection[Claim]) -> float:
        """For ordering: how far the roundings' usual effects are from the errors of the figures."""
        total = 0.0
        for claim in claims:
            each = [(self._dependence_of(claim, rounding.family), rounding.places) for rounding in added]
            effect = _USUAL_SHARE * sum(own.reach(places) for own, places in each)
            miss = min(own.miss for own, _ in each)
            total += abs(math.log((effect + 1) / (miss + 1))) if math.isfinite(effect + miss) else 0.0
        return total

    def of_family(self, family: str, claims: Collection[Claim], *, alone: bool) -> Iterator[AssumedRounding]:
        """From coarse to fine, the roundings that can move one of the figures: all the way, if `alone`."""
        each = [self._dependence_of(claim, family) for claim in claims]
        numbers = {number for own in each for _, number in own.numbers}
        for places in range(MOST_PLACES + 1):
            if not any(own.reach(places) >= (own.miss if alone else _VISIBLE) for own in each):
                return
            if all(round(number, places) == number for number in numbers):
                return
            # A rounding that would turn all these numbers into zero is not a plausible one.
            if any(abs(number) >= 10.0**-places / 2 for number in numbers):
                yield AssumedRounding(family, places)

    def with_each_rule_for_ties(self, added: Assumptions) -> Iterator[Assumptions]:
        """The roundings, and then with ties to even where the caller's trials of them have met a tie."""
        yield added
        assumptions = in_order(*self.known, *added)
        tied = [x for x in added if self.trusted.has_ties(assumptions[: assumptions.index(x) + 1])]
        if tied:
            yield tuple(x._replace(ties_to_even=x in tied) for x in added)
