"""The net_improvement stage: every model's gain over the window that ends on a day."""

from dataclasses import replace

import polars as pl

from netlift.causal.columns import RESULT_COLUMNS
from netlift.causal.ranking import rank_all_scopes
from netlift.contract import Column, Table
from netlift.metrics.catalog import metrics_for
from netlift.stages.stage import DayWork, Stage
from netlift.warehouse.draft import Draft

_DAYS = ("segments.day",)
_OUTCOMES = tuple(
    f"segments.{name}"
    for name in ("model", "first_pass", "task_success", "steerability", "shell_reliability")
)

NET_IMPROVEMENT = Table(
    name="net_improvement",
    description="One row per day, task type, metric and model, over the window ending that day.",
    key=("day", "task_type", "metric", "model"),
    columns={
        "day": Column(pl.Date, "The window's last day.", derived_from=_DAYS),
        "task_type": Column(
            pl.String, "A task type, or `all`.", derived_from=("segments.task_type",)
        ),
        "metric": Column(pl.String, "A metric column of segments, or `overall`."),
        "higher_is_better": Column(pl.Boolean, "The metric's direction."),
        "window_start": Column(pl.Date, "The window's first day.", derived_from=_DAYS),
        "window_end": Column(pl.Date, "The window's last day.", derived_from=_DAYS),
        "days_missing": Column(
            pl.List(pl.Date),
            "Days of the window that have sittings, but were blocked or not yet built.",
            derived_from=_DAYS,
        ),
        "is_provisional": Column(pl.Boolean, "Whether a sitting in the window may still be open."),
        "classifier_version": Column(
            pl.String,
            "The classifier behind every label in the window.",
            derived_from=("segments.classifier_version",),
        ),
        **{
            name: replace(
                column, derived_from=("segments.model",) if name == "model" else _OUTCOMES
            )
            for name, column in RESULT_COLUMNS.items()
        },
    },
)


def _build(work: DayWork, draft: Draft) -> None:
    window = work.window
    assert window is not None
    metrics = metrics_for(work.config.metrics)
    # A rate is estimated from its value alone; leaving its parts out saves memory.
    unread = [
        f"{metric.name}_{part}"
        for metric in metrics
        if not metric.is_ratio_of_totals
        for part in ("numerator", "denominator")
    ]
    segments = pl.concat(work.read("segments", day).drop(unread) for day in window.days)
    results = rank_all_scopes(segments, work.config).with_columns(
        day=work.day,
        window_start=window.start,
        window_end=work.day,
        days_missing=pl.lit(list(window.missing), pl.List(pl.Date)),
        is_provisional=window.is_provisional,
        classifier_version=pl.lit(segments["classifier_version"].first(), pl.String),
    )
    # Every model of a scope has a row for every metric, ranked or not.
    served = segments.filter(pl.col("model").is_not_null()).select("task_type", "model")
    scopes = pl.concat([served.drop_nulls(), served.with_columns(task_type=pl.lit("all"))]).unique()
    draft.rows_in = scopes.height * (len(metrics) + 1)
    draft.faults["classifier versions beyond one"] = len(set(segments["classifier_version"])) > 1
    low, high = pl.col("net_gain_low"), pl.col("net_gain_high")
    draft.faults["ranks with no sound interval"] = results.filter(
        pl.col("rank").is_not_null()
        & ~((low < high) & pl.col("net_gain").is_between(low, high)).fill_null(False)
    ).height
    draft.write(NET_IMPROVEMENT.conform(results))


STAGE = Stage(
    name="net_improvement",
    table=lambda _config: NET_IMPROVEMENT,
    build=_build,
    upstream=("segments",),
    window_over="segments",
    code=("stages/net_improvement.py", "causal"),
    sql=(),
    settings=lambda config: (config.estimation, config.metrics, config.models),
)
