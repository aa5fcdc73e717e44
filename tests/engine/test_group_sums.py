"""Sums in groups take another route for each order of the rows. All must enclose the same fractions."""

import numpy as np
import pandas as pd
import pytest

import exactreg
from exactreg.engine import seen
from exactreg.engine.numbering import GroupIndex
from exactreg.engine.passes import rows
from exactreg.engine.passes.groups import groups_of
from exactreg.readers.formats import delimited
from exactreg.values.expression import Number
from exactreg.values.precision import FIRST_PRECISION, precision

SIZE = 1500
ORDERS = {
    "equal runs": np.arange(SIZE) // 6,
    "equal runs, cut at both ends": (np.arange(SIZE) + 4) // 7,
    "equal runs of groups that return": np.arange(SIZE) // 5 % 31,
    "unequal runs": np.sort(np.random.default_rng(0).integers(0, 200, SIZE)),
    "long runs": np.arange(SIZE) // 400,
    "in turns": np.arange(SIZE) % 7,
    "in turns, one group twice in each": np.array([3, 1, 2, 1, 0])[np.arange(SIZE) % 5],
    "in turns but for one row": np.where(np.arange(SIZE) == SIZE - 2, 9, np.arange(SIZE) % 7),
    "no order": np.random.default_rng(1).integers(0, 300, SIZE),
}


@pytest.mark.parametrize("codes", ORDERS.values(), ids=ORDERS)
def test_sums_counts_and_numbering_agree_with_a_plain_count(codes):
    limbs, count = (
        np.random.default_rng(2).integers(-(2**21), 2**21, (3, SIZE)).astype(float),
        codes.max() + 1,
    )
    groups, sums, sizes = groups_of(codes), np.zeros((3, count)), np.zeros(count, np.intp)
    groups.add_runs_to(sums, groups.run_sums(limbs))
    groups.count_into(sizes)
    assert sums.tolist() == [np.bincount(codes, limb).tolist() for limb in limbs]
    assert sizes.tolist() == np.bincount(codes).tolist()
    numbered = GroupIndex().of_numbers((codes * 3 + 5).astype(np.int16))
    assert len(set(zip(numbered, codes, strict=True))) == len(set(codes)) == numbered.max() + 1


def panel(order, cells):
    random, firms, years = np.random.default_rng(3), 130, 8
    data = pd.DataFrame({"firm": np.repeat(range(firms), years), "year": np.tile(range(years), firms)})
    data["state"], data["region"] = data.firm // 33, random.integers(0, 3, len(data))
    data["w"] = random.integers(1, 4, len(data))
    for name in ("x", "z", "y"):
        values = (
            random.normal(size=len(data)) * 50 + data.year * 7 + random.normal(size=firms)[data.firm] * 90
        )
        # At three decimals, 2097.152 is the largest cell that one limb holds.
        largest = np.where(values > 0, 2097.152, -2097.151) - np.sign(values) * (values % 3).round(3)
        data[name] = {"typed": values.round(2), "largest": largest.round(3), "binary": values}[cells]
    if order == "unbalanced":
        return data[random.random(len(data)) < 0.8]
    if order == "years mixed":
        return data.sample(frac=1, random_state=0).sort_values("firm", kind="stable")
    return data.sort_values("year", kind="stable") if order == "by year" else data


@pytest.mark.parametrize(
    ("order", "cells", "effects", "options"),
    [
        ("by firm", "typed", "", {"cluster": "firm"}),
        ("by firm", "largest", "| firm + year", {"cluster": "firm"}),
        ("by firm", "largest", "| firm + year", {"cluster": "state"}),
        ("by firm", "binary", "| firm + year", {"cluster": "firm"}),
        ("by firm", "typed", "| firm + year + region", {"cluster": "firm"}),
        ("by firm", "typed", "| firm + year", {"cluster": ["state", "year"], "weights": "w"}),
        ("by firm", "typed", "| year + region", {"cluster": "firm"}),
        ("years mixed", "largest", "| firm + year", {"cluster": "firm"}),
        ("unbalanced", "typed", "| firm + year", {"cluster": "firm"}),
        ("by year", "typed", "| firm + year", {"cluster": "firm"}),
        ("by year", "largest", "| firm + year", {"cluster": "year"}),
    ],
    ids=str,
)
def test_the_first_enclosure_of_a_clustered_variance_is_true_and_tight(
    order, cells, effects, options, monkeypatch
):
    monkeypatch.setattr(rows, "_BLOCK_ROWS", 151)
    data = panel(order, cells)
    model, twin = (exactreg.fit(data, f"y ~ x + z {effects}", **options) for _ in range(2))
    for name in ("cov[x,x]", "cov[x,z]"):
        truth = Number(twin[name].fraction)
        with precision(FIRST_PRECISION):
            ball = model[name].expr.ball()
        with precision(1000):
            assert ball.contains(truth.ball())
        assert ball.rel_accuracy_bits() > 70


@pytest.mark.parametrize("singletons", [0, 2])
def test_a_file_too_large_to_keep_gives_the_same_and_is_read_three_times(singletons, tmp_path, monkeypatch):
    data = panel("unbalanced", "typed").assign(firm=lambda d: "f" + d.firm.astype(str))
    data.iloc[:singletons, 0] = ["alone", "also alone"][:singletons]
    data.to_csv(path := tmp_path / "panel.csv", index=False)
    formula, options = "y ~ x + z | firm + year", {"cluster": ["state", "year"]}
    expected = exactreg.fit(data, formula, **options)["cov[x,x]"].fraction
    passes, pieces = [], delimited.Delimited.pieces
    monkeypatch.setattr(delimited.Delimited, "pieces", lambda *args: passes.append(1) or pieces(*args))
    monkeypatch.setattr(delimited, "block_size", lambda columns: 3000)
    monkeypatch.setattr(seen, "MOST_CELLS_KEPT", 2000)
    monkeypatch.setattr(rows, "MOST_CELLS_KEPT", 2000)
    model = exactreg.fit(path, "y ~ x + z | firm + year", cluster="firm")
    float(model.se["x"])
    assert len(passes) == (5 if singletons else 3)
    assert exactreg.fit(path, formula, **options)["cov[x,x]"].fraction == expected
