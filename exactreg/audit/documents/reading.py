"""Recognises a file's format, by its content before its name, and hands it to that format's reader."""

from __future__ import annotations

import re
from pathlib import Path, PurePath

from exactreg.audit.documents import limits
from exactreg.audit.documents.building import numbered, with_captions_and_notes
from exactreg.audit.documents.content import Content, Place
from exactreg.audit.documents.decoding import decode
from exactreg.audit.documents.formats.embedded import is_bare_tabular, split_at_markup
from exactreg.audit.documents.formats.plain import COLOUR_CODES, is_csv, read_csv, read_preformatted
from exactreg.errors import InputError

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")
_HTML = re.compile(
    r"<(?:!doctype html|html|head|body|meta|table|div|p|pre|h[1-6]|style|script|center)[\s>]", re.I
)
_LATEX = re.compile(r"^[ \t]*\\(?:documentclass|begin\{document\})", re.M)
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".rmd", ".qmd")


def read_document(
    content: bytes, label: str, folder: Path | None = None, encoding: str | None = None
) -> list[Content]:
    """The tables and the text of a file, in reading order.

    `label` is the file's name. Files that it includes are read from `folder` or below, if one is given.
    `encoding` is that of a text file, and is detected if it is not given.
    """
    limits.FILE_BYTES.check(len(content), label, "the file")
    return with_captions_and_notes(_read_bytes(content, label, folder, encoding))


def read_text(text: str, label: str) -> list[Content]:
    """The tables and the text of a pasted string."""
    return with_captions_and_notes(_read_string(text, label, None, None))


def _read_bytes(content: bytes, label: str, folder: Path | None, encoding: str | None) -> list[Content]:
    if re.search(rb"(?:^|\n|\xbf)%PDF-[12]\.", content[:1024]):
        from exactreg.audit.documents.pdf.pages import read_pdf

        return read_pdf(content, label)
    if content.startswith(b"PK\x03\x04"):
        return _read_archive(content, label)
    if content.startswith(_OLD_OFFICE):
        if "WordDocument".encode("utf-16-le") in content:
            raise InputError(f"{label} is in the binary format of Word 97. Save it as .docx or PDF.")
        from exactreg.audit.documents.office.workbook import read_other_workbook

        return read_other_workbook(content, label)
    if content.startswith(_PICTURES):
        raise InputError(f"{label} is a picture, which holds no text. Paste the figures into a text file.")
    return _read_string(decode(content, label, encoding), label, folder, encoding)


def _read_archive(content: bytes, label: str) -> list[Content]:
    from exactreg.audit.documents.archive import Archive

    archive = Archive(content, label)
    if any(name.startswith("word/document") for name in archive.names):
        from exactreg.audit.documents.office.docx import read_docx

        return list(numbered(read_docx(archive)))
    from exactreg.audit.documents.office import workbook

    if "xl/workbook.xml" in archive.names:
        return workbook.read_xlsx(content, label)
    if "xl/workbook.bin" in archive.names or b"opendocument.spreadsheet" in content[:200]:
        return workbook.read_other_workbook(content, label)
    raise InputError(
        f"{label} is an archive, but not a Word file or a workbook. Unpack it, or save it as .docx or PDF."
    )


def _read_string(text: str, label: str, folder: Path | None, encoding: str | None) -> list[Content]:
    limits.TEXT_CHARACTERS.check(len(text), label, "the text")
    text = COLOUR_CODES.sub("", text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    suffix = PurePath(label).suffix.lower()
    head = text[:4000].lstrip()
    place = Place(label, line=1)
    if head.startswith("{\\rtf"):
        from exactreg.audit.documents.office.rtf import read_rtf

        return list(numbered(read_rtf(text, label)))
    if head.startswith("{smcl}"):
        from exactreg.audit.documents.formats.smcl import smcl_to_text

        return read_preformatted(smcl_to_text(text), place)
    if head.startswith("{") and (suffix == ".ipynb" or '"cell_type"' in text):
        from exactreg.audit.documents.formats.notebook import read_notebook

        return read_notebook(text, label)
    if suffix in _MARKDOWN_SUFFIXES:
        from exactreg.audit.documents.formats.markdown import read_markdown

        return read_markdown(text, place)
    if head.startswith("<") or (suffix in (".html", ".htm") and _HTML.search(text)):
        from exactreg.audit.documents.formats import markup

        if re.match(r"(?:<\?.*?>\s*)?<(?:!doctype (?!html)|(?:pmc-)?article|workbook)", head, re.I) or (
            head.startswith("<?xml") and not re.search(r"<html", head, re.I)
        ):
            return _read_xml(text, label)
        if _HTML.search(text):
            return markup.read_html(text, place)
    is_bare = is_bare_tabular(text)
    if is_bare or _LATEX.search(text) or (suffix in (".tex", ".ltx", ".rnw") and "\\" in text):
        from exactreg.audit.documents.formats.latex import read_latex

        return read_latex(text, place, folder, encoding, is_bare)
    if (suffix == ".csv" or is_csv(text)) and (grid := read_csv(text, place)):
        return [grid]
    return split_at_markup(text, place, read_preformatted)


def _read_xml(text: str, label: str) -> list[Content]:
    from exactreg.audit.documents.archive import parse_xml

    root = parse_xml(text, label)
    if str(root.tag).endswith("}Workbook"):
        from exactreg.audit.documents.office.workbook import read_xml_workbook

        return read_xml_workbook(root, label)
    from exactreg.audit.documents.formats.markup import read_tree

    return read_tree(root, Place(label, line=1))
