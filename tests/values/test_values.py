import math
import operator
import pickle
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactreg
from exactreg.values.balls import Balls
from exactreg.values.expression import Number, f_quantile, f_tail, log, sqrt
from exactreg.values.rounding import to_places
from exactreg.values.value import Value

ties = st.builds(
    lambda m, e: Fraction(2 * m + 1, 2) * Fraction(10) ** e, st.integers(-999, 999), st.integers(-30, 30)
)
near_powers = st.builds(
    lambda e, d: Fraction(10) ** e + Fraction(d, 10**9), st.integers(-3, 3), st.integers(-600, 600)
)


@given(st.fractions() | ties | near_powers, st.integers(1, 60))
def test_rationals_round_as_decimal_does(x, digits):
    for count in (digits, 3, 6):
        expected = Context(prec=count, rounding=ROUND_HALF_EVEN).divide(x.numerator, x.denominator)
        assert Value(Number(x)).decimal(count) == expected
        assert Decimal(Value(Number(x)).text(count)) == expected
    assert to_places(Number(x), digits - 30) == round(x, digits - 30)
    assert float(Value(Number(x))) == float(x)
    assert int(Value(Number(x))) == int(x)


@given(st.integers(1, 10**30), st.integers(1, 200))
def test_roots_and_logs_round_as_decimal_does(x, digits):
    assert Value(sqrt(x)).decimal(digits) == Context(prec=digits).sqrt(x)
    assert Value(log(x)).decimal(digits) == Context(prec=digits).ln(x)


def test_a_root_that_is_a_tie_goes_to_even():
    assert Value(sqrt(Number(Fraction(125, 1000) ** 2))).text(2) == "0.12"
    assert Value(sqrt(2) * sqrt(Number(Fraction(135, 1000) ** 2 / 2))).text(2) == "0.14"


@pytest.mark.parametrize(
    "x",
    [
        Fraction(1, 2**1075),
        Fraction(3, 2**1075),
        Fraction(1, 10**320),
        1 + Fraction(1, 2**53),
        1 + Fraction(3, 2**53),
    ],
)
def test_floats_at_ties_and_subnormals(x):
    assert float(Value(Number(x))) == float(x)


def test_a_float_past_the_range_is_infinite():
    assert float(Value(Number(-(10**400)))) == -math.inf


def quadrature_tail(f, df1, df2):
    a, b, x = mpmath.mpf(df2) / 2, mpmath.mpf(df1) / 2, mpmath.mpf(df2) / (df2 + df1 * mpmath.mpf(f))
    # With u = x exp(-s/a) the integrand is smooth and of size 1 at any df.
    integral = mpmath.quad(
        lambda s: mpmath.exp(-s) * (1 - x * mpmath.exp(-s / a)) ** (b - 1), [0, 1, 5, 20, 60, 150, 400]
    )
    return x**a / a * integral / mpmath.beta(a, b)


@pytest.mark.parametrize("df1", [1, 4, 7])
@pytest.mark.parametrize("df2", [1, 11, 1000, 10**6, 10**9])
def test_tails_against_quadrature(df1, df2):
    with mpmath.workdps(45):
        for f in (2, 90, 900, 10**7):
            assert abs(Value(f_tail(f, df1, df2)).to_mpf(40) / quadrature_tail(f, df1, df2) - 1) < 1e-25


def test_a_p_value_far_below_any_float():
    assert Value(f_tail(15_000_000, 1, 10**6)).decimal(5).adjusted() == -602064


def test_tails_that_are_exact_ties():
    assert Value(f_tail(19, 2, 2)).fraction == Fraction(1, 20)
    assert Value(f_tail(1, 7, 7)).fraction == Fraction(1, 2)
    assert Value(f_tail(3, 2, 2)).text(1) == "0.2"
    # arctan(sqrt(3)) = pi/3 has no closed form here, so the rule at the cap decides.
    assert Value(f_tail(3, 1, 1)) == Fraction(1, 3)


@pytest.mark.parametrize(("df1", "df2"), [(1, 1), (1, 11), (3, 11), (500, 10**6), (5000, 10**9), (1, 10**12)])
@pytest.mark.parametrize("alpha", ["0.05", "0.999", "1e-30"])
def test_critical_values_invert_the_tail(df1, df2, alpha):
    critical = Value(f_quantile(Number(Decimal(alpha)), df1, df2)).decimal(50)
    assert Value(f_tail(Number(critical), df1, df2)).decimal(40) == Decimal(alpha)


