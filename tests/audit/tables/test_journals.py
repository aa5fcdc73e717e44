"""Journals' tables, with a model in each column."""

import re

import pytest

import exactreg
from tests.helpers.pasted_samples import DATA, fixed_width, journal_rows
from tests.helpers.planted_errors import pen_for
from tests.helpers.printouts import LAYOUTS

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
    assert result.counts == {"correct": 16, "consistent": 6, "unchecked": 2}


def test_gaps_without_alignment_are_not_guessed():
    rows, notes = journal_rows()
    result = exactreg.check(re.sub(" +", " ", fixed_width(rows)) + notes)
    assert result.passed
    placed = [f.name for f in result if f.name.startswith("coef") and not f.where.endswith("?")]
    assert (placed, result.counts["consistent"]) == (["coef[Intercept]"] * 3, 18)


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
    assert not {"correct", "wrong"} & set(exactreg.check(text, DATA | {"x4": DATA["x1"][::-1]}).counts)
    assert exactreg.check(text, DATA, "y ~ x1 + x2 + x3").counts == {"correct": 8}
    assert exactreg.check(text).passed


def test_a_stray_bracket_under_the_numbers_of_the_models():
    rows, notes = journal_rows()
    assert exactreg.check(
        fixed_width([["", "Model 1", "Model 2", "Model 3"], ["(0)"], *rows[2:]]) + notes
    ).passed


def test_n_is_wrong_only_where_the_table_shows_that_nothing_was_absorbed():
    w = pen_for(3)
    text = LAYOUTS["journal"](w)
    n = dict(w.written)["n"]
    changed = re.sub(rf"(Observations +){n}", rf"\g<1>{int(n) + 20}", text)
    assert [f.name for f in exactreg.check(changed) if f.verdict == "wrong"] == ["n"]
    assert exactreg.check(changed + "Year fixed effects are included.\n").passed
