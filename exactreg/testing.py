"""For testing a regression library: an assertion against the exact answer, and hypothesis strategies.

The strategies need `pip install ".[testing]"`. They draw short decimals row by row, so that a failure
shrinks to a few readable rows.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np

from exactreg.conformance.grading import attempt
from exactreg.conformance.problems.problem import AnyProblem, ModelProblem, Problem
from exactreg.conformance.verdicts.answer_key import AnswerKey
from exactreg.conformance.verdicts.marking import ProblemGrade, RunConventions, mark
from exactreg.errors import InputError
from exactreg.values.precision import in_standard_context

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = [
    "ModelProblem",
    "Problem",
    "assert_accurate",
    "near_collinear",
    "offset",
    "singular",
    "well_conditioned",
]

_WELL_CONDITIONED = 100


@in_standard_context
def assert_accurate(
    problem: AnyProblem, results: Mapping[str, Any] | None = None, /, **arrays: Any
) -> ProblemGrade:
    """Fail unless each result is as near the exact value as a backward-stable method would come.

    Results go by name, or as arrays under a statistic's name, in the order of `problem.design`.
    A pandas Series or DataFrame goes by its labels.

    >>> assert_accurate(Problem([1, 2, 3], [2, 4, 7]), {"r2": 75 / 76}, coef=[-2 / 3, 2.5])
    <Problem: passed, 16.0 digits>
    """
    __tracebackhide__ = True
    if not isinstance(problem, AnyProblem):
        raise InputError("the data comes first, as Problem(X, y).")
    if not isinstance(results, Mapping | None):
        raise InputError("results go by name, as in assert_accurate(problem, coef=...).")
    supplied = attempt(AnswerKey(problem), {**(results or {}), **arrays})
    (grade,), _ = mark([supplied], RunConventions({}, {}))
    if not grade.scores and set(grade.ungraded.values()) <= {"not unique"}:
        raise InputError(
            "the design is singular, so these coefficients are not unique. Give rank, fitted or ss_residual."
            if grade.ungraded
            else "there is nothing to compare. Give results, such as coef=[...]."
        )
    if not grade.passed:
        raise AssertionError(f"{grade.explanation()}\nfor {problem!r}")
    return grade


class Shape(TypedDict, total=False):
    """The keywords of every strategy."""

    min_columns: int
    """Of the well-conditioned X from which a strategy starts. 1 by default."""
    max_columns: int
    """3 by default, and at least `min_columns`."""
    max_rows: int
    """20 by default. There is always a residual degree of freedom."""
    intercept: bool
    weights: bool


def _condition(problem: Problem) -> float:
    lengths = np.linalg.norm(problem.design, axis=0)
    spectrum = np.linalg.svd(problem.design / np.where(lengths, lengths, 1), compute_uv=False)
    return float(spectrum[0] / max(spectrum[-1], 1e-30) if lengths.all() else np.inf)


def _tables(shape: Shape, spare: int = 0) -> SearchStrategy[Problem]:
    """Well-conditioned problems with cells in tenths, and `spare` columns more than the shape asks for."""
    from hypothesis import strategies as st

    if unknown := set(shape) - set(Shape.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    fewest, intercept = shape.get("min_columns", 1), shape.get("intercept", True)
    most, max_rows = shape.get("max_columns", max(3, fewest)), shape.get("max_rows", 20)
    most = min(most, max_rows - intercept - spare - 1)
    if not 1 <= fewest <= most:
        raise InputError(
            "min_columns must be from 1 to max_columns, and max_rows must leave room for a residual."
        )

    def build(rows: list[tuple[list[int], int]]) -> Problem:
        cells = np.array([row for row, _ in rows])
        # Draws shrink to zero. With a 1 added along a diagonal, they shrink to a design of full rank.
        cells = cells + 10 * np.eye(len(rows), cells.shape[1])
        weights = np.array([weight for _, weight in rows]) if shape.get("weights") else None
        return Problem(cells[:, :-1] / 10, cells[:, -1] / 10, intercept=intercept, weights=weights)

    def of_width(columns: int) -> SearchStrategy[Problem]:
        cells = st.lists(st.integers(-99, 99), min_size=columns + 1, max_size=columns + 1)
        row = st.tuples(cells, st.integers(1, 20) if shape.get("weights") else st.just(1))
        return st.lists(row, min_size=columns + intercept + 1, max_size=max_rows).map(build)

    widths = st.integers(fewest + spare, most + spare)
    return widths.flatmap(of_width).filter(lambda problem: _condition(problem) <= _WELL_CONDITIONED)


def well_conditioned(**shape: Unpack[Shape]) -> SearchStrategy[Problem]:
    """The design's condition number is at most 100, once its columns are scaled to length 1."""
    return _tables(shape)


def offset(**shape: Unpack[Shape]) -> SearchStrategy[Problem]:
    """x1 sits at 10 to 1e9 and varies by about 10, as years and timestamps do."""
    from hypothesis import strategies as st

    def shifted(problem: Problem, exponent: int) -> Problem:
        X = problem.X.copy()
        X[:, 0] += 10**exponent
        return replace(problem, X=X)

    return st.builds(shifted, _tables(shape), st.integers(1, 9)).filter(lambda p: not p.is_singular)


def near_collinear(**shape: Unpack[Shape]) -> SearchStrategy[Problem]:
    """One more column differs from x1 by about 1 to 1e-9."""
    from hypothesis import strategies as st

    def squeezed(problem: Problem, exponent: int) -> Problem:
        X = problem.X.copy()
        X[:, -1] = np.round(X[:, 0] + X[:, -1] / 10**exponent, exponent + 1)
        return replace(problem, X=X)

    return st.builds(squeezed, _tables(shape, spare=1), st.integers(1, 9))


def singular(**shape: Unpack[Shape]) -> SearchStrategy[Problem]:
    """One more column, in any place, is exactly a combination of the design's others. X is whole numbers."""
    from hypothesis import strategies as st

    def with_combination(problem: Problem) -> SearchStrategy[Problem]:
        whole = replace(problem, X=np.round(problem.X * 10))
        size = whole.design.shape[1]
        return st.builds(
            lambda multiples, place: replace(
                whole, X=np.insert(whole.X, place, whole.design @ multiples, axis=1)
            ),
            st.lists(st.integers(-3, 3), min_size=size, max_size=size),
            st.integers(0, whole.X.shape[1]),
        )

    return _tables(shape).flatmap(with_combination)
