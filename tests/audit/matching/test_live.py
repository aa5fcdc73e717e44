"""Output printed just now by R, statsmodels and gretl."""

import random
import re
import warnings

import pytest

import exactreg
from tests.helpers.planted_errors import with_digit_changed
from tests.helpers.programs import run

R_FITS = {
    "swiss": "lm(Fertility ~ ., d)",
    "trees": "lm(log(Volume) ~ log(Girth) + I(Height^2), d)",
    "warpbreaks": "lm(breaks ~ wool * tension, d)",
    "women": "lm(weight ~ 0 + height, d)",
    "rock": "lm(area ~ peri + shape, d, weights = perm)",
    "PlantGrowth": "lm(weight ~ 0 + group, d)",
    "ToothGrowth": "lm(len ~ supp * factor(dose), d)",
    "cars": "lm(dist ~ speed + I(speed^2), d)",
    "BOD": "lm(demand ~ Time, d)",
}
NOT_COMPUTED = {"Omnibus", "Prob(Omnibus)", "Jarque-Bera (JB)", "Prob(JB)", "Skew", "Kurtosis", "Cond. No."}


def assert_read_in_full(text, data, unchecked=frozenset()):
    result = exactreg.check(text, data)
    assert {f.name for f in result if f.verdict not in ("correct", "rounding")} == unchecked
    assert {f.verdict for f in exactreg.check(text)} <= {"consistent", "unchecked", "rounding"}
    # Every decimal figure in the text, but for the legend of stars and the levels in headings.
    body = re.sub(r"Signif.*|\[0\.\d+ +0\.\d+\]|\[\d\] .*|\d\.5 %", "", text)
    printed = {f.printed.lstrip("< ") for f in result}
    assert set(re.findall(r"(?<![\w.])-?\d+\.\d+(?:e[-+]\d+)?", body)) <= printed
    return result


def assert_blames_a_changed_digit(text, data, result):
    """With the data always. Without it, a row's own figures are tested by the rest of their row."""
    dice = random.Random(1)
    once = [f for f in result if f.verdict == "correct" and "." in f.printed and text.count(f.printed) == 1]
    for finding in dice.sample(once, 4):
        if spoiled := with_digit_changed(finding.printed, "first", dice):
            changed = text.replace(finding.printed, spoiled)
            assert [f.printed for f in exactreg.check(changed, data) if f.verdict == "wrong"] == [spoiled]
            wrong = [f.printed for f in exactreg.check(changed) if f.verdict == "wrong"]
            assert spoiled in wrong or not finding.name.startswith(("coef", "se[", "t["))


