"""The stages from a day's events to its segments, each with an independent count of its input."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import polars as pl

from netlift.config import Config
from netlift.intent.classifier import Classifier
from netlift.intent.settings import IntentSettings
from netlift.intent.version import classifier_version
from netlift.metrics.build import build_segments, build_shell_calls, build_tasks, build_user_turns
from netlift.metrics.sampling import sample_sessions
from netlift.metrics.tables import SHELL_CALLS, TASKS, USER_TURNS, segments_table
from netlift.stages.stage import DayWork, Stage
from netlift.warehouse.draft import Draft
from netlift.warehouse.partitions import RowsBySession

_CODE = ("stages/signals.py", "metrics")
_JUDGING = ("timeline", "moves", "reactions", "replies")
_MEASURED = ("tasks", "turns", "replies", "calls")


@lru_cache(maxsize=1)
def _shared_classifier(settings: IntentSettings, _version: str, cache_dir: Path) -> Classifier:
    return Classifier(settings, cache_dir)


def _classifier(work: DayWork) -> Classifier:
    """One for all the days of a run, so that the model is loaded once."""
    settings = work.config.intent
    return _shared_classifier(settings, classifier_version(settings), work.home.cache_dir)


def _sample(work: DayWork) -> pl.DataFrame | None:
    """The sessions to measure, with their weights, where their number is capped."""
    if work.config.metrics.max_sessions_per_day is None:
        return None
    opener = pl.col("text").filter(pl.col("role") == "user").first()
    typed = []
    for events in work.event_chunks():
        sessions = events.group_by("session_id").agg(pl.first("task_type"), opener=opener)
        untyped = sessions.filter(pl.col("task_type").is_null(), pl.col("opener") != "")
        types = _classifier(work).classify_openers(untyped["opener"].to_list())
        classified = untyped.with_columns(task_type=pl.Series(types, dtype=pl.String))
        typed.append(sessions.update(classified, on="session_id").drop("opener"))
    return sample_sessions(pl.concat(typed), work.config.metrics)


def _chunks(work: DayWork, *tables: str) -> Iterator[list[pl.DataFrame]]:
    """Each chunk of sampled events, followed by the same sessions' rows of the named tables."""
    others = [RowsBySession(work.home.store, table, work.day) for table in tables]
    sample = _sample(work)
    for events in work.event_chunks():
        if sample is not None:
            events = events.join(sample, on="session_id", maintain_order="left")
        yield [events, *(other.of(events) for other in others)]


def _count(frame: pl.DataFrame, condition: pl.Expr) -> int:
    return int(frame.select(condition.sum()).item())


def _build_user_turns(work: DayWork, draft: Draft) -> None:
    is_prompt = pl.col("role") == "user"
    is_answered = pl.col("role").is_in(["assistant", "tool"]).cum_sum().over("sitting_id") > 0
    for (events,) in _chunks(work):
        draft.rows_in += _count(events, is_prompt)
        draft.dropped["opening request"] += _count(events, is_prompt & ~is_answered)
        draft.write(build_user_turns(events, _classifier(work), work.config))


def _build_shell_calls(work: DayWork, draft: Draft) -> None:
    for (events,) in _chunks(work):
        draft.rows_in += _count(events, pl.col("is_shell"))
        draft.write(build_shell_calls(events, work.config))


def _build_tasks(work: DayWork, draft: Draft) -> None:
    for events, user_turns in _chunks(work, "user_turns"):
        tasks = build_tasks(events, user_turns, work.config)
        # Tasks are made, not passed on, so the account is of those that have a sitting.
        draft.rows_in += tasks.join(events, on="sitting_id", how="semi").height
        draft.write(tasks)


def _build_segments(work: DayWork, draft: Draft) -> None:
    for events, user_turns, shell_calls, tasks in _chunks(
        work, "user_turns", "shell_calls", "tasks"
    ):
        segments = build_segments(
            events, user_turns, shell_calls, tasks, _classifier(work), work.config
        )
        draft.rows_in += segments.join(events, on="sitting_id", how="semi").height
        lost_sittings = events.join(segments, on="sitting_id", how="anti")["sitting_id"].n_unique()
        draft.faults["sittings with no segment"] += lost_sittings
        draft.faults["tasks lost or doubled"] += abs(tasks.height - int(segments["tasks"].sum()))
        draft.write(segments)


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
