"""Absorbed effects: cross-products and rows with the dummies of some factors partialled out, exactly.

The factor with the most levels never becomes columns. For it, the cross-products within groups are
S - sum of s s' / W, where s holds a group's sums and W its weight. The dummies of further factors are
columns after the design's own, whose sums in each group are a contingency table. A sweep removes them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, combinations
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpz_mat

from exactreg import limits
from exactreg.design.formula import Grouping
from exactreg.engine.aliasing import Aliasing
from exactreg.engine.gram import Gram
from exactreg.engine.moments import DerivedMoments, Moments
from exactreg.engine.passes.blocks import RowBlock
from exactreg.engine.passes.contingency import Contingency
from exactreg.engine.passes.domains import Domain, Enclosing, Lookup, RowFunction, sum_in_pairs
from exactreg.engine.passes.groups import GroupSums, groups_of
from exactreg.engine.passes.rows import RowStore
from exactreg.engine.scan import row_weights
from exactreg.values.expression import Entry
from exactreg.values.limbs import BASE, Indices, LimbColumn
from exactreg.values.rounding import FIRST_PRECISION

_CELLS_AT_ONCE = 1 << 19
_MOST_QUICK_CLASSES = 2000
_MOST_QUICK_ENTRIES = 4_000_000
"""Up to so many distinct group weights, and entries in their matrices, exact sums are the quickest way."""


class _Totals(NamedTuple):
    """What one pass over the rows gives."""

    raw: Moments
    """Of the design's columns and then the further factors' dummies."""
    by_group: list[LimbColumn]
    """Each design column's weighted sum in each group. The constant's is the group's weight."""


class LevelEffects(NamedTuple):
    """The fitted effects of one column, or of a combination of columns."""

    first: Lookup | None
    """For each level of the largest factor, or None where they were not asked for."""
    further: Lookup | None
    """For each level of the other factors, or None where there are none."""


