"""A period's counts by model and trends by day."""

from collections.abc import Collection
from typing import Any

import polars as pl
from scipy.special import betaincinv

from netlift.causal.inference import ALPHA
from netlift.core.metric_tables import RECOVERIES
from netlift.core.sql import sql_text
from netlift.queries.period import Estimates
from netlift.queries.standings import Row
from netlift.stages.reading import stored_tables

_GAIN = "net_gain"
_TRENDS = (_GAIN, "task_success", "first_pass", "steerability", "shell_reliability")


class Totals:
    def __init__(self, estimates: Estimates) -> None:
        period = {
            "first": estimates.days[0],
            "last": estimates.last,
            "classifier_version": estimates.segments["classifier_version"].first(),
        }
        current = [d for d in estimates.days if estimates.plan.is_current("net_improvement", d)]
        tables = ("segments", "net_improvement")
        with stored_tables(estimates.home, tables, estimates.days[0]) as database:
            counts = database.sql(sql_text("report_models.sql"), params=period).pl()
            levels = database.sql(sql_text("report_levels.sql"), params=period).pl()
            gains = database.sql(sql_text("report_gains.sql"), params={"days": current}).pl()
        self.all: Row = counts.filter("is_total").row(0, named=True)
        errors = pl.sum_horizontal(RECOVERIES).alias("errors")
        named = counts.drop_nulls("model").with_columns(errors)
        self.models: dict[str, Row] = {row["model"]: row for row in named.to_dicts()}
        self._trends = pl.concat(
            [gains.with_columns(metric=pl.lit(_GAIN)), _with_margins(levels)],
            how="diagonal_relaxed",
        )

    def trends(self, models: list[str]) -> dict[str, list[dict[str, list[Any]]]]:
        """For each measure that has data, the points of each model, in per cent or points."""
        points = self._trends.with_columns((pl.col("level", "low", "high") * 100).round(1))
        by_key = points.partition_by("metric", "model", as_dict=True, include_key=False)
        return {
            metric: [
                by_key[metric, model].to_dict(as_series=False) if (metric, model) in by_key else {}
                for model in models
            ]
            for metric in _TRENDS
            if metric in points["metric"]
        }

    def judged_tasks(self, models: Collection[str]) -> int:
        rows = (row for name, row in self.models.items() if name in models)
        return sum(row["tasks"] - row["unjudged_tasks"] for row in rows)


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
