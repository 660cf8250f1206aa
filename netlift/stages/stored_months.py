"""Reads long periods. Opening a small day costs more than its rows, so months are cached whole."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from io import BytesIO
from itertools import groupby

import polars as pl
import pyarrow.parquet as pq

from netlift.core.fingerprints import digest
from netlift.stages.stored_days import Partition, StoredTable, day_chunks, in_chunks
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.home import CACHE_FOLDER, Home
from netlift.warehouse.partitions import CHUNK_ROWS, published_rows, read_parquet
from netlift.warehouse.store import LocalStore

# Fewer days are read about as soon as their copy is written.
_MIN_DAYS = 60


def period_chunks(
    home: Home, table: str, days: Sequence[date], columns: Sequence[str] | None = None
) -> Iterator[pl.DataFrame]:
    """As `day_chunks`, for days in ascending order."""
    if len(days) < _MIN_DAYS:
        return day_chunks(home.store, table, days, columns)
    return in_chunks(_months_and_days(home, StoredTable(home.store, table), days, columns))


def _months_and_days(
    home: Home, table: StoredTable, days: Sequence[date], columns: Sequence[str] | None
) -> Iterator[pl.DataFrame]:
    # The latest month changes with each run.
    earlier = dict([(month, [*held]) for month, held in groupby(table.days, _month)][:-1])
    for month, held in groupby(days, _month):
        partitions = [*map(table.partition, held)]
        is_whole = [each.day for each in partitions] == earlier.get(month)
        if is_whole and (rows := _read_month(home, partitions, columns)) is not None:
            yield rows
        else:
            yield from (each.read(columns) for each in partitions)


def _read_month(
    home: Home, partitions: Sequence[Partition], columns: Sequence[str] | None
) -> pl.DataFrame | None:
    """The month's rows from its copy, which is made if need be. None if it can have no copy."""
    cache, table = LocalStore(home.path), partitions[0].table
    folder = f"{CACHE_FOLDER}/months/{table}/{_month(partitions[0].day)}"
    key = f"{folder}/{digest([(each.day, each.token) for each in partitions])}.parquet"
    with suppress(DamagedFile, OSError):
        return read_parquet(cache, key, columns)
    if sum(published_rows(home.store, table, each.day) for each in partitions) > CHUNK_ROWS:
        return None
    rows, *others = in_chunks(each.read() for each in partitions)
    # Days of other columns, which another release built, do not fit in one file.
    if others:
        return None
    content = BytesIO()
    arrow = rows.to_arrow(compat_level=pl.CompatLevel.oldest())
    pq.write_table(arrow, content, compression="zstd", write_page_checksum=True)
    # Someone who may only read the home still gets the answer.
    with suppress(DamagedFile, OSError):
        for outdated in cache.list(folder):
            cache.delete(outdated)
        cache.write(key, content.getvalue())
        return read_parquet(cache, key, columns)
    return None


def _month(day: date) -> str:
    return f"{day.year}-{day.month:02}"
