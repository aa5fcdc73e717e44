"""Each model feature on a pandas table, beside statsmodels' formula interface."""

import numpy as np
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.stattools import durbin_watson

import exactreg
from benchmarks.harness import race
from benchmarks.made import frame, ours, theirs

PLAIN = "y ~ x1 + x2 + x3 + x4 + x5"


def table(rows, levels=8):
    random = np.random.default_rng(1)
    return frame(rows, 5).assign(
        g=random.choice([f"level {k}" for k in range(levels)], rows),
        w=random.uniform(0.5, 9, rows).round(2),
        size=random.lognormal(3, 1, rows).round(4),
        holes=np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(2)),
    )


def influence(fitted):
    """The same seven columns. statsmodels' own external residuals refit the model for each row."""
    rows = fitted.get_influence()
    h, r, df = rows.hat_matrix_diag, rows.resid_studentized_internal, fitted.df_resid
    t = r * np.sqrt((df - 1) / (df - r * r))
    return fitted.fittedvalues, fitted.resid, h, r, t, rows.cooks_distance[0], t * np.sqrt(h / (1 - h))


def press(fitted):
    return fitted.get_influence().ess_press, durbin_watson(fitted.resid)


def jobs(data):
    """Each feature's name, our way and statsmodels' way."""

    def fit(formula=PLAIN, **options):
        return exactreg.fit(data, formula, **options)

    def peer(formula=PLAIN, **options):
        return smf.ols(formula, data).fit(**options)

    def values(model, *names):
        return [float(model[name]) for name in names]

    def plain(formula, their_formula=None):
        return lambda: ours(fit(formula)), lambda: theirs(peer(their_formula or formula))

    sequential = [f"ss_sequential[x{j}]" for j in range(1, 6)]
    return {
        "Factor and interaction": plain("y ~ x1 * g + x2"),
        "Powers to the fifth": plain("y ~ x1 + " + " + ".join(f"I(x1**{k})" for k in range(2, 6))),
        "Logarithms": plain("y ~ x1 + log(size) + log(w)", "y ~ x1 + np.log(size) + np.log(w)"),
        "Missing rows": plain(PLAIN + " + holes"),
        "Weights": (
            lambda: ours(fit(weights="w")),
            lambda: theirs(smf.wls(PLAIN, data, weights=data["w"]).fit()),
        ),
        "Sequential sums of squares": (lambda: values(fit(), *sequential), lambda: anova_lm(peer())),
        "A hypothesis": (lambda: values(fit(), "p_test[x1 = x3]"), lambda: peer().f_test("x1 = x3").pvalue),
        "Robust errors, HC1": (lambda: ours(fit(robust="hc1")), lambda: theirs(peer(cov_type="HC1"))),
        "Robust errors, HC3": (lambda: ours(fit(robust="hc3")), lambda: theirs(peer(cov_type="HC3"))),
        "PRESS and Durbin-Watson": (lambda: values(fit(), "press", "durbin_watson"), lambda: press(peer())),
        "Diagnostics of every row": (lambda: fit().diagnostics().to_dict(), lambda: influence(peer())),
        "Predictions for every row": (
            lambda: fit().predict(data).to_dict(),
            lambda: peer().get_prediction(data).summary_frame(),
        ),
    }


def goal(name, rows):
    return 1 if rows >= 10**5 and name in ("Robust errors, HC3", "Diagnostics of every row") else None


def run(folder):
    for rows in (100, 10**5):
        for name, (our_way, their_way) in jobs(table(rows)).items():
            yield race(f"{name}, {rows:,} rows", our_way, "statsmodels", their_way, goal(name, rows))
