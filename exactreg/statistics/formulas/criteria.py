"""Criteria for choosing among models."""

from __future__ import annotations

from exactreg.errors import Undefined
from exactreg.phrases import say
from exactreg.statistics import over_rows
from exactreg.statistics.evaluator import Evaluator, positive
from exactreg.statistics.formulas.data import n
from exactreg.statistics.formulas.regression import (
    imperfect,
    k,
    ms_residual,
    parameters,
    r2,
    residual_df,
    ss_residual,
)
from exactreg.statistics.registry import (
    EFFECTS,
    quantity,
)
from exactreg.values.expression import PI, Expr, log


@quantity("criteria", title=say("Mallows' Cp"), is_listed=True)
def cp(m: Evaluator) -> Expr:
    """Mallows' Cp, against the model of the whole formula, whose own Cp is k."""
    try:
        variance = imperfect(m, ms_residual(m.full))
    except Undefined as undefined:
        if m is m.full:
            raise
        raise Undefined(say("in the model with every term, {reason}", reason=undefined.reason)) from None
    return ss_residual(m) / variance - (n(m) - 2 * k(m))


@cp.shortcut
def _cp_of_the_full_model(m: Evaluator) -> Expr:
    """The whole model's Cp is k. Saying so spares each report an exact solve for Q, which would cancel."""
    general = cp.formula(m)
    return k(m) if m is m.full else general


@cp.route
def cp_from_r2(m: Evaluator) -> Expr:
    cp(m)  # Raises `Undefined` where Cp has no value.
    return (1 - r2(m)) / (1 - r2(m.full)) * residual_df(m.full) - (n(m) - 2 * k(m))


def _misfit(m: Evaluator) -> Expr:
    return n(m) * log(imperfect(m, ss_residual(m)) / n(m))


@quantity(
    "criteria",
    title=say("Information criterion"),
    symbol="AIC",
    definition=say("AIC as SPSS, SAS and R's step have it, n ln(Q/n) + 2k"),
    confused_with="AIC",
    is_listed=True,
)
def aic(m: Evaluator) -> Expr:
    """n ln(Q/n) + 2k, as in SPSS, SAS and R's `step`."""
    return _misfit(m) + 2 * k(m)


@quantity(
    "criteria",
    title=say("Information criterion"),
    symbol="AICc",
    definition=say("AIC corrected for a small sample"),
    confused_with="AIC",
    is_listed=True,
)
def aicc(m: Evaluator) -> Expr:
    """`aic` + 2k(k + 1)/(n - k - 1)."""
    return aic(m) + 2 * k(m) * (k(m) + 1) / positive(n(m) - k(m) - 1, say("n is not above k + 1"))


@quantity(
    "criteria",
    title=say("Information criterion"),
    symbol="BIC",
    also_called="sbc",
    definition=say("BIC as SPSS has it, and SAS as SBC, n ln(Q/n) + k ln n"),
    confused_with="BIC",
    is_listed=True,
)
def bic(m: Evaluator) -> Expr:
    """n ln(Q/n) + k ln n: SPSS's Schwarz criterion and SAS's SBC. What SAS calls BIC is another."""
    return _misfit(m) + k(m) * log(n(m))


@quantity("model", applies_with=EFFECTS, symbol="lnL", is_listed=True)
def log_likelihood(m: Evaluator) -> Expr:
    """The normal log-likelihood at its maximum."""
    unweighted = -(_misfit(m) + n(m) * (log(2 * PI) + 1)) / 2
    return unweighted + over_rows.sum_of_log_weights(m.full) / 2 if m.sample.weights else unweighted


@quantity(
    "criteria",
    applies_with=EFFECTS,
    title=say("Information criterion"),
    symbol="AIC (R)",
    definition=say("AIC as R's AIC has it, -2 log-likelihood + 2(k + 1)"),
    confused_with="AIC",
    is_listed=True,
)
def aic_r(m: Evaluator) -> Expr:
    """-2 log-likelihood + 2(k + 1), as R's `AIC`, which counts the variance."""
    return -2 * log_likelihood(m) + 2 * (parameters(m) + 1)


@quantity(
    "criteria",
    applies_with=EFFECTS,
    title=say("Information criterion"),
    symbol="AIC (Stata)",
    definition=say("AIC as Stata and statsmodels have it, -2 log-likelihood + 2k"),
    confused_with="AIC",
    is_listed=True,
)
def aic_stata(m: Evaluator) -> Expr:
    """-2 log-likelihood + 2k, as in Stata and statsmodels, and in gretl without weights."""
    return -2 * log_likelihood(m) + 2 * parameters(m)


@quantity(
    "criteria",
    applies_with=EFFECTS,
    title=say("Information criterion"),
    symbol="BIC (R)",
    definition=say("BIC as R's BIC has it, -2 log-likelihood + (k + 1) ln n"),
    confused_with="BIC",
    is_listed=True,
)
def bic_r(m: Evaluator) -> Expr:
    """-2 log-likelihood + (k + 1) ln n, as R's `BIC`."""
    return -2 * log_likelihood(m) + (parameters(m) + 1) * log(n(m))


@quantity(
    "criteria",
    applies_with=EFFECTS,
    title=say("Information criterion"),
    symbol="BIC (Stata)",
    definition=say("BIC as Stata and statsmodels have it, -2 log-likelihood + k ln n"),
    confused_with="BIC",
    is_listed=True,
)
def bic_stata(m: Evaluator) -> Expr:
    """-2 log-likelihood + k ln n, as in Stata and statsmodels, and in gretl without weights."""
    return -2 * log_likelihood(m) + parameters(m) * log(n(m))


@quantity("criteria", title=say("Information criterion"), symbol="HQC")
def hqc(m: Evaluator) -> Expr:
    """Hannan and Quinn's criterion, -2 log-likelihood + 2k ln ln n, as in gretl."""
    return -2 * log_likelihood(m) + 2 * k(m) * log(positive(log(n(m)), say("there is just one row")))
