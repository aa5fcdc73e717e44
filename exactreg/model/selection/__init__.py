"""Choosing the terms of a model: forward, backward, stepwise, and the best subsets.

On a `Sheet`, `walk(sheet, checked("stepwise", enter="0.10", remove="0.15"))` gives a `Path`: its `steps`
(`action`, `term`, the sheets `before` and `after`, `test`, `tied`, `considered`), the `final` sheet,
`left_out`, `stop`, and the `enter_levels` and `remove_levels` that give the same path.
`rank` searches subsets, and gives a `Ranking`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Unpack

from exactreg.model.sample import DataOptions, load_sample
from exactreg.model.selection.moves import Move, entry, removal
from exactreg.model.selection.path_report import PathSelection
from exactreg.model.selection.results import Selection
from exactreg.model.selection.rules import CRITERIA, METHODS, Count, Level, Rules, checked
from exactreg.model.selection.stepwise import Levels, Path, Step, walk
from exactreg.model.selection.subset_report import SubsetSelection
from exactreg.model.selection.subsets import Ranking, Subset, rank
from exactreg.model.sheet import Sheet

__all__ = [
    "CRITERIA", "METHODS", "Levels", "Move", "Path", "Ranking", "Rules", "Selection", "Step", "Subset",
    "checked", "entry", "rank", "removal", "select", "walk",
]  # fmt: skip


def select(
    data: Any,
    formula: str | None = None,
    *,
    method: str = "stepwise",
    enter: Level | None = None,
    remove: Level | None = None,
    criterion: str | None = None,
    keep: str | Iterable[str] = (),
    best: Count | None = None,
    time_limit: float | None = None,
    **options: Unpack[DataOptions],
) -> Selection:
    """Choose among the terms of a formula.

    >>> select("blood-glucose", enter=0.10, remove=0.15).selected
    ('x2', 'x3', 'x4')
    """
    rules = checked(
        method, enter=enter, remove=remove, criterion=criterion, keep=keep, best=best, time_limit=time_limit
    )
    m = Sheet(load_sample(data, formula, **options))
    return SubsetSelection(rank(m, rules)) if method == "subsets" else PathSelection(walk(m, rules))
