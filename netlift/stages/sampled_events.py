"""A day's events in chunks, cut down to a sample where `metrics.max_sessions_per_day` is set."""

from collections.abc import Iterator

import polars as pl

from netlift.core.handoffs import first_session
from netlift.intent.classifier import Classifier
from netlift.metrics.sampling import sample_sessions
from netlift.settings.config import Config
from netlift.stages.passes import Compute, computed_chunks
from netlift.stages.stage import DayContext


def sampling_settings(config: Config) -> tuple[str, ...]:
    """The settings that `sampled_chunks` reads."""
    if_capped = ("metrics.sampling_seed", "intent") if config.metrics.max_sessions_per_day else ()
    return ("metrics.max_sessions_per_day", *if_capped)


def sampled_chunks(context: DayContext, *tables: str) -> Iterator[list[pl.DataFrame]]:
    """Each chunk of sampled events, followed by the same sittings' rows of the named tables."""
    others = [context.partition(table).by_sitting() for table in tables]
    sample = _sample(context) if context.config.metrics.max_sessions_per_day else None
    for events in context.partition("events").chunks():
        if sample is not None:
            events = (
                events.with_columns(first_session=first_session())
                .join(sample, left_on="first_session", right_on="session_id", maintain_order="left")
                .drop("first_session")
            )
        yield [events, *(rows_of(events) for rows_of in others)]


def built_chunks(
    context: DayContext, compute: Compute, *tables: str
) -> Iterator[list[pl.DataFrame]]:
    """Each of `sampled_chunks`, followed by the rows that `compute` makes of its frames."""
    return computed_chunks(context, lambda each: sampled_chunks(each, *tables), compute)


def _sample(context: DayContext) -> pl.DataFrame:
    """The sessions to measure, drawn by task type, with their weights."""
    classifier = Classifier(context.config.intent, context.cache_dir)
    opener = pl.col("text").filter(pl.col("role") == "user").first()
    typed = []
    for events in context.partition("events").chunks():
        sessions = events.group_by(session_id=first_session()).agg(
            pl.first("task_type"), opener=opener
        )
        untyped = sessions.filter(pl.col("task_type").is_null(), pl.col("opener") != "")
        types = classifier.classify_openers(untyped["opener"].to_list())
        classified = untyped.with_columns(task_type=pl.Series(types, dtype=pl.String))
        typed.append(sessions.update(classified, on="session_id").drop("opener"))
    return sample_sessions(pl.concat(typed), context.config.metrics)
