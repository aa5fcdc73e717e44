"""Grading a library's results on the reference suite, or one model that it fitted."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from exactreg.conformance.libraries.engines import Engine, ModelSolver, Solver, find_engine
from exactreg.conformance.libraries.fitted import read_fitted
from exactreg.conformance.problems.catalogue import catalogue, find_problem
from exactreg.conformance.problems.labels import by_name
from exactreg.conformance.verdicts.answer_key import AnswerKey, suite_key
from exactreg.conformance.verdicts.baseline import Baseline, parse_baseline
from exactreg.conformance.verdicts.causes import find_causes
from exactreg.conformance.verdicts.conventions import Choices, declared_choices
from exactreg.conformance.verdicts.marking import Attempt, ProblemGrade, RunConventions, mark
from exactreg.conformance.verdicts.results_file import HEADER, attempts_in, read_text
from exactreg.conformance.verdicts.scorecard import Scorecard
from exactreg.errors import InputError
from exactreg.values.precision import in_standard_context


@in_standard_context
def grade(
    results: Any = None,
    *,
    engine: str | Solver | None = None,
    model_engine: ModelSolver | None = None,
    baseline: str | os.PathLike[str] | None = None,
    convention: str | Iterable[str] | Choices | None = None,
) -> Scorecard:
    """Score a library against the exact answers.

    `results` is a CSV file, each problem's results by name, or one model that statsmodels, linearmodels or
    pyfixest fitted. Or give an engine: the name of a built-in one, or a function from a problem to its
    results. `engine` gets the plain problems as arrays. `model_engine` gets a formula and a table for all
    the others, and for the plain ones too if it is alone.

    >>> grade({"nist-noint2": {"coef[x1]": 8 / 11}}).passed
    True
    """
    if (results is None) == (engine is None and model_engine is None):
        raise InputError(
            "give a results file or an engine, one of the two. Try: exactreg grade --engine float"
        )
    if callable(results):
        raise InputError("a function is an engine. Write grade(engine=...).")
    declared = declared_choices(convention)
    known = None if baseline is None else parse_baseline(read_text(baseline), str(baseline))
    if results is None:
        found = find_engine(engine, model_engine)
        return _grade_suite(found.label, _run(found), declared, known)
    if isinstance(results, Mapping):
        attempts = [attempt(suite_key(find_problem(key, "results").id), own) for key, own in results.items()]
        return _grade_suite("results", attempts, declared, known)
    if isinstance(results, str | os.PathLike):
        label = "standard input" if results == "-" else str(results)
        return _grade_suite(label, attempts_in(read_text(results), label), declared, known)
    if known:
        raise InputError("a baseline is for a run of the suite, and this is one fitted model. Leave it out.")
    return _grade_fitted(results, declared)


def attempt(key: AnswerKey, results: Mapping[str, Any]) -> Attempt:
    place = key.problem.id or "results"
    try:
        return Attempt(key, [(place, name, value) for name, value in by_name(key.problem, results)])
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _run(engine: Engine) -> list[Attempt]:
    attempts = []
    for problem in catalogue().values():
        try:
            results = engine.solve(problem)
        except NotImplementedError:
            continue
        except Exception as error:
            message = " ".join(f"{type(error).__name__}: {error}".split())[:200].removesuffix(":")
            attempts.append(Attempt(suite_key(problem.id), error=message))
            continue
        if results is not None and not (isinstance(results, Mapping) and not results):
            attempts.append(attempt(suite_key(problem.id), results))
    return attempts


def _grade_suite(
    label: str, attempts: Sequence[Attempt], declared: Choices, known: Baseline | None
) -> Scorecard:
    # A baseline fixes the conventions, so that a change of definition shows as failures.
    before = known.conventions if known else RunConventions({}, {})
    declared = {**before.declared, **declared}
    inferred = {name: choice for name, choice in before.inferred.items() if name not in declared}
    graded, conventions = mark(attempts, RunConventions(declared, inferred))
    if not any(each.is_attempted for each in graded) and not (known and known.values):
        raise InputError(
            f"{label} supplies nothing that can be graded. Write rows like 'nist-norris,coef[x1],1.0021' "
            f"under the header {','.join(HEADER)}."
        )
    by_id = {each.problem: each for each in graded}
    whole = [by_id.get(key) or ProblemGrade(key, problem.purpose) for key, problem in catalogue().items()]
    failed = [each for each in whole if not each.passed and (known is None or known.new_failures(each))]
    causes = find_causes(failed, {each.problem: suite_key(each.problem) for each in failed})
    return Scorecard(label, whole, conventions, causes, known)


def _grade_fitted(fitted: Any, declared: Choices) -> Scorecard:
    found = read_fitted(fitted)
    key = AnswerKey(found.problem)
    (graded,), conventions = mark(
        [attempt(key, found.results)], RunConventions({**found.conventions, **declared}, {})
    )
    graded = replace(graded, missing=())
    causes = find_causes([] if graded.passed else [graded], {graded.problem: key})
    return Scorecard(found.label, [graded], conventions, causes, remarks=found.remarks)
