"""Tables with a line for each row, and the diagnostics of the fitted rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from flint import ctx
from numpy.typing import NDArray

from exactreg.engine.passes.blocks import RowBlock
from exactreg.engine.passes.domains import TooCoarse
from exactreg.engine.passes.rows import RowStore
from exactreg.engine.scan import progress
from exactreg.errors import InputError, Undefined
from exactreg.phrases import Phrase, say
from exactreg.report.document import Block, Document, Heading, Inline, Notes, Paragraph, Table
from exactreg.report.result import Figures, JsonText, Result, Style
from exactreg.statistics.evaluator import Evaluator, value_of
from exactreg.statistics.over_rows.arrays import QuickArrays, RowArrays
from exactreg.statistics.registry import QUANTITIES, Quantity
from exactreg.values.balls import Balls
from exactreg.values.expression import Entry, Expr, Named
from exactreg.values.precision import refine
from exactreg.values.rounding import FIRST_PRECISION, is_zero
from exactreg.values.value import Value
from exactreg.views.frames import row_frame
from exactreg.views.tables import Tabulator

_MOST_ROWS_SHOWN = 500
_MOST_INFLUENTIAL = 20
_MOST_QUICK_DIGITS = 18
_ROWS_SAMPLED = 500
_PRECISIONS_BY_BLOCK = 4
"""A row that needs more precisions than this is a zero or a tie, and is worked out alone."""
_ALIKE_IN_A_PERFECT_FIT = ("residual", "standardized", "studentized", "cooks_d", "dffits", "se_fit")

Show: TypeAlias = Callable[[Value, str], Any]
"""From a value and its statistic to a cell."""


class OnOtherRows(Evaluator):
    """A model, looking at any rows, such as those that it was not fitted on."""

    def __init__(self, model: Evaluator, rows: RowStore) -> None:
        self.__dict__.update(model.__dict__, _known={})
        self.model: Evaluator = model.model if isinstance(model, OnOtherRows) else model
        self._rows = rows

    def __reduce__(self) -> tuple[object, ...]:
        return OnOtherRows, (self.model, self._rows)

    @property
    def rows(self) -> RowStore:
        return self._rows

    def look_up(self, quantity: Quantity[...], args: tuple[str, ...]) -> Named:
        return (
            super().look_up(quantity, args) if quantity.group == "row" else self.model.look_up(quantity, args)
        )


class _BlockValues:
    """A `Matrix` whose entry (i, 0) is a statistic of a block's row i. All rows are enclosed together."""

    def __init__(self, table: RowTable, block: RowBlock, stat: str) -> None:
        self.table, self.block, self.stat = table, block, stat
        self._balls: dict[int, Any] = {}

    def _alone(self, i: int) -> Expr:
        return self.table._value(self.stat, self.block.numbers[i]).expr

    def ball(self, i: int, j: int) -> Any:
        if ctx.prec not in self._balls:
            if len(self._balls) >= _PRECISIONS_BY_BLOCK:
                return self._alone(i).ball()
            arrays = RowArrays(self.table.evaluator, self.block)
            self._balls[ctx.prec] = arrays.get(self.stat, *self.table._args(self.stat))
        return self._balls[ctx.prec][i]

    def exact(self, i: int, j: int) -> Any:
        return self._alone(i).exact()

    def span(self) -> int:
        return self.table.evaluator.sample.known_moments.span()


