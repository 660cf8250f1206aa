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
from netlift.logs.links import is_link, is_telemetry

INDEX_INPUT_COLUMNS = (
    *("file_id", "source", "namespace", "is_namespace_named", "has_unique_id", "source_user_id"),
    *("session_id", "event_id", "is_portable", "is_replayed", "timestamp", "first_seen_at"),
    *("turn_index", "position", "user_id", "project", "task_type", "task_id", "propensity"),
    *("attributes", "role", "text", "tool_input", "model_raw", "tool_name", "agent_id"),
    *("feedback", "harness"),
)
_INDEX_STEPS = ("copies.sql", "logged_sessions.sql", "session_copies.sql")
_ID_CORRECTIONS = ("reexported_events.sql", "shared_event_ids.sql")
_TEXTS = ("text", "tool_input", "stdout", "stderr", "model_raw", "agent_id")
_RANKING_COLUMNS = (
    *("event_id", "is_replayed", "tool_status", "exit_code", "outcome"),
    *("input_tokens", "output_tokens", "source", "first_seen_at", "position_in_file", "role"),
    *("cache_write_1h_tokens", "logged_cost_usd", "git_commit", "git_branch"),
)


def is_unique_id(session_id: pl.Expr) -> pl.Expr:
    """Whether a session id holds a UUID, or a long run of mixed letters and digits."""
    is_mixed = session_id.str.contains("(?:[0-9]+[A-Za-z]+){3}")
    return session_id.str.contains(UUID_PATTERN) | (
        is_mixed & session_id.str.contains("[0-9A-Za-z]{24}")
    )


def drop_withdrawn(copies: pl.DataFrame) -> pl.DataFrame:
    """The copies, less every one of an event that a reader has withdrawn."""
    if not copies["is_withdrawn"].any():
        return copies
    scope = pl.when(~pl.col("is_portable")).then("session_id")
    return copies.filter(~pl.col("is_withdrawn").any().over("event_id", scope))


def index_copies(
    connection: duckdb.DuckDBPyConnection, copies: pa.Table, session_ids: pl.Series, *, append: bool
) -> int:
    """Makes or extends the table `session_index`: a row for each copy logged under `session_ids`.

    `copies` has INDEX_INPUT_COLUMNS, and `piece` and `piece_row`, which say where each is held.
    Returns the number left out as links, or as told more fully elsewhere.
    """
    connection.register("batch_events", copies)
    connection.register("batch_sessions", session_ids.to_frame("session_id").to_arrow())
    for name in _INDEX_STEPS:
        _create_table(connection, name)
    marks = pl.DataFrame(copies.select(["harness", "event_id"]))
    has_links = marks.select((is_link() | is_telemetry()).any()).item()
    if has_links:
        connection.execute(sql_text("linked_sessions.sql"))
    # A link may be the only row that names its session's user.
    _create_table(connection, "session_facts.sql")
    unused = connection.execute(sql_text("unused_copies.sql")).fetchall()[0][0] if has_links else 0
    for name in _ID_CORRECTIONS:
        connection.execute(sql_text(name))
    connection.unregister("batch_events")
    into = "insert into session_index" if append else "create temp table session_index as"
    connection.execute(
        f"{into} {sql_text('session_index.sql')}", {"idle_hours": SITTING_GAP // timedelta(hours=1)}
    )
    return int(unused)


def _create_table(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    connection.execute(f"create or replace temp table {Path(query).stem} as {sql_text(query)}")


def fullest_copies(copies: pl.DataFrame) -> pl.DataFrame:
    """The fullest copy of each event, in order. `copies` has the index's rows and their content."""
    places = copies.select("event_id", "sitting_id", "position").with_row_index("copy_number")
    is_repeated = copies["event_id"].is_duplicated()
    if is_repeated.any():
        characters = pl.sum_horizontal(pl.col(_TEXTS).str.len_chars().cast(pl.Int64))
        rivals = copies.select(*_RANKING_COLUMNS, characters=characters)
        rivals = rivals.with_row_index("copy_number").filter(is_repeated)
        with connect_temporary(copies=rivals) as connection:
            fullest = connection.sql(sql_text("events.sql")).pl().to_series()
        places = places.filter(~is_repeated | pl.col("copy_number").is_in(fullest.implode()))
    return copies[places.sort("sitting_id", "position")["copy_number"]]
