"""Whether a relation among columns holds in every row, but for the rounding that each cell may carry.

A sum over all rows cannot tell: one giant row's rounding would excuse any misfit in the others.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial, reduce

import numpy as np
from flint import arb

from exactreg.engine.aliasing import ROUNDINGS
from exactreg.engine.gram import Gram
from exactreg.engine.moments import Moments
from exactreg.engine.passes.blocks import RowBlock
from exactreg.engine.passes.domains import Enclosing
from exactreg.engine.passes.effects import AbsorbedEffects, combination_less_effects
from exactreg.engine.passes.rows import RowStore
from exactreg.engine.tableau import Tableau
from exactreg.readers.cells.column import DOUBLE_NOISE
from exactreg.values.enclosures import to_balls
from exactreg.values.limbs import Floats, LimbColumn, Mask
from exactreg.values.precision import FIRST_PRECISION, precision
from exactreg.values.scattered import Scattered

_DIGITS_OF_A_DOUBLE = 17
_MOST_DIGITS = 32
_WORST_ROW = 2
"""The multipliers are estimated, so a single row may miss by so many times its allowance."""
_LEAST_ALLOWANCE = 2.0**-110


def _cell_noise(block: RowBlock, j: int, noise: float, *, is_binary: bool) -> tuple[Floats, Mask]:
    """How far saving may have moved each cell, and whether the cell shows that floats computed it."""
    sizes = np.abs(block.doubles(j))
    if is_binary or not noise:
        return ROUNDINGS * noise * sizes, np.full(len(sizes), bool(noise))
    # A column of decimals has the noise of a double and of half a unit in its longest cell's last digit.
    digits = round(-math.log10(max(noise - DOUBLE_NOISE, 5 * 10.0**-_MOST_DIGITS) / 5))
    units = 10.0 ** (np.floor(np.log10(sizes)) + 1 - digits)
    # A cell counts as a saved double if its last digit is about as small as the gap between doubles, or
    # smaller. With more than 17 digits, it must also equal a double to its last digit.
    is_double = units <= 3 * np.spacing(sizes)
    if digits > _DIGITS_OF_A_DOUBLE:
        is_double &= np.abs(to_balls(block.vectors()[j]).low) <= units
    return units / 2, is_double & (sizes > 0)


def _allowances(
    rows: RowStore, block: RowBlock, relation: Mapping[int, float], noise: Mapping[int, float]
) -> Floats:
    saved, size, is_computed = np.zeros(len(block)), np.zeros(len(block)), np.zeros(len(block), np.bool_)
    for j, multiplier in relation.items():
        with np.errstate(all="ignore"):
            moved, shows_floats = _cell_noise(block, j, noise[j], is_binary=rows.is_binary(j))
        saved += abs(multiplier) * moved
        size += abs(multiplier) * np.abs(block.doubles(j))
        is_computed |= shows_floats
    allowances: Floats = saved + size * np.where(is_computed, ROUNDINGS * DOUBLE_NOISE, _LEAST_ALLOWANCE)
    # A row of zeros obeys any relation, whatever it is allowed.
    return np.where(allowances > 0, allowances, allowances.max() or 1)


def _holds(
    rows: RowStore, misfit: Callable[[RowBlock], LimbColumn], allowances: Callable[[RowBlock], Floats]
) -> bool:
    count, squares = 0, 0.0
    for block in rows.blocks():
        ratios = np.abs(to_balls(misfit(block)).high) / allowances(block)
        if not ratios.max() <= _WORST_ROW:
            return False
        count, squares = count + len(block), squares + float(ratios @ ratios)
    return squares <= count


def holds_row_by_row(
    rows: RowStore, effects: AbsorbedEffects | None, relation: Mapping[int, float], noise: Mapping[int, float]
) -> bool:
    """`relation` has rough multipliers of columns whose sum is near zero, with the suspected column first."""
    columns, own = list(relation), partial(_allowances, rows, relation=relation, noise=noise)
    with precision(4 * FIRST_PRECISION), np.errstate(all="ignore"):
        if effects is None:
            tableau = Tableau(_weighted_by_allowance(rows, columns, own), range(1, len(columns)))
            multipliers = [arb(-1), *(arb(tableau.exact(i, 0)) for i in range(1, len(columns)))]
        else:
            tableau = Tableau(effects.within, columns[1:])
            multipliers = [arb(-1), *(tableau.ball(i, columns[0]) for i in columns[1:])]
        misfit = combination_less_effects(dict(zip(columns, multipliers, strict=True)), effects, Enclosing())
        return _holds(rows, misfit, own if effects is None else _with_group_means(rows, effects, own))


def _weighted_by_allowance(
    rows: RowStore, columns: list[int], allowances: Callable[[RowBlock], Floats]
) -> Moments:
    """So that the rounding of large rows does not move the multipliers by more than small rows allow."""

    def weighted(block: RowBlock) -> Gram:
        exponents = -2 * np.frexp(allowances(block))[1]
        weights = Scattered.from_exponents(LimbColumn(np.ones((1, len(block)))), exponents, 2).vector()
        return Gram.of([block.vectors()[j] for j in columns], weights)

    return Moments(reduce(Gram.__add__, map(weighted, rows.blocks())))


def _with_group_means(
    rows: RowStore, effects: AbsorbedEffects, allowances: Callable[[RowBlock], Floats]
) -> Callable[[RowBlock], Floats]:
    """A fitted effect carries the mean rounding of its group into each of the group's rows."""
    sums = {factor: np.zeros(rows.level_count(factor)) for factor in effects.factors}
    for block in rows.blocks():
        own = allowances(block)
        for factor, total in sums.items():
            np.add.at(total, block.codes[factor], own)
    means = {factor: total / rows.group_sizes(factor) for factor, total in sums.items()}
    return lambda block: sum((mean[block.codes[factor]] for factor, mean in means.items()), allowances(block))