def test_critical_values_in_closed_form():
    assert Value(f_quantile(Number(Fraction(1, 20)), 2, 2)).decimal(30) == 19
    with mpmath.workdps(1020):
        cauchy = mpmath.nstr(mpmath.tan(mpmath.pi * 19 / 40), 1000)
    assert exactreg.fit("wheat")["t_critical[0.05,1]"].decimal(1000) == Decimal(cauchy)


def test_a_value_converts_and_pickles():
    model = exactreg.fit("wheat")
    se, p = pickle.loads(pickle.dumps([model["se[x1]"], model["p[x1]"]]))
    assert se.fraction is None
    assert se.to_sympy() ** 2 == sympy.Rational(model["cov[x1,x1]"].fraction)
    assert abs(p.to_sympy().evalf(30) / sympy.Float(str(p.decimal(30)), 30) - 1) < 1e-25
    assert (f"{se:.3f}", f"{p:.2e}", f"{model['r2']:.1%}", f"{se:>9}") == (
        "0.262",
        "2.13e-5",
        "90.9%",
        " 0.262296",
    )
    assert p < 0.05 < se


def test_an_undefined_value_says_why():
    value = exactreg.fit_xy([1, 2], [3, 5])["sigma"]
    assert str(value) == "undefined, because no residual degrees of freedom are left"
    with pytest.raises(exactreg.Undefined, match="no residual"):
        float(value)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y, f: x * y - x / y,
        lambda x, y, f: f("sqrt", x) + f("log", y),
        lambda x, y, f: f("exp", f("log", x) - y / (x + y)),
    ],
)
def test_quick_enclosures_hold_the_truth_tightly(function):
    x, y = np.exp(np.random.default_rng(1).normal(size=(2, 150)) * 8)
    balls = function(Balls(x), Balls(y), lambda name, z: getattr(z, name)())
    with mpmath.workdps(60):
        for a, b, high, low, radius in zip(x, y, balls.high, balls.low, balls.radius, strict=True):
            truth = function(mpmath.mpf(a), mpmath.mpf(b), lambda name, z: getattr(mpmath, name)(z))
            assert abs(mpmath.mpf(high) + low - truth) <= radius < 1e-24 * (abs(truth) + a + b + a / b)


def test_many_zeros_without_an_exact_form():
    """Each used to raise the precision for the next, until the fit was refused."""
    random = np.random.default_rng(0)
    data = {name: random.uniform(1, 9, 30).round(1) for name in "abcdefghijky"}
    others = " + ".join("cdefghijk")
    model = exactreg.fit(data, f"y ~ {others} + log(a) + log(b) + log(a*b)")
    assert "log(a*b) = log(a) + log(b)" in model["coef[log(a*b)]"].undefined
    perfect = exactreg.fit(data, f"log(a*b) ~ log(a) + log(b) + {others}")
    shown = [str(value).partition("e-")[0] for value in perfect.coef.values()]
    assert shown == ["0±1", "1.00000", "1.00000", *["0±1"] * 9]
    doses = exactreg.fit({"x": [0.25, 0.5, 1, 2, 4], "y": [1, 3, 2, 5, 9]}, "y ~ log(x)")
    assert [str(doses["sum[log(x)]"])[:5] for _ in range(12)] == ["0±1e-"] * 12
    assert all(doses["coef[Intercept]"] == Fraction(4) for _ in range(12))


def test_an_outlier_does_not_make_small_numbers_pass_for_zero():
    x, y = ["1", "2", "4", "7", "9", "1e60"], [3, 1, 4, 1, 5, 9]
    model = exactreg.fit({"x": x, "y": y}, "y ~ I(x^1.5) + I(x^3)")
    with mpmath.workdps(1000):
        design = mpmath.matrix([[mpmath.mpf(cell) ** power for power in (0, 1.5, 3)] for cell in x])
        b = (design.T * design) ** -1 * design.T * mpmath.matrix(y)
        expected = {"coef[I(x^1.5)]": b[1], "residual[6]": 9 - (design * b)[5]}
        for name, value in expected.items():
            assert model[name].decimal(12) == Decimal(mpmath.nstr(value, 12))


