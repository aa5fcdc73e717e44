"""Sentences for people, kept apart from their values so that a report can translate them."""

from __future__ import annotations

from typing import NamedTuple


class Phrase(NamedTuple):
    """An English template and what fills it. `report/zh/` holds each template's Chinese."""

    template: str
    values: tuple[tuple[str, object], ...] = ()

    def __str__(self) -> str:
        return self.template.format_map(dict(self.values))


def say(template: str, /, **values: object) -> Phrase:
    """The template is always a literal of ours; users' text goes in the values, and is never formatted."""
    return Phrase(template, tuple(values.items()))
