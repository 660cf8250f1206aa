"""Everything that the warehouse holds about a few sessions."""

from collections.abc import Collection
from dataclasses import dataclass, fields

import polars as pl

from netlift.stages.reading import stored_tables
from netlift.warehouse.home import Home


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
    wanted = pl.DataFrame({"session_id": list(session_ids)}, schema={"session_id": pl.String})
    with stored_tables(home, [table]) as database:
        sessions = database.from_arrow(wanted.to_arrow())
        rows: pl.DataFrame = database.view(table).join(sessions, "session_id", how="semi").pl()
    return rows


def distinct_values(home: Home, table: str, column: str) -> pl.Series:
    with stored_tables(home, [table]) as database:
        values: pl.Series = database.view(table).select(column).distinct().pl().to_series()
    return values
