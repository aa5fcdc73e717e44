"""Columns whose cells differ widely in size or denominator, and are brought to one scale later."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactreg.values.limbs import LIMB_BITS, Indices, LimbColumn, Mask, Rows, check_width, rough_log2


@dataclass(slots=True)
class Scattered:
    """Row r is mantissas[r] * factors[codes[r]]: a column whose cells have not been brought to one scale.

    That waits until the rows are chosen, so that 1e-300 beside 1 widens only the rows it is grouped with.
    """

    mantissas: LimbColumn
    codes: Indices
    factors: Sequence[fmpq]

    _OUTLIER_BITS = 2 * LIMB_BITS

    @staticmethod
    def from_exponents(mantissas: LimbColumn, exponents: NDArray[Any], radix: int) -> Scattered:
        nonzero = mantissas.limbs.any(axis=0)
        if not nonzero.all():
            exponents = np.where(nonzero, exponents, exponents[nonzero.argmax()])
        least = int(exponents.min())
        present = np.bincount(exponents - least) > 0
        factors = [fmpq(radix) ** (least + int(step)) for step in np.flatnonzero(present)]
        return Scattered(mantissas, (np.cumsum(present) - 1)[exponents - least], factors)

    def __len__(self) -> int:
        return len(self.codes)

    def _magnitudes(self) -> NDArray[np.int_]:
        return np.array(list(map(rough_log2, self.factors)))

    def _counts(self) -> Indices:
        return np.bincount(self.codes, minlength=len(self.factors))

    @property
    def width(self) -> int:
        """About as many limbs as `vector` will have."""
        return self.mantissas.width + int(np.ptp(self._magnitudes()[self._counts() > 0])) // LIMB_BITS + 1

    def take(self, rows: Rows) -> Scattered:
        return Scattered(self.mantissas.take(rows), self.codes[rows], self.factors)

    def total(self) -> fmpq:
        sums = [np.bincount(self.codes, limb, len(self.factors)) for limb in self.mantissas.limbs]
        by_factor = LimbColumn(np.array(sums), self.mantissas.scale)
        return sum((by_factor.cell(code) * factor for code, factor in enumerate(self.factors)), fmpq(0))

    def cell(self, row: int) -> fmpq:
        return self.mantissas.cell(row) * self.factors[self.codes[row]]

    def outliers(self) -> Mask | None:
        """The rows far from the commonest magnitude."""
        magnitudes = self._magnitudes()
        far = np.abs(magnitudes - magnitudes[self._counts().argmax()]) > self._OUTLIER_BITS
        return far[self.codes] if far.any() else None

    def vector(self) -> LimbColumn:
        used = np.flatnonzero(self._counts()).tolist()
        scale = reduce(_common_scale, (self.factors[code] for code in used))
        multiples = np.zeros(len(self.factors), dtype=object)
        multiples[used] = [int((self.factors[code] / scale).p) for code in used]
        return self.mantissas * LimbColumn.from_integers(multiples, scale).take(self.codes)


def _common_scale(a: fmpq, b: fmpq) -> fmpq:
    scale = a.gcd(b)
    check_width(scale.height_bits() / LIMB_BITS)
    return scale


Numbers: TypeAlias = "LimbColumn | Scattered"
