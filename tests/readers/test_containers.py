"""The same rows give the same fit, whatever holds them and however they are split."""

from decimal import Decimal
from fractions import Fraction

import dask.dataframe
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactreg
from exactreg import InputError
from tests.helpers.support import fractions, least_squares

NUMBERS = st.integers(-3000, 3000).map(lambda whole: Decimal(whole) / 100)
WORDS = ["None", "null", "Na", "-", "N/A", "New York", "é", "SD"]
ROWS = st.lists(
    st.tuples(
        NUMBERS,
        st.none() | NUMBERS | NUMBERS,
        st.sampled_from([None, *WORDS]),
        st.sampled_from(["3.1", "3.10"]),
    ),
    min_size=3,
    max_size=12,
)
NAMES = ["y", "x", "g", "code"]


def as_text(rows):
    lines = [NAMES, *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    return "".join(",".join(line) + "\n" for line in lines)


def outcome(data, **options):
    model = exactreg.fit(data, "y ~ x + g + C(code)", **options)
    values = {name: value.undefined or value.fraction for name, value in model.coef.items()}
    return values, model["ss_residual"].fraction, int(model["n"]), model.evaluator.sample.incomplete


@settings(max_examples=20)
@given(ROWS, st.integers(1, 4), st.sampled_from([None, "y > -5 | g == 'None'", "!is.na(g)"]))
def test_file_shards_workbook_and_frame_agree(tmp_path_factory, rows, size, where):
    rows = [(Decimal(7), Decimal(1), "low", "2"), *rows]
    rows = rows[size:] + rows[:size]
    folder = tmp_path_factory.mktemp("rows")
    (folder / "whole.csv").write_text(as_text(rows), encoding="utf-8")
    for start in range(0, len(rows), size):
        text = as_text(rows[start : start + size])
        (folder / f"part-{start:02}.csv").write_text(text, encoding="utf-8")
    plain = [[float(cell) if isinstance(cell, Decimal) else cell for cell in row] for row in rows]
    book = openpyxl.Workbook()
    for row in [NAMES, *plain]:
        book.active.append(row)
    book.save(folder / "book.xlsx")
    frame = pd.DataFrame(plain, columns=NAMES)
    expected = outcome(folder / "whole.csv", where=where)
    kept = [
        row
        for row in rows
        if None not in row and (where in (None, "!is.na(g)") or row[0] > -5 or row[2] == "None")
    ]
    assert expected[2] == len(kept)
    for data in (folder / "part-*.csv", folder / "book.xlsx", frame, frame.astype(object)):
        assert outcome(data, where=where) == expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("exactreg.readers.formats.delimited.block_size", lambda columns: 10 * size)
        assert outcome(folder / "whole.csv", where=where) == expected


def fit_text(tmp_path, text, formula="y ~ x", **options):
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    return exactreg.fit(tmp_path / "data.csv", formula, **options)


def levels(model):
    return [name.partition("=")[2] for name in model.coef]


def test_text_in_a_factor_is_a_level_as_written(tmp_path):
    cells = ["Na", "null", "NA", "", "New\u00a0York", "New  York ", "é", "e\u0301", "?"]
    text = "g,y\n" + "".join(f"{cell},{k}\n" for k, cell in enumerate(cells))
    assert levels(fit_text(tmp_path, text, "y ~ 0 + g")) == ["?", "Na", "New York", "null", "é"]
    assert levels(fit_text(tmp_path, text, "y ~ 0 + C(g)", na=["?", "null"])) == ["NA", "Na", "New York", "é"]
    namibia = pd.DataFrame({"g": ["NA", "ZA", None, np.nan, "nan"], "y": range(5)}, dtype=object)
    assert levels(exactreg.fit(namibia, "y ~ 0 + g")) == ["NA", "ZA", "nan"]
    codes = "g,y\n3.1,1\n3.10,2\n007,3\n7,4\n7.0,5\n.,6\nNone,7\n"
    assert levels(fit_text(tmp_path, codes, "y ~ 0 + C(g)")) == ["007", "3.1", "3.10", "7", "None"]


def test_a_code_for_missing_numbers(tmp_path):
    text = "x,y\n1,2\n-999,5\n-999.0,1\nn.d.,4\n2,3\n3,7\n"
    assert fit_text(tmp_path, text, na=["-999", "n.d."])["coef[x]"] == 2.5
    for x in ([1, -999, 2, 3], [1.0, -999.0, 2.0, 3.0]):
        assert exactreg.fit({"x": x, "y": [2, 5, 3, 7]}, "y ~ x", na="-999")["coef[x]"] == 2.5
    with pytest.raises(InputError, match="'NA' is not a number"):
        fit_text(tmp_path, "x,y\n1,2\nNA,3\n", na="?")


def test_a_declared_order_sets_the_base(tmp_path):
    order, cells, y = ["placebo", "low", "high"], ["high", "low", "placebo", "low"], [1, 2, 4, 8]
    frame = pd.DataFrame({"g": pd.Categorical(cells, ["unused", *order]), "y": y})
    frame.to_parquet(tmp_path / "pandas.parquet", row_group_size=1)
    declared = pl.DataFrame({"g": pl.Series(cells, dtype=pl.Enum(order)), "y": y})
    for data in (frame, tmp_path / "pandas.parquet", declared, {"g": frame.g.array, "y": y}):
        assert levels(exactreg.fit(data, "y ~ 0 + g")) == order
    by_first_use = pl.DataFrame({"g": pl.Series(cells[::-1], dtype=pl.Categorical), "y": y})
    by_first_use.write_parquet(tmp_path / "polars.parquet")
    for data in (by_first_use, tmp_path / "polars.parquet"):
        assert levels(exactreg.fit(data, "y ~ 0 + g")) == sorted(order)


def test_true_is_one_where_a_number_is_needed(tmp_path):
    model = fit_text(
        tmp_path, "x,y,w\n1,True,TRUE\n2,False,TRUE\n4,NA,TRUE\n3,False,TRUE\n9,True,FALSE\n", weights="w"
    )
    assert fractions(model)[:2] == least_squares([[1, 1, 1], [1, 2, 3]], [1, 0, 0])[0]


def test_a_boolean_term_is_a_factor_in_every_container(tmp_path):
    data = {
        "y": [3, 1, 4, 1, 5, 9, 2, 6],
        "x": [2, 7, 1, 8, 2, 8, 3, 1],
        "b": [True, False] * 3 + [True, None],
    }
    frame = pd.DataFrame(data)
    frame.to_csv(tmp_path / "data.csv", index=False)
    frame.to_excel(tmp_path / "data.xlsx", index=False)
    expected = exactreg.fit(data | {"b": [*"tftftft", None]}, "y ~ x*b")
    tables = (data, frame, frame.convert_dtypes(), frame[:7].astype({"b": bool}), pl.DataFrame(data))
    for table in (*tables, tmp_path / "data.csv", tmp_path / "data.xlsx"):
        model = exactreg.fit(table, "y ~ x*b")
        assert (model.coef["b"], model["f_partial[x]"]) == (expected["coef[b=t]"], expected["f_partial[x]"])
    dummies = pd.get_dummies(list("aabb"))
    for matrix in (dummies, dummies.to_numpy(), dummies.to_numpy().tolist(), pl.from_pandas(dummies)):
        assert dict(exactreg.fit_xy(matrix, [1, 3, 6, 8], intercept=False).coef) == {"x1": 2, "x2": 7}


@pytest.mark.parametrize(
    "days",
    [
        ["2020-03-15", "2020-04-02"],
        ["3/15/2020", "4/2/2020"],
        ["15.03.2020", "02.04.2020"],
        ["15-Mar", "2-Apr"],
        ["Mar 2020", "Apr 2020"],
        ["3/15", "4/2"],
        ["03/15", "12/25"],
        ["18/19", "19/20"],
        ["2020年3月", "2020年4月"],
    ],
    ids=lambda days: days[0],
)
def test_dates_are_a_factor_only_on_request(days, tmp_path):
    text = "x,y\n" + "".join(f"{day},{y}\n" for day, y in zip(days * 2, [1, 6, 3, 8], strict=True))
    with pytest.raises(InputError, match=f"line 2, column 'x': '{days[0]}' .* a date"):
        fit_text(tmp_path, text)
    assert fit_text(tmp_path, text, "y ~ C(x)")["ss_residual"] == 4


def test_fractions_that_look_like_dates_on_request():
    data = {"x": ["1/2", "1/4"], "y": [1, 2]}
    assert exactreg.fit(data, "y ~ as.numeric(x)")["coef[as.numeric(x)]"] == -4
    assert exactreg.fit(data | {"x": [Fraction(1, 2), Fraction(1, 4)]}, "y ~ x")["coef[x]"] == -4


def test_groups_follow_the_rules_of_levels(tmp_path):
    x, y = [2, 7, 1, 8, 2, 8, 5], [3, 1, 4, 1, 5, 9, 2]
    expected = fractions(exactreg.fit({"x": x, "y": y, "g": [1, 1, 2, 2, 3, 3, None]}, "y ~ x | g"))
    days = pd.to_datetime(["2020-01-01"] * 2 + ["2020-01-02"] * 2 + ["2021-01-01"] * 2 + [None])
    for groups in (days, days.date, days.to_period("D"), ["NA", "NA", "None", "None ", "07", "07", None]):
        assert fractions(exactreg.fit(pd.DataFrame({"x": x, "y": y, "g": groups}), "y ~ x | g")) == expected
    for groups in ("7 7 07 07 3 3 NA", "7 7.0 3.1 3.1 3.10 3.10 .", "null null . . a a NA"):
        text = "x,y,g\n" + "".join(f"{a},{b},{g}\n" for a, b, g in zip(x, y, groups.split(), strict=True))
        for size in (1, 1000):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("exactreg.readers.formats.delimited.block_size", lambda _, size=size: size)
                assert fractions(fit_text(tmp_path, text, "y ~ x | g")) == expected


def test_an_unused_column_does_not_make_thousands(tmp_path):
    assert fit_text(tmp_path, 'y,x,ticks\n1,1.459,"1,2"\n2,1.529,3\n')["sum[x]"] == Fraction("2.988")
    assert fit_text(tmp_path, "y;x\n1,5;1.459\n2;1.529\n")["sum[x]"] == 2988
    for text in ("y;x;ticks\n1;1.459;1,2\n2;1.529;3\n", "y\tx\n1\t950\n2\t1.200\n"):
        with pytest.raises(InputError, match="--decimal"):
            fit_text(tmp_path, text)


def test_a_decimal_mark_leaves_numbers_alone(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1.459, 1], ["2,5", 2], [1000, 3]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    for data in (tmp_path / "book.xlsx", {"x": [Decimal("1.459"), "2,5", 1000], "y": [1, 2, 3]}):
        for options in ({}, {"decimal": ","}):
            assert exactreg.fit(data, "y ~ x", **options)["sum[x]"] == Fraction("1003.959")


def test_a_doubt_about_the_mark_is_refused_in_any_split():
    frame = dask.dataframe.from_pandas(
        pd.DataFrame({"x": ["1,5", "2,5", "1.200", "3.400"], "y": range(4)}), 2
    )
    with pytest.raises(InputError, match="--decimal"):
        exactreg.fit(frame, "y ~ x")
    assert exactreg.fit(frame, "y ~ x", decimal=",")["sum[x]"] == 4604


@settings(max_examples=60)
@given(
    st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=4),
    st.sampled_from(["{!r}", "{:.17g}", "{:.11f}", "{:.16e}"]),
)
def test_doubles_saved_in_full_mean_their_text(doubles, spelling):
    cells = [spelling.format(x) for x in doubles]
    model = exactreg.fit({"y": cells}, "y ~ 1", decimal=".")
    assert [model[f"observed[{row + 1}]"].fraction for row in range(len(cells))] == list(map(Fraction, cells))


