"""Published days: one Parquet file a table and day, which carries its own fingerprint."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.home import Home
from netlift.warehouse.store import Store

# For a file with fewer rows, threads and partial reads cost more than they save.
_LARGE_FILE_ROWS = 10_000
# Small days are put together up to this size, since each query has a fixed cost.
CHUNK_ROWS = 50_000


class Block(msgspec.Struct, frozen=True):
    """Why the last attempt at a day failed. It stands until an attempt passes."""

    fingerprint: str
    failures: Sequence[str]


def partition_key(table: str, day: date) -> str:
    return f"warehouse/{table}/{day}.parquet"


def block_key(table: str, day: date) -> str:
    return f"warehouse/blocked/{table}/{day}.json"


def published_days(store: Store, table: str) -> dict[date, str]:
    """Each stored day, with a token that changes when it is replaced."""
    return _by_day(store.list(f"warehouse/{table}"), ".parquet")


def published_rows(store: Store, table: str, day: date) -> int:
    return row_count(store, partition_key(table, day))


def row_count(store: Store, key: str) -> int:
    """The rows of a Parquet file, from its footer; 0 if there is no such file."""
    with _as_damaged_file(key), suppress(FileNotFoundError):
        return int(pq.read_metadata(store.footer_path(key)).num_rows)
    return 0


def blocks(home: Home, table: str) -> dict[date, Block]:
    days = _by_day(home.store.list(f"warehouse/blocked/{table}"), ".json")
    found = {day: home.read_record(block_key(table, day), Block) for day in days}
    return {day: block for day, block in found.items() if block}


def read_parquet(store: Store, key: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
    with _as_damaged_file(key), _opened(store.path(key)) as file:
        return pl.DataFrame(file.read(columns, use_threads=_is_large(file)))


def read_rows_at(
    store: Store, key: str, numbers: pl.Series, columns: Sequence[str] | None = None
) -> pl.DataFrame:
    """The rows with these ascending numbers. Row groups that hold none of them are not read."""
    with _as_damaged_file(key), _opened(store.path(key)) as file:
        footer = file.metadata
        sizes = np.array([footer.row_group(n).num_rows for n in range(footer.num_row_groups)], int)
        groups = np.searchsorted(sizes.cumsum(), numbers.to_numpy(), side="right")
        wanted = np.unique(groups)
        rows_skipped = np.where(np.isin(np.arange(len(sizes)), wanted), 0, sizes).cumsum()
        rows = file.read_row_groups(wanted.tolist(), columns, use_threads=False)
    places = numbers.to_numpy() - rows_skipped[groups]
    # Polars picks rows without copying their text, but keeps that of the others in memory too.
    is_most = 2 * len(places) > len(rows)
    return pl.DataFrame(rows)[places] if is_most else pl.DataFrame(rows.take(places))


class RowsBySitting:
    """A published day, from which the rows of a few sittings are read at a time."""

    def __init__(self, store: Store, table: str, day: date) -> None:
        self._store, self._key = store, partition_key(table, day)
        with _as_damaged_file(self._key), _opened(store.path(self._key)) as file:
            self._is_whole = not _is_large(file)
            columns = None if self._is_whole else ["sitting_id"]
            rows = pl.DataFrame(file.read(columns, use_threads=False))
        # Of a large day only the runs of ids are held.
        self._held = rows if self._is_whole else rows.to_series().rle().struct.unnest()

    def of(self, events: pl.DataFrame) -> pl.DataFrame:
        """The rows of the sittings that these events belong to."""
        wanted = events["sitting_id"].unique().implode()
        if self._is_whole:
            return self._held.filter(self._held["sitting_id"].is_in(wanted))
        is_wanted = self._held["value"].is_in(wanted)
        numbers = np.flatnonzero(np.repeat(is_wanted.to_numpy(), self._held["len"].to_numpy()))
        return read_rows_at(self._store, self._key, pl.Series(numbers))


def read_row_groups(
    store: Store, key: str, columns: Sequence[str] | None = None
) -> Iterator[pl.DataFrame]:
    with _as_damaged_file(key), _opened(store.path(key)) as file:
        for index in range(file.num_row_groups):
            yield pl.DataFrame(file.read_row_group(index, columns, use_threads=_is_large(file)))


def _is_large(file: pq.ParquetFile) -> bool:
    return bool(file.metadata.num_rows >= _LARGE_FILE_ROWS)


def _opened(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(path, page_checksum_verification=True)


@contextmanager
def _as_damaged_file(key: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError) as error:
        # Arrow reports bad content as an OSError with no number.
        if getattr(error, "errno", None) not in (None, errno.ENOENT):
            raise
        raise DamagedFile(key) from None


def _by_day(listing: dict[str, str], suffix: str) -> dict[date, str]:
    days = {}
    for key, version in listing.items():
        with suppress(ValueError):  # not ours: a file manager's or a sync tool's
            days[date.fromisoformat(key.rpartition("/")[2].removesuffix(suffix))] = version
    return days
