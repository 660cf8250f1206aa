"""Publishes and reads days. The latest stay in memory, for later stages and the report."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from pathlib import Path

import polars as pl

from netlift.core.batching import batches_up_to
from netlift.core.frame_cache import FrameCache
from netlift.warehouse.partitions import (
    CHUNK_ROWS,
    RowsBySitting,
    partition_key,
    published_days,
    read_parquet,
    read_row_groups,
)
from netlift.warehouse.store import LocalStore, Store

# About a pass of events from coding logs.
_CACHE = FrameCache(128 * 2**20)


@dataclass(frozen=True)
class Partition:
    """One version of one day of a published table. Columns that it lacks are left out."""

    _store: Store = field(compare=False)
    table: str
    day: date
    # It changes when the file is replaced.
    token: str | None

    @property
    def key(self) -> str:
        return partition_key(self.table, self.day)

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        rows = self._cached(columns)
        if rows is None:
            self._keep(columns, rows := read_parquet(self._store, self.key, columns))
        return rows

    def chunks(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """Its rows, in chunks of whole sessions that fit in memory."""
        if (rows := self._cached(columns)) is not None:
            yield from [rows] if rows.height else []
            return
        count = 0
        for rows in read_row_groups(self._store, self.key, columns):
            count += 1
            yield rows
        if count == 1 and rows is not None:
            self._keep(columns, rows)

    def by_sitting(self) -> Callable[[pl.DataFrame], pl.DataFrame]:
        """A function that gives the rows of the sittings that some events belong to."""
        if (rows := self._cached(None)) is None:
            return RowsBySitting(self._store, self.table, self.day).of
        ids = rows["sitting_id"]
        return lambda events: rows.filter(ids.is_in(events["sitting_id"].unique().implode()))

    def _cached(self, columns: Sequence[str] | None) -> pl.DataFrame | None:
        whole = _CACHE.find((self, None))
        if columns is None:
            return whole
        if whole is None:
            return _CACHE.find((self, *columns))
        stored = set(whole.columns)
        return whole[[name for name in dict.fromkeys(columns) if name in stored]]

    def _keep(self, columns: Sequence[str] | None, rows: pl.DataFrame) -> None:
        if self.token is not None:
            _CACHE.keep((self, None) if columns is None else (self, *columns), rows)


class StoredTable:
    """The days of a table, as they were published when this was made."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._tokens = published_days(store, name)
        self.days = self._tokens.keys()

    def partition(self, day: date) -> Partition:
        return Partition(self._store, self._name, day, self._tokens.get(day))


def keep_staged(file: Path, rows: pl.DataFrame | None) -> None:
    """Notes all the rows of a staged file, or that they are not at hand."""
    if rows is None:
        _CACHE.take(file)
    else:
        _CACHE.keep(file, rows)


def publish_days(store: Store, table: str, files: Mapping[date, Path]) -> None:
    """Publishes staged files. Those whose rows were noted need not be read again."""
    staged = {day: file.stat() for day, file in files.items()}
    for day, file in files.items():
        store.publish(file, partition_key(table, day))
    noted = {day: rows for day, file in files.items() if (rows := _CACHE.take(file)) is not None}
    if not noted or not isinstance(store, LocalStore):
        return
    stored = StoredTable(store, table)
    for day, rows in noted.items():
        partition = stored.partition(day)
        # Another run may have replaced the file before it was listed.
        with suppress(FileNotFoundError):
            if os.path.samestat(staged[day], store.path(partition.key).stat()):
                _CACHE.keep((partition, None), rows)


def day_chunks(
    store: Store, table: str, days: Iterable[date], columns: Sequence[str] | None = None
) -> Iterator[pl.DataFrame]:
    """These days in order. Small ones that have the same columns come as one frame."""
    partitions = map(StoredTable(store, table).partition, days)
    return in_chunks(each.read(columns) for each in partitions)


def in_chunks(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The frames, with small neighbours of one schema joined."""
    for _, alike in groupby(frames, lambda rows: rows.schema):
        for batch in batches_up_to(CHUNK_ROWS, alike, len):
            yield pl.concat(batch, rechunk=True)
