"""What every command's result can do: show itself in any format."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain, islice
from typing import Any, TypedDict, Unpack

from exactreg import limits
from exactreg.errors import InputError, check_choice
from exactreg.report.document import Document, Inline
from exactreg.report.formats.data import Figures as Figures
from exactreg.report.formats.data import JsonText as JsonText
from exactreg.report.formats.data import csv_pieces, json_pieces, marked_for_excel
from exactreg.report.language import LANGUAGES, translate
from exactreg.report.output import format_of, write_file
from exactreg.values import rounding
from exactreg.values.precision import in_standard_context
from exactreg.values.value import Value, check_digits

FORMATS = ("text", "json", "csv", "markdown", "latex", "html", "docx")
NOTATIONS = ("agronomy", "medical", "matrix")
SCHEMA = 1

_FORMATS_WITH_PICTURES = ("latex", "html", "docx")
_DIGITS_OF_A_TINY_NUMBER = 2


class StyleOptions(TypedDict, total=False):
    """The keywords that every way of showing a result takes."""

    digits: int | None
    decimals: int | None
    exact: bool
    lang: str
    notation: str | None


@dataclass(frozen=True)
class Style:
    digits: int = 6
    exact: bool = False
    lang: str = "en"
    pictures: bool = False
    """Whether the format shows pictures, so that it is worth working out their points."""
    decimals: int | None = None
    """Decimal places, which take the place of significant digits."""
    notation: str | None = None
    """One of `NOTATIONS`, or None to leave the choice to the result."""

    def text(self, value: Value) -> str:
        """With `decimals`, a whole number stays whole, and no number is rounded away to zero."""
        if self.decimals is None:
            return value.text(self.digits)
        rounded = rounding.to_places(value.expr, self.decimals)
        if not rounded:
            return value.text(_DIGITS_OF_A_TINY_NUMBER)
        whole = rounded.to_integral_value()
        return f"{whole if whole == rounded and rounding.is_exactly(value.expr, whole) else rounded:f}"

    def json(self, value: Value) -> dict[str, str]:
        if value.reason:
            return {"undefined": self.plain(value.reason)}
        entry = value.to_json(self.digits, exact=self.exact)
        return entry if self.decimals is None else entry | {"decimal": self.text(value).partition("±")[0]}

    def plain(self, text: Inline) -> str:
        return translate(text, self.lang)

    def named_records(self, values: Mapping[str, Value]) -> Iterator[list[str]]:
        fields = ["decimal", "exact", "undefined"] if self.exact else ["decimal", "undefined"]
        yield ["name", *fields]
        for name, value in values.items():
            entry = self.json(value)
            yield [name, *(entry.get(field, "") for field in fields)]


class Result:
    """A subclass gives its document, its JSON data and its CSV records."""

    def document(self, style: Style) -> Document:
        raise NotImplementedError

    def data(self, style: Style) -> dict[str, Any]:
        """A long list, at any depth, may be given as an iterator. It is written an item per line."""
        raise NotImplementedError

    def records(self, style: Style) -> Iterator[list[str]]:
        """A header, then rows."""
        raise NotImplementedError

    @in_standard_context
    def render(self, format: str = "text", **options: Unpack[StyleOptions]) -> str:
        """The report as a string. `digits` defaults to 17 in JSON and CSV, and to 6 elsewhere."""
        if format == "docx":
            raise InputError('a Word document is not text. Write it with save("report.docx").')
        return b"".join(self.stream(format, **options)).decode()

    @in_standard_context
    def save(
        self, path: str | os.PathLike[str], format: str | None = None, **options: Unpack[StyleOptions]
    ) -> None:
        """Write the report to a file, whole or not at all. By default the suffix chooses the format."""
        write_file(path, self.stream(format or format_of(path), to_file=True, **options))

    @in_standard_context
    def stream(
        self, format: str = "text", *, to_file: bool = False, **options: Unpack[StyleOptions]
    ) -> Iterator[bytes]:
        """The report piece by piece, so that JSON and CSV with many rows are never held whole."""
        style = style_for(format, **options)
        if format == "json":
            pieces = json_pieces({"schema": SCHEMA, **self.data(style)})
        elif format == "csv":
            pieces = csv_pieces(self.records(style))
            if to_file:
                pieces = marked_for_excel(pieces)
        else:
            writer = import_module(f"exactreg.report.formats.{'word' if format == 'docx' else format}")
            content = writer.render(self.document(style), style.lang)
            pieces = iter([content.encode() if isinstance(content, str) else content])
        # The first piece is worked out now, so that most errors are raised before anything is written.
        return chain(list(islice(pieces, 1)), pieces)

    def summary(self, **options: Unpack[StyleOptions]) -> str:
        """The report as text."""
        return self.render("text", **options)

    def __repr__(self) -> str:
        return self.summary().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    def show(self, **options: Unpack[StyleOptions]) -> Shown:
        """For a notebook or a prompt: the report with these options."""
        return Shown(self, style_for("text", **options))


class Shown:
    """A result in a chosen style, which shows itself as text at a prompt and as a page in Jupyter."""

    def __init__(self, result: Result, style: Style) -> None:
        self._result, self._style = result, style

    @in_standard_context
    def __repr__(self) -> str:
        from exactreg.report.formats.text import render

        return render(self._result.document(self._style), self._style.lang).rstrip("\n")

    @in_standard_context
    def _repr_html_(self) -> str:
        from exactreg.report.formats.html import fragment

        return fragment(self._result.document(replace(self._style, pictures=True)), self._style.lang)


def style_for(
    format: str,
    *,
    digits: int | None = None,
    decimals: int | None = None,
    exact: bool = False,
    lang: str = "en",
    notation: str | None = None,
) -> Style:
    """Check the options, and fill in the format's defaults."""
    check_choice("format", format, FORMATS)
    check_choice("lang", lang, LANGUAGES)
    if notation is not None:
        check_choice("notation", notation, NOTATIONS)
    if decimals is not None:
        if digits is not None:
            raise InputError("digits and decimals both say how to round. Give one of them.")
        if decimals < 0:
            raise InputError(f"decimals: {decimals} is too few. Ask for at least 0.")
        limits.DIGITS.check(decimals, "decimals", decimals)
    if digits is None:
        digits = 17 if format in ("json", "csv") else 6
    return Style(check_digits(digits), exact, lang, format in _FORMATS_WITH_PICTURES, decimals, notation)
