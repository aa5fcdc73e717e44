"""Which columns are combinations of earlier ones: exactly, or but for the rounding of a computed column."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

import numpy as np
from flint import arb, nmod_mat

from exactreg.engine.moments import Moments
from exactreg.engine.tableau import Tableau
from exactreg.readers.cells.column import DOUBLE_NOISE
from exactreg.values.expression import Entry, Expr, sqrt
from exactreg.values.rounding import FIRST_PRECISION, is_zero, precision, to_digits, to_float

_PRIME = 2**61 - 1
ROUNDINGS = 4
"""How many roundings' worth of noise a column that was computed in floats may have gathered."""
_SUBSTANTIAL = 1000
"""A column is in a relation when its part is this many times the noise."""
_SMALLEST_SCREENED = 30
_SUSPECT_PIVOT = 1e-11


class Alias(NamedTuple):
    basis: tuple[int, ...]
    """The earlier columns in the relation."""
    is_exact: bool


class Aliasing:
    """`noise` has the columns that stand as they were saved, with the relative rounding of each.

    Cross-products show whether a relation holds but for that rounding on the whole. Where the rows are at
    hand, `holds_row_by_row` has the last word.
    """

    def __init__(
        self,
        moments: Moments,
        noise: Mapping[int, float],
        holds_row_by_row: Callable[[Mapping[int, float], Mapping[int, float]], bool] | None = None,
        rows: int | None = None,
    ) -> None:
        self._rows = rows
        self.moments, self._holds_row_by_row = moments, holds_row_by_row
        self.noise = noise if any(noise.values()) else {}

    def resolve(self, columns: Sequence[int]) -> tuple[Tableau, dict[int, Alias]]:
        """The tableau swept on the columns that are not aliased, and the relations of those that are."""
        # The inverse is needed anyway, and where it is finite, it proves the rank.
        if not self._suspects(columns) and self._is_clearly_independent(
            whole := Tableau(self.moments, columns)
        ):
            return whole, {}
        exact = [j for j in columns if j not in self.moments.inexact]
        dependent = self._exactly_dependent(exact)
        tableau = Tableau(self.moments, (j for j in columns if j not in dependent))
        if not self.noise and len(exact) == len(columns):
            return tableau, dependent
        rest = [j for j in columns if j not in dependent]
        suspects = self._suspects(rest)
        if not suspects and dependent and self._is_clearly_independent(tableau):
            return tableau, dependent
        tableau, found = self._one_by_one(rest, suspects)
        if any(i in found for alias in dependent.values() for i in alias.basis):
            return self._one_by_one(columns, suspects | set(dependent))
        return tableau, dependent | found

    def _suspects(self, columns: Sequence[int]) -> set[int]:
        """In a wide design, the columns that floats take for dependent. This orders the work and no more."""
        if len(columns) < _SMALLEST_SCREENED or self.moments.is_derived:
            return set()
        cosines = self.moments.cosines(columns)
        suspects: set[int] = set()
        with suppress(np.linalg.LinAlgError):
            if np.linalg.cholesky(cosines).diagonal().min() ** 2 > _SUSPECT_PIVOT:
                return suspects
        factor = np.zeros_like(cosines)
        for k, j in enumerate(columns):
            rest = cosines[k, k:] - factor[:k, k] @ factor[:k, k:]
            if rest[0] > _SUSPECT_PIVOT:
                factor[k, k:] = rest / math.sqrt(rest[0])
            else:
                suspects.add(j)
        return suspects

    def _one_by_one(self, columns: Sequence[int], suspects: set[int]) -> tuple[Tableau, dict[int, Alias]]:
        tableau = Tableau(self.moments, ())
        aliases: dict[int, Alias] = {}
        for is_suspect, run in groupby(columns, suspects.__contains__):
            own = list(run)
            for part in [[j] for j in own] if is_suspect else [own]:
                tableau, found = self._adding(tableau, part)
                aliases |= found
        return tableau, aliases

    def alias_of(self, tableau: Tableau, j: int) -> Alias | None:
        """Column j's relation to the swept columns, if it is aliased with them."""
        if is_zero(Entry(tableau, j, j)):
            return self._relation(tableau, j)
        if j not in self.noise or self._is_clearly_independent(tableau.sweep(j)):
            return None
        return self._noisy_relation(tableau, j)

    def _exactly_dependent(self, columns: Sequence[int]) -> dict[int, Alias]:
        if not columns:
            return {}
        block = self.moments.for_rank(columns)
        # Columns that are independent modulo a prime are independent.
        echelon, rank = nmod_mat(block, _PRIME).rref()
        if rank == block.nrows():
            return {}
        # Once as many columns as rows are independent, all later ones depend on them.
        later = range(rank, block.nrows())
        if (
            rank == self._rows
            and echelon[rank - 1, rank - 1] == 1
            and all(echelon[row, j] != 0 for row in range(rank) for j in later)
        ):
            return dict.fromkeys(columns[rank:], Alias(tuple(sorted(columns[:rank])), True))
        # Columns of a Gram matrix obey just the relations that the data's columns do.
        echelon, _, rank = block.rref()
        absorbed = block.nrows() - len(columns)
        dependent: dict[int, Alias] = {}
        pivots: list[int] = []
        for position, j in enumerate(columns, start=absorbed):
            if (row := absorbed + len(pivots)) < rank and echelon[row, position] != 0:
                pivots.append(j)
            else:
                basis = sorted(
                    i for row, i in enumerate(pivots, start=absorbed) if echelon[row, position] != 0
                )
                dependent[j] = Alias(tuple(basis), True)
        return dependent

    def _is_clearly_independent(self, tableau: Tableau) -> bool:
        """With columns scaled to length 1, no combination is shorter than 1/sqrt(trace of the inverse)."""
        reach = 2 * ROUNDINGS * max(self.noise.values(), default=0)
        with precision(FIRST_PRECISION):
            if not reach:
                return all(tableau.ball(j, j).is_finite() for j in tableau.swept)
            trace = sum((tableau.ball(j, j) * self.moments.raw.ball(j, j) for j in tableau.swept), arb(0))
            return bool(trace.is_finite() and trace * len(tableau.swept) * reach**2 < 1)

    def _adding(self, tableau: Tableau, columns: Sequence[int]) -> tuple[Tableau, dict[int, Alias]]:
        """As if the columns were added one by one, but a run that is clearly independent goes in at once."""
        if len(columns) == 1:
            alias = self.alias_of(tableau, columns[0])
            return (tableau, {columns[0]: alias}) if alias else (tableau.sweep(columns[0]), {})
        if self._is_clearly_independent(larger := tableau.moved_to([*tableau.swept, *columns])):
            return larger, {}
        tableau, aliases = self._adding(tableau, columns[: len(columns) // 2])
        tableau, more = self._adding(tableau, columns[len(columns) // 2 :])
        return tableau, aliases | more

    def _relation(self, tableau: Tableau, j: int) -> Alias:
        return Alias(tuple(i for i in sorted(tableau.swept) if not is_zero(Entry(tableau, i, j))), True)

    def _noisy_relation(self, tableau: Tableau, j: int) -> Alias | None:
        def against_residual(length: Expr) -> float:
            return abs(float(to_digits(length / sqrt(Entry(tableau, j, j)), 3)))

        parts = {j: against_residual(sqrt(Entry(self.moments.raw, j, j)))}
        if parts[j] <= _SUBSTANTIAL:
            return None
        for i in tableau.swept:
            parts[i] = against_residual(Entry(tableau, i, j) * sqrt(Entry(self.moments.raw, i, i)))
        involved = sorted(i for i, part in parts.items() if part > _SUBSTANTIAL)
        if not all(i in self.noise for i in involved) or not any(self.noise[i] for i in involved):
            return None
        # Each column's own rounding when it was stored, and a double's when the sum was computed.
        if ROUNDINGS * math.fsum(parts[i] * (self.noise[i] + DOUBLE_NOISE) for i in involved) < 1:
            return None
        relation = {i: -1.0 if i == j else to_float(Entry(tableau, i, j)) for i in involved}
        if self._holds_row_by_row and not self._holds_row_by_row({j: -1.0} | relation, self.noise):
            return None
        return Alias(tuple(i for i in involved if i != j), False)
