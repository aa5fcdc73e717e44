"""The shortcut for long decimals in CSV gives the cells' own values, or leaves them to be read as text."""

import random
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactreg
from exactreg import InputError
from exactreg.readers.formats import long_decimals
from exactreg.readers.formats.long_decimals import read_long_decimals

GAPS = ["", "NA", ".", "#N/A"]
PLAIN = st.tuples(
    st.sampled_from(["", "-"]),
    st.text("0123456789", min_size=1, max_size=7),
    st.just("") | (st.text("0123456789", max_size=23) | st.text("0009", max_size=23)).map(".".__add__),
).map("".join)
ANY = st.lists(st.text("0190", max_size=15) | st.sampled_from([*"+-.eE /%é", "e-05", *GAPS]), max_size=4)


def read(rows, separator=",", mark=".", positions=None):
    block = "\n".join(separator.join(row).replace(".", mark) for row in rows).encode()
    positions = positions or list(range(len(rows[0])))
    return read_long_decimals(block, separator, len(rows[0]), positions, mark, dict)


def assert_is_right(found, cells):
    assert [Fraction(int(x.p), int(x.q)) for x in found.numbers.fractions()] == [
        0 if cell in GAPS else Fraction(cell) for cell in cells
    ]
    missing = [False] * len(cells) if found.missing is None else found.missing.tolist()
    assert missing == [cell in GAPS for cell in cells]
    assert [int(bits).bit_length() for bits in found.digit_bits] == [
        0
        if cell in GAPS or Fraction(cell).denominator == 1
        else len("".join(map(str, Decimal(cell).as_tuple().digits)).strip("0"))
        for cell in cells
    ]


@settings(max_examples=150)
@given(
    st.lists(st.tuples(PLAIN, st.sampled_from(["a b", '"Total"', "1.2.3", '""']), PLAIN), min_size=1),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
    st.sampled_from([40, 1 << 20]),
)
def test_plain_decimals_take_the_shortcut_beside_any_text(rows, spelling, part_size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_decimals, "_BYTES_AT_ONCE", part_size)
        found = read(rows, *spelling, positions=[0, 2])
    for position in (0, 2):
        assert_is_right(found[position], [row[position] for row in rows])


@settings(max_examples=600)
@given(st.tuples(PLAIN, ANY.map("".join)), st.booleans())
def test_any_other_cell_is_read_rightly_or_left(pair, is_last):
    rows = [["1.5", "-2"], list(pair)][:: 1 if is_last else -1]
    for position, found in read(rows).items():
        assert_is_right(found, [row[position] for row in rows])


@pytest.mark.parametrize("cell", ["1.2345678901234567e-05", "-1E+3", "+.5", "-.5", "5.", "0e9", *GAPS])
def test_a_few_other_spellings_do_not_end_the_shortcut(cell):
    assert_is_right(read([["1", "2.5"], ["2", cell]])[1], ["2.5", cell])


@pytest.mark.parametrize("cell", ["12345678.5", "1e7", "0." + "1" * 25, "1e-25", "1" * 32, "-", "1-2", "1 "])
def test_a_cell_that_does_not_fit_leaves_just_its_own_column(cell):
    assert list(read([["1", "2.5"], ["2", cell]])) == [0]


@pytest.mark.parametrize(
    "block", ["1,2\n3\n4,5,6", "1,2\n\n3,4", '1,"2\n3",4', '"1,2"\n3,4', '1,2"\n3,4', "1," + "2" * 300]
)
def test_lines_that_are_not_plainly_rows_are_left(block):
    assert read_long_decimals(block.encode(), ",", 2, [0, 1], ".", dict) == {}


def table(size=300):
    draw = random.Random(1)
    rows = [
        {
            "name": f'"row {k}"',
            "y": repr(draw.gauss(0, 1)),
            "a": repr(draw.gauss(0, 1) * (1e-6 if k == 7 else 1)),
            "huge": repr(draw.gauss(0, 1e12)),
            "k": str(draw.randrange(4)),
            "b": "NA" if k % 17 == 0 else f"{draw.gauss(50, 9):.15g}",
            "g": draw.choice("uvw"),
        }
        for k in range(size)
    ]
    return {name: [row[name] for row in rows] for name in rows[0]}


def saved(columns, path):
    path.write_text("\n".join(map(",".join, [columns, *zip(*columns.values(), strict=True)])) + "\n")
    return path


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ a + huge + k + b + g", {}),
        ("y ~ a + b", {"where": "a > -0.5 & k < 3"}),
        ("y ~ a + b", {"floats": "binary", "where": "k > 0"}),
        ("y ~ a + C(k) + k:b", {"robust": "hc3"}),
    ],
)
def test_a_file_gives_what_its_cells_give_as_text(tmp_path, formula, options):
    columns = table()
    expected = exactreg.fit(columns, formula, **options)
    model = exactreg.fit(saved(columns, tmp_path / "long.csv"), formula, **options)
    assert [x.fraction for x in model.coef.values()] == [x.fraction for x in expected.coef.values()]
    assert [x.decimal(40) for x in model.se.values()] == [x.decimal(40) for x in expected.se.values()]


def test_rows_that_are_left_out_do_not_hide_the_rounding_of_the_others(tmp_path):
    draw = random.Random(2)
    pairs = [(draw.gauss(0, 1), draw.gauss(0, 1)) for _ in range(40)]
    rows = [[f"{x:.15g}" for x in (draw.random(), a, b, a + b)] + ["1"] for a, b in pairs]
    rows.append([repr(0.1 + 0.2)] * 4 + ["0"])
    path = saved(
        dict(zip(["y", "a", "b", "c", "kept"], zip(*rows, strict=True), strict=True)), tmp_path / "d"
    )
    assert exactreg.fit(path, "y ~ a + b + c", where="kept == 1").aliased == ("c",)


def test_a_total_among_long_decimals_is_refused(tmp_path):
    columns = {name: table()[name] for name in ("k", "y", "a")}
    columns["k"][-1] = "Total"
    with pytest.raises(InputError, match=r"line 301.*Total"):
        exactreg.fit(saved(columns, tmp_path / "long.csv"), "y ~ a")
