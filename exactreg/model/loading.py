"""From data and a formula, as a user names them, to a sample."""

from __future__ import annotations

import os
import tomllib
from functools import lru_cache
from typing import Any, Unpack

from exactreg.design.batches import ReadOptions
from exactreg.design.formula import Formula, parse_formula
from exactreg.engine.scan import Runner, run_here
from exactreg.errors import InputError, quoted
from exactreg.model.options import (
    DataOptions,
    check_options,
    cluster_columns,
    condition,
    definitions,
    file_options,
    missing_words,
)
from exactreg.model.sample import Sample, no_formula, read_sample
from exactreg.readers.bundled import bundled_case
from exactreg.readers.dask_frame import DaskFrame
from exactreg.readers.sources import is_path, open_table
from exactreg.readers.table import DataSource


def load_sample(
    data: Any, formula: str | None = None, *, keeps_rows: bool = False, **options: Unpack[DataOptions]
) -> Sample:
    """`data` is a path, a glob, "-", a bundled case, a summary file, or a table in memory.

    `keeps_rows` says that the rows will be needed again, as for robust errors.
    """
    check_options(options)
    label = None
    if formula is not None and not (isinstance(formula, str) and "~" in formula):
        if isinstance(data, str) and "~" in data[1:]:
            raise InputError('the data comes first, and then the formula, as in fit(data, "y ~ x").')
        if not isinstance(formula, str):
            raise InputError('the formula is text, such as "y ~ x". For arrays, use fit_xy(X, y).')
    if case := bundled_case(data):
        settings = tomllib.loads(case.read_text(encoding="utf-8"))
        label, data, formula = data, case.parent / settings["data"], formula or settings["formula"]
    if is_path(data) and os.fspath(data).lower().endswith(".toml"):
        from exactreg.model.summary_file import read_summary

        return read_summary(os.fspath(data), formula, options)
    if not formula:
        table = open_table(data, file_options(options))
        raise no_formula(table.label, [name for name in table.names if name])
    request = _request(formula, (), options, keeps_rows)
    table = data if isinstance(data, DataSource) else open_table(data, file_options(options, request.columns))
    _check_names(table, request)
    if "." in formula:
        request = _request(formula, _other_columns(table, formula, request), options, keeps_rows)
    return read_sample(table, request, _runner(table, options.get("scheduler")), label)


def _request(formula: str, others: tuple[str, ...], options: DataOptions, keeps_rows: bool) -> ReadOptions:
    if any(value is not None and value is not False for value in options.values()):
        return read_options(parse_formula(formula, others), options, keeps_rows=keeps_rows)
    return _plain_request(formula, others, keeps_rows)


@lru_cache(maxsize=32)
def _plain_request(formula: str, others: tuple[str, ...], keeps_rows: bool) -> ReadOptions:
    """A loop of small fits repeats one formula, and working out what it needs takes as long as the rows."""
    return ReadOptions(parse_formula(formula, others), keeps_rows=keeps_rows)


def read_options(formula: Formula, options: DataOptions, **more: Any) -> ReadOptions:
    return ReadOptions(
        formula,
        options.get("weights"),
        options.get("frequencies"),
        options.get("floats"),
        options.get("literal", False),
        clusters=cluster_columns(options),
        keep_singletons=options.get("keep_singletons", False),
        where=condition(options),
        definitions=tuple(definitions(options).items()),
        na=missing_words(options),
        all_rows=options.get("all_rows", False),
        **more,
    )


def _check_names(table: DataSource, request: ReadOptions) -> None:
    for name, _ in request.definitions:
        if name in table.names:
            raise InputError(
                f"--define: {table.label} already has a column {quoted(name)}. Choose a new name."
            )
    for name in request.where.columns() if request.where else ():
        try:
            table.position(name)
        except InputError as error:
            raise InputError(f"--where: {error} Text goes in quotes, as in g == 'a'.") from None


def _other_columns(table: DataSource, formula: str, request: ReadOptions) -> tuple[str, ...]:
    """What `.` stands for: all but the response, the weights and the clusters, spelled as in the formula."""
    special = [*request.weight_columns, *request.clusters, *parse_formula(formula).response.node.columns()]
    taken = {position for name in special for position in table.find(name)}
    spelled = {position: name for name in request.columns for position in table.find(name)}
    stored = [spelled.get(j, name) for j, name in enumerate(table.names) if name and j not in taken]
    return (*stored, *(name for name, _ in request.definitions if name not in special))


def _runner(table: DataSource, scheduler: str | None) -> Runner:
    if scheduler is None and not isinstance(table, DaskFrame):
        return run_here
    from exactreg.engine.cluster import OnCluster

    return OnCluster(scheduler)
