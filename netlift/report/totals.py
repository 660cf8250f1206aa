"""What the filters leave alone: counts by model, trends by day, and the funnel."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from scipy.special import betaincinv

from netlift.causal.inference import ALPHA
from netlift.core.metric_tables import RECOVERIES
from netlift.core.model_names import canonical_model
from netlift.core.sql import sql_text
from netlift.intake.summary import IntakeSummary
from netlift.report.estimates import Estimates
from netlift.report.wording import Row
from netlift.settings.config import Config
from netlift.stages.reading import stored_tables

GAIN = "net_gain"
_TRENDS = (GAIN, "task_success", "first_pass", "steerability", "shell_reliability")


@dataclass(frozen=True)
class Mark:
    day: date
    note: str
    model: str | None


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
            [gains.with_columns(metric=pl.lit(GAIN)), _with_margins(levels)], how="diagonal_relaxed"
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

    def task_funnel(self, ranked: Collection[str]) -> list[tuple[str, int]]:
        judged = {name: row["tasks"] - row["unjudged_tasks"] for name, row in self.models.items()}
        of_ranked = sum(count for name, count in judged.items() if name in ranked)
        unjudged = self.all["unjudged_tasks"]
        return [
            ("Tasks", self.all["tasks"]),
            ("Unjudged: nobody reacted", unjudged),
            (
                "Judged, but its model is unranked or unnamed",
                self.all["tasks"] - unjudged - of_ranked,
            ),
            ("Judged, and its model is ranked", of_ranked),
        ]


def _with_margins(levels: pl.DataFrame) -> pl.DataFrame:
    """Jeffreys' interval, which has width even when a day's few sessions all agree."""
    n, level = levels["n"].to_numpy(), levels["level"].to_numpy()
    low, high = (
        pl.Series(betaincinv(n * level + 0.5, n * (1 - level) + 0.5, tail), dtype=pl.Float64)
        for tail in (ALPHA / 2, 1 - ALPHA / 2)
    )
    return levels.with_columns(
        low=pl.min_horizontal(low, "level"), high=pl.max_horizontal(high, "level")
    )


def intake_funnel(intake: IntakeSummary) -> list[tuple[str, int]]:
    return [
        ("Records read", sum(reading.records for reading in intake.files("stored"))),
        ("Records rejected", intake.rejected.total()),
        ("Events found", intake.manifest.total("copies")),
        ("Duplicate events", intake.duplicates),
        ("Events kept", intake.manifest.total("events")),
    ]


def marks(config: Config, models: Collection[str], first: date, last: date) -> list[Mark]:
    """The releases and change notes that fall within the period."""
    releases = (
        Mark(model.released, "Released", name)
        for name, model in config.models.items()
        if model.released
    )
    changes = (
        Mark(change.day, change.note, change.model and canonical_model(change.model, config.models))
        for change in config.report.changes
    )
    return sorted(
        (
            mark
            for mark in (*releases, *changes)
            if first <= mark.day <= last and (mark.model is None or mark.model in models)
        ),
        key=lambda mark: mark.day,
    )
