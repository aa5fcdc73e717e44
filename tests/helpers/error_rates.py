"""Generated examples, calculated with mpmath or by hand, and what `check` should find in them."""

import json
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import mpmath
from mpmath import mpf, sqrt

import exactreg
from exactreg.audit.cases.case import Case, Figure, Section
from exactreg.audit.figures.printed import parse_printed
from tests.helpers.by_hand import by_correlations, by_cramer, by_elimination, by_matrices

DIGITS = 40


def generated_data(rng):
    """Two to four correlated predictors of a textbook's size, typed to one or two places."""
    n, count = rng.randint(12, 40), rng.randint(2, 4)
    shared = [rng.gauss(0, 1) for _ in range(n)]
    columns = {}
    for j in range(1, count + 1):
        centre, spread, pull = rng.uniform(5, 60), rng.uniform(1, 6), rng.uniform(-1, 1)
        places = rng.choice((1, 2))
        columns[f"x{j}"] = [f"{centre + spread * (rng.gauss(0, 1) + pull * z):.{places}f}" for z in shared]
    slopes, noise = [rng.uniform(-1.5, 2) for _ in columns], rng.uniform(2, 8)
    rows = zip(*columns.values(), strict=True)
    means = [sum(b * float(x) for b, x in zip(slopes, row, strict=True)) for row in rows]
    return columns | {"y": [f"{20 + mean + rng.gauss(0, noise):.1f}" for mean in means]}


def rounded(value, places):
    exact = Decimal(mpmath.nstr(mpf(str(value)), DIGITS - 10, min_fixed=-DIGITS, max_fixed=DIGITS))
    return f"{exact.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):f}"


def f_tail(f, df1, df2):
    return mpmath.betainc(mpf(df2) / 2, mpf(df1) / 2, 0, df2 / (df2 + df1 * f), regularized=True)


def calculate(data, write):
    """The textbook's calculation. `write(name, value, kind)` gives the number to go on with."""
    xs, n = [name for name in data if name != "y"], len(data["y"])
    cells = {name: list(map(mpf, column)) for name, column in data.items()}
    means = {x: write(f"mean[{x}]", sum(column) / n, "mean") for x, column in cells.items()}
    sp = {}
    for x, z in combinations_with_replacement(cells, 2):
        value = mpmath.fdot(cells[x], cells[z]) - sum(cells[x]) * sum(cells[z]) / n
        sp[x, z] = sp[z, x] = write(f"ss[{x}]" if x == z else f"sp[{x},{z}]", value, "sum")
    inverse, c = mpmath.matrix([[sp[x, z] for z in xs] for x in xs]) ** -1, {}
    for (i, x), (j, z) in combinations_with_replacement(enumerate(xs), 2):
        c[x, z] = c[z, x] = write(f"c[{x},{z}]", inverse[i, j], "c")
    b = {x: write(f"coef[{x}]", sum(c[x, z] * sp[z, "y"] for z in xs), "coef") for x in xs}
    write("coef[Intercept]", means["y"] - sum(b[x] * means[x] for x in xs), "coef")
    u = write("ss_regression", sum(b[x] * sp[x, "y"] for x in xs), "square")
    q, df = write("ss_residual", sp["y", "y"] - u, "square"), n - len(xs) - 1
    ms_u, ms_q = write("ms_regression", u / len(xs), "square"), write("ms_residual", q / df, "square")
    write("p_f", f_tail(write("f", ms_u / ms_q, "test"), len(xs), df), "p")
    sigma = write("sigma", sqrt(q / df), "coef")
    r2 = write("r2", u / sp["y", "y"], "share")
    write("r_multiple", sqrt(r2), "share")
    write("r2_adjusted", 1 - (1 - r2) * (n - 1) / df, "share")
    for x in xs:
        t = write(f"t[{x}]", b[x] / write(f"se[{x}]", sigma * sqrt(c[x, x]), "se"), "test")
        write(f"p[{x}]", f_tail(t**2, 1, df), "p")
        write(f"f_partial[{x}]", write(f"ss_partial[{x}]", b[x] ** 2 / c[x, x], "square") / ms_q, "test")
        write(f"beta[{x}]", b[x] * sqrt(sp[x, x] / sp["y", "y"]), "share")
    *others, k = xs
    model = "@" + "+".join(others)
    after = {x: write(f"coef[{x}]{model}", b[x] - c[x, k] / c[k, k] * b[k], "coef") for x in others}
    for x in others:
        write(f"c[{x},{x}]{model}", c[x, x] - c[x, k] ** 2 / c[k, k], "c")
    u = write(f"ss_regression{model}", sum(after[x] * sp[x, "y"] for x in others), "square")
    write(f"ss_residual{model}", sp["y", "y"] - u, "square")


def figures(data, rng, *, carry, unprinted=(), way=calculate):
    """What a program prints, or with `carry`, an author who goes on with each number as it was written."""
    places = {
        "mean": rng.randint(2, 4),
        "sum": rng.randint(1, 3),
        "c": rng.randint(6, 8),
        "coef": rng.randint(3, 5),
        "se": rng.randint(3, 5),
        "square": rng.randint(2, 4),
        "test": rng.randint(2, 3),
        "share": rng.randint(3, 4),
        "p": rng.randint(3, 4),
    }
    places |= {"r": places["share"] - 1, "raw": 4, "fine": places["c"] + 2}
    printed = {}

    def write(name, value, kind):
        text = rounded(value, places[kind])
        if kind not in unprinted:
            printed[name] = text
        return type(value)(text) if carry else value

    with mpmath.workdps(DIGITS):
        way(data, write)
    return printed


