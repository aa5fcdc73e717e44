"""linearmodels' PanelOLS, PooledOLS, AbsorbingLS and IV2SLS."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactreg.conformance.libraries.common import (
    Errors,
    FittedModel,
    Results,
    coefficient_table,
    complete_rows,
    fitted_model,
    python_formula,
    unsupported,
    versioned,
)
from exactreg.conformance.problems.problem import ModelProblem
from exactreg.errors import InputError


def _results(fit: Any, *, has_effects: bool) -> Results:
    results = coefficient_table(fit.params, fit.std_errors, fit.tstats, fit.pvalues, fit.conf_int(), fit.cov)
    results |= {"n": fit.nobs, "df_residual": fit.df_resid, "ss_residual": fit.resid_ss}
    return results | {"r2_within" if has_effects else "r2": fit.rsquared}


def solve_model(problem: ModelProblem) -> Results:
    """Each class has its own default: IV2SLS has no small-sample factor, so its robust errors are HC0."""
    import pandas as pd
    from linearmodels import IV2SLS, PanelOLS, PooledOLS

    is_iv = bool(problem.endogenous)
    kinds = {"classical": "unadjusted", "cluster": "clustered", "hac": "kernel"}
    kinds["hc0" if is_iv else "hc1"] = "robust"
    if problem.errors not in kinds or problem.effects[2:] or (is_iv and problem.effects):
        raise NotImplementedError
    frame, formula = complete_rows(problem), python_formula(problem)
    if problem.weights:
        frame = frame[frame[problem.weights] != 0]  # It asks for positive weights.
    if not is_iv:
        # The first absorbed factor gives the entities. Each row is a period of its own.
        entities = frame[problem.effects[0]].to_numpy() if problem.effects else np.zeros(len(frame), int)
        frame.index = pd.MultiIndex.from_arrays([entities, np.arange(len(frame))])

    def groups(columns: Any) -> Any:
        return frame[list(columns)].apply(lambda cells: pd.factorize(cells)[0])

    weights = frame[problem.weights] if problem.weights else None
    if is_iv:
        stages = f"[{' + '.join(problem.endogenous)} ~ {' + '.join(problem.instruments)}]"
        model = IV2SLS.from_formula(f"{formula} + {stages}", frame, weights=weights)
    elif problem.effects:
        effects = groups(problem.effects[1:]) if problem.effects[1:] else None
        formula += " + EntityEffects"
        model = PanelOLS.from_formula(
            formula, frame, weights=weights, other_effects=effects, drop_absorbed=True
        )
    else:
        model = PooledOLS.from_formula(formula, frame, weights=weights)
    options: dict[str, Any] = {"clusters": groups(problem.cluster)} if problem.cluster else {}
    options |= {} if problem.lags is None else {"bandwidth": problem.lags}
    return _results(model.fit(cov_type=kinds[problem.errors], **options), has_effects=bool(problem.effects))


def _clustered(clusters: Any) -> Errors:
    array = np.asarray(clusters)
    return Errors("cluster", list(array.reshape(len(array), -1).T))


def _iv_errors(fit: Any) -> Errors | None:
    options = fit.cov_config
    if fit.cov_type in ("unadjusted", "homoskedastic"):
        return Errors("classical")
    if fit.cov_type in ("robust", "heteroskedastic"):
        return Errors("hc1" if fit.debiased else "hc0")
    if fit.cov_type == "clustered":
        return _clustered(options["clusters"])
    if fit.cov_type == "kernel" and options["kernel"] in ("bartlett", "newey-west"):
        return Errors("hac", lags=int(options["bandwidth"]))
    return None


def _columns(data: Any) -> dict[str, Any]:
    return dict(zip(map(str, data.cols), data.ndarray.T, strict=True))


def _read_absorbing(fit: Any, label: str) -> FittedModel:
    """Columns of numbers that it absorbs are predictors here, whose coefficients are not graded."""
    model = fit.model
    if model._interaction_list:
        raise InputError("AbsorbingLS with `interactions` cannot be graded. Give them as predictors.")
    factors, numbers = model._absorb_inter.cat, model._absorb_inter.cont
    results = _results(fit, has_effects=False)
    if not numbers.shape[1] and factors.shape[1]:
        results["r2_within"] = fit.absorbed_rsquared
    return fitted_model(
        label,
        results,
        model.dependent.ndarray,
        _columns(model.exog) | {f"absorbed {name}": cells for name, cells in numbers.items()},
        _iv_errors(fit),
        effects=[cells for _, cells in factors.items()],
        weights=None if (model.weights.ndarray == 1).all() else model.weights.ndarray,
        conventions={"singletons": "kept"} | ({} if fit.debiased else {"large-sample": "all"}),
    )


def _read_iv(fit: Any, label: str) -> FittedModel:
    model = fit.model

    return fitted_model(
        label,
        _results(fit, has_effects=False),
        model.dependent.ndarray,
        _columns(model.exog) | _columns(model.endog),
        _iv_errors(fit),
        endogenous=list(_columns(model.endog)),
        instruments=_columns(model.instruments),
        weights=None if (model.weights.ndarray == 1).all() else model.weights.ndarray,
        conventions={} if fit.debiased else {"large-sample": "all"},
    )


def _panel_errors(fit: Any, *, has_effects: bool) -> Errors | None:
    """Only with the default corrections."""
    estimator = fit._deferred_cov.__self__
    clusters = getattr(estimator, "_clusters", None)
    if not fit._debiased or getattr(estimator, "_group_debias", False):
        return None
    if has_effects:
        kind = "unadjusted" if clusters is None else "clustered"
        options = {} if clusters is None else {"clusters": clusters.reshape(len(clusters), -1)}
        if bool(estimator._extra_df) != fit.model._determine_df_adjustment(kind, **options):
            return None
    if clusters is not None:
        return _clustered(clusters)
    return {"Unadjusted": Errors("classical"), "Robust": Errors("hc1")}.get(estimator.name)


def _read_panel(fit: Any, label: str) -> FittedModel:
    model = fit.model
    has_effects = getattr(model, "_has_effect", False)
    weights = model.weights.values2d
    return fitted_model(
        label,
        _results(fit, has_effects=has_effects),
        model.dependent.values2d,
        dict(zip(map(str, model.exog.vars), model.exog.values2d.T, strict=True)),
        _panel_errors(fit, has_effects=has_effects),
        effects=list(model._collect_effects().T) if has_effects else (),
        weights=None if (weights == 1).all() else weights,
    )


def read(fit: Any) -> FittedModel:
    model = getattr(fit, "model", None)
    kind = type(model).__name__
    label = f"{kind} of {versioned('linearmodels')}"
    if kind == "IV2SLS":
        return _read_iv(fit, label)
    if kind == "AbsorbingLS":
        return _read_absorbing(fit, label)
    if kind in ("PanelOLS", "PooledOLS"):
        return _read_panel(fit, label)
    raise unsupported(fit if model is None else model)
