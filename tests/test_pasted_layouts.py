"""Each layout is filled with numpy's figures, and every figure must come back under its own name."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import exactreg
from benchmarks.printouts import LAYOUTS, Pen, least_squares
from exactreg import InputError
from exactreg.cli import cli

_rng = np.random.default_rng(5)
DATA = {name: [float(f"{v:.2f}") for v in _rng.normal(10, 3, 40)] for name in ("x1", "x2", "x3")}
DATA["y"] = [
    float(f"{30 + 2 * a - 0.6 * b + e:.2f}")
    for a, b, e in zip(DATA["x1"], DATA["x2"], _rng.normal(0, 4, 40), strict=True)
]
FORMULA = "y ~ x1 + x2"
STARS = {"***": 0.001, "**": 0.01, "*": 0.05}


def pen(*terms, **options):
    terms = list(terms or ("x1", "x2"))
    return Pen(least_squares(DATA, terms), terms, **options)


def filled(template, w):
    """{name:spec} is a figure; a line with $ stands for one line for each coefficient."""
    lines = [
        each
        for line in template.split("\n")
        for each in ([line.replace("$", x) for x in w.rows] if "$" in line else [line])
    ]
    return re.sub(r"\{([^:}]+):?([^}]*)\}", lambda m: w(m[1], m[2] or "d"), "\n".join(lines))


SAS = """The REG Procedure
Model: MODEL1
Dependent Variable: y

Number of Observations Read          {n}
Number of Observations Used          {n}

                       Analysis of Variance
                               Sum of        Mean
Source              DF        Squares      Square    F Value    Pr > F

Model      {df_regression}   {ss_regression:.5f}   {ms_regression:.5f}   {f:.2f}   {p_f:.4f}
Error      {df_residual}   {ss_residual:.5f}   {ms_residual:.5f}
Corrected Total   {df_total}   {ss_total:.5f}

Root MSE         {sigma:.5f}    R-Square     {r2:.4f}
Dependent Mean   {mean[y]:.5f}    Adj R-Sq     {r2_adjusted:.4f}

               Parameter     Standard
Variable        Estimate        Error    t Value    Pr > |t|   Type II SS    95% Confidence Limits

$  {coef[$]:.5f}  {se[$]:.5f}  {t[$]:.2f}  {p[$]:.4f}  {ss_partial[$]:.5f}  {ci_low[$]:.5f}  {ci_high[$]:.5f}
"""
EXCEL = """SUMMARY OUTPUT\t\t

Regression Statistics\t
Multiple R\t{r_multiple:.9f}
R Square\t{r2:.9f}
Adjusted R Square\t{r2_adjusted:.9f}
Standard Error\t{sigma:.9f}
Observations\t{n}

ANOVA
\tdf\tSS\tMS\tF\tSignificance F
Regression\t{df_regression}\t{ss_regression:.6f}\t{ms_regression:.6f}\t{f:.6f}\t{p_f:.5E}
Residual\t{df_residual}\t{ss_residual:.6f}\t{ms_residual:.6f}\t\t
Total\t{df_total}\t{ss_total:.6f}\t\t\t

\tCoefficients\tStandard Error\tt Stat\tP-value\tLower 95%\tUpper 95%
$\t{coef[$]:.8f}\t{se[$]:.8f}\t{t[$]:.8f}\t{p[$]:.5E}\t{ci_low[$]:.8f}\t{ci_high[$]:.8f}
"""
MINITAB = """Regression Analysis: y versus x1, x2

Analysis of Variance

Source      DF   Adj SS   Adj MS  F-Value  P-Value
Regression   {df_regression}  {ss_regression:.2f}  {ms_regression:.2f}  {f:.2f}  {p_f:.3f}
Error       {df_residual}  {ss_residual:.2f}  {ms_residual:.2f}
Total       {df_total}  {ss_total:.2f}

Model Summary

      S    R-sq  R-sq(adj)
{sigma:.5f}  {r2:.2%}     {r2_adjusted:.2%}

Coefficients

Term       Coef  SE Coef  T-Value  P-Value   VIF
Constant  {coef[Intercept]:.2f}  {se[Intercept]:.2f}  {t[Intercept]:.2f}  {p[Intercept]:.3f}
x1        {coef[x1]:.3f}  {se[x1]:.3f}  {t[x1]:.2f}  {p[x1]:.3f}  {vif[x1]:.2f}
x2        {coef[x2]:.3f}  {se[x2]:.3f}  {t[x2]:.2f}  {p[x2]:.3f}  {vif[x2]:.2f}

Regression Equation

