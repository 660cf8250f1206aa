"""What the agent had just done, read from the end of its reply."""

from collections.abc import Sequence

import polars as pl

TAIL_CHARACTERS = 300

_PATTERNS = {
    "is_known": r"",
    "asks": r"[?？][^\n]{0,100}$",
    "ends_in_question": r"[?？]\W*$",
    "asks_for_verdict": (
        r"\b(?:does|did|is|has) (?:it|that|this) (?:\w+ ){0,2}"
        r"(?:work|fix|help|solve|resolve|look|better|right|correct|what you)[^?\n]*\?\W*$"
    ),
    "offers": (
        r"\b(?:want me to|shall i|should i|would you like|if you want|say the word|ready to)\b"
    ),
    "gives_options": r"\b(?:which|option|prefer|or)\b[^\n]*\?",
    "proposes": r"\b(?:plan|recommend|propos)",
    "has_published": r"\b(?:pushed|committed|merged|pull/\d|pr #)",
    "has_delivered": r"\b(?:pass(?:es|ed|ing)?|fixed|done|updated|added)\b",
    # Cut off, by the person or by an outage.
    "is_unfinished": (
        r"^$|[:：]$|^api error|\b(?:rate|usage) limit (?:reached|exceeded)"
        r"|\b(?:let me (?:[^k]|k[^n])|now i(?:['’]ll| will| need)|i['’]m \w+ing\b)[^\n?]{0,150}$"
    ),
}
REPLY_FACTS = tuple(_PATTERNS)


def reply_facts(tails: Sequence[str | None]) -> pl.DataFrame:
    """A flag for each fact. None is an unknown reply, and an empty one ended with no message."""
    ends = [
        tail and tail.rstrip()[-TAIL_CHARACTERS:].encode("utf-8", "replace").decode()
        for tail in tails
    ]
    end = pl.col("end").str.to_lowercase()
    return pl.DataFrame({"end": ends}, {"end": pl.String}).select(
        end.str.contains(pattern).fill_null(False).alias(name)
        for name, pattern in _PATTERNS.items()
    )
