"""The two ways in which a request can have no answer."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from exactreg.phrases import Phrase


class InputError(ValueError):
    """Bad input. The message names the cause, the place and the remedy."""


class Undefined(ArithmeticError):
    """A quantity has no value for this data."""

    def __init__(self, reason: Phrase) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"undefined, because {self.reason}"


def quoted(text: object, limit: int = 60) -> str:
    """Users' text for a message: short, with control characters escaped."""
    whole = str(text)
    return repr(whole if len(whole) <= limit else whole[:limit] + "...")


def listed(names: Iterable[str], limit: int = 20) -> str:
    shown = [name if name.isprintable() and len(name) <= 60 else quoted(name) for name in names]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if len(shown) > limit else "")


def suggestion(typed: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' for the nearest known name, or nothing."""
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(typed.casefold()[:200], folded, n=1, cutoff=0.5)
    return f" Did you mean {quoted(folded[nearest[0]])}?" if nearest else ""


def check_choice(option: str, given: object, choices: Collection[str]) -> None:
    if given not in choices:
        raise InputError(
            f"{option}: {quoted(given)} is not one of {', '.join(choices)}.{suggestion(str(given), choices)}"
        )
