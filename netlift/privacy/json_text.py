"""Keeps JSON valid while it is clipped and redacted."""

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import polars as pl

from netlift.privacy.api import without_surrogates
from netlift.privacy.clipping import clip
from netlift.privacy.redactor import WITHHELD, redact_texts
from netlift.settings.privacy import PrivacySettings

_SHORTEST_CLIPPED = 200
_STRING_OR_BARE_MASK = re.compile(r'"(?:[^"\\]|\\.)*+"?|(-?\[[A-Z_]+\])', re.DOTALL)


def parse(text: str) -> Any:
    """The object or array that `text` holds, else None."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def dump(document: Any) -> str:
    return without_surrogates(json.dumps(document, ensure_ascii=False, separators=(",", ":")))


def map_leaves(node: Any, change: Callable[[str, Any], Any], name: str = "") -> Any:
    """The document with each leaf replaced by `change(path, leaf)`; a path is like ".user.id"."""
    if isinstance(node, dict):
        return {
            field: map_leaves(child, change, f"{name}.{field}") for field, child in node.items()
        }
    if isinstance(node, list):
        return [map_leaves(child, change, name) for child in node]
    return change(name, node)


def string_leaves(document: Any) -> list[str]:
    leaves: list[Any] = []
    map_leaves(document, lambda _, leaf: leaves.append(leaf))
    return [leaf for leaf in leaves if isinstance(leaf, str)]


def clip_json(text: str, limit: int, settings: PrivacySettings) -> tuple[str, Counter[str]] | None:
    """Clips the long strings inside, or else the whole as one string. None if it is not JSON."""
    document = parse(text)
    if document is None:
        return None
    try:
        strings = string_leaves(document)
    except RecursionError:
        strings = []
    long_strings = sum(len(string) > limit // 4 for string in strings)
    share = max(limit // max(long_strings, 1), _SHORTEST_CLIPPED)
    counts: Counter[str] = Counter()
    if long := [string for string in strings if len(string) > share]:
        clipped, counts = clip([without_surrogates(string) for string in long], share, settings)
        shorter = dict(zip(long, clipped, strict=True))
        text = dump(map_leaves(document, lambda _, leaf: shorter.get(leaf, leaf)))
    if len(text) <= 2 * limit:
        return text, counts
    (whole,), more = clip([text], limit, settings)
    return dump({"text": whole}), counts + more


def repair_masked_json(
    texts: pl.Series, redacted: pl.Series, settings: PrivacySettings
) -> pl.Series:
    """The redacted texts, repaired where a mask broke what was valid JSON."""
    broken = {
        row: new
        for row, new in enumerate(redacted.to_list())
        if parse(new) is None and parse(texts[row]) is not None
    }
    if not broken:
        return redacted
    again = redact_texts(pl.Series([_repaired(text) for text in broken.values()]), settings)
    repaired = [dump({"text": WITHHELD}) if parse(t) is None else t for t in again.texts]
    return redacted.clone().scatter(list(broken), repaired)


def _repaired(text: str) -> str:
    """Valid JSON again: masked numbers are quoted, or else the text becomes one string."""
    quoted = _STRING_OR_BARE_MASK.sub(lambda part: f'"{part[1]}"' if part[1] else part[0], text)
    return dump({"text": text}) if parse(quoted) is None else quoted
