"""What `check` is given, opened: a case, or a document with the models that it prints."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from exactreg import limits
from exactreg.audit.cases.case import Case
from exactreg.audit.documents import limits as document_limits
from exactreg.audit.documents.content import Content, Passage
from exactreg.audit.documents.decoding import decode
from exactreg.audit.figures.printed_model import PrintedModel
from exactreg.errors import InputError, listed
from exactreg.phrases import Phrase, say
from exactreg.readers.bundled import bundled_case
from exactreg.readers.sources import matching_files

Source: TypeAlias = "str | os.PathLike[str] | Case"

_CASE_FILE = re.compile(r"^[ \t]*(?:\[\[?\s*(?:section|selection)\b[\w. ]*\]|schema\s*=\s*\d)", re.MULTILINE)


class Publication(NamedTuple):
    label: str
    contents: Sequence[Content]
    models: Sequence[PrintedModel]
    data: Any = None
    """The data that it brings, as NIST's reference files do."""
    formula: str | None = None

    def has_lost_its_line_breaks(self) -> bool:
        """Whether it is one long line of words and figures, as a table is that was pasted badly."""
        texts = [each.text.strip() for each in self.contents if isinstance(each, Passage)]
        return len(texts) == 1 and "\n" not in texts[0] and len(re.findall(r"\.\d", texts[0])) > 10

    def omissions(self) -> Iterator[Phrase]:
        """A note on each kind of part that could not be read."""
        passages = [each for each in self.contents if isinstance(each, Passage)]
        if pages := [str(each.place.page) for each in passages if each.unreadable == "page"]:
            yield say(
                "In {file}, these pages are pictures and were not read: {pages}.",
                file=self.label,
                pages=listed(pages),
            )
        if tables := [" ".join(each.text.split()[:2]) for each in passages if each.unreadable == "table"]:
            yield say(
                "In {file}, these tables are pictures and were not read: {tables}.",
                file=self.label,
                tables=listed(tables),
            )
        if names := [each.text for each in passages if each.unreadable == "file"]:
            yield say(
                "{file} includes files that are not in its folder, and were not read: {names}.",
                file=self.label,
                names=listed(names),
            )


def open_source(source: Source) -> Iterator[Case | Publication]:
    """A name with wildcards gives one for each file. A string with a line break is the text itself."""
    if isinstance(source, Case):
        yield source
    elif isinstance(source, str) and "\n" in source:
        from exactreg.audit.documents.reading import read_text

        label = "the text"
        yield (
            _case(source, label, Path())
            if _CASE_FILE.search(source)
            else _publication(read_text(source, label), label)
        )
    elif source == "-":
        yield _from_bytes(sys.stdin.buffer.read(document_limits.FILE_BYTES.most + 1), "standard input", None)
    else:
        name = os.fspath(source)
        folder = Path(name).expanduser()
        if bundled := bundled_case(source):
            yield _case(bundled.read_text(encoding="utf-8"), name, bundled.parent)
            return
        paths = [folder / "case.toml"] if os.path.isdir(folder) else list(map(Path, matching_files(name)))
        for path in paths:
            yield _from_bytes(_content(path), name if len(paths) == 1 else str(path), path)


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(document_limits.FILE_BYTES.most + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _from_bytes(content: bytes, label: str, path: Path | None) -> Case | Publication:
    suffix = path.suffix.lower() if path else ""
    if suffix == ".toml" or (
        suffix in ("", ".txt") and _CASE_FILE.search(content.replace(b"\0", b"").decode("latin-1"))
    ):
        limits.CHECKED_BYTES.check(len(content), "check", label)
        return _case(
            decode(content, label, None).removeprefix("\ufeff"), label, path.parent if path else Path()
        )
    from exactreg.audit.documents.reading import read_document

    return _publication(read_document(content, label, path.parent if path else None), label)


def _case(text: str, label: str, folder: Path) -> Case:
    from exactreg.audit.cases.case_file import parse_case

    return parse_case(text, label, folder)


def _publication(contents: Sequence[Content], label: str) -> Publication:
    # A case file needs none of the readers, which are slow to load.
    from exactreg.audit.matching.nist import read_reference
    from exactreg.audit.sentences import read_sentences
    from exactreg.audit.tables import read_tables

    if contents and isinstance(first := contents[0], Passage) and (nist := read_reference(first.text, label)):
        contents = [first._replace(text=nist.text)]
        return Publication(label, contents, read_tables(contents)[0], nist.data, nist.formula)
    models, passages = read_tables([x for x in contents if not (isinstance(x, Passage) and x.is_code)])
    models += read_sentences(passages)
    return Publication(label, contents, models)
