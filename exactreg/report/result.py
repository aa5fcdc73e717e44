"""What every command's result can do: show itself in any format."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from exactreg.errors import InputError, quoted
from exactreg.report.document import Document, Inline
from exactreg.report.language import LANGUAGES, translate
from exactreg.values.value import Value, check_digits

FORMATS = ("text", "json", "csv", "markdown", "latex", "html")
SCHEMA = 1

_FORMULA_START = re.compile(r"\s*[=@\t\r]|\s*[+-](?![0-9.]+(?:e[+-]?[0-9]+|/[0-9]+)?$|sqrt\([0-9/]+\)$)")


@dataclass(frozen=True)
class Style:
    digits: int = 6
    exact: bool = False
    lang: str = "en"

    def text(self, value: Value) -> str:
        return value.text(self.digits)

    def json(self, value: Value) -> dict[str, str]:
        return (
            {"undefined": self.plain(value.reason)}
            if value.reason
            else value.to_json(self.digits, exact=self.exact)
        )

    def plain(self, text: Inline) -> str:
        return translate(text, self.lang)

    def named_records(self, values: Mapping[str, Value]) -> Iterator[list[str]]:
        fields = ["decimal", *["exact"] * self.exact, "undefined"]
        yield ["name", *fields]
        for name, value in values.items():
            entry = self.json(value)
            yield [name, *(entry.get(field, "") for field in fields)]


class Result:
    """A subclass gives its document, its JSON data and its CSV records."""

    def document(self, style: Style) -> Document:
        raise NotImplementedError

    def data(self, style: Style) -> dict[str, Any]:
        raise NotImplementedError

    def records(self, style: Style) -> Iterator[list[str]]:
        """A header, then rows."""
        raise NotImplementedError

    def render(
        self, format: str = "text", *, digits: int | None = None, exact: bool = False, lang: str = "en"
    ) -> str:
        """`digits` defaults to 17 in JSON and CSV, and to 6 elsewhere."""
        for option, value, choices in (("format", format, FORMATS), ("lang", lang, LANGUAGES)):
            if value not in choices:
                raise InputError(f"{option}: {quoted(value)} is not one of {', '.join(choices)}.")
        default = 17 if format in ("json", "csv") else 6
        style = Style(check_digits(default if digits is None else digits), exact, lang)
        if format == "json":
            import json

            return json.dumps({"schema": SCHEMA, **self.data(style)}, ensure_ascii=False, indent=2) + "\n"
        if format == "csv":
            return _csv(self.records(style))
        text: str = import_module(f"exactreg.report.{format}").render(self.document(style), lang)
        return text

    def summary(self, *, digits: int | None = None, exact: bool = False, lang: str = "en") -> str:
        """The report as text."""
        return self.render("text", digits=digits, exact=exact, lang=lang)

    def __repr__(self) -> str:
        return self.summary().rstrip("\n")


def _csv(records: Iterator[list[str]]) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    import csv
    import io

    from exactreg.report.text import printable

    out = io.StringIO()
    rows = (
        ["'" * bool(_FORMULA_START.match(cell)) + printable(cell) for cell in record] for record in records
    )
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()
