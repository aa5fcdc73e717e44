"""The syntax of quantity names: `stat`, `stat[args]`, and either followed by `@x1+x3`."""

from __future__ import annotations

import re
from typing import NamedTuple

from exactreg.errors import InputError, quoted

INTERCEPT = "Intercept"

_NAME = re.compile(r"([A-Za-z_]\w*)\s*(?:\[(.*)\])?\s*(?:@(.*))?", re.DOTALL)


class Name(NamedTuple):
    stat: str
    args: tuple[str, ...] = ()
    model: tuple[str, ...] | None = None
    """The terms after `@`; empty for the model with no terms, which is written `@1`."""

    def __str__(self) -> str:
        args = f"[{','.join(_protected(arg, ',') for arg in self.args)}]" if self.args else ""
        if self.model is None:
            return self.stat + args
        return f"{self.stat}{args}@{spell_terms(self.model)}"


def parse_name(text: str) -> Name:
    """Split a name into its parts, without asking whether they exist.

    >>> parse_name("c[x1, I(x^2)]@x1+I(x^2)")
    Name(stat='c', args=('x1', 'I(x^2)'), model=('x1', 'I(x^2)'))
    """
    match = _NAME.fullmatch(text.strip())
    if not match:
        raise InputError(
            f"{quoted(text)} is not a quantity's name. Names look like r2, coef[x1] or coef[x1]@x1+x3."
        )
    stat, args, model = match.groups()
    return Name(stat, () if args is None else split(args, ","), None if model is None else parse_terms(model))


def parse_terms(text: str) -> tuple[str, ...]:
    """The terms of `x1 + x3`. `1` or nothing stands for no term."""
    return tuple(term for term in split(text, "+") if term not in ("", "1", INTERCEPT))


def spell_terms(terms: tuple[str, ...]) -> str:
    """What `parse_terms` reads."""
    return "+".join(_protected(term, "+") for term in terms) or "1"


def split(text: str, separator: str, *, unquote: bool = True) -> tuple[str, ...]:
    """Split outside brackets and backticks, and unquote a part that is wholly in backticks."""
    parts, start, depth, in_backticks = [], 0, 0, False
    for position, character in enumerate(text):
        if character == "`":
            in_backticks = not in_backticks
        elif not in_backticks:
            depth += (character in "([") - (character in ")]")
            if character == separator and depth <= 0:
                parts.append(text[start:position].strip())
                start = position + 1
    parts.append(text[start:].strip())
    return tuple(part[1:-1] if unquote and re.fullmatch("`[^`]*`", part) else part for part in parts)


def _protected(label: str, separator: str) -> str:
    plain = label.isidentifier() or split(label + separator, separator) == (label, "")
    return label if plain else f"`{label}`"
