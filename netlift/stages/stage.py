"""What a day-partitioned stage is: its table, what it reads, and what its result depends on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from netlift.core.contract import Table
from netlift.core.fingerprints import code_digest, digest
from netlift.core.sql import sql_text
from netlift.intake.manifest import Manifest
from netlift.settings.config import Config
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, read_parquet, read_row_groups
from netlift.warehouse.staged_write import StagedWrite


@dataclass(frozen=True)
class Window:
    """The trailing days that a stage reads."""

    start: date
    # The days whose input is up to date, and a digest of that input.
    days: Sequence[date]
    fingerprint: str
    # Days that have sittings, but whose input is blocked or not built.
    missing: Sequence[date]
    is_provisional: bool


@dataclass(frozen=True)
class DayContext:
    """All that a stage may look at to build one day."""

    home: Home
    manifest: Manifest
    day: date
    window: Window | None

    @property
    def config(self) -> Config:
        return self.home.config

    def read(
        self, table: str, day: date | None = None, columns: Sequence[str] | None = None
    ) -> pl.DataFrame:
        return read_parquet(self.home.store, partition_key(table, day or self.day), columns)

    def event_chunks(self) -> Iterator[pl.DataFrame]:
        """The day's events, in chunks of whole sessions that fit in memory."""
        return read_row_groups(self.home.store, partition_key("events", self.day))


@dataclass(frozen=True)
class Stage:
    name: str
    table: Callable[[Config], Table]
    # Writes the day's rows to the draft, and enters in it the rows that went in or were dropped.
    build: Callable[[DayContext, StagedWrite], None]
    # Stages whose same day must be up to date first; empty if it reads the session index.
    upstream: tuple[str, ...]
    # Files and folders of the package, and queries of sql/, that the result depends on.
    code: tuple[str, ...]
    sql: tuple[str, ...]
    settings: Callable[[Config], object]
    # The upstream stage that is read over the trailing window, if any.
    window_over: str | None = None
    window_days: Callable[[Config], int] = lambda config: config.pipeline.window_days

    def version(self, config: Config) -> str:
        """Changes with the code, the configuration and the classifier."""
        return digest(
            [code_digest(name) for name in self.code],
            [sql_text(f"{name}.sql") for name in self.sql],
            self.settings(config),
        )
