"""Paths and subsets against refits of every model on the rows, in Python's fractions."""

import random
from fractions import Fraction
from functools import cache
from itertools import combinations, groupby

import mpmath
import numpy as np
import pytest

import exactreg
from exactreg import floating

KINDS = ("plain", "ties", "collinear", "years", "factors", "wide", "perfect")
CRITERIA = ("aic", "aicc", "bic", "cp", "r2_adjusted")


class Problem:
    """Random data of one kind, and a slow oracle that shares nothing with the product."""

    def __init__(self, kind, seed):
        draw = random.Random(f"{kind} {seed}")
        self.n = n = {"ties": 16, "wide": 5}.get(kind, 14)

        def column(top=9):
            return [draw.randint(-top, top) for _ in range(n)]

        cells = {name: column() for name in "abcdef"}
        y = [2 * a - b + e for a, b, e in zip(cells["b"], cells["d"], column(), strict=True)]
        if kind == "ties":  # Orthogonal contrasts, with effects that repeat or vanish.
            contrasts = [[(-1) ** (i & j).bit_count() for i in range(n)] for j in draw.sample(range(1, n), 7)]
            cells = dict(zip("abcdef", contrasts, strict=False))
            effects = [*(draw.choice([0, 1, -1, 3, 3]) for _ in cells), 2]
            y = [
                sum(e * x for e, x in zip(effects, row, strict=True)) for row in zip(*contrasts, strict=True)
            ]
        elif kind == "collinear":
            cells |= {"c": [a - 2 * b for a, b in zip(cells["a"], cells["b"], strict=True)], "f": cells["d"]}
            cells["g"] = [7] * n
        elif kind == "years":
            cells = {f"t{power}": [(1990 + i) ** power for i in range(n)] for power in range(1, 8)}
            y = [(i - 6) ** 3 + e for i, e in enumerate(column(30))]
        elif kind == "factors":
            for name, levels in (("a", "pqr"), ("d", "pqrs"), ("e", "pq")):
                cells[name] = draw.sample(list(levels * n)[:n], n)
            if seed % 2:
                cells["c"] = [int(level == "q") for level in cells["d"]]
            y = [v + 9 * (level == "r") for v, level in zip(y, cells["a"], strict=True)]
        elif kind == "perfect":
            y = [3 * c - e for c, e in zip(cells["c"], cells["e"], strict=True)]
        self.cells, self.y, self.terms = cells, y, list(cells)
        self.intercept = seed % 4 != 3 or kind == "factors"
        self.weights = [draw.randint(1, 4) if seed % 3 == 2 else 1 for _ in range(n)]
        self.keep = [draw.choice(self.terms[:6])] if seed % 5 == 1 else []
        self._span, self._fit, self._score = map(cache, (self._orthogonalise, self._refit, self._criterion))

    def select(self, **options):
        formula = f"y ~ {int(self.intercept)} + {' + '.join(self.terms)}"
        data = self.cells | {"y": self.y, "w": self.weights}
        weights = "w" if max(self.weights) > 1 else None
        return exactreg.select(data, formula, weights=weights, keep=self.keep, **options)

    def dot(self, a, b):
        return sum(w * p * q for w, p, q in zip(self.weights, a, b, strict=True))

    def less(self, column, vector):
        share = Fraction(self.dot(column, vector), self.dot(vector, vector))
        return [a - share * b for a, b in zip(column, vector, strict=True)]

    def _orthogonalise(self, terms):
        if terms:
            basis, residuals = self._span(terms[:-1])
            cells = self.cells[terms[-1]]
            levels = sorted(set(cells))[1:] if isinstance(cells[0], str) else None
            columns = [[int(cell == level) for cell in cells] for level in levels] if levels else [cells]
        else:
            basis, residuals, columns = [], self.y, [[1] * self.n] * self.intercept
        for column in columns:
            for vector in basis:
                column = self.less(column, vector)
            if any(column):
                basis, residuals = [*basis, column], self.less(residuals, column)
        return basis, residuals

    def fit(self, terms):
        """The number of coefficients, and Q."""
        return self._fit(tuple(sorted(terms)))

    def _refit(self, terms):
        basis, residuals = self._span(terms)
        return len(basis), Fraction(self.dot(residuals, residuals))

    def p(self, smaller, larger):
        (k0, q0), (k1, q1) = self.fit(smaller), self.fit(larger)
        with mpmath.workdps(40):
            return mpmath.betainc((self.n - k1) / 2, (k1 - k0) / 2, 0, real(q1 / q0), regularized=True)

    def score(self, terms, criterion):
        return self._score(frozenset(terms), criterion)

    def _criterion(self, terms, criterion):
        (k, q), n = self.fit(terms), self.n
        if criterion == "cp":
            most, least = self.fit(self.terms)
            return 1, q / least * (n - most) + 2 * k
        if q == 0:
            return 0, k
        if criterion == "r2_adjusted":
            return 1, q / (n - k)
        if criterion == "aicc" and n == k + 1:
            return 2, 0
        with mpmath.workdps(40):
            penalty = k * mpmath.log(n) if criterion == "bic" else mpmath.mpf(2 * k)
            correction = real(Fraction(2 * k * (k + 1), n - k - 1)) if criterion == "aicc" else 0
            return 1, n * mpmath.log(real(q)) + penalty + correction

    def path(self, method, enter=None, remove=None, criterion=None):
        """Each step's term, and the terms that tied with it."""
        model, steps = set(self.keep), []
        for term in self.terms if method == "backward" else ():
            if self.fit(model | {term})[0] > self.fit(model)[0]:
                model.add(term)
        while self.fit(model)[1]:
            k = self.fit(model)[0]
            inside = [t for t in self.terms if t in model and t not in self.keep and method != "forward"]
            outside = [
                t for t in self.terms if method != "backward" and k < self.fit(model | {t})[0] < self.n
            ]
            best = [t for t in inside if self.fit(model - {t})[0] == k][-1:]
            if not best and criterion:
                scores = {t: self.score(model ^ {t}, criterion) for t in sorted(inside + outside)}
                best = leaders(scores, self.score(model, criterion).__gt__)
            elif not best:
                best = leaders({t: -self.p(model - {t}, model) for t in inside}, lambda p: -p > remove)
                best = best or leaders({t: self.p(model, model | {t}) for t in outside}, lambda p: p <= enter)
            if not best:
                break
            steps.append(("remove" if best[0] in model else "enter", best[0], tuple(best[1:])))
            model ^= {best[0]}
        return steps, tuple(sorted(model))

    def subsets(self):
        """Every model, by size, then by Q, then as listed."""
        free, found = [term for term in self.terms if term not in self.keep], []
        for size in range(len(free) + 1):
            for chosen in combinations(free, size):
                model = {*self.keep, *chosen}
                k, q = self.fit(model)
                if k < self.n and all(self.fit(model - {term})[0] < k for term in chosen):
                    found.append((k, q, chosen, tuple(sorted(model))))
        return sorted(found)


