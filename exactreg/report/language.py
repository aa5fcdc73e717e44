"""Phrases in English or Chinese. Each file in `zh/` maps English templates to Chinese ones."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from string import Formatter

from exactreg.phrases import Phrase
from exactreg.report.maths import Math, row

LANGUAGES = ("en", "zh")


@cache
def templates(lang: str) -> dict[str, str]:
    files = sorted((Path(__file__).parent / lang).glob("*.toml")) if lang != "en" else []
    return {
        key: text for file in files for key, text in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


def pieces(text: object, lang: str) -> Iterator[str | Math]:
    """The translation, with its maths kept apart for a format to typeset."""
    if not isinstance(text, Phrase):
        yield text if isinstance(text, Math) else str(text)
        return
    values = dict(text.values)
    for literal, name, spec, _ in Formatter().parse(templates(lang).get(text.template, text.template)):
        if literal:
            yield literal
        if name is not None:
            yield from pieces(format(values[name], spec) if spec else values[name], lang)


def translate(text: object, lang: str) -> str:
    return text if isinstance(text, str) else "".join(map(str, pieces(text, lang)))


def typeset(text: object, lang: str, words: Callable[[str], str], maths: Callable[[Math], str]) -> str:
    """The translation in some markup. Each run of plain text is escaped whole."""
    runs = groupby(pieces(text, lang), lambda piece: isinstance(piece, Math))
    return "".join(maths(row(*run)) if is_math else words("".join(map(str, run))) for is_math, run in runs)
