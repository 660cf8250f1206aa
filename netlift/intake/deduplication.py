"""The one rule for repeated events, which the pipeline and `read_logs` share.

`index_copies` finds the copies of each event and the session that owns it. `fullest_copies` then
keeps one copy of each.
"""

from datetime import timedelta
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa

from netlift.core.sql import connect_temporary, sql_text
from netlift.intake.manifest import SITTING_GAP
from netlift.intake.tables import UUID_PATTERN

INDEX_INPUT_COLUMNS = (
    *("file_id", "source", "namespace", "is_namespace_named", "has_unique_id", "source_user_id"),
    *("session_id", "event_id", "is_portable", "is_replayed", "timestamp", "first_seen_at"),
    *("turn_index", "position", "user_id", "project", "task_type", "task_id", "propensity"),
    *("attributes", "role", "text", "tool_input", "model_raw", "tool_name", "agent_id"),
    *("feedback", "harness"),
)
_INDEX_STEPS = ("copies.sql", "logged_sessions.sql", "session_copies.sql", "session_facts.sql")
_ID_CORRECTIONS = ("reexported_events.sql", "shared_event_ids.sql")
_TEXTS = ("text", "tool_input", "stdout", "stderr", "model_raw", "agent_id")
_RANKING_COLUMNS = (
    *("event_id", "sitting_id", "position", "is_replayed", "tool_status", "exit_code", "outcome"),
    *("input_tokens", "output_tokens", "source", "first_seen_at", "position_in_file", "role"),
)


def is_unique_id(session_id: pl.Expr) -> pl.Expr:
    """Whether a session id holds a UUID, or a long run of mixed letters and digits."""
    is_mixed = session_id.str.contains("(?:[0-9]+[A-Za-z]+){3}")
    return session_id.str.contains(UUID_PATTERN) | (
        is_mixed & session_id.str.contains("[0-9A-Za-z]{24}")
    )


def index_copies(
    connection: duckdb.DuckDBPyConnection, copies: pa.Table, session_ids: pl.Series, *, append: bool
) -> None:
    """Makes or extends the table `session_index`: a row for each copy logged under `session_ids`.

    `copies` has INDEX_INPUT_COLUMNS, and `piece` and `piece_row`, which say where each is held.
    """
    connection.register("batch_events", copies)
    connection.register("batch_sessions", session_ids.to_frame("session_id").to_arrow())
    for name in _INDEX_STEPS:
        connection.execute(f"create or replace temp table {Path(name).stem} as {sql_text(name)}")
    for name in _ID_CORRECTIONS:
        connection.execute(sql_text(name))
    connection.unregister("batch_events")
    into = "insert into session_index" if append else "create temp table session_index as"
    connection.execute(
        f"{into} {sql_text('session_index.sql')}", {"idle_hours": SITTING_GAP // timedelta(hours=1)}
    )


def fullest_copies(copies: pl.DataFrame) -> pl.DataFrame:
    """The fullest copy of each event. `copies` holds rows of the index beside their content."""
    characters = pl.sum_horizontal(pl.col(_TEXTS).str.len_chars().cast(pl.Int64))
    ranked = copies.select(*_RANKING_COLUMNS, characters=characters).with_row_index("copy_number")
    with connect_temporary(copies=ranked) as connection:
        kept: pl.Series = connection.sql(sql_text("events.sql")).pl().to_series()
    return copies[kept]
