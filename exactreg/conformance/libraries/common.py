"""What the readers of fitted models share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

from exactreg.conformance.problems.problem import ModelProblem
from exactreg.errors import InputError
from exactreg.names import INTERCEPT
from exactreg.phrases import Phrase, say
from exactreg.statistics.graph import rests_on_covariance
from exactreg.statistics.registry import QUANTITIES

Results = dict[str, Any]


class Errors(NamedTuple):
    """A fit's standard errors. `kind` is as in models.csv."""

    kind: str
    clusters: Sequence[Any] = ()
    lags: int | None = None


class FittedModel(NamedTuple):
    """The problem that a library solved, and what it found."""

    label: str
    problem: ModelProblem
    results: Results
    remarks: Sequence[Phrase]
    conventions: Mapping[str, str]


def versioned(package: str) -> str:
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        raise InputError(f"engine: {package} is not installed. Run: pip install {package}") from None


def unsupported(fitted: Any) -> InputError:
    return InputError(
        f"results of type {type(fitted).__name__} cannot be graded. Give a CSV file of results, or a fit by "
        "least squares: OLS or WLS of statsmodels, feols of pyfixest, or PanelOLS, PooledOLS, AbsorbingLS "
        "or IV2SLS of linearmodels."
    )


def coefficient_table(estimates: Any, se: Any, t: Any, p: Any, limits: Any, cov: Any) -> Results:
    """All under the labels of `estimates`, which is a Series."""
    import pandas as pd

    labels, (low, high) = list(map(str, estimates.index)), np.asarray(limits).reshape(-1, 2).T
    columns = {"coef": estimates, "se": se, "t": t, "p": p, "ci_low": low, "ci_high": high}
    results = {stat: pd.Series(np.asarray(cells), labels) for stat, cells in columns.items()}
    return results | {"cov": pd.DataFrame(np.asarray(cov), labels, labels)}


def fitted_model(
    label: str,
    results: Results,
    response: Any,
    predictors: Mapping[str, Any],
    errors: Errors | None,
    *,
    endogenous: Sequence[str] = (),
    instruments: Mapping[str, Any] | None = None,
    effects: Sequence[Any] = (),
    weights: Any = None,
    conventions: Mapping[str, str] | None = None,
) -> FittedModel:
    """From the columns that the library fitted. `errors` is None for a kind that has no exact answer here."""
    ones = next((name for name, cells in predictors.items() if np.all(np.asarray(cells) == 1)), None)
    data: dict[str, Any] = {}

    def add(name: str, cells: Any) -> str:
        """A column under a name that is not taken, and that a formula can quote."""
        name = " ".join(name.replace("`", "'").split())
        while name in data or name == INTERCEPT:
            name += "'"
        data[name] = np.asarray(cells, np.float64).ravel()
        return name

    def add_groups(name: str, cells: Any) -> str:
        import pandas as pd

        return add(name, pd.factorize(np.asarray(cells).ravel())[0])

    names = {name: add(name, cells) for name, cells in predictors.items() if name != ones}

    def sum_of(columns: Any) -> str:
        return " + ".join(f"`{column}`" for column in columns)

    exogenous = sum_of(own for name, own in names.items() if name not in endogenous)
    constant = "1" if ones or effects else "0"
    parts = [f"`{add('y', response)}` ~ {constant} + {exogenous}".removesuffix(" + ")]
    if effects:
        parts.append(sum_of(add_groups("effect", cells) for cells in effects))
    if endogenous:
        excluded = sum_of(add(name, cells) for name, cells in (instruments or {}).items())
        parts.append(f"{sum_of(names[name] for name in endogenous)} ~ {excluded}")
    if ones and not effects:
        names[ones] = INTERCEPT
    remarks = []
    if errors is None:
        remarks.append(
            say("Its kind of standard errors has no exact answer here. They and the tests are not graded.")
        )
        results = {
            x: value for x, value in results.items() if x not in QUANTITIES or not rests_on_covariance(x)
        }
        errors = Errors("classical")
    problem = ModelProblem(
        data,
        " | ".join(parts),
        weights=None if weights is None else add("weights", weights),
        errors=errors.kind,
        cluster=tuple(add_groups("cluster", cells) for cells in errors.clusters),
        lags=errors.lags,
    )
    results = {stat: _relabelled(value, names) for stat, value in results.items()}
    return FittedModel(label, problem, results, remarks, conventions or {})


def _relabelled(value: Any, names: Mapping[str, str]) -> Any:
    """Without a constant that the library fits beside absorbed effects, whose value is arbitrary."""
    if hasattr(value, "iloc"):
        for axis in range(value.ndim):
            value = value.filter(list(names), axis=axis)
            value = value.set_axis([names[label] for label in value.axes[axis]], axis=axis)
    return value


def frame_of(problem: ModelProblem) -> Any:
    import pandas as pd

    return pd.DataFrame(dict(problem.data))


def complete_rows(problem: ModelProblem) -> Any:
    """For a library that leaves it to its user to drop missing rows from clusters and weights too."""
    from exactreg.design.formula import parse_formula

    used = [*parse_formula(problem.formula).columns, *problem.cluster, problem.weights]
    return frame_of(problem).dropna(subset=[column for column in used if column])


def python_formula(problem: ModelProblem) -> str:
    """The response and the exogenous terms, as patsy and formulaic write them."""
    terms = ["1" if problem.intercept or problem.effects else "0", *problem.exogenous]
    return "y ~ " + " + ".join(terms).replace("^", "**")
