"""The search for how an author arrived at the figures that are not simply the true value rounded.

The objective
-------------

Each such figure ends up either *replayed*, which means that a formula gives it from numbers that the author
had, or *wrong*. The search looks for the diagnosis with the fewest wrong figures. Between two with equally
few, it prefers the one that assumes fewer unprinted roundings, and then the one that it met first.

Without constraints that objective would excuse any error, since some rounding of something gives almost any
last digit. So a diagnosis must also obey four rules:

1. Replays use only the fixed list of trials in `replay.py`.
2. A figure serves as an input only once it has been accounted for.
3. An unprinted rounding must be borne out by evidence, as `_reproduces_most` and `_weigh` define it.
4. The figures must be of this data. A rounding puts a few early figures off, and the later ones follow from
   those. So none is looked for where many figures are far from all that the other figures give.

The passes
----------

`replay_figures` works each doubted figure out from the trusted ones, and trusts it if that succeeds. This
repeats until nothing more follows. It accounts for an author who goes on with each number as written.

`blame` takes what is left in the order of calculation. The first figure is wrong. Each later one is replayed
from the wrong ones before it, both as printed (a miscalculation) and as they should have been (a misprint),
and is wrong only if that fails too. So an error is blamed once, and not again for all that follows from it.

`assume_one_rounding` tries keeping one family of numbers, such as the sums or the inverse, to some number of
decimal places. A candidate that reproduces wrong figures gets the two passes above run again under it.
The best candidate is adopted, and the pass repeats for as long as it lowers the number of wrong figures.

`assume_two_roundings` starts afresh, and tries the sums together with the means, the correlations or the
inverse, where they are not printed. A coefficient that comes from rounded sums and a rounded inverse
follows from neither alone, so no single step leads towards the right diagnosis.

`follow_slips` blames once more, and now allows for an author who slipped and then went on from the
calculator's memory. It comes last because it would explain away figures that are evidence for a rounding.

Which candidates are tried
--------------------------

All that could succeed. A rounding is passed over only where it changes no number, where it turns all of them
to zero, or where the derivatives show that it is too fine to move half the wrong figures of any kind far
enough (`candidates.py`). Nothing is sampled, and there is no budget of time or of trials. For speed, they are
tried in the order of how well their size suits the errors, and a pass stops when no rounding could do better.

The search is greedy all the same: `assume_one_rounding` never takes back a rounding, and three are never
tried at once.

Changing it
-----------

`python -m benchmarks.error_rates --without PASS` measures what a pass earns, and docs/error-rates.md has the
results. Add a pass for a way in which people calculate, and judge it on a fresh seed. A rule that only
rescues one generated example does not belong here.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from itertools import chain, product
from typing import Literal, NamedTuple

from exactreg.audit.cases.case import ROUNDED
from exactreg.audit.with_data.claims import Claim
from exactreg.audit.with_data.roundings.candidates import Candidates, in_order
from exactreg.audit.with_data.roundings.hidden_digits import reproduce_with_hidden_digits
from exactreg.audit.with_data.roundings.replay import Replay, TrustedFigures, outcomes, reproduce
from exactreg.audit.with_data.roundings.scenarios import RANK, AssumedRounding, Assumptions
from exactreg.audit.with_data.slips import slip_of_digits
from exactreg.names import INTERCEPT
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.rounding import to_places

_ENOUGH_WITNESSES = 3
_SHARE_OFF_BY_TWO_ROUNDINGS = 0.1
"""Two roundings so early in a calculation put at least this share of its figures off."""
_MANY_FAR_OFF = 8
"""So many figures that are far from every replay show that the data is not the author's."""
_FAR_FOR_ONE, _FAR_FOR_TWO = 0.1, 0.01
"""The share of its size by which a figure is far off, when one rounding is looked for and when two are."""
_MOST_EQUATIONS_BY_HAND = 12
"""Nobody solves more equations than this by hand, so there only later steps can have been rounded."""
_ROUNDED_AFTER_SUMS = ("means", "correlations", "inverse")


class RoundingEvidence(NamedTuple):
    standing: Literal["stated", "found", "possible"]
    """Stated by the case; found in several figures; or possible, where just one figure shows it."""
    witnesses: tuple[Claim, ...] = ()
    """The figures that would be wrong without it."""


