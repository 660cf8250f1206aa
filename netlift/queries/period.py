"""The periods that the report offers, and their estimates for every setting of its filters."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property, lru_cache

import polars as pl

from netlift.causal.as_drawn import without_draws
from netlift.causal.head_to_head import pair_comparison
from netlift.causal.ranking import ALL_TYPES, BALANCED_TYPES, OVERALL, Ranker, overall_under
from netlift.queries.experiments import Experiment, suggest_experiment
from netlift.queries.leaderboard import is_large, overall_rows
from netlift.queries.segments import stored_days, stored_segments
from netlift.queries.standings import Row
from netlift.stages.stored_months import period_chunks
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, read_parquet

# What is not stored is estimated on at most about this many segments.
MAX_SEGMENTS = 20_000
# Each is an estimate of its own, for every setting of the other filters.
_MAX_TASK_TYPES, _MAX_TASK_KINDS = 8, 5


@dataclass(frozen=True)
class Scope:
    """Some of the tasks, and some of the models. The default is all of both."""

    task_type: str = ALL_TYPES
    among: tuple[str, ...] | None = None
    task_kind: str | None = None

    @property
    def has_all_tasks(self) -> bool:
        return self.task_type == ALL_TYPES and self.task_kind is None

    @property
    def condition(self) -> pl.Expr:
        """True for the rows in scope, of a frame with these columns of segments."""
        return pl.all_horizontal(
            self.task_type == ALL_TYPES or pl.col("task_type") == self.task_type,
            self.task_kind is None or pl.col("task_kind") == self.task_kind,
            self.among is None or pl.col("model").is_in(self.among),
        )


@dataclass(frozen=True)
class Results:
    rows: pl.DataFrame
    is_sampled: bool


class Period:
    """The stored days that `netlift leaderboard` reads for this `--from` and `--to`."""

    def __init__(
        self, home: Home, first: date | None, last: date | None, *, is_window: bool = False
    ) -> None:
        self.home, self.config, self.is_window = home, home.config, is_window
        self.limits = first, last
        self.days = stored_days(home, first, last, "segments")
        self.first, self.last = self.days[0], self.days[-1]
        size = sum(map(len, period_chunks(home, "segments", self.days, ["day"])))
        self.one_in = max(math.ceil(size / MAX_SEGMENTS), 1)
        sample = pl.col("session_id").hash() % self.one_in == 0
        self.stored = stored_segments(home, first, last, where=sample)
        self.segments, self.plan = self.stored.frame, self.stored.plan
        indexed = [day for day in self.days if day in self.plan.manifest.days]
        self.sessions = sum(self.plan.manifest.days[day].sessions for day in indexed)
        self.is_provisional = any(map(self.plan.is_provisional, indexed))
        self._estimates, self.compare = cache(self._estimate), cache(self._compare)
        # A scope's rankings follow one another, and its units are large.
        self._rankers = lru_cache(maxsize=1)(self._ranker)

    @cached_property
    def task_scopes(self) -> list[Scope]:
        """All tasks, then the commonest types and kinds that have sessions enough to go by."""
        enough = self.config.estimation.min_sessions
        types = self._commonest("task_type", enough, _MAX_TASK_TYPES)
        kinds = self._commonest("task_kind", 2 * enough, _MAX_TASK_KINDS)
        return [Scope(), *map(Scope, types), *(Scope(task_kind=kind) for kind in kinds)]

    def _commonest(self, column: str, min_sessions: int, limit: int) -> list[str]:
        served = self.segments.drop_nulls(["model", column])
        served = served.filter(~pl.col(column).is_in([ALL_TYPES, BALANCED_TYPES]))
        counts = served.group_by(column).agg(count=pl.n_unique("session_id"))
        common = counts.filter(pl.col("count") >= min_sessions)
        names = common.sort("count", column, descending=[True, False])[column]
        return sorted(names.head(limit)) if len(names) > 1 else []

    @cached_property
    def profiles(self) -> list[str]:
        """Every profile's name, the configured one first."""
        settings = self.config.metrics
        return list(dict.fromkeys([settings.profile, *settings.all_profiles]))

    @cached_property
    def open_models(self) -> tuple[str, ...]:
        """The open-weight models in use; none if all are, since the filter would then be idle."""
        used = set(self.segments["model"].drop_nulls())
        names = sorted(n for n, m in self.config.models.items() if m.open_weights and n in used)
        return tuple(names) if len(names) < len(used) else ()

    @cached_property
    def experiment(self) -> Experiment:
        return suggest_experiment(self.stored, one_in=self.one_in)

    def overall(self, scope: Scope, profile: str) -> Results:
        if profile != self.config.metrics.profile:
            rows = self._estimates(scope).filter(metric=overall_under(profile))
            return Results(rows.with_columns(metric=pl.lit(OVERALL)), self.one_in > 1)
        results = self.every_metric(scope)
        # The page opens on this view, so it must be the terminal's answer.
        if results.is_sampled and scope == Scope() and not is_large(self.home):
            return Results(overall_rows(self.home, *self.limits), is_sampled=False)
        return Results(results.rows.filter(metric=OVERALL), results.is_sampled)

    def every_metric(self, scope: Scope) -> Results:
        if (stored := self._stored_results(scope)) is not None:
            return Results(stored, is_sampled=False)
        others = pl.col("metric").is_in([overall_under(name) for name in self.profiles])
        return Results(self._estimates(scope).filter(~others), self.one_in > 1)

    def _stored_results(self, scope: Scope) -> pl.DataFrame | None:
        if self._published is None or scope != Scope(scope.task_type):
            return None
        return self._published.filter(task_type=scope.task_type)

    def _compare(self, a: str, b: str, tasks: Scope) -> Row | None:
        """The row on `overall` of `netlift compare`; None if a sample lacks either model."""
        served = self.segments.select(pl.col("model").filter(tasks.condition).unique())
        if not {a, b} <= set(served["model"]):
            return None
        ranker = self._rankers(tasks.task_type, tasks.task_kind)
        results = ranker.rank(metrics=[OVERALL], among=(a, b))
        return pair_comparison(results, a, b).row(0, named=True)

    @cached_property
    def _published(self) -> pl.DataFrame | None:
        """The pipeline's own results, if they are for these very segments."""
        window = stored_days(self.home, window_start(self.home, self.last), self.last, "segments")
        is_same = (
            window == self.days
            and self.plan.is_current("net_improvement", self.last)
            and all(self.plan.is_current("segments", day) for day in self.days)
        )
        if not is_same:
            return None
        return read_parquet(self.home.store, partition_key("net_improvement", self.last))

    def _ranker(self, task_type: str, task_kind: str | None) -> Ranker:
        segments = self.segments
        if task_kind:
            segments = without_draws(segments.filter(task_kind=task_kind))
        labelled = self.stored.labelled if self.one_in == 1 else None
        return Ranker(segments, self.config, task_type, labelled=labelled)

    def _estimate(self, scope: Scope) -> pl.DataFrame:
        """Every metric, unless it is stored, and `overall` under each other profile."""
        return self._rankers(scope.task_type, scope.task_kind).rank(
            metrics=None if self._stored_results(scope) is None else [],
            among=scope.among,
            other_profiles=self.profiles[1:],
        )


def window_start(home: Home, last: date) -> date:
    return last - timedelta(days=home.config.pipeline.window_days - 1)


def report_periods(home: Home, first: date | None, last: date | None) -> list[Period]:
    """The days asked for, then their latest window if that is fewer days.

    A large home gets only the window, as it does at the end of a run.
    """
    days = stored_days(home, first, last, "segments")
    start = window_start(home, days[-1])
    if days[0] >= start:
        return [Period(home, first, last)]
    window = Period(home, start, last, is_window=True)
    return [window] if first is None and is_large(home) else [Period(home, first, last), window]
