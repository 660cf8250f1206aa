"""Segments measured again with the sample's labels, to correct for the classifier's errors."""

from collections.abc import Collection
from datetime import date

import polars as pl

from netlift.core.judge_names import judge_tag
from netlift.intent.classifier import Classifier
from netlift.metrics.build import build_tasks
from netlift.metrics.measures import with_measures
from netlift.metrics.segments_table import segments_table
from netlift.metrics.timeline import timeline_with_reactions
from netlift.settings.config import Config
from netlift.stages.labels import read_labels
from netlift.stages.session_rows import SessionTables, read_rows, read_sessions
from netlift.warehouse.home import Home


def labelled_segments(home: Home, days: Collection[date] | None = None) -> pl.DataFrame | None:
    """The segments of the sessions whose every follow-up has a label; None if there are none.

    `classifier_version` names the judge where it gave any of a session's labels, and is else null.
    With `days`, no other day is measured.
    """
    labels = read_labels(home)
    if not labels.sessions:
        return None
    turns = labels.with_labels(read_rows(home, "user_turns", labels.sessions))
    turns = turns.filter(pl.col("label").is_not_null().all().over("session_id"))
    turns = turns.with_columns(is_new_work=labels.is_new_work())
    complete = set(turns["session_id"])
    if not complete:
        return None
    classifier = Classifier(home.config.intent, home.cache_dir)
    is_wanted = pl.lit(True) if days is None else pl.col("day").is_in(list(days))
    stored = SessionTables(
        *(rows.filter(is_wanted) for rows in vars(read_sessions(home, complete)).values())
    )
    corrected = stored.segments
    if not corrected.is_empty():
        corrected = remeasure(stored, turns.filter(is_wanted), classifier, home.config)
    silent = {other for session in complete for other in labels.drawn.get(session, ())}
    # One that has since been resumed is silent no more.
    silent -= set(read_rows(home, "user_turns", silent)["session_id"])
    table = segments_table(home.config.metrics)
    # The empty table supplies the columns that an earlier release did not store.
    parts = [table.empty(), corrected, read_rows(home, "segments", silent)]
    tag = labels.judge and judge_tag(labels.judge.model, labels.judge.version)
    is_by_judge = pl.col("session_id").is_in(turns.filter("is_by_judge")["session_id"].implode())
    segments = pl.concat(parts, how="diagonal_relaxed").with_columns(
        classifier_version=pl.when(is_by_judge).then(pl.lit(tag, pl.String))
    )
    return table.conform(segments).sort("segment_id")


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
