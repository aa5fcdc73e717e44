"""Accounting for the figures of one formula that are not the true value rounded.

First each is replayed from figures already accounted for. What is left is blamed in the order of
calculation, so that a figure computed from a wrong one is not blamed again. Last, an unprinted rounding is
looked for, and adopted if the evidence earns it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal, NamedTuple

from exactreg.audit.case import ROUNDED
from exactreg.audit.claims import Claim
from exactreg.audit.replay import Assumption, Copy, Ledger, Replay, outcomes, reproduce
from exactreg.audit.slips import slip_of_digits
from exactreg.errors import Undefined
from exactreg.model.sheet import QUANTITIES
from exactreg.names import INTERCEPT
from exactreg.values.rounding import to_places

_SEVERAL = 3
_PROBES = 6
_MOST_PLACES = 12
_UNSEEN_UNITS = 0.02
"""A rounding that moves no figure by this part of its last place explains none, nor does a finer one."""
_OVERSHOOT = 50


class Evidence(NamedTuple):
    standing: Literal["stated", "found", "possible"]
    """Stated by the case; found in several figures; or possible, where one figure is all that shows it."""
    witnesses: tuple[Claim, ...] = ()
    """The figures that it reproduces and nothing else does."""


@dataclass(frozen=True)
class Account:
    replays: dict[Claim, Replay]
    wrong: dict[Claim, list[Decimal]]
    """Each with what the trials would have printed in its place."""
    assumptions: dict[Assumption, Evidence] = field(default_factory=dict)


def _calculation_order(claims: Iterable[Claim]) -> list[Claim]:
    """A formula is registered after those that it rests on."""
    rank = {stat: position for position, stat in enumerate(QUANTITIES)}

    def key(claim: Claim) -> tuple[object, ...]:
        stat, args, model = claim.name
        size = len(claim.sheet.terms if model is None else model)
        is_shared = QUANTITIES[stat].group in ("data", "tables")
        return not is_shared, -size, rank[stat], args.count(INTERCEPT), -claim.printed.places

    return sorted(claims, key=key)


class Accountant:
    def __init__(self, accepted: list[Claim], doubted: list[Claim]) -> None:
        self.accepted, self.doubted = accepted, _calculation_order(doubted)

    def _ledger(self, assumptions: Iterable[Assumption], more: Iterable[Claim] = ()) -> Ledger:
        ledger = Ledger([*self.accepted, *self.doubted], tuple(assumptions))
        for claim in (*self.accepted, *more):
            ledger.enter(claim)
        return ledger

    def replays(self, assumptions: Iterable[Assumption]) -> dict[Claim, Replay]:
        """What follows from the accepted figures, and in turn from that."""
        ledger, replays = self._ledger(assumptions), {}
        while True:
            before = len(replays)
            for claim in self.doubted:
                if claim not in replays and (replay := reproduce(claim, ledger.trials(claim))):
                    replays[claim] = replay
                    ledger.enter(claim)
            if len(replays) in (before, len(self.doubted)):
                return replays

    def _account(
        self, assumptions: Iterable[Assumption], replays: dict[Claim, Replay] | None = None
    ) -> Account:
        replays = self.replays(assumptions) if replays is None else dict(replays)
        wrong: dict[Claim, list[Decimal]] = {}
        # An author goes on with a miscalculated figure, but with the right one where it is just misprinted.
        as_meant, as_printed = self._ledger(assumptions, replays), self._ledger(assumptions, replays)
        for claim in [claim for claim in self.doubted if claim not in replays]:
            meant = None
            ledgers = (as_meant, as_printed) if wrong else ()
            if replay := reproduce(claim, (trial for ledger in ledgers for trial in ledger.trials(claim))):
                replays[claim] = replay
            else:
                wrong[claim] = list(dict.fromkeys(outcomes(claim, as_meant.trials(claim))))
                options = [to_places(claim.value.expr, claim.printed.places), *wrong[claim]]
                meant = next((x for x in options if slip_of_digits(claim.printed.value, x)), options[0])
            as_meant.enter(claim, meant)
            as_printed.enter(claim)
        return Account(replays, wrong)

    def account(self, stated: list[Assumption], replays: dict[Claim, Replay]) -> Account:
        """`replays` are those that hold under the stated assumptions."""
        account = replace(
            self._account(stated, replays), assumptions=dict.fromkeys(stated, Evidence("stated"))
        )
        while account.wrong and (better := self._with_more_assumed(account)):
            account = better
        return account

    def with_coincidences(self, account: Account, cut_off: list[Claim]) -> Account:
        """A figure that looks cut off is carried, if it is just what figures that are off already give."""
        ledger, replays = self._ledger(account.assumptions, account.replays), dict(account.replays)
        for claim in cut_off if replays else ():
            replay = reproduce(claim, ledger.trials(claim))
            if replay and replay.fit == "nearest":
                copied = {source.claim for source in replay.trial.sources if isinstance(source, Copy)}
                if claim not in copied and not copied.isdisjoint(account.replays):
                    replays[claim] = replay
        return replace(account, replays=replays)

    def _with_more_assumed(self, account: Account) -> Account | None:
        known = tuple(account.assumptions)
        families = [family for family in ROUNDED if all(family != each.family for each in known)]
        wrong = list(account.wrong)
        probes = wrong[:: -(-len(wrong) // _PROBES)]
        singles = [(each,) for family in families for each in self._plausible(known, family, probes)]
        best = self._best(account, singles, probes)
        if len((best or account).wrong) >= _SEVERAL - 1 and "inverse" in families:
            # Solving by hand rounds the sums and then the inverse, and neither alone gives the coefficients.
            pairs = [
                (first, second)
                for (first,) in singles
                if first.family == "sums" and any(claim.name.stat == "coef" for claim in probes)
                for second in self._plausible((*known, first), "inverse", probes)
            ]
            paired = self._best(account, pairs, probes)
            if paired and len(paired.wrong) < len((best or account).wrong):
                return paired
        return best

    def _plausible(
        self, known: tuple[Assumption, ...], family: str, probes: list[Claim]
    ) -> Iterator[Assumption]:
        """The roundings that move some probe visibly, and not by far too much."""
        before = self._gaps(known, probes)
        for places in range(_MOST_PLACES + 1):
            after = self._gaps((*known, Assumption(family, places)), probes)
            moves = [(abs(after[claim] - gap), abs(gap)) for claim, gap in before.items() if claim in after]
            if len(moves) == len(before) and all(move < _UNSEEN_UNITS for move, _ in moves):
                return
            if any(_UNSEEN_UNITS <= move < _OVERSHOOT * (gap + 1) for move, gap in moves):
                yield Assumption(family, places)

    def _gaps(self, assumptions: tuple[Assumption, ...], probes: list[Claim]) -> dict[Claim, float]:
        ledger, gaps = Ledger(probes, assumptions), {}
        for claim in probes:
            with suppress(Undefined):
                if trial := ledger.under_assumptions(claim):
                    gaps[claim] = claim.units_from(trial.formula)
        return gaps

    def _best(
        self, account: Account, options: list[tuple[Assumption, ...]], probes: list[Claim]
    ) -> Account | None:
        best = None
        for added in options:
            assumptions = (*account.assumptions, *added)
            ledger = self._ledger(assumptions, account.replays)
            found = (reproduce(claim, ledger.assumed_trials(claim)) for claim in probes)
            if not any(replay and replay.fit == "nearest" for replay in found):
                continue
            tried = self._account(assumptions)
            if len(tried.wrong) < len((best or account).wrong):
                evidence = self._evidence(account, tried, assumptions)
                if evidence and (len(added) == 1 or evidence.standing == "found"):
                    best = replace(tried, assumptions=account.assumptions | dict.fromkeys(added, evidence))
                    if not best.wrong:
                        break
        return best

    def _evidence(
        self, before: Account, after: Account, assumptions: tuple[Assumption, ...]
    ) -> Evidence | None:
        """Three witnesses earn an assumption, if they outnumber their like that it leaves wrong. Fewer must be
        contradicted by no correct figure of their sections, and one alone settles nothing."""
        gained = [claim for claim in before.wrong if claim in after.replays]
        count = len({claim.name for claim in gained if after.replays[claim].fit == "nearest"})
        kinds = {(claim.position[0], claim.name.stat) for claim in gained}
        if count <= sum((claim.position[0], claim.name.stat) in kinds for claim in after.wrong):
            return None
        if count < _SEVERAL:
            ledger, sections = self._ledger(assumptions, after.replays), {section for section, _ in kinds}
            beside = [claim for claim in self.accepted if claim.position[0] in sections]
            if len(self.accepted) + len(self.doubted) < _SEVERAL or not all(
                reproduce(claim, ledger.assumed_trials(claim)) for claim in beside
            ):
                return None
        return Evidence("found" if count > 1 else "possible", tuple(gained))
