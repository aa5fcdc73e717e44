"""Other libraries: their built-in engines, and `grade(fitted)`."""

import warnings

import numpy as np
import pandas as pd
import pytest

import exactreg
from exactreg.conformance.libraries.engines import find_engine

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def frame():
    """A balanced panel, on which these libraries are accurate. Effects are weak, so that no p is tiny."""
    rng = np.random.default_rng(3)
    data = pd.DataFrame(rng.normal(size=(120, 4)).round(2), columns=["y", "x", "z", "price"])
    data = data.assign(firm=np.arange(120) // 10, year=np.arange(120) % 10, w=rng.integers(1, 9, 120) / 4)
    return data.assign(price=data.price + data.z, g=rng.choice(["a", "b", "c"], 120))


def assert_passes(fitted, **conventions):
    scorecard = exactreg.grade(fitted)
    assert scorecard.passed, scorecard.summary()
    assert any(name.startswith("se[") for name in scorecard.problems[0].scores)
    chosen = {**scorecard.conventions.inferred, **scorecard.conventions.declared}
    assert {
        name.replace("-", "_"): choice for name, choice in chosen.items() if choice != "default"
    } == conventions


@pytest.mark.parametrize(
    ("engine", "passing", "conventions"),
    [
        (
            "statsmodels",
            "textbook-wheat robust-hc3 cluster-two-way hac-lags-4 factors-no-intercept predict-plain",
            {"clusters": "statsmodels", "hac": "unscaled", "robust-tests": "normal", "constant": "implicit"},
        ),
        ("pyfixest", "no-signal effects-cluster-nested", {}),
        (
            "linearmodels",
            "weights-plain effects-singletons cluster-plain iv-cluster iv-one-instrument",
            {"weights": "normalised", "singletons": "kept", "large-sample": "instruments"},
        ),
    ],
)
def test_the_built_in_engines(engine, passing, conventions):
    pytest.importorskip(engine)
    suite, solve = exactreg.suite(), find_engine(engine, None).solve
    scorecard = exactreg.grade(
        {key: solve({**suite.problems, **suite.models}[key]) for key in passing.split()}
    )
    assert scorecard.passed, scorecard.summary()
    assert conventions.items() <= scorecard.conventions.inferred.items()


def test_fits_of_statsmodels(frame):
    api, formulas = pytest.importorskip("statsmodels.api"), pytest.importorskip("statsmodels.formula.api")
    assert_passes(formulas.wls("y ~ x * g + np.log(w)", frame, weights=frame.w).fit())
    assert_passes(api.OLS(frame.y.to_numpy(), frame[["x", "z"]].to_numpy()).fit())
    assert_passes(formulas.ols("y ~ 0 + g", frame).fit(cov_type="HC3", use_t=True))
    clustered = formulas.ols("y ~ x + z", frame).fit(cov_type="cluster", cov_kwds={"groups": frame.firm})
    assert_passes(clustered, clusters="statsmodels", joint_tests="f")
    with pytest.raises(exactreg.InputError, match="type GLM cannot be graded"):
        exactreg.grade(formulas.glm("y ~ x", frame).fit())


def test_a_fit_that_lost_its_digits_fails():
    api = pytest.importorskip("statsmodels.api")
    problem = exactreg.suite().problems["offset-timestamps"]
    scorecard = exactreg.grade(api.OLS(problem.y, problem.design).fit())
    assert not scorecard.passed and "k is 2, and should be 3" in scorecard.summary()


def test_fits_of_pyfixest(frame):
    feols = pytest.importorskip("pyfixest").feols
    assert_passes(feols("y ~ x + g", frame, weights="w", vcov="hetero"))
    assert_passes(feols("y ~ x | firm | price ~ z", frame, vcov={"CRV1": "firm"}))
    scorecard = exactreg.grade(feols("y ~ x", frame, vcov={"CRV3": "firm"}))
    assert scorecard.passed and "not graded" in scorecard.summary()
    assert "se[x]" not in scorecard.problems[0].scores


def test_fits_of_linearmodels(frame):
    library = pytest.importorskip("linearmodels")
    within = library.PanelOLS.from_formula("y ~ 1 + x + EntityEffects", frame.set_index(["firm", "year"]))
    assert_passes(within.fit(cov_type="robust"))
    assert_passes(within.fit(cov_type="clustered", cluster_entity=True), clusters="linearmodels-constant")
    two_stage = library.IV2SLS.from_formula("y ~ 1 + x + [price ~ z]", frame, weights=frame.w)
    assert_passes(two_stage.fit(), large_sample="all")
    assert_passes(two_stage.fit(cov_type="unadjusted", debiased=True))


def test_statsmodels_fails_where_it_is_known_to():
    pytest.importorskip("statsmodels")
    known, sound = {"nist-filip", "offset-timestamps"}, {"textbook-wheat", "weights-plain", "no-intercept"}
    problems, solve = exactreg.suite().problems, find_engine("statsmodels", None).solve
    with warnings.catch_warnings(action="ignore"):
        scorecard = exactreg.grade({key: solve(problems[key]) for key in sorted(known | sound)})
    assert {key for key in known | sound if not scorecard[key].passed} == known


def test_fits_with_effects_absorbed_by_linearmodels(frame):
    absorbing = pytest.importorskip("linearmodels.iv").AbsorbingLS
    effects = frame[["firm"]].astype("category")
    model = absorbing(frame.y, frame[["x"]], absorb=effects)
    assert_passes(model.fit(cov_type="robust"), singletons="kept", large_sample="all")
    with_numbers = absorbing(frame.y, frame[["x"]], absorb=effects.assign(z=frame.z))
    fitted = with_numbers.fit(cov_type="unadjusted", debiased=True)
    assert_passes(fitted, singletons="kept")
    fitted._params = fitted._params * 1.0001
    assert not exactreg.grade(fitted).passed
