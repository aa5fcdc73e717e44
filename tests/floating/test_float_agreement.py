"""The exact engine against the float one, which shares no formula with it, within the pass rule's bound."""

import math
import random
import re
from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

import exactreg
from exactreg import floating, testing
from exactreg.conformance.problems.catalogue import catalogue
from exactreg.conformance.score import score
from exactreg.conformance.tolerance import Tolerance
from exactreg.conformance.twin import float_twin
from exactreg.errors import InputError, Undefined
from exactreg.names import Name
from exactreg.statistics.arguments import resolve
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.expression import Number
from exactreg.values.limbs import LimbColumn

OF_A_MODEL = [stat for stat, quantity in QUANTITIES.items() if not quantity.is_shared]
OF_A_TERM = [stat for stat, quantity in QUANTITIES.items() if quantity.group in ("term", "test")]


def seeded(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )


def every_name(m, stats=QUANTITIES, rows=("1", "3")):
    """Each statistic, for arguments of each kind that it takes."""
    columns = list(dict.fromkeys([*m.columns[:1], *m.columns[-1:]]))
    coefficients = ["Intercept"] * m.intercept + columns
    first, last = (f"`{x}`" for x in (m.coefficients[0], m.coefficients[-1]))
    choices = {
        "Variable": [*columns[-1:], m.response],
        "Coefficient": coefficients,
        "Slope": columns,
        "Other": [*columns, m.response],
        "Effect": list(dict.fromkeys([*coefficients, *m.terms])),
        "Terms": ["1", "+".join(m.terms[:-1]) or "1"],
        "Hypothesis": [f"{last} = 0.5", f"2*({first} - 1) - {last}/4 = 1", f"{first} = 0; {last} = -2"],
        "Row": rows,
        "Probability": ["0.9"],
        "Proportion": ["0", "0.3", "1"],
        "Count": ["3"],
    }
    for stat in stats:
        for args in product(*(choices[kind] for kind in QUANTITIES[stat].parameters.values())):
            try:
                yield resolve(m, f"{stat}[{','.join(args)}]" if args else stat)
            except InputError as error:
                assert re.search("two different variables|never true", str(error))


def is_lost_in_rounding(undefined):
    """Doubles cannot always tell a divisor from zero. Any other reason holds for both engines."""
    return re.search("is zero|is perfect|entirely|leverage 1|singular", str(undefined.reason))


def compare(model, stats=QUANTITIES):
    """The statistics that were held to six digits or more, and the values on which the engines part."""
    m = model.evaluator
    twin, tolerance = float_twin(m), Tolerance(m)
    assert twin.restricted(m.terms).aliased == model.aliased
    compared, parted = set(), []
    for name in dict.fromkeys(every_name(m, stats)):
        try:
            given = twin[name]
        except Undefined:
            given = math.nan
        try:
            found = score(given, m.get(name), tolerance)
        except Undefined as undefined:
            if not math.isnan(given) and not is_lost_in_rounding(undefined):
                parted.append((str(name), given, str(undefined)))
            continue
        if found.needed >= 6:
            compared.add(name.stat)
        if not found.passed:
            parted.append((str(name), given, str(found.true), found.tolerance))
    return compared, parted


def assert_agree(model):
    compared, parted = compare(model)
    assert not parted
    assert "mean" in compared or "ss" in compared


def table(problem, **extra):
    return {**problem.columns, **{name: list(map(of, range(len(problem.y)))) for name, of in extra.items()}}


def groups(row):
    return "abc"[row % 3]


def test_both_engines_answer_to_the_same_names():
    assert set(floating.STATISTICS) == set(QUANTITIES)


def panel(seed=1, size=48):
    """Unbalanced, with firms within states, and instruments that explain something of the price."""
    dice = random.Random(seed)
    data = {name: [dice.randint(-99, 99) / 10 for _ in range(size)] for name in ("x", "z1", "z2", "u")}
    data["price"] = [
        round(z1 - z2 + u, 1) for z1, z2, u in zip(data["z1"], data["z2"], data["u"], strict=True)
    ]
    data["y"] = [
        round(p + x - u + dice.randint(-30, 30) / 10, 1)
        for p, x, u in zip(data["price"], data["x"], data["u"], strict=True)
    ]
    data["firm"] = [row % 12 if row < 24 else dice.randrange(12) for row in range(size)]
    data["state"] = [firm % 7 for firm in data["firm"]]
    data["year"] = [row % 7 if row < 14 else dice.randrange(7) for row in range(size)]
    data["a"] = ["pq"[row % 2] if row < 12 else dice.choice("pq") for row in range(size)]
    data["g"] = [groups(row) if row < 12 else dice.choice("abc") for row in range(size)]
    data["w"] = [dice.randint(1, 30) / 10 for _ in range(size)]
    data["f"] = [dice.randint(1, 3) for _ in range(size)]
    return data


