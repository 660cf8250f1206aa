"""Keeps the head and the tail of long texts, before they are redacted.

Rules work on lines, so a cut between lines splits no secret (a private key is known by any of its
lines). A cut inside a line is made only after the text around it has been redacted.
"""

import re
from collections import Counter

import polars as pl

from netlift.privacy.redactor import redact_texts
from netlift.settings.privacy import PrivacySettings

_MARGIN_CHARS = 400
_WORD = re.compile(r"[A-Za-z0-9+/=_.~%@-]*")


def clip(
    texts: list[str], limits: list[int], settings: PrivacySettings
) -> tuple[list[str], Counter[str]]:
    """The texts, each of which is longer than its limit, cut to about that; and what was masked."""
    heads, tails = [], []
    mid_line_heads, mid_line_tails = {}, {}
    for row, (text, limit) in enumerate(zip(texts, limits, strict=True)):
        half = limit // 2
        head_end = text.rfind("\n", half // 2, half)
        tail_start = text.find("\n", len(text) - half, len(text) - half // 2)
        heads.append(text[: max(head_end, 0)])
        tails.append(text[tail_start + 1 :] if tail_start >= 0 else "")
        if head_end < 0:
            mid_line_heads[row] = text[: half + _MARGIN_CHARS]
        # A field named "value" may be a secret whose name is on the line before.
        if tail_start < 0 or "alue" in tails[row][:40]:
            mid_line_tails[row] = text[-half - _MARGIN_CHARS :]
    counts: Counter[str] = Counter()
    if mid_line_heads or mid_line_tails:
        pieces = pl.Series([*mid_line_heads.values(), *mid_line_tails.values()], dtype=pl.String)
        redacted = redact_texts(pieces, settings)
        counts, safe = redacted.counts(), iter(redacted.texts.to_list())
        for row in mid_line_heads:
            heads[row] = _drop_margin(next(safe)[::-1])[::-1]
        for row in mid_line_tails:
            tails[row] = _drop_margin(next(safe))
    return [
        f"{head}\n[... cut from {len(text)} characters ...]\n{tail}"
        for text, head, tail in zip(texts, heads, tails, strict=True)
    ], counts


def _drop_margin(piece: str) -> str:
    """Drops the start, where a secret may have lost its label, and the word cut by that."""
    return _WORD.sub(
        lambda word: word[0] if _is_padding(word[0]) else "", piece[_MARGIN_CHARS:], count=1
    )


def _is_padding(word: str) -> bool:
    return len(word) > 100 and len(set(word[:100])) <= 4