@dataclass(frozen=True, eq=False, repr=False)
class RowTable(Result):
    """`table[0]` is a dict of one row's values, `table["fitted"]` a column, `to_dict()` all as floats."""

    evaluator: Evaluator
    stats: Mapping[str, Phrase]
    level: str = "0.95"

    key = ""

    @cached_property
    def numbers(self) -> NDArray[np.intp]:
        """Each line's row in the data, from 1."""
        return np.concatenate([block.numbers for block in self.evaluator.rows.blocks()])

    def _args(self, stat: str) -> tuple[str, ...]:
        return (self.level,) if "level" in QUANTITIES[stat].parameters else ()

    def _value(self, stat: str, number: int) -> Value:
        # An evaluator of its own, so that the row's trees are freed with its value.
        m = self.evaluator
        return value_of(QUANTITIES[stat], OnOtherRows(m, m.rows), str(number), *self._args(stat))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: int | str) -> Any:
        if not isinstance(index, str):
            return {stat: self._value(stat, self.numbers[index]) for stat in self.stats}
        if index not in self.stats:
            raise InputError(f"there is no column {index!r}. There are: {', '.join(self.stats)}.")
        return [self._value(index, number) for number in self.numbers]

    def _enclosures(self) -> Iterator[tuple[RowBlock, NDArray[np.intp], dict[str, Balls | Value]]]:
        """Each block's lines, and by statistic their enclosures or else one value for them all."""
        m = self.evaluator
        alike = _ALIKE_IN_A_PERFECT_FIT if is_zero(m.entry(m.response, m.response)) else ()
        for block in m.rows.blocks():
            arrays = QuickArrays(m, block)
            found = {
                stat: self._value(stat, block.numbers[0])
                if stat in alike
                else _enclose(arrays, stat, self._args(stat))
                for stat in self.stats
            }
            yield block, self._lines_of(block), found

    def _lines_of(self, block: RowBlock) -> NDArray[np.intp]:
        first, last = self.numbers.searchsorted(block.numbers[[0, -1]]).tolist()
        is_whole = last - first + 1 == len(block)
        return np.arange(first, last + 1) if is_whole else self.numbers.searchsorted(block.numbers)

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """Correctly rounded doubles, with NaN where a value is undefined. `pandas.DataFrame` takes it."""
        columns = {stat: np.empty(len(self)) for stat in self.stats}
        is_filled = np.zeros(len(self), np.bool_)
        for _, lines, by_stat in self._enclosures():
            places = slice(lines[0], lines[-1] + 1) if lines[-1] - lines[0] < len(lines) else lines
            is_filled[places] = True
            for stat, found in by_stat.items():
                if isinstance(found, Value):
                    columns[stat][places] = _to_float(found)
                    continue
                with np.errstate(all="ignore"):
                    doubles = found.nearest_doubles()
                for position in np.flatnonzero(np.isnan(doubles)):
                    doubles[position] = _to_float(self._value(stat, self.numbers[lines[position]]))
                columns[stat][places] = doubles
        unfilled = np.flatnonzero(~is_filled)
        for column in columns.values():
            column[unfilled] = np.nan
        return {"row": self.numbers.copy(), **columns}

    def to_pandas(self) -> Any:
        """A row for each row of the data, under its index if it came from pandas. One left out holds NaN."""
        return row_frame(self.to_dict(), self.evaluator.rows)

    def _texts(self, block: RowBlock, stat: str, balls: Balls, style: Style, show: Show) -> tuple[Any, Any]:
        """The cells of a block's rows, and which of them are known so."""
        if style.digits <= _MOST_QUICK_DIGITS and not style.exact and style.decimals is None:
            return balls.texts(style.digits)
        cells, values = np.empty(len(block), object), _BlockValues(self, block, stat)
        is_defined = np.broadcast_to(np.isfinite(balls.high + balls.radius), len(block))
        for i in np.flatnonzero(is_defined).tolist():
            cells[i] = show(Value(Entry(values, i, 0)), stat)
        return cells, is_defined

    def _lines(self, style: Style, show: Show) -> Iterator[tuple[Any, ...]]:
        """Each line's cells, a block at a time: text where the quick enclosure gives it, else from `show`."""
        done, tell = 0, progress.get()
        for block, lines, by_stat in self._enclosures() if len(self) > _MOST_INFLUENTIAL else ():
            numbers, columns = self.numbers[done : lines[-1] + 1], []
            for stat, found in by_stat.items():
                cells, is_known = np.empty(len(numbers), object), np.zeros(len(numbers), np.bool_)
                if isinstance(found, Value):
                    cells.fill(show(found, stat))
                    is_known[lines - done] = True
                else:
                    cells[lines - done], is_known[lines - done] = self._texts(block, stat, found, style, show)
                for line in np.flatnonzero(~is_known).tolist():
                    cells[line] = show(self._value(stat, numbers[line]), stat)
                columns.append(cells.tolist())
            yield from zip(*columns, strict=True)
            done += len(numbers)
            if tell:
                tell(done / len(self))
        for line in range(done, len(self)):
            yield tuple(show(value, stat) for stat, value in self[line].items())

    def _extras(self) -> dict[str, Sequence[list[str]]]:
        return {}

    def data(self, style: Style) -> dict[str, Any]:
        return {self.key: self._json_lines(style)}

    def _json_lines(self, style: Style) -> Iterator[Any]:
        extras = self._extras()
        # Most lines are digits alone, and filling them into text is far quicker than encoding a dict.
        quick = (
            '{"row": %d, "values": {' + ", ".join(f'"{x}": {{"decimal": "%s"}}' for x in self.stats) + "}}"
        )
        for line, cells in enumerate(self._lines(style, lambda value, _: style.json(value))):
            if not extras and dict not in map(type, cells):
                yield JsonText(quick % (self.numbers[line], *cells))
                continue
            values = [{"decimal": cell} if isinstance(cell, str) else cell for cell in cells]
            own = {"row": int(self.numbers[line]), "values": dict(zip(self.stats, values, strict=True))}
            yield own | {name: names[line] for name, names in extras.items()}

    def records(self, style: Style) -> Iterator[list[str]]:
        extras = self._extras()
        yield ["row", *self.stats, *extras]
        lines = self._lines(style, lambda value, _: "" if value.reason else style.text(value))
        for number, cells, *names in zip(self.numbers.tolist(), lines, *extras.values(), strict=True):
            yield (list if any(names) else Figures)((str(number), *cells, *map(" ".join, names)))

    def _table(self, show: Tabulator, lines: list[int] | None = None) -> Table:
        rows: list[list[Inline]]
        if lines is None:
            pairs = zip(self.numbers, self._lines(show.style, show.text), strict=True)
            rows = [[str(number), *cells] for number, cells in pairs]
        else:
            self.evaluator.rows.fetch(self.numbers[lines].tolist())
            rows = [
                [str(self.numbers[line]), *(show.text(value, stat) for stat, value in self[line].items())]
                for line in lines
            ]
        return Table([say("Row"), *self.stats.values()], rows, "r" + "d" * len(self.stats))

    def blocks(self, show: Tabulator) -> list[Block]:
        raise NotImplementedError

    def document(self, style: Style) -> Document:
        show = Tabulator(self.evaluator, style)
        blocks = self.blocks(show)
        return Document(self.evaluator.fit.formula, [*blocks, Notes(show.reasons())], show.provenance())