def model_that_has(stat):
    """The textbook's model, or one with effects, instruments and clusters for what that one lacks."""
    plain = exactreg.fit("wheat")
    if any(not plain[str(name)].undefined for name in every_name(plain.evaluator, [stat])):
        return exactreg.fit("wheat")
    return exactreg.fit(panel(), "y ~ x | firm | price ~ z1 + z2", cluster="state")


@pytest.mark.parametrize("robust", ["hc0", "hc1", "hc2", "hc3"])
def test_every_quantity_is_held_to_six_digits_with_robust_errors(robust):
    plain, _ = compare(exactreg.fit("wheat"))
    assert compare(exactreg.fit("wheat", robust=robust)) == (plain, [])


def test_every_quantity_is_held_to_six_digits_or_more():
    plain, general = compare(model_that_has("coef")), compare(model_that_has("n_clusters"))
    assert (plain[0] | general[0], plain[1] + general[1]) == (set(QUANTITIES), [])


ERRORS = [
    {},
    *({"robust": f"hc{kind}"} for kind in range(4)),
    {"cluster": "state"},
    {"cluster": ["firm", "year"]},
    {"hac": 3},
    {"cluster": "year", "frequencies": "f"},
    {"robust": "hc3", "frequencies": "f"},
]


@pytest.mark.parametrize("errors", ERRORS, ids=str)
@pytest.mark.parametrize(
    ("formula", "weights"),
    [
        ("y ~ x + price", None),
        ("y ~ x + price | firm + year", "w"),
        ("y ~ x | price ~ z1 + z2", "w"),
        ("y ~ x | firm | price ~ z1 + g", None),
    ],
)
def test_every_estimator_with_every_covariance(formula, weights, errors):
    model = exactreg.fit(panel(), formula, weights=weights, **errors)
    compared, parted = compare(model, OF_A_MODEL)
    assert not parted
    assert compared >= {"coef", "se", "p", "f_partial", "f_test", "leverage", "r2_adjusted"}


@pytest.mark.parametrize("robust", [None, "hc1"])
@pytest.mark.parametrize("formula", ["y ~ a * g", "y ~ 0 + x * g + a", "y ~ a + a:g", "y ~ x * a | firm"])
def test_types_of_sums_of_squares_and_smaller_models(formula, robust):
    model = exactreg.fit(panel(), formula, robust=robust)
    for smaller in (model, model.drop(model.terms[0])):
        compared, parted = compare(smaller, OF_A_TERM)
        assert not parted
        assert compared >= {"coef", "ss_partial", "ss_type2", "f_partial", "p_term"}


def test_an_inverted_dummy_coding_shows(monkeypatch):
    right = LimbColumn.where
    monkeypatch.setattr(LimbColumn, "where", lambda column, rows: right(column, ~rows))
    _, parted = compare(exactreg.fit(panel(), "y ~ x + a"), ["coef"])
    assert [name for name, *_ in parted] == ["coef[Intercept]", "coef[a=q]"]


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("family", ["well_conditioned", "offset", "near_collinear", "singular"])
@seeded(4)
@given(data=st.data())
def test_plain_designs(family, intercept, data):
    problem = data.draw(getattr(testing, family)(intercept=intercept, min_columns=2, max_rows=12))
    assert_agree(problem.exact)


@pytest.mark.parametrize("problem", ["nist-wampler1", "nist-filip", "leverage-one", "units-1e-100"])
def test_hard_problems(problem):
    assert_agree(catalogue()[problem].exact)


@seeded(5)
@given(testing.well_conditioned(min_columns=3), st.sampled_from(["x1", "x2", "x1 + x3", "x1 + x2 + x3"]))
def test_submodels(problem, dropped):
    assert_agree(problem.exact.drop(*dropped.split(" + ")))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x1 + g + x2",
        "y ~ 0 + g + x1",
        "y ~ x1 * g",
        "y ~ x1 * x2 + I(x3^2)",
        "log(y + 20) ~ log(x1 + 11) + sqrt(x2 + 11) + exp(x3 / 5)",
        "y ~ x1 + b + g",
    ],
)
@seeded(3)
@given(testing.well_conditioned(min_columns=7, max_columns=7))
def test_factors_interactions_and_functions(formula, problem):
    assert_agree(exactreg.fit(table(problem, g=groups, b=lambda row: int(row % 3 == 1)), formula))