def real(fraction):
    return mpmath.mpf(fraction.numerator) / fraction.denominator


def leaders(scores, passes):
    return [t for t in scores if scores[t] == min(scores.values()) and passes(scores[t])]


problem = cache(Problem)
every_problem = pytest.mark.parametrize(
    ("kind", "seed"), [(kind, seed) for kind in KINDS for seed in range(4)]
)


def walked(selection):
    return [(step.action, step.term, step.tied) for step in selection.steps], selection.selected


@every_problem
def test_paths_equal_refits(kind, seed):
    case = problem(kind, seed)
    has_cp = case.fit(case.terms)[1] > 0
    for method in ("forward", "stepwise") if kind == "wide" else ("forward", "backward", "stepwise"):
        rules = [{"enter": 0.05, "remove": 0.1}, {"enter": 0.45, "remove": 0.45}]
        for rule in rules + [{"criterion": name} for name in CRITERIA if has_cp or name != "cp"]:
            assert walked(case.select(method=method, **rule)) == case.path(method, **rule), (method, rule)


@every_problem
def test_subsets_equal_refits(kind, seed):
    case = problem(kind, seed)
    everything = case.subsets()
    for best in (1, 3, "all"):
        expected = []
        for _, same_size in groupby(everything, lambda found: found[0]):
            models = list(same_size)
            following = [q for _, q, _, _ in models[1:]] + [None]
            ranked = [
                (terms, q, q == after) for (_, q, _, terms), after in zip(models, following, strict=True)
            ]
            expected += ranked if best == "all" else ranked[:best]
        selection = case.select(method="subsets", best=best)
        found = [(s.terms, s.values["ss_residual"].fraction, s.is_tied) for s in selection.subsets]
        assert found == [model for model in expected if model[0]]
        assert selection.is_proven
        for name, winner in selection.winners.items():
            assert winner.terms == min((terms for *_, terms in everything), key=lambda t: case.score(t, name))
    for name, winner in selection.winners.items():
        assert case.select(method="subsets", criterion=name, winner=True).selected == winner.terms