@pytest.mark.parametrize("version", [114, 117, 118, 119])
@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_every_type_of_a_stata_file(version, byteorder, tmp_path):
    cells = {"g": ["a" * 244, "b", "c"], "y": [1.5, 4, -2]}
    for kind in ("Int8", "Int16", "Int32", "float32", "float64"):
        cells[kind] = pd.array([-100, None, 100], kind)
    path = tmp_path / "data.dta"
    more = {"convert_strl": ["g"]} if version > 117 else {}
    pd.DataFrame(cells).to_stata(path, version=version, byteorder=byteorder, write_index=False, **more)
    for kind in list(cells)[2:]:
        assert fractions(exactreg.fit(path, f"y ~ {kind}")) == [Fraction("-0.25"), Fraction("-0.0175"), 0, 2]


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_that_was_cut_short(version, tmp_path):
    frame = pd.DataFrame({"x": np.arange(-20, 21) / 10, "g": "abc", "y": np.arange(41.0) ** 2})
    frame.loc[3, "x"] = np.nan
    pyreadstat.write_xport(frame, str(path := tmp_path / "data.xpt"), file_format_version=version)
    assert fractions(exactreg.fit(path, "y ~ x")) == fractions(exactreg.fit(frame, "y ~ x"))
    whole = path.read_bytes()
    for lost in (1, 80, 203):
        path.write_bytes(whole[:-lost])
        with pytest.raises(InputError, match="cut short"):
            exactreg.fit(path, "y ~ x")


