"""Marking the results of a run: first its conventions, then each value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from exactreg.conformance.score import Agreement
from exactreg.conformance.verdicts.answer_key import AnswerKey, Ungraded
from exactreg.conformance.verdicts.conventions import CONVENTIONS, DEFAULT, Choices
from exactreg.errors import InputError, quoted
from exactreg.names import Name
from exactreg.phrases import Phrase
from exactreg.statistics.registry import QUANTITIES

Supplied = tuple[str, str, float]
"""Where a result stands, for a message; its name as typed; its value."""


class Attempt(NamedTuple):
    """What a library gave for one problem."""

    key: AnswerKey
    results: Sequence[Supplied] = ()
    error: str | None = None
    """The exception that it raised."""


def stat_of(name: str) -> str:
    return name.partition("[")[0].partition("@")[0]


def stats_of(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(stat_of, names)))


@dataclass(frozen=True, repr=False)
class ProblemGrade:
    problem: str
    purpose: Phrase | str
    scores: Mapping[str, Agreement] = field(default_factory=dict)
    ungraded: Mapping[str, Ungraded] = field(default_factory=dict)
    missing: Sequence[str] = ()
    """The suite's quantities that were not supplied."""
    error: str | None = None
    roots: Sequence[str] = ()
    """For each failing statistic that follows from no other failing one, its worst value."""

    @cached_property
    def failures(self) -> dict[str, Agreement]:
        return {name: score for name, score in self.scores.items() if not score.passed}

    @property
    def family(self) -> str:
        """The first word of its id. The small problems that have no family of their own go together."""
        family = self.problem.partition("-")[0]
        return "degenerate" if family in ("perfect", "no", "one", "constant", "orthogonal") else family

    @property
    def is_attempted(self) -> bool:
        return bool(self.scores or self.error)

    @property
    def passed(self) -> bool:
        return not self.failures and not self.error

    @cached_property
    def digits(self) -> float | None:
        """The lowest over the quantities graded."""
        return min((score.digits for score in self.scores.values()), default=None)

    @property
    def weakest(self) -> str:
        """A failure from which others may follow; else the quantity of fewest digits."""
        if self.roots:
            return self.roots[0]
        return min(self.scores, key=lambda name: self.scores[name].digits, default="")

    def explanation(self, most: int = 10) -> str:
        lines = [f"the library raised {self.error}"] if self.error else []
        lines += [f"{name} {score.verdict()}" for name, score in self.failures.items()]
        if len(lines) > most:
            lines[most:] = [f"and {len(lines) - most} more"]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<{self.problem or 'Problem'}: {'passed' if self.passed else 'failed'}, {self.digits} digits>"


class RunConventions(NamedTuple):
    declared: Choices
    inferred: Choices
    """With the default where the results bear on a convention and follow no other choice."""

    def for_problem(self, key: AnswerKey) -> Choices:
        chosen = {name: choice for name, choice in self.inferred.items() if name not in key.problem.exposes}
        chosen |= self.declared
        return {name: chosen[name] for name in key.concerned_by if chosen.get(name, DEFAULT) != DEFAULT}


def _named(attempt: Attempt) -> list[tuple[Name, float]]:
    given: dict[Name, float] = {}
    named = []
    for place, text, value in attempt.results:
        try:
            name = attempt.key.name_of(text)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        # Both halves of a symmetric matrix may be given, and the worse counts.
        if name in given and repr(given[name]) != repr(value) and not QUANTITIES[name.stat].symmetric:
            raise InputError(f"{place}: {quoted(text)} is given twice, with different values. Keep one.")
        given[name] = value
        named.append((name, value))
    return named


def _infer(
    run: Sequence[tuple[AnswerKey, list[tuple[Name, float]]]], known: RunConventions
) -> RunConventions:
    """For each convention in turn, the choice under which most results pass. The default wins a tie.

    One value of each statistic of each problem takes part.
    """
    samples = [
        (key, list({name.stat: (name, value) for name, value in named}.values())) for key, named in run
    ]
    for convention_name, convention in CONVENTIONS.items():
        if convention_name in known.declared or convention_name in known.inferred:
            continue
        witnesses = [
            (key, name, value)
            for key, sample in samples
            if convention_name in key.concerned_by and convention_name not in key.problem.exposes
            if convention.bears_on(key.problem)
            for name, value in sample
            if name.stat == convention_name or not convention.renames
        ]
        if witnesses:
            options = [
                known._replace(inferred={**known.inferred, convention_name: choice})
                for choice in (DEFAULT, *convention.choices)
                if choice not in convention.never_inferred
            ]
            known = _best(options, witnesses)
    return known


