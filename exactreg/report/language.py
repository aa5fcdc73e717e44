"""Phrases in English or Chinese. Each file in `zh/` maps English templates to Chinese ones."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path

from exactreg.phrases import Phrase

LANGUAGES = ("en", "zh")


@cache
def templates(lang: str) -> dict[str, str]:
    files = sorted((Path(__file__).parent / lang).glob("*.toml")) if lang != "en" else []
    return {
        key: text for file in files for key, text in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


def translate(text: object, lang: str) -> str:
    if not isinstance(text, Phrase):
        return str(text)
    values = {
        name: translate(value, lang) if isinstance(value, Phrase) else value for name, value in text.values
    }
    return templates(lang).get(text.template, text.template).format_map(values)
