"""What stands behind a number: the segments of a metric, and the events of a session."""

import polars as pl

from netlift.core.errors import InputError
from netlift.core.metrics import Metric
from netlift.intent.classifier import Classifier
from netlift.metrics.signals import ranked_events, signal_events
from netlift.metrics.timeline import Timeline
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for
from netlift.stages.session_rows import SessionTables

_SUGGESTIONS = 5


def find_session(wanted: str, stored: pl.Series) -> str:
    """The session with this id, or the only one whose id holds it."""
    matches = stored.filter(stored.str.contains(wanted, literal=True)).sort().to_list()
    if wanted in matches:
        return wanted
    if not matches:
        raise InputError(
            f"no stored session has {wanted!r} in its id. "
            "To list some, run: netlift explain --metric task_success"
        )
    if len(matches) > 1:
        some = ", ".join(matches[:_SUGGESTIONS])
        raise InputError(f"{len(matches)} sessions match {wanted!r}, among them {some}")
    return str(matches[0])


def find_metric(name: str, config: Config) -> Metric:
    metrics = {metric.name: metric for metric in metrics_for(config.metrics)}
    if name not in metrics:
        problem = (
            "overall is a mean of other metrics" if name == "overall" else f"no metric {name!r}"
        )
        raise InputError(f"{problem}. Choose from {', '.join(metrics)}")
    return metrics[name]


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
        )
    )


def annotated_events(stored: SessionTables, classifier: Classifier, config: Config) -> pl.DataFrame:
    """One session's events in order, each with its place, labels, verdict and signals."""
    with Timeline(stored.events) as timeline:
        timeline.add_reactions(stored.user_turns)
        placed, human_events = timeline.placed_events(), timeline.table("human_events")
    ranked = ranked_events(placed, human_events, stored.user_turns, stored.shell_calls)
    signals = [
        pl.when(pl.col("event_id").is_in(matching["event_id"].implode())).then(pl.lit(name))
        for name, signal in config.metrics.all_signals.items()
        for _, matching in [signal_events(signal, ranked, classifier)]
    ]
    for labels in (
        stored.user_turns.select(
            "event_id", "intent", "tone", "reminder", "confidence", "is_uncertain"
        ),
        human_events.select("event_id", effective_intent="intent"),
        stored.shell_calls.select(
            "event_id", "verdict", "reason", "has_run", "is_risky", "is_dictated", "recovery"
        ),
    ):
        placed = placed.join(labels, on="event_id", how="left")
    return placed.with_columns(signals=pl.concat_list(signals).list.drop_nulls()).sort(
        "sitting_number", "position"
    )
