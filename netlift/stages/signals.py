"""The stages from a day's events to its segments, each with an independent count of its input."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import polars as pl

from netlift.core.metric_tables import SHELL_CALLS, TASKS, USER_TURNS
from netlift.intent.classifier import Classifier
from netlift.intent.version import classifier_version
from netlift.metrics.build import build_segments, build_shell_calls, build_tasks, build_user_turns
from netlift.metrics.sampling import sample_sessions
from netlift.metrics.segments_table import segments_table
from netlift.settings.config import Config
from netlift.settings.intent import IntentSettings
from netlift.stages.stage import DayContext, Stage
from netlift.warehouse.partitions import RowsBySession
from netlift.warehouse.staged_write import StagedWrite

_CODE = ("stages/signals.py", "metrics")
_JUDGING = ("timeline", "human_events", "reactions", "replies")
_MEASURED = ("tasks", "turns", "replies", "calls")


@lru_cache(maxsize=1)
def _shared_classifier(settings: IntentSettings, _version: str, cache_dir: Path) -> Classifier:
    return Classifier(settings, cache_dir)


def _classifier(context: DayContext) -> Classifier:
    """One for all the days of a run, so that the model is loaded once."""
    settings = context.config.intent
    return _shared_classifier(settings, classifier_version(settings), context.home.cache_dir)


def _sample(context: DayContext) -> pl.DataFrame | None:
    """The sessions to measure, with their weights, where their number is capped."""
    if context.config.metrics.max_sessions_per_day is None:
        return None
    opener = pl.col("text").filter(pl.col("role") == "user").first()
    typed = []
    for events in context.event_chunks():
        sessions = events.group_by("session_id").agg(pl.first("task_type"), opener=opener)
        untyped = sessions.filter(pl.col("task_type").is_null(), pl.col("opener") != "")
        types = _classifier(context).classify_openers(untyped["opener"].to_list())
        classified = untyped.with_columns(task_type=pl.Series(types, dtype=pl.String))
        typed.append(sessions.update(classified, on="session_id").drop("opener"))
    return sample_sessions(pl.concat(typed), context.config.metrics)


def _chunks(context: DayContext, *tables: str) -> Iterator[list[pl.DataFrame]]:
    """Each chunk of sampled events, followed by the same sessions' rows of the named tables."""
    others = [RowsBySession(context.home.store, table, context.day) for table in tables]
    sample = _sample(context)
    for events in context.event_chunks():
        if sample is not None:
            events = events.join(sample, on="session_id", maintain_order="left")
        yield [events, *(other.of(events) for other in others)]


def _count(frame: pl.DataFrame, condition: pl.Expr) -> int:
    return int(frame.select(condition.sum()).item())


def _build_user_turns(context: DayContext, output: StagedWrite) -> None:
    is_prompt = pl.col("role") == "user"
    is_answered = pl.col("role").is_in(["assistant", "tool"]).cum_sum().over("sitting_id") > 0
    for (events,) in _chunks(context):
        output.rows_in += _count(events, is_prompt)
        output.dropped["opening request"] += _count(events, is_prompt & ~is_answered)
        output.write(build_user_turns(events, _classifier(context), context.config))


def _build_shell_calls(context: DayContext, output: StagedWrite) -> None:
    for (events,) in _chunks(context):
        output.rows_in += _count(events, pl.col("is_shell"))
        output.write(build_shell_calls(events, context.config))


def _build_tasks(context: DayContext, output: StagedWrite) -> None:
    for events, user_turns in _chunks(context, "user_turns"):
        tasks = build_tasks(events, user_turns, context.config)
        # Tasks are made, not passed on, so the account is of those that have a sitting.
        output.rows_in += tasks.join(events, on="sitting_id", how="semi").height
        output.write(tasks)


def _build_segments(context: DayContext, output: StagedWrite) -> None:
    for events, user_turns, shell_calls, tasks in _chunks(
        context, "user_turns", "shell_calls", "tasks"
    ):
        segments = build_segments(
            events, user_turns, shell_calls, tasks, _classifier(context), context.config
        )
        output.rows_in += segments.join(events, on="sitting_id", how="semi").height
        lost_sittings = events.join(segments, on="sitting_id", how="anti")["sitting_id"].n_unique()
        output.faults["sittings with no segment"] += lost_sittings
        output.faults["tasks lost or doubled"] += abs(tasks.height - int(segments["tasks"].sum()))
        output.write(segments)


def _intent_settings(config: Config) -> object:
    return config.intent, classifier_version(config.intent), config.metrics


USER_TURNS_STAGE = Stage(
    name="user_turns",
    table=lambda _config: USER_TURNS,
    build=_build_user_turns,
    upstream=("events",),
    code=_CODE,
    sql=("user_turns", "timeline"),
    settings=_intent_settings,
)

SHELL_CALLS_STAGE = Stage(
    name="shell_calls",
    table=lambda _config: SHELL_CALLS,
    build=_build_shell_calls,
    upstream=("events",),
    code=(*_CODE, "shell"),
    sql=("shell_calls", "timeline"),
    # The classifier decides the sample, if there is one.
    settings=lambda config: (
        config.shell,
        config.metrics.max_sessions_per_day and _intent_settings(config),
    ),
)

TASKS_STAGE = Stage(
    name="tasks",
    table=lambda _config: TASKS,
    build=_build_tasks,
    upstream=("events", "user_turns"),
    code=_CODE,
    sql=("tasks", *_JUDGING, "loops", "spending"),
    settings=lambda config: (config.metrics, config.models),
)

SEGMENTS_STAGE = Stage(
    name="segments",
    table=lambda config: segments_table(config.metrics),
    build=_build_segments,
    upstream=("events", "user_turns", "shell_calls", "tasks"),
    code=_CODE,
    sql=("segments", *_JUDGING, *(f"measures_of_{rows}" for rows in _MEASURED)),
    settings=lambda config: (_intent_settings(config), config.models),
)
