"""The cross-products against plain integers and fractions."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactreg
from exactreg.engine import gram
from exactreg.values.limbs import LARGEST_LIMB, LimbColumn


def vector(integers):
    return LimbColumn.from_integers(np.array(integers, dtype=object))


@pytest.mark.parametrize("rows", [1, gram.BLOCK_ROWS, gram.BLOCK_ROWS + 1, 3 * gram.BLOCK_ROWS - 1])
@pytest.mark.parametrize(
    "top", [int(LARGEST_LIMB), int(LARGEST_LIMB) + 1, 2**43 + 2**21, 2**53, 2**53 + 1, 2**63, 10**40]
)
def test_at_the_edges_of_the_overflow_bound(rows, top):
    a = [top - (row % 7 == 0) for row in range(rows)]
    b = [-top + (row % 3 == 0) for row in range(rows)]
    expected = [[sum(p * q for p, q in zip(x, z, strict=True)) for z in (a, b)] for x in (a, b)]
    assert gram.cross_products([vector(a), vector(b)]).tolist() == expected


def test_more_rows_than_an_int64_sum_holds():
    rows = 2**21 + 5
    assert gram.cross_products([LimbColumn(np.full((1, rows), LARGEST_LIMB))])[0, 0] == rows * 2**42


@given(
    st.lists(st.tuples(st.integers(-(10**50), 10**50), st.integers(-(2**70), 2**70)), min_size=1, max_size=8)
)
def test_vector_arithmetic(pairs):
    a, b = map(vector, zip(*pairs, strict=True))
    assert (a * b - a + b).integers().tolist() == [p * q - p + q for p, q in pairs]
    assert a.signs().tolist() == [(p > 0) - (p < 0) for p, _ in pairs]


def assert_read_as(cells, expected, **options):
    model = exactreg.fit({"x": cells, "y": list(range(len(cells)))}, "y ~ x", **options)
    assert model["sum_product[x,x]"].fraction == sum(x * x for x in expected)
    assert model["sum_product[x,y]"].fraction == sum(x * y for y, x in enumerate(expected))
    assert (model["min[x]"].fraction, model["max[x]"].fraction) == (min(expected), max(expected))


decimals = st.builds(
    lambda m, e: Decimal(f"{m}e{e}"),
    st.integers(-(10**40), 10**40) | st.integers(-99, 99),
    st.integers(-900, 900) | st.integers(-5, 2),
)


@given(
    st.lists(
        decimals | st.fractions(max_denominator=10**6).filter(lambda x: abs(x) < 1e99),
        min_size=1,
        max_size=10,
    )
)
def test_text_means_what_it_says(cells):
    assert_read_as(cells, list(map(Fraction, cells)))


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False) | st.floats(-9, 9).map(lambda x: round(x, 3)),
        min_size=1,
        max_size=10,
    )
)
def test_floats_are_typed_or_binary_by_column(cells):
    is_typed = all(len(Decimal(repr(x)).normalize().as_tuple().digits) <= 15 for x in cells)
    as_typed, as_binary = [Fraction(repr(x)) for x in cells], list(map(Fraction, cells))
    assert_read_as(cells, as_typed if is_typed else as_binary)
    assert_read_as(cells, as_typed, floats="decimal")
    assert_read_as(list(map(repr, cells)), as_binary, floats="binary")


def test_single_precision_is_typed_up_to_six_digits():
    assert_read_as(np.float32([10.7, 0.001, 12345.6]), [Fraction(x) for x in ("10.7", "0.001", "12345.6")])
    computed = np.float32([10.7, 1 / 3])
    assert_read_as(computed, [Fraction(float(x)) for x in computed])


def test_integers_do_not_wrap():
    assert_read_as(np.array([2**64 - 1, 3], dtype=np.uint64), [2**64 - 1, 3])
    assert_read_as(np.array([-(2**63), 2**63 - 1]), [-(2**63), 2**63 - 1])
    assert_read_as(np.int8([-128, 127]), [-128, 127])


def test_an_outlier_in_magnitude_among_many_rows():
    cells = np.random.default_rng(0).normal(size=3000)
    cells[[5, 900]] = 1e-300, 1e300
    assert_read_as(cells, list(map(Fraction, cells)))


@pytest.mark.parametrize("rows", [7, 3 * gram.BLOCK_ROWS + 5, 40_000])
def test_columns_that_are_read_together(rows):
    """Some share one array, and the others leave it for a gap, a late decimal place or their size."""
    random = np.random.default_rng(rows)
    wholes = {name: random.integers(-(10**6), 10**6, rows) for name in ("y", "a", "b", "late", "large")}
    wholes["late"][:6] *= 0
    wholes["large"] *= 10**6
    data = {name: cells / 1000 for name, cells in wholes.items()}
    for terms in (["b", "a"], ["a", "late", "large"]):
        model = exactreg.fit(data, "y ~ " + " + ".join(terms))
        assert model["n"] == rows
        for x in terms:
            assert model[f"sum[{x}]"].fraction == Fraction(sum(wholes[x].tolist()), 1000)
            for z in (*terms, "y"):
                truth = Fraction(wholes[x].astype(object) @ wholes[z].astype(object), 10**6)
                assert model[f"sum_product[{x},{z}]"].fraction == truth


@pytest.mark.parametrize("decades", [10, 45, 48, 60])
def test_doubles_whose_magnitudes_lie_far_apart(decades):
    random = np.random.default_rng(decades)
    cells = [0.0, *(random.normal(size=40) * 10.0 ** random.uniform(-decades / 2, decades / 2, 40)).tolist()]
    assert_read_as(cells, list(map(Fraction, cells)))


def test_arithmetic_on_no_rows():
    empty = vector([10**30]).take(slice(0))
    assert len(empty * empty + empty) == 0


@pytest.mark.parametrize("rows", [9, 40_000])
def test_gaps_after_the_first_rows(rows):
    wholes = np.random.default_rng(rows).integers(-999, 999, (3, rows))
    data = dict(zip("yab", wholes / 10, strict=True))
    data["a"][6], data["b"][7], data["b"][8] = np.nan, np.nan, 0.125
    model, used = exactreg.fit(data, "y ~ a + b"), np.delete(wholes, [6, 7], axis=1)
    assert model["n"] == rows - 2
    assert model["sum[a]"].fraction == Fraction(int(used[1].sum()), 10)
    assert model["sum[b]"].fraction == Fraction(int(used[2].sum() - wholes[2, 8]), 10) + Fraction(1, 8)
