"""The bundled cases, through both engines."""

import csv
import math
import random
from fractions import Fraction
from functools import cache

import pytest

import exactreg
from exactreg.audit.sources import open_source
from exactreg.audit.with_data.roundings.search import RoundingSearch
from exactreg.conformance.score import score
from exactreg.conformance.tolerance import Tolerance
from exactreg.conformance.twin import float_twin
from exactreg.readers.bundled import CASES, case_names
from exactreg.report.result import Style
from exactreg.statistics.arguments import resolve

check = cache(exactreg.check)


def having(case, verdict):
    return {finding.label for finding in check(case) if finding.verdict == verdict}


@pytest.mark.parametrize("case", case_names())
def test_the_wrong_figures_are_the_errata_and_the_float_engine_agrees(case):
    result = check(case)
    assert result.passed
    assert all((finding.verdict == "wrong") == (finding.erratum is not None) for finding in result)
    m = exactreg.fit(case).evaluator
    twin, tolerance, held = float_twin(m), Tolerance(m), 0
    finite = [x for x in result if x.verdict == "correct" and x.figure and not x.figure.is_infinite]
    for finding in finite:
        name = resolve(m, finding.label)
        found = score(twin[name], m.get(name), tolerance)
        if math.isfinite(found.tolerance):
            off = abs(Fraction(found.given) - Fraction(finding.figure.value))
            assert off <= finding.figure.unit / 2 + Fraction(found.tolerance), finding.label
            held += found.needed >= 1
    assert held > len(finite) / 2


def test_nist_certified_values_are_matched_to_all_15_digits():
    nist = [case for case in case_names() if case.startswith("nist-")]
    certified = [(case, x) for case in nist for x in check(case) if not x.name.startswith("df_")]
    assert (len(nist), len(certified)) == (11, 187)
    # One F is printed to 17 digits. Its first 15 are right too.
    ((case, longer),) = [(case, finding) for case, finding in certified if finding.verdict != "correct"]
    assert (case, longer.name) == ("nist-wampler5", "f")
    assert f"{longer.value:.14e}" == f"{longer.figure.value:.14e}"


def test_wheat():
    result = check("wheat")
    assert result.counts == {"correct": 21, "rounding": 2, "carried": 25, "wrong": 1}
    assert (having("wheat", "wrong"), having("wheat", "rounding")) == (
        {"max[x3]"},
        {"t[x1]", "ss_partial_sum"},
    )
    (cause,) = result.causes
    assert "sums of squares and products kept to 2 decimal places" in str(cause.statement)
    assert len(cause.direct) + len(cause.descendants) == 25
    assert not next(open_source("wheat")).route
    assert "No significance decision changes" in result.summary()
    assert len(result.summary().splitlines()) <= 30


@pytest.mark.parametrize(
    ("name", "arithmetic"),
    [
        ("ss_regression", "1.8485 × 91.02 + 0.4678 × 5.77 + 0.6421 × 73.52 = 218.157"),
        ("ss_residual", "239.89 - 218.16 = 21.73"),
        ("f", "72.72 / 1.98 = 36.7273, cut off"),
        ("ss_partial[x1]", "1.8485² / 0.034847"),
        ("coef[x3]", "0.642049, rounded twice"),
        ("c[x1,x1]", "cut off, assuming the sums"),
        ("coef[x3]@x1+x3", "0.6421 - 0.0031258 × 0.4678 / 0.048472"),
        ("ss_residual@x1+x3", "239.89 - 213.64"),
    ],
)
def test_wheat_is_replayed_as_the_slides_calculate(name, arithmetic):
    assert arithmetic in str(check("wheat")[name].reason)


def test_blood_glucose():
    result = check("blood-glucose")
    assert result.counts == {"correct": 182}
    assert "confirmed, for an entry level from 0.09926" in str(result["stepwise"].reason)


def test_the_typos_of_hald_and_wire_bond():
    assert having("hald-cement", "wrong") >= {"r2@x4", "r2_adjusted@x2+x4"}
    wrong = [finding.printed for finding in check("wire-bond") if finding.verdict == "wrong"]
    assert wrong == ["8008.37", "274811.31"]
    assert check("body-fat").counts == {"correct": 51}


def test_the_sum_of_wheats_partial_sums_is_cut_off_or_else_replayed():
    assert str(exactreg.check("wheat")["ss_partial_sum"].reason) == "115.9992, cut off"
    text = (CASES / "wheat" / "case.toml").read_text(encoding="utf-8").replace('"data.csv"', '"wheat"')
    finding = exactreg.check(text.replace('"98.06"', '"97.06"').replace('"115.99"', '"114.99"'))[
        "ss_partial_sum"
    ]
    assert finding.verdict == "carried" and "97.06 + 4.51 + 13.42" in Style().plain(finding.reason)


@pytest.mark.parametrize("case", ["wheat", "hald-cement", "body-fat"])
def test_no_rounding_is_looked_for_in_figures_of_other_data(case, monkeypatch):
    header, *rows = csv.reader((CASES / case / "data.csv").read_text(encoding="utf-8").splitlines())
    rng = random.Random(1)
    data = {name: [f"{float(x[j]) * rng.gauss(1, 0.2):.2f}" for x in rows] for j, name in enumerate(header)}
    monkeypatch.setattr(RoundingSearch, "assume_one_rounding", lambda *_: pytest.fail("it was looked for"))
    assert "may not be the author's" in exactreg.check(case, data).summary()
