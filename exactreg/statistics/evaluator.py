"""Evaluators work out the quantities of a fit by name, each once.

`Evaluator` gives the true values. `Substituting` puts other numbers into the same formulas: those that an
author wrote down, for a replay, or bare symbols, for a proof or a table without data.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from flint import fmpq

from exactreg.engine.aliasing import Alias
from exactreg.engine.gram import Gram
from exactreg.engine.moments import Moments
from exactreg.engine.tableau import Tableau
from exactreg.errors import Undefined
from exactreg.model.covariances import Covariance
from exactreg.model.fit import Fit
from exactreg.names import INTERCEPT, Name
from exactreg.phrases import Phrase, say
from exactreg.statistics.registry import QUANTITIES, Quantity
from exactreg.values.expression import Entry, Expr, Named, Symbol, Unknown, rational
from exactreg.values.rounding import compare, is_zero, to_digits
from exactreg.values.value import Value

if TYPE_CHECKING:
    from exactreg.engine.passes.rows import RowStore

Substitution: TypeAlias = Callable[[Name, Callable[[], Expr]], Expr]
"""Given a quantity's name and a way to work it out, the number that a calculation goes on with."""


def nonzero(expr: Expr, reason: Phrase) -> Expr:
    """A divisor, or the reason why the quantity is undefined."""
    try:
        if is_zero(expr):
            raise Undefined(reason)
    except Unknown:
        pass
    return expr


def positive(expr: Expr, reason: Phrase, *, or_zero: bool = False) -> Expr:
    try:
        if compare(expr) < (0 if or_zero else 1):
            raise Undefined(reason)
    except Unknown:
        pass
    return expr


def value_of(look_up: Callable[..., Named], *args: Any) -> Value:
    """A quantity as users get it: `value_of(coef, evaluator, "x1")`, or `value_of(evaluator.get, name)`."""
    try:
        named = look_up(*args)
    except Undefined as undefined:
        return Value(undefined.reason)
    return Value(named, is_count=QUANTITIES[named.name.stat].is_count)


