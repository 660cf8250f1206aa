"""Contracts of the tables that are kept by source rather than by day."""

from dataclasses import replace

import polars as pl

from netlift.core.contract import DAY, UTC_TIME, Column, Table
from netlift.core.event_columns import COPY_COLUMNS, EVENT_COLUMNS, PROJECT_NAME, SESSION_FACTS

UUID_PATTERN = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

_FILE_COLUMNS = {
    "file_id": Column(pl.String, "A keyed hash of the file's path."),
    "source": Column(pl.String, "The file's path, desensitized.", is_log_text=True),
    "namespace": Column(pl.String, "A keyed hash. Session ids are unique within a namespace."),
    "is_namespace_named": Column(pl.Boolean, "Whether the namespace was given with --namespace."),
    "source_user_id": Column(pl.String, "The keyed hash of --user.", nullable=True),
}

RAW_LOGS = Table(
    name="raw_logs",
    key=("file_id",),
    columns={
        **_FILE_COLUMNS,
        "size_bytes": Column(pl.Int64, "The file's size.", minimum=0),
        "fingerprint": Column(pl.String, "Changes when the file does."),
    },
)

DESENSITIZED_EVENTS = Table(
    name="desensitized_events",
    key=(),
    columns={
        **EVENT_COLUMNS,
        **COPY_COLUMNS,
        **{name: column.made_from("raw_logs", name) for name, column in _FILE_COLUMNS.items()},
        "has_unique_id": Column(
            pl.Boolean, "Whether the session id is unique by its form, and needs no namespace."
        ),
        "first_seen_at": Column(UTC_TIME, "When netlift first read this copy."),
    },
)


def _indexed(column: Column, *origins: str) -> Column:
    # The text was scanned for secrets when its part file was written.
    return replace(column, is_log_text=False).made_from("desensitized_events", *origins)


SITTING_COLUMNS = {
    "day": _indexed(DAY, "timestamp"),
    "event_id": _indexed(
        Column(
            pl.String, "Unique across all sessions, with ~2, ~3 added where events share an id."
        ),
        "event_id",
    ),
    "session_id": _indexed(
        Column(pl.String, "As logged, with ~2, ~3 added where unrelated sessions share an id."),
        "session_id",
        "namespace",
    ),
    "timestamp": _indexed(
        Column(UTC_TIME, "When it happened; if undated, when it was first seen."),
        "timestamp",
        "first_seen_at",
    ),
    "sitting_id": _indexed(
        Column(
            pl.String,
            "A session's activity up to 12 idle hours, and any session that carries out its plan.",
        ),
        "session_id",
        "timestamp",
    ),
    "sitting_number": _indexed(
        Column(pl.Int64, "1 for a session's first sitting.", minimum=1), "timestamp"
    ),
    "position": _indexed(
        Column(pl.Int64, "The event's order within its sitting.", minimum=0),
        "timestamp",
        "turn_index",
        "position",
    ),
    "is_undated": _indexed(Column(pl.Boolean, "Whether the log gave no time."), "timestamp"),
    **{name: _indexed(column, name) for name, column in SESSION_FACTS.items()},
    "project_name": _indexed(PROJECT_NAME, "attributes"),
}

SESSION_INDEX = Table(
    name="session_index",
    key=("piece", "piece_row"),
    columns={
        **SITTING_COLUMNS,
        "piece": Column(pl.String, "The part file of desensitized_events that holds the copy."),
        "piece_row": Column(pl.Int64, "The copy's row in that file.", minimum=0),
        "logged_session_id": _indexed(
            Column(pl.String, "The session that the copy was logged under."), "session_id"
        ),
        "is_renumbered": _indexed(
            Column(pl.Boolean, "Whether a different event had its id first."), "event_id", "text"
        ),
        "is_edit": _indexed(
            Column(pl.Boolean, "Whether an earlier copy has other words."), "event_id", "text"
        ),
    },
)

REJECTS = Table(
    name="rejects",
    key=(),
    columns={
        "source": _FILE_COLUMNS["source"],
        "line": Column(pl.Int64, "Null where the whole file was left out.", nullable=True),
        "reason": Column(pl.String, "Why. Never the content.", is_log_text=True),
        "file_id": _FILE_COLUMNS["file_id"],
    },
)
