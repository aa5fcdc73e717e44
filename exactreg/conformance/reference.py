"""The reference suite as files, for implementations in any language."""

from __future__ import annotations

import csv
import io
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactreg.conformance.problems.catalogue import catalogue
from exactreg.conformance.problems.models import model_problems
from exactreg.conformance.problems.plain import plain_problems
from exactreg.conformance.problems.problem import WEIGHTS, AnyProblem, ModelProblem, Problem
from exactreg.conformance.verdicts.answer_key import suite_key
from exactreg.errors import InputError
from exactreg.phrases import say
from exactreg.report.document import Block, Document, Heading, Inline, Table
from exactreg.report.output import write_file
from exactreg.report.result import SCHEMA, Result, Style
from exactreg.statistics.evaluator import value_of
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.expression import Number
from exactreg.values.precision import in_standard_context
from exactreg.values.rounding import to_text
from exactreg.values.value import Value

SCHEMA_FILE = Path(__file__).with_name("answers.schema.json")
_DIGITS = 40
_DIGITS_OF_LARGE_PROBLEMS = 17
"""More would take slow passes over their rows."""
_LONGEST_FRACTION = 80

Row = Mapping[str, Any]


def _answer(value: Value, digits: int = _DIGITS, *, with_fraction: bool) -> dict[str, str]:
    if value.undefined:
        return {"undefined": value.undefined}
    if with_fraction and isinstance(rational := value.expr.exact(), fmpq):
        value = Value(Number(rational))  # Quicker to round than the tree that gave it.
    answer = {"decimal": to_text(value.expr, digits), "double": repr(float(value))}
    exact = value.exact if with_fraction else None
    return answer | ({"exact": exact} if exact and len(exact) <= _LONGEST_FRACTION else {})


def answers(problem: AnyProblem) -> dict[str, Any]:
    """What a problem's JSON file holds. The key `hunts` has its purpose."""
    key, is_plain = suite_key(problem.id), isinstance(problem, Problem)
    m, tolerance = key.evaluator, key.tolerance({})
    digits = _DIGITS_OF_LARGE_PROBLEMS if problem.graded_rows else _DIGITS
    values = {}
    for text, name in key.listed.items():
        value = value_of(key.quantity, m, name)
        # The fractions of the model problems are too long to write, and slow to find.
        values[text] = answer = _answer(
            value, digits, with_fraction=is_plain or QUANTITIES[name.stat].is_count
        )
        if not value.undefined and (allowed := tolerance.of(value.expr)) < math.inf:
            answer["tolerance"] = f"{allowed:.3g}"
    document = {
        "schema": SCHEMA,
        "problem": problem.id,
        "hunts": str(problem.purpose),
        "formula": m.fit.formula,
        "terms": problem.coefficients,
        "rank": len(m.coefficients),
        "singular": problem.is_singular,
        "values": values,
    }
    if is_plain:
        as_text = problem.solved("decimal").evaluator
        document["text_values"] = {
            text: _answer(value_of(as_text.get, name), with_fraction=True)
            for text, name in key.listed.items()
        }
    return document


def _facts(problem: AnyProblem) -> dict[str, Any]:
    key = suite_key(problem.id)
    return {
        "answers": f"{problem.id}.json",
        "rows": problem.size,
        "rank": len(key.evaluator.coefficients),
        "singular": int(problem.is_singular),
        "condition": f"{key.tolerance({}).condition:.0e}",
    }


def _plain_row(problem: Problem) -> Row:
    return {
        "problem": problem.id,
        "file": f"{problem.id}.csv",
        "intercept": int(problem.intercept),
        "weights": "" if problem.weights is None else WEIGHTS,
        **_facts(problem),
        "hunts": str(problem.purpose),
    }


def _model_row(problem: ModelProblem) -> Row:
    return {
        "problem": problem.id,
        "file": "large.csv" if problem.graded_rows else f"{problem.id}.csv",
        "formula": problem.formula,
        "weights": problem.weights or "",
        "errors": problem.errors,
        "cluster": "+".join(problem.cluster),
        "lags": "" if problem.lags is None else problem.lags,
        "intercept": int(problem.intercept),
        "exogenous": "+".join(problem.exogenous),
        "effects": "+".join(problem.effects),
        "endogenous": "+".join(problem.endogenous),
        "instruments": "+".join(problem.instruments),
        "predict": f"{problem.id}-new.csv" if problem.new_rows else "",
        **_facts(problem),
        "purpose": str(problem.purpose),
    }


def _csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([header, *rows])
    return out.getvalue()


