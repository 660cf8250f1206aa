"""The stored days and segments of a period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Self

import polars as pl
import polars.selectors as cs

from netlift.causal.ranking import of_task_kind
from netlift.core.batching import batches_up_to
from netlift.core.contract import Table
from netlift.core.errors import InputError
from netlift.core.formatting import list_days
from netlift.core.model_names import canonical_model
from netlift.settings.config import Config
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.session_rows import distinct_values
from netlift.stages.stored_days import StoredTable
from netlift.stages.stored_months import period_chunks
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import (
    CHUNK_ROWS,
    partition_key,
    published_days,
    read_parquet,
)

_COSTS = ("cost_to_success", "cost_to_success_numerator", "cost_to_success_denominator")


@dataclass(frozen=True)
class StoredSegments:
    home: Home
    frame: pl.DataFrame
    warnings: list[str]
    plan: Plan

    @cached_property
    def labelled(self) -> pl.DataFrame | None:
        """The segments of the sessions in the labelled sample, measured by its labels."""
        from netlift.stages.labelled_segments import labelled_segments

        return labelled_segments(self.home)

    def of_task_kind(self, kind: str | None) -> Self:
        return replace(self, frame=of_task_kind(self.frame, kind))


def has_segments(home: Home) -> bool:
    return bool(published_days(home.store, "segments"))


def stored_days(
    home: Home, first: date | None, last: date | None, table: str = "events"
) -> list[date]:
    """The table's days within the period. Raises InputError if there are none."""
    stored = published_days(home.store, table)
    if not stored:
        raise InputError(f"nothing is stored in {home.path} yet. Run: netlift run PATH")
    days = [day for day in stored if (first or date.min) <= day <= (last or date.max)]
    if not days:
        raise InputError(f"no sitting started in that period. Stored: {list_days(list(stored))}")
    return days


def stored_segments(
    home: Home,
    first: date | None = None,
    last: date | None = None,
    where: pl.Expr | None = None,
    columns: Sequence[str] | None = None,
) -> StoredSegments:
    """The last good version of each day, from one classifier version only.

    `where` is applied as the days are read, so that a sample of a large period fits in memory.
    """
    first, last = max(first or date.min, home.config.pipeline.first_day), last or date.max
    days, plan = stored_days(home, first, last, "segments"), Plan(home)
    # The days that are up to date set the standard; failing those, the latest does.
    standard = max(days, key=lambda day: (plan.is_current("segments", day), day))
    kept = [d for d in days if plan.is_current("segments", d) or _is_alike(home, d, standard)]
    behind = [d for d in plan.days if first <= d <= last and not plan.is_current("segments", d)]
    # Such costs would be shown in today's currency, and added to costs at today's prices.
    repriced = [day for day in behind if day in kept and plan.may_have_other_prices(day)]
    problems = {
        "Left out, being unbuilt, blocked or from another classifier or set of metrics": sorted(
            {*behind, *days} - {*kept}
        ),
        "Out of date, so their last good version is used": [d for d in behind if d in kept],
        "Shown without costs, whose prices or settings have changed": repriced,
    }
    warnings = [
        f"{what}: {list_days(which)}. See netlift status."
        for what, which in problems.items()
        if which
    ]
    frames = period_chunks(home, "segments", kept, columns)
    frame = pl.concat(frames if where is None else (each.filter(where) for each in frames))
    unbuilt = STAGES["segments"].table(home.config).empty().select(columns or pl.all())
    frame = pl.concat([unbuilt, frame], how="diagonal_relaxed")
    if repriced:
        costs = cs.by_name(_COSTS, require_all=False)
        frame = frame.with_columns(pl.when(~pl.col("day").is_in(repriced)).then(costs))
    return StoredSegments(home, _in_one_chunk(frame), warnings, plan)


def read_days(
    home: Home, table: Table, days: Sequence[date], columns: Sequence[str]
) -> pl.DataFrame:
    """A few columns of these days. One that an earlier release did not store is null."""
    frames = period_chunks(home, table.name, days, columns)
    return _in_one_chunk(pl.concat([table.empty().select(columns), *frames], how="diagonal"))


def _in_one_chunk(days: pl.DataFrame) -> pl.DataFrame:
    """Every query pays for each day's chunk of each column. A large frame is not worth copying."""
    return days.rechunk() if days.height < CHUNK_ROWS else days


def event_chunks(
    home: Home, days: Sequence[date], columns: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """A few columns of the events, in chunks of whole sittings. There is at least one."""
    none = STAGES["events"].table(home.config).empty().select(columns)
    table = StoredTable(home.store, "events")
    stored = (table.partition(day).chunks(columns) for day in days)
    for chunks in batches_up_to(CHUNK_ROWS, chain([none], chain.from_iterable(stored)), len):
        yield pl.concat([none, *chunks], how="diagonal", rechunk=True)


def project_label() -> pl.Expr:
    """The project's name, which joins the checkouts of several people; failing that, its hash."""
    return pl.coalesce("project_name", "project")


def _is_alike(home: Home, day: date, standard: date) -> bool:
    keys = [partition_key("segments", each) for each in (day, standard)]
    versions = pl.concat(read_parquet(home.store, key, ["classifier_version"]) for key in keys)
    first, second = (pl.read_parquet_schema(home.store.path(key)) for key in keys)
    return versions.n_unique() <= 1 and first == second


def stored_name(typed: str, values: pl.Series, config: Config) -> str:
    """The value of a column that a user means. A model may be typed as any of its aliases."""
    known: list[str] = values.drop_nulls().unique().sort().to_list()
    name = typed
    if name not in known and values.name == "model":
        name = canonical_model(typed, config.models)
    if name not in known:
        stored = ", ".join(known) or "none"
        raise InputError(f"no stored session has the {values.name} {typed!r}. Stored: {stored}")
    return name


def stored_model(home: Home, typed: str) -> str:
    return stored_name(typed, distinct_values(home, "events", "model"), home.config)
