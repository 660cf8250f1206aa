"""Counts by model and trends by day, for any of the report's periods and scopes."""

from collections.abc import Collection
from typing import Any

import polars as pl
from scipy.special import betaincinv

from netlift.causal.inference import ALPHA
from netlift.core.metric_tables import RECOVERIES
from netlift.core.sql import connect_temporary, sql_text
from netlift.queries.period import Period, Scope
from netlift.queries.segments import read_days
from netlift.queries.standings import Row
from netlift.stages.registry import STAGES
from netlift.warehouse.partitions import published_days

_GAIN = "net_gain"
_TRENDS = (_GAIN, "task_success", "first_pass", "steerability", "shell_reliability")
_SUMMED = (
    *("segments", "tasks", "unjudged_tasks", "pushback_tasks", "task_weight", "pushback_weight"),
    *RECOVERIES,
)
# What the queries need. DuckDB is slower at opening many small files.
_READ = {
    "tasks": ("day", "segment_id", "pushbacks"),
    "segments": (
        *("day", "segment_id", "model", "task_type", "task_kind", "classifier_version"),
        *("tasks", "unjudged_tasks", "sampling_weight", *_TRENDS[1:]),
        *(f"shell_errors_{recovery}" for recovery in RECOVERIES),
    ),
    "net_improvement": (
        *("day", "model", "task_type", "classifier_version", "metric", "rank", "n"),
        *("net_gain", "net_gain_low", "net_gain_high"),
    ),
}


class DailyTotals:
    """Sums by day, model and sort of task, read once for a period and all that lie within it."""

    def __init__(self, period: Period) -> None:
        version = period.segments["classifier_version"].first()
        params = {"first": period.first, "last": period.last, "classifier_version": version}
        tables = {name: _read(period, name) for name in _READ}
        with connect_temporary(**tables) as database:
            self.counts = database.sql(sql_text("report_counts.sql"), params=params).pl()
            self.levels = database.sql(sql_text("report_levels.sql"), params=params).pl()
            self.gains = database.sql(sql_text("report_gains.sql"), params=params).pl()


def _read(period: Period, name: str) -> pl.DataFrame:
    home = period.home
    days = [day for day in published_days(home.store, name) if period.first <= day <= period.last]
    return read_days(home, STAGES[name].table(home.config), days, _READ[name])


class Totals:
    def __init__(self, daily: DailyTotals, period: Period, scope: Scope) -> None:
        self._daily, self._period, self._scope = daily, period, scope
        self._in_period = pl.col("day") >= period.first
        counts = daily.counts.filter(self._in_period, scope.condition)
        self.all: Row = counts.select(_sums()).row(0, named=True)
        by_model = counts.drop_nulls("model").group_by("model").agg(_sums())
        rows = by_model.sort("segments", "model", descending=[True, False]).to_dicts()
        self.models: dict[str, Row] = {row["model"]: row for row in rows}

    @property
    def stale_gains(self) -> int:
        """Counts the days whose gain is from before a change of settings or logs."""
        plan, days = self._period.plan, self._gains()["day"].unique()
        return sum(not plan.is_current("net_improvement", day) for day in days)

    def trends(self, models: list[str]) -> dict[str, list[dict[str, list[Any]]]]:
        """For each measure that has data, the points of each model, in per cent or points."""
        levels = self._daily.levels.filter(self._in_period, self._scope.condition)
        points = pl.concat(
            [self._gains(), _with_margins(_at_usual_mix(levels))], how="diagonal_relaxed"
        ).with_columns((pl.col("level", "low", "high") * 100).round(1))
        by_key = points.partition_by("metric", "model", as_dict=True, include_key=False)
        return {
            metric: [
                by_key[metric, model].to_dict(as_series=False) if (metric, model) in by_key else {}
                for model in models
            ]
            for metric in _TRENDS
            if any((metric, model) in by_key for model in models)
        }

    def judged_tasks(self, models: Collection[str]) -> int:
        rows = (row for name, row in self.models.items() if name in models)
        return sum(row["tasks"] - row["unjudged_tasks"] for row in rows)

    def _gains(self) -> pl.DataFrame:
        """The pipeline stores gains only for each task type, and among all the models."""
        scope = self._scope
        is_stored = scope == Scope(scope.task_type)
        stored: pl.DataFrame = self._daily.gains
        gains = stored.filter(self._in_period, is_stored, task_type=scope.task_type)
        return gains.drop("task_type").with_columns(metric=pl.lit(_GAIN))


def _sums() -> list[pl.Expr]:
    weight = pl.sum("task_weight")
    return [
        *map(pl.sum, _SUMMED),
        pl.min("day").alias("first_day"),
        pl.max("day").alias("last_day"),
        pl.sum_horizontal(map(pl.sum, RECOVERIES)).alias("errors"),
        pl.when(weight > 0).then(pl.sum("pushback_weight") / weight).alias("pushback_share"),
    ]


def _at_usual_mix(sums: pl.DataFrame) -> pl.DataFrame:
    """Each model's level by day, at its usual mix of task types.

    Each type counts by how far it lies from its own mean, so a day that lacks a type, or has more
    of a hard one, is not marked down.
    """
    mean = pl.sum("total") / pl.sum("weight")
    shift = mean.over("model", "metric") - mean.over("model", "metric", "task_type")
    return (
        sums.with_columns(pl.col("total") + pl.col("weight") * shift)
        .group_by("model", "metric", "day")
        .agg(pl.sum("n"), level=mean.clip(0, 1))
        .sort("model", "metric", "day")
    )


def _with_margins(levels: pl.DataFrame) -> pl.DataFrame:
    """Adds Jeffreys' interval, which has width even when a day's few sessions all agree."""
    n, level = levels["n"].to_numpy(), levels["level"].to_numpy()
    low, high = (
        pl.Series(betaincinv(n * level + 0.5, n * (1 - level) + 0.5, tail), dtype=pl.Float64)
        for tail in (ALPHA / 2, 1 - ALPHA / 2)
    )
    return levels.with_columns(
        low=pl.min_horizontal(low, "level"), high=pl.max_horizontal(high, "level")
    )
