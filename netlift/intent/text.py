"""From a turn's text to the tokens that the network reads. Training and use share this."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Tokenize = Callable[[Sequence[str]], list[list[int]]]

_START, _END = 0, 2
_FIRST_CHARACTERS, _LAST_CHARACTERS = 800, 400
_AGENT_CHARACTERS = 300

_LINE_BREAKS = re.compile(r"\s*[\r\n]\s*")
_LINK = re.compile(r"https?://\S+")
_FOLDERS = re.compile(r"(?<![\w.~@:/\\-])[\w.~@:-]*(?:[/\\]+[\w.@-]+){2,}", re.ASCII)
_IDENTIFIER = re.compile(r"\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b")
_REPEATED = re.compile(r"(\D)\1{3,}")


@dataclass(frozen=True)
class Window:
    """How many tokens are read from each end of a turn, and from the end of the reply."""

    first: int
    last: int
    agent: int


@dataclass(frozen=True)
class Tokens:
    """The turn's `turn_length` tokens, then those of the reply that it answers."""

    ids: tuple[int, ...]
    turn_length: int

    def without_reply(self) -> "Tokens":
        return Tokens(self.ids[: self.turn_length], self.turn_length)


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


def prepare_agent_tail(tail: str | None) -> str:
    return prepare((tail or "").rstrip()[-_AGENT_CHARACTERS:])


def tokenize(
    split: Tokenize, texts: Sequence[str], agent_tails: Sequence[str], window: Window
) -> list[Tokens]:
    pairs = zip(split(texts), split(agent_tails), strict=True)
    return [frame_tokens(turn, reply, window) for turn, reply in pairs]


def frame_tokens(turn: Sequence[int], agent: Sequence[int], window: Window) -> Tokens:
    if len(turn) > window.first + window.last:
        turn = [*turn[: window.first], *turn[len(turn) - window.last :]]
    reply = [*agent[-window.agent :], _END] if agent and window.agent else []
    return Tokens((_START, *turn, _END, *reply), len(turn) + 2)
