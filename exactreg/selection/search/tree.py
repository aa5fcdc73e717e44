"""Branch and bound on the tree of dropped terms, in floating point, a batch of nodes at a time.

The root is the model with every term. A node's children each drop one of its free columns, and may go on to
drop the weaker ones only, so every subset is reached once. Factors and the parts of interactions cannot go
column by column. They are decided in or out first.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np

from exactreg.selection.search.bounds import LinearBound, for_few_drops, for_many_drops
from exactreg.selection.search.nodes import Array, Nodes

_BATCH_CELLS = 1 << 18
"""About how many entries the matrices of one batch have, so that they stay in the processor's cache."""
_BEAM = 24
_ABOVE_ANY_LOSS = 1e300


class PruningBound(Protocol):
    """Knows the rounding error, and so which computed losses are too large to matter."""

    def cutoffs(self) -> Array:
        """For each number of dropped columns, the computed loss beyond which a model is ruled out."""

    def offer(self, missing: int, dropped: Array, losses: Array) -> None:
        """Take models that lack `missing` columns: their sets of dropped terms, and their losses."""


def _batch_size(width: int) -> int:
    return max(1, _BATCH_CELLS // (width * width + 8))


class DropTree:
    """`interactions` has, for each term of the root, the set of terms that must be dropped with it."""

    def __init__(
        self, root: Nodes, interactions: Mapping[int, int], bound: PruningBound, tell: Callable[[float], None]
    ) -> None:
        self.root, self.interactions, self.bound, self.tell = root, interactions, bound, tell
        self.widths = Counter(root.terms[0].tolist())
        self.queues: list[list[Nodes]] = [[] for _ in range(root.width + 1)]
        """The nodes that wait for a visit, by their width."""
        self.waiting = [0] * (root.width + 1)
        self.done = 0.0
        self._read_cutoffs()

    def search(self) -> None:
        """Offer the bound every model that it cannot rule out. `tell` is called with the share that is
        done.
        """
        self._offer_nodes(self.root)
        self._find_good_models()
        losses = dict(zip(self.widths, self._losses_of_terms(self.root)[0], strict=True))

        # Parts come before their interactions, and strong terms before weak ones.
        ranked = sorted(self.widths, key=lambda term: (-self.interactions[term].bit_count(), -losses[term]))
        parts = [term for term in ranked if self.interactions[term]]
        factors = [term for term in ranked if self.widths[term] > 1 and term not in parts]
        self._decide(self.root, parts + factors)
        self._visit_queued(until_empty=True)

    def _read_cutoffs(self) -> None:
        self.cutoffs = np.minimum(self.bound.cutoffs(), _ABOVE_ANY_LOSS)

    def _offer(self, missing: Array, dropped: Array, losses: Array) -> None:
        hopeful = losses <= self.cutoffs[missing]
        if counts := set(missing[hopeful].tolist()):
            for count in counts:
                chosen = hopeful & (missing == count)
                self.bound.offer(count, dropped[chosen], losses[chosen])
            self._read_cutoffs()

    def _offer_nodes(self, nodes: Nodes) -> None:
        self._offer(nodes.missing, nodes.dropped, nodes.loss)

    def _losses_of_terms(self, nodes: Nodes) -> Array:
        """What each node would lose by dropping each term, or infinity. It orders the work, and no more."""
        places = np.zeros(max(self.widths, default=0) + 1, np.intp)
        places[list(self.widths)] = range(len(self.widths))
        losses = np.full((nodes.size, len(self.widths)), np.inf)
        np.put_along_axis(losses, places[nodes.terms], nodes.single_losses(), axis=1)
        for term in (term for term, width in self.widths.items() if width > 1):
            found = np.argwhere(nodes.terms == term).reshape(-1, self.widths[term], 2)
            rows, columns = found[:, :1, 0], found[:, :, 1]
            block = nodes.inverse[rows[:, :, None], columns[:, :, None], columns[:, None, :]]
            coef = nodes.coef[rows, columns]
            losses[rows[:, 0], places[term]] = (coef * np.linalg.solve(block, coef[:, :, None])[..., 0]).sum(
                1
            )
        return losses

    def _find_good_models(self) -> None:
        """Backward elimination that keeps several models of each size, so that the cutoffs start tight."""
        terms, beam = list(self.widths), min(_BEAM, _batch_size(self.root.width))
        by_missing: list[list[Nodes]] = [[self.root], *([] for _ in range(self.root.width))]
        for batches in filter(None, by_missing):
            nodes = Nodes.joined(batches)
            batches.clear()
            self._offer_nodes(nodes)
            losses = nodes.loss[:, None] + self._losses_of_terms(nodes)
            # For each width of term, the best distinct models, each as a node and the term that it drops.
            chosen: dict[int, dict[int, tuple[int, int]]] = {width: {} for width in self.widths.values()}
            unfilled = len(chosen)
            for position in np.argsort(losses, axis=None)[: np.isfinite(losses).sum()].tolist():
                row, term = position // len(terms), terms[position % len(terms)]
                models, dropped = chosen[self.widths[term]], nodes.dropped[row]
                if len(models) < beam and not self.interactions[term] & ~dropped:
                    models[dropped | 1 << term] = row, term
                    unfilled -= len(models) == beam
                    if not unfilled:
                        break
            for width, models in chosen.items():
                if models:
                    rows, dropping = np.array(list(models.values())).T
                    smaller = nodes
                    for _ in range(width):
                        smaller = smaller.without(
                            rows, np.argmax(smaller.terms[rows] == dropping[:, None], 1)
                        )
                        rows = np.arange(len(rows))
                    by_missing[smaller.missing[0]].append(smaller)

    def _allowances(self, nodes: Nodes) -> tuple[Array, Sequence[LinearBound]]:
        """How much more each node may lose by dropping 1, 2, ... columns, and the bounds that were used.

        An allowance is minus infinity where the bounds show that no such model is within it.
        """
        allowances = self.cutoffs[nodes.missing[:, None] + 1 + np.arange(nodes.width)] - nodes.loss[:, None]
        bounds = for_few_drops(nodes), for_many_drops(nodes)
        for bound in bounds:
            allowances[bound.by_count() > allowances] = -np.inf
        return allowances, bounds

    def _decide(self, nodes: Nodes, terms: Sequence[int]) -> None:
        """Keep or drop each of these terms, depth first. All the nodes have the same free columns."""
        if not terms:
            self._enqueue(nodes)
            self._visit_queued(until_empty=False)
            return
        is_alive = self._allowances(nodes)[0].max(axis=1) >= 0
        self.done += nodes.share[~is_alive].sum()
        self.tell(self.done)
        nodes, term, batch = nodes.take(is_alive), terms[0], _batch_size(nodes.width)
        for start in range(0, nodes.size, batch):
            some = nodes.take(slice(start, start + batch))
            some, of_column = some._replace(share=some.share / 2), some.terms[0].tolist()
            leaving = 1 << term | self.interactions[term]
            with_it = some.keeping_free(np.flatnonzero(some.terms[0] != term))
            without_it = some.without_columns(np.flatnonzero([leaving >> t & 1 for t in of_column]))
            self._offer_nodes(without_it)
            if with_it.width == without_it.width:
                self._decide(Nodes.joined([with_it, without_it]), terms[1:])
            else:
                self._decide(with_it, terms[1:])
                self._decide(without_it, [t for t in terms if not leaving >> t & 1])

    def _enqueue(self, nodes: Nodes) -> None:
        if nodes.width:
            self.queues[nodes.width].append(nodes)
            self.waiting[nodes.width] += nodes.size
        else:
            self.done += nodes.share.sum()

    def _visit_queued(self, *, until_empty: bool) -> None:
        """Children are narrower than parents. Taking the narrowest full queue first bounds the memory."""
        while widths := [width for width, waiting in enumerate(self.waiting) if waiting]:
            full = [width for width in widths if self.waiting[width] >= _batch_size(width)]
            if not full and not until_empty:
                return
            width = full[0] if full else widths[-1]
            queue, batches, taken = self.queues[width], [], 0
            while queue and taken < _batch_size(width):
                batches.append(queue.pop())
                taken += batches[-1].size
            self.waiting[width] -= taken
            self._visit(Nodes.joined(batches))
            self.tell(self.done)

    def _visit(self, nodes: Nodes) -> None:
        """Offer the models that drop one more column, and queue those under which a better one may lie."""
        singles = nodes.single_losses()
        losses = nodes.loss[:, None] + singles
        rows, columns = np.nonzero(losses <= self.cutoffs[nodes.missing + 1, None])
        if len(rows):
            self._offer(nodes.missing[rows] + 1, nodes.dropped_with(rows, columns), losses[rows, columns])
        allowances, bounds = self._allowances(nodes)
        allowances[:, 0] = -np.inf
        # From weak to strong. The child at position j drops that column, and the j before it stay free.
        order = np.argsort(singles * np.maximum(bounds[-1].costs, 0), axis=1)
        rows, positions = _hopeful_children(order, singles, allowances, bounds)
        counts = np.bincount(rows, minlength=nodes.size)
        self.done += nodes.share[counts == 0].sum()
        nodes = nodes._replace(share=nodes.share / np.maximum(counts, 1))
        for position in np.flatnonzero(np.bincount(positions)).tolist():
            parents = rows[positions == position]
            self._enqueue(nodes.children(parents, order[parents, position], order[parents, :position]))


def _hopeful_children(
    order: Array, singles: Array, allowances: Array, bounds: Sequence[LinearBound]
) -> tuple[Array, Array]:
    """The row and the position in `order` of each child that the bounds of its parent cannot rule out."""
    width = order.shape[1]
    flat_order = order + width * np.arange(len(order))[:, None]
    singles = singles.take(flat_order)
    rows, positions = np.nonzero(singles <= np.maximum.accumulate(allowances, axis=1))
    # The models under a child drop its column, and 1, 2, ... of the columns before that.
    is_possible = singles[rows, positions, None] <= allowances[rows, 1:]
    for constant, costs in reversed(bounds):
        costs = costs.take(flat_order[rows])
        own = constant[rows] + costs[np.arange(len(rows)), positions]
        free = np.where(np.arange(width - 1) < positions[:, None], costs[:, :-1], np.inf)
        is_possible &= ~(LinearBound(own, free).by_count() > allowances[rows, 1:])
        is_alive = is_possible.any(axis=1)
        rows, positions, is_possible = rows[is_alive], positions[is_alive], is_possible[is_alive]
    return rows, positions
