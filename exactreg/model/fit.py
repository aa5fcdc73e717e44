"""A fit: some terms of a sample's formula, with an estimator and a covariance. It knows no formulas."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Flag, auto
from fractions import Fraction

from exactreg.engine.aliasing import Alias
from exactreg.engine.tableau import Tableau
from exactreg.errors import InputError, Undefined
from exactreg.model.covariances import CLASSICAL, Covariance, NeweyWest
from exactreg.model.estimators import Estimator, LeastSquares, TwoStage
from exactreg.model.sample import Sample
from exactreg.names import INTERCEPT
from exactreg.phrases import say
from exactreg.values.expression import Entry, Expr, Number
from exactreg.values.precision import computed_once
from exactreg.values.rounding import compare, spell, to_digits

_LONGEST_RELATION = 12
_MOST_MULTIPLIERS = 10_000
"""Each relation takes a solve. Past this many multipliers in all, they are written as letters."""


class Feature(Flag):
    """The ways in which a fit may differ from ordinary least squares with classical errors."""

    NONE = 0
    ROBUST_ERRORS = auto()
    """Any covariance but the classical one."""
    EFFECTS = auto()
    INSTRUMENTS = auto()


class Fit:
    """`Fit(sample)` is the model of the whole formula, and `restricted` gives the smaller ones."""

    def __init__(
        self, sample: Sample, covariance: Covariance = CLASSICAL, terms: tuple[str, ...] | None = None
    ) -> None:
        if isinstance(covariance, NeweyWest) and sample.frequencies:
            raise InputError("hac: rows with frequencies have no order in time. Write each row out.")
        self.sample, self.covariance, self.layout = sample, covariance, sample.layout
        self.terms = tuple(self.layout.terms) if terms is None else terms
        self.endogenous = tuple(term for term in self.terms if term in self.layout.endogenous)
        self.features = Feature.NONE if covariance.is_classical else Feature.ROBUST_ERRORS
        if sample.formula.effects:
            self.features |= Feature.EFFECTS
        if self.endogenous:
            self.features |= Feature.INSTRUMENTS
        self._relations: dict[str, str] = {}
        self._relatives: tuple[Fit, Fit] | None = None
        """The whole model and a similar one. Sweeping from their tableaux saves time and changes no value."""

    def __reduce__(self) -> tuple[object, ...]:
        return Fit, (self.sample, self.covariance, self.terms)

    def restricted(self, terms: tuple[str, ...], whole: Fit) -> Fit:
        """The fit that the formula with just these of the whole model's terms gives, on the same rows."""
        sample = whole.sample.coded_for(terms)
        fit = Fit(sample, self.covariance, terms)
        if sample is whole.sample and not whole.endogenous:
            fit._relatives = whole, self if self.sample is sample else whole
        return fit

    @property
    def formula(self) -> str:
        return str(self.sample.formula.keeping(self.terms))

    def positions(self, labels: Iterable[str]) -> list[int]:
        return [self.layout.index[label] for label in labels]

    @computed_once
    def estimator(self) -> Estimator:
        columns = self.positions(self.columns)
        if self.layout.intercept:
            columns.insert(0, self.layout.index[INTERCEPT])
        if self.endogenous:
            endogenous = self.positions(x for term in self.endogenous for x in self.layout.terms[term])
            instruments = self.positions(x for own in self.layout.instruments.values() for x in own)
            return TwoStage(self.sample, [j for j in columns if j not in endogenous], endogenous, instruments)
        if self._relatives is None:
            return LeastSquares(*self.sample.aliasing.resolve(columns))
        whole, similar = self._relatives
        start = similar if "estimator" in similar.__dict__ else whole
        if not whole.aliases:
            return LeastSquares(start.tableau.moved_to(columns), {})
        tableau, aliases = self.sample.aliasing.resolve(columns)
        return LeastSquares(start.tableau.moved_to(tableau.swept), aliases)

    @property
    def tableau(self) -> Tableau:
        return self.estimator.tableau

    @computed_once
    def aliases(self) -> dict[str, Alias]:
        if self.sample.moments is None:
            return {}
        return {self.layout.labels[j]: alias for j, alias in sorted(self.estimator.aliases.items())}

    @computed_once
    def columns(self) -> tuple[str, ...]:
        """The columns of this model's terms, aliased or not."""
        return tuple(column for term in self.terms for column in self.layout.terms[term])

    @computed_once
    def slopes(self) -> tuple[str, ...]:
        """The columns that have a coefficient, without the intercept."""
        return tuple(column for column in self.columns if column not in self.aliases)

    @computed_once
    def coefficients(self) -> tuple[str, ...]:
        return (INTERCEPT, *self.slopes) if self.layout.intercept else self.slopes

    @property
    def df_residual(self) -> int:
        absorbed = self.sample.effects.rank if self.sample.effects else 0
        return self.sample.n - len(self.coefficients) - absorbed

    @computed_once
    def residual_ss(self) -> Expr:
        # With as many parameters as rows the fit is perfect, which an exact solve would take long to show.
        if self.sample.moments is not None and not self.df_residual:
            return Number(0)
        return self.estimator.residual_ss(self.layout.index[self.layout.response])

    def columns_of(self, term: str) -> tuple[str, ...]:
        """A term's columns that are not aliased. A column's name stands for itself."""
        return tuple(column for column in self.layout.terms.get(term, (term,)) if column not in self.aliases)

    def estimated(self, x: str) -> str:
        """The column itself, unless it is aliased."""
        if x in self.aliases:
            raise Undefined(say("{term} is aliased: {relation}", term=x, relation=self.relation(x)))
        return x

    def entry(self, x: str, z: str) -> Expr:
        """C for two predictors, a coefficient for a predictor and the response, Q for the response twice."""
        if x == z == self.layout.response:
            return self.residual_ss
        if self.aliases:
            x, z = self.estimated(x), self.estimated(z)
        return Entry(self.estimator.tableau, self.layout.index[x], self.layout.index[z])

    def moment(self, x: str, z: str) -> Expr:
        """The weighted sum over rows of x times z."""
        return Entry(self.sample.known_moments, self.layout.index[x], self.layout.index[z])

    def relation(self, x: str) -> str:
        """An aliased column in terms of earlier ones, such as `g3 = 1 - g1 - g2`."""
        if x not in self._relations:
            self._relations[x] = self._spell_relation(x)
        return self._relations[x]

    def _spell_relation(self, x: str) -> str:
        alias, parts = self.aliases[x], []
        # The multipliers of the columns that are not in an exact relation are zero.
        tableau = self.tableau
        if self.endogenous or not alias.is_exact:
            tableau = Tableau(self.sample.aliasing.moments, alias.basis)
        has_numbers = len(self.aliases) * len(alias.basis) <= _MOST_MULTIPLIERS
        for position, i in enumerate(alias.basis[:_LONGEST_RELATION]):
            text = _multiplier(Entry(tableau, i, self.layout.index[x])) if has_numbers else f"c{position}"
            sign, size, label = "-" if text[0] == "-" else "+", text.lstrip("-"), self.layout.labels[i]
            parts.append(
                f"{sign} {size if label == INTERCEPT else label if size == '1' else size + ' ' + label}"
            )
        if len(alias.basis) > _LONGEST_RELATION:
            parts.append("+ …")
        parts += [f"+ effect({'^'.join(factor)})" for factor in self.sample.formula.effects]
        right = " ".join(parts).removeprefix("+ ") or "0"
        if right.startswith("- "):
            right = "-" + right[2:]
        return f"{x} {'=' if alias.is_exact else '≈'} {right}"

    def first_stage(self, x: str) -> Fit:
        """The regression of an endogenous column on the exogenous terms and the instruments."""
        sample = self.sample.first_stage(x)
        terms = (
            term for term in sample.layout.terms if term in self.terms or term in self.layout.instruments
        )
        return Fit(sample, self.covariance, tuple(terms))


def _multiplier(expr: Expr) -> str:
    """Six digits without trailing zeros, or a fraction such as 1/3 where that is what it is."""
    short = Fraction(to_digits(expr, 20)).limit_denominator(999)
    if 10**9 % short.denominator and compare(expr, short) == 0:
        return str(short)
    return spell(to_digits(expr, 6).normalize(), widest=6)
