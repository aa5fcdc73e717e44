"""Absorbed effects, instruments and sandwiches, against matrix formulas in fractions and against laws."""

import pickle
import random
from fractions import Fraction

import pytest
from flint import fmpq, fmpq_mat

import exactreg
from exactreg.engine.passes import contingency, effects, rows

ERRORS = [
    {},
    {"robust": "hc1"},
    {"robust": "hc3"},
    {"cluster": "state"},
    {"cluster": ["state", "year"]},
    {"hac": 2},
]


def panel(seed, size=60):
    """Unbalanced, in no order. Firms lie within states."""
    dice = random.Random(seed)
    firms = [row % 9 if row < 27 else dice.randrange(9) for row in range(size)]
    data = {
        "firm": firms,
        "state": [f"s{firm % 5}" for firm in firms],
        "year": [2000 + row % 4 if row < 36 else 2000 + dice.randrange(4) for row in range(size)],
        "w": [dice.randint(1, 30) / 10 for _ in firms],
        "row": list(range(size)),
    }
    for name in ("x", "z1", "z2", "price", "y"):
        data[name] = [dice.randint(-99, 99) / 10 for _ in firms]
    return data


def exact(model, terms, stats=("coef", "se")):
    return [
        model[f"{stat}[{term}]"].exact or model[f"{stat}[{term}]"].undefined
        for stat in stats
        for term in terms
    ]


def as_text(model, terms):
    """From enclosures, which a fresh model has not yet had from fractions."""
    return [str(model[f"cov[{x},{z}]"].decimal(25)) for x in terms for z in terms]


def matrix(columns):
    return fmpq_mat(
        [
            [fmpq(*Fraction(str(cell)).as_integer_ratio()) for cell in row]
            for row in zip(*columns, strict=True)
        ]
    )


def by_the_book(data, predictors, instruments, weights, errors):
    """b and its covariance, as in any text on econometrics, with an n by n matrix in the middle."""
    n, k = len(data["y"]), len(predictors) + 1
    x, z = (matrix([[1] * n, *(data[name] for name in names)]) for names in (predictors, instruments))
    y, own = matrix([data["y"]]), matrix([data[weights] if weights else [1] * n])
    w = fmpq_mat([[own[i, 0] * (i == j) for j in range(n)] for i in range(n)])
    fitted = z * (z.transpose() * w * z).solve(z.transpose() * w * x)
    bread = (fitted.transpose() * w * fitted).inv()
    b = bread * fitted.transpose() * w * y
    e, hat = y - x * b, fitted * bread * fitted.transpose() * w
    if not errors:
        return b, bread * (e.transpose() * w * e)[0, 0] / (n - k)
    clusters = errors.get("cluster", [])
    clusters = [clusters] if isinstance(clusters, str) else clusters

    def kernel(i, j):
        if clusters:
            count = min(len(set(data[name])) for name in clusters)
            return any(data[c][i] == data[c][j] for c in clusters) * fmpq(
                count * (n - 1), (count - 1) * (n - k)
            )
        if "hac" in errors:
            return max(fmpq(0), 1 - fmpq(abs(i - j), errors["hac"] + 1)) * n / (n - k)
        return (i == j) * (fmpq(n, n - k) if errors["robust"] == "hc1" else 1 / (1 - hat[i, i]) ** 2)

    middle = fmpq_mat([[kernel(i, j) * e[i, 0] * e[j, 0] for j in range(n)] for i in range(n)])
    return b, bread * fitted.transpose() * w * middle * w * fitted * bread


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("errors", ERRORS, ids=str)
@pytest.mark.parametrize(
    ("formula", "instruments"),
    [("y ~ x + price", ["x", "price"]), ("y ~ x | price ~ z1 + z2", ["x", "z1", "z2"])],
)
def test_against_the_matrix_formulas(formula, instruments, errors, weights, monkeypatch):
    monkeypatch.setattr(rows, "_BLOCK_ROWS", 7)
    monkeypatch.setattr(rows, "_MOST_COLUMNS_IN_LONG_BLOCKS", 0)
    data, terms = panel(1, 30), ["Intercept", "x", "price"]
    b, covariance = by_the_book(data, terms[1:], instruments, weights, errors)
    model = exactreg.fit(data, formula, weights=weights, **errors)
    for i, x in enumerate(terms):
        assert model.coef[x].exact == str(b[i, 0])
        for j, z in enumerate(terms):
            assert float(model[f"cov[{x},{z}]"]) == float(Fraction(str(covariance[i, j])))
    assert model["cov[x,price]"].exact == str(covariance[1, 2])


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("errors", [{}, {"robust": "hc1"}, {"robust": "hc3"}, {"hac": 2}], ids=str)
@pytest.mark.parametrize("factors", [["firm"], ["year", "firm"], ["firm", "year", "state"]], ids=str)
@pytest.mark.parametrize("instrumented", ["", " | price ~ z1 + z2"])
def test_absorbed_equals_dummies(factors, instrumented, errors, weights):
    data, terms = panel(2, 40), ["x", "price" if instrumented else "z1"]
    exogenous = "y ~ x" if instrumented else "y ~ x + z1"
    absorbed = exactreg.fit(
        data, f"{exogenous} | {' + '.join(factors)}{instrumented}", weights=weights, **errors
    )
    dummies = "".join(f" + C({name})" for name in factors)
    plain = exactreg.fit(data, exogenous + dummies + instrumented, weights=weights, **errors)
    assert as_text(absorbed, terms) == as_text(plain, terms)
    assert exact(absorbed, terms) == exact(plain, terms)
    for name in ("df_residual", "r2", "r2_adjusted", "sigma", "fitted[3]", "leverage[3]", "p[x]"):
        assert absorbed[name].decimal(30) == plain[name].decimal(30), name
    assert absorbed["leverage[5]"].fraction == plain["leverage[5]"].fraction


