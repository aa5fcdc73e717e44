"""From results as a library gives them, in arrays and under its own labels, to results by name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from exactreg.conformance.problems.problem import AnyProblem, Problem
from exactreg.errors import InputError, listed, quoted
from exactreg.names import INTERCEPT, Name, parse_name
from exactreg.statistics.arguments import no_such_quantity
from exactreg.statistics.registry import QUANTITIES

ALIASES = {"rank": "k"}
_INTERCEPT_LABELS = ("intercept", "(intercept)", "const", "constant", "_cons")


def _spelling_key(label: str) -> str:
    """The same for `x1:g=b`, for R's `x1:gb` and for patsy's `g[T.b]:x1`. fixest adds `fit_` and `I()`."""
    if label.lower() in _INTERCEPT_LABELS:
        return INTERCEPT
    return ":".join(
        sorted(
            re.sub(
                r"\[T\.|[\[\]=\s]|(?<!\w)(C\(|I\(|factor\(|fit_)|[()]", "", label.replace("**", "^")
            ).split(":")
        )
    )


class TermLabels:
    """Finds a problem's coefficient or term under the label that a library gives it."""

    def __init__(self, problem: AnyProblem) -> None:
        own = [*problem.coefficients, *problem.exact.terms]
        self._by_key = {_spelling_key(label): label for label in own}
        self._verbatim: dict[Any, str] = {label: label for label in own}
        self._factors = tuple(_spelling_key(x.label) for x in problem.exact.evaluator.sample.factors)
        if isinstance(problem, Problem):
            self._verbatim |= dict(zip(problem.column_labels, problem.terms, strict=False))

    def find(self, label: Any) -> str | None:
        return self._verbatim.get(label) or self._by_key.get(_spelling_key(str(label)))

    def surplus(self, label: Any) -> str | None:
        """The name of an intercept or a level that the model lacks, but that a library may well fit."""
        key = _spelling_key(str(label))
        is_level = any(part.startswith(self._factors) for part in key.split(":"))
        return key if self.find(label) is None and (key == INTERCEPT or is_level) else None

    def of_axis(self, labels: Sequence[Any], in_order: Sequence[str]) -> list[str]:
        """The terms of an axis's labels. If only the intercept's is known, they are taken in the
        design's order.
        """
        found = [self.find(label) for label in labels]
        if all(name or self.surplus(label) for name, label in zip(found, labels, strict=True)):
            return [name or str(label) for name, label in zip(found, labels, strict=True)]
        if len(labels) == len(in_order) and set(labels) == set(range(len(labels))):
            return [in_order[position] for position in labels]
        if set(found) <= {None, INTERCEPT} and len(labels) == len(in_order):
            others = (name for name in in_order if name not in found)
            return [name or next(others) for name in found]
        raise InputError(
            f"the label {quoted(labels[found.index(None)])} is not one of {listed(in_order)}. "
            "Rename it, or give an array in that order."
        )


def _row_numbers(problem: AnyProblem, labels: Sequence[Any]) -> list[str]:
    """Labels are those of the problem's own pandas index, or else positions from 0."""
    own = problem.row_labels if isinstance(problem, Problem) else ()
    if own and list(labels) == own:
        return [str(position + 1) for position in range(len(own))]
    positions = {label: position for position, label in enumerate(own)}
    if len(positions) == len(own) > 0 and all(label in positions for label in labels):
        return [str(positions[label] + 1) for label in labels]
    last = problem.size + len(problem.new_row_numbers)
    if not own and all(isinstance(label, Integral) and 0 <= int(label) < last for label in labels):
        return [str(label + 1) for label in labels]
    if not own and len(labels) == problem.size:
        return [str(position + 1) for position in range(problem.size)]
    raise InputError("its index does not say which rows these are. Give an array in the order of the data.")


def _labels_of(value: Any) -> list[list[Any]] | None:
    if hasattr(value, "iloc"):
        return [axis.tolist() for axis in value.axes]
    return [list(value)] if isinstance(value, Mapping) else None


def by_name(problem: AnyProblem, results: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    """A bare `coef` or `fitted` holds an array in the order of the design, or values with labels."""
    if not hasattr(results, "items"):
        raise InputError(f'the results are of type {type(results).__name__}. Name them: {{"coef": ...}}.')
    terms = TermLabels(problem)
    for text, value in results.items():
        try:
            array = np.asarray(list(value.values()) if isinstance(value, Mapping) else value, np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{quoted(text)}: {quoted(value)} is not a number.") from None
        name = parse_name(text)
        kinds = [] if name.args else _required_kinds(name.stat)
        if not kinds and not array.shape:
            yield text, float(array)
            continue
        try:
            axes = _axes(problem, terms, kinds, _labels_of(value))
        except InputError as error:
            raise InputError(f"{quoted(text)}: {error}") from None
        if array.shape != (shape := tuple(map(len, axes))):
            wanted = f"the shape {shape}" if shape else "one number"
            raise InputError(f"{quoted(text)} has the shape {array.shape}. Give {wanted}.")
        if kinds[0] == "Row" and (graded := problem.graded_rows):
            kept = [position for position, row in enumerate(axes[0]) if int(row) in graded]
            axes[0], array = [axes[0][position] for position in kept], array[kept]
        for args, cell in zip(product(*axes), array.ravel().tolist(), strict=True):
            yield str(Name(name.stat, args, name.model)), cell


def _required_kinds(stat: str) -> list[str]:
    if (quantity := QUANTITIES.get(ALIASES.get(stat, stat))) is None:
        raise InputError(no_such_quantity(stat))
    return list(quantity.parameters.values())[: len(quantity.parameters) - len(quantity.defaults)]


def _axes(
    problem: AnyProblem,
    terms: TermLabels,
    kinds: list[str],
    labels: list[list[Any]] | None,
) -> list[list[str]]:
    """For each dimension of an array, the argument at each position."""
    axes = []
    for dimension, kind in enumerate(kinds):
        own = labels[dimension] if labels and len(labels) == len(kinds) else None
        if kind == "Row":
            axes.append(
                [str(i + 1) for i in range(problem.size)] if own is None else _row_numbers(problem, own)
            )
        else:
            in_order = [
                x for x in problem.coefficients if kind in ("Coefficient", "Effect") or x != INTERCEPT
            ]
            axes.append(in_order if own is None else terms.of_axis(own, in_order))
    return axes
