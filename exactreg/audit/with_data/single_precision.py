"""The same data as a program holds it that stores each number as a float32, new columns too."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from exactreg.design.arithmetic import evaluate
from exactreg.design.batches import ReadOptions, read_chunk
from exactreg.design.expressions import Node, column_node
from exactreg.design.formula import Formula, Variable, parse_formula
from exactreg.errors import InputError
from exactreg.model.sample import Sample, read_sample
from exactreg.readers.cells.column import Labels
from exactreg.readers.table import Chunk, DataSource, Piece
from exactreg.values.enclosures import to_balls
from exactreg.values.rounding import FIRST_PRECISION

_MOST_ROWS = 200_000


class _SinglePrecisionTable(DataSource):
    """`made` are the defined columns that it holds as columns of its own."""

    def __init__(self, table: DataSource, request: ReadOptions, made: dict[str, Node]) -> None:
        self.table, self.request, self.made = table, request, made
        self.label, self.names = table.label, [*table.names, *made]

    def pieces(self, columns: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Piece]:
        made = [name for name in columns if name in self.made]
        needed = [*columns, *(column for name in made for column in self.made[name].columns())]
        for piece in self.table.pieces([name for name in dict.fromkeys(needed) if name not in made], as_text):
            yield Piece(partial(self._load, piece, made, as_text), piece.share)

    def _load(self, piece: Piece, made: list[str], as_text: Collection[str]) -> Chunk:
        chunk = piece.load()
        stored = {
            name: self._stored(column_node(name), chunk) for name in chunk.columns if name not in as_text
        }
        chunk = replace(
            chunk, columns=chunk.columns | {x: own for x, own in stored.items() if own is not None}
        )
        new = {name: self._stored(self.made[name], chunk, floats="binary") for name in made}
        return replace(chunk, columns=chunk.columns | new)

    def _stored(self, node: Node, chunk: Chunk, **options: Any) -> Any:
        """The column's numbers as float32, or None for a column of text."""
        formula = Formula(Variable(node.text, node), (), True)
        batch = read_chunk(chunk, ReadOptions(formula, na=self.request.na, **options), {}).batch
        if node.kind == "column" and any(isinstance(cells, Labels) for cells in batch.columns.values()):
            return None
        column = np.full(chunk.size, np.nan)
        if len(batch):
            doubles = to_balls(evaluate(node, batch, FIRST_PRECISION)).high
            # Whole numbers are stored as integers, which lose nothing.
            with np.errstate(over="ignore"):
                column[np.asarray(batch.rows, np.intp)] = (
                    doubles.astype(np.float32) if (doubles % 1).any() else doubles
                )
        return column


def in_single_precision(sample: Sample) -> Sample | None:
    """None where the rows are not at hand, or do not fit the range of a float32."""
    if sample.source is None or sample.n > _MOST_ROWS:
        return None
    request = sample.source.request
    try:
        formula = parse_formula(str(request.formula)) if request.definitions else request.formula
        factors = {variable.column for variable in formula.variables if variable.as_factor}
        made = {
            name: node
            for name, node in request.definitions
            if name not in (*factors, *request.group_columns)
            and not (node.is_logical or node.kind == "column")
        }
        others = tuple((name, node) for name, node in request.definitions if name not in made)
        return read_sample(
            _SinglePrecisionTable(sample.source.table, request, made),
            replace(request, formula=formula, floats="binary", definitions=others, all_rows=True),
        )
    except (InputError, OverflowError):
        return None
