"""Rewrites the messages of fish and of French and German locales in the rules' wording."""

import polars as pl

from netlift.core.package_data import load_toml
from netlift.settings.section import Section
from netlift.shell.rules import any_of, in_ascii

_Replacements = tuple[tuple[str, str], ...]


class _TranslationsFile(Section, frozen=True):
    spacing: _Replacements
    french: _Replacements
    german: _Replacements
    fish: _Replacements


_FILE = load_toml("shell/data/translations.toml", _TranslationsFile)
_MESSAGES = (*_FILE.french, *_FILE.german, *_FILE.fish)
_ANY_MESSAGE = any_of(in_ascii(tuple(pattern for pattern, _ in _MESSAGES)))


def translated(outputs: pl.Series) -> pl.Series:
    """The outputs, with the known messages replaced. One scan finds the few that hold any."""
    rows = outputs.str.contains(_ANY_MESSAGE).arg_true()
    if rows.is_empty():
        return outputs
    texts = outputs[rows]
    for pattern, replacement in (*_FILE.spacing, *_MESSAGES):
        texts = texts.str.replace_all(any_of(in_ascii((pattern,))), replacement)
    return outputs.clone().scatter(rows, texts)
