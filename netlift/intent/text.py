"""From a turn's text to the tokens that the network reads. Training and use share this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

Tokens = tuple[int, ...]

_START, _END = 0, 2
_FIRST_CHARACTERS, _LAST_CHARACTERS = 800, 400

_LINE_BREAKS = re.compile(r"\s*[\r\n]\s*")
_LINK = re.compile(r"https?://\S+")
_FOLDERS = re.compile(r"(?<![\w.~@:/\\-])[\w.~@:-]*(?:[/\\]+[\w.@-]+){2,}", re.ASCII)
_IDENTIFIER = re.compile(r"\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b")
_REPEATED = re.compile(r"(\D)\1{3,}")


@dataclass(frozen=True)
class Truncation:
    """How many tokens are read from each end of a text."""

    first: int
    last: int

    def apply(self, ids: Sequence[int], start: int = _START, end: int = _END) -> Tokens:
        """The kept tokens, between the start and end tokens."""
        if len(ids) > self.first + self.last:
            ids = [*ids[: self.first], *ids[len(ids) - self.last :]]
        return (start, *ids, end)


def is_in_latin_script(text: str) -> bool:
    """Whether it has at most two letters of other scripts, which the large encoder reads poorly."""
    return sum(character > "\u0400" and character.isalpha() for character in text) <= 2


def prepare(text: str | None) -> str:
    """The ends of a text on one line, with links, paths and hashes cut down to a word."""
    text = (text or "").strip()
    if len(text) > _FIRST_CHARACTERS + _LAST_CHARACTERS:
        text = f"{text[:_FIRST_CHARACTERS]} … {text[-_LAST_CHARACTERS:]}"
    # The tokenizer refuses lone surrogates and drops line breaks.
    text = text.encode("utf-8", "replace").decode()
    text = _LINK.sub("URL", text)
    text = _FOLDERS.sub(lambda path: "/" + re.split(r"[/\\]", path[0])[-1], text)
    text = _IDENTIFIER.sub("ID", text)
    text = " ".join(_LINE_BREAKS.sub(" ¶ ", text).split())
    return _REPEATED.sub(r"\1\1\1", text)
