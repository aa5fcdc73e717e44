"""From what a user names as data to a `DataSource`."""

from __future__ import annotations

import glob
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from exactreg.errors import InputError, quoted, suggestion
from exactreg.readers.dask_frame import DaskFrame
from exactreg.readers.memory import from_object
from exactreg.readers.table import DataSource, FileOptions, Shards, damage_reported

_LARGEST_HELD = 1 << 22
"""A file up to this size is kept in memory, so that its model still works if the file is deleted."""

_BY_SUFFIX = {
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".feather", ".ipc", ".arrows"), "arrow"),
    **dict.fromkeys((".sav", ".zsav"), "sav"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".ods"), "workbook"),
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
"""Not .xls, since many programs give that name to a text file."""
_BY_SIGNATURE = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "workbook",
    b"PAR1\x15": "parquet",  # The byte that begins a page's header, which no text has.
    b"ARROW1\0\0": "arrow",
    b"<stata_dta>": "dta",
    b"$FL2@(#)": "sav",
    b"HEADER RECORD*******LIB": "xport",
}
_SIGNATURE_BYTES = max(map(len, _BY_SIGNATURE))


def is_path(data: object) -> bool:
    return isinstance(data, str) or hasattr(type(data), "__fspath__")


def open_table(data: Any, options: FileOptions) -> DataSource:
    if isinstance(data, DataSource):
        return data
    if type(data).__module__.startswith("dask"):
        return DaskFrame(data, options.decimal)
    if not is_path(data):
        return from_object(data, options.decimal)
    name = os.fspath(data)
    if name == "-":
        return _open("standard input", sys.stdin.buffer.read(), "", options)
    paths = matching_files(name)
    if len(paths) == 1:
        return _open_file(paths[0], Path(paths[0]), options, _LARGEST_HELD)
    return Shards(name, [partial(_open_file, path, Path(path).absolute(), options, 0) for path in paths])


def matching_files(name: str) -> list[str]:
    name = os.path.expanduser(name)
    if os.path.isdir(name):
        raise InputError(
            f"{quoted(name, 200)} is a folder. Name a file, or a quoted pattern such as 'folder/*.csv'."
        )
    paths = (
        [name] if os.path.exists(name) else sorted(filter(os.path.isfile, glob.glob(name, recursive=True)))
    )
    if not paths:
        from exactreg.readers.bundled import case_names

        nearby = glob.glob(os.path.join(glob.escape(os.path.dirname(name)), "*"))[:1000]
        hint = suggestion(name, [*case_names(), *nearby])
        raise InputError(f"there is no file or bundled case {quoted(name, 200)}.{hint}")
    return paths


def _open_file(name: str, path: Path, options: FileOptions, largest_held: int) -> DataSource:
    try:
        is_held = not path.is_file() or path.stat().st_size <= largest_held
        return _open(name, path.read_bytes() if is_held else path.resolve(), path.suffix.lower(), options)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None


def _open(label: str, content: Path | bytes, suffix: str, options: FileOptions) -> DataSource:
    if isinstance(content, bytes):
        start = content[:_SIGNATURE_BYTES]
    else:
        with content.open("rb") as file:
            start = file.read(_SIGNATURE_BYTES)
    signed = (kind for signature, kind in _BY_SIGNATURE.items() if start.startswith(signature))
    kind = next(signed, None) or _BY_SUFFIX.get(suffix)
    if options.sheet is not None and kind != "workbook":
        raise InputError(f"{label} is not a workbook, so it has no sheets. Leave out --sheet.")
    if kind is None:
        from exactreg.readers.formats.delimited import Delimited

        return Delimited(label, content, options)
    with damage_reported(label):
        if kind in ("parquet", "arrow"):
            from exactreg.readers.formats.arrow_files import Parquet, read_arrow

            return (
                Parquet(label, content, options) if kind == "parquet" else read_arrow(label, content, options)
            )
        whole = content if isinstance(content, bytes) else content.read_bytes()
        if kind == "workbook":
            from exactreg.readers.formats.workbooks import read_workbook

            return read_workbook(label, whole, options)
        from exactreg.readers.formats.statistics_files import StatisticsFile

        return StatisticsFile(label, whole, kind, options)