def _cells(column: NDArray[Any]) -> list[str]:
    """The shortest text of each double. A missing cell is NA."""
    if column.dtype.kind == "O":
        return [cell or "NA" for cell in column.tolist()]
    distinct, positions = np.unique(column, return_inverse=True)
    texts = ["NA" if math.isnan(cell) else repr(cell).removesuffix(".0") for cell in distinct.tolist()]
    return np.array(texts, object)[positions].tolist()  # type: ignore[no-any-return]


def _table(columns: Mapping[str, NDArray[Any]]) -> str:
    return _csv(columns, zip(*map(_cells, columns.values()), strict=True))


def _json(document: Mapping[str, Any]) -> str:
    """A line for each quantity, which suits grep and diff."""

    def lines(entries: Mapping[str, Any], indent: str) -> str:
        texts = {k: lines(v, "  ") if k.endswith("values") else json.dumps(v) for k, v in entries.items()}
        body = ",\n".join(f"{indent}  {json.dumps(key)}: {text}" for key, text in texts.items())
        return f"{{\n{body}\n{indent}}}"

    return lines(document, "") + "\n"


@dataclass(frozen=True, eq=False, repr=False)
class Suite(Result):
    problems: Mapping[str, Problem]
    models: Mapping[str, ModelProblem]
    folder: str | None

    @cached_property
    def index(self) -> list[Row]:
        """The rows of problems.csv."""
        return list(map(_plain_row, self.problems.values()))

    @cached_property
    def model_index(self) -> list[Row]:
        """The rows of models.csv."""
        return list(map(_model_row, self.models.values()))

    def document(self, style: Style) -> Document:
        header: list[Inline] = [say("Problem"), "n", say("Rank of X"), say("Condition"), say("Made to find")]
        blocks: list[Block] = []
        for file, index in (("problems.csv", self.index), ("models.csv", self.model_index)):
            rows: list[list[Inline]] = [
                [str(row[field]) for field in ("problem", "rows", "rank", "condition")] for row in index
            ]
            for cells, row in zip(rows, index, strict=True):
                cells.append(catalogue()[row["problem"]].purpose)
            blocks += [Heading(file), Table(header, rows, "lrrrl")]
        title = say("Reference suite: {count} problems", count=len(self.problems) + len(self.models))
        return Document(
            title, blocks, say("Written to {folder}", folder=self.folder) if self.folder else None
        )

    def data(self, style: Style) -> dict[str, Any]:
        return {"problems": self.index, "models": self.model_index}

    def records(self, style: Style) -> Iterator[list[str]]:
        yield list(self.index[0])
        yield from ([str(cell) for cell in row.values()] for row in self.index)


@in_standard_context
def suite(folder: str | os.PathLike[str] | None = None) -> Suite:
    """The reference problems. With a folder, also write them there with their answers."""
    found = Suite(
        dict(plain_problems()), dict(model_problems()), None if folder is None else os.fspath(folder)
    )
    if folder is not None:
        _write(Path(folder).expanduser(), {"problems.csv": found.index, "models.csv": found.model_index})
    return found


def _write(path: Path, indexes: Mapping[str, Sequence[Row]]) -> None:
    writers: dict[str, Callable[[], str]] = {SCHEMA_FILE.name: partial(SCHEMA_FILE.read_text, "utf-8")}
    for file, index in indexes.items():
        writers[file] = partial(_csv, index[0], [row.values() for row in index])
        for row in index:
            problem = catalogue()[row["problem"]]
            writers[row["file"]] = partial(_table, problem.columns)
            writers[row["answers"]] = partial(_answers_text, problem)
            if new_rows := problem.as_model().new_rows:
                writers[row["predict"]] = partial(
                    _table, {"row": np.array(problem.new_row_numbers), **new_rows}
                )
    _prepare(path, writers)
    for file, text in writers.items():
        write_file(path / file, text())


def _answers_text(problem: AnyProblem) -> str:
    return _json(answers(problem))


def _prepare(path: Path, files: Iterable[str]) -> None:
    """An earlier suite, known by its schema, is written over. Other files of the same names are not."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        taken = [file for file in files if (path / file).exists()]
    except OSError as error:
        raise InputError(f"{path} cannot be made a folder: {error.strerror}. Choose another name.") from None
    if SCHEMA_FILE.name in taken:
        # A suite of 0.1.0 had no models.csv, so one that stands beside it may be the user's own.
        models = path / "models.csv"
        is_ours = not models.exists() or models.read_bytes().startswith(b"problem,file,formula,")
        taken = [] if is_ours else [models.name]
    if taken:
        raise InputError(
            f"{path / taken[0]} is not from a suite, and would be overwritten. Choose another folder."
        )
