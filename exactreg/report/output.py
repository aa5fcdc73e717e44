"""Writing a file whole or not at all."""

from __future__ import annotations

import os
from pathlib import Path

from exactreg.errors import InputError

_NOT_TEXT = {
    ".pdf": ".tex and run xelatex on it, or .html and print that from a browser",
    **dict.fromkeys([".docx", ".doc", ".odt", ".pptx"], ".md, and convert it with pandoc"),
    **dict.fromkeys([".xlsx", ".xls", ".ods"], ".csv, which a spreadsheet opens"),
}


def write_file(path: str | os.PathLike[str], text: str) -> None:
    given = Path(path)
    if remedy := _NOT_TEXT.get(given.suffix.lower()):
        raise InputError(f"{path}: exactreg writes no {given.suffix} files. Write {remedy}.")
    try:
        if given.exists() and not given.is_file():
            given.write_text(text, encoding="utf-8")  # A pipe or a device cannot be replaced.
            return
        target = given.resolve()
        draft = target.with_name(f".{target.name[:200]}.{os.getpid()}.part")
        try:
            draft.touch(target.stat().st_mode if target.exists() else 0o666, exist_ok=False)
            draft.write_text(text, encoding="utf-8", newline="")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
