"""The cross-products swept on some columns, computed entry by entry as they are asked for.

With S swept and U not, the tableau holds the inverse C at (S, S), the coefficients of each U on S at
(S, U), their negatives at (U, S), and the residual cross-products at (U, U). In this form (Goodnight,
The American Statistician 33, 1979) a sweep is its own reverse.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat

from exactreg import limits
from exactreg.engine.float_inverse import LARGEST_EXPONENT, FloatInverse
from exactreg.engine.gram import Gram, cross_products, mirrored
from exactreg.engine.inverse import ShortSolver, invert_in_arb, suits_floats
from exactreg.engine.moments import Moments
from exactreg.values.limbs import Floats, LimbColumn
from exactreg.values.precision import computed_once
from exactreg.values.rounding import FIRST_PRECISION, precision

_LONGEST_CHAIN = 40
"""After so many sweeps a fresh inverse is cheaper, and sharper, than one more update."""
_SMALLEST_REFINED = 30
_LEAST_BITS_PER_STEP = 16
_LARGEST_WHOLE = 130
"""Past this size, enclosing every entry at once takes more time and memory than it saves."""


def swept_entry(entry: Callable[[int, int], Any], k: int, i: int, j: int) -> Any:
    """Entry (i, j) after a sweep on k, from the entries before it. Works on any kind of number."""
    if i == k:
        return (1 if j == k else entry(k, j)) / entry(k, k)
    if j == k:
        return -entry(i, k) / entry(k, k)
    return entry(i, j) - entry(i, k) * entry(k, j) / entry(k, k)


class Tableau:
    """The swept columns must be independent: see `aliasing`."""

    def __init__(self, moments: Moments, swept: Iterable[int], parent: Tableau | None = None) -> None:
        self.moments, self.swept, self._parent = moments, frozenset(swept), parent
        self._depth: int = parent._depth + 1 if parent else 0
        self._pivot = min(self.swept ^ parent.swept) if parent else -1
        self._direct = _Direct(moments, self.swept)
        self._is_exact = self._direct.is_exact
        self._balls: dict[tuple[int, int, int], arb] = {}
        self._whole: arb_mat | None = None
        self._fractions: dict[tuple[int, int], fmpq] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Tableau, (self.moments, self.swept)

    def sweep(self, k: int) -> Tableau:
        """Bring column k into the model, or take it out again, by the update formulas."""
        return Tableau(self.moments, self.swept ^ {k}, self if self._depth < _LONGEST_CHAIN else None)

    def moved_to(self, swept: Iterable[int]) -> Tableau:
        target = frozenset(swept)
        if len(self.swept ^ target) > _LONGEST_CHAIN // 8:
            return Tableau(self.moments, target)
        tableau = self
        for k in [*sorted(self.swept - target), *sorted(target - self.swept)]:
            tableau = tableau.sweep(k)
        return tableau

    def enclose_whole(self) -> None:
        """Enclose every entry now, for a caller that wants many of them after each of many sweeps."""
        if self._whole is not None or self.moments.size > _LARGEST_WHOLE:
            return
        everything, k = range(self.moments.size), self._pivot
        with precision(FIRST_PRECISION):
            if not self._parent or self._parent._whole is None:
                self._whole = arb_mat([[self.ball(i, j) for j in everything] for i in everything])
                return
            before = self._parent.ball
            row = [swept_entry(before, k, k, j) for j in everything]
            whole = self._parent._whole - arb_mat([[before(i, k)] for i in everything]) * arb_mat([row])
            for i in everything:
                whole[k, i], whole[i, k] = row[i], swept_entry(before, k, i, k)
            self._whole = whole

    def ball(self, i: int, j: int) -> arb:
        bits = ctx.prec
        if self._whole is not None and bits <= FIRST_PRECISION:
            return self._whole[i, j]
        if i > j:
            return self.ball(j, i) if (i in self.swept) == (j in self.swept) else -self.ball(j, i)
        if (ball := self._balls.get((i, j, bits))) is None:
            # An entry of exact columns is not updated from inexact ones, whose sharpening reads the rows.
            parent = self._parent if self._parent and self._parent._is_exact >= self._is_exact else None
            ball = swept_entry(parent.ball, self._pivot, i, j) if parent else self._direct.ball(i, j)
            self._balls[i, j, bits] = ball
        return ball

    def exact(self, i: int, j: int) -> fmpq | None:
        return self._fraction(i, j) if self._is_exact and self.moments.is_exact((i, j)) else None

    def span(self) -> int:
        return self.moments.span()

    def _fraction(self, i: int, j: int) -> fmpq:
        # Column j of the inverse takes one solve, whichever of its entries are asked for.
        if i > j and not (self._parent is None and i in self.swept and j in self.swept):
            return self._fraction(j, i) if (i in self.swept) == (j in self.swept) else -self._fraction(j, i)
        if (i, j) not in self._fractions:
            if self._parent and self._parent._is_exact:
                self._fractions[i, j] = swept_entry(self._parent._fraction, self._pivot, i, j)
            else:
                self._fractions[i, j] = self._direct.fraction(i, j)
        return self._fractions[i, j]


def _is_still_gaining(correction: arb_mat, solution: arb_mat) -> bool:
    has_digits = any(entry.rel_accuracy_bits() > _LEAST_BITS_PER_STEP for entry in correction.entries())
    return has_digits and any(
        entry.rel_accuracy_bits() < ctx.prec - 2 * _LEAST_BITS_PER_STEP for entry in solution.entries()
    )


class _Block:
    """The swept block at one precision, and the columns that were solved with it."""

    def __init__(self, moments: Moments, gram: Gram, inner: list[int]) -> None:
        self.moments, self.gram, self.inner = moments, gram, inner
        self.columns: dict[int, tuple[arb_mat, arb_mat]] = {}

    @computed_once
    def matrix(self) -> arb_mat:
        return self.moments.block(self.inner, self.inner)

    @computed_once
    def limbs(self) -> Floats | None:
        """The block by limb, row and column. None if it is inexact or derived, or is too long for doubles."""
        if self.moments.is_derived or not self.moments.is_exact(self.inner):
            return None
        integers = self.gram.integers.take(self.inner, 0).take(self.inner, 1)
        if max(integers.diagonal()).bit_length() > LARGEST_EXPONENT:
            return None
        return mirrored(lambda upper: LimbColumn.from_integers(upper).limbs, integers)

    @computed_once
    def inverse(self) -> Any:
        """It is indexed like a matrix of balls, and multiplies a column of them."""
        inverse = None
        if suits_floats(len(self.inner)):
            limbs = self.limbs
            inverse = FloatInverse.of_balls(self.matrix) if limbs is None else FloatInverse.of_limbs(limbs)
        return invert_in_arb(self.matrix) if inverse is None else inverse

    def times(self, exact: arb_mat) -> arb_mat:
        """The block times a column. For one wide solve, products of limbs beat converting it for FLINT."""
        is_first_solve = not self.columns and ctx.prec <= FIRST_PRECISION
        if len(self.inner) < _SMALLEST_REFINED or not is_first_solve or self.limbs is None:
            return self.matrix * exact
        parts = [entry.man_exp() for entry in exact.entries() if entry.is_finite()]
        exponents = [int(exponent) for mantissa, exponent in parts if mantissa] or [0]
        if len(parts) < len(self.inner) or max(exponents) - (least := min(exponents)) > 4 * ctx.prec:
            return self.matrix * exact
        wholes = [int(mantissa) << int(exponent - least) if mantissa else 0 for mantissa, exponent in parts]
        rows = [LimbColumn(row) for row in self.limbs.transpose(1, 0, 2)]
        products = cross_products(rows, [LimbColumn.from_integers(np.array(wholes, dtype=object))])
        return arb_mat([[arb((x, least))] for x in products.ravel()])


class _Direct:
    """A tableau's entries from the block of its swept columns, worked on the integers and scaled last."""

    def __init__(self, moments: Moments, swept: frozenset[int]) -> None:
        self.moments, self.inner = moments, sorted(swept)
        self.position = {column: position for position, column in enumerate(self.inner)}
        self.is_exact = moments.is_exact(self.inner)
        self.blocks: dict[int, _Block] = {}
        self.exact_gram: Gram | None = None
        self.solved: dict[int, fmpq_mat] = {}

    def _factor(self, gram: Gram, i: int, j: int) -> fmpq:
        """What turns an entry (i, j) of the integers' tableau into the true one. If j is swept, so is i."""
        a, b = gram.scales[i], gram.scales[j]
        if i not in self.position:
            return a * b * gram.unit
        return 1 / (a * b * gram.unit) if j in self.position else b / a

    def ball(self, i: int, j: int) -> arb:
        if not self.inner:
            return self.moments.ball(i, j)
        row, column = self.position.get(i), self.position.get(j)
        if row is None and column is not None:
            return -self.ball(j, i)
        gram = self.moments.sharp_gram((i, j) if self.is_exact else self.inner)
        block = self.blocks.get(ctx.prec)
        if not block or block.gram is not gram:
            block = self.blocks[ctx.prec] = _Block(self.moments, gram, self.inner)
        if column is not None:
            entry = block.inverse[row, column]
        elif row is not None:
            entry = self._column(block, j)[1][row, 0]
        else:
            explained = self._column(block, i)[0] * self._column(block, j)[1]
            entry = self.moments.block([i], [j])[0, 0] - explained[0, 0]
        return entry * self._factor(gram, i, j)

    def _solver(self, block: _Block) -> Callable[[arb_mat], arb_mat]:
        """A product with the inverse. One from floats serves at every precision, by iterative refinement."""
        first = self.blocks.get(FIRST_PRECISION, block)
        gram, coarse = first.gram, vars(first).get("inverse")
        if ctx.prec <= FIRST_PRECISION or not isinstance(coarse, FloatInverse):
            return lambda column: block.inverse * column

        def rescaled(column: arb_mat) -> arb_mat:
            pairs = zip(column.entries(), self.inner, strict=True)
            return arb_mat([[entry * (block.gram.scales[k] / gram.scales[k])] for entry, k in pairs])

        return lambda column: rescaled(coarse * rescaled(column))

    def _column(self, block: _Block, j: int) -> tuple[arb_mat, arb_mat]:
        """Column j's cross-products with the swept ones, as a row, and its coefficients on them."""
        if j not in block.columns:
            products, solve = self.moments.block(self.inner, [j]), self._solver(block)
            solution = solve(products)
            # Iterative refinement makes the coefficients far sharper than the inverse. It ends when the
            # correction is mostly rounding error.
            for _ in range(ctx.prec // _LEAST_BITS_PER_STEP):
                guess = solution.mid()
                correction = solve(products - block.times(guess))
                solution = guess + correction
                if len(self.inner) < _SMALLEST_REFINED or not _is_still_gaining(correction, solution):
                    break
            block.columns[j] = products.transpose(), solution
        return block.columns[j]

    def fraction(self, i: int, j: int) -> fmpq:
        if not self.inner:
            return self.moments.gram.entry(i, j)
        if i not in self.position and j in self.position:
            return -self.fraction(j, i)
        gram = self.moments.gram
        if self.exact_gram is not gram:
            self.exact_gram, self.solved = gram, {}
            integers = gram.integers[np.ix_(self.inner, self.inner)]
            self.solver = ShortSolver(self.moments.integers(self.inner, self.inner), integers)
        if i in self.solved and (i in self.position) == (j in self.position):
            i, j = j, i
        if i in self.position:
            entry = self._solve(j)[self.position[i], 0]
        else:
            entry = gram.integers[i, j] - (self.moments.integers([i], self.inner) * self._solve(j))[0, 0]
        return entry * self._factor(gram, i, j)

    def _solve(self, j: int) -> fmpq_mat:
        """Column j of the tableau. One exact solve is a hundred times cheaper than the exact inverse."""
        if j not in self.solved:
            size = len(self.inner)
            # By Hadamard's inequality the determinant is at most the product of the diagonal.
            digits = sum(self.moments.gram.integers[k, k].bit_length() for k in self.inner) * 3 // 10
            limits.FRACTION_DIGITS.check(digits, "exact values", f"a design of {size} columns")
            unit = fmpz_mat(size, 1, [int(k == j) for k in self.inner])
            right = unit if j in self.position else self.moments.integers(self.inner, [j])
            self.solved[j] = self.solver.solve(right)
        return self.solved[j]