class Evaluator:
    """`Evaluator(fit)` takes the fit of a whole formula. `restricted` gives those of smaller ones."""

    is_true = True
    """Whether every quantity has its true value."""

    def __init__(self, fit: Fit, origin: Evaluator | None = None) -> None:
        self.fit, self.sample, self.layout, self.terms = fit, fit.sample, fit.layout, fit.terms
        self.intercept, self.response, self.covariance = (
            fit.layout.intercept,
            fit.layout.response,
            fit.covariance,
        )
        self.columns_of, self.estimated, self.entry = fit.columns_of, fit.estimated, fit.entry
        self._origin, self._full = origin, origin.full if origin else None
        # The whole model never refers to itself, so that a fit is freed at once, without the collector.
        self._smaller: dict[tuple[str, ...], Evaluator] = origin._smaller if origin else {}
        if origin:
            self._smaller[self.terms] = self
        self.passes: dict[str, Any] = {}
        """Passes over the rows that several quantities share."""
        self._known: dict[tuple[str, tuple[str, ...]], Named | Phrase] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return _rebuilt, (self.full.fit, self.terms)

    @property
    def full(self) -> Evaluator:
        """The evaluator of the whole formula."""
        return self._full or self

    @property
    def rows(self) -> RowStore:
        """The rows that quantities such as `fitted[3]` speak of."""
        return self.sample.rows

    @property
    def columns(self) -> tuple[str, ...]:
        return self.fit.columns

    @property
    def slopes(self) -> tuple[str, ...]:
        return self.fit.slopes

    @property
    def coefficients(self) -> tuple[str, ...]:
        return self.fit.coefficients

    @property
    def all_coefficients(self) -> tuple[str, ...]:
        """With the aliased columns too, which have no value."""
        return (INTERCEPT, *self.fit.columns) if self.intercept else self.fit.columns

    @property
    def aliases(self) -> dict[str, Alias]:
        return self.fit.aliases

    def _like_this(self, fit: Fit, origin: Evaluator | None) -> Evaluator:
        return Evaluator(fit, origin)

    def restricted(self, terms: Iterable[str]) -> Evaluator:
        """The model with just these terms of the whole formula, on the same rows."""
        wanted = set(terms)
        ordered = tuple(term for term in self.full.terms if term in wanted)
        if ordered == self.full.terms:
            return self.full
        return self._smaller.get(ordered) or self._like_this(
            self.fit.restricted(ordered, self.full.fit), self
        )

    def without(self, term: str) -> Evaluator:
        return self.restricted(other for other in self.terms if other != term)

    def with_term(self, term: str) -> Evaluator:
        return self.restricted((*self.terms, term))

    def with_covariance(self, covariance: Covariance) -> Evaluator:
        if covariance == self.covariance:
            return self
        return self._like_this(Fit(self.full.sample, covariance, self.full.terms), None).restricted(
            self.terms
        )

    def replay(self, substitution: Substitution) -> Evaluator:
        """The same model, in which every formula takes its inputs as `substitution` gives them."""
        return Substituting(self.full.fit, substitution).restricted(self.terms)

    def symbolic(self) -> Evaluator:
        """The same model with no values: `formula` then gives each formula over bare names."""
        return self.replay(lambda name, work_out: Symbol())

    def is_own_value(self, quantity: Quantity[...]) -> bool:
        """Whether this model's value of the quantity has a name of its own, with `@` and the terms."""
        return self is not self.full and not (quantity.is_shared and self.sample is self.full.sample)

    def canonical(self, quantity: Quantity[...], args: tuple[str, ...]) -> tuple[str, ...]:
        """Without an argument at its default, and symmetric ones in the order of the design."""
        if quantity.defaults and len(args) == len(quantity.parameters) and args[-1] == quantity.defaults[-1]:
            return args[:-1]
        return tuple(sorted(args, key=self.layout.index.__getitem__)) if quantity.symmetric else args

    def _work_out(self, quantity: Quantity[...], name: Name) -> Expr:
        return quantity.quickest(self, *name.args)

    def look_up(self, quantity: Quantity[...], args: tuple[str, ...]) -> Named:
        if self._origin and not self.is_own_value(quantity):
            return self.full.look_up(quantity, args)
        if quantity.symmetric or quantity.defaults:
            args = self.canonical(quantity, args)
        known = self._known.get((quantity.stat, args))
        if known is None:
            name = Name(quantity.stat, args, self.terms if self._origin else None)
            try:
                known = Named(name, self._work_out(quantity, name))
            except Undefined as undefined:
                known = undefined.reason
            self._known[quantity.stat, args] = known
        if isinstance(known, Phrase):
            raise Undefined(known)
        return known

    def of(self, name: Name) -> Evaluator:
        """The evaluator of the model that a canonical name speaks of."""
        return self.full if name.model is None else self.restricted(name.model)

    def get(self, name: Name) -> Named:
        """The quantity of a canonical name, as `arguments.resolve` and `Named.name` give them."""
        return self.of(name).look_up(QUANTITIES[name.stat], name.args)

    def formula(self, name: Name, route: str | None = None) -> Expr:
        """One step: the quantity's formula over the quantities that it rests on."""
        quantity = QUANTITIES[name.stat]
        return (quantity.routes[route] if route else quantity.formula)(self.of(name), *name.args)

    def inverse_of(self, matrix: Callable[[str, str], Expr], x: str, z: str) -> Expr:
        """Entry (x, z) of the inverse of the slopes' normal equations, whose entries `matrix` gives."""
        return self.entry(x, z)

    def before_drop(self) -> tuple[Evaluator, str]:
        """A model with one more column, from which this one follows by an update, and that column.

        The model from which the calculation came to this one is preferred.
        """
        came_from = self._origin.terms if self._origin else ()
        for term in (*came_from, *self.full.terms):
            if term not in self.terms:
                larger = self.with_term(term)
                extra = [column for column in larger.slopes if column not in self.slopes]
                if larger.sample is self.sample and len(extra) == 1 == len(larger.slopes) - len(self.slopes):
                    return larger, extra[0]
        raise Undefined(say("no term was dropped"))


class Substituting(Evaluator):
    is_true = False

    def __init__(self, fit: Fit, substitution: Substitution, origin: Evaluator | None = None) -> None:
        super().__init__(fit, origin)
        self.substitution = substitution
        self._inverse: Tableau | None = None
        self._is_singular = False

    def _like_this(self, fit: Fit, origin: Evaluator | None) -> Evaluator:
        return Substituting(fit, self.substitution, origin)

    def _work_out(self, quantity: Quantity[...], name: Name) -> Expr:
        return self.substitution(name, lambda: quantity.formula(self, *name.args))

    def inverse_of(self, matrix: Callable[[str, str], Expr], x: str, z: str) -> Expr:
        """The inverse is taken of the equations as written, so a rounded sum reaches the coefficients."""
        if self._inverse is None and not self._is_singular:
            try:
                rows = [[as_fraction(matrix(i, j)) for j in self.slopes] for i in self.slopes]
            except Unknown:
                raise Undefined(say("there is no data")) from None
            moments, everything = Moments(Gram.from_fractions(rows)), range(len(rows))
            self._is_singular = moments.integers(everything, everything).rank() < len(rows)
            self._inverse = None if self._is_singular else Tableau(moments, everything)
        if self._inverse is None:
            raise Undefined(say("the normal equations as written have no inverse"))
        return Entry(
            self._inverse, self.slopes.index(self.estimated(x)), self.slopes.index(self.estimated(z))
        )


def as_fraction(expr: Expr) -> fmpq:
    """For a matrix as an author wrote it down. An entry that is no fraction is taken to 60 digits."""
    value = expr.exact()
    return value if isinstance(value, fmpq) else rational(to_digits(expr, 60))


def _rebuilt(whole: Fit, terms: tuple[str, ...]) -> Evaluator:
    return Evaluator(whole).restricted(terms)
