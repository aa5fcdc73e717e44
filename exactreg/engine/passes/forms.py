"""Linear and quadratic forms of every row at once, with an error bound, at any precision.

The coefficients are enclosures. They are rounded to integers on one grid, so that the products with the
rows are exact matrix products of limbs, as in `gram`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from exactreg.engine.gram import are_pairs_cheaper
from exactreg.values.limbs import (
    BASE,
    LIMB_BITS,
    PRODUCTS_PER_SUM,
    SPARE_LIMBS,
    Floats,
    Indices,
    LimbColumn,
    common_array,
    floor_log2,
)

_SPARE_BITS = 30
"""A form is rounded to so many bits below the precision. The first precision then takes five limbs."""
_HEADROOM = 2
"""A form is rounded for columns so many times as large as those at hand, to serve later blocks too."""
_FORMS_AT_ONCE = 16


class _Extent(NamedTuple):
    """What the rounding of a coefficient depends on: its column's scale, and bounds on its size and error."""

    scale: fmpq
    bound: fmpq
    error: fmpq

    def times(self, other: _Extent) -> _Extent:
        error = self.error * (other.bound + other.error) + other.error * self.bound
        return _Extent(self.scale * other.scale, self.bound * other.bound, error)

    def suits(self, vector: LimbColumn) -> bool:
        is_within = vector.scale == self.scale and vector.error <= self.error
        if not is_within or (bound := vector.bound()) > self.bound:
            return False
        # Rounding anew for a smaller column gains bits, which is not worth the time for a single row.
        return len(vector) == 1 or bool(self.bound <= bound * _HEADROOM**2)

    def widened(self, other: _Extent) -> _Extent:
        return (
            _Extent(self.scale, max(self.bound, other.bound), self.error)
            if self.scale == other.scale
            else self
        )


def _grid_for(coefficients: Sequence[arb], extents: Sequence[_Extent], bits: int) -> fmpq:
    """The power of two to whose multiples the coefficients of the unscaled columns are rounded."""
    size = max(x.abs_upper() * extent.bound for x, extent in zip(coefficients, extents, strict=True))
    if size == 0:
        return fmpq(1)
    mantissa, exponent = (size / max(extent.bound / extent.scale for extent in extents)).mid().man_exp()
    return fmpq(2) ** int(exponent + mantissa.bit_length() - bits + _SPARE_BITS)


class _Rounded(NamedTuple):
    """A form's coefficients as whole multiples of the grid, for columns within these extents."""

    extents: list[_Extent]
    multiplier_limbs: Floats
    """By limb and coefficient."""
    grid: fmpq
    error: fmpq


def _on_grid(coefficients: Sequence[arb], extents: Sequence[_Extent], grid: fmpq) -> tuple[Floats, fmpq]:
    """The coefficients rounded to the grid, as limbs, and a bound on the error."""
    multipliers, error = [], arb(0)
    for coefficient, (scale, bound, column_error) in zip(coefficients, extents, strict=True):
        step = grid / scale
        multipliers.append(int((coefficient.mid().fmpq() / step).round()))
        if not coefficient.is_zero():
            error += (coefficient.rad() + step) * bound + coefficient.abs_upper() * column_error
    return LimbColumn.from_integers(np.array(multipliers, dtype=object)).limbs, error.upper().fmpq()