@pytest.fixture(scope="module")
def from_r(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    script = "".join(
        f'd <- {name}; write.csv(d, "{name}.csv", row.names = FALSE); m <- {fit}; sink("{name}.txt");'
        "print(summary(m)); print(confint(m, level = 0.9)); print(anova(m)); sink()\n"
        for name, fit in R_FITS.items()
    )
    (folder / "fits.R").write_text(script)
    run("Rscript", "fits.R", cwd=folder)
    return folder


@pytest.mark.parametrize("name", R_FITS)
def test_r(from_r, name):
    text, data = (from_r / f"{name}.txt").read_text(encoding="utf-8"), from_r / f"{name}.csv"
    result = assert_read_in_full(text, data)
    assert any(f.name.endswith(",0.9]") for f in result)
    assert_blames_a_changed_digit(text, data, result)


@pytest.mark.parametrize("errors", ["nonrobust", "HC1", "HC3"])
def test_statsmodels(errors):
    sm = pytest.importorskip("statsmodels.api")
    data = sm.datasets.stackloss.load_pandas().data.assign(shift=["a", "b", "c"] * 7)
    model = sm.OLS.from_formula("STACKLOSS ~ AIRFLOW + I(WATERTEMP**2) + C(shift)", data)
    text = str(model.fit(cov_type=errors, use_t=True).summary(alpha=0.1))
    result = assert_read_in_full(text, data, NOT_COMPUTED)
    assert result["aic_stata"].verdict == result["ci_low[shift=b,0.9]"].verdict == "correct"
    assert_blames_a_changed_digit(text, data, result)


@pytest.mark.parametrize(
    ("kind", "otherwise"), [(1, {"C(shift):AIRFLOW", "ACIDCONC"}), (2, {"C(shift)", "AIRFLOW"})]
)
def test_anova_of_statsmodels_is_not_wrong_where_its_definition_differs(kind, otherwise):
    sm = pytest.importorskip("statsmodels.api")
    data = sm.datasets.stackloss.load_pandas().data.assign(shift=["a", "b", "c"] * 7)
    fit = sm.OLS.from_formula("STACKLOSS ~ C(shift, Treatment('b')) * AIRFLOW + ACIDCONC", data).fit()
    table = sm.stats.anova_lm(fit, typ=kind).to_string().replace(", Treatment('b'))", ")" + " " * 16)
    result = exactreg.check(f"{fit.summary()}\n{table}", data)
    assert result.passed
    names = {f.name for f in result if f.verdict != "correct"} - NOT_COMPUTED
    assert {name.partition("[")[2][:-1].replace(" ", "") for name in names} == otherwise


def test_a_singular_design_of_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    data = sm.datasets.stackloss.load_pandas().data.eval("TWICE = 2 * AIRFLOW")
    with warnings.catch_warnings(action="ignore"):
        text = str(sm.OLS.from_formula("STACKLOSS ~ AIRFLOW + TWICE", data).fit().summary())
    assert set(exactreg.check(text).counts) == {"consistent", "unchecked"}
    result = exactreg.check(text, data)
    assert result.passed and result["coef[AIRFLOW]"].verdict == "consistent"


def test_errors_by_clusters_that_the_data_lacks_are_checked_without_it():
    sm = pytest.importorskip("statsmodels.api")
    data = sm.datasets.stackloss.load_pandas().data
    fit = sm.OLS.from_formula("STACKLOSS ~ AIRFLOW", data).fit(
        cov_type="cluster", cov_kwds={"groups": data.index % 4}, use_t=True
    )
    text = str(fit.summary())
    result = exactreg.check(text, data)
    assert (result["coef[AIRFLOW]"].verdict, result["se[AIRFLOW]"].verdict) == ("correct", "consistent")
    assert set(exactreg.check(text).counts) == {"consistent", "unchecked"}
    assert exactreg.check(text, data.assign(group=data.index % 4))["se[AIRFLOW]"].verdict == "correct"


def from_gretl(tmp_path, commands):
    dice = random.Random(3)
    rows = [(dice.uniform(1, 9), dice.uniform(1, 9), dice.gauss(0, 2)) for _ in range(30)]
    data = tmp_path / "made.csv"
    data.write_text("y,a,b\n" + "".join(f"{3 + a - b / 4 + e:.2f},{a:.2f},{b:.2f}\n" for a, b, e in rows))
    (tmp_path / "fits.inp").write_text(f"open made.csv -q\n{commands}\n")
    text = run("gretlcli", "-e", "-b", "fits.inp", cwd=tmp_path)
    return text[text.index("Model 1") :], data


@pytest.mark.parametrize(
    "commands", ["ols y const a b --jackknife", "setobs 10 1:1 --stacked-time-series\nols y const a b"]
)
def test_what_gretl_defines_otherwise_is_not_wrong(tmp_path, commands):
    text, data = from_gretl(tmp_path, commands)
    result, alone = exactreg.check(text, data), exactreg.check(text)
    assert {"correct"} < set(result.counts) <= {"correct", "consistent", "unchecked"}
    assert {f.verdict for f in result if f.name.startswith("coef")} == {"correct"}
    assert set(alone.counts) - {"unchecked"} == {"consistent"}


def test_gretl(tmp_path):
    text, data = from_gretl(tmp_path, "logs b\nols y const a b --anova\nols y const a l_b --robust")
    result = assert_read_in_full(text, data)
    assert result["hqc"].verdict == result["se[log(b)]"].verdict == "correct"
    assert_blames_a_changed_digit(text, data, result)
