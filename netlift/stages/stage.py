"""A stage that builds a table by day: what it declares, what it may read, and its version."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from typing import Any, cast

import msgspec
import polars as pl

from netlift.core.code_version import Definition, code_version
from netlift.core.contract import Table
from netlift.core.fingerprints import digest
from netlift.intake.manifest import Manifest
from netlift.intent.version import classifier_version
from netlift.judge.version import classifier_suffix
from netlift.settings.config import Config
from netlift.settings.section import Section
from netlift.stages.day_write import DayWrite
from netlift.stages.stored_days import Partition, StoredTable
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import StagedWrite
from netlift.warehouse.store import Store

# What a stage's `prepare` hands to one day: rows, or the error that blocks the day.
Prepared = pl.DataFrame | Exception | None


@dataclass(frozen=True)
class Stage:
    """Its code is the function `build` of `netlift/stages/<name>.py`, and all that this names."""

    name: str
    table: Callable[[Config], Table]
    # Writes the day's rows, and counts those that went in or were dropped.
    build: Callable[["DayContext", StagedWrite], None]
    # The tables that it may read, whose same day is built first. With none, it reads the index.
    upstream: tuple[str, ...]
    # The settings that it may read, such as `shell` or `metrics.profile`.
    settings: Callable[[Config], Iterable[str]]
    # The upstream table that it reads over a trailing window, if any.
    window_over: str | None = None
    window_days: Callable[[Config], int] = lambda config: config.pipeline.window_days
    # Runs once for all the days of a run, to get what no table holds.
    prepare: Callable[[Home, Sequence["DayContext"]], Mapping[date, Prepared]] = lambda *_: {}
    # Whether its days are stale once the labelled sample changes.
    reads_labels: bool = False
    # Whether a day is stale once the draws of its sittings change.
    reads_assignments: bool = False
    # If not, its days stay up to date when only the prices behind its input change.
    reads_costs: bool = True

    @property
    def sql(self) -> tuple[str, ...]:
        """The file names of the queries that its code names."""
        return code_version(f"netlift.stages.{self.name}", "build").queries

    def declared_settings(self, config: Config) -> Config:
        """A stand-in for `config`, on which any other setting raises AttributeError."""
        return cast(Config, _select(config, [*self.settings(config)]))

    def code_roots(self, config: Config) -> list[Definition]:
        """`build`, and the classes of the context, the output and the settings that it is given."""
        classes = {DayContext, DayWrite, *_section_classes(self.declared_settings(config))}
        given = sorted((each.__module__, each.__name__) for each in classes)
        return [(f"netlift.stages.{self.name}", "build"), *given]

    def version(self, config: Config) -> str:
        """A digest of its code, its settings and the classifier and judge that those name."""
        settings = self.declared_settings(config)
        return digest(
            [code_version(*root).digest for root in self.code_roots(config)],
            # Encoded here, since the order of models and of signals counts.
            msgspec.json.encode(settings),
            hasattr(settings, "intent") and classifier_version(settings.intent),
            hasattr(settings, "judge") and classifier_suffix(settings.judge),
        )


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


class SharedPass:
    """Small days of one stage, whose rows are computed when the first of them is built."""

    def __init__(self, contexts: Sequence["DayContext"]) -> None:
        self._contexts = contexts
        # For each day that is yet to be built, its input and then its rows.
        self.results: dict[date, list[pl.DataFrame]] = {}

    def take_contexts(self) -> Sequence["DayContext"]:
        """The days to compute: all of them the first time, and none after."""
        contexts, self._contexts = self._contexts, ()
        return contexts


class DayContext:
    """What a stage may read to build one day: only the settings and tables that it declares."""

    def __init__(
        self, stage: Stage, home: Home, manifest: Manifest, day: date, window: Window | None
    ) -> None:
        self._stage, self._store, self._manifest = stage, home.store, manifest
        self.config = stage.declared_settings(home.config)
        self.cache_dir = home.cache_dir
        self.day, self.window = day, window
        # The rows that the stage's `prepare` gave for this day.
        self.prepared: pl.DataFrame | None = None
        self.shared_pass: SharedPass | None = None
        # The runner gives all the days of a run the same, so that each table is listed once.
        self.tables = cache(partial(StoredTable, home.store))

    def partition(self, table: str, day: date | None = None) -> Partition:
        """An upstream table on the day being built, or on another day of the window."""
        day = day or self.day
        days = self.window.days if self.window and table == self._stage.window_over else [self.day]
        if table not in self._stage.upstream or day not in days:
            raise LookupError(f"{self._stage.name} does not declare {table} of {day} as an input")
        return self.tables(table).partition(day)

    def session_index(self) -> tuple[Manifest, Store]:
        """The index's manifest, and the store that holds the index and the part files."""
        if self._stage.upstream:
            raise LookupError(f"{self._stage.name} does not declare the session index as an input")
        return self._manifest, self._store


def judge_settings(config: Config) -> tuple[str, ...]:
    """The settings that `classifier_suffix` reads."""
    if_used = ("judge.model",) if config.judge.classifier_identity else ()
    return ("judge.classifier_identity", *if_used)


def _select(settings: Any, keys: Sequence[str]) -> object:
    """A copy of `settings` with only the dotted keys."""
    if "" in keys:
        return settings
    nested = defaultdict(list)
    for key in keys:
        name, _, rest = key.partition(".")
        nested[name].append(rest)
    fields = {name: _select(getattr(settings, name), rest) for name, rest in nested.items()}
    return _struct_type(*fields)(**fields)


@cache
def _struct_type(*fields: str) -> type[msgspec.Struct]:
    return msgspec.defstruct("DeclaredSettings", fields, frozen=True)


def _section_classes(value: object) -> Iterator[type]:
    if isinstance(value, Section):
        yield type(value)
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict | tuple | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _section_classes(each)
