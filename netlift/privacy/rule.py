"""What a rule is, and how its matches are found.

Matches are found by Rust's regular expressions, which take linear time but cannot look around.
Python only judges each match, from a bounded stretch of the text on either side.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Protocol

import polars as pl

from netlift.core.patterns import with_ascii_classes
from netlift.privacy.matching import Texts

# A Unicode noncharacter, reserved for a program's own use. It brackets matches.
BRACKET = "\ufdd0"
_CONTEXT_CHARS = 100

COLOUR = r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e)\[[0-9;]*[mK]"
# A word starts at a boundary, or after an escape or colour code that ends in a letter or digit.
START = r"(?:\b|\\[nrt]|\\u[0-9a-fA-F]{4}|\[[0-9;]*[mK]|%(?:2[0267Cc]|3[ADad]|0[Aa9]))"
QUOTE = r"""\\*["'`]"""
# A line's end and the rest of a line, plain or inside a JSON string.
NEWLINE = r"(?:\r?\n|(?:\\+r)?\\+n)"
REST_OF_LINE = r"(?:[^\n\\]|\\+[^n\\\n])*"
# No quoted value holds its opening quote, or each unclosed one would be read to the line's end.
# What follows a closing quote, such as a space or a comma, does not start a quoted value.
QUOTED = (
    r""""(?:[^"\\\s,;)\]}]|\\.)(?:[^"\\\n]|\\.)*"|'[^'\s,;)\]}][^'\n]*'"""
    r"""|\\+"[^"\s,;)\]}][^"\n]*\\"|`[^`\s]+`|“[^“”\n]+”|「[^「」\n]+」"""
)

_OPENING_QUOTE = re.compile(r"""\\*["'`“「]""")
_REST_OF_ESCAPE = re.compile(r"(?<=\\)(?:[nrt]|u[0-9a-fA-F]{4})|(?<=[\[;])\d{0,3}m")
_ESCAPE_AT_END = re.compile(r"(?:\\[nrt]|\\u[0-9a-fA-F]{4}|\[[0-9;]*[mK]|%[0-9A-Fa-f]{2})\Z")


class Candidate(NamedTuple):
    """A candidate without its quotes, and the text on either side of it."""

    before: str
    value: str
    after: str
    is_quoted: bool

    @property
    def lead(self) -> str:
        """`before`, with an escape or colour code at its end read as a space."""
        escape = _ESCAPE_AT_END.search(self.before[-16:])
        return self.before[: -len(escape[0])] + " " if escape else self.before


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    is_guess: bool = False


class Detector(Protocol):
    def find(self, texts: Texts) -> Iterator[tuple[int, Span]]:
        """Each value to mask, with the index of its text."""


@dataclass(frozen=True)
class Rule:
    """Masks `value` where it stands between `before` and `after`, if `accept` agrees.

    With `locate`, the value is a longer stretch, and only the parts that it returns are masked.
    A guess waits until no other rule finds anything in its text, since they know the limits better.
    A word needs no `before`, which is slow to find: the end of an escape is taken off its start.
    `shape` is a first test of the value alone, made once for each distinct value.
    """

    kind: str
    value: str
    before: str = ""
    after: str = ""
    accept: Callable[[Candidate], bool] | None = None
    locate: Callable[[Candidate], Iterable[tuple[int, int]]] | None = None
    may_be_quoted: bool = False
    is_ascii: bool = True
    is_guess: bool = False
    shortest: int = 1
    reach: int = _CONTEXT_CHARS
    is_word: bool = False
    shape: Callable[[str], bool] | None = None

    @cached_property
    def pattern(self) -> str:
        # Without groups, the regex engine is spared its slowest search.
        pattern = f"(?:{self.value})"
        if self.before or self.after:
            pattern = (
                f"(?P<netlift_before>{self.before})(?P<netlift_value>{self.value})"
                f"(?P<netlift_after>{self.after})"
            )
        return with_ascii_classes(pattern) if self.is_ascii else pattern

    @cached_property
    def _replacement(self) -> str:
        if self.before or self.after:
            return f"${{netlift_before}}{BRACKET}${{netlift_value}}{BRACKET}${{netlift_after}}"
        return f"{BRACKET}${{0}}{BRACKET}"

    def find(self, texts: Texts) -> Iterator[tuple[int, Span]]:
        """Each accepted match, with the index of its text. No text may hold `BRACKET`."""
        passed_over = []
        for row, text, start, end in self._matches(texts):
            if spans := self._judge(text, start, end):
                yield from ((row, span) for span in spans)
            elif self.may_be_quoted and end - start > 8 and _OPENING_QUOTE.match(text, start):
                passed_over.append((row, start, text[start:end]))
        if not passed_over:
            return
        # A harmless quoted value may hold a match of its own: key="--password=...". Looking only
        # one level down keeps the time linear.
        for index, text, start, end in self._matches(Texts([each[2] for each in passed_over])):
            for span in self._judge(text, start, end):
                row, offset, _ = passed_over[index]
                yield row, span._replace(start=span.start + offset, end=span.end + offset)

    def _matches(self, texts: Texts) -> Iterator[tuple[int, str, int, int]]:
        # Replacing copies every text, whether it matches or not.
        rows = texts.matching(self.pattern)
        if not rows:
            return
        has_shape = cache(self.shape) if self.shape else None
        bracketed = texts.take(rows).series().str.replace_all(self.pattern, self._replacement)
        for row, marked in zip(rows, bracketed.to_list(), strict=True):
            parts = marked.split(BRACKET)
            text, end = "".join(parts), 0
            for gap, value in zip(parts[::2], parts[1::2], strict=False):
                start = end + len(gap)
                end = start + len(value)
                if self.is_word and (escape := _REST_OF_ESCAPE.match(text, start, end)):
                    start, value = escape.end(), text[escape.end() : end]
                if len(value) >= self.shortest and (has_shape is None or has_shape(value)):
                    yield row, text, start, end

    def _judge(self, text: str, start: int, end: int) -> list[Span]:
        quote = _OPENING_QUOTE.match(text, start, end) if self.may_be_quoted else None
        if quote:
            start, end = quote.end(), end - len(quote[0])
        if start >= end:
            return []
        before, after = (
            text[max(0, start - self.reach) : start],
            text[end : end + _CONTEXT_CHARS],
        )
        found = Candidate(before, text[start:end], after, bool(quote))
        if self.accept is not None and not self.accept(found):
            return []
        if self.locate is None:
            return [Span(start, end, self.kind, self.is_guess)]
        return [Span(start + first, start + last, self.kind) for first, last in self.locate(found)]


def in_any_case(*words: str) -> str:
    """The words in lower, title and upper case. They are found five times as fast as with (?i)."""
    return "|".join(case(word) for word in words for case in (str.lower, str.title, str.upper))


def without_brackets(texts: pl.Series) -> pl.Series:
    if not texts.str.contains(BRACKET, literal=True).any():
        return texts
    return texts.str.replace_all(BRACKET, "\ufffd", literal=True)
