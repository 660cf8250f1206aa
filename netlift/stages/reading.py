"""The published tables as DuckDB views."""

from collections.abc import Collection

import duckdb

from netlift.core.errors import NetliftError
from netlift.core.sql import connect
from netlift.intake.assignments import ASSIGNMENTS, ASSIGNMENTS_KEY, has_assignments
from netlift.intake.rejects import REJECTS_KEY, has_rejects
from netlift.intake.tables import REJECTS
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_days

# Days that an earlier release built lack these until the next run.
_LATER_COLUMNS = {"task_kind": "varchar", "is_new_work": "boolean"}
# The codes of notes are private. They go by a condition, since older files lack the column.
_SHOWN_COLUMNS = {"net_improvement": "columns(lambda name: name != 'notes')"}


def stored_tables(home: Home, names: Collection[str] = STAGES) -> duckdb.DuckDBPyConnection:
    """A view of each table, on a connection that can open no other file."""
    keys = {
        name: [partition_key(name, d) for d in published_days(home.store, name)] for name in names
    }
    keys[REJECTS.name] = [REJECTS_KEY] if has_rejects(home) else []
    keys[ASSIGNMENTS.name] = (
        [ASSIGNMENTS_KEY] if names is STAGES and has_assignments(home.store) else []
    )
    paths = {name: [str(home.store.path(key)) for key in held] for name, held in keys.items()}
    connection = connect()
    for table in (REJECTS, ASSIGNMENTS, *(STAGES[name].table(home.config) for name in names)):
        try:
            if files := paths[table.name]:
                rows = connection.read_parquet(files, union_by_name=True, hive_partitioning=False)
            else:
                rows = connection.from_arrow(table.empty().to_arrow())
            for column, kind in _LATER_COLUMNS.items():
                if column in table.columns and column not in rows.columns:
                    rows = rows.select(f"*, null::{kind} as {column}")
            rows.select(_SHOWN_COLUMNS.get(table.name, "*")).create_view(table.name)
        except duckdb.Error as error:
            raise NetliftError(f"{error}\nnetlift run builds a damaged day again.") from None
    connection.execute("set allowed_paths = ?", [[p for files in paths.values() for p in files]])
    connection.execute("set temp_directory = ''; set enable_external_access = false")
    connection.execute("set lock_configuration = true")
    return connection
