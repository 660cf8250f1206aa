"""Reads long periods. Opening a small day costs more than its rows, so months are cached whole."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from io import BytesIO
from itertools import groupby

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from netlift.core.fingerprints import digest
from netlift.stages.stored_days import Partition, StoredTable, day_chunks, in_chunks
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import CHUNK_ROWS, published_rows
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
    cache, table = LocalStore(home.cache_dir), partitions[0].table
    folder = f"months/{table}/{_month(partitions[0].day)}"
    version = digest([(each.day, each.token) for each in partitions])

    # Parquet has no checksum of its footer, so the name holds one of the whole file.
    def key_of(content: bytes) -> str:
        return f"{folder}/{version}-{zlib.crc32(content):08x}.parquet"

    def is_current() -> bool:
        stored = StoredTable(home.store, table)
        return all(stored.partition(each.day) == each for each in partitions)

    # Someone who may only read the home gets the answer from the days.
    with suppress(OSError):
        for key in cache.list(folder):
            if key == key_of(content := cache.read(key) or b""):
                return _read(content, columns)
            cache.delete(key)
        cache.path(folder).mkdir(parents=True, exist_ok=True)
        if os.access(cache.path(folder), os.W_OK) and (joined := _joined(home, partitions)):
            home.cache_rows(key_of(joined), joined, is_current)
            return _read(joined, columns)
    return None


def _joined(home: Home, partitions: Sequence[Partition]) -> bytes | None:
    """The days as one Parquet file. None if they are large, or differ in their columns."""
    if sum(published_rows(home.store, each.table, each.day) for each in partitions) > CHUNK_ROWS:
        return None
    rows, *others = in_chunks(each.read() for each in partitions)
    if others:
        return None
    content = BytesIO()
    pq.write_table(rows.to_arrow(compat_level=pl.CompatLevel.oldest()), content, compression="zstd")
    return content.getvalue()


def _read(content: bytes, columns: Sequence[str] | None) -> pl.DataFrame:
    return pl.DataFrame(pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False))


def _month(day: date) -> str:
    return f"{day.year}-{day.month:02}"
