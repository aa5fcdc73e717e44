"""The derivations hold, and they fail when a line or one of exactreg's formulas is wrong."""

import json
import pickle
import re

import pytest
import sympy

import exactreg
from exactreg.engine import tableau
from exactreg.phrases import say
from exactreg.statistics.formulas.data import normal
from exactreg.statistics.registry import QUANTITIES
from exactreg.teaching.proofs import report
from exactreg.teaching.proofs.algebra import follows
from exactreg.teaching.proofs.chains import Chain, ProofChecker, Theorem, by_rule, since
from exactreg.teaching.proofs.dropping import b_j, c_jj, t
from exactreg.teaching.proofs.examples import are_equal
from exactreg.teaching.proofs.least_squares import INVERSE, C, X, b, e, errors, y
from exactreg.teaching.proofs.report import IDENTITIES
from exactreg.teaching.proofs.sampling import E, H
from exactreg.teaching.proofs.terms import identity, root, square, trace
from tests.helpers.support import ROOT, run

LINES = [
    (before, after, link)
    for theorem in IDENTITIES.values()
    for chain in theorem.parts
    if isinstance(chain, Chain)
    for before, after, link in zip(chain.terms, chain.terms[1:], chain.links, strict=False)
]
TABLE = re.findall(r"^\| `([\w-]+)` \|.*\| (.*) \|$", (ROOT / "docs/derivations.md").read_text("utf-8"), re.M)
CALLED_PROVED = [(name, formula) for name, cell in TABLE for formula in re.findall(r"`(\w+)`", cell)]


def pairs(equations):
    return [(equation.left, equation.right) for equation in equations]


def test_everything_is_proved():
    result = run("derive", "--format", "json")
    identities = {each["name"]: each for each in json.loads(result.output)["identities"]}
    assert result.exit_code == 0
    assert list(identities) == [name for name, _ in TABLE]
    assert all(each["holds"] and each["formulas"] and each["sizes"] == "any" for each in identities.values())
    assert identities["error-variance"]["steps"][8] == {
        "reason": "since tr(H) = m + 1 from “hat-matrix”",
        "equations": ["σ²(n - tr(H)) = σ²(n - m - 1)"],
        "checked_by": "algebra",
        "holds": True,
    }


def test_every_line_and_every_assumption_is_true_of_numbers():
    """Arithmetic on the examples shares nothing with the algebra that checks the lines."""
    checker = ProofChecker()
    for before, after, link in LINES:
        for left, right in [(before, after), *pairs(link.cited)]:
            assert checker.holds_in_examples(left, right), f"{left} = {right}"


def test_a_line_fails_without_any_one_of_the_equations_that_it_cites():
    for before, after, link in LINES:
        for left_out in link.cited:
            others = pairs(x for x in link.cited if x is not left_out)
            assert not follows(before, after, others), f"{before} = {after} without {left_out.left}"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (H * X * X.T, X * X.T * H),
        (H, H.T),
        (X * C * X.T, identity("n")),
        (y * e.T, e * y.T),
        (square(y.T * e), y.T * y * (e.T * e)),
        (root(square(b_j)), b_j),
        (t, -t),
        (E(errors * errors.T), E(errors) * E(errors).T),
        (trace(identity("n")), trace(identity("m + 1"))),
        (1 / c_jj, c_jj),
    ],
    ids=str,
)
def test_algebra_does_not_accept_what_is_false_in_general(left, right):
    assert not follows(left, right, pairs([INVERSE]))


def test_a_product_that_is_a_number_commutes_and_equals_its_transpose():
    assert follows(y * (e.T * y), y.T * e * y, [])
    assert follows((y * e.T) * (y * e.T), y.T * e * (y * e.T), [])


def test_shapes_must_fit():
    with pytest.raises(ValueError, match="cannot multiply"):
        X * X
    with pytest.raises(ValueError, match="but b is"):
        y + b


def test_a_false_rule_fails_and_so_does_what_cites_it(monkeypatch):
    false = Chain(E(errors * errors.T), by_rule(E(errors) * E(errors).T, say("Not proved.")))
    citing = Chain(2 * false.left, since(2 * false.right, false))
    monkeypatch.setitem(IDENTITIES, "trial", Theorem(say("Not proved."), [false, citing], []))
    monkeypatch.setitem(report._PROVED_IN, false, "trial")
    result = run("derive", "trial")
    assert (result.exit_code, result.output.count("THIS LINE FAILS")) == (1, 2)


