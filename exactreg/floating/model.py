"""One model in doubles, which answers to quantity names."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

from exactreg.errors import InputError, Undefined, quoted, suggestion
from exactreg.floating.rows import FloatData
from exactreg.floating.solve import FloatFit, length
from exactreg.names import INTERCEPT, Name, parse_name
from exactreg.phrases import say

F = TypeVar("F", bound=Callable[..., Any])

EFFECTS, INSTRUMENTS = "effects", "instruments"

STATISTICS: dict[str, Callable[..., Any]] = {}
_APPLIES_WITH: dict[str, Sequence[str]] = {}


def statistic_with(*estimators: str) -> Callable[[F], F]:
    """Declare a statistic that is also defined with absorbed effects, with instruments, or with both."""

    def declare(formula: F) -> F:
        stat = formula.__name__.rstrip("_")
        STATISTICS[stat], _APPLIES_WITH[stat] = formula, estimators
        return formula

    return declare


def statistic(formula: F) -> F:
    """Declare a statistic of ordinary least squares."""
    return statistic_with()(formula)


def general_statistic(formula: F) -> F:
    """Declare a statistic that is defined for every estimator."""
    return statistic_with(EFFECTS, INSTRUMENTS)(formula)


def once(work: F) -> F:
    """Remember a model's costly result."""

    @wraps(work)
    def remembered(m: FloatModel, *args: str) -> Any:
        if (key := (work, args)) not in m.memory:
            m.memory[key] = work(m, *args)
        return m.memory[key]

    return remembered  # type: ignore[return-value]


def divisor(value: Any, noise: float = 0) -> Any:
    if not value > noise:
        raise Undefined(say("in doubles, a divisor is zero to within rounding"))
    return value


def residual_length(fit: FloatFit) -> Any:
    """The length of the residual. Raises `Undefined` if it is too small to divide by."""
    return divisor(fit.misfit, fit.noise)


class FloatModel:
    """`model["coef[x1]"]` is a float, or raises `Undefined`. Terms are spelled as the data's labels are.

    >>> model = FloatModel(FloatData.from_xy([1, 2, 3], [2, 4, 7]))
    >>> round(model["coef[x1]"], 12)
    2.5
    """

    def __init__(
        self,
        data: FloatData,
        robust: str | None = None,
        terms: Iterable[str] | None = None,
        *,
        hac: int | None = None,
    ) -> None:
        """The errors are clustered when the data has clusters."""
        self.whole_data, self.robust, self.hac = data, robust, hac
        self.is_classical = robust is None and hac is None and not data.clusters
        wanted = set(data.terms if terms is None else terms)
        if unknown := wanted - set(data.terms):
            raise InputError(f"{quoted(min(unknown))} is no term of the data.")
        self.terms = tuple(term for term in data.terms if term in wanted)
        self.data = data if len(self.terms) == len(data.terms) else data.coded_for(self.terms)
        self.response = data.labels[-1]
        self.constant = (INTERCEPT,) if data.intercept and not data.effects else ()
        self.endogenous = [x for term in data.endogenous if term in wanted for x in self.data.terms[term]]
        self.memory: dict[object, Any] = {}
        self._family = {self.terms: self}

    def restricted(self, terms: Iterable[str]) -> FloatModel:
        """The model with just these terms, fitted afresh."""
        other = FloatModel(self.whole_data, self.robust, terms, hac=self.hac)
        other._family = self._family
        return self._family.setdefault(other.terms, other)

    def __getitem__(self, name: str | Name) -> float:
        stat, args, terms = parse_name(name) if isinstance(name, str) else name
        if stat not in STATISTICS:
            raise InputError(f"there is no quantity {quoted(stat)}.{suggestion(stat, STATISTICS)}")
        model = self if terms is None else self.restricted(terms)
        if model.endogenous and INSTRUMENTS not in _APPLIES_WITH[stat]:
            raise Undefined(say("it does not apply to two-stage least squares"))
        if model.data.effects and EFFECTS not in _APPLIES_WITH[stat]:
            raise Undefined(say("it does not apply with absorbed effects"))
        with np.errstate(all="ignore"):
            value = float(STATISTICS[stat](model, *args))
        if not np.isfinite(value):
            raise Undefined(say("it has no finite value in doubles"))
        return value

    def columns(self, terms: Iterable[str]) -> tuple[str, ...]:
        """The constant, if the model has it, and the columns of these terms."""
        return self.constant + tuple(column for term in terms for column in self.data.terms[term])

    @property
    def exogenous_terms(self) -> list[str]:
        return [term for term in self.terms if term not in self.data.endogenous]

    @cached_property
    def regressors(self) -> FloatData:
        """The columns that the response is regressed on: within any effects, and after any first stage."""
        within = self.data.within
        if not self.endogenous:
            return within
        excluded = [x for own in within.instruments.values() for x in own]
        matrix = within.matrix.copy()
        for x in set(self.endogenous) - set(excluded):
            first = within.regress(x, [*self.columns(self.exogenous_terms), *excluded])
            matrix[:, within.index[x]] = within.rows(first.kept) @ first.coef
        return within.derived(matrix)

    @cached_property
    def fit(self) -> FloatFit:
        with np.errstate(all="ignore"):
            within = self.data.within
            plain = within.regress(self.response, self.columns(self.terms))
            if not self.endogenous:
                return plain
            second = self.regressors.regress(self.response, plain.kept)
            if second.kept != plain.kept:
                raise Undefined(say("in doubles, there are too few instruments"))
            # The residuals are those of the predictors themselves, and not of their fitted values.
            misfit = length(within.rotated([*second.kept, self.response]) @ np.append(-second.coef, 1))
            return second._replace(misfit=misfit)

    @property
    def slopes(self) -> tuple[str, ...]:
        return self.fit.kept[len(self.constant) :]

    @property
    def aliased(self) -> tuple[str, ...]:
        return tuple(column for column in self.columns(self.terms) if column not in self.fit.kept)

    def place(self, x: str) -> int:
        """Where a column's coefficient stands."""
        if x in self.fit.kept:
            return self.fit.kept.index(x)
        if x in self.aliased:
            raise Undefined(say("in doubles, {term} is aliased", term=x))
        raise InputError(f"{quoted(x)} is no column of this model.")

    def others(self, *left_out: str) -> tuple[str, ...]:
        """The fitted columns but these."""
        places = set(map(self.place, left_out))
        return tuple(column for place, column in enumerate(self.fit.kept) if place not in places)

    def gain(self, base: Sequence[str], added: Sequence[str]) -> tuple[Any, int]:
        """The sum of squares that columns explain when fitted after others, and its degrees of freedom."""
        fit = self.regressors.regress(self.response, [*base, *(x for x in added if x not in base)])
        effects = fit.effects[[x not in base for x in fit.kept]]
        return effects @ effects, len(effects)
