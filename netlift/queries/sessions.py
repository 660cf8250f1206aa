"""The sessions behind a metric, and the stored rows of one session."""

import polars as pl

from netlift.core.errors import InputError
from netlift.core.metrics import Metric
from netlift.queries.segments import StoredSegments, stored_name
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for
from netlift.stages.plan import Plan
from netlift.stages.session_rows import (
    SessionTables,
    distinct_values,
    first_sessions,
    read_sessions,
)
from netlift.warehouse.home import Home

_SUGGESTIONS = 5


def find_session(home: Home, wanted: str) -> str:
    """The session with this id, or the only one whose id holds it."""
    stored = distinct_values(home, "events", "session_id")
    matches = stored.filter(stored.str.contains(wanted, literal=True)).sort().to_list()
    if wanted in matches:
        return wanted
    if not matches:
        raise InputError(
            f"no stored session has {wanted!r} in its id. To list some, run: netlift sessions"
        )
    if len(matches) > 1:
        some = ", ".join(matches[:_SUGGESTIONS])
        raise InputError(f"{len(matches)} sessions match {wanted!r}, among them {some}")
    return str(matches[0])


def session_tables(home: Home, session_id: str) -> tuple[SessionTables, bool]:
    """The rows of the session's sittings, and whether they are up to date."""
    tables, plan = read_sessions(home, first_sessions(home, "events", session_id)), Plan(home)
    if tables.segments.is_empty():
        raise InputError(
            f"{session_id} is stored but not measured: its day is unbuilt or blocked "
            "(see netlift status), or metrics.max_sessions_per_day left it out"
        )
    return tables, all(plan.is_current("segments", day) for day in tables.events["day"].unique())


def find_metric(name: str, config: Config) -> Metric:
    metrics = {metric.name: metric for metric in metrics_for(config.metrics)}
    if name not in metrics:
        problem = (
            "overall is a mean of other metrics" if name == "overall" else f"no metric {name!r}"
        )
        raise InputError(f"{problem}. Choose from {', '.join(metrics)}")
    return metrics[name]


def segments_with(stored: StoredSegments, **typed: str | None) -> pl.DataFrame:
    """The segments that have these values, by column. None matches any."""
    frame, config = stored.frame, stored.home.config
    names = {key: stored_name(value, frame[key], config) for key, value in typed.items() if value}
    return frame.filter(**names) if names else frame


def segments_behind(metric: Metric, segments: pl.DataFrame) -> pl.DataFrame:
    """The segments that have the metric, worst first, and the longer of two equals first."""
    numerator, denominator = (pl.col(f"{metric.name}_{p}") for p in ("numerator", "denominator"))
    return (
        segments.filter(numerator.is_not_null())
        # Spending with no success has no value, and is the worst.
        .sort(
            metric.name,
            denominator,
            "segment_id",
            descending=(not metric.higher_is_better, True, False),
        )
        .select(
            *("session_id", "day", "model", "task_type", metric.name),
            numerator=numerator,
            denominator=denominator,
            sampling_weight="sampling_weight",
            task_kind="task_kind",
        )
    )
