"""What a selection was asked to do, checked before any data is read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TypeAlias

from exactreg.errors import InputError, check_choice, quoted
from exactreg.model.fit import Feature
from exactreg.names import parse_terms
from exactreg.selection.criteria import CRITERIA
from exactreg.selection.nesting import Hierarchy
from exactreg.statistics.arguments import find_terms
from exactreg.statistics.evaluator import Evaluator
from exactreg.values.expression import Number
from exactreg.values.grammar import parse_number

METHODS = ("forward", "backward", "stepwise", "subsets")

_UNSUPPORTED = {
    Feature.EFFECTS: (
        "absorbed effects",
        "Write each effect as a factor among the terms, such as C(firm), and force it in with --keep.",
    ),
    Feature.INSTRUMENTS: (
        "instruments",
        "Its tests and criteria hold for ordinary least squares alone. Compare the models with `fit`.",
    ),
    Feature.ROBUST_ERRORS: (
        "robust, clustered or Newey-West errors",
        "Its tests and criteria assume independent errors of equal variance. "
        "Test terms with `fit --drop`, which takes those errors.",
    ),
}

Level: TypeAlias = "float | str | Decimal | Fraction"
Count: TypeAlias = 'int | Literal["all"]'


@dataclass(frozen=True)
class SelectionRules:
    """`selection_rules` makes these from what a user gives."""

    method: str
    enter: Number
    remove: Number
    criterion: str | None
    keep: tuple[str, ...]
    best: int | None
    """How many models of each size; None for all."""
    time_limit: float | None
    winner: bool = False
    """Whether a search of subsets proves the winner by the criterion alone."""
    respects_hierarchy: bool = True
    """False lets an interaction stand without its parts, to replay the path of a program that allows it."""

    def hierarchy(self, m: Evaluator) -> Hierarchy:
        return Hierarchy(m, applies=self.respects_hierarchy)

    def kept(self, m: Evaluator) -> Evaluator:
        """The model of just the terms that are forced in, with the parts of any interaction among them."""
        terms = find_terms(m, (term for text in self.keep for term in parse_terms(text)))
        for term in terms:
            if term not in m.terms:
                raise InputError(f"{quoted(term)} cannot be kept: it is not in {quoted(m.fit.formula)}.")
        return m.restricted(self.hierarchy(m).with_parts(terms))


def require_ordinary_fit(m: Evaluator) -> None:
    """Partial F and the criteria are those of ordinary least squares with independent, equal errors."""
    if m.fit.features:
        raise unsupported(next(iter(m.fit.features)))


def unsupported(feature: Feature) -> InputError:
    what, remedy = _UNSUPPORTED[feature]
    return InputError(f"selection does not support {what}. {remedy}")


def selection_rules(
    method: str = "stepwise",
    *,
    enter: Level | None = None,
    remove: Level | None = None,
    criterion: str | None = None,
    keep: str | Iterable[str] = (),
    best: Count | None = None,
    winner: bool = False,
    time_limit: float | None = None,
) -> SelectionRules:
    check_choice("method", method, METHODS)
    if criterion is not None:
        check_choice("criterion", criterion, sorted(CRITERIA))
    if (enter is not None or remove is not None) and (criterion or method == "subsets"):
        decider = "a criterion decides" if criterion else "subsets are ranked"
        raise InputError(f"{decider} without significance levels. Leave out --enter and --remove.")
    # Both levels may be given to any method, as in SPSS. Giving only the unused one is a mistake.
    if method == "forward" and remove is not None and enter is None:
        raise InputError("forward selection removes no term. Give its level as --enter, not --remove.")
    if method == "backward" and enter is not None and remove is None:
        raise InputError("backward elimination enters no term. Give its level as --remove, not --enter.")
    if (best is not None or winner or time_limit is not None) and method != "subsets":
        raise InputError(f"--best, --winner and --time-limit are for --method subsets, not {method}.")
    if winner and best is not None:
        raise InputError("--winner finds one model, and --best lists models of each size. Give one of them.")
    entry = _level("enter", "0.05" if enter is None else enter)
    removal = _level("remove", "0.10" if remove is None else remove)
    if method == "stepwise" and entry.value > removal.value:
        raise InputError(
            f"the entry level {entry.text} is above the removal level {removal.text}, so a term could enter "
            f"and leave for ever. Give --remove {entry.text} or more, or a lower --enter."
        )
    if best not in (None, "all") and (type(best) is not int or best < 1):
        raise InputError(f"best: {quoted(best)} is neither a whole number from 1 up nor 'all'.")
    if time_limit is not None and not (isinstance(time_limit, int | float) and time_limit > 0):
        raise InputError(f"time limit: {quoted(time_limit)} is not a number of seconds above 0.")
    terms = (keep,) if isinstance(keep, str) else tuple(map(str, keep))
    count = None if best == "all" else int(best or 1)
    return SelectionRules(method, entry, removal, criterion, terms, count, time_limit, bool(winner))


def _level(option: str, given: Level) -> Number:
    level = Number(given if isinstance(given, Fraction) else parse_number(str(given), option), str(given))
    if not 0 <= level.value <= 1:
        raise InputError(f"{option}: {quoted(given)} is not between 0 and 1. Write a level like 0.05.")
    return level
