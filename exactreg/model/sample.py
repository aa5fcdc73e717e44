"""Everything that is known of the data once it has been read."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING

from exactreg import limits
from exactreg.design.batches import ReadOptions
from exactreg.design.columns import Design, Layout, contrasted_factors
from exactreg.design.formula import Formula, Term, Variable, column_variable, term_label
from exactreg.engine.aliasing import Aliasing
from exactreg.engine.gram import Gram
from exactreg.engine.moments import Moments
from exactreg.engine.scan import Runner, Sums, changed, row_weights, run_here, scan
from exactreg.errors import InputError, Undefined, listed, quoted
from exactreg.phrases import say
from exactreg.readers.table import DataSource
from exactreg.values.precision import computed_once, lock_released

if TYPE_CHECKING:
    from exactreg.engine.passes.effects import AbsorbedEffects
    from exactreg.engine.passes.rows import RowStore


@dataclass(eq=False)
class Source:
    """Where the rows are, for whatever needs them again."""

    table: DataSource
    request: ReadOptions
    sums: Sums
    design: Design
    run: Runner

    @cached_property
    def rows(self) -> RowStore:
        from exactreg.engine.passes.rows import RowStore

        rows = RowStore(self.table, self.request, self.sums, self.design)
        return rows if self.request.keep_singletons else rows.without_singletons()

    def depth(self) -> int:
        return self.rows.depth()


@dataclass(eq=False)
class Sample:
    layout: Layout
    formula: Formula
    moments: Moments | None = None
    """None when just the formula is known."""
    n: int = 0
    label: str = ""
    incomplete: int = 0
    weightless: int = 0
    weights: str | None = None
    frequencies: str | None = None
    binary: tuple[str, ...] = ()
    noise: dict[int, float] = field(default_factory=dict)
    source: Source | None = None
    """None for a summary file."""
    effects: AbsorbedEffects | None = None
    _recoded: dict[tuple[str, ...], Sample] = field(default_factory=dict, repr=False, compare=False)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in self.__dict__.items() if name != "aliasing"}

    @computed_once
    def aliasing(self) -> Aliasing:
        """Its cross-products are those that a fit solves: within any absorbed effects."""
        moments = self.effects.within if self.effects else self.known_moments
        # It must not refer to the sample, or the rows that are kept would wait for the garbage collector.
        by_row = partial(_holds_row_by_row, self.source, self.effects) if self.source else None
        return Aliasing(moments, self.noise, by_row, None if self.effects else self.n)

    @property
    def known_moments(self) -> Moments:
        if self.moments is None:
            raise Undefined(say("there is no data"))
        return self.moments

    @property
    def rows(self) -> RowStore:
        if self.source is None:
            raise Undefined(say("it needs the rows, and there is just a summary of them"))
        return self.source.rows

    @property
    def clusters(self) -> tuple[str, ...]:
        return self.source.request.clusters if self.source else ()

    @cached_property
    def factors(self) -> frozenset[Variable]:
        if self.source:
            return frozenset(self.source.design.levels)
        return frozenset(
            variable
            for term, columns in zip(self.formula.terms, self.layout.terms.values(), strict=True)
            for variable in term
            if f":{variable.label}=" in f":{columns[0]}"
        )

    def contrasts(self, formula: Formula) -> dict[str, Term]:
        """By the label of each term of a formula, the factors that lose their base level in it."""
        exogenous = [term for term in formula.terms if term not in formula.endogenous]
        found: dict[str, Term] = {}
        for terms in ([*exogenous, *formula.instruments], formula.terms):
            contrasted = contrasted_factors(terms, self.factors, intercept=formula.intercept)
            found.update(zip(map(term_label, terms), contrasted, strict=True))
        return found

    @cached_property
    def _own_contrasts(self) -> dict[str, Term]:
        return self.contrasts(self.formula)

    def keeps_coding(self, terms: Collection[str]) -> bool:
        """Whether the formula with just these terms codes its factors as the whole one does."""
        if not self.factors:
            return True
        return self.contrasts(self.formula.keeping(terms)).items() <= self._own_contrasts.items()

    def coded_for(self, terms: tuple[str, ...]) -> Sample:
        """The same rows, with the columns that the formula with just these terms has.

        In `y ~ x + x:g` the interaction has no column for the base level, and in `y ~ x:g` it has one.
        """
        if self.moments is None or self.keeps_coding(terms):
            return self
        formula = self.formula.keeping(terms)
        if self.source is None:
            raise InputError(
                f"{self.label}: {quoted(formula, 200)} codes a factor otherwise than was saved. "
                "Fit it on the rows themselves."
            )
        if terms not in self._recoded:
            source = self.source
            request = replace(source.request, formula=formula, rows_of=source.request.rows_of or self.formula)
            with lock_released():
                recoded = read_sample(source.table, request, source.run, self.label)
            if not (recoded.source and recoded.source.sums.seen.is_like(source.sums.seen)):
                raise changed(source.table)
            self._recoded[terms] = recoded
        return self._recoded[terms]

    def first_stage(self, column: str) -> Sample:
        """With an endogenous column as the response, and the instruments as further terms."""
        layout, formula = self.layout, self.formula
        terms = {term: own for term, own in layout.terms.items() if term not in layout.endogenous}
        exogenous = tuple(term for term in formula.terms if term not in formula.endogenous)
        return replace(
            self,
            layout=Layout(column, terms | dict(layout.instruments), layout.intercept, order=layout.labels),
            formula=Formula(
                column_variable(column), exogenous + formula.instruments, formula.intercept, formula.effects
            ),
            _recoded={},
        )


def _holds_row_by_row(
    source: Source, effects: AbsorbedEffects | None, relation: Mapping[int, float], noise: Mapping[int, float]
) -> bool:
    from exactreg.engine.passes.noise import holds_row_by_row

    return holds_row_by_row(source.rows, effects, relation, noise)


def outline(response: str, terms: list[str], *, intercept: bool = True) -> Sample:
    """A sample of which nothing is known but its names."""
    formula = Formula(column_variable(response), tuple((column_variable(term),) for term in terms), intercept)
    return Sample(Layout(response, {term: (term,) for term in terms}, intercept), formula)


def no_formula(label: str, names: list[str]) -> InputError:
    sources = [column_variable(name).source for name in names] or ["y"]
    example = f"{sources[-1]} ~ {' + '.join(sources[:-1][:3]) or '1'}"
    return InputError(
        f"{label} needs a formula, such as {quoted(example, 200)}. Its columns are: {listed(names)}."
    )


def read_sample(
    table: DataSource, request: ReadOptions, run: Runner = run_here, label: str | None = None
) -> Sample:
    sums = scan(table, request, run)
    if sums.gram is None:
        empty = [quoted(name) for (name, _), seen in sums.schema.items() if seen.is_empty]
        cause = (
            "no row meets --where" if sums.excluded and not (sums.incomplete or sums.weightless)
            else "every weight is zero" if sums.weightless
            else f"column {empty[0]} is empty" if empty
            else "each has a missing cell in some column of the formula" if sums.incomplete
            else "it is empty"
        )  # fmt: skip
        raise InputError(f"{table.label} has no row to fit: {cause}.")
    limits.DEGREES_OF_FREEDOM.check(sums.n, table.label, f"the sum of {request.frequencies}")
    design = Design(request.formula, sums.schema)
    source = Source(table, request, sums, design, run)
    sample = Sample(
        design.layout,
        request.formula,
        Moments(sums.gram, partial(_sharpened, source), source.depth),
        sums.n,
        label or table.label,
        sums.incomplete,
        sums.weightless,
        request.weights,
        request.frequencies,
        tuple(name for (name, _), info in sums.schema.items() if info.binary),
        {} if request.literal else design.noise(sums.schema),
        source,
    )
    return _with_effects(sample) if request.formula.effects else sample


def _with_effects(sample: Sample) -> Sample:
    from exactreg.engine.passes.effects import AbsorbedEffects

    # A row that is alone in its group has frequency 1, so each such row lowers n by one.
    if not (n := sample.n - len(sample.rows.singletons)):
        raise InputError(
            f"{sample.label} has no row to fit: each is alone in a group of the absorbed effects."
        )
    effects = AbsorbedEffects(sample.rows, sample.formula.effects)
    return replace(sample, moments=effects.raw, n=n, effects=effects)


def _sharpened(source: Source, bits: int) -> Gram:
    """The cross-products again, with columns such as logarithms held to more bits."""
    first = source.sums
    if first.seen.kept:
        blocks = source.rows.blocks()
        return reduce(
            Gram.__add__, (Gram.of(x.vectors(bits), row_weights(x.batch, source.request)) for x in blocks)
        )
    with lock_released():
        again = scan(source.table, source.request, source.run, first.schema, bits)
    if not again.gram or not again.seen.is_like(first.seen):
        raise changed(source.table)
    return again.gram
