"""Segments measured again with a person's labels, to correct for the classifier's errors."""

import polars as pl

from netlift.intent.classifier import Classifier
from netlift.metrics.build import build_tasks
from netlift.metrics.measures import with_measures
from netlift.metrics.segments_table import segments_table
from netlift.metrics.timeline import timeline_with_reactions
from netlift.settings.config import Config
from netlift.stages.labels import read_labels
from netlift.stages.session_rows import SessionTables, read_rows, read_sessions
from netlift.warehouse.home import Home


def labelled_segments(home: Home) -> pl.DataFrame | None:
    """The segments of the sessions whose every follow-up has a label; None if there are none."""
    labels = read_labels(home)
    if not labels.intents:
        return None
    turns = labels.with_labels(read_rows(home, "user_turns", labels.intents))
    turns = turns.filter(pl.col("label").is_not_null().all().over("session_id"))
    complete = set(turns["session_id"])
    if not complete:
        return None
    classifier = Classifier(home.config.intent, home.cache_dir)
    corrected = remeasure(read_sessions(home, complete), turns, classifier, home.config)
    silent = {other for session in complete for other in labels.drawn.get(session, ())}
    # One that has since been resumed is silent no more.
    silent -= set(read_rows(home, "user_turns", silent)["session_id"])
    segments = pl.concat([corrected, read_rows(home, "segments", silent)], how="diagonal_relaxed")
    return segments_table(home.config.metrics).conform(segments).sort("segment_id")


def remeasure(
    stored: SessionTables, labelled_turns: pl.DataFrame, classifier: Classifier, config: Config
) -> pl.DataFrame:
    """The stored segments, measured with each turn's `label` in place of its intent."""
    turns = labelled_turns.with_columns(intent="label", confidence=1.0, is_uncertain=False)
    tasks = build_tasks(stored.events, turns, config)
    with timeline_with_reactions(stored.events, turns) as timeline:
        return with_measures(
            stored.segments, timeline, turns, stored.shell_calls, tasks, classifier, config.metrics
        )
