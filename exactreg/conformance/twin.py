"""The float engine's model of the same rows as an exact one.

It is handed each variable of the formula, as the nearest doubles or as levels, and makes its own columns.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from exactreg.design.columns import Design
from exactreg.design.formula import Formula, Variable, column_variable, term_label
from exactreg.engine.passes.blocks import RowBlock
from exactreg.floating import FloatData, FloatModel
from exactreg.floating.design import Columns, Factor, FloatDesign
from exactreg.model.covariances import Heteroskedastic, NeweyWest
from exactreg.model.sample import Sample
from exactreg.readers.cells.column import Labels
from exactreg.statistics.evaluator import Evaluator


def float_twin(m: Evaluator) -> FloatModel:
    """The model of the whole formula, so that `twin[name]` answers to what `resolve(m, text)` gives.

    `twin.restricted(m.terms)` is `m` itself. Raises `Undefined` when the sample has no rows.
    """
    sample, covariance = m.full.sample, m.covariance
    formula, blocks = sample.formula, list(sample.rows.blocks())
    weighting = {"weights": sample.weights, "frequencies": sample.frequencies}
    numbers = _numeric_variables(sample, blocks, [column_variable(x) for x in weighting.values() if x])
    variables: dict[str, Columns | Factor] = dict(numbers)
    for factor, levels in sample.rows.design.levels.items():
        variables[factor.label] = _factor(factor, levels, blocks)

    def codes(grouping: tuple[str, ...]) -> Any:
        return np.concatenate([block.codes[grouping] for block in blocks])

    terms = {term_label(term): [v.label for v in term] for term in (*formula.terms, *formula.instruments)}
    response = formula.response.label
    of_rows: dict[str, Any] = {field: numbers[x][x] for field, x in weighting.items() if x}
    with np.errstate(all="ignore"):
        data = FloatData.from_design(
            FloatDesign(variables, terms),
            (response, numbers[response][response]),
            list(map(term_label, formula.terms)),
            intercept=formula.intercept,
            endogenous=list(map(term_label, formula.endogenous)),
            instruments=list(map(term_label, formula.instruments)),
            numbers=np.concatenate([block.numbers for block in blocks]),
            effects=[codes(factor) for factor in formula.effects],
            clusters=[codes((column,)) for column in getattr(covariance, "columns", ())],
            **of_rows,
        )
    return FloatModel(
        data,
        covariance.kind if isinstance(covariance, Heteroskedastic) else None,
        hac=covariance.lags if isinstance(covariance, NeweyWest) else None,
    )


def _numeric_variables(sample: Sample, blocks: list[RowBlock], extra: list[Variable]) -> dict[str, Columns]:
    """The values of the numeric variables, from a design in which each is a term by itself."""
    assert sample.source is not None
    response, *others = dict.fromkeys([*sample.formula.variables, *extra])
    alone = Formula(response, tuple((v,) for v in others if v not in sample.factors), intercept=True)
    design = Design(alone, sample.source.sums.schema)
    layout = design.layout
    blocks = [replace(block, design=design, scratch={}, _vectors={}) for block in blocks]
    return {
        variable: {x: np.concatenate([block.doubles(layout.index[x]) for block in blocks]) for x in columns}
        for variable, columns in {**layout.terms, layout.response: (layout.response,)}.items()
    }


def _factor(variable: Variable, levels: list[str], blocks: list[RowBlock]) -> Factor:
    position = {level: code for code, level in enumerate(levels)}
    parts = []
    for block in blocks:
        cells = block.batch.columns[variable.key]
        assert isinstance(cells, Labels)
        parts.append(np.array([position.get(level, -1) for level in cells.levels])[cells.codes])
    return Factor(np.concatenate(parts), levels)