@pytest.mark.parametrize(
    ("factors", "cluster", "uncounted"),
    [("firm", "state", 8), ("firm + year", "firm", 8), ("firm + year", "year", 3), ("year", "state", 0)],
)
def test_effects_nested_in_clusters_are_left_out_of_k(factors, cluster, uncounted):
    data = panel(3)
    absorbed = exactreg.fit(data, f"y ~ x | {factors}", cluster=cluster)
    plain = exactreg.fit(data, f"y ~ x + C({factors.replace(' + ', ') + C(')})", cluster=cluster)
    df = plain["df_residual"].fraction
    expected = plain["cov[x,x]"].fraction * df / (df + uncounted)
    assert float(absorbed["cov[x,x]"]) == float(expected)
    assert absorbed["cov[x,x]"].fraction == expected
    assert absorbed["df_inference"] == len(set(data[cluster])) - 1


@pytest.mark.parametrize("formula", ["y ~ x + price", "y ~ x | price ~ z1", "y ~ x + price | firm"])
@pytest.mark.parametrize("errors", [{"cluster": "row"}, {"hac": 0}], ids=str)
def test_clusters_of_one_row_and_zero_lags_equal_hc1(formula, errors):
    data, terms = panel(4), ["x", "price"]
    hc1 = exactreg.fit(data, formula, robust="hc1", weights="w")
    assert exact(exactreg.fit(data, formula, weights="w", **errors), terms) == exact(hc1, terms)


@pytest.mark.parametrize("errors", ERRORS, ids=str)
def test_a_predictor_as_its_own_instrument_equals_ols(errors):
    data, terms = panel(5), ["Intercept", "x", "price"]
    ols = exactreg.fit(data, "y ~ x + price", **errors)
    assert exact(exactreg.fit(data, "y ~ x | price ~ price", **errors), terms) == exact(ols, terms)


@pytest.mark.parametrize("errors", ERRORS, ids=str)
def test_the_first_stage_f_is_the_test_of_the_instruments(errors):
    data = panel(6)
    model = exactreg.fit(data, "y ~ x | firm | price ~ z1 + z2", **errors)
    first = exactreg.fit(data, "price ~ x + z1 + z2 | firm", **errors)
    assert model["f_first_stage[price]"] == first["f_test[z1 = 0; z2 = 0]"]
    assert model["p_first_stage[price]"] == first["p_test[z1 = 0; z2 = 0]"]


def test_order_split_and_method_change_no_fraction(tmp_path, monkeypatch):
    import dask.dataframe
    import pandas as pd

    frame, terms = pd.DataFrame(panel(7)), ["x", "price"]
    frame.loc[50:, "x"] = (frame.loc[50:, "x"] / 8).round(4)

    def fitted(data):
        model = exactreg.fit(data, "y ~ x | firm + year | price ~ z1 + z2", weights="w", cluster="state")
        return as_text(model, terms), exact(model, terms)

    expected = fitted(frame)
    assert fitted(frame.sample(frac=1, random_state=1)) == expected
    for part in range(3):
        frame[20 * part : 20 * part + 20].to_csv(tmp_path / f"part{part}.csv", index=False)
    assert fitted(str(tmp_path / "part*.csv")) == expected
    assert fitted(dask.dataframe.from_pandas(frame, npartitions=4)) == expected
    assert fitted(frame.assign(firm=frame.firm * 10**12, year=frame.year - 2002.5)) == expected
    monkeypatch.setattr(contingency, "_MOST_DENSE_CELLS", 0)
    monkeypatch.setattr(effects, "_MOST_QUICK_CLASSES", 0)
    assert fitted(frame) == expected