@dataclass(frozen=True)
class Diagnosis:
    replays: dict[Claim, Replay] = field(default_factory=dict)
    wrong: dict[Claim, list[Decimal]] = field(default_factory=dict)
    """Each wrong figure, with what the trials would have printed in its place."""
    assumptions: dict[AssumedRounding, RoundingEvidence] = field(default_factory=dict)


def _calculation_order(claim: Claim) -> tuple[int, ...]:
    """The data's own statistics first, then larger models before smaller, and longer printings first."""
    stat, args, model = claim.name
    size = len(claim.evaluator.terms if model is None else model)
    return not QUANTITIES[stat].is_shared, -size, RANK[stat], args.count(INTERCEPT), -claim.printed.places


def _kind(claim: Claim) -> tuple[int, str]:
    """Figures of one statistic in one section, such as a column of a table, were worked out alike."""
    return claim.position[0], claim.name.stat


class RoundingSearch:
    """`accepted` figures are the true value rounded or cut off, and `doubted` ones are not.

    `digits_kept` is for marking, where the benefit of the doubt goes further: any figure may then rest on
    hidden digits of the others, and on unwritten steps that were rounded to so many digits. That takes the
    place of the search for unprinted roundings.
    """

    def __init__(self, accepted: list[Claim], doubted: list[Claim], digits_kept: int | None = None) -> None:
        self.accepted, self.doubted = accepted, sorted(doubted, key=_calculation_order)
        self.digits_kept = digits_kept
        self._nothing = TrustedFigures([*accepted, *doubted], every_step=digits_kept is not None)
        self._trusted = self._nothing.extended(accepted)
        self._at_odds: dict[Claim, None] = {}
        """Figures that contradicted a rounding, although that rounding reproduced a wrong figure."""

    def run(self, stated: Assumptions, replays: dict[Claim, Replay]) -> Diagnosis:
        """`replays` is what `replay_figures` gave under the roundings that the case states."""
        diagnosis = self.blame(in_order(*stated), replays)
        diagnosis = replace(diagnosis, assumptions=dict.fromkeys(stated, RoundingEvidence("stated")))
        if diagnosis.wrong and not self.digits_kept and not _are_many_far_off(diagnosis, _FAR_FOR_ONE):
            diagnosis = self._assume_roundings(diagnosis)
        return self.follow_slips(diagnosis)

    def _assume_roundings(self, start: Diagnosis) -> Diagnosis:
        candidates = self._candidates(start)
        best = self._one_after_another(start, candidates)
        if self._is_best_possible(best, start, candidates):
            return best
        paired = self.assume_two_roundings(start, candidates)
        if paired is not start:
            paired = self._one_after_another(paired, self._candidates(paired))
        return paired if len(paired.wrong) < len(best.wrong) else best

    def _one_after_another(self, diagnosis: Diagnosis, candidates: Candidates) -> Diagnosis:
        while (better := self.assume_one_rounding(diagnosis, candidates)) is not diagnosis:
            diagnosis, candidates = better, self._candidates(better)
        return diagnosis

    def _candidates(self, diagnosis: Diagnosis) -> Candidates:
        return Candidates(self._trusted.extended(diagnosis.replays), in_order(*diagnosis.assumptions))

    def replay_figures(self, assumptions: Assumptions) -> dict[Claim, Replay]:
        trusted, assumptions = self._trusted.extended(), in_order(*assumptions)
        replays: dict[Claim, Replay] = {}
        pending = self.doubted
        while pending:
            failed: list[Claim] = []
            is_worth_repeating = False
            for claim in pending:
                if replay := reproduce(claim, trusted.trials(claim, assumptions)):
                    replays[claim] = replay
                    trusted.add(claim)
                    is_worth_repeating = bool(failed)
                else:
                    failed.append(claim)
            pending = failed if is_worth_repeating else []
        return replays

    def blame(
        self, assumptions: Assumptions, replays: dict[Claim, Replay], *, from_memory: bool = False
    ) -> Diagnosis:
        replays = dict(replays)
        wrong: dict[Claim, list[Decimal]] = {}
        as_printed, as_meant = self._trusted.extended(replays), self._trusted.extended(replays)
        # An author who keeps results in the calculator's memory does not reuse the right printed figures,
        # so these two replays start without them.
        slips, slips_and_results = self._nothing.extended(), self._nothing.extended()
        for claim in [claim for claim in self.doubted if claim not in replays]:
            is_after_slip = from_memory and bool(wrong)
            trials = list(as_meant.trials(claim, assumptions))
            replay = reproduce(claim, chain(trials, as_printed.trials(claim, assumptions) if wrong else ()))
            if is_after_slip and not (replay and replay.fit == "nearest"):
                replay = reproduce(claim, slips.with_all_copied(claim, assumptions)) or replay
            if not replay and self.digits_kept:
                cut_off = is_after_slip or self._shows_cutting_off(replays)
                for trusted in (as_printed, as_meant) if wrong else (as_printed,):
                    replay = replay or reproduce_with_hidden_digits(
                        claim, trusted, assumptions, self.digits_kept, cut_off
                    )
            elif not replay and is_after_slip:
                replay = reproduce_with_hidden_digits(claim, slips_and_results, assumptions)
            if replay:
                replays[claim] = replay
                as_meant.add(claim)
            else:
                wrong[claim] = list(dict.fromkeys(outcomes(claim, trials)))
                slips.add(claim)
                # In marking, what a student meant is treated like any other step that was not written down.
                if not self.digits_kept:
                    as_meant.add(claim, _misprinted_number(claim, wrong[claim]))
            as_printed.add(claim)
            slips_and_results.add(claim)
        return Diagnosis(replays, wrong)

    def _shows_cutting_off(self, replays: dict[Claim, Replay]) -> bool:
        fits = chain((x.fit(x.value.expr) for x in self.accepted), (x.fit for x in replays.values()))
        return "cut" in fits

    def assume_one_rounding(self, diagnosis: Diagnosis, candidates: Candidates) -> Diagnosis:
        singles = (
            (rounding,)
            for family in self._open_families(diagnosis)
            for rounding in candidates.of_family(family, diagnosis.wrong, alone=True)
        )
        return self._best_of(singles, diagnosis, candidates)

    def assume_two_roundings(self, diagnosis: Diagnosis, candidates: Candidates) -> Diagnosis:
        total = len(self.accepted) + len(self.doubted)
        are_few_off = len(self.doubted) < max(2, _SHARE_OFF_BY_TWO_ROUNDINGS * total)
        if are_few_off or _are_many_far_off(diagnosis, _FAR_FOR_TWO):
            return diagnosis
        return self._best_of(self._pairs(diagnosis, candidates), diagnosis, candidates)

    def follow_slips(self, diagnosis: Diagnosis) -> Diagnosis:
        if len(diagnosis.wrong) < 2:
            return diagnosis
        assumptions = in_order(*diagnosis.assumptions)
        followed = self.blame(assumptions, self.replay_figures(assumptions), from_memory=True)
        if len(followed.wrong) >= len(diagnosis.wrong):
            return diagnosis
        return replace(followed, assumptions=diagnosis.assumptions)

    def _open_families(self, diagnosis: Diagnosis) -> list[str]:
        """The families of numbers whose rounding is not yet known."""
        known = {rounding.family for rounding in diagnosis.assumptions}
        families = [family for family in ROUNDED if family not in known]
        if len(self._trusted.truth.slopes) > _MOST_EQUATIONS_BY_HAND:
            return [family for family in families if AssumedRounding(family, 0).rank > RANK["coef"]]
        return families

    def _pairs(self, diagnosis: Diagnosis, candidates: Candidates) -> Iterator[Assumptions]:
        # Where one rounding reproduced a wrong figure but failed on another, a second may mend that.
        targets = [*diagnosis.wrong, *self._at_odds]
        # Printed correlations stay, since assuming them is what solves from them beside rounded sums.
        families = [
            family
            for family in self._open_families(diagnosis)
            if family == "correlations" or not candidates.is_printed(family, targets)
        ]
        if "sums" not in families:
            return
        for family in _ROUNDED_AFTER_SUMS:
            if family in families:
                yield from product(
                    candidates.of_family("sums", targets, alone=False),
                    candidates.of_family(family, targets, alone=False),
                )

    def _best_of(
        self, options: Iterable[Assumptions], before: Diagnosis, candidates: Candidates
    ) -> Diagnosis:
        """The diagnosis with the fewest wrong figures that adding one of the options gives."""
        best = before
        kinds: dict[tuple[int, str], list[Claim]] = {}
        for claim in before.wrong:
            kinds.setdefault(_kind(claim), []).append(claim)
        for option in sorted(options, key=lambda option: candidates.misfit(option, before.wrong)):
            reachable = []
            for claims in kinds.values():
                own = [claim for claim in claims if candidates.can_explain(option, claim)]
                if 2 * len(own) >= len(claims):
                    reachable.append(own)
            for added in candidates.with_each_rule_for_ties(option) if reachable else ():
                assumptions = in_order(*before.assumptions, *added)
                if not any(_reproduces_most(own, candidates.trusted, assumptions) for own in reachable):
                    continue
                after = self.blame(assumptions, self.replay_figures(assumptions))
                self._at_odds |= dict.fromkeys(x for x in after.wrong if x not in before.wrong)
                if len(after.wrong) < len(best.wrong) and (evidence := self._weigh(before, after, added)):
                    best = replace(after, assumptions=before.assumptions | dict.fromkeys(added, evidence))
                    if self._is_best_possible(best, before, candidates):
                        return best
        return best

    def _is_best_possible(self, best: Diagnosis, before: Diagnosis, candidates: Candidates) -> bool:
        """Whether all that is still wrong was wrong before, and rests on nothing that could be rounded."""
        families = self._open_families(before)
        return all(x in before.wrong and not candidates.rests_on(x, families) for x in best.wrong)

    def _weigh(self, before: Diagnosis, after: Diagnosis, added: Assumptions) -> RoundingEvidence | None:
        """The evidence for the added roundings, or None if it is too weak.

        They must explain more figures than they leave wrong among the figures of the same kinds. Three
        figures are then enough. With fewer, no right figure of the same sections may contradict them.
        """
        witnesses = [claim for claim in before.wrong if claim in after.replays]
        # Figures that are given only when cut off are weak evidence: alone, they count as one.
        rounded = {claim.name for claim in witnesses if after.replays[claim].fit == "nearest"}
        count = len(rounded) or min(len(witnesses), 1)
        kinds = {_kind(claim) for claim in witnesses}
        if count <= sum(_kind(claim) in kinds for claim in after.wrong):
            return None
        if count < _ENOUGH_WITNESSES:
            trusted, assumptions = (
                self._trusted.extended(after.replays),
                in_order(*before.assumptions, *added),
            )
            sections = {section for section, _ in kinds}
            settled = [*self.accepted, *after.replays]
            neighbours = [claim for claim in settled if claim.position[0] in sections]
            if len(neighbours) < _ENOUGH_WITNESSES:
                neighbours = settled
            if len(neighbours) < _ENOUGH_WITNESSES:
                return None
            for claim in neighbours:
                if _contradicts(claim, trusted, assumptions, added):
                    self._at_odds[claim] = None
                    return None
        return RoundingEvidence("found" if count > 1 else "possible", tuple(witnesses))