y = {coef[Intercept]:.2f} + {coef[x1]:.3f} x1 {coef[x2]:.3f} x2
"""
MARKDOWN = """|            | Estimate| Std. Error| t value| Pr(>&#124;t&#124;)|
|:-----------|--------:|----------:|-------:|------------------:|
| **$** | {coef[$]:.4f}| {se[$]:.4f}| {t[$]:.3f}| {p[$]:.4f}|

Observations: {n}
"""
PRINTERS = LAYOUTS | {
    "SAS": lambda w: filled(SAS, w),
    "Excel": lambda w: filled(EXCEL, w).replace("\nx", "\nX Variable "),
    "Minitab": lambda w: filled(MINITAB, w).replace("x1 -", "x1 - "),
    "Markdown": lambda w: filled(MARKDOWN, w),
}
WRAPPINGS = {
    "as printed": lambda text: text,
    "knitr": lambda text: "```\n" + re.sub("(?m)^", "## ", text) + "\n```",
    "reprex": lambda text: re.sub("(?m)^", "#> ", text),
    "collapsed": lambda text: re.sub(r"[ \t]+", " ", text),
    "quoted": lambda text: re.sub("(?m)^", "> ", text),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "hard spaces": lambda text: text.replace(" ", "\xa0"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "coloured": lambda text: re.sub("(?m)^(.+)$", "\x1b[32m\\1\x1b[0m", text),
    "minus signs": lambda text: re.sub(r"(?<=\s)-(?=[\d.])", "−", text),
}


def verdicts(result, *besides):
    return {f.label: f.verdict for f in result if f.verdict not in besides}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("layout", PRINTERS)
def test_every_figure_is_read_under_its_name(layout, wrapping):
    w = pen()
    text = WRAPPINGS[wrapping](PRINTERS[layout](w))
    result = exactreg.check(text, DATA, FORMULA)
    assert sorted(f.name for f in result) == sorted(name for name, _ in w.written)
    assert verdicts(result, "correct") == {}
    assert verdicts(exactreg.check(text), "consistent", "unchecked") == {}


@pytest.mark.parametrize("layout", ["R", "Stata", "SPSS", "SAS", "Minitab", "journal"])
def test_output_that_names_its_columns_needs_no_formula(layout):
    assert set(exactreg.check(PRINTERS[layout](pen()), DATA).counts) == {"correct"}


def test_decimal_commas():
    text = re.sub(r"\.(?=\d)", ",", PRINTERS["SPSS"](pen()))
    assert set(exactreg.check(text, DATA).counts) == {"correct"}


def test_labels_that_name_no_column_ask_for_the_formula():
    with pytest.raises(InputError, match=r"X Variable 1.*--formula"):
        exactreg.check(PRINTERS["Excel"](pen()), DATA)


def test_names_come_before_order():
    assert set(exactreg.check(PRINTERS["SAS"](pen()), DATA, "y ~ x2 + x3 + x1").counts) == {"correct"}


def test_several_outputs_in_one_text():
    pens = [pen("x1"), pen("x2", "x3"), pen("x1", "x3"), pen("x3")]
    text = "\n".join(
        PRINTERS[layout](w) for layout, w in zip(["Stata", "Stata", "R", "journal"], pens, strict=True)
    )
    assert exactreg.check(text, DATA).counts == {"correct": sum(len(w.written) for w in pens)}
    assert exactreg.check(text).passed


def journal_rows(inside="se", models=(("x1",), ("x2", "x3"), ("x1", "x2", "x3"))):
    pens = [pen(*terms) for terms in models]
    rows = [["", *(f"({i + 1})" for i in range(len(pens)))], ["", *["y"] * len(pens)]]
    for x in ("x1", "x2", "x3", "Intercept"):
        rows.append([x.replace("Intercept", "_cons")])
        rows.append([""])
        for w in pens:
            rows[-2].append(w(f"coef[{x}]", ".3f") + w.stars(f"p[{x}]", STARS) if x in w.rows else "")
            rows[-1].append(f"({w(f'{inside}[{x}]', '.3f')})" if x in w.rows else "")
    rows += [["N", *(w("n") for w in pens)], ["R-sq", *(w("r2", ".3f") for w in pens)]]
    what = {"se": "Standard errors", "t": "t statistics", "p": "p-values"}[inside]
    return rows, f"\n{what} in parentheses\n* p<0.05, ** p<0.01, *** p<0.001\n"


def fixed_width(rows):
    return "\n".join(f"{row[0]:12}" + "".join(f"{cell:>14}" for cell in row[1:]) for row in rows)


GRIDS = {
    "fixed": fixed_width,
    "tabs": lambda rows: "\n".join(map("\t".join, rows)),
    "markdown": lambda rows: "\n".join("| " + " | ".join(row).replace("*", "\\*") + " |" for row in rows),
    "latex": lambda rows: (
        "\\begin{tabular}{lccc}\n\\hline\n"
        + "\n".join(
            re.sub(r"(\*+)", r"$^{\1}$", " & ".join(row)).replace("_", "\\_") + " \\\\" for row in rows
        )
        + "\n\\end{tabular}"
    ),
}


@pytest.mark.parametrize("inside", ["se", "t", "p"])
@pytest.mark.parametrize("grid", GRIDS)
def test_a_journal_table_of_several_models(grid, inside):
    rows, notes = journal_rows(inside)
    text = GRIDS[grid](rows) + notes
    result = exactreg.check(text, DATA)
    assert result.counts == {"correct": 24}
    assert [f.name for f in result if f.where.endswith("(2)")][:2] == ["coef[x2]", f"{inside}[x2]"]
    assert exactreg.check(text).passed


@pytest.mark.parametrize("gap", [" ", "     "])
def test_brackets_beside_their_estimates(gap):
    rows, notes = journal_rows()
    pairs = zip(rows[2:10:2], rows[3:10:2], strict=True)
    body = [
        [a[0], *((x and x + gap + y) or "—" for x, y in zip(a[1:], b[1:], strict=True))] for a, b in pairs
    ]
    text = GRIDS["markdown"]([*rows[:2], *body, *rows[10:]]) + notes
    assert exactreg.check(text, DATA).counts == {"correct": 24}


def test_a_column_of_another_method():
    rows, notes = journal_rows()
    result = exactreg.check(fixed_width([["", "OLS", "probit", "OLS"], *rows]) + notes, DATA)
    assert result.counts == {"correct": 16, "unchecked": 8}


def test_gaps_without_alignment_are_not_guessed():
    rows, notes = journal_rows()
    result = exactreg.check(re.sub(" +", " ", fixed_width(rows)) + notes)
    assert result.passed
    assert sum("not aligned" in str(f.reason) for f in result) == 12


def test_a_larger_model_cannot_fit_worse():
    rows, notes = journal_rows()
    rows[-1][3] = "0.100"
    result = exactreg.check(fixed_width(rows) + notes)
    assert [f.printed for f in result if f.verdict == "wrong"] == ["0.100"]
    rows[-2][3] = "39"
    assert exactreg.check(fixed_width(rows) + notes).passed


@pytest.mark.parametrize("data", [None, DATA])
def test_stars_that_were_not_earned(data):
    rows, notes = journal_rows()
    rows[6][3] += "**"
    [wrong] = [f for f in exactreg.check(fixed_width(rows) + notes, data) if f.verdict == "wrong"]
    assert (wrong.name, "**" in str(wrong.reason)) == ("coef[x3]", True)


def test_hidden_controls_need_the_formula():
    rows, notes = journal_rows(models=[("x1", "x2", "x3")])
    text = fixed_width([*rows[:6], *rows[8:10], ["Controls", "Yes"], *rows[10:]]) + notes
    with pytest.raises(InputError, match="does not show all"):
        exactreg.check(text, DATA)
    assert exactreg.check(text, DATA, "y ~ x1 + x2 + x3").counts == {"correct": 8}
    assert exactreg.check(text).passed


def test_numbered_models_of_spss():
    small, large = pen("x1"), pen("x1", "x2")
    gain = large.values["r2"] - small.values["r2"]
    text = "Model\tR Square\tStd. Error of the Estimate\tChange Statistics\n"
    text += "\t\t\tR Square Change\tF Change\tdf1\tdf2\tSig. F Change\n"
    text += filled("1\t{r2:.3f}\t{sigma:.3f}\t{r2:.3f}\t{f:.3f}\t1\t38\t{p_f:.3f}\n", small)
    text += filled(
        f"2\t{{r2:.3f}}\t{{sigma:.3f}}\t{gain:.3f}\t{{f_partial[x2]:.3f}}\t1\t37\t{{p[x2]:.3f}}\n", large
    )
    text += "\nModel\t\tB\tStd. Error\tt\n"
    for number, w in enumerate((small, large), 1):
        text += str(number) + filled("\t$\t{coef[$]:.3f}\t{se[$]:.3f}\t{t[$]:.3f}\n", w)
    result = exactreg.check(text, DATA, FORMULA)
    assert result.counts == {"correct": 29}
    assert result["f_change[x1]"].where.endswith("model 2")
    assert verdicts(exactreg.check(text), "consistent", "unchecked") == {}


def test_levels_of_a_factor_in_stata_with_another_base():
    groups = [i % 3 + 1 for i in range(40)]
    dummies = {f"g{level}": [float(g == level) for g in groups] for level in (1, 3)}
    text = LAYOUTS["Stata"](Pen(least_squares(DATA | dummies, ["x1", "g1", "g3"]), ["x1", "g1", "g3"]))
    text = text.replace("          g1 |", "             |\n           g |\n          1  |")
    text = text.replace("          g3 |", "          2  |          0  (base)\n          3  |")
    result = exactreg.check(text, DATA | {"g": groups})
    assert set(result.counts) == {"correct"}
    assert result.judgement.formula == "y ~ x1 + C(g, base=`2`)"
    with pytest.raises(InputError, match="no level '7'"):
        exactreg.fit(DATA | {"g": groups}, "y ~ C(g, base=7)")


@pytest.mark.parametrize("data", [None, DATA])
def test_what_is_not_least_squares_is_listed(data):
    w = pen()
    text = LAYOUTS["R"](w).replace("lm(formula", "rlm(formula")
    result = exactreg.check(text, data)
    assert result.counts == {"unchecked": len(w.written)}
    assert "rlm" in str(result.findings[0].reason)


def test_what_is_not_understood_is_listed():
    text = filled(
        "term  Estimate  Std. Error  Wobble  t value\n$  {coef[$]:.3f}  {se[$]:.3f}  7.77  {t[$]:.3f}\n",
        pen(),
    )
    result = exactreg.check(text + "\nSkewness: 0.25\n", DATA, FORMULA)
    assert result.counts == {"correct": 9, "unchecked": 4}
    assert (result["x1 Wobble"].printed, result["Skewness"].printed) == ("7.77", "0.25")


def test_sas_gives_the_intercept_an_inflation_of_zero():
    text = "Variable  DF  Estimate  Error  Inflation\n$  1  {coef[$]:.5f}  {se[$]:.5f}  {vif[$]:.5f}\n"
    w = pen()
    w.values["vif[Intercept]"] = 0
    assert exactreg.check(filled(text, w), DATA, FORMULA).counts == {"correct": 11}


def test_a_stray_bracket_under_the_numbers_of_the_models():
    rows, notes = journal_rows()
    assert exactreg.check(
        fixed_width([["", "Model 1", "Model 2", "Model 3"], ["(0)"], *rows[2:]]) + notes
    ).passed


def test_a_row_with_a_cell_missing_is_not_shifted():
    w = pen()
    text = LAYOUTS["R"](w).replace(dict(w.written)["se[x1]"], "")
    result = exactreg.check(text)
    assert result.passed
    assert not any(f.name.endswith("[x1]") for f in result)
    assert len(result.findings) == len(w.written) - 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Dear editor,\nR-squared: 0.5\n", "no regression table"),
        (" ".join(LAYOUTS["SPSS"](pen()).split()) + "\n", "line breaks"),
        ("1 " * 2000 + "\n", "limit"),
    ],
    ids=["prose", "one line", "long line"],
)
def test_text_without_a_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        exactreg.check(text)


@pytest.mark.parametrize("with_data", [False, True])
def test_a_saved_case_gives_the_same_findings(tmp_path, with_data):
    w = pen()
    rows, notes = journal_rows()
    variation = 100 * w.values["sigma"] / w.values["mean[y]"]
    output, data, case = (str(tmp_path / name) for name in ("out.txt", "data.csv", "case.toml"))
    Path(output).write_text(f"{filled(SAS, w)}\nCoeff Var  {variation:.5f}\n\n{fixed_width(rows)}{notes}")
    with open(data, "w", newline="") as file:
        csv.writer(file).writerows([DATA, *zip(*DATA.values(), strict=True)])

    def findings(*arguments):
        run = CliRunner().invoke(cli, ["check", *arguments, "--format", "json"])
        assert run.exit_code == 0, run.output
        return sorted((f["where"], f["name"], f["verdict"]) for f in json.loads(run.stdout)["findings"])

    first = findings(output, "--save-case", case, *["--data", data] * with_data)
    assert first == findings(case)
    assert ("table at line 1", "cv_residual", "correct" if with_data else "consistent") in first


def test_a_file_in_the_layout_of_nist():
    x = DATA["x1"]
    w = Pen(least_squares(DATA | {"B1": x, "B2": [v * v for v in x]}, ["B1", "B2"]), ["B1", "B2"])
    text = filled(
        """NIST/ITL StRD
Data:          1 Response Variable (y)
               Certified Regression Statistics
                                 Standard Deviation
     Parameter      Estimate        of Estimate
        $      {coef[$]:.9E}      {se[$]:.9E}

     Residual
     Standard Deviation   {sigma:.9f}
     R-Squared            {r2:.9f}

Source of Degrees of     Sums of             Mean
Variation  Freedom       Squares            Squares          F Statistic
Regression    {df_regression}      {ss_regression:.6f}   {ms_regression:.6f}   {f:.6f}
Residual      {df_residual}      {ss_residual:.6f}   {ms_residual:.6f}

Data:     y       x
""",
        w,
    ).replace("Intercept", "B0")
    result = exactreg.check(text + "\n".join(f"{y} {v}" for y, v in zip(DATA["y"], x, strict=True)))
    assert result.counts == {"correct": len(w.written)}
    assert result.judgement.formula == "y ~ x + I(x^2)"
