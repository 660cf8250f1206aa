"""The period that the report covers, and the estimates for every setting of its filters."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property, partial

import polars as pl

from netlift.causal.ranking import ALL_TYPES, BALANCED_TYPES, OVERALL, of_task_kind, rank_segments
from netlift.queries.segments import stored_days, stored_segments
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_rows, read_parquet

# What is not stored is estimated on at most about this many segments.
MAX_SEGMENTS = 20_000
# A window with fewer segments than this says little, so older days are added to it.
_THIN_WINDOW = 500
_MAX_TASK_TYPES = 8


@dataclass(frozen=True)
class Scope:
    task_type: str
    is_open_only: bool
    task_kind: str | None = None


@dataclass(frozen=True)
class Results:
    rows: pl.DataFrame
    is_sampled: bool


class Estimates:
    """Covers the latest window, unless `first` or `last` is given."""

    def __init__(self, home: Home, first: date | None = None, last: date | None = None) -> None:
        self.home, self.config = home, home.config
        stored = stored_days(home, first, last, "segments")
        self.last = max(stored)
        window_start = self.last - timedelta(days=self.config.pipeline.window_days - 1)
        size = cache(partial(published_rows, home.store, "segments"))
        start = first or _first_day(window_start, stored, size)
        self.days = [day for day in stored if day >= start]
        self._is_window = start == window_start
        self.one_in = max(math.ceil(sum(map(size, self.days)) / MAX_SEGMENTS), 1)
        sample = pl.col("session_id").hash() % self.one_in == 0
        self.stored = stored_segments(home, start, last, where=sample)
        self.segments, self.plan = self.stored.frame, self.stored.plan
        self.is_provisional = any(
            self.plan.is_provisional(day) for day in self.days if day in self.plan.manifest.days
        )

    @cached_property
    def task_types(self) -> list[str]:
        """`all`, then the commonest task types if there is more than one."""
        types = self.segments.drop_nulls("model")["task_type"].drop_nulls()
        counts = types.filter(~types.is_in([ALL_TYPES, BALANCED_TYPES])).value_counts()
        common = counts.sort("count", "task_type", descending=[True, False])["task_type"]
        return [ALL_TYPES, *(sorted(common.head(_MAX_TASK_TYPES)) if len(common) > 1 else ())]

    @cached_property
    def task_kinds(self) -> list[str]:
        """The task kinds that have the sessions to rank two models on, unless all are of one."""
        served = self.segments.drop_nulls(["model", "task_kind"])
        counts = served.group_by("task_kind").agg(pl.n_unique("session_id"))
        common = counts.filter(pl.col("session_id") >= 2 * self.config.estimation.min_sessions)
        return sorted(common["task_kind"]) if counts.height > 1 else []

    @cached_property
    def profiles(self) -> list[str]:
        """Every profile's name, the configured one first."""
        settings = self.config.metrics
        return list(dict.fromkeys([settings.profile, *settings.all_profiles]))

    @cached_property
    def open_models(self) -> list[str]:
        """The open-weight models in use; none if all are, since the filter would then be idle."""
        used = set(self.segments["model"].drop_nulls())
        names = sorted(n for n, m in self.config.models.items() if m.open_weights and n in used)
        return names if len(names) < len(used) else []

    def scopes(self) -> Iterator[Scope]:
        for is_open_only in (False, True) if self.open_models else (False,):
            yield from (Scope(task_type, is_open_only) for task_type in self.task_types)
            yield from (Scope(ALL_TYPES, is_open_only, kind) for kind in self.task_kinds)

    def place_of(self, scope: Scope) -> int:
        """The place of the scope's tasks in a list of the task types, then the task kinds."""
        if scope.task_kind is None:
            return self.task_types.index(scope.task_type)
        return len(self.task_types) + self.task_kinds.index(scope.task_kind)

    def every_metric(self, scope: Scope) -> Results:
        if self._published is not None and not (scope.is_open_only or scope.task_kind):
            return Results(self._published.filter(task_type=scope.task_type), is_sampled=False)
        return self._estimate(scope, None, None)

    def overall(self, scope: Scope, profile: str) -> Results:
        return self._estimate(scope, [OVERALL], profile)

    @cached_property
    def _published(self) -> pl.DataFrame | None:
        """The pipeline's own results, if they are for these very segments."""
        is_same = (
            self._is_window
            and self.plan.is_current("net_improvement", self.last)
            and all(self.plan.is_current("segments", day) for day in self.days)
        )
        if not is_same:
            return None
        return read_parquet(self.home.store, partition_key("net_improvement", self.last))

    def _estimate(self, scope: Scope, metrics: list[str] | None, profile: str | None) -> Results:
        rows = rank_segments(
            of_task_kind(self.segments, scope.task_kind),
            self.config,
            metrics=metrics,
            task_type=scope.task_type,
            profile=profile,
            among=self.open_models if scope.is_open_only else None,
            labelled=self.stored.labelled if self.one_in == 1 else None,
        )
        return Results(rows, is_sampled=self.one_in > 1)


def _first_day(start: date, stored: list[date], size: Callable[[date], int]) -> date:
    """The window's first day, or an earlier one if the window is thin."""
    total = sum(size(day) for day in stored if day >= start)
    if total < _THIN_WINDOW:
        for day in sorted((day for day in stored if day < start), reverse=True):
            total += size(day)
            if total > MAX_SEGMENTS:
                break
            start = day
    return start