def test_the_manual_lists_each_formula_that_is_tied_to_a_proof():
    tied = {
        (name, word)
        for name, theorem in IDENTITIES.items()
        for tie in theorem.ties
        for word in re.findall(r"\w+", tie.name)[-1:]
    }
    assert set(CALLED_PROVED) == tied


@pytest.mark.parametrize(("name", "formula"), [pair for pair in CALLED_PROVED if pair[1] != "sweep"])
def test_a_spoiled_formula_breaks_its_proof(monkeypatch, name, formula):
    def spoiled(right):
        return lambda m, *args: right(m, *args) * 1001 / 1000

    if formula in QUANTITIES:
        monkeypatch.setattr(QUANTITIES[formula], "textbook", spoiled(QUANTITIES[formula].textbook))
    else:
        (routes,) = (quantity.routes for quantity in QUANTITIES.values() if formula in quantity.routes)
        monkeypatch.setitem(routes, formula, spoiled(routes[formula]))
    checker = ProofChecker()
    ties = [tie for tie in IDENTITIES[name].ties if re.findall(r"\w+", tie.name)[-1] == formula]
    assert not all(map(checker.tie_holds, ties))


def test_a_wrong_update_fails_the_command(monkeypatch):
    one_at_a_time = lambda m, x: normal(m, x, "y") / normal(m, x, x)  # noqa: E731
    monkeypatch.setitem(QUANTITIES["coef"].routes, "coef_after_drop", one_at_a_time)
    result = run("derive", "drop")
    assert result.exit_code == 1
    assert re.search(r"Not proved: exactreg calculates something else for .*coef_after_drop", result.output)


def test_equal_squares_are_not_enough_in_an_example():
    assert are_equal([sympy.sqrt(8)], [2 * sympy.sqrt(2)])
    assert not are_equal([sympy.sqrt(2)], [-sympy.sqrt(2)])


@pytest.mark.parametrize(
    ("name", "stat", "simple"),
    [
        ("normal-equations", "coef", lambda m, x: normal(m, x, "y") / normal(m, x, x)),
        ("partial-ss", "ss_partial", lambda m, x: QUANTITIES["ss_regression"](m)),
        ("partial-correlation", "r_partial", lambda m, x, *_: QUANTITIES["r"](m, x, "y")),
    ],
)
def test_a_formula_that_is_true_for_one_predictor_alone_is_not_proved(monkeypatch, name, stat, simple):
    right = QUANTITIES[stat].textbook
    spoiled = lambda m, x, *rest: (right if x == "Intercept" else simple)(m, x, *rest)  # noqa: E731
    monkeypatch.setattr(QUANTITIES[stat], "textbook", spoiled)
    assert not exactreg.derive(name).holds


def test_wrong_degrees_of_freedom_fail_the_command(monkeypatch):
    monkeypatch.setattr(QUANTITIES["df_residual"], "textbook", lambda m: QUANTITIES["n"](m) + 7)
    result = run("derive", "error-variance")
    assert result.exit_code == 1
    assert "Not proved: exactreg calculates something else for df_residual" in result.output


def test_a_wrong_sweep_in_the_engine_breaks_its_proofs(monkeypatch):
    right = tableau.swept_entry
    monkeypatch.setattr(
        tableau, "swept_entry", lambda entry, k, i, j: right(entry, k, i, j) * (-1 if i != j == k else 1)
    )
    assert not exactreg.derive("sweep").holds
    assert not exactreg.derive("sweep-solves").holds


def test_a_derivation_pickles_and_speaks_each_language_and_notation():
    derivation = pickle.loads(pickle.dumps(exactreg.derive("partition")))
    assert "总平方和等于 U + Q" in derivation.summary(lang="zh")
    assert "总平方和等于 SS回 + SS残" in derivation.summary(lang="zh", notation="medical")
    assert "The total sum of squares is SSR + SSE" in derivation.summary(notation="matrix")


def test_an_unknown_identity_is_refused_with_the_list():
    result = run("derive", "partiton")
    assert result.exit_code == 2
    assert "Did you mean 'partition'" in " ".join(result.stderr.split())
