"""Writing a file whole or not at all."""

from __future__ import annotations

import os
from pathlib import Path

from exactreg.errors import InputError


def write_file(path: str | os.PathLike[str], text: str) -> None:
    given = Path(path)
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
