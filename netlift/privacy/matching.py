"""Finds the texts that match a pattern in the syntax of Rust's regex crate.

Polars keeps only 32 compiled patterns, far fewer than the rules have, and on a few texts compiling
costs more than searching. Pydantic has the same engine, and lets us keep what it compiled.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import compress, count

import polars as pl
from pydantic_core import SchemaValidator, core_schema

# With more texts, a call from Python for each costs more than one compilation.
_FEW_TEXTS = 6000


class Texts:
    """Texts to search: many as a series, or a few as a list."""

    def __init__(self, texts: pl.Series | list[str]) -> None:
        if isinstance(texts, pl.Series) and len(texts) <= _FEW_TEXTS:
            texts = texts.to_list()
        self._texts = texts

    @property
    def are_few(self) -> bool:
        return isinstance(self._texts, list)

    def series(self) -> pl.Series:
        return pl.Series(self._texts, dtype=pl.String)

    def matching(self, pattern: str) -> list[int]:
        """The indices of the texts in which `pattern` is found."""
        if isinstance(self._texts, list):
            return list(compress(count(), map(_compiled(pattern), self._texts)))
        # `arg_true` plans a query, which costs far more than this.
        has_match = self._texts.str.contains(pattern).to_numpy().astype(bool)
        rows: list[int] = has_match.nonzero()[0].tolist()
        return rows

    def take(self, rows: list[int]) -> "Texts":
        if isinstance(self._texts, list):
            return Texts([self._texts[row] for row in rows])
        return Texts(self._texts.gather(pl.Series(rows, dtype=pl.UInt32)))

    def in_lower_case(self) -> "Texts":
        if isinstance(self._texts, list):
            return Texts([text.lower() for text in self._texts])
        return Texts(self._texts.str.to_lowercase())


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> Callable[[str], bool]:
    schema = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex", strict=True)
    return SchemaValidator(schema).isinstance_python
