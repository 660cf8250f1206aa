"""The judge's labels for the days that `user_turns` is about to build."""

from collections.abc import Iterator, Sequence
from datetime import date

import polars as pl

from netlift.core.errors import NetliftError
from netlift.core.progress import progress
from netlift.intent.classifier import Classifier
from netlift.judge.exchanges import exchanges_of_turns
from netlift.judge.judge import Judge
from netlift.metrics.build import build_user_turns
from netlift.settings.config import Config
from netlift.stages.sampled_events import sampled_chunks
from netlift.stages.stage import DayContext, Prepared
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home


def judged_turns(home: Home, contexts: Sequence[DayContext]) -> dict[date, Prepared]:
    """For each day, the judge's answers by `event_id`, or an error.

    A day is judged whole or not built, so no table holds the built-in model's labels merely
    because the judge was out of reach. The latest days come first, as the report shows those.
    """
    judge = Judge(home)
    prepared: dict[date, Prepared] = {}
    tokens: list[int] = []
    # Days are read twice, since the notice needs all of them and memory holds only one.
    with progress("turns to judge", len(contexts)) as advance:
        for context in contexts:
            try:
                with sanitized_errors():
                    exchanges = _exchanges(context, home.config)
                    if missing := judge.unanswered_tokens(exchanges):
                        tokens += missing
                    else:
                        prepared[context.day] = _labels(judge.label(exchanges, advance))
            except (NetliftError, OSError) as error:
                prepared[context.day] = error
            advance(1)
    waiting = [context for context in contexts if context.day not in prepared]
    with progress("judge", judge.announce(tokens)) as advance:
        for context in sorted(waiting, key=lambda each: each.day, reverse=True):
            try:
                with sanitized_errors():
                    judge.raise_if_stopped()
                    judged = judge.label(_exchanges(context, home.config), advance)
                prepared[context.day] = _labels(judged)
            except (NetliftError, OSError) as error:
                prepared[context.day] = error
    return prepared


def _exchanges(context: DayContext, config: Config) -> pl.DataFrame:
    chunks = pl.concat(_exchanges_by_chunk(context, config), how="diagonal_relaxed")
    return chunks.with_columns(file=pl.lit(str(context.day)))


def _exchanges_by_chunk(context: DayContext, config: Config) -> Iterator[pl.DataFrame]:
    classifier = Classifier(config.intent, context.cache_dir)
    for (events,) in sampled_chunks(context):
        turns = build_user_turns(events, classifier)
        if config.judge.classify == "unsure":
            turns = turns.filter(pl.col("confidence") < config.judge.unsure_below)
        turns = turns.select("event_id", "session_id", "model")
        yield exchanges_of_turns(events, turns, config.privacy, config.models)


def _labels(judged: pl.DataFrame) -> pl.DataFrame:
    return judged.select("event_id", "judged", "is_new_work").drop_nulls("judged")
