"""Everything that the warehouse holds about a few sessions."""

from collections.abc import Collection
from dataclasses import dataclass, fields

import polars as pl
from duckdb import ColumnExpression, ConstantExpression

from netlift.core.handoffs import SITTING_NUMBER
from netlift.stages.reading import stored_tables
from netlift.warehouse.home import Home

_AS_FIRST_SESSION = f"* replace (regexp_replace(sitting_id, '{SITTING_NUMBER}', '') as session_id)"


@dataclass(frozen=True)
class SessionTables:
    events: pl.DataFrame
    user_turns: pl.DataFrame
    shell_calls: pl.DataFrame
    tasks: pl.DataFrame
    segments: pl.DataFrame


def read_sessions(home: Home, session_ids: Collection[str]) -> SessionTables:
    names = [field.name for field in fields(SessionTables)]
    return SessionTables(*(read_rows(home, name, session_ids) for name in names))


def read_rows(home: Home, table: str, session_ids: Collection[str]) -> pl.DataFrame:
    """The rows of the sittings that these sessions began, each under that session's id."""
    wanted = pl.DataFrame({"session_id": list(session_ids)}, schema={"session_id": pl.String})
    with stored_tables(home, [table]) as database:
        sessions = database.from_arrow(wanted.to_arrow())
        stored = database.view(table).select(_AS_FIRST_SESSION)
        rows: pl.DataFrame = stored.join(sessions, "session_id", how="semi").pl()
    return rows


def first_sessions(home: Home, table: str, session_id: str | None = None) -> pl.Series:
    """The sessions that began the sittings of a table's rows, or of one session's rows."""
    with stored_tables(home, [table]) as database:
        stored = database.view(table)
        if session_id is not None:
            stored = stored.filter(ColumnExpression("session_id") == ConstantExpression(session_id))
        sessions = stored.select(_AS_FIRST_SESSION).select("session_id").distinct()
        values: pl.Series = sessions.pl().to_series()
    return values


def distinct_values(home: Home, table: str, column: str) -> pl.Series:
    with stored_tables(home, [table]) as database:
        values: pl.Series = database.view(table).select(column).distinct().pl().to_series()
    return values
