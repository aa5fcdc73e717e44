"""The bias-reduced clustered covariance CR2 (Bell and McCaffrey, 2002), which is estimatr's default.

Each cluster's residuals are multiplied by (I - H)^(-1/2), where H is its block of the hat matrix. That block
may be large. With C = LL' and S = L'X'XL over the cluster's rows, the same score comes from the small matrix
(I - S)^(-1/2), since X' f(XCX') = f(X'XC) X' for any power series f.
"""

from __future__ import annotations

from itertools import combinations_with_replacement
from typing import Any

from flint import arb, arb_mat, ctx

from exactreg.engine.passes.domains import Enclosing, NotExact, TooCoarse
from exactreg.engine.passes.groups import GroupSums
from exactreg.errors import Undefined
from exactreg.model.scores import Scores
from exactreg.phrases import say
from exactreg.values.enclosures import to_arbs
from exactreg.values.expression import Entry

_MOST_STEPS = 30
"""Enough for an eigenvalue of I - S as small as 1e-7. A smaller one is taken for zero."""


def _cholesky(matrix: list[list[arb]]) -> arb_mat:
    size = len(matrix)
    lower = arb_mat(size, size)
    for j in range(size):
        for i in range(j, size):
            rest = matrix[i][j] - sum(lower[i, k] * lower[j, k] for k in range(j))
            lower[i, j] = rest.sqrt() if i == j else rest / lower[j, j]
    return lower


def _norm(matrix: arb_mat) -> arb:
    return sum((entry.abs_upper() ** 2 for entry in matrix.entries()), arb(0)).sqrt().abs_upper()


def _over_root(matrix: arb_mat, vector: arb_mat, identity: arb_mat) -> arb_mat:
    """B^(-1/2) v for a symmetric B with eigenvalues in (0, 1], by the Newton-Schulz iteration.

    Each step leaves B^(-1/2) v as it is and takes B towards I. At a distance d below 1/2, v is then off by
    at most d |v|.
    """
    for _ in range(_MOST_STEPS + int(ctx.prec).bit_length()):
        gap = identity - matrix
        distance = _norm(gap)
        if not distance < 10 * identity.nrows():
            raise TooCoarse
        if distance < 0.5 and not 4 * _norm(gap.mid()) > distance + arb(2) ** -ctx.prec:
            error = arb(0, distance * _norm(vector))
            return vector + arb_mat([[error]] * vector.nrows())
        step = identity + gap / 2
        matrix, vector = step * matrix * step, step * vector
    raise Undefined(say("a cluster's own rows decide a coefficient, so CR2 is not computed"))


def bias_reduced_sandwich(scores: Scores, column: str) -> Any:
    domain, rows, sample = scores.domain, scores.rows, scores.sample
    if sample.weights or sample.frequencies or sample.formula.effects or sample.formula.endogenous:
        raise Undefined(say("CR2 is computed only for ordinary least squares without weights"))
    if not isinstance(domain, Enclosing):
        raise NotExact
    size, by = len(scores.columns), (column,)
    # The position after the last column stands for the residuals.
    sums = {
        pair: GroupSums(rows.level_count(by), rows.largest_group(by))
        for pair in combinations_with_replacement(range(size + 1), 2)
    }
    for block in rows.blocks():
        groups, cells = block.groups(by), [*scores.basis(block), scores.residuals(block)]
        for (i, j), total in sums.items():
            total.add(groups, domain.multiply(cells[i], cells[j]))
    totals = {pair: to_arbs(total.total()) for pair, total in sums.items()}
    tableau = scores.estimator.tableau
    lower = _cholesky([[domain.number(Entry(tableau, i, j)) for j in scores.columns] for i in scores.columns])
    identity = arb_mat([[int(i == j) for j in range(size)] for i in range(size)])
    meat = arb_mat(size, size)
    for g in range(rows.level_count(by)):
        products = arb_mat([[totals[min(i, j), max(i, j)][g] for j in range(size)] for i in range(size)])
        score = lower.transpose() * arb_mat([[totals[i, size][g]] for i in range(size)])
        reduced = _over_root(identity - lower.transpose() * products * lower, score, identity)
        meat += reduced * reduced.transpose()
    return lower * meat * lower.transpose()
