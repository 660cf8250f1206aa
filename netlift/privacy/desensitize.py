"""Makes a frame of events safe to store."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from netlift.core.event_columns import EVENT_COLUMNS
from netlift.privacy import json_text
from netlift.privacy.api import without_surrogates
from netlift.privacy.clipping import clip
from netlift.privacy.hashing import HASH_PATTERN, keyed_hash
from netlift.privacy.redactor import redact_texts
from netlift.settings.privacy import PrivacySettings

_ALWAYS_HASHED = {"user_id": "user", "project": "project"}
_HASHED_IF_SENSITIVE = {
    "session_id": "session",
    "task_id": "task",
    "agent_id": "agent",
    "event_id": "event",
}
_JSON_COLUMNS = ("tool_input", "attributes")
_PLAIN_COLUMNS = tuple(
    name
    for name, column in EVENT_COLUMNS.items()
    if column.is_log_text and name not in {*_ALWAYS_HASHED, *_HASHED_IF_SENSITIVE, *_JSON_COLUMNS}
)
_IDENTIFYING_FIELD = re.compile(
    r"(?:^|[._ -])(?:user|account|customer|client|member|employee|person|author|owner|org"
    r"|organi[sz]ation|tenant|device|enduser|host|full|first|last|display)[._ -]?(?:id|uuid|name)$"
    r"|(?:^|[._ -])(?:user|account|customer|author|owner|login|e-?mail|phone|ip|cwd)$"
)


def desensitize(
    events: pl.DataFrame, key: bytes, settings: PrivacySettings
) -> tuple[pl.DataFrame, Counter[str]]:
    """The events with ids hashed, long texts clipped and all text redacted; and masks by kind."""
    counts: Counter[str] = Counter()
    limits = {
        "text": settings.max_text_chars,
        "tool_input": settings.max_input_chars,
        "stdout": settings.max_output_chars,
        "stderr": settings.max_output_chars,
    }
    events = events.with_columns(
        *(_clipped(events[name], limit, settings, counts) for name, limit in limits.items()),
        *(
            _replaced(events[name], events[name].drop_nulls(), partial(keyed_hash, key, kind))
            for name, kind in _ALWAYS_HASHED.items()
        ),
    )
    events, masked = redact_stored(events, key, settings)
    return events, counts + masked


def redact_stored(
    events: pl.DataFrame, key: bytes, settings: PrivacySettings
) -> tuple[pl.DataFrame, Counter[str]]:
    """Applies today's rules to desensitized events. Hashes are not hashed again."""
    counts: Counter[str] = Counter()
    if "attributes" in events.columns:
        events = events.with_columns(_hash_attributes(events["attributes"], key, settings, counts))
    present = [
        name for name in (*_HASHED_IF_SENSITIVE, *_JSON_COLUMNS, *_PLAIN_COLUMNS) if name in events
    ]
    with_names = [name for name in present if settings.for_column(name).mask_names]
    for group in (with_names, [name for name in present if name not in with_names]):
        if group:
            events = _redact_columns(events, group, key, settings.for_column(group[0]), counts)
    return events, counts


def stored_session_id(session_id: str, key: bytes, settings: PrivacySettings) -> str:
    """The id under which a session with this logged id is stored."""
    is_sensitive = _sensitive(pl.Series([without_surrogates(session_id)]), settings)
    return keyed_hash(key, "session", session_id) if is_sensitive else session_id


def _clipped(
    column: pl.Series, limit: int, settings: PrivacySettings, counts: Counter[str]
) -> pl.Series:
    rows = (column.str.len_bytes() > limit).arg_true()
    long = {
        row: text
        for row, text in zip(rows.to_list(), column.gather(rows).to_list(), strict=True)
        if len(text) > limit
    }
    if not long:
        return column
    done: dict[int, str] = {}
    settings = settings.for_column(column.name)
    if column.name in _JSON_COLUMNS:
        done, masked = json_text.clip_json(long, limit, settings)
        counts.update(masked)
    plain = [row for row in long if row not in done]
    texts, masked = clip([long[row] for row in plain], [limit] * len(plain), settings)
    counts.update(masked)
    return _with_rows(column, pl.Series([*done, *plain]), pl.Series([*done.values(), *texts]))


