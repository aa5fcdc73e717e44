"""Marking one student's answers. Whether an answer is right or follows from a slip is `check`'s verdict."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Literal, NamedTuple, TypeAlias

from exactreg.audit.figures.printed import PrintedNumber, shows_decimal_comma
from exactreg.audit.with_data.slips import slip_of_digits
from exactreg.audit.with_data.verdicts import judge_answers
from exactreg.errors import Undefined
from exactreg.names import Name
from exactreg.phrases import Phrase
from exactreg.statistics.evaluator import Evaluator, value_of
from exactreg.statistics.registry import QUANTITIES
from exactreg.teaching.homework.marking.answer_sheet import AnswerRow
from exactreg.teaching.homework.marking.answers import readings, with_required_digits
from exactreg.teaching.homework.marking.misconceptions import (
    Misconception,
    find_misconception,
    with_own_answers,
)
from exactreg.values.expression import Expr
from exactreg.values.grammar import is_missing
from exactreg.values.rounding import to_float, to_places
from exactreg.values.value import Value

Outcome: TypeAlias = Literal[
    "correct", "rounding", "carried", "wrong", "too_few_digits", "blank", "unreadable"
]
_EARNING: tuple[Outcome, ...] = ("correct", "rounding", "carried")
_USUAL_BOUND_ON_P = Decimal("0.001")
_BEYOND_ROUNDING = 0.05
"""An answer that is off by this share is put down to a slip. This affects the wording, not the points."""


class MarkedAnswer(NamedTuple):
    quantity: Name
    printed: str
    """The cell as it was typed."""
    verdict: Outcome
    possible: Decimal
    value: Value
    """The right answer."""
    number: PrintedNumber | None = None
    follows_slip: bool = False
    """It earns its points, and differs from the right answer only because an earlier answer was wrong."""
    expected: Expr | None = None
    """For an answer that lost its points: what the student's other answers give."""
    misconception: Misconception | None = None
    slip: Phrase | None = None
    """How its digits differ from those expected, where that looks like a slip of the pen."""

    @property
    def name(self) -> str:
        return str(self.quantity)

    @property
    def is_earned(self) -> bool:
        return self.verdict in _EARNING

    @property
    def points(self) -> Decimal:
        return self.possible if self.is_earned else Decimal(0)

    @property
    def is_impossible(self) -> bool:
        """Whether no data could give this value, such as an R² above 1."""
        if not self.number or self.number.relation != "=":
            return False
        low, high = QUANTITIES[self.quantity.stat].bounds
        return (low is not None and self.number.value < low) or (
            high is not None and self.number.value > high
        )


def mark_answers(
    m: Evaluator, row: AnswerRow, points: Mapping[Name, Decimal], digits: int
) -> tuple[MarkedAnswer, ...]:
    has_decimal_commas = any(map(shows_decimal_comma, row.cells.values()))
    marked: dict[Name, MarkedAnswer] = {}
    for name, possible in points.items():
        cell, value = row.cells.get(name, ""), value_of(m.get, name)
        options = [] if row.is_shifted else readings(cell, has_decimal_commas=has_decimal_commas)
        number = _likeliest([x for x in options if x.relation == "=" or _is_usual_bound(name, x)], value)
        unread: Outcome = "blank" if is_missing(cell) else "unreadable"
        marked[name] = MarkedAnswer(name, cell, unread, possible, value, number)
    answers = {
        name: each.number if QUANTITIES[name.stat].is_count else with_required_digits(each.number, digits)
        for name, each in marked.items()
        if each.number
    }
    for name, finding in zip(answers, judge_answers(m, answers, digits), strict=True):
        if finding.verdict in ("correct", "rounding", "carried"):
            marked[name] = marked[name]._replace(verdict=finding.verdict)
        else:
            marked[name] = _diagnosed(marked[name], m, answers)
    if lost := {name for name in answers if not marked[name].is_earned}:
        for name, each in marked.items():
            if each.verdict == "carried":
                marked[name] = each._replace(follows_slip=_is_moved_by(lost, name, m, answers))
    return tuple(marked.values())


def _is_usual_bound(name: Name, answer: PrintedNumber) -> bool:
    """A small p-value is given as `<0.001`. Any other bound is no answer."""
    is_p_value = QUANTITIES[name.stat].test == name.stat
    return is_p_value and answer.relation == "<" and answer.value <= _USUAL_BOUND_ON_P


def _likeliest(options: list[PrintedNumber], true: Value) -> PrintedNumber | None:
    """Of the two readings of 1,233 or of (2.5), the one that is nearer the right answer in size and sign."""
    if len(options) < 2 or not true:
        return options[0] if options else None
    size, is_negative = math.log10(abs(float(true)) or 1), true < 0
    return min(options, key=lambda x: ((x.value < 0) != is_negative, abs(x.value.adjusted() + 0.5 - size)))


def _diagnosed(answer: MarkedAnswer, m: Evaluator, answers: Mapping[Name, PrintedNumber]) -> MarkedAnswer:
    """An answer that earns nothing, with the reason."""
    name, written = answer.quantity, answer.number
    assert written
    expected: Expr = m.get(name)
    with suppress(Undefined):
        expected = with_own_answers(m, name, answers).get(name)
    answer = answer._replace(verdict="wrong", expected=expected)
    if written.relation != "=":
        return answer
    if misconception := find_misconception(m, name, answers):
        return answer._replace(misconception=misconception)
    if _has_too_few_digits(written, answers[name], (expected, m.get(name))):
        return answer._replace(verdict="too_few_digits")
    return answer._replace(slip=slip_of_digits(written.value, to_places(expected, written.places)))


def _has_too_few_digits(written: PrintedNumber, filled_up: PrintedNumber, results: tuple[Expr, ...]) -> bool:
    """Whether it is one of the results, rounded or cut off before the required digits."""
    value = written.value if written.places > 0 else written.value.normalize()
    place = int(value.as_tuple().exponent)
    if -place >= filled_up.places:
        return False
    unit, sign = float(f"1e{place}"), -1 if value < 0 else 1
    return any(-unit / 2 <= sign * (to_float(result) - float(value)) < unit < math.inf for result in results)


def _is_moved_by(lost: set[Name], name: Name, m: Evaluator, answers: Mapping[Name, PrintedNumber]) -> bool:
    """Whether the lost answers explain an answer's distance from the truth better than rounding does."""
    true, answer = to_float(m.get(name)), answers[name]
    distance = abs(float(answer.value) - true)
    with suppress(Undefined):
        slipped = to_float(with_own_answers(m, name, {x: answers[x] for x in lost}).get(name))
        return abs(float(answer.value) - slipped) < distance or distance > _BEYOND_ROUNDING * abs(true)
    return True
