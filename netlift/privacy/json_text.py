"""Keeps JSON valid while it is clipped and redacted."""

import json
import re
from collections import Counter, defaultdict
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


def clip_json(
    texts: dict[int, str], limit: int, settings: PrivacySettings
) -> tuple[dict[int, str], Counter[str]]:
    """Clips the long strings inside each, or else the whole as one string. Leaves out non-JSON."""
    documents = {row: parsed for row, text in texts.items() if (parsed := parse(text)) is not None}
    long = [
        (row, string, share)
        for row, document in documents.items()
        for string, share in _long_strings(document, limit)
    ]
    clipped, counts = clip(
        [without_surrogates(string) for _, string, _ in long],
        [share for _, _, share in long],
        settings,
    )
    shorter: dict[int, dict[str, str]] = defaultdict(dict)
    for (row, string, _), new in zip(long, clipped, strict=True):
        shorter[row][string] = new
    done = {row: texts[row] for row in documents}
    done |= {row: dump(_with_leaves(documents[row], new)) for row, new in shorter.items()}
    too_long = {row: text for row, text in done.items() if len(text) > 2 * limit}
    wholes, more = clip([*too_long.values()], [limit] * len(too_long), settings)
    done |= {row: dump({"text": whole}) for row, whole in zip(too_long, wholes, strict=True)}
    return done, counts + more


def _long_strings(document: Any, limit: int) -> list[tuple[str, int]]:
    """The strings that are longer than their share of `limit`, each with that share."""
    try:
        strings = string_leaves(document)
    except RecursionError:
        return []
    long_strings = sum(len(string) > limit // 4 for string in strings)
    share = max(limit // max(long_strings, 1), _SHORTEST_CLIPPED)
    return [(string, share) for string in strings if len(string) > share]


def _with_leaves(document: Any, new: dict[str, str]) -> Any:
    return map_leaves(document, lambda _, leaf: new.get(leaf, leaf))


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
