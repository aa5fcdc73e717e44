"""The formulas of row quantities, worked on a whole block of rows at once.

The trees are those of `formulas/rows.py`. The numbers are arrays: quick `Balls`, Arb balls, or fractions.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import ctx, fmpq

from exactreg.engine.passes.domains import Domain, Enclosing, Fractions, TooCoarse
from exactreg.model.scores import Scores
from exactreg.names import Name
from exactreg.statistics.evaluator import Evaluator
from exactreg.statistics.registry import QUANTITIES
from exactreg.values import enclosures
from exactreg.values.balls import Balls
from exactreg.values.expression import RULES, Expr, Named, Number, Operation, fold
from exactreg.values.limbs import LimbColumn
from exactreg.values.rounding import FIRST_PRECISION

if TYPE_CHECKING:
    from exactreg.engine.passes.blocks import RowBlock


def scores_of(m: Evaluator, domain: Domain) -> Scores:
    """They are kept, so that coefficients are rounded once for all blocks of rows."""
    key = f"scores at {domain.bits} bits"
    if key not in m.passes:
        m.passes[key] = Scores(m.sample, m.fit.estimator, domain)
    scores: Scores = m.passes[key]
    return scores


class RowArrays:
    """`arrays["leverage"]` for one block, as Arb balls at the current precision."""

    def __init__(self, m: Evaluator, block: RowBlock) -> None:
        self.m, self.block = m, block
        self.known: dict[object, Any] = {}
        if "symbolic" not in m.passes:
            m.passes["symbolic"] = m.symbolic()
        self.symbolic: Evaluator = m.passes["symbolic"]
        self.formulas: dict[Name, Expr] = m.passes.setdefault("row formulas", {})

    @property
    def domain(self) -> Domain:
        return Enclosing()

    def from_domain(self, column: Any) -> Any:
        return self.array(column)

    def design_columns(self, labels: Iterable[str]) -> list[Any]:
        domain = self.domain
        columns = self.block.vectors(domain.bits)
        return [domain.column(columns[self.m.layout.index[label]]) for label in labels]

    def array(self, vector: LimbColumn) -> Any:
        return enclosures.to_arbs(vector)

    def number(self, expr: Expr) -> Any:
        return expr.ball()

    def function(self, name: str, values: Any) -> Any:
        return np.frompyfunc(RULES[name].ball, 1, 1)(values)  # type: ignore[index]

    def vector(self, values: Any) -> LimbColumn:
        if not all(ball.is_finite() for ball in values):
            raise TooCoarse
        return enclosures.from_arbs(values)

    def __getitem__(self, stat: str) -> Any:
        return self.get(stat)

    def get(self, stat: str, *args: str) -> Any:
        name = Name(stat, ("1", *args))
        # Fitted values and leverages are costly, so the block keeps them for its next pass.
        known, owner = self.known, (self.m, type(self), ctx.prec)
        if stat in ("fitted", "c_row"):
            if self.block.scratch.get("owner") != owner:
                self.block.scratch = {"owner": owner}
            known = self.block.scratch
        if name not in known:
            known[name] = self._compute(name)
        return known[name]

    def _with_offset(self, column: Any) -> Any:
        offsets = self.block.offsets(self.domain.bits)
        return self.from_domain(column if offsets is None else column + self.domain.column(offsets))

    def _compute(self, name: Name) -> Any:
        m, labels = self.m, self.m.coefficients
        if name.stat == "weight":
            weights = self.block.weights
            return self.array(LimbColumn.constant(fmpq(1), len(self.block)) if weights is None else weights)
        if name.stat == "offset":
            return self._with_offset(self.domain.column(LimbColumn.constant(fmpq(0), len(self.block))))
        if name.stat == "observed":
            return self._with_offset(self.design_columns([m.response])[0])
        if name.stat == "fitted":
            return self._with_offset(scores_of(m, self.domain).fitted(self.block))
        if name.stat == "c_row":
            return self.from_domain(scores_of(m, self.domain).unweighted_leverages(self.block))
        if name.stat == "var_fit" and not QUANTITIES["var_fit"].has_textbook_formula(m.fit):
            return self.from_domain(
                scores_of(m, self.domain).quadratic(
                    "variance",
                    lambda i, j: QUANTITIES["cov"](m, labels[i], labels[j]),
                    self.design_columns(labels),
                    len(self.block),
                )
            )
        if name not in self.formulas:
            self.formulas[name] = QUANTITIES[name.stat].quickest(self.symbolic, *name.args)
        return fold(self.formulas[name], self._leaf, self._combine)

    def _leaf(self, expr: Expr) -> Any:
        if not isinstance(expr, Named):
            return self.number(expr)
        quantity = QUANTITIES[expr.name.stat]
        if quantity.group == "row":
            return self.get(quantity.stat, *expr.name.args[1:])
        return self.number(self.m.look_up(quantity, expr.name.args))

    def _combine(self, operation: Operation, values: list[Any]) -> Any:
        """A step that several formulas share, such as 1 - h, is done once."""
        operands = zip(operation.operands, values, strict=True)
        key = operation.operator, *(x.value if isinstance(x, Number) else id(value) for x, value in operands)
        if key not in self.known:
            self.known[key] = self._apply(operation, values), values  # Kept, so that no id is used again.
        return self.known[key][0]

    def _apply(self, operation: Operation, values: list[Any]) -> Any:
        if operation.operator == "^":
            return reduce(operator.mul, values[:1] * int(operation.operands[1].ball().unique_fmpz()))
        if operation.operator == "sqrt":
            return self.function("sqrt", values[0])
        return RULES[operation.operator].ball(*values)


class QuickArrays(RowArrays):
    def array(self, vector: LimbColumn) -> Balls:
        return enclosures.to_balls(vector)

    def number(self, expr: Expr) -> Balls:
        numbers = self.m.passes.setdefault(f"numbers at {ctx.prec} bits", {})
        if expr not in numbers:
            numbers[expr] = Balls.from_arb(expr.ball())
        number: Balls = numbers[expr]
        return number

    def function(self, name: str, values: Balls) -> Any:
        return getattr(values, name)()

    def vector(self, values: Balls) -> LimbColumn:
        if not np.isfinite(values.high + values.low + values.radius).all():
            raise TooCoarse
        return enclosures.from_balls(values)


class ExactArrays(RowArrays):
    @property
    def domain(self) -> Domain:
        return Fractions(self.m.sample.n)

    def from_domain(self, column: Any) -> Any:
        return column

    def array(self, vector: LimbColumn) -> Any:
        return vector.fractions()

    def number(self, expr: Expr) -> fmpq:
        return self.domain.number(expr)

    def function(self, name: str, values: Any) -> Any:
        return np.frompyfunc(lambda x: self.number(Operation(name, Number(x))), 1, 1)(values)  # type: ignore[arg-type]


def enclosing_arrays() -> type[RowArrays]:
    return QuickArrays if ctx.prec <= FIRST_PRECISION else RowArrays
