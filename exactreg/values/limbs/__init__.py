"""Columns of exact numbers, held so that numpy and BLAS can work on them without rounding."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactreg import limits
from exactreg.errors import InputError
from exactreg.values.limbs.packing import balanced_digits, joined_digits

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Rows: TypeAlias = "slice | Indices"

LIMB_BITS = 22
BASE = float(1 << LIMB_BITS)
LARGEST_LIMB = BASE / 2
LIMB_DIGITS = LIMB_BITS * math.log10(2)
SPARE_LIMBS = 2
"""Carrying an integer of up to 2^53 takes at most this many extra limbs."""

PRODUCTS_PER_SUM = 1024
"""So many products of two limbs add up without rounding."""

_ZERO, _ONE = fmpq(0), fmpq(1)


class TooWide(InputError):
    """A column would pass `limits.COLUMN_DIGITS`. Where its data is the cause, its reader names it."""


def check_width(limbs: float) -> None:
    if limbs * LIMB_DIGITS > limits.COLUMN_DIGITS.most:
        raise TooWide(
            f"the rows would have to be worked past the limit of {limits.COLUMN_DIGITS.most:,} digits. "
            "Ask for fewer digits, or bring the cells of each column closer in size."
        )


@dataclass(slots=True)
class LimbColumn:
    """Row r is scale * sum(limbs[k, r] * BASE^k), to within `error`.

    Limbs are whole, signed and at most `LARGEST_LIMB` in size. The error is zero except in a column that
    stands for a logarithm or the like.
    """

    limbs: Floats
    scale: fmpq = _ONE
    error: fmpq = _ZERO
    top_limb_bound: float | None = None
    """A bound on the size of the highest limb, once one is known."""

    @staticmethod
    def from_whole(values: Floats, largest: float, scale: fmpq = _ONE) -> LimbColumn:
        """From whole numbers held in doubles, none larger in size than `largest`."""
        if largest <= LARGEST_LIMB:
            return LimbColumn(values[None], scale, _ZERO, largest)
        limbs = np.empty((math.frexp(largest)[1] // LIMB_BITS + 1, len(values)))
        limbs[0] = values
        for k in range(len(limbs) - 1):
            _split(limbs[k], limbs[k + 1])
        return LimbColumn(limbs, scale)

    @staticmethod
    def from_integers(values: NDArray[Any], scale: fmpq = _ONE) -> LimbColumn:
        """From a numpy array of integers, or of Python's own."""
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if largest <= 2**53:
            return LimbColumn.from_whole(values.astype(np.float64), largest, scale)
        width = largest.bit_length() // LIMB_BITS + 1
        check_width(width)
        if values.dtype == object:
            digits = balanced_digits(values, LIMB_BITS, width + 1)
            return LimbColumn(_without_zero_limbs(digits.astype(np.float64)), scale)
        limbs = np.zeros((3 + SPARE_LIMBS, len(values)))
        limbs[0], limbs[2] = values & (1 << 2 * LIMB_BITS) - 1, values >> 2 * LIMB_BITS
        return LimbColumn.from_sums(limbs, scale)

    @staticmethod
    def from_sums(limbs: Floats, scale: fmpq = _ONE, error: fmpq = _ZERO) -> LimbColumn:
        """From an array of `empty_limbs`, filled with whole numbers up to 2^53. It is carried in place."""
        if not limbs.size:
            return LimbColumn(limbs[:1], scale, error)
        top = len(limbs) - SPARE_LIMBS - 1
        _carry(limbs[: top + 1])
        while abs(limbs[top, 0]) > LARGEST_LIMB or (largest := _largest(limbs[top])) > LARGEST_LIMB:
            _split(limbs[top], limbs[top + 1])
            top += 1
        if not largest:
            return LimbColumn(_without_zero_limbs(limbs[: top + 1]), scale, error)
        return LimbColumn(limbs[: top + 1], scale, error, largest)

    def carried(self) -> LimbColumn:
        """For a column whose limbs are any whole numbers up to 2^53 in size."""
        limbs = empty_limbs(self.width, len(self))
        limbs[:-SPARE_LIMBS] = self.limbs
        return LimbColumn.from_sums(limbs, self.scale, self.error)

    @staticmethod
    def concatenate(columns: Sequence[LimbColumn]) -> LimbColumn:
        # A column of zeros suits any scale, and must not make the common one finer.
        scales = [column.scale for column in columns if column.limbs.any()]
        scale = reduce(fmpq.gcd, scales or [_ONE])
        parts = [column.limbs_at(scale) if column.limbs.any() else column.limbs for column in columns]
        width = max(map(len, parts))
        limbs = np.concatenate([np.pad(part, ((0, width - len(part)), (0, 0))) for part in parts], axis=1)
        return LimbColumn(limbs, scale, max(column.error for column in columns))

    @staticmethod
    def dot(left: Sequence[LimbColumn], right: Sequence[LimbColumn]) -> LimbColumn:
        """Row by row, the sum of the products of the pairs, before scaling."""
        if (
            len(left) == 1
            and (a := left[0]).width == 1 == (b := right[0]).width
            and a.top_limb_bound
            and b.top_limb_bound
        ):
            return LimbColumn.from_whole(a.limbs[0] * b.limbs[0], a.top_limb_bound * b.top_limb_bound)
        width = max(a.width + b.width for a, b in zip(left, right, strict=True))
        check_width(width)
        limbs = empty_limbs(width, max(len(left[0]), len(right[0])))
        added = filled = 0
        for a, b in zip(left, right, strict=True):
            short, long = sorted((a.limbs, b.limbs), key=len)
            for k, limb in enumerate(short):
                if filled:
                    limbs[filled : k + len(long)] = 0
                    limbs[k : k + len(long)] += limb * long
                else:
                    np.multiply(limb, long, out=limbs[: len(long)])
                added, filled = added + 1, max(filled, k + len(long))
                if added % PRODUCTS_PER_SUM == 0:
                    limbs[filled:width], filled = 0, width
                    _carry(limbs[:width])
        return LimbColumn.from_sums(limbs[: filled + SPARE_LIMBS])

    @staticmethod
    def pair_products(columns: Sequence[LimbColumn]) -> list[LimbColumn]:
        """Row by row and before scaling, the products of columns i <= j, in order of i and then j."""
        pairs = list(combinations_with_replacement(columns, 2))
        if any(column.width > 1 for column in columns):
            return [LimbColumn.dot([a], [b]) for a, b in pairs]
        widths = [
            1 if (a.top_limb_bound or BASE) * (b.top_limb_bound or BASE) <= LARGEST_LIMB else 2
            for a, b in pairs
        ]
        limbs, products, start = np.empty((sum(widths), len(columns[0]))), [], 0  # See `common_array`.
        for (a, b), width in zip(pairs, widths, strict=True):
            np.multiply(a.limbs[0], b.limbs[0], out=limbs[start])
            if width == 2:
                _split(limbs[start], limbs[start + 1])
            products.append(LimbColumn(limbs[start : start + width]))
            start += width
        return products

    @staticmethod
    def constant(value: fmpq, size: int) -> LimbColumn:
        sign = float(int(value > 0) - int(value < 0))
        return LimbColumn(np.broadcast_to(sign, (1, size)), abs(value) or _ONE)

    def __len__(self) -> int:
        return int(self.limbs.shape[1])

    @property
    def width(self) -> int:
        return len(self.limbs)

    def take(self, rows: Rows) -> LimbColumn:
        if isinstance(rows, slice):
            return LimbColumn(self.limbs[:, rows], self.scale, self.error, self.top_limb_bound)
        return LimbColumn(self.limbs.take(rows, axis=1), self.scale, self.error)

    def split(self, count: int) -> list[LimbColumn]:
        """So many parts of equal length, each with no more limbs than it needs."""
        if count == 1:
            return [self]
        parts = np.split(self.limbs, count, axis=1)
        return [LimbColumn(_without_zero_limbs(part), self.scale, self.error) for part in parts]

    def vector(self) -> LimbColumn:
        return self

    def outliers(self) -> Mask | None:
        return None

    def integers(self) -> NDArray[np.object_]:
        """The rows before scaling, as Python integers."""
        limbs = self.limbs.astype(np.int64)
        return limbs[0].astype(object) if self.width == 1 else joined_digits(limbs, LIMB_BITS)

    def fractions(self) -> NDArray[np.object_]:
        fractions, rows = np.full(len(self), _ZERO, dtype=object), np.flatnonzero(self.limbs.any(axis=0))
        fractions[rows] = self.take(rows).integers() * self.scale
        return fractions

    def cell(self, row: int) -> fmpq:
        return self.scale * _joined(self.limbs[:, row])

    def total(self) -> fmpq:
        return self.scale * _joined(np.einsum("kr->k", self.limbs))

    def signs(self) -> Floats:
        """The highest limb that is not zero outweighs all below it."""
        signs: Floats = np.sign(self.limbs[-1])
        for limb in self.limbs[-2::-1]:
            signs = np.where(signs == 0, np.sign(limb), signs)
        return signs

    def bound(self) -> fmpq:
        """No row is larger than this in size."""
        if self.top_limb_bound is None:
            self.top_limb_bound = _largest(self.limbs[-1])
        return self.scale * (int(self.top_limb_bound) + 1 << LIMB_BITS * (self.width - 1))

    def shortened(self, width: int) -> LimbColumn:
        """An inexact column with just its highest limbs, and the others added to its error."""
        if (dropped := self.width - width) <= 0 or not self.error:
            return self
        scale = self.scale * (1 << LIMB_BITS * dropped)
        return LimbColumn(self.limbs[dropped:], scale, self.error + scale, self.top_limb_bound)

    def __neg__(self) -> LimbColumn:
        return LimbColumn(-self.limbs, self.scale, self.error, self.top_limb_bound)

    def _product_error(self, other: LimbColumn) -> fmpq:
        own = self.error * (other.bound() + other.error) if self.error else _ZERO
        return own + other.error * self.bound() if other.error else own

    def __mul__(self, other: LimbColumn) -> LimbColumn:
        product = LimbColumn.dot([self], [other])
        product.scale, product.error = self.scale * other.scale, self._product_error(other)
        return product

    def uncarried_product(self, other: LimbColumn, pairs: Floats | None = None) -> LimbColumn:
        """For inexact columns: without the low limbs that their errors drown, and before any carry.

        Each limb is a sum of as many products of two limbs as the narrower column has limbs. `pairs[k, l]`
        may stand in for this column's limb k times the other's limb l, for instance summed in groups.
        """
        scale, error = self.scale * other.scale, self._product_error(other)
        dropped = min(self.width, other.width) - 1 if self.error and other.error else 0
        if dropped and scale * (1 << LIMB_BITS * (dropped + 1)) > error:
            dropped -= 1
        if self.width == 1:
            limbs = self.limbs * other.limbs if pairs is None else pairs[0]
        else:
            size = len(other) if pairs is None else pairs.shape[2]
            limbs = np.zeros((self.width + other.width - 1 - dropped, size))
            for k, limb in enumerate(self.limbs):
                first = max(0, dropped - k)
                limbs[k + first - dropped : k + other.width - dropped] += (
                    limb * other.limbs[first:] if pairs is None else pairs[k, first:]
                )
        if dropped:
            scale *= 1 << LIMB_BITS * dropped
            # The highest dropped limb has `dropped` products, each at most a quarter of the base squared.
            error += scale * (dropped * int(BASE / 2))
        return LimbColumn(limbs, scale, error)

    def __add__(self, other: LimbColumn) -> LimbColumn:
        scale = self.scale.gcd(other.scale)
        (_, low), (shift, high) = sorted((self.shifted_to(scale), other.shifted_to(scale)), key=itemgetter(0))
        limbs = empty_limbs(max(len(low), shift + len(high)), len(self))
        limbs[: len(low)], limbs[len(low) : -SPARE_LIMBS] = low, 0
        limbs[shift : shift + len(high)] += high
        upper = LimbColumn.from_sums(limbs[shift:])
        whole = _without_zero_limbs(limbs[: shift + upper.width])
        return LimbColumn(whole, scale, self.error + other.error, upper.top_limb_bound)

    def __sub__(self, other: LimbColumn) -> LimbColumn:
        return self + -other

    def shifted_to(self, scale: fmpq) -> tuple[int, Floats]:
        """The limbs at a finer scale, without the low ones that are all zero, and the number of those."""
        if scale == self.scale:
            return 0, self.limbs
        factor = int((self.scale / scale).p)
        shift = ((factor & -factor).bit_length() - 1) // LIMB_BITS
        check_width(shift + self.width)
        if (rest := factor >> LIMB_BITS * shift) == 1:
            return shift, self.limbs
        return shift, (LimbColumn(self.limbs) * _whole_number(rest)).limbs

    def limbs_at(self, scale: fmpq) -> Floats:
        """The limbs at a finer scale, of which this column's is a whole multiple."""
        shift, limbs = self.shifted_to(scale)
        return np.pad(limbs, ((shift, 0), (0, 0))) if shift else limbs

    def aligned_with(self, scale: fmpq) -> LimbColumn:
        """An inexact column at that scale times a power of the base, so that adding takes no product.

        The new scale is the coarsest such one that is at most the column's error.
        """
        unit = scale * fmpq(2) ** (floor_log2(self.error / scale) // LIMB_BITS * LIMB_BITS)
        # The multiplier gets enough fractional limbs to keep its rounding far below one unit of the result.
        below = self.width + 1
        multiplier = int((self.scale / unit * (1 << LIMB_BITS * below)).round())
        while below and multiplier % int(BASE) == 0:
            below, multiplier = below - 1, multiplier >> LIMB_BITS
        limbs = LimbColumn.dot([self], [_whole_number(multiplier)]).limbs[below:]
        return LimbColumn(limbs if len(limbs) else np.zeros((1, len(self))), unit, self.error + unit)

    def where(self, mask: Mask) -> LimbColumn:
        """Zero outside the mask."""
        return LimbColumn(self.limbs * mask, self.scale, self.error)


def _joined(limbs: Floats) -> int:
    total = 0
    for limb in limbs.tolist()[::-1]:
        total = (total << LIMB_BITS) + int(limb)
    return total


def rough_log2(value: fmpq) -> int:
    """Within one of the logarithm, and exact for a power of two."""
    return int(value.p.bit_length() - value.q.bit_length())


def floor_log2(value: fmpq) -> int:
    exponent = rough_log2(value)
    return exponent if value >= fmpq(2) ** exponent else exponent - 1


def _whole_number(value: int) -> LimbColumn:
    return LimbColumn.from_integers(np.array([value], dtype=object))


def empty_limbs(width: int, size: int) -> Floats:
    """An empty array for so many limbs, and above them the spare ones that their carries may need."""
    return np.empty((width + SPARE_LIMBS, size))


def _largest(limb: Floats) -> float:
    return max(float(limb[limb.argmax()]), -float(limb[limb.argmin()]))


def _split(limb: Floats, carry: Floats) -> None:
    """Bring a limb within bounds, and write what it passes on into `carry`."""
    np.rint(np.multiply(limb, 1 / BASE, out=carry), out=carry)
    limb -= carry * BASE


def _carry(limbs: Floats) -> None:
    """Bring all limbs but the highest within bounds, in place."""
    carry = np.empty(limbs.shape[1])
    for k in range(len(limbs) - 1):
        np.rint(np.multiply(limbs[k], 1 / BASE, out=carry), out=carry)
        limbs[k + 1] += carry
        limbs[k] -= np.multiply(carry, BASE, out=carry)


def _without_zero_limbs(limbs: Floats) -> Floats:
    width = len(limbs)
    while width > 1 and not (limbs[width - 1, :1].any() or limbs[width - 1].any()):
        width -= 1
    return limbs[:width]


def take_into_one_array(columns: Sequence[LimbColumn], rows: Indices) -> list[LimbColumn]:
    """A column of ones, and these rows of each column, all in one array. See `common_array`."""
    limbs = np.empty((1 + sum(column.width for column in columns), len(rows)))
    limbs[0], taken, start = 1, [LimbColumn(limbs[:1], top_limb_bound=1)], 1
    for column in columns:
        # In its default mode, numpy would take the rows into a buffer first.
        own = column.limbs.take(rows, axis=1, out=limbs[start : start + column.width], mode="wrap")
        taken.append(LimbColumn(own, column.scale, column.error, column.top_limb_bound))
        start += column.width
    return taken


def common_array(parts: Sequence[Floats]) -> tuple[Floats, list[int]] | None:
    """If these limbs are consecutive rows of one array: those rows, and each limb's place among them.

    This holds for columns that were made together, so BLAS can use them without a copy.
    """
    array, size = parts[0].base, parts[0].shape[1]
    if not isinstance(array, np.ndarray) or array.shape[1:] != (size,) or not array.flags.c_contiguous:
        return None
    if not all(part.base is array and part.shape[1] == size and part.flags.c_contiguous for part in parts):
        return None
    start = array.ctypes.data
    firsts = [(part.ctypes.data - start) // array.strides[0] for part in parts]
    least = min(firsts)
    places = [first - least + k for first, part in zip(firsts, parts, strict=True) for k in range(len(part))]
    is_whole = sorted(places) == list(range(len(places)))
    return (array[least : least + len(places)], places) if is_whole else None
