"""Finds the texts that match each of several patterns, in one pass with Hyperscan."""

from collections.abc import Sequence
from itertools import pairwise

import hyperscan
import numpy as np
import polars as pl

# Texts are joined in pieces that stay in the processor's cache.
_PIECE_BYTES = 500_000


class Scanner:
    """Searches for patterns that are mostly plain words, several times as fast as Polars.

    The patterns are PCRE's, in which `(?i-u:` may stand for `(?i:`. An anchor needs `(?m:`.
    One that is written in ASCII matches single bytes, which is faster. Only ASCII letters fold.
    """

    def __init__(self, patterns: Sequence[str]) -> None:
        self._count = len(patterns)
        self._database = hyperscan.Database()
        self._database.compile(
            [pattern.replace("(?i-u:", "(?i:").encode() for pattern in patterns],
            ids=list(range(self._count)),
            flags=[0 if pattern.isascii() else hyperscan.HS_FLAG_UTF8 for pattern in patterns],
        )

    def matching(self, texts: pl.Series) -> list[list[int]]:
        """For each pattern, the texts in which a match ends. It may begin in an earlier one."""
        texts = texts.fill_null("")
        starts = np.append(0, np.cumsum(texts.str.len_bytes().to_numpy() + 1, dtype=np.int64))
        cuts = np.searchsorted(starts, range(0, starts[-1], _PIECE_BYTES)).tolist()
        is_match = np.zeros((self._count, len(texts)), dtype=bool)
        # The database's own scratch space cannot be shared between threads.
        scratch = hyperscan.Scratch(self._database)
        for first, last in pairwise(sorted({*cuts, len(texts)})):
            patterns, ends = self._scan(texts[first:last], scratch)
            rows = np.searchsorted(starts, starts[first] + ends) - 1
            is_match[patterns, rows] = True
        return [each.nonzero()[0].tolist() for each in is_match]

    def _scan(self, texts: pl.Series, scratch: hyperscan.Scratch) -> np.ndarray:
        """Two rows: the pattern of each match in the joined texts, and its end."""
        found: list[int] = []
        self._database.scan(
            texts.str.join("\n").cast(pl.Binary).item(),
            lambda pattern, _start, end, _flags, _context: found.extend((pattern, end)),
            scratch=scratch,
        )
        return np.array(found, dtype=np.int64).reshape(-1, 2).T
