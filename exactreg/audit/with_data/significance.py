"""What the printed figures say about significance, against what is true."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from exactreg.audit.with_data.claims import Claim
from exactreg.errors import Undefined
from exactreg.names import Name
from exactreg.phrases import Phrase, say
from exactreg.statistics.formulas.critical_values import probability
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.expression import Expr, Number
from exactreg.values.rounding import compare, to_text

LEVELS = ("0.05", "0.01")


def _decides(stat: str, test: Name) -> bool:
    """Whether the statistic is that p-value, or gives it with the degrees of freedom alone."""
    quantity = QUANTITIES[stat]
    return stat == test.stat or (quantity.is_test_statistic and quantity.test == test.stat)


def _test_of(claim: Claim) -> Name | None:
    """The p-value that belongs to a figure."""
    stat = QUANTITIES[claim.name.stat].test
    return claim.name._replace(stat=stat) if stat else None


def _implied_p(test: Name, claims: list[Claim]) -> Expr:
    """The p-value that a reader gets from these figures."""
    printed = {claim.name: Number(claim.printed.value) for claim in claims}
    truth = claims[0].evaluator

    def written(name: Name, work_out: Callable[[], Expr]) -> Expr:
        return printed.get(name) or (work_out() if _decides(name.stat, test) else truth.get(name))

    return truth.replay(written).get(test)


def _is_significant(p: Expr, level: str) -> bool:
    return compare(p, probability(level).value) <= 0


def _marks(claim: Claim, p: Expr) -> set[str]:
    """The marks that the legend gives a p-value: two where it lies exactly on a level."""
    levels = sorted(claim.section.legend.items(), key=lambda item: probability(item[1]).value)
    sides = [(mark, compare(p, probability(level).value)) for mark, level in levels]
    return {next((mark for mark, side in sides if side <= most), "") for most in (-1, 0)}


def wrong_stars(claim: Claim) -> Phrase | None:
    """Why a figure's stars do not fit the legend, if they do not."""
    test, stars = _test_of(claim), claim.printed.stars
    if not test or (stars and stars not in claim.section.legend):
        return None
    with suppress(Undefined):
        p = claim.evaluator.get(test)
        if stars not in (due := _marks(claim, p)):
            return say(
                "it has {stars}, but p = {p} calls for {due}",
                stars=stars or say("no stars"),
                p=to_text(p, 3),
                due=max(due) or say("no stars"),
            )
    return None


def stars_follow(claim: Claim) -> bool:
    """Whether the stars are those of the figure as it was printed."""
    with suppress(Undefined):
        if (test := _test_of(claim)) and claim.printed.relation == "=":
            return claim.printed.stars in _marks(claim, _implied_p(test, [claim]))
    return False


class ChangedDecision(NamedTuple):
    """A figure that leads to another decision than the true value does."""

    claim: Claim
    level: str
    is_significant: bool
    """Whether the true value is."""


def _decisive(claims: list[Claim]) -> Iterator[tuple[Name, list[Claim]]]:
    """Each test with figures that decide it: a statistic or a p-value, or failing those, b and its error."""
    by_test: dict[tuple[int, Name], list[Claim]] = {}
    for claim in claims:
        if test := _test_of(claim):
            by_test.setdefault((id(claim.evaluator), test), []).append(claim)
    for (_, test), own in by_test.items():
        direct = [[claim] for claim in own if _decides(claim.name.stat, test)]
        ratio = {claim.name.stat: claim for claim in own if claim.name.stat in ("coef", "se")}
        for figures in direct:
            yield test, figures
        if not direct and len(ratio) == 2:
            yield test, list(ratio.values())


def decisions(claims: list[Claim], off: Iterable[Claim]) -> list[ChangedDecision] | None:
    """The decisions that the figures in `off` change, or None where no figure decides a test."""
    doubted, tests = set(off), list(_decisive(claims))
    limits = [claim for claim in claims if QUANTITIES[claim.name.stat].is_limit]
    changes = []
    for test, figures in tests:
        if claim := next((claim for claim in figures if claim in doubted), None):
            with suppress(Undefined):
                true, implied = claim.evaluator.get(test), _implied_p(test, figures)
                for level in LEVELS:
                    if _is_significant(true, level) != _is_significant(implied, level):
                        changes.append(ChangedDecision(claim, level, _is_significant(true, level)))
                        break
    for claim in limits:
        side = 1 if claim.name.stat == "ci_low" else -1
        excludes_zero = side * compare(claim.value.expr) > 0
        if claim in doubted and excludes_zero != (side * claim.printed.value > 0):
            alpha = Number(1 - probability(claim.name.args[1] if claim.name.args[1:] else "0.95").value)
            changes.append(ChangedDecision(claim, to_text(alpha, 6), excludes_zero))
    return changes if tests or limits else None
