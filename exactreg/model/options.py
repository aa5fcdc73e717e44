"""The options with which data is read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TypedDict

from exactreg import limits
from exactreg.design.expression_parser import parse_expression
from exactreg.design.expressions import Node, with_definitions
from exactreg.errors import InputError, listed, quoted
from exactreg.readers.cells.floats import Meaning
from exactreg.readers.table import FileOptions, clean_name
from exactreg.values.grammar import Mark


class DataOptions(TypedDict, total=False):
    """How to read the data. Every command that takes data takes these."""

    weights: str | None
    frequencies: str | None
    floats: Meaning | None
    sheet: str | int | None
    encoding: str | None
    decimal: Mark | None
    literal: bool
    """Keep a term that is a combination of others but for the rounding of a computed column."""
    scheduler: str | None
    cluster: str | Sequence[str] | None
    """One or two columns that say which cluster a row is in."""
    keep_singletons: bool
    """Keep rows that are alone in an absorbed group."""
    where: str | None
    """A condition, such as "year == 87 & smsa == 0". Only the rows that meet it are read."""
    define: Mapping[str, str] | None
    """New columns, such as {"lwage": "log(wage)"}. Each may use those before it."""
    na: str | Sequence[str] | None
    """The words that mean missing, in place of the usual ones."""
    all_rows: bool
    """Rows that look like totals or comments are data."""


_CHOICES = {"floats": (None, "decimal", "binary"), "decimal": (None, ".", ",")}


def check_options(options: DataOptions) -> None:
    for name, value in options.items():
        if name not in DataOptions.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise InputError(
                f"{name}: {quoted(value)} is not one of {' or '.join(map(repr, _CHOICES[name][1:]))}."
            )
        if name in ("weights", "frequencies") and not isinstance(value, str | None):
            raise InputError(f"{name} is the name of a column. Add the {name} to the data, and name them.")


def cluster_columns(options: DataOptions) -> tuple[str, ...]:
    if (given := options.get("cluster")) is None:
        return ()
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names[:3]):
        raise InputError("cluster is the name of a column, or a list of two. Add the clusters to the data.")
    if len(distinct := tuple(dict.fromkeys(names))) > 2:
        raise InputError(f"cluster: {listed(distinct)} are {len(distinct)} columns. Give one or two.")
    return distinct


def file_options(options: DataOptions, expected: Iterable[str] = ()) -> FileOptions:
    """`expected` has names that the header should hold."""
    return FileOptions(
        sheet=options.get("sheet"),
        encoding=options.get("encoding"),
        decimal=options.get("decimal"),
        expected=tuple(expected),
    )


def condition(options: DataOptions) -> Node | None:
    if (text := options.get("where")) is None:
        return None
    if not isinstance(text, str):
        raise InputError('where is a condition in text, such as "year == 87 & smsa == 0".')
    return parse_expression(text, "--where")


def definitions(options: DataOptions) -> dict[str, Node]:
    """Each new column, written in the columns of the data alone."""
    given = options.get("define") or {}
    if not isinstance(given, Mapping) or not all(isinstance(x, str) for pair in given.items() for x in pair):
        raise InputError('define is a dict of names and their arithmetic, such as {"lwage": "log(wage)"}.')
    defined: dict[str, Node] = {}
    for typed, text in given.items():
        name, node = (
            clean_name(typed).strip("`"),
            with_definitions(parse_expression(text, "--define"), defined),
        )
        if not name or "`" in name or node.kind == "poly":
            raise InputError(f"--define: {quoted(typed)} must be the name of one new column.")
        # Each use of a definition repeats it, so a chain of short ones can grow very large or deep.
        limits.FORMULA_LENGTH.check(
            sum(1 for _ in islice(node.walk(), limits.FORMULA_LENGTH.most + 1)), "--define", name
        )
        limits.FORMULA_DEPTH.check(node.depth() // 4, "--define", name)
        defined[name] = node
        if any(name in earlier.columns() for earlier in defined.values()):
            raise InputError(
                f"--define: {quoted(name)} is used before it is defined. Give the new column a new name."
            )
    return defined


def missing_words(options: DataOptions) -> frozenset[str] | None:
    if (words := options.get("na")) is None:
        return None
    return frozenset(
        str(word).strip() for word in (words if isinstance(words, list | tuple | set) else [words])
    )
