"""Computes the index rows of the sessions that new part files touch, in batches of sessions."""

from collections.abc import Sequence

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

from netlift.core.event_columns import with_later_columns
from netlift.core.progress import progress
from netlift.core.sql import sql_text
from netlift.intake.deduplication import INDEX_INPUT_COLUMNS, drop_withdrawn, index_copies
from netlift.intake.part_files import part_file_key
from netlift.intake.plan_handoffs import find_handoffs, join_sittings
from netlift.logs.links import is_draw
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_rows_at

_BATCH_ROWS = 100_000


def index_affected(
    home: Home, connection: duckdb.DuckDBPyConnection, parts: Sequence[str], new: Sequence[str]
) -> tuple[int, int]:
    """Make the tables `affected` and `session_index`. Counts the copies, and those left out."""
    _find_affected(home, connection, parts, new)
    connection.register("families", _families(connection.sql(sql_text("session_links.sql")).pl()))
    connection.execute(
        f"create table session_batches as {sql_text('session_batches.sql')}",
        {"batch_rows": _BATCH_ROWS},
    )
    locations = connection.table("session_batches")
    sizes = locations.aggregate("batch, sum(copies)", "batch").order("batch").fetchall()
    left_out = 0
    with progress("Indexing sessions", len(sizes)) as advance:
        for number, (batch, _) in enumerate(sizes):
            rows = locations.filter(f"batch = {batch:d}").pl()
            left_out += _index_batch(home, connection, rows, append=number > 0)
            advance(1)
    join_sittings(connection)
    return sum(copies for _, copies in sizes), left_out


def _index_batch(
    home: Home, connection: duckdb.DuckDBPyConnection, locations: pl.DataFrame, *, append: bool
) -> int:
    """Indexes the sessions at these locations, and counts the copies that were left out."""
    copies = _read_batch(home, locations)
    stored = copies.height
    copies = drop_withdrawn(copies.filter(~is_draw()))
    # Arrow keeps what it freed while reading, which DuckDB cannot use.
    pa.default_memory_pool().release_unused()
    # String views share Polars' text, which would otherwise be copied.
    rows = copies.to_arrow(compat_level=pl.CompatLevel.newest())
    unused = index_copies(connection, rows, locations["session_id"], append=append)
    return stored - copies.height + unused


def _find_affected(
    home: Home, connection: duckdb.DuckDBPyConnection, parts: Sequence[str], new: Sequence[str]
) -> None:
    """Make `affected`: the sessions of new part files, and all that share an event or plan."""
    paths = {part: str(home.store.path(part_file_key(part))) for part in parts}
    stored = connection.read_parquet(
        [*paths.values()], filename=True, file_row_number=True, union_by_name=True
    )
    places = "parse_filename(filename, true) as piece, file_row_number as piece_row"
    stored.select(f"*, {places}").create_view("desensitized_events")
    arrived = connection.read_parquet([paths[part] for part in new], union_by_name=True)
    arrived.select("session_id").distinct().create("affected")
    find_handoffs(connection)
    while len(new) < len(parts):
        added = connection.execute(f"insert into affected {sql_text('related_sessions.sql')}")
        if added.fetchall() == [(0,)]:
            break
        find_handoffs(connection)


def _families(links: pl.DataFrame) -> pa.Table:
    """Each linked `session` with its `family`, the first session of its connected component."""
    from scipy.sparse import coo_array, csgraph

    sessions = np.unique(links["session"].to_numpy())
    ends = tuple(np.searchsorted(sessions, column.to_numpy()) for column in links)
    graph = coo_array((np.ones(links.height), ends), shape=(len(sessions),) * 2)
    _, component = csgraph.connected_components(graph, directed=False)
    _, first_member = np.unique(component, return_index=True)
    return pa.table({"session": sessions, "family": sessions[first_member][component]})


def _read_batch(home: Home, locations: pl.DataFrame) -> pl.DataFrame:
    stored = (_read_part(home, part, rows) for (part,), rows in locations.group_by("piece"))
    # The ranges of rows may take in those of other sessions.
    return pl.concat(stored).filter(pl.col("session_id").is_in(locations["session_id"].implode()))


def _read_part(home: Home, part: str, locations: pl.DataFrame) -> pl.DataFrame:
    ranges = locations.select(pl.int_ranges("first_row", pl.col("last_row") + 1)).to_series()
    numbers = ranges.explode().unique().sort()
    columns = (*INDEX_INPUT_COLUMNS, "is_withdrawn")
    rows = read_rows_at(home.store, part_file_key(part), numbers, columns)
    return with_later_columns(rows).select(*columns, piece=pl.lit(part), piece_row=numbers)