class AbsorbedEffects:
    def __init__(self, rows: RowStore, factors: Sequence[Grouping]) -> None:
        self.rows, self.factors = rows, tuple(factors)
        self.first = max(factors, key=rows.level_count)
        self.further = [factor for factor in factors if factor != self.first]
        *self._offsets, self._dummies = accumulate(map(rows.level_count, self.further), initial=0)
        limits.FURTHER_LEVELS.check(self._dummies, "formula", " + ".join(map("^".join, self.further)))
        self._count, self._size = rows.level_count(self.first), len(rows.design.layout.labels)
        cells = ((x.codes[self.first], levels) for x in rows.blocks() for levels in self.further_levels(x))
        self._contingency = Contingency(self._count, self._dummies, cells)
        self._totals = {FIRST_PRECISION: self._add_up(FIRST_PRECISION, contingency=self._contingency)}
        first = self._totals[FIRST_PRECISION].raw
        own = first.gram.restricted(self._size)
        self.raw = Moments(own, self._sharper_gram, rows.depth)
        """The design's cross-products as they are, on the rows that are used."""
        self._within_first = _WithinGroups(self, first.size, first.inexact)
        moments = DerivedMoments(self._within_first, first.size, first.inexact, self._within_first.for_rank)
        self._tableau, _ = Aliasing(moments, {}).resolve(range(self._size, first.size))
        self._independent = sorted(self._tableau.swept)
        self.rank = self._count + len(self._independent)
        """How many parameters the effects stand for, with the constant."""
        self.within = DerivedMoments(self._tableau, self._size, first.inexact, self._for_rank, self.raw)
        """The design's cross-products with all effects partialled out."""
        self._ranks: dict[tuple[Grouping, ...], int] = {self.factors: self.rank}

    def __reduce__(self) -> tuple[Any, ...]:
        return AbsorbedEffects, (self.rows, self.factors)

    def further_levels(self, block: RowBlock) -> list[Indices]:
        """For each further factor, each row's level, numbered through all of those factors."""
        return [
            block.codes[factor] + start if start else block.codes[factor]
            for factor, start in zip(self.further, self._offsets, strict=True)
        ]

    def _weights(self, block: RowBlock) -> LimbColumn:
        weights = row_weights(block.batch, block.request)
        return LimbColumn.constant(fmpq(1), len(block)) if weights is None else weights

    def _add_up(
        self, bits: int, group_weights: LimbColumn | None = None, contingency: Contingency | None = None
    ) -> _Totals:
        """With `group_weights`, each row's weight is multiplied by that of its group.

        A `contingency` table is filled on the way.
        """
        largest, dummies = self.rows.largest_group(self.first), self._dummies
        by_group = [GroupSums(self._count, largest) for _ in range(self._size)]
        by_level = [GroupSums(dummies, 0) for _ in range(self._size)]
        pairs = GroupSums(dummies**2, 0)
        # The first pass has the design's own cross-products, unless rows are left out or held otherwise.
        first = self.rows.sums.gram if self.rows.sums and not len(self.rows.singletons) else None
        is_known = first is not None and group_weights is None and not any(first.errors)
        gram = first if is_known else None
        for block in self.rows.blocks():
            columns, weights = block.vectors(bits), row_weights(block.batch, block.request)
            if group_weights is not None:
                weights = self._weights(block) * group_weights.take(block.codes[self.first])
            if not is_known:
                part = Gram.of(columns, weights)
                gram = part if gram is None else gram + part
            weighted = columns if weights is None else [column * weights for column in columns]
            levels = self.further_levels(block)
            grouped = [(by_level, groups_of(x)) for x in levels[1:]]
            if levels:
                grouped.append((by_level, block.groups(self.further[0])))
            for sums, groups in [(by_group, block.groups(self.first)), *grouped]:
                for total, column in zip(sums, weighted, strict=True):
                    total.add(groups, column)
            if contingency:
                for own in levels:
                    contingency.add(block.codes[self.first], own, weighted[0])
            for a, b in combinations(levels, 2):
                pairs.add(groups_of(a * dummies + b), weighted[0])
        assert gram is not None
        if dummies:
            gram = _with_dummies(
                gram, [sums.total() for sums in by_level], pairs.total() if self.further[1:] else None
            )
        return _Totals(Moments(gram), [sums.total() for sums in by_group])

    def totals(self, bits: int) -> _Totals:
        if bits <= FIRST_PRECISION or not self._totals[FIRST_PRECISION].raw.inexact:
            bits = FIRST_PRECISION
        if bits not in self._totals:
            self._totals[bits] = self._add_up(bits)
        return self._totals[bits]

    def _sharper_gram(self, bits: int) -> Gram:
        return self.totals(bits).raw.gram.restricted(self._size)

    def group_sums(self, bits: int, groups: Indices | None = None) -> Iterator[list[LimbColumn]]:
        """The sums of the design's columns and of the dummies in these groups, or in all, part by part."""
        step = max(1024, _CELLS_AT_ONCE // (self._size + self._dummies))
        is_all = groups is None or len(groups) == self._count
        for start in range(0, self._count if groups is None else len(groups), step):
            some = slice(start, start + step) if groups is None or is_all else groups[start : start + step]
            yield [sums.take(some) for sums in self.totals(bits).by_group] + self._contingency.columns(some)

    def weighted_by_group(self) -> Gram:
        """The within cross-products with each group's rows weighted by its weight, which leaves no division.

        Positive weights do not change which columns depend on which, so this matrix decides the rank.
        """
        gram = self._add_up(FIRST_PRECISION, self.totals(FIRST_PRECISION).by_group[0]).raw.gram
        return sum((-Gram.of(part) for part in self.group_sums(FIRST_PRECISION)), gram)

    def _for_rank(self, columns: Sequence[int]) -> fmpz_mat:
        return self._within_first.for_rank([*self._independent, *columns])

    def rank_outside(self, clusters: Sequence[Grouping]) -> int:
        """The rank of the constant and of the factors that are nested in none of the clusters."""
        others = tuple(x for x in self.factors if not any(self.rows.is_nested(x, by) for by in clusters))
        if len(others) < 2:
            return self.rows.level_count(others[0]) if others else 1
        if others not in self._ranks:
            self._ranks[others] = AbsorbedEffects(self.rows, others).rank
        return self._ranks[others]

    def fitted(self, combination: Mapping[int, Any], domain: Domain, *, first: bool = True) -> LevelEffects:
        """The effects in the regression of a combination of the design's columns on the dummies alone."""
        further = {
            level: sum(a * domain.number(Entry(self._tableau, level, j)) for j, a in combination.items())
            for level in self._independent
        }
        by_group = None
        if first:
            form = domain.linear(lambda: [*combination.values(), *(-effect for effect in further.values())])
            by_group = domain.concatenate(
                [
                    domain.divide(
                        form([domain.column(sums[j]) for j in (*combination, *further)]),
                        domain.column(sums[0]),
                    )
                    for sums in self.group_sums(domain.bits)
                ]
            )
            by_group = domain.lookup(by_group)
        if not further:
            return LevelEffects(by_group, None)
        zero = 0 * next(iter(further.values()))
        levels = range(self._size, self._size + self._dummies)
        table = domain.from_numbers([further.get(level, zero) for level in levels])
        return LevelEffects(by_group, domain.lookup(table))

    def removed(self, column: Any, effects: LevelEffects, block: RowBlock) -> Any:
        """A block's column less its fitted effects."""
        if effects.first is not None:
            column = effects.first.taken_off(column, block.codes[self.first])
        if effects.further is not None:
            for levels in self.further_levels(block):
                column = effects.further.taken_off(column, levels)
        return column

    def leverage_form(self, domain: Domain) -> RowFunction | None:
        kept = self._independent
        return (
            domain.quadratic(lambda i, j: Entry(self._tableau, kept[i], kept[j]), len(kept)) if kept else None
        )

    def leverage(self, block: RowBlock, form: RowFunction | None, domain: Domain) -> Any:
        """The effects' part of each row's leverage, for a weight of 1. `form` is from `leverage_form`."""
        groups = block.codes[self.first]
        weights = self.totals(FIRST_PRECISION).by_group[0].take(groups)
        if form is None:
            return domain.divide(
                domain.column(LimbColumn.constant(fmpq(1), len(block))), domain.column(weights)
            )
        # Dividing each of these by the group's weight gives a dummy minus its mean in the group.
        sums, levels = self._contingency.columns(groups), np.array(self.further_levels(block))
        deviations = [
            domain.column(weights.where((levels == j - self._size).any(axis=0)) - sums[j - self._size])
            for j in self._independent
        ]
        return domain.divide(domain.column(weights) + form(deviations), domain.column(weights * weights))


def combination_less_effects(
    combination: Mapping[int, Any], effects: AbsorbedEffects | None, domain: Domain
) -> Callable[[RowBlock], Any]:
    """A function that gives, for a block, a combination of the design's columns less its fitted effects."""
    first, further = effects.fitted(combination, domain) if effects else (None, None)
    tables = [first] if first else []
    if effects and further:
        tables += [further] * len(effects.further)
    form = domain.linear(lambda: list(combination.values()), tables)

    def of_block(block: RowBlock) -> Any:
        columns = block.vectors(domain.bits)
        positions = [block.codes[effects.first], *effects.further_levels(block)] if effects else []
        return form([domain.column(columns[j]) for j in combination], positions[: len(tables)])

    return of_block


def _with_dummies(gram: Gram, by_level: list[LimbColumn], pairs: LimbColumn | None) -> Gram:
    """The design's cross-products, bordered by those of the dummies."""

    def whole(sums: LimbColumn, unit: fmpq) -> Any:
        ratio = sums.scale / unit
        return sums.integers() * int(ratio.p) // int(ratio.q)

    count = len(by_level[0])
    border = np.array([whole(x, gram.unit * scale) for x, scale in zip(by_level, gram.scales, strict=True)])
    corner = np.diag(border[0])
    if pairs is not None:
        upper = whole(pairs, gram.unit).reshape(count, count)
        corner += upper + upper.T
    return Gram(
        np.block([[gram.integers, border], [border.T, corner]]),
        gram.scales + (fmpq(1),) * count,
        gram.unit,
        gram.errors + (fmpq(0),) * count,
    )


class _WithinGroups:
    """As a `Matrix`, the cross-products about the means of the largest factor's groups."""

    def __init__(self, effects: AbsorbedEffects, size: int, inexact: frozenset[int]) -> None:
        self.effects, self.inexact = effects, inexact
        self.weights = effects.totals(FIRST_PRECISION).by_group[0]
        limbs = self.weights.limbs
        keys = limbs[0] if len(limbs) == 1 else limbs[0] + limbs[1] * BASE if len(limbs) == 2 else limbs.T
        _, self._class_of = np.unique(keys, axis=0 if keys.ndim > 1 else None, return_inverse=True)
        classes = int(self._class_of.max()) + 1
        self._is_quick = classes <= _MOST_QUICK_CLASSES and classes * size**2 <= _MOST_QUICK_ENTRIES
        self._exact: dict[int, Gram] = {}
        self._between: dict[int, arb_mat] = {}
        self._for_rank: Gram | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_between": {}}

    def _gram(self, bits: int) -> Gram:
        """Exactly, for the columns as they are held at that precision. Groups of one weight share a sum."""
        bits = max(bits, FIRST_PRECISION) if self.inexact else FIRST_PRECISION
        if bits not in self._exact:
            order = np.argsort(self._class_of.ravel(), kind="stable")
            classes = np.split(order, np.cumsum(np.bincount(self._class_of.ravel()))[:-1])
            weights = [self.weights.cell(groups[0]) for groups in classes]
            digits = int(sum(math.log10(int(weight.p)) for weight in weights))
            limits.FRACTION_DIGITS.check(digits, "exact values", f"a sum over {len(order)} groups")
            parts = [
                Gram.of(part).times(-1 / weight)
                for groups, weight in zip(classes, weights, strict=True)
                for part in self.effects.group_sums(bits, groups)
            ]
            self._exact[bits] = self.effects.totals(bits).raw.gram + sum_in_pairs(
                np.array(parts, dtype=object)
            )
        return self._exact[bits]

    def _enclose_between(self) -> arb_mat:
        domain, total = Enclosing(), None
        for sums in self.effects.group_sums(ctx.prec):
            # The slack of inexact columns is added afterwards, for the whole projection.
            held = [LimbColumn(column.limbs, column.scale) for column in sums]
            roots = domain.reciprocal_root(held[0])
            part = domain.products([column * roots for column in held])
            total = part if total is None else total + part
        return total

    def ball(self, i: int, j: int) -> arb:
        raw = self.effects.totals(ctx.prec).raw
        if self._is_quick:
            held = arb(self._gram(ctx.prec).entry(i, j))
        else:
            if ctx.prec not in self._between:
                self._between[ctx.prec] = self._enclose_between()
            held = raw.gram.entry(i, j) - self._between[ctx.prec][i, j]
        # Taking off the groups' means makes no column longer, and so no error larger.
        return held if self.inexact.isdisjoint((i, j)) else held + raw.slack(raw.gram, i, j)

    def exact(self, i: int, j: int) -> fmpq | None:
        return self._gram(FIRST_PRECISION).entry(i, j) if self.inexact.isdisjoint((i, j)) else None

    def span(self) -> int:
        return self.effects.raw.span()

    def for_rank(self, columns: Sequence[int]) -> fmpz_mat:
        if self._for_rank is None:
            self._for_rank = (
                self._gram(FIRST_PRECISION) if self._is_quick else self.effects.weighted_by_group()
            )
        return self._for_rank.block(columns, columns)
