"""A fit's residuals, leverages and scores on blocks of rows, and the sandwiches made of them.

A row's score is its weighted residual times each column of the estimator's basis. The coefficients' error
is the influence matrix times the sum of the scores, so their covariance is that matrix on either side of
the scores' sums of products.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from flint import arb, arb_mat, fmpq

from exactreg.design.formula import Grouping
from exactreg.engine.passes.blocks import RowBlock
from exactreg.engine.passes.domains import Domain
from exactreg.engine.passes.effects import LevelEffects, combination_less_effects
from exactreg.engine.scan import row_weights
from exactreg.model.estimators import Estimator
from exactreg.model.sample import Sample
from exactreg.values.expression import Entry, Expr, Number
from exactreg.values.limbs import LimbColumn

_CLUSTERS_AT_ONCE = 1 << 14


def _inflated_square(power: int, residual: Any, leverage: Any, one: Any) -> Any:
    deleted = residual / (one - leverage)
    return deleted * (deleted if power == 2 else residual)


class Scores:
    """In one number domain, and so at one precision."""

    def __init__(self, sample: Sample, estimator: Estimator, domain: Domain) -> None:
        self.sample, self.estimator, self.domain, self.effects = sample, estimator, domain, sample.effects
        self.columns = sorted(estimator.tableau.swept)
        self.response = sample.layout.index[sample.layout.response]
        self._made: dict[object, Any] = {}

    @property
    def rows(self) -> Any:
        return self.sample.rows

    def _once(self, key: object, make: Callable[[], Any]) -> Any:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def _cells(self, block: RowBlock, columns: Any) -> list[Any]:
        held = block.vectors(self.domain.bits)
        return [self.domain.column(held[j]) for j in columns]

    def _constant(self, value: int, size: int) -> Any:
        return self.domain.column(LimbColumn.constant(fmpq(value), size))

    def _coefficients(self) -> list[Any]:
        return [self.domain.number(Entry(self.estimator.tableau, j, self.response)) for j in self.columns]

    def _residual_combination(self) -> dict[int, Any]:
        slopes = {j: -b for j, b in zip(self.columns, self._coefficients(), strict=True)}
        return slopes | {self.response: self.domain.number(Number(1))}

    def residuals(self, block: RowBlock) -> Any:
        def make() -> Callable[[RowBlock], Any]:
            return combination_less_effects(self._residual_combination(), self.effects, self.domain)

        return self._once("residuals", make)(block)

    def fitted(self, block: RowBlock) -> Any:
        if self.effects:
            return self._cells(block, [self.response])[0] - self.residuals(block)
        if not self.columns:
            return self._constant(0, len(block))
        form = self._once("fitted", lambda: self.domain.linear(self._coefficients))
        return form(self._cells(block, self.columns))

    def _basis_effects(self, *, first: bool) -> list[LevelEffects]:
        def fit_effects() -> list[LevelEffects]:
            one, effects = self.domain.number(Number(1)), self.effects
            return [
                effects.fitted({j: one}, self.domain, first=first) for j in self.estimator.basis if effects
            ]

        fitted: list[LevelEffects] = self._once(("basis", first), fit_effects)
        return fitted

    def basis(self, block: RowBlock) -> list[Any]:
        """The basis columns, less any absorbed effects."""
        columns = self._cells(block, self.estimator.basis)
        if (effects := self.effects) is None:
            return columns
        fitted = self._basis_effects(first=True)
        return [effects.removed(column, own, block) for column, own in zip(columns, fitted, strict=True)]

    def quadratic(self, key: str, entry: Callable[[int, int], Expr], columns: list[Any], size: int) -> Any:
        """x'Ax for each of so many rows. `key` names A, which is then rounded once for all blocks."""
        if not columns:
            return self._constant(0, size)
        return self._once(key, lambda: self.domain.quadratic(entry, len(columns)))(columns)

    def unweighted_leverages(self, block: RowBlock) -> Any:
        basis = self.estimator.basis
        own = self.quadratic(
            "leverage",
            lambda i, j: self.estimator.projection(basis[i], basis[j]),
            self.basis(block),
            len(block),
        )
        if (effects := self.effects) is None:
            return own
        form = self._once("leverage of effects", lambda: effects.leverage_form(self.domain))
        return own + effects.leverage(block, form, self.domain)

    def _times(self, column: Any, weights: LimbColumn | None) -> Any:
        return column if weights is None else self.domain.multiply(column, self.domain.column(weights))

    def _weighted_residuals(self, block: RowBlock) -> Any:
        return self._times(self.residuals(block), row_weights(block.batch, block.request))

    def _scores(self, block: RowBlock) -> list[Any]:
        residuals = self._weighted_residuals(block)
        return [self.domain.multiply(column, residuals) for column in self.basis(block)]

    def _sandwich(self, meat: Any) -> Any:
        def bread(position: int) -> list[Expr]:
            return [self.estimator.influence(z, self.columns[position]) for z in self.estimator.basis]

        return self.domain.sandwich(bread, len(self.columns), meat)

    def sandwich_by_row(self, power: int) -> Any:
        """Each row is its own cluster, with its squared residual divided by (1 - leverage)^power."""
        domain, parts, error = self.domain, None, fmpq(0)
        for block in self.rows.blocks():
            residuals = self.residuals(block)
            if power:
                leverages = self._times(self.unweighted_leverages(block), block.weights)
                squares = domain.row_by_row(
                    partial(_inflated_square, power), residuals, leverages, self._constant(1, 1)
                )
            else:
                squares = domain.multiply(residuals, residuals)
            factors, own_error = domain.without_error(self._times(squares, block.weights))
            if (weights := row_weights(block.batch, block.request)) is not None:
                factors = factors * domain.column(weights)
            part = domain.products(self.basis(block), factors)
            parts, error = part if parts is None else parts + part, max(error, own_error)
        if not error:
            return self._sandwich(parts)
        # Factors that are off by e move the meat by a matrix between -e X'WX and e X'WX. So they move the
        # whole by at most e C, however ill-conditioned the design is.
        roots = arb_mat([[self.estimator.tableau.ball(j, j).abs_upper().sqrt() for j in self.columns]])
        return self._sandwich(parts) + roots.transpose() * arb(0, error) * roots

    def by_cluster(self, groupings: Sequence[Grouping]) -> Iterator[list[Any]]:
        """For each way to group the rows, the scores of each basis column summed in each cluster."""
        rows, effects, size = self.rows, self.effects, len(self.estimator.basis)
        # Residuals add up to zero in each absorbed group, so its mean drops out of a cluster that holds it.
        is_nested = effects is None or all(rows.is_nested(effects.first, by) for by in groupings)
        fitted = self._basis_effects(first=not is_nested)
        further = [own.further for own in fitted if own.further]
        sums = {by: self.domain.product_sums(size, rows.group_sizes(by), further) for by in groupings}
        for block in rows.blocks():
            columns, residuals = self._cells(block, self.estimator.basis), self._weighted_residuals(block)
            levels = effects.further_levels(block) if effects and further else []
            if effects and not is_nested:
                columns = [
                    effects.removed(column, own._replace(further=None), block)
                    for column, own in zip(columns, fitted, strict=True)
                ]
            for by, own_sums in sums.items():
                own_sums.add(block.groups(by), columns, residuals, levels)
        return (sums.pop(by).totals() for by in groupings)

    def sandwich_by_cluster(self, multipliers: Mapping[Grouping, fmpq]) -> Any:
        """The sum, over some ways to group the rows, of a multiplier times that one-way sandwich."""
        parts = []
        for multiplier, totals in zip(multipliers.values(), self.by_cluster(list(multipliers)), strict=True):
            for start in range(0, len(totals[0]), _CLUSTERS_AT_ONCE):
                some = slice(start, start + _CLUSTERS_AT_ONCE)
                parts.append(self.domain.products([self.domain.part(x, some) for x in totals]) * multiplier)
        return self._sandwich(sum(parts[1:], parts[0]))

    def sandwich_by_window(self, width: int) -> Any:
        """Bartlett's weights, in time that does not grow with the lags.

        Two rows that lie l apart are together in width - l of the runs of `width` consecutive rows. So the
        weighted sum over lags is the sum of products of those runs' totals, divided by the width.
        """
        domain, meat = self.domain, None
        zeros = [self._constant(0, width - 1)] * len(self.estimator.basis)
        earlier = zeros

        def blocks_and_padding() -> Iterator[list[Any]]:
            yield from (self._scores(block) for block in self.rows.blocks())
            if width > 1:
                yield zeros

        for scores in blocks_and_padding():
            joined = [domain.concatenate(pair) for pair in zip(earlier, scores, strict=True)]
            earlier = [domain.part(column, slice(len(scores[0]), None)) for column in joined]
            part = domain.products([domain.window_sums(column, width) for column in joined])
            meat = part if meat is None else meat + part
        return self._sandwich(meat * fmpq(1, width))
