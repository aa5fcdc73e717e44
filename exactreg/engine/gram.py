"""Exact sums of products of columns, at the speed of BLAS.

A product of two limbs is at most 2^42, so a floating-point sum of 2,048 of them is exact in any order.
Blocks of so many rows go through one matrix product, and are gathered in integers.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import accumulate, pairwise
from operator import add
from typing import Any

import numpy as np
from flint import fmpq, fmpz, fmpz_mat
from numpy.typing import NDArray

from exactreg.values.limbs import LARGEST_LIMB, LIMB_BITS, Floats, Indices, LimbColumn, common_array
from exactreg.values.limbs.packing import joined_digits

BLOCK_ROWS = int(2**53 / LARGEST_LIMB**2)
_ROWS_PER_INT64 = 1023 * BLOCK_ROWS
_PRODUCTS_AT_ONCE = 1 << 16
_LIMBS_COPIED = 96
"""So many blocks of one limb are copied side by side at once, so that the copy stays in the cache."""
_MOST_LIMBS_IN_STRIPS = 48
_STRIP = 8
_WEIGHTED_ROWS = 1 << 15
"""This many rows are multiplied by their weights at once, so that the products stay in the cache."""
_MOST_SUMS_AS_OBJECTS = 1000
_MOST_ENTRIES_LOOPED = 30
_FEWEST_ROWS_MIRRORED = 30
_ONE = fmpq(1)


def cross_products(
    left: Sequence[LimbColumn], right: Sequence[LimbColumn] | None = None
) -> NDArray[np.object_]:
    """Python integers: the sum over rows of each left column times each right one, before scaling."""
    size = len(left[0])
    if size > _ROWS_PER_INT64:
        parts = [slice(start, start + _ROWS_PER_INT64) for start in range(0, size, _ROWS_PER_INT64)]
        products = [
            cross_products([x.take(part) for x in left], right and [x.take(part) for x in right])
            for part in parts
        ]
        return np.asarray(sum(products[1:], products[0]))
    sums = _limb_products([x.limbs for x in left], [x.limbs for x in right or ()])
    if sums.shape == (len(left), len(right or left)):
        return sums.astype(object)
    widths = [vector.width for vector in (*left, *(right or ()))]
    # By diagonals, every vector takes as much work as the widest.
    are_alike = max(widths) <= 2 * sum(widths) // len(widths) + 1
    if sums.size > _MOST_SUMS_AS_OBJECTS and are_alike and 2 * max(widths) * size <= _ROWS_PER_INT64:
        return _gathered_by_diagonals(sums, left, right or left)
    return _gathered(_gathered(sums.astype(object), left).T, right or left).T


def _limb_products(left: list[Floats], right: list[Floats]) -> NDArray[np.int64]:
    """The sum over rows of each left limb times each right one, or with none of those, each left one."""
    size, height = left[0].shape[1], sum(map(len, left))
    width = sum(map(len, right)) if right else height
    if size <= BLOCK_ROWS:
        a = np.concatenate(left)
        in_one_block: NDArray[np.int64] = a.dot((np.concatenate(right) if right else a).T).astype(np.int64)
        return in_one_block
    if left[1:] and (common := common_array(left)):
        array, places = common
        by_row = _limb_products([array], right)[places]
        return by_row if right else by_row[:, places]
    step = BLOCK_ROWS * max(1, _PRODUCTS_AT_ONCE // (height * width))
    if left[1:] or right[1:]:
        step = min(step, BLOCK_ROWS * max(1, _LIMBS_COPIED // max(height, width)))
    sums = np.zeros((height, width), np.int64)
    is_in_strips = not right and 1 < height <= _MOST_LIMBS_IN_STRIPS
    for start in range(0, size, step):
        a = _stacked(left, slice(start, start + step))
        if is_in_strips:
            _add_upper_triangle(sums, a)
        else:
            sums += _summed_in_blocks(a, _stacked(right, slice(start, start + step)) if right else a)
    return np.where(np.tri(height, dtype=np.bool_), sums.T, sums) if is_in_strips else sums


def _add_upper_triangle(sums: NDArray[np.int64], limbs: Floats) -> None:
    """For a few rows, BLAS's general products of strips are up to twice as fast as its symmetric product."""
    height = len(limbs)
    for first, end in pairwise([*range(0, height, min(_STRIP, height - 1)), height]):
        # numpy would choose the symmetric product for the last strip times itself, so that takes a row more.
        since = first - 1 if end == height else first
        sums[first:end, since:] += _summed_in_blocks(limbs[first:end], limbs[since:])


