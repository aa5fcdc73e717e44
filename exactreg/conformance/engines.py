"""The built-in engines. Each calls its library as the library's own documentation does, with the defaults."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from importlib import metadata
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactreg.conformance.problems import Problem
from exactreg.errors import InputError, Undefined, check_choice

Solver: TypeAlias = Callable[[Problem], Mapping[str, Any]]


def _float(problem: Problem) -> dict[str, Any]:
    from exactreg.floating import FloatData, FloatModel

    data = FloatData.from_xy(problem.X, problem.y, intercept=problem.intercept, weights=problem.weights)
    model, results = FloatModel(data), {}
    for name in problem.names:
        try:
            results[str(name)] = model[name]
        except Undefined:
            # It declines to test a fit that is perfect to rounding. Any other refusal is graded.
            if model.fit.misfit > model.fit.noise:
                results[str(name)] = np.nan
    return results


def _numpy(problem: Problem) -> dict[str, Any]:
    root = np.sqrt(np.ones(len(problem.y)) if problem.weights is None else problem.weights)
    coef, loss, rank, _ = np.linalg.lstsq(problem.design * root[:, None], problem.y * root)
    results = {"coef": coef, "rank": rank, "fitted": problem.design @ coef}
    return results | ({"ss_residual": loss[0]} if len(loss) else {})


def _statsmodels(problem: Problem) -> dict[str, Any]:
    from statsmodels.regression.linear_model import OLS, WLS

    y, design = problem.y, problem.design
    fit = (OLS(y, design) if problem.weights is None else WLS(y, design, problem.weights)).fit()
    attributes = {
        "coef": "params", "se": "bse", "t": "tvalues", "p": "pvalues", "fitted": "fittedvalues",
        "residual": "resid", "n": "nobs", "df_regression": "df_model", "df_residual": "df_resid",
        "ss_regression": "ess", "ss_residual": "ssr", "r2": "rsquared", "r2_adjusted": "rsquared_adj",
        "f": "fvalue", "p_f": "f_pvalue", "log_likelihood": "llf", "aic_stata": "aic", "bic_stata": "bic",
    }  # fmt: skip
    low, high = fit.conf_int().T
    results = {"rank": fit.model.rank, "cov": fit.cov_params(), "ci_low": low, "ci_high": high}
    return results | {stat: getattr(fit, attribute) for stat, attribute in attributes.items()}


def _sklearn(problem: Problem) -> dict[str, Any]:
    from sklearn.linear_model import LinearRegression

    X, y, weights = problem.X, problem.y, problem.weights
    fit = LinearRegression(fit_intercept=problem.intercept).fit(X, y, weights)
    return {
        "coef": [fit.intercept_] * problem.intercept + list(fit.coef_),
        "rank": fit.rank_ + problem.intercept,
        "fitted": fit.predict(X),
        "r2": fit.score(X, y, weights),
    }


class Engine(NamedTuple):
    label: str
    solver: Solver

    def solve(self, problem: Problem) -> Mapping[str, Any]:
        # The problems are made to provoke warnings.
        with warnings.catch_warnings(record=True), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            try:
                return self.solver(problem)
            except Exception as error:
                error.add_note(f"The engine was solving {problem.id}. Return {{}} to skip a problem.")
                raise


_LIBRARIES = {
    "numpy": ("numpy", _numpy),
    "statsmodels": ("statsmodels", _statsmodels),
    "sklearn": ("scikit-learn", _sklearn),
}


def find_engine(engine: str | Solver) -> Engine:
    if callable(engine):
        return Engine(getattr(engine, "__name__", type(engine).__name__), engine)
    check_choice("engine", engine, ("float", *_LIBRARIES))
    if engine == "float":
        return Engine("the float engine", _float)
    package, solver = _LIBRARIES[engine]
    try:
        return Engine(f"{package} {metadata.version(package)}", solver)
    except metadata.PackageNotFoundError:
        raise InputError(f"engine: {package} is not installed. Run: pip install {package}") from None