Witness = tuple[AnswerKey, Name, float]


def _verdicts(conventions: RunConventions, witnesses: list[Witness]) -> list[bool | None]:
    """None for a value that is not graded."""
    verdicts = (key.judge(value, name, conventions.for_problem(key)) for key, name, value in witnesses)
    return [verdict.passed if isinstance(verdict, Agreement) else None for verdict in verdicts]


def _best(options: list[RunConventions], witnesses: list[Witness]) -> RunConventions:
    """The first option is the default. Another must mend more results than it spoils."""
    best, *others = options
    by_default = _verdicts(best, witnesses)
    failing = [each for each, passed in zip(witnesses, by_default, strict=True) if passed is False]
    passing = [each for each, passed in zip(witnesses, by_default, strict=True) if passed]
    best_gain = 0
    mended = [(_verdicts(option, failing).count(True), option) for option in others]
    for gain, option in sorted(mended, key=lambda pair: -pair[0]):
        if gain <= best_gain:
            break
        net_gain = gain - _verdicts(option, passing).count(False)
        if net_gain > best_gain:
            best, best_gain = option, net_gain
    return best


_FOUNDATIONS = ("k", "n", "coef")
"""Every other statistic rests on these, and each of these on the ones before it."""
_DIGITS_LOST_IN_TURN = 2
"""How much further from its pass line a value may fall than the failing one that it rests on."""


def _roots(key: AnswerKey, failures: Mapping[Name, Agreement]) -> list[str]:
    worst: dict[str, Name] = {}
    for name in sorted(failures, key=lambda name: -failures[name].shortfall):
        worst.setdefault(name.stat, name)

    def is_explained(name: Name) -> bool:
        if name.stat in _FOUNDATIONS:
            inputs = set(_FOUNDATIONS[: _FOUNDATIONS.index(name.stat)])
        else:
            inputs = {*_FOUNDATIONS, *key.rests_on(name)}
        least = failures[name].shortfall - _DIGITS_LOST_IN_TURN
        causes = (failures[worst[stat]] for stat in inputs if stat in worst)
        return any(cause.is_far_off or cause.shortfall >= least for cause in causes)

    roots = [name for name in worst.values() if not is_explained(name)] or list(worst.values())
    order = [*_FOUNDATIONS, *QUANTITIES]
    return [str(name) for name in sorted(roots, key=lambda name: order.index(name.stat))]


def _grade(attempt: Attempt, named: list[tuple[Name, float]], choices: Choices) -> ProblemGrade:
    key = attempt.key
    scores: dict[Name, Agreement] = {}
    ungraded: dict[Name, Ungraded] = {}
    for name, value in named:
        verdict = key.judge(value, name, choices)
        if not isinstance(verdict, Agreement):
            ungraded[name] = verdict
        elif name not in scores or verdict.error > scores[name].error:
            scores[name] = verdict
    return ProblemGrade(
        key.problem.id,
        key.problem.purpose,
        {str(name): verdict for name, verdict in scores.items()},
        {str(name): reason for name, reason in ungraded.items() if name not in scores},
        [text for text, name in key.listed.items() if name not in scores and name not in ungraded],
        attempt.error,
        _roots(key, {name: verdict for name, verdict in scores.items() if not verdict.passed}),
    )


def mark(attempts: Sequence[Attempt], known: RunConventions) -> tuple[list[ProblemGrade], RunConventions]:
    """Conventions that are not yet `known` are inferred from all the attempts together."""
    named = [_named(attempt) for attempt in attempts]
    conventions = _infer([(attempt.key, own) for attempt, own in zip(attempts, named, strict=True)], known)
    grades = [
        _grade(attempt, own, conventions.for_problem(attempt.key))
        for attempt, own in zip(attempts, named, strict=True)
    ]
    return grades, conventions