def _stacked(parts: list[Floats], rows: slice) -> Floats:
    return np.concatenate([limbs[:, rows] for limbs in parts]) if parts[1:] else parts[0][:, rows]


def _summed_in_blocks(a: Floats, b: Floats) -> NDArray[np.int64]:
    whole = a.shape[1] - a.shape[1] % BLOCK_ROWS
    x, z = (matrix[:, :whole].reshape(len(matrix), -1, BLOCK_ROWS) for matrix in (a, b))
    sums: NDArray[np.int64] = (x.transpose(1, 0, 2) @ z.transpose(1, 2, 0)).sum(axis=0, dtype=np.int64)
    if whole < a.shape[1]:
        sums += (a[:, whole:] @ b[:, whole:].T).astype(np.int64)
    return sums


def _gathered_by_diagonals(
    sums: NDArray[np.int64], left: Sequence[LimbColumn], right: Sequence[LimbColumn]
) -> NDArray[np.object_]:
    """The vectors' cross-products from those of their limbs, with most of the work in 64-bit integers.

    Products of limbs k and l all count at BASE^(k + l), so they are added before they become Python's.
    """

    def positions(vectors: Sequence[LimbColumn]) -> NDArray[np.intp]:
        """By limb and vector. A limb that a vector lacks is at -1, where the sums are padded with zeros."""
        widths = np.array([vector.width for vector in vectors])
        limbs = np.arange(widths.max())[:, None]
        return np.where(limbs < widths, widths.cumsum() - widths + limbs, -1)

    rows, columns, padded = positions(left), positions(right), np.pad(sums, (0, 1))
    diagonals = np.zeros((len(rows) + len(columns) - 1, len(left), len(right)), np.int64)
    for k, own in enumerate(rows):
        diagonals[k : k + len(columns)] += padded.take(own, 0).take(columns, 1).transpose(1, 0, 2)
    if right is left:
        return mirrored(partial(joined_digits, bits=LIMB_BITS), diagonals)
    return joined_digits(diagonals.reshape(len(diagonals), -1), LIMB_BITS).reshape(len(left), -1)


def _gathered(by_limb: NDArray[np.object_], vectors: Sequence[LimbColumn]) -> NDArray[np.object_]:
    """Join the rows that belong to the limbs of one vector."""
    if len(by_limb) == len(vectors):
        return by_limb
    widths = np.array([vector.width for vector in vectors])
    starts = np.array([0, *accumulate(widths[:-1])])
    joined: NDArray[np.object_] = by_limb[starts]
    for k in range(1, widths.max()):
        wide = np.flatnonzero(widths > k)
        joined[wide] += by_limb[starts[wide] + k] << LIMB_BITS * k
    return joined


def are_pairs_cheaper(vectors: Sequence[LimbColumn], other_width: int) -> bool:
    """Whether the columns' products in pairs take less work than multiplying each by a column so wide."""
    return sum(vector.width for vector in vectors) < 2 * other_width


def _weighted_products(vectors: Sequence[LimbColumn], weights: LimbColumn) -> NDArray[np.object_]:
    if len(weights) > _WEIGHTED_ROWS:
        starts = range(0, len(weights), _WEIGHTED_ROWS)
        parts = (slice(start, start + _WEIGHTED_ROWS) for start in starts)
        return reduce(
            add, (_weighted_products([x.take(part) for x in vectors], weights.take(part)) for part in parts)
        )
    if not are_pairs_cheaper(vectors, weights.width):
        return cross_products(vectors, [LimbColumn.dot([vector], [weights]) for vector in vectors])
    return _symmetric(cross_products(LimbColumn.pair_products(vectors), [weights])[:, 0], len(vectors))


