"""The requests that open tasks and segments, and the sort of work that each asks for."""

from collections.abc import Callable

import polars as pl

from netlift.intent.classifier import Classifier
from netlift.metrics import text_features


def with_task_kinds(
    tasks: pl.DataFrame, requests: pl.DataFrame, events: pl.DataFrame, classifier: Classifier
) -> pl.DataFrame:
    """Adds `task_kind`. `requests` holds the `opener_events` of each `task_key`."""
    openers = _opener_texts(requests, "task_key", events)
    tasks = tasks.join(openers, on="task_key", how="left", maintain_order="left")
    return tasks.with_columns(task_kind=_classified(tasks, classifier.classify_kinds))


def with_openers(
    segments: pl.DataFrame, events: pl.DataFrame, classifier: Classifier
) -> pl.DataFrame:
    """Adds the opening request's features and kind, and its task type where the log gives none."""
    openers = _opener_texts(segments, "segment_id", events)
    segments = segments.join(openers, on="segment_id", how="left", maintain_order="left")
    types = _classified(segments.filter(pl.col("task_type").is_null()), classifier.classify_openers)
    return segments.with_columns(
        task_type=pl.coalesce("task_type", types),
        task_kind=_classified(segments, classifier.classify_kinds),
        **text_features.opener_features(pl.col("opener")),
    )


def _opener_texts(rows: pl.DataFrame, key: str, events: pl.DataFrame) -> pl.DataFrame:
    return (
        rows.select(key, event_number="opener_events")
        .explode("event_number")
        .join(events.select("event_number", "prompt"), on="event_number", maintain_order="left")
        .group_by(key)
        .agg(opener=pl.col("prompt").str.join("\n"))
    )


def _classified(rows: pl.DataFrame, classify: Callable[[list[str]], list[str]]) -> pl.Expr:
    """The label of each of these rows' `opener`; null for one with no words, and for any other."""
    opener = pl.col("opener")
    texts = rows.filter(opener.str.strip_chars() != "")["opener"].unique().sort().to_list()
    return opener.replace_strict(texts, classify(texts), default=None, return_dtype=pl.String)