def test_more_digits_than_rows_can_be_worked_to():
    with pytest.raises(exactreg.InputError, match="fewer digits"):
        exactreg.fit("wheat")["press"].decimal(10_000)
    with pytest.raises(exactreg.InputError, match="fewer digits"):
        exactreg.fit("wheat", "y ~ log(x1)")["r2"].decimal(10_000)


def test_a_critical_value_at_the_largest_degrees_of_freedom():
    """Over 10^13 degrees of freedom, 5000 F is chi-squared to far more than eight digits."""
    critical = Value(f_quantile(Number(Fraction(1, 20)), 5000, 10**13))
    tail = mpmath.gammainc(2500, 2500 * float(critical), regularized=True)
    assert tail == pytest.approx(0.05, rel=1e-8)


def test_quick_logarithms_and_powers_over_the_range_of_doubles():
    random = np.random.default_rng(1)
    x = np.concatenate([10 ** random.uniform(-250, 250, 300), 1 + random.normal(size=300) / 500, [1.0]])
    radii = x * random.choice([0, 1e-20, 1e-7], len(x))
    logs = Balls(x, x * 2.0**-55, radii).log()
    again = logs.exp()
    with mpmath.workdps(60):
        for row, side in product(range(len(x)), (-1, 1)):
            point = mpmath.mpf(x[row]) * (1 + mpmath.mpf(2) ** -55) + side * radii[row]
            for balls, truth in ((logs, mpmath.log(point)), (again, point)):
                gap = abs(mpmath.mpf(balls.high[row]) + balls.low[row] - truth)
                assert gap <= balls.radius[row] < (abs(truth) + 1) * (1e-25 + 9 * radii[row] / x[row])


@pytest.mark.parametrize("df", [1, 2, 3, 4, 5, 26, 27, 299, 300, 301])
def test_the_tail_of_t_against_the_incomplete_beta_function(df):
    with mpmath.workdps(60):
        for f in (Fraction(1, 10**12), Fraction(1, 3), 4, 50, 300, 10**9):
            x = df / (df + mpmath.mpf(f.numerator) / f.denominator)
            truth = mpmath.betainc(mpmath.mpf(df) / 2, 0.5, 0, x, regularized=True)
            assert abs(Value(f_tail(Number(f), 1, df)).to_mpf(50) / truth - 1) < 1e-45


@pytest.mark.parametrize("operation", [operator.mul, operator.truediv, operator.add, operator.sub])
def test_quick_arithmetic_holds_the_truth_where_every_bit_is_set(operation):
    """The halves of such doubles are as large as they can be, and so are the low parts."""
    random = np.random.default_rng(4)
    ends = random.choice([2**27 - 1, 2**27 - 2, 2**26, 1], (2, 400))
    starts = random.choice([2**26 - 1, 2**25, 2**25 + 1, 47453132], (2, 400))
    highs = (starts * 2**27 + ends) * random.choice([-1.0, 1.0], (2, 400))
    lows = random.choice([-0.499999, 0.499999, 0.0], (2, 400))
    balls = operation(*map(Balls, highs, lows))
    for row in range(400):
        truth = operation(*(Fraction(highs[k, row]) + Fraction(lows[k, row]) for k in (0, 1)))
        assert abs(Fraction(balls.high[row]) + Fraction(balls.low[row]) - truth) <= balls.radius[row] / 2


@pytest.mark.parametrize("digits", [1, 6, 12, 13])
@pytest.mark.parametrize("nudge", [Fraction(sign, 10**k) for sign in (-1, 1) for k in (2, 3, 4, 5, 25)])
def test_digits_beside_a_tie_and_beside_a_power_of_ten(digits, nudge):
    for whole in (10**digits - 1, 10 ** (digits - 1), int("2468135792468"[:digits])):
        for x in ((whole + Fraction(1, 2) + nudge) / 10**7, -(whole + 1 + nudge) * 10**9):
            expected = Context(prec=digits).divide(x.numerator, x.denominator)
            found = Value(Number(x)).decimal(digits)
            assert (found, len(found.as_tuple().digits)) == (expected, digits)


@pytest.mark.parametrize("share", [Fraction(1, 2**50), Fraction(1, 2), Fraction(501, 1000), Fraction(3, 2)])
def test_a_share_of_the_smallest_double_rounds_as_in_python(share):
    assert float(Value(Number(share / 2**1074))) == float(share / 2**1074)