@pytest.mark.parametrize("classes", [0, 2000])
def test_a_predictor_that_the_effects_absorb_is_aliased(classes, monkeypatch):
    monkeypatch.setattr(effects, "_MOST_QUICK_CLASSES", classes)
    data = panel(8)
    data["size"] = [firm**2 + 1 for firm in data["firm"]]
    data["age"] = [year - 1990 - firm for year, firm in zip(data["year"], data["firm"], strict=True)]
    model = exactreg.fit(data, "y ~ size + x + age + log(size) | firm + year", weights="w")
    assert model.aliased == ("size", "age", "log(size)")
    assert "effect(firm)" in model.coef["age"].undefined
    assert (
        model.coef["x"].fraction == exactreg.fit(data, "y ~ x | firm + year", weights="w").coef["x"].fraction
    )


def test_logarithms_within_groups_have_every_digit():
    data = panel(9)
    formula = "log(y + 20) ~ log(x + 11) + z1"
    absorbed = exactreg.fit(data, formula + " | firm + year", robust="hc1", weights="w")
    plain = exactreg.fit(data, formula + " + C(firm) + C(year)", robust="hc1", weights="w")
    for name in ("coef[log(x+11)]", "se[log(x+11)]", "se[z1]", "r2"):
        assert absorbed[name].decimal(60) == plain[name].decimal(60)


def test_degrees_of_freedom_come_from_the_exact_rank():
    data = panel(10)
    data["market"] = [f"{year % 2}{firm < 4}" for year, firm in zip(data["year"], data["firm"], strict=True)]
    # Firms below 4 share no market with the others, so the two factors overlap in two constants.
    assert exactreg.fit(data, "y ~ x | firm + market")["df_absorbed"] == 9 + 4 - 2


def test_singletons_are_dropped_until_none_is_left():
    data = panel(11)
    longer = {name: cells + cells[:2] for name, cells in data.items()}
    longer["firm"][-2:], longer["year"][-1] = [77, 77], 1900
    model = exactreg.fit(longer, "y ~ x | firm + year", cluster="firm")
    assert exact(model, ["x"]) == exact(exactreg.fit(data, "y ~ x | firm + year", cluster="firm"), ["x"])
    assert "alone in an absorbed group: 2." in model.render()
    assert exactreg.fit(longer, "y ~ x | firm + year", keep_singletons=True)["n"] == 62


def test_what_does_not_apply_is_undefined_with_the_reason():
    data = panel(12) | {"one": ["a"] * 60}
    assert "one cluster" in exactreg.fit(data, "y ~ x", cluster="one").se["x"].undefined
    assert "two-stage" in exactreg.fit(data, "y ~ x | price ~ z1")["aic"].undefined
    assert "absorbed" in exactreg.fit(data, "y ~ x | firm")["vif[x]"].undefined
    assert "singular" in exactreg.fit(data, "y ~ x + z1 + z2 + price", cluster="year")["f"].undefined
    # Residuals cancel in each row and each column of the table, and not in its cells.
    crossed = {"y": [1, -1, -1, 1], "a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}
    assert "below zero" in exactreg.fit(crossed, "y ~ 1", cluster=["a", "b"]).se["Intercept"].undefined


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ 1 | price + x ~ z1", {}, "too few instruments"),
        ("y ~ x | price ~ x", {}, "too few instruments"),
        ("y ~ x | price ~ I(2 * x)", {}, "too few instruments"),
        ("y ~ x + price | x + z1", {}, "for instruments, write"),
        ("y ~ price | price ~ z1", {}, "both exogenous and endogenous"),
        ("y ~ x | row", {}, "each is alone"),
        ("y ~ x | log(firm)", {}, "an absorbed effect is a column"),
        ("y ~ x", {"cluster": "firm", "hac": 1}, "just one of them"),
        ("y ~ x", {"cluster": ["firm", "year", "state"]}, "one or two"),
        ("y ~ x", {"hac": 1, "frequencies": "year"}, "no order in time"),
        ("y ~ x", {"hac": -1}, "number of lags"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(exactreg.InputError, match=message):
        exactreg.fit(panel(13), formula, **options)


@pytest.mark.parametrize("classes", [0, 2000])
def test_models_and_values_pickle(classes, monkeypatch):
    monkeypatch.setattr(effects, "_MOST_QUICK_CLASSES", classes)
    model = exactreg.fit(panel(14), "y ~ x | firm + year | price ~ z1", weights="w", cluster="state")
    for name in ("se[price]", "f", "f_first_stage[price]", "leverage[2]"):
        digits = model[name].decimal(30)
        assert pickle.loads(pickle.dumps(model))[name].decimal(30) == digits
        assert pickle.loads(pickle.dumps(model[name])).decimal(30) == digits


def test_two_way_clusters_of_which_one_holds_the_other_are_one_way():
    data = panel(15) | {"half": [row % 2 for row in range(60)]}
    both, outer = (exactreg.fit(data, "y ~ x + z1", cluster=by) for by in (["row", "half"], "half"))
    assert exact(both, ["x"]) == exact(outer, ["x"])
    assert "singular" in both["f"].undefined