@pytest.mark.parametrize(
    ("name", "content", "formula"),
    [
        ("data.csv", b"ARROZ,PAR1\n1,2\n2,3\n4,9\n", "PAR1 ~ ARROZ"),
        ("data.csv", b"PAR1,y\n1,2\n2,3\n4,9\n", "y ~ PAR1"),
        ("text.xls", b"x\ty\n1\t2\n2\t3\n4\t9\n", "y ~ x"),
        ("data.csv", "胸径,材积\n1,2\n2,3\n4,9\n".encode("gbk"), "材积 ~ 胸径"),
        ("data.csv", "año,precio\n1,2\n2,3\n4,9\n".encode("cp1252"), "precio ~ año"),
    ],
)
def test_text_that_could_be_taken_for_something_else(name, content, formula, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert fractions(exactreg.fit(tmp_path / name, formula))[1] == Fraction(17, 7)


def test_a_large_matrix_gives_the_same_stored_by_rows_or_by_columns():
    random = np.random.default_rng(3)
    x, y = random.normal(size=(60_000, 18)).round(2), random.normal(size=60_000).round(1)
    x[20_000, 1], x[[5, 59_999], 17], x[40_000, 3], x[30_000, 4] = np.nan, np.nan, 0.12345, 98_765.43
    by_rows, by_columns = (exactreg.fit_xy(np.array(x, order=order), y) for order in "CF")
    assert by_rows["n"] == 60_000 - 3
    assert [b.fraction for b in by_rows.coef.values()] == [b.fraction for b in by_columns.coef.values()]
