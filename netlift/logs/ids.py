"""Ids that depend on content alone: not on a file's name, nor on what is appended to it."""

from collections.abc import Iterable
from hashlib import blake2b

import msgspec

from netlift.logs.event import Event

_encode = msgspec.json.Encoder(enc_hook=str).encode
_REMEMBERED_IDS = 1_000_000


def stable_id(*parts: object) -> str:
    """32 hex digits, from any values that JSON can hold."""
    try:
        data = _encode(parts)
    except UnicodeEncodeError:
        data = ascii(parts).encode()
    return blake2b(data, digest_size=16).hexdigest()


def derived_session_id(events: Iterable[Event]) -> str:
    """A session id from the events up to the model's first, for a log that names none."""
    opening = []
    for event in events:
        opening.append((event.role, event.timestamp, event.text, event.tool_input))
        if event.role in ("assistant", "tool"):
            opening.append((event.role, None, event.model_raw, None))
            break
    return stable_id(opening)


class Occurrences:
    """Gives distinct ids to events with equal content, by counting them."""

    def __init__(self) -> None:
        self._recent: dict[int, int] = {}
        self._older: dict[int, int] = {}

    def numbered_id(self, *parts: object) -> str:
        """`stable_id(*parts)` the first time, and another id each time after."""
        first_id = stable_id(*parts)
        key = int(first_id[:15], 16)
        earlier = self._recent.get(key) or self._older.get(key, 0)
        # Two generations bound the memory that a huge file takes.
        if len(self._recent) >= _REMEMBERED_IDS:
            self._older, self._recent = self._recent, {}
        self._recent[key] = earlier + 1
        return stable_id(first_id, earlier) if earlier else first_id