@pytest.mark.parametrize("robust", [None, "hc0", "hc1", "hc2", "hc3"])
@pytest.mark.parametrize(
    "options", [{"weights": "w"}, {"frequencies": "f"}, {"weights": "w", "frequencies": "f"}], ids="+".join
)
@seeded(2)
@given(testing.well_conditioned(min_columns=7, max_columns=7, weights=True))
def test_weights_frequencies_and_robust_errors(options, robust, problem):
    data = table(problem, g=groups, f=lambda row: (row + 3) % 4)
    assert_agree(exactreg.fit(data, "y ~ x1 + g", robust=robust, **options))


@pytest.mark.parametrize("robust", [None, "hc3"])
@seeded(5)
@given(testing.well_conditioned(min_columns=5, max_columns=5, weights=True))
def test_predictions_and_diagnostics_as_tables(robust, problem):
    model = exactreg.fit(problem.columns, "y ~ x1 + x2", weights="w", robust=robust)
    twin = float_twin(model.evaluator)
    new = np.column_stack([np.ones(len(problem.y)), problem.X[:, 2:4]])
    assume(not model["se[x1]"].undefined)
    theirs = floating.predict(twin, new, "0.9")._asdict()
    ours = model.predict({"x1": new[:, 1], "x2": new[:, 2]}, level=0.9).to_dict()
    for stat in set(ours) - {"row"}:
        np.testing.assert_allclose(theirs[stat], ours[stat], rtol=1e-9, atol=1e-9)
    rows = model.diagnostics().to_dict()
    for stat in set(rows) - {"row"}:
        for row, value in zip(rows["row"], rows[stat], strict=True):
            assert np.isnan(value) or twin[f"{stat}[{row}]"] == pytest.approx(value, rel=1e-8, abs=1e-8)


def plant(monkeypatch, stat, change):
    quantity = QUANTITIES[stat]
    right = quantity.quickest
    monkeypatch.setattr(quantity, "quickest", lambda m, *args: change(right(m, *args)))


@pytest.mark.parametrize("stat", sorted(QUANTITIES))
def test_an_error_planted_in_any_formula_is_caught(stat, monkeypatch):
    plant(
        monkeypatch,
        stat,
        lambda right: right + 1 if QUANTITIES[stat].is_count else right * Number(1_000_001) / 1_000_000,
    )
    _, parted = compare(model_that_has(stat), [stat])
    assert parted


def test_a_planted_error_fails_the_property(monkeypatch):
    plant(monkeypatch, "df_residual", lambda right: right + 1)
    with pytest.raises(AssertionError, match="ms_residual"):
        test_submodels()


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"enter": 0.3, "remove": 0.35},
        *({"criterion": c} for c in ("aic", "aicc", "bic", "cp", "r2_adjusted")),
    ],
    ids=str,
)
def test_selection_takes_the_same_steps(method, rule):
    for case in ("blood-glucose", "hald-cement"):
        theirs = floating.select(float_twin(exactreg.fit(case).evaluator), method, **rule)
        ours = exactreg.select(case, method=method, **rule)
        assert theirs == ([(step.action, step.term) for step in ours.steps], ours.selected)


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
@pytest.mark.parametrize("rule", [{"enter": 0.6, "remove": 0.65}, {"criterion": "aic"}], ids=str)
def test_selection_respects_hierarchy_alike(method, rule):
    formula = "y ~ a * g + x * price"
    theirs = floating.select(float_twin(exactreg.fit(panel(), formula).evaluator), method, **rule)
    ours = exactreg.select(panel(), formula, method=method, **rule)
    assert theirs.steps and theirs == ([(step.action, step.term) for step in ours.steps], ours.selected)


def test_best_subsets_are_the_same():
    theirs = floating.best_subsets(float_twin(exactreg.fit("hald-cement").evaluator), 2, keep=["x3"])
    ours = exactreg.select("hald-cement", method="subsets", best=2, keep="x3")
    assert theirs == [subset.terms for subset in ours.subsets]


def test_names_with_a_model_refit():
    twin = float_twin(exactreg.fit("wheat").evaluator)
    # The slides' example 11.6, worked without rounding.
    assert twin["coef[x1]@x1+x3"] == pytest.approx(1.853389980, abs=1e-9)
    assert twin[Name("c", ("x3", "x3"), ("x1", "x3"))] == pytest.approx(0.03052663250, abs=1e-11)
