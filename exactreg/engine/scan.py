"""One pass over a table: its cross-products, on all cores, in memory that does not grow with the rows.

Whether a column is typed or binary, and which levels a factor has, is a fact of the whole table. Each
chunk works from what it sees and what is known so far, and says what it assumed. If the assumptions
turn out to differ, a second pass runs with the facts.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import mul
from typing import Protocol

import numpy as np
from flint import fmpq

from exactreg import limits
from exactreg.design.batches import ReadOptions, read_chunk
from exactreg.design.centring import centring_key
from exactreg.design.columns import Design
from exactreg.design.complete_rows import Batch
from exactreg.design.expressions import Key, Node, power_node
from exactreg.design.formula import Formula, Grouping, Variable
from exactreg.design.schema import (
    NOTHING_KNOWN,
    Centring,
    ColumnInfo,
    Constant,
    NumbersAndWords,
    Schema,
    merge_schemas,
)
from exactreg.design.summary_rows import ChunkSummary, SummaryRowCheck
from exactreg.engine.gram import Gram, cross_products
from exactreg.engine.moments import Moments
from exactreg.engine.numbering import GroupNumbering
from exactreg.engine.seen import SeenChunks
from exactreg.engine.tableau import Tableau
from exactreg.engine.threads import on_all_cores
from exactreg.errors import InputError, quoted
from exactreg.readers.table import DataSource, Piece
from exactreg.values.expression import Entry, Expr
from exactreg.values.limbs import LimbColumn, TooWide
from exactreg.values.precision import FIRST_PRECISION, lock_released
from exactreg.values.rounding import is_zero

_MOST_PASSES = 3
"""Words that were taken as missing may turn out to be levels, and their rows may then bring more levels."""

progress: ContextVar[Callable[[float], None] | None] = ContextVar("progress", default=None)
"""If set, it is told what part of a long job is done, from 0 to 1."""


@dataclass
class Sums:
    """What some rows add up to."""

    schema: Schema
    gram: Gram | None = None
    """None when there is no complete row, or when the parts were built on different assumptions."""
    assumed: frozenset[object] | None = None
    n: int = 0
    incomplete: int = 0
    weightless: int = 0
    excluded: int = 0
    """How many rows `--where` left out."""
    dropped_words: frozenset[Key] = frozenset()
    seen: SeenChunks = field(default_factory=SeenChunks)
    numbering: GroupNumbering | None = None
    """The groups and their sizes, if this pass counted them. A sum of two passes has none."""

    def __add__(self, other: Sums) -> Sums:
        if not self.n or not other.n:
            gram, assumed = (self.gram, self.assumed) if self.n else (other.gram, other.assumed)
        elif self.gram and other.gram and self.assumed == other.assumed:
            gram, assumed = self.gram + other.gram, self.assumed
        else:
            gram = assumed = None
        return Sums(
            merge_schemas(self.schema, other.schema),
            gram,
            assumed,
            self.n + other.n,
            self.incomplete + other.incomplete,
            self.weightless + other.weightless,
            self.excluded + other.excluded,
            self.dropped_words | other.dropped_words,
            self.seen + other.seen,
        )

    @property
    def is_settled(self) -> bool:
        """Whether every chunk was read as it would be with all that is known now."""
        for key in self.dropped_words:
            if self.schema.get(key, NOTHING_KNOWN).takes_any_word(key):
                return False
        return not self.n or self.assumed == _assumptions(self.schema)


def _assumptions(schema: Schema) -> frozenset[object]:
    return frozenset(
        [(key, x.binary, x.levels, x.orders) for key, x in schema.items() if x.binary or x.levels]
    )


def row_weights(batch: Batch, request: ReadOptions) -> LimbColumn | None:
    if not (request.weights or request.frequencies):
        return None
    return reduce(mul, [batch.numbers(name) for name in (request.weights, request.frequencies) if name])


def _count(batch: Batch, request: ReadOptions) -> int:
    if not request.frequencies:
        return len(batch)
    counts = batch.numbers(request.frequencies)
    if counts.scale.q != 1:
        broken = np.flatnonzero(counts.integers() % int(counts.scale.q))
        if len(broken):
            cause = f"column {quoted(request.frequencies)} is not a whole number. Did you mean --weights?"
            raise batch.refusal(broken[0], cause)
    return int((counts.scale * cross_products([counts], [LimbColumn.constant(fmpq(1), len(batch))])[0, 0]).p)


def _measure(
    piece: Piece, request: ReadOptions, known: Schema, bits: int, *, schema_only: bool
) -> tuple[Sums, ChunkSummary | None]:
    chunk = piece.load()
    if not chunk.size:
        return Sums(known), None
    reading = read_chunk(chunk, request, known, summarise=True)
    batch, schema = reading.batch, merge_schemas(known, reading.schema)
    seen = SeenChunks.of(batch, chunk.size, is_needed_again=bool(request.groupings) or request.keeps_rows)
    n = _count(batch, request) if len(batch) else 0
    gram = _cross_products(batch, request, schema, bits) if n and not schema_only else None
    assumed = _assumptions(schema) if gram else None
    left_out = reading.incomplete, reading.weightless, reading.excluded
    return Sums(schema, gram, assumed, n, *left_out, frozenset(reading.dropped_words), seen), reading.summary


def _cross_products(batch: Batch, request: ReadOptions, schema: Schema, bits: int) -> Gram:
    design = Design(request.formula, schema)
    parts = (part for group in batch.by_magnitude() for part in design.slices(group))
    try:
        return reduce(
            Gram.__add__, (Gram.of(design.vectors(x, bits), row_weights(x, request)) for x in parts)
        )
    except TooWide:
        if bits > FIRST_PRECISION:
            raise
        raise limits.COLUMN_DIGITS.refusal("weights", request.weights) from None


class _GroupCensus:
    """Counts the groups of a table that is too large to keep, which spares reading it once more."""

    def __init__(self, groupings: Sequence[Grouping]) -> None:
        self._numbering, self._is_complete = GroupNumbering(groupings), True
        self._waiting: list[Batch] = []

    def add(self, chunk: SeenChunks, *, are_all_kept: bool) -> None:
        self._is_complete &= not chunk.fingerprints
        self._waiting += [batch for batch, _ in chunk.kept]
        while self._waiting and not are_all_kept:
            self._numbering.tally(self._waiting.pop(0))

    def numbering(self) -> GroupNumbering | None:
        return self._numbering if self._is_complete and not self._waiting else None


class Runner(Protocol):
    def __call__(self, table: DataSource, request: ReadOptions, known: Schema, bits: int) -> Sums: ...


def run_here(
    table: DataSource, request: ReadOptions, known: Schema, bits: int, *, threads: bool = True
) -> Sums:
    total: Sums | None = None
    done, tell, check = 0.0, progress.get(), SummaryRowCheck()
    # A cluster's worker sees just a part of the table, and has no use for a count of its groups.
    census = _GroupCensus(request.groupings) if request.groupings and threads else None

    def measure(piece: Piece) -> tuple[Sums, ChunkSummary | None, float]:
        so_far = total  # Another thread may replace it meanwhile.
        schema, is_settled = (so_far.schema, so_far.is_settled) if so_far else (known, True)
        return *_measure(piece, request, schema, bits, schema_only=not is_settled), piece.share

    # At a higher precision the work is done under FLINT's lock, so further threads would only wait.
    pieces, is_parallel = request.pieces(table), threads and bits == FIRST_PRECISION
    with closing(on_all_cores(measure, pieces) if is_parallel else (measure(x) for x in pieces)) as results:
        for sums, summary, share in results:
            total = total + sums if total else sums
            if census:
                census.add(sums.seen, are_all_kept=bool(total.seen.kept))
            if summary:
                check.add(summary)
            if tell:
                tell(done := done + share)
    check.finish()
    if total and census:
        total.numbering = census.numbering()
    return total or Sums(known)


def scan(
    table: DataSource,
    request: ReadOptions,
    run: Runner = run_here,
    known: Schema | None = None,
    bits: int = FIRST_PRECISION,
) -> Sums:
    known = known or {}
    for column, degree in request.centred.items():
        if centring_key(column) not in known:
            centring = _centring(table, request, run, known, column, degree)
            known = {**known, centring_key(column): ColumnInfo(has_numbers=True, centring=centring)}
    try:
        sums = run(table, request, known, bits)
        passes = 1
        while not sums.is_settled:
            if (passes := passes + 1) > _MOST_PASSES:
                raise changed(table)
            sums = run(table, request, sums.schema, bits)
    except NumbersAndWords as mixed:
        # Knowing that the column is numeric, a pass stops at its first word and names the place.
        run(table, request, {**known, mixed.key: ColumnInfo(has_numbers=True)}, bits)
        raise InputError(
            f"{table.label}: column {quoted(mixed.key[0])} is numeric in one part of the data and "
            "categorical in another. Give it one type, or write C(...) around it."
        ) from None
    for info in sums.schema.values():
        if info.date_refusal:
            raise InputError(info.date_refusal)
    return sums


def _centring(
    table: DataSource, request: ReadOptions, run: Runner, known: Schema, column: Node, degree: int
) -> Centring:
    """From a pass of its own. As in R, every row in which this column has a value counts."""
    powers = [power_node(column, k) for k in range(1, degree + 1)]
    *lower, highest = (Variable(power.text, power) for power in powers)
    formula = Formula(highest, tuple((variable,) for variable in lower), intercept=True)
    own = replace(request, formula=formula, weights=None, clusters=(), rows_of=None, all_rows=True)
    sums = scan(table, own, run, known)
    if sums.gram is None:
        raise InputError(f"{table.label} has no row to fit: {quoted(column.text)} is missing in all of them.")
    moments = Moments(sums.gram, partial(_sharper_gram, table, own, sums.schema))
    coefficients, sums_of_squares = [], []
    for k in range(1, degree + 1):
        tableau = Tableau(moments, range(k))
        coefficients.append(tuple(_settled(Entry(tableau, i, k)) for i in range(k)))
        sums_of_squares.append(residual := Entry(tableau, k, k))
        if degree > 1 and is_zero(residual):
            raise InputError(
                f"formula: a polynomial of degree {degree} needs {degree + 1} different values, "
                f"and {quoted(column.text)} has {k}."
            )
    variance = _settled(sums_of_squares[0] / max(sums.n - 1, 1))
    return Centring(variance, tuple(coefficients), tuple(map(_settled, sums_of_squares)))


def _settled(value: Expr) -> Constant:
    """Its fraction, if it has one. The mean of a logarithm has none, and is enclosed as sharply as needed."""
    return exact if isinstance(exact := value.exact(), fmpq) else value


def _sharper_gram(table: DataSource, request: ReadOptions, known: Schema, bits: int) -> Gram:
    with lock_released():
        gram = scan(table, request, run_here, known, bits).gram
    if gram is None:
        raise changed(table)
    return gram


def changed(table: DataSource) -> InputError:
    return InputError(f"{table.label} has changed since it was first read. Fit the model again.")