def _to_float(value: Value) -> float:
    return np.nan if value.reason else float(value)


def _enclose(arrays: QuickArrays, stat: str, args: tuple[str, ...]) -> Balls | Value:
    """In an ill-conditioned design the coefficients need more bits before the rows have enough."""
    latest: Balls | None = None
    step = len(arrays.block) // _ROWS_SAMPLED + 1

    def attempt() -> Balls | Value | None:
        nonlocal latest
        try:
            balls: Balls = arrays.get(stat, *args)
            latest = balls
            radius, high = (np.ravel(x)[::step] for x in (balls.radius, balls.high))
            if np.mean(radius < np.abs(high) * 2.0**-64) > 0.9:
                return balls
        except Undefined as undefined:
            return Value(undefined.reason)
        except TooCoarse:
            pass
        arrays.known.clear()
        return None

    with np.errstate(all="ignore"):
        found = refine(attempt, last=8 * FIRST_PRECISION)
    return found if found is not None else latest or Balls(np.full(len(arrays.block), np.nan))


class Diagnostics(RowTable):
    key = "diagnostics"

    def blocks(self, show: Tabulator) -> list[Block]:
        header: list[Inline] = ["PRESS", say("Predicted R²"), "Durbin-Watson"]
        blocks: list[Block] = [Heading(say("Rows"))]
        if len(self) <= _MOST_ROWS_SHOWN:
            blocks.append(self._table(show))
        else:
            distances = replace(self, stats={"cooks_d": self.stats["cooks_d"]}).to_dict()["cooks_d"]
            lines = np.sort(
                np.argsort(-np.nan_to_num(distances, nan=np.inf), kind="stable")[:_MOST_INFLUENTIAL]
            )
            blocks.append(self._table(show, lines.tolist()))
            blocks.append(
                Paragraph(say("These rows have the largest Cook's D. CSV and JSON hold all of them."))
            )
        return [*blocks, Table(header, [show.cells("press r2_predicted durbin_watson")], "rrr")]


def diagnostics(m: Evaluator) -> RowTable:
    if m.sample.source is None:
        raise InputError(f"{m.sample.label} is a summary. Diagnostics need the rows themselves.")
    stats = {
        "fitted": say("Fitted"),
        "residual": say("Residual"),
        "leverage": say("Leverage"),
        "standardized": say("Standardized"),
        "studentized": say("Studentized"),
        "cooks_d": say("Cook's D"),
        "dffits": say("DFFITS"),
    }
    return Diagnostics(
        m, {stat: title for stat, title in stats.items() if QUANTITIES[stat].applies_to(m.fit)}
    )
