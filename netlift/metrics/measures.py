"""Each metric's numerator, denominator and value, for every segment."""

import polars as pl

from netlift.core.metric_tables import RECOVERIES
from netlift.core.metrics import Metric
from netlift.intent.classifier import Classifier
from netlift.metrics.signals import measure_signal, ranked_events
from netlift.metrics.timeline import Timeline, placed_events
from netlift.settings.metrics import MetricSettings, metrics_for

_COUNTS = (
    *("tasks", "unjudged_tasks", "moved_on_tasks", "unconfirmed_tasks"),
    *(f"shell_errors_{recovery}" for recovery in RECOVERIES),
)


def with_measures(
    segments: pl.DataFrame,
    timeline: Timeline,
    user_turns: pl.DataFrame,
    shell_calls: pl.DataFrame,
    tasks: pl.DataFrame,
    classifier: Classifier,
    settings: MetricSettings,
) -> pl.DataFrame:
    """`segments` with its counts and metrics. The timeline needs its reactions."""
    timeline.add(shell_calls=shell_calls, tasks=tasks)
    events = ranked_events(
        placed_events(timeline), timeline.table("human_events"), user_turns, shell_calls
    )
    parts = [
        timeline.query("measures_of_tasks.sql"),
        timeline.query("measures_of_turns.sql", long_context_tokens=settings.long_context_tokens),
        timeline.query("measures_of_replies.sql"),
        timeline.query("measures_of_calls.sql"),
        *(
            measure_signal(name, signal, events, tasks, classifier)
            for name, signal in settings.all_signals.items()
        ),
    ]
    for part in parts:
        segments = segments.drop(set(part.columns) - {"segment_id"}, strict=False).join(
            part, on="segment_id", how="left", maintain_order="left"
        )
    return segments.with_columns(
        pl.col(_COUNTS).fill_null(0),
        *(column for metric in metrics_for(settings) for column in _metric_columns(metric)),
    )


def _metric_columns(metric: Metric) -> tuple[pl.Expr, ...]:
    """Value, numerator and denominator; null if unknown. Spending with no success is kept."""
    names = (f"{metric.name}_numerator", f"{metric.name}_denominator")
    numerator, denominator = (pl.col(name).cast(pl.Float64).fill_null(0) for name in names)
    is_known = pl.col(names[0]).is_not_null() if metric.is_ratio_of_totals else denominator > 0
    return (
        pl.when(is_known & (denominator > 0)).then(numerator / denominator).alias(metric.name),
        pl.when(is_known).then(numerator).alias(names[0]),
        pl.when(is_known).then(denominator).alias(names[1]),
    )