def worked_another_way(data, rng, way, choices):
    """An author whose roundings lead to a division by zero starts again."""
    while True:
        with suppress(ArithmeticError):
            return figures(data, rng, carry=True, unprinted=rng.choice(choices), way=way)


def from_memory_after_a_slip(data, rng):
    """The figures of an author who gets one step 2 to 9 per cent too low and goes on with all its digits."""
    right = figures(data, rng, carry=False)
    slipped = rng.choice(
        [name for name, text in right.items() if len(text.lstrip("-0.").replace(".", "")) > 3]
    )
    factor, printed = 1 - mpf(rng.uniform(0.02, 0.09)), {}

    def write(name, value, kind):
        value = value * factor if name == slipped else value
        printed[name] = rounded(value, len(right[name].partition(".")[2]))
        return value

    try:
        with mpmath.workdps(DIGITS):
            calculate(data, write)
    except ValueError:  # The slip made a variance negative, and its root cannot be written down.
        return from_memory_after_a_slip(data, rng)
    return printed, slipped


def verdicts(data, printed):
    section = Section(figures=tuple(Figure(name, parse_printed(text)) for name, text in printed.items()))
    result = exactreg.check(Case((section,), "generated", data=data, formula="y ~ ."))
    return {finding.name: finding.verdict for finding in result.findings}


def planted(printed, rng, *, last):
    """One figure's name, and its text with one significant digit changed."""
    while True:
        name, text = rng.choice(list(printed.items()))
        positions = [i for i, digit in enumerate(text) if digit.isdigit() and text[: i + 1].strip("-0.")]
        if positions := positions[-1:] if last else positions[:-1]:
            i = rng.choice(positions)
            return name, text[:i] + rng.choice("0123456789".replace(text[i], "")) + text[i + 1 :]


@lru_cache(maxsize=16)
def _verdicts_once(example):
    """Several errors are planted in one calculation, which is judged without them just once."""
    return verdicts(*json.loads(example))


class Example(NamedTuple):
    data: dict
    printed: dict
    error: tuple[str, str] | None = None
    """The name and the text of a figure to print wrongly."""
    slipped: str | None = None
    """The name of a figure that is wrong in `printed` already."""
    is_exact: bool = False
    """Whether every figure is the true value, correctly rounded."""

    def is_judged_right(self):
        """A planted error must be called wrong, and every other figure must fare no worse than without it."""
        before = _verdicts_once(json.dumps([self.data, self.printed]))
        if self.slipped:
            return [name for name, verdict in before.items() if verdict == "wrong"] == [self.slipped]
        if self.error is None:
            return set(before.values()) == {"correct"} if self.is_exact else "wrong" not in before.values()
        name, text = self.error
        after = verdicts(self.data, self.printed | {name: text})
        fine = {"correct"} if set(before.values()) == {"correct"} else {"correct", "rounding", "carried"}
        return after.pop(name) == "wrong" and all(v in fine or v == before[key] for key, v in after.items())


def examples(rng):
    """Each trial's name, and its example."""
    data = generated_data(rng)
    table = figures(data, rng, carry=False, unprinted=rng.choice([(), ("sum", "c", "mean")]))
    yield "A correctly rounded table: every figure `correct`", Example(data, table, is_exact=True)
    by_hand = figures(data, rng, carry=True)
    yield "By hand, every step printed: nothing `wrong`", Example(data, by_hand)
    for label, unprinted in {
        "the sums": ("sum",),
        "the sums and the means": ("sum", "mean"),
        "the standard errors": ("se",),
        "the sums and the inverse": ("sum", "c"),
    }.items():
        printed = figures(data, rng, carry=True, unprinted=unprinted)
        yield f"By hand, {label} rounded but not printed: nothing `wrong`", Example(data, printed)
    for label, printed in {"a correctly rounded table": table, "a hand calculation": by_hand}.items():
        for where, last in {"a digit before the last": False, "the last digit": True}.items():
            error = planted(printed, rng, last=last)
            yield f"In {label}, {where} changed: that figure alone `wrong`", Example(data, printed, error)
    two = {name: data[name] for name in ("x1", "x2", "y")}
    for label, used, way, choices in (
        ("Cramer's rule", two, by_cramer, [(), ("sum",), ("sum", "mean"), ("se",)]),
        ("elimination", data, by_elimination, [(), ("sum",), ("c",), ("sum", "c")]),
        ("correlations", data, by_correlations, [(), ("sum",), ("r",), ("sum", "r")]),
        ("matrices", data, by_matrices, [(), ("raw",), ("se",), ("raw", "se")]),
    ):
        printed = worked_another_way(used, rng, way, choices)
        yield f"By {label}, up to two steps not printed: nothing `wrong`", Example(used, printed)
    printed, name = from_memory_after_a_slip(data, rng)
    yield "From memory after one slip: that figure alone `wrong`", Example(data, printed, slipped=name)


def outcomes(rng, *, last_digit=True):
    """Each trial's name, and whether `check` did as it should.

    A changed last digit cannot always be told from a rounding, so the tests leave those trials out.
    """
    for trial, example in examples(rng):
        if last_digit or "the last digit" not in trial:
            yield trial, example.is_judged_right()