def _are_many_far_off(diagnosis: Diagnosis, share: float) -> bool:
    """Whether many figures miss every trial by this share of their size, and not just in the last digit.

    A figure that comes straight from the rows has no trial, and counts however little it is off.
    """
    far = 0
    for claim, replayed in diagnosis.wrong.items():
        printed = claim.printed
        least = max(10 * printed.unit, Fraction(share) * abs(Fraction(printed.value)))
        far += all(Fraction(abs(printed.value - result)) >= least for result in replayed)
    return far >= _MANY_FAR_OFF


def _misprinted_number(claim: Claim, replayed: list[Decimal]) -> Decimal:
    """What the author had, if a wrong figure is only a misprint: the result that is one slip from it."""
    options = [to_places(claim.value.expr, claim.printed.places), *replayed]
    return next((option for option in options if slip_of_digits(claim.printed.value, option)), options[0])


def _reproduces_most(claims: list[Claim], trusted: TrustedFigures, assumptions: Assumptions) -> bool:
    """Whether at least half of the figures follow directly from the assumed roundings."""
    failures = 0
    for claim in claims:
        trials = trusted.assumed_trials(claim, assumptions)
        failures += not any(claim.fit(trial.formula) == "nearest" for trial in trials)
        if 2 * failures > len(claims):
            return False
    return True


def _contradicts(claim: Claim, trusted: TrustedFigures, assumptions: Assumptions, added: Assumptions) -> bool:
    """Whether the figure rests on an added rounding, and an author who rounded so could not have got it."""
    trials = [x for x in trusted.assumed_trials(claim, assumptions) if claim not in x.copied_claims]
    return not reproduce(claim, trials) and any(each in x.sources for x in trials for each in added)
