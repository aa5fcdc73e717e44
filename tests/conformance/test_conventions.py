"""A convention is declared, or inferred once for a whole run."""

import math

import numpy as np
import pytest

import exactreg

# NoInt2 is x = 4, 5, 6 and y = 3, 4, 4, so b = 8/11 and Q = 3/11.
MISFIT = 3 * math.log(1 / 11)
STATA_AIC = MISFIT + 3 * math.log(2 * math.pi * math.e) + 2


def residual_ss(problem):
    return np.linalg.lstsq(problem.design, problem.y)[1][0]


@pytest.mark.parametrize(
    ("name", "value", "note"),
    [
        ("aic", STATA_AIC + 2, "Your aic is R's"),
        ("aic", STATA_AIC, "Stata and statsmodels"),
        ("r2", 1 - (3 / 11) / (2 / 3), "centred"),
        ("r2_adjusted", 1 - (3 / 22) / (1 / 3), "centred"),
        ("studentized[1]", (1 / 11) / math.sqrt(3 / 22 * (1 - 16 / 77)), "standardized"),
    ],
)
def test_a_convention_is_named(name, value, note):
    scorecard = exactreg.grade({"nist-noint2": {name: value}})
    assert scorecard.passed and note in scorecard.summary()
    assert not exactreg.grade({"nist-noint2": {name: value + 1e-6}}).passed
    assert not exactreg.grade({"nist-noint2": {name: value}}, convention="none").passed


def test_a_name_that_says_its_convention_is_never_excused():
    assert not exactreg.grade({"nist-noint2": {"aic_r": STATA_AIC}}).passed
    assert not exactreg.grade({"nist-noint2": {"aic_r": STATA_AIC}}, convention={"aic": "stata"}).passed


def test_one_convention_holds_for_the_whole_run():
    def aic(key, extra):
        problem = exactreg.suite().problems[key]
        n, k = problem.design.shape
        return {"aic": n * math.log(2 * math.pi * math.e * residual_ss(problem) / n) + 2 * (k + extra)}

    extras = {"textbook-wheat": 1, "orthogonal": 1, "no-signal": 0}
    scorecard = exactreg.grade({key: aic(key, extra) for key, extra in extras.items()})
    assert [scorecard[key].passed for key in extras] == [True, True, False]


def test_what_follows_from_a_convention_must_follow_it_too():
    centred = {"r2": 1 - (3 / 11) / (2 / 3), "ss_total": 2 / 3}
    assert exactreg.grade({"nist-noint2": centred | {"ss_regression": 2 / 3 - 3 / 11}}).passed
    grade = exactreg.grade({"nist-noint2": centred | {"ss_regression": 41 - 3 / 11}})["nist-noint2"]
    assert list(grade.failures) == ["ss_regression"]


def test_a_problem_made_to_expose_a_definition_excuses_it_only_when_declared():
    def centred(problem):
        is_wanted = not problem.intercept and problem.weights is None
        return {"r2": 1 - residual_ss(problem) / np.var(problem.y) / len(problem.y)} if is_wanted else {}

    failures = {each.problem for each in exactreg.grade(engine=centred).problems if not each.passed}
    assert failures == {"nist-noint1", "no-intercept"}
    assert exactreg.grade(engine=centred, convention="total=centred").passed


def test_a_name_that_states_its_convention_gets_no_other():
    assert exactreg.grade({"nist-noint2": {"bic_r": STATA_AIC - 2 + 2 * math.log(3)}}).passed
    assert not exactreg.grade({"nist-noint2": {"bic_r": MISFIT + math.log(3)}}).passed
