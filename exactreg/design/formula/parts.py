"""A formula and its parts: variables, terms and absorbed effects."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

from exactreg.design.expressions import Definitions, Key, Node, column_node, with_definitions


class Variable(NamedTuple):
    """A column, a computed column, or either as a factor. A condition such as I(x > 3) is a factor."""

    label: str
    node: Node
    as_factor: bool = False
    base: str | None = None
    """A factor's base level, where it is not the first."""

    @property
    def column(self) -> str | None:
        """The column of the data, unless it is computed."""
        return self.node.value if self.node.kind == "column" else None

    @property
    def key(self) -> Key:
        return self.node.name, self.as_factor

    @property
    def source(self) -> str:
        """As a formula writes it."""
        if self.base is not None:
            return f"C({self.node.text}, base={column_node(self.base).text})"
        return f"C({self.node.text})" if self.as_factor and not self.node.is_logical else self.node.text

    def with_definitions(self, definitions: Definitions) -> Variable:
        return self._replace(node=with_definitions(self.node, definitions))


Term: TypeAlias = tuple[Variable, ...]


def term_label(term: Term) -> str:
    return ":".join(variable.label for variable in term)


Grouping: TypeAlias = tuple[str, ...]
"""The columns whose cells together say which group a row is in."""


def _sum_text(terms: Sequence[Term]) -> list[str]:
    return [":".join(variable.source for variable in term) for term in terms]


class Formula(NamedTuple):
    response: Variable
    terms: tuple[Term, ...]
    """With the endogenous ones last."""
    intercept: bool
    effects: tuple[Grouping, ...] = ()
    endogenous: tuple[Term, ...] = ()
    instruments: tuple[Term, ...] = ()
    """Those that are not among the exogenous terms."""
    offsets: tuple[Variable, ...] = ()
    """Terms whose coefficient is fixed at 1. They have been subtracted from `response`."""

    def __str__(self) -> str:
        terms = _sum_text([term for term in self.terms if term not in self.endogenous])
        terms += [offset.source for offset in self.offsets]
        parts = [" + ".join(terms if self.intercept else ["0", *terms]) or "1"]
        if self.effects:
            spelled = ([column_variable(name).source for name in factor] for factor in self.effects)
            parts.append(" + ".join(map("^".join, spelled)))
        if self.endogenous:
            parts.append(" ~ ".join(" + ".join(_sum_text(x)) for x in (self.endogenous, self.instruments)))
        response = self.response.node
        for _ in self.offsets:
            response = response.operands[0]
        return f"{response.text} ~ {' | '.join(parts)}"

    def with_definitions(self, definitions: Definitions) -> Formula:
        """It reads as before, and is computed from the columns that the definitions name."""

        def defined(terms: Sequence[Term]) -> tuple[Term, ...]:
            return tuple(tuple(variable.with_definitions(definitions) for variable in x) for x in terms)

        return self._replace(
            response=self.response.with_definitions(definitions),
            terms=defined(self.terms),
            endogenous=defined(self.endogenous),
            instruments=defined(self.instruments),
            offsets=defined([self.offsets])[0],
        )

    def keeping(self, labels: Collection[str]) -> Formula:
        """With just the terms that have these labels."""
        kept = tuple(term for term in self.terms if term_label(term) in labels)
        endogenous = tuple(term for term in self.endogenous if term in kept)
        return self._replace(
            terms=kept, endogenous=endogenous, instruments=self.instruments if endogenous else ()
        )

    @property
    def variables(self) -> list[Variable]:
        terms = (*self.terms, *self.instruments, self.offsets)
        return list(dict.fromkeys([self.response, *(variable for term in terms for variable in term)]))

    @property
    def columns(self) -> list[str]:
        names = [name for variable in self.variables for name in variable.node.columns()]
        return list(dict.fromkeys(names + [name for factor in self.effects for name in factor]))


def column_variable(name: str) -> Variable:
    return Variable(name, column_node(name))
