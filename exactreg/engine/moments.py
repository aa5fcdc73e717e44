"""Cross-products as the rest of the engine sees them: exact, or enclosed at any precision."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpz_mat

from exactreg.engine.gram import Gram, mirrored
from exactreg.values.expression import Matrix
from exactreg.values.limbs import Floats, rough_log2
from exactreg.values.precision import computed_once
from exactreg.values.rounding import FIRST_PRECISION

_BITS_OF_A_DOUBLE = 1000
"""Whole numbers up to this length are within the range of doubles."""


class Moments:
    """Column 0 is the constant whenever some column is inexact.

    `sharpen(bits)` reads the rows again, holding columns such as logarithms to more bits. `depth()` is
    how many bits lie between the largest and the smallest cells of such columns.
    """

    is_derived = False

    def __init__(
        self, gram: Gram, sharpen: Callable[[int], Gram] | None = None, depth: Callable[[], int] = int
    ) -> None:
        self._depth = depth
        self.gram, self._sharpen, self._bits = gram, sharpen, FIRST_PRECISION
        self.size = len(gram.scales)
        self.inexact = frozenset(compress(range(self.size), gram.errors))
        self._norms: tuple[Gram, list[arb]] | None = None

    @computed_once
    def _span(self) -> int:
        # The integers of an inexact column are as long as the precision made them, so its size is used.
        gram = self.gram
        return max(
            abs(rough_log2(gram.entry(k, k)) - rough_log2(gram.entry(0, 0)))
            if k in self.inexact
            else int(gram.integers[k, k]).bit_length()
            for k in range(self.size)
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_norms": None}

    @property
    def raw(self) -> Moments:
        """Those of the columns as they were read, whose lengths say how much rounding they may carry."""
        return self

    def is_exact(self, columns: Sequence[int]) -> bool:
        return self.inexact.isdisjoint(columns)

    def exact(self, i: int, j: int) -> fmpq | None:
        return self.gram.entry(i, j) if self.is_exact((i, j)) else None

    def ball(self, i: int, j: int) -> arb:
        if self.is_exact((i, j)):
            return arb(self.gram.entry(i, j))
        gram = self._sharp_enough()
        return arb(gram.entry(i, j)) + self.slack(gram, i, j)

    def span(self) -> int:
        return self._span + self._depth() if self.inexact else self._span

    def integers(self, rows: Sequence[int], columns: Sequence[int]) -> fmpz_mat:
        """A block of the Gram matrix before scaling."""
        return self.gram.block(rows, columns)

    def cosines(self, columns: Sequence[int]) -> Floats:
        """Roughly, the cross-products of the columns scaled to length 1."""
        integers = self.gram.integers.take(columns, 0).take(columns, 1)
        if max(integers.diagonal()).bit_length() > _BITS_OF_A_DOUBLE:
            lengths = np.array(
                [math.isqrt(square << 128) or 1 for square in integers.diagonal()], dtype=object
            )
            integers = (integers << 128) / np.outer(lengths, lengths)
        doubles = mirrored(lambda x: x.astype(np.float64), integers)
        lengths = np.sqrt(np.where(doubles.diagonal() > 0, doubles.diagonal(), 1))
        cosines: Floats = doubles / lengths / lengths[:, None]
        return cosines

    def for_rank(self, columns: Sequence[int]) -> fmpz_mat:
        """A matrix whose last columns depend on one another, given any before them, just as these do."""
        return self.integers(columns, columns)

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> arb_mat:
        """The same block, enclosed. Its scales are those of `gram` afterwards."""
        if not self.inexact or self.is_exact([*rows, *columns]):
            return self.gram.block(rows, columns, arb_mat)
        gram = self._sharp_enough()
        block = arb_mat(self.integers(rows, columns))
        for r, i in enumerate(rows):
            for c, j in enumerate(columns):
                if i in self.inexact or j in self.inexact:
                    block[r, c] += self.slack(gram, i, j) / (gram.scales[i] * gram.scales[j] * gram.unit)
        return block

    def sharp_gram(self, columns: Sequence[int]) -> Gram:
        return self.gram if self.inexact.isdisjoint(columns) else self._sharp_enough()

    def _sharp_enough(self) -> Gram:
        if ctx.prec > self._bits and self._sharpen:
            self.gram, self._bits = self._sharpen(ctx.prec), ctx.prec
        return self.gram

    def slack(self, gram: Gram, i: int, j: int) -> arb:
        """The error of an entry, by Cauchy-Schwarz. Rows off by e move a column by e times the norm of 1."""
        if not self._norms or self._norms[0] is not gram:
            self._norms = gram, [arb(gram.entry(k, k)).sqrt() for k in range(self.size)]
        norms = self._norms[1]
        # The sums may be sharper than this precision asked for. The bound is then widened again, because
        # `rounding` relies on enclosures that shrink as the precision rises.
        reach = norms[0] * arb(2) ** max(0, self._bits - ctx.prec)
        moved_i, moved_j = gram.errors[i] * reach, gram.errors[j] * reach
        return arb(0, (moved_i * norms[j] + moved_j * norms[i] + moved_i * moved_j).upper())


class DerivedMoments(Moments):
    """Cross-products that are computed from others, such as those within groups.

    Their fractions may be very long, so they are enclosed, and made exact just on demand.
    """

    is_derived = True

    def __init__(
        self,
        matrix: Matrix,
        size: int,
        inexact: frozenset[int],
        for_rank: Callable[[Sequence[int]], fmpz_mat] | None = None,
        raw: Moments | None = None,
    ) -> None:
        self.matrix, self.size, self.inexact, self._for_rank, self._raw = matrix, size, inexact, for_rank, raw
        self._unscaled = Gram(np.empty((0, 0), object), (fmpq(1),) * size, fmpq(1), (fmpq(0),) * size)
        self._gram: Gram | None = None

    @property
    def gram(self) -> Gram:  # type: ignore[override]
        """With zeros for the inexact columns."""
        if self._gram is None:
            columns = range(self.size)
            self._gram = Gram.from_fractions(
                [[self.exact(i, j) or fmpq(0) for j in columns] for i in columns]
            )
        return self._gram

    @property
    def raw(self) -> Moments:
        return self._raw or self

    def exact(self, i: int, j: int) -> fmpq | None:
        return self.matrix.exact(i, j) if self.is_exact((i, j)) else None

    def ball(self, i: int, j: int) -> arb:
        return self.matrix.ball(i, j)

    def span(self) -> int:
        return self.matrix.span()

    def for_rank(self, columns: Sequence[int]) -> fmpz_mat:
        return self._for_rank(columns) if self._for_rank else super().for_rank(columns)

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> arb_mat:
        return arb_mat(len(rows), len(columns), [self.matrix.ball(i, j) for i in rows for j in columns])

    def sharp_gram(self, columns: Sequence[int]) -> Gram:
        return self._unscaled