def _uncarried_sums(multiplier_limbs: Floats, vectors: Sequence[LimbColumn], least_depth: int = 0) -> Floats:
    """Each row of multipliers times the unscaled vectors, with room for the carries.

    `multiplier_limbs` is by row, limb and vector.
    """
    count, width, _ = multiplier_limbs.shape
    depth = max(least_depth, width + max(vector.width for vector in vectors) - 1)
    if sum(vector.width for vector in vectors) > PRODUCTS_PER_SUM // 2 and len(vectors) > 1:
        sums = np.zeros((count, depth + 2 * SPARE_LIMBS, len(vectors[0])))
        for half in (slice(len(vectors) // 2), slice(len(vectors) // 2, None)):
            for total, part in zip(
                sums, _uncarried_sums(multiplier_limbs[:, :, half], vectors[half]), strict=True
            ):
                limbs = LimbColumn.from_sums(part).limbs
                total[: len(limbs)] += limbs
        return sums
    owners, shifts = np.array([(j, k) for j, vector in enumerate(vectors) for k in range(vector.width)]).T
    parts = [vector.limbs for vector in vectors]
    limbs, places = common_array(parts) or (np.concatenate(parts), list(range(len(owners))))
    spread = np.zeros((count, depth, len(limbs)))
    spread[:, shifts + np.arange(width)[:, None], places] = multiplier_limbs[:, :, owners]
    sums = np.empty((count, depth + SPARE_LIMBS, len(vectors[0])))
    np.matmul(spread, limbs, out=sums[:, :depth])
    return sums


class _PairedTable(NamedTuple):
    """A table with each two of its limbs joined in one double, which halves the cost of looking rows up."""

    pairs: Floats
    scale: fmpq
    error: fmpq

    @staticmethod
    def of(table: LimbColumn) -> _PairedTable:
        pairs = table.limbs[::2].copy()
        pairs[: table.width // 2] += table.limbs[1::2] * BASE
        return _PairedTable(pairs, table.scale, table.error)


class Form:
    """The sum of coefficient times column, less an entry of each table, such as the effect of a row's group.

    The coefficients are asked for when they must be rounded anew.
    """

    def __init__(self, coefficients: Callable[[], Sequence[arb]], tables: Sequence[LimbColumn] = ()) -> None:
        self._coefficients, self._tables = coefficients, tables
        self._paired: list[_PairedTable] = []
        self._rounded: _Rounded | None = None

    def __call__(self, vectors: Sequence[LimbColumn], positions: Sequence[Indices] = ()) -> LimbColumn:
        """`positions` has, for each table, each row's place in it."""
        _, multiplier_limbs, grid, error = self._rounded_for(vectors)
        shifts = [floor_log2(table.scale / grid) // LIMB_BITS for table in self._paired]
        ends = [shift + 2 * len(table.pairs) - 1 for shift, table in zip(shifts, self._paired, strict=True)]
        sums = _uncarried_sums(multiplier_limbs[None], vectors, max(ends, default=0))[0]
        for table, shift, end, rows in zip(self._paired, shifts, ends, positions, strict=True):
            for limb, pair in zip(sums[shift:end:2], table.pairs, strict=True):
                limb -= pair.take(rows)
            error += table.error
        return LimbColumn.from_sums(sums, grid, error)

    def _rounded_for(self, vectors: Sequence[LimbColumn]) -> _Rounded:
        earlier = self._rounded
        if earlier and all(map(_Extent.suits, earlier.extents, vectors)):
            return earlier
        extents = [_Extent(x.scale, x.bound() * _HEADROOM, x.error * _HEADROOM) for x in vectors]
        if earlier and len(vectors[0]) == 1:
            extents = list(map(_Extent.widened, extents, earlier.extents))
        coefficients, terms = self._coefficients(), self._terms(extents)
        grid = _grid_for(coefficients, terms, ctx.prec)
        if self._paired:
            # The tables are aligned just once, so a later grid must lie a whole number of limbs below them.
            finest = min(table.scale for table in self._paired)
            grid = finest * fmpq(2) ** min(0, floor_log2(grid / finest) // LIMB_BITS * LIMB_BITS)
        multiplier_limbs, error = _on_grid(coefficients, terms, grid)
        if not self._paired:
            widened = (LimbColumn(x.limbs, x.scale, max(x.error, error, grid)) for x in self._tables)
            self._paired = [_PairedTable.of(table.aligned_with(grid)) for table in widened]
        self._rounded = _Rounded(extents, multiplier_limbs, grid, error)
        return self._rounded

    def _terms(self, extents: list[_Extent]) -> list[_Extent]:
        return extents


class QuadraticForm(Form):
    """The sum of coefficient times the product of columns i <= j, the pairs in order of i and then j."""

    def _terms(self, extents: list[_Extent]) -> list[_Extent]:
        return [a.times(b) for i, a in enumerate(extents) for b in extents[i:]]

    def __call__(self, vectors: Sequence[LimbColumn], positions: Sequence[Indices] = ()) -> LimbColumn:
        _, multiplier_limbs, grid, error = self._rounded_for(vectors)
        if are_pairs_cheaper(vectors, len(multiplier_limbs) + 1):
            return LimbColumn.from_sums(
                _uncarried_sums(multiplier_limbs[None], LimbColumn.pair_products(vectors))[0], grid, error
            )
        parts = self._parts(multiplier_limbs, vectors)
        total = sum(parts, next(parts))
        return LimbColumn(total.limbs, grid, error, total.top_limb_bound)

    def _parts(self, multiplier_limbs: Floats, vectors: Sequence[LimbColumn]) -> Iterator[LimbColumn]:
        size = len(vectors)
        square = np.zeros((len(multiplier_limbs), size, size))
        square[:, *np.triu_indices(size)] = multiplier_limbs
        for start in range(0, size, _FORMS_AT_ONCE):
            some = slice(start, start + _FORMS_AT_ONCE)
            halves = _uncarried_sums(square[:, some, start:].transpose(1, 0, 2), vectors[start:])
            yield LimbColumn.dot(vectors[some], list(map(LimbColumn.from_sums, halves)))
