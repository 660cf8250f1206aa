"""Leaves out events whose attributes are nested too deeply for the steps that walk them."""

from collections.abc import Iterable, Iterator

from netlift.logs.event import Event
from netlift.logs.json_text import TOO_DEEP, from_json
from netlift.logs.log_input import LogInput

_MAX_DEPTH = 100


def with_shallow_attributes(events: Iterable[Event], log: LogInput) -> Iterator[Event]:
    for event in events:
        if isinstance(event.attributes, str) and _is_too_deep(event.attributes):
            log.reject(TOO_DEEP)
        else:
            yield event


def _is_too_deep(text: str) -> bool:
    if text.count("{") + text.count("[") <= _MAX_DEPTH:
        return False
    level = [from_json(text)]
    if not isinstance(level[0], dict | list):
        return True  # The decoder itself gave up.
    for _ in range(_MAX_DEPTH):
        parents = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for each in parents for child in each if isinstance(child, dict | list)]
    return bool(level)