def _with_rows(column: pl.Series, rows: pl.Series, texts: pl.Series) -> pl.Series:
    # Adding copies the texts to new buffers. The old ones still hold what was cut or masked, and
    # a pickle or an Arrow file would carry them along.
    return column.clone().scatter(rows, texts) + ""


def _replaced(column: pl.Series, values: pl.Series, change: Callable[[str], str]) -> pl.Series:
    old = values.unique().to_list()
    return column.replace(old, [change(value) for value in old]) if old else column


def _sensitive(values: pl.Series, settings: PrivacySettings) -> dict[str, list[str]]:
    """The values that hold something to mask, with its kinds."""
    values = values.drop_nulls().unique()
    values = values.filter(~values.str.contains(f"^{HASH_PATTERN}$"))
    masked = redact_texts(values, settings.for_column("session_id")).masked
    return dict(zip(values.gather(list(masked)).to_list(), masked.values(), strict=True))


def _hash_attributes(
    column: pl.Series, key: bytes, settings: PrivacySettings, counts: Counter[str]
) -> pl.Series:
    """Hashes the attribute values that identify someone. Masks would merge covariate levels."""
    texts = column.drop_nulls().unique()
    documents = {text: json_text.parse(text) for text in texts}
    strings = list(map(without_surrogates, json_text.string_leaves([*documents.values()])))
    sensitive = _sensitive(pl.Series(strings, dtype=pl.String), settings) if strings else {}

    def hash_leaf(field: str, leaf: Any) -> Any:
        if leaf is None or isinstance(leaf, bool | float) or re.fullmatch(HASH_PATTERN, str(leaf)):
            return leaf
        if leaf not in sensitive and not _is_identifying(field):
            return leaf
        counts.update(sensitive.get(leaf, ["identifier"]))
        return keyed_hash(key, "value", str(leaf))

    def hash_document(text: str) -> str:
        hashed = json_text.map_leaves(documents[text], hash_leaf)
        return text if hashed == documents[text] else json_text.dump(hashed)

    return _replaced(column, texts, hash_document)


def _is_identifying(field: str) -> bool:
    return bool(_IDENTIFYING_FIELD.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", field).lower()))


def _redact_columns(
    events: pl.DataFrame,
    names: list[str],
    key: bytes,
    settings: PrivacySettings,
    counts: Counter[str],
) -> pl.DataFrame:
    """Redacts the columns' distinct texts in one call, since a call's fixed cost is high."""
    cells = pl.concat(
        events.select(text=name).with_row_index("row").drop_nulls().with_columns(column=index)
        for index, name in enumerate(names)
    )
    texts = cells["text"].unique(maintain_order=True)
    result = redact_texts(texts, settings)
    if not result.masked:
        return events
    changed = list(result.masked)
    changes = pl.DataFrame({"text": texts[changed], "new": result.texts[changed], "id": changed})
    for part in cells.join(changes, on="text").partition_by("column"):
        name, counted = names[part["column"][0]], part["id"]
        if name in _HASHED_IF_SENSITIVE:
            # A mask would merge distinct ids, so an id that holds something sensitive is hashed.
            part = part.filter(~pl.col("text").str.contains(f"^{HASH_PATTERN}$"))
            hashed = partial(keyed_hash, key, _HASHED_IF_SENSITIVE[name])
            new, counted = _replaced(part["text"], part["text"], hashed), part["id"].unique()
        elif name in _JSON_COLUMNS:
            new = json_text.repair_masked_json(part["text"], part["new"], settings)
        else:
            new = part["new"]
        counts.update(kind for each in counted.to_list() for kind in result.masked[each])
        events = events.with_columns(_with_rows(events[name], part["row"], new))
    return events
