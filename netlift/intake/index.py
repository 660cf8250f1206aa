"""The session_index stage. Only sessions that new part files touch are indexed again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

import duckdb
import msgspec
import polars as pl

from netlift.core.batching import batches_up_to
from netlift.core.progress import progress
from netlift.core.sql import connect, limit_memory, sql_text
from netlift.intake.indexing import index_affected
from netlift.intake.manifest import (
    INDEX_FOLDER,
    MANIFEST_KEY,
    IndexedDay,
    Manifest,
    index_version,
    is_index_current,
    load_manifest,
)
from netlift.intake.part_files import part_file_key, stored_part_files
from netlift.intake.tables import SESSION_INDEX
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_parquet
from netlift.warehouse.staged_write import Audit, StagedWrite, StageResult

# A chunk is a row group of the index, and later of events. It is what a stage holds in memory.
_CHUNK_ROWS = 64_000
_NOT_AFFECTED = "logged_session_id not in (select session_id from affected)"


def update_index(home: Home, audit: Audit) -> StageResult:
    with home.store.lock("intake"):
        manifest = load_manifest(home)
        if not is_index_current(home, manifest):
            remove_superseded_days(home, manifest)
            try:
                failures = _rebuild(home, manifest, audit)
            except duckdb.Error:
                # Name a damaged part file; failing that, the index is damaged and is rebuilt.
                for part in stored_part_files(home):
                    read_parquet(home.store, part_file_key(part))
                failures = _rebuild(home, Manifest(), audit)
            if failures:
                return StageResult(failures)
            manifest = load_manifest(home)
    counts = {
        "days": len(manifest.days),
        "sessions": manifest.total("sessions"),
        "duplicates": manifest.total("copies") - manifest.total("events"),
    }
    return StageResult(rows=manifest.total("copies"), counts=counts)


def remove_superseded_days(home: Home, manifest: Manifest) -> None:
    """Delete the files that the manifest no longer names. Until now a run may have read them."""
    wanted = {MANIFEST_KEY, *map(manifest.day_key, manifest.days)}
    for key in home.store.list(INDEX_FOLDER).keys() - wanted:
        home.store.delete(key)


def _rebuild(home: Home, old: Manifest, audit: Audit) -> Sequence[str]:
    parts = stored_part_files(home)
    if old.code != index_version().digest or not set(old.part_files) <= set(parts):
        old = Manifest()
    if not parts:
        home.write_record(MANIFEST_KEY, Manifest())
        return ()
    with home.staging() as folder, connect() as connection:
        limit_memory(connection, folder)
        # Each query would otherwise read the footer of every part file again.
        connection.execute("set parquet_metadata_cache = true")
        new = sorted({*parts} - {*old.part_files})
        copies, left_out = index_affected(home, connection, parts, new)
        output = StagedWrite(SESSION_INDEX, folder, home.config.privacy, rows_in=copies)
        output.dropped["withdrawn, a link, or told more fully elsewhere"] = left_out
        old_paths = {day: str(home.store.path(old.day_key(day))) for day in old.days}
        touched = _touched_days(connection, list(old_paths.values()))
        days = {day: totals for day, totals in old.days.items() if day not in touched}
        most_rows = Counter(touched) + Counter({day: each.copies for day, each in old.days.items()})
        staged = {}
        with progress("Indexing days", len(touched)) as advance:
            for batch in batches_up_to(_CHUNK_ROWS, touched, most_rows.__getitem__):
                paths = [old_paths[day] for day in batch if day in old_paths]
                for day, totals in _write_days(connection, batch, paths, output):
                    days[day], staged[day] = totals, output.files[-1]
                advance(len(batch))
        [failures] = audit([output])
        if not failures:
            manifest = Manifest(index_version().digest, tuple(parts), dict(sorted(days.items())))
            for day, path in staged.items():
                home.store.publish(path, manifest.day_key(day))
            home.write_record(MANIFEST_KEY, manifest)
    return failures


def _touched_days(connection: duckdb.DuckDBPyConnection, old_paths: list[str]) -> dict[date, int]:
    """The days that gain or lose rows, in order, each with the number of rows that it gains."""
    days = connection.table("session_index").select("day, 1 as gained")
    if old_paths:
        replaced = connection.read_parquet(old_paths).filter(f"not ({_NOT_AFFECTED})")
        days = days.union(replaced.select("day, 0 as gained"))
    return dict(days.aggregate("day, sum(gained)", "day").order("day").fetchall())


def _write_days(
    connection: duckdb.DuckDBPyConnection,
    days: Sequence[date],
    old_paths: list[str],
    output: StagedWrite,
) -> Iterator[tuple[date, IndexedDay]]:
    """Stages a file for each day that has rows left, and yields its totals.

    Several days may be given only if together they are no larger than a chunk.
    """
    bounds = map(duckdb.ConstantExpression, (days[0], days[-1]))
    rows = connection.table("session_index").filter(duckdb.ColumnExpression("day").between(*bounds))
    if old_paths:
        kept = connection.read_parquet(old_paths).filter(_NOT_AFFECTED)
        output.rows_in += len(kept)
        # A union goes by position, and the file has the contract's order of columns.
        rows = rows.union(kept.select(*rows.columns))
    rows.create_view("index_day")
    by_day = connection.sql(sql_text("indexed_day.sql")).pl()
    small = rows.pl() if by_day["copies"].sum() <= _CHUNK_ROWS else None
    for totals in by_day.iter_rows(named=True):
        for chunk in _chunks(connection) if small is None else [small.filter(day=totals["day"])]:
            output.write(SESSION_INDEX.conform(chunk))
        output.end_file()
        yield totals["day"], msgspec.convert(totals, IndexedDay)


def _chunks(connection: duckdb.DuckDBPyConnection) -> Iterator[pl.DataFrame]:
    sittings = connection.sql(sql_text("day_chunks.sql"), params={"chunk_rows": _CHUNK_ROWS}).pl()
    for chunk in sittings.sort("chunk").partition_by("chunk"):
        ids = connection.from_arrow(chunk.select("sitting_id").to_arrow())
        # The bounds change nothing, but let most of a large day be skipped.
        bounds = map(duckdb.ConstantExpression, (chunk["first_at"].min(), chunk["last_at"].max()))
        near = connection.view("index_day").filter(
            duckdb.ColumnExpression("timestamp").between(*bounds)
        )
        yield near.join(ids, "sitting_id", how="semi").pl()