@pytest.mark.parametrize(
    ("kind", "seed"), [(kind, seed) for kind in ("plain", "factors") for seed in range(4)]
)
def test_the_range_of_levels_is_just_where_the_path_holds(kind, seed):
    case, nudge = problem(kind, seed), Fraction(1, 10**25)
    for method in ("forward", "backward", "stepwise"):
        levels = {"enter": Fraction(1, 5), "remove": Fraction(3, 10)}
        selection = case.select(method=method, **levels)
        for option, ends in (
            ("enter", selection.path.enter_levels),
            ("remove", selection.path.remove_levels),
        ):
            for end, inward in zip(ends or (), (nudge, -nudge), strict=False):
                for shift in (inward, -inward) if end else ():
                    moved = levels | {option: Fraction(end.decimal(40)) * (1 + shift)}
                    if method != "stepwise" or moved["enter"] <= moved["remove"]:
                        is_same = walked(case.select(method=method, **moved)) == walked(selection)
                        assert is_same == (shift == inward)


def correlated(seed, rows=40, candidates=8):
    draw = np.random.default_rng(seed)
    x = draw.normal(size=(rows, candidates)) + draw.normal(size=(rows, 1))
    x[:, 0] = x[:, 1] + x[:, 2] + 0.7 * draw.normal(size=rows)
    return x, x[:, 1] + x[:, 2] + 0.3 * x[:, 5] + draw.normal(size=rows)


@pytest.mark.parametrize("seed", range(4))
def test_the_float_engine_agrees(seed):
    x, y = correlated(seed)
    data = {f"x{j + 1}": column for j, column in enumerate(x.T)} | {"y": y}
    second = floating.FloatModel(floating.FloatData.from_xy(x, y))
    for method in ("forward", "backward", "stepwise"):
        for rule in [{"enter": 0.15, "remove": 0.15}, *({"criterion": name} for name in CRITERIA)]:
            steps = exactreg.select(data, "y ~ .", method=method, **rule).steps
            assert [(s.action, s.term) for s in steps] == floating.select(second, method, **rule).steps
    subsets = exactreg.select(data, "y ~ .", method="subsets", best=3).subsets
    assert [subset.terms for subset in subsets] == [t for t in floating.best_subsets(second, 3) if t]


def test_logarithms_select_as_their_digits_do():
    """log(ab) is log a + log b, so those three are aliased, and any two of them tie."""
    draw = random.Random(1)
    data = {name: [draw.randint(2, 99) for _ in range(20)] for name in "abcy"}
    data["ab"] = [a * b for a, b in zip(data["a"], data["b"], strict=True)]
    formula = "log(y) ~ log(a) + log(b) + log(ab) + c"
    subsets = exactreg.select(data, formula, method="subsets", best="all").subsets
    x = {f"log({name})": np.log(data[name]) for name in ("a", "b", "ab")} | {"c": data["c"]}
    for subset in subsets:
        design = np.column_stack([np.ones(20), *(x[term] for term in subset.terms)])
        q = np.linalg.lstsq(design, np.log(data["y"]))[1][0]
        assert float(subset.values["ss_residual"]) == pytest.approx(q, rel=1e-11)
    assert [len(subset.terms) for subset in subsets] == [1] * 4 + [2] * 6 + [3] * 3
    assert [subset.is_tied for subset in subsets[-3:]] == [True, True, False]
    steps = exactreg.select(data, formula, method="forward", enter=1).steps
    assert (len(steps), sum(len(step.tied) for step in steps)) == (3, 1)
