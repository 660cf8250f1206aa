"""Accessors for JSON whose shape cannot be trusted."""

import re
from datetime import datetime
from typing import Any

from netlift.logs.json_text import from_json, to_json
from netlift.logs.log_input import Record
from netlift.logs.values import count

_INTEGER = re.compile(r"-?\d{1,10}")
_PLACEHOLDER_ID = re.compile(
    r"[0\W_]*|(?:default|unknown|normalized|none|null|undefined|n/a)(?:.?session)?(?:.?id)?",
    re.IGNORECASE,
)


def at(value: Any, *keys: str) -> Any:
    """The value down a path of keys; None where the path breaks off."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def first(value: Any, *keys: str) -> Any:
    """The value of the first of these keys that has one."""
    if isinstance(value, dict):
        for key in keys:
            if (found := value.get(key)) is not None and found != "":
                return found
    return None


def as_object(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_name(value: Any) -> str | None:
    """An id or a name as text, also where it was logged as an integer; else None."""
    if isinstance(value, str):
        return value or None
    return str(value) if type(value) is int else None


def as_amount(value: Any) -> float | None:
    """A sum of money."""
    return float(value) if type(value) in (int, float) and 0 <= value < 1e15 else None


def as_commit(value: Any) -> str | None:
    """A commit's name. It is stored unmasked, so nothing else may pass."""
    is_commit = isinstance(value, str) and re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", value)
    return value if is_commit else None


def as_session_id(value: Any) -> str | None:
    name = as_name(value)
    return None if name is None or _PLACEHOLDER_ID.fullmatch(name) else name


def as_integer(value: Any) -> int | None:
    if isinstance(value, str):
        return int(value) if _INTEGER.fullmatch(value) else None
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53:
        return int(value)
    return None


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else to_json(value)


def decoded(value: Any) -> Any:
    """What a string holds as JSON, encoded once or twice; any other value as it is."""
    for _ in range(2):
        if not isinstance(value, str) or not value.lstrip().startswith(("{", "[", '"')):
            break
        if (inner := from_json(value)) is None:
            break
        value = inner
    return value


def is_random_id(name: str | None) -> bool:
    """Whether an id looks random, unlike a counter or a constant that other logs may use."""
    if name is None or len(name) < 20:
        return False
    tail = name[-24:]
    return len(set(tail)) >= 10 and re.search(r"\d[A-Za-z]|[A-Z].*[a-z].*[A-Z]", tail) is not None


def milliseconds(start: datetime | None, end: datetime | None) -> int | None:
    return count((end - start).total_seconds() * 1000) if start and end else None


def from_seconds(value: Any) -> int | None:
    return count(value * 1000) if isinstance(value, int | float) else None
