"""Joins a session's events to all that was concluded about them."""

import polars as pl

from netlift.intent.classifier import Classifier
from netlift.metrics.signals import ranked_events, signal_events
from netlift.metrics.timeline import placed_events, timeline_with_reactions
from netlift.settings.config import Config
from netlift.stages.session_rows import SessionTables


def annotated_events(stored: SessionTables, classifier: Classifier, config: Config) -> pl.DataFrame:
    """One session's events in order, each with its place, labels, verdict and signals."""
    with timeline_with_reactions(stored.events, stored.user_turns) as timeline:
        placed, human_events = placed_events(timeline), timeline.table("human_events")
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
        human_events.select("event_id", "thumb", "opens_task", effect="verdict"),
        stored.shell_calls.select(
            "event_id", "verdict", "reason", "has_run", "is_risky", "is_dictated", "recovery"
        ),
    ):
        placed = placed.join(labels, on="event_id", how="left")
    return placed.with_columns(signals=pl.concat_list(signals).list.drop_nulls()).sort(
        "event_number"
    )
