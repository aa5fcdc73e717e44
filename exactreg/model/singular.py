"""Proving that a sandwich is singular, without computing it in fractions.

The sandwich C M C sends u to zero just when M sends C u to zero, and so when u is X'WX times a vector on
which every score is zero. Such vectors come from groups of one row, from groups in which the response is
constant, and from dummies that lie within one cluster. Their entries are short, so they are quickly found.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from exactreg.engine.gram import Gram
from exactreg.engine.passes.domains import Fractions
from exactreg.model.covariances import Clustered
from exactreg.model.fit import Fit
from exactreg.model.scores import Scores
from exactreg.values.limbs import LimbColumn

_MOST_ROWS = 1 << 20
"""Past so many rows, enclosures at a higher precision are tried before any fraction."""


def _rows_with_residuals(scores: Scores) -> fmpq_mat:
    """The cross-products of the rows whose residual is not zero."""

    def parts() -> Iterator[Gram]:
        for block in scores.rows.blocks():
            is_used = LimbColumn(scores.residuals(block).astype(np.bool_).astype(np.float64)[None])
            yield Gram.of([block.vectors()[j] for j in scores.columns], is_used)

    gram, positions = reduce(Gram.__add__, parts()), range(len(scores.columns))
    return _scaled(gram.block(positions, positions), gram.scales)


def _scaled(integers: fmpz_mat, scales: Sequence[fmpq]) -> fmpq_mat:
    """With each column times its scale."""
    diagonal = fmpq_mat(len(scales), len(scales))
    for k, scale in enumerate(scales):
        diagonal[k, k] = scale
    return fmpq_mat(integers) * diagonal


class NullSpace:
    """The combinations of the coefficients that are proven to have a variance of zero. There may be more."""

    def __init__(self, fit: Fit) -> None:
        self.columns = sorted(fit.tableau.swept)
        self._vectors: list[list[fmpq]] = []
        sample, covariance = fit.sample, fit.covariance
        is_exact = sample.known_moments.is_exact([*self.columns, fit.layout.index[fit.layout.response]])
        is_small = sample.n <= _MOST_ROWS
        if sample.effects or fit.endogenous or covariance.may_be_indefinite or not (is_exact and is_small):
            return
        scores = Scores(sample, fit.estimator, Fractions(sample.n))
        if isinstance(covariance, Clustered):
            (totals,) = scores.by_cluster([covariance.columns])
            annihilated = fmpq_mat(np.transpose(totals).tolist())
        else:
            annihilated = _rows_with_residuals(scores)
        basis, nullity = annihilated.numer_denom()[0].nullspace()
        if nullity:
            gram = sample.known_moments.gram
            scales = [gram.scales[j] for j in self.columns]
            vectors = fmpq_mat([own[:nullity] for own in basis.tolist()])
            products = _scaled(gram.block(self.columns, self.columns), scales) * vectors
            images = products.transpose().numer_denom()[0]
            self._vectors = _scaled(images, scales).rref()[0].tolist()
        # In reduced echelon form, a vector with one entry is the one way to hold a single coefficient.
        supports = [[j for j, entry in zip(self.columns, own, strict=True) if entry] for own in self._vectors]
        self._single = {support[0] for support in supports if len(support) == 1}

    def holds(self, column: int) -> bool:
        """Whether the variance of this column's coefficient is proven to be zero."""
        return bool(self._vectors) and column in self._single

    def meets(self, combinations: Sequence[Mapping[int, fmpq]]) -> bool:
        """Whether some sum of these independent combinations has a variance of zero."""
        if not self._vectors:
            return False
        rows = [[own.get(j, 0) for j in self.columns] for own in combinations] + self._vectors
        return bool(fmpq_mat(rows).rank() < len(rows))