@lru_cache(maxsize=2)
def _triangle(size: int) -> tuple[Indices, Indices]:
    """The flat positions of the upper triangle, and for each entry its own or its mirror's place in that."""
    upper = np.flatnonzero(np.tri(size, dtype=np.bool_).T)
    places = np.zeros((size, size), np.intp)
    places.flat[upper] = np.arange(len(upper))
    return upper, np.maximum(places, places.T)


def _symmetric(upper: NDArray[Any], size: int) -> NDArray[Any]:
    """The symmetric matrices whose upper triangles are along the last axis, row by row."""
    return upper.take(_triangle(size)[1], axis=-1)


def mirrored(convert: Callable[[Any], Any], matrix: NDArray[Any]) -> NDArray[Any]:
    """Convert symmetric matrices. Long integers are slow to convert, so just the upper triangle is."""
    size = matrix.shape[-1]
    return _symmetric(convert(matrix.reshape(*matrix.shape[:-2], -1).take(_triangle(size)[0], axis=-1)), size)


@dataclass(eq=False, slots=True)
class Gram:
    """Entry (i, j) is integers[i, j] * scales[i] * scales[j] * unit. Sums add in any order."""

    integers: NDArray[np.object_]
    scales: tuple[fmpq, ...]
    unit: fmpq
    errors: tuple[fmpq, ...]
    """How far any row of each column may be from the function that it stands for."""

    @staticmethod
    def of(vectors: Sequence[LimbColumn], weights: LimbColumn | None = None) -> Gram:
        return Gram(
            cross_products(vectors) if weights is None else _weighted_products(vectors, weights),
            tuple([vector.scale for vector in vectors]),
            _ONE if weights is None else weights.scale,
            tuple([vector.error for vector in vectors]),
        )

    @staticmethod
    def from_fractions(rows: Sequence[Sequence[fmpq]]) -> Gram:
        denominator = math.lcm(*{int(entry.q) for row in rows for entry in row})
        integers = np.array([[int((entry * denominator).p) for entry in row] for row in rows], dtype=object)
        return Gram(integers, (_ONE,) * len(rows), fmpq(1, denominator), (fmpq(0),) * len(rows))

    def entry(self, i: int, j: int) -> fmpq:
        return self.scales[i] * self.scales[j] * self.unit * self.integers[i, j]

    def block(self, rows: Sequence[int], columns: Sequence[int], kind: Any = fmpz_mat) -> Any:
        """Some of the integers, before scaling, as that kind of FLINT's matrices."""
        if len(rows) * len(columns) <= _MOST_ENTRIES_LOOPED:
            return kind(len(rows), len(columns), [self.integers[i, j] for i in rows for j in columns])
        integers = self.integers.take(rows, 0).take(columns, 1)
        if rows == columns and len(rows) >= _FEWEST_ROWS_MIRRORED:
            integers = mirrored(np.frompyfunc(fmpz, 1, 1), integers)
        return kind(len(rows), len(columns), integers.ravel().tolist())

    def restricted(self, size: int) -> Gram:
        """Of the first so many columns."""
        return Gram(self.integers[:size, :size], self.scales[:size], self.unit, self.errors[:size])

    def times(self, factor: fmpq) -> Gram:
        integers = self.integers if factor > 0 else -self.integers
        return Gram(integers, self.scales, self.unit * abs(factor), self.errors)

    def __neg__(self) -> Gram:
        return self.times(fmpq(-1))

    def __add__(self, other: Gram) -> Gram:
        scales = tuple([a.gcd(b) for a, b in zip(self.scales, other.scales, strict=True)])
        unit = self.unit.gcd(other.unit)
        integers = self._rescaled(scales, unit) + other._rescaled(scales, unit)
        return Gram(integers, scales, unit, tuple(map(max, self.errors, other.errors)))

    def _rescaled(self, scales: tuple[fmpq, ...], unit: fmpq) -> NDArray[np.object_]:
        if scales == self.scales and unit == self.unit:
            return self.integers
        factors = np.array(
            [int((own / new).p) for own, new in zip(self.scales, scales, strict=True)], dtype=object
        )
        rescaled: NDArray[np.object_] = (
            self.integers * factors * (factors * int((self.unit / unit).p))[:, None]
        )
        return rescaled
