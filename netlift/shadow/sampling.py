"""Draws a task set from history, balanced by type and difficulty."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from netlift.privacy.audit import count_surviving_secrets
from netlift.shadow.commits import commit_at
from netlift.shadow.tasks import Task
from netlift.stages.events import EVENTS
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import (
    partition_key,
    published_days,
    read_parquet,
    read_row_groups,
)

DIFFICULTIES = ("easy", "medium", "hard")

# Shorter requests, such as "continue", mean nothing without the conversation before them.
_MIN_CHARACTERS = 20
_CLIPPED = r"\[\.\.\. cut from \d+ characters \.\.\.\]"
# Bounds the pool, so that memory does not grow with history.
_CANDIDATES_PER_TASK = 3
_STRATUM = ("task_type", "difficulty")
_START = ("timestamp", "project_name", "git_branch", "git_commit")
_PEERS = ("model", "task_type")


def draw_tasks(
    home: Home, days: Sequence[date], count: int, seed: int, repository: Path | None = None
) -> list[Task]:
    """Up to `count` opening requests, taken in turn from each task type and difficulty.

    `repository` gives the commits of its own project's tasks, where the log names only a branch.
    """
    days = sorted(published_days(home.store, "segments").keys() & days)
    if not days:
        return []
    efforts = pl.concat(_openers(home, day).group_by(*_PEERS, "effort").len() for day in days)
    difficulties = _difficulties(efforts)
    pool = None
    for day in days:
        openers = _openers(home, day).join(difficulties, on=(*_PEERS, "effort"), nulls_equal=True)
        for requests in _requests(home, day, openers, seed):
            pool = _first_in_turn(requests if pool is None else pl.concat([pool, requests]))
            pool = pool.filter(pl.col("turn") <= count * _CANDIDATES_PER_TASK).drop("turn")
    tasks: list[Task] = []
    for row in [] if pool is None else _first_in_turn(pool).iter_rows(named=True):
        if len(tasks) == count:
            break
        if not count_surviving_secrets(pl.Series([row["text"]]), home.config.privacy):
            task_id = f"task-{_hash(row['text'])[:12]}"
            start = {"commit": _commit(row, repository), "branch": row["git_branch"]}
            tasks.append(Task(task_id, row["text"], row["task_type"], row["difficulty"], **start))
    return tasks


def _commit(row: dict[str, Any], repository: Path | None) -> Any:
    if row["git_commit"] or not (repository and row["git_branch"]):
        return row["git_commit"]
    is_own = row["project_name"] == repository.name
    return commit_at(repository, row["git_branch"], row["timestamp"]) if is_own else None


def _openers(home: Home, day: date) -> pl.DataFrame:
    """The segments that began a session, with their steps per task."""
    columns = ("sitting_id", *_PEERS, "is_first_segment", "opener_characters", "steps", "tasks")
    segments = read_parquet(home.store, partition_key("segments", day), columns)
    has_request = pl.col("opener_characters").is_not_null() & (pl.col("tasks") > 0)
    return segments.filter("is_first_segment", has_request).select(
        "sitting_id", *_PEERS, effort=pl.col("steps") // pl.col("tasks")
    )


def _difficulties(efforts: pl.DataFrame) -> pl.DataFrame:
    """The third in which each effort lies, among those of the same model and task type."""
    counts = efforts.group_by(*_PEERS, "effort").sum().sort("effort")
    count = pl.col("len")
    share_below = (count.cum_sum() - count / 2) / count.sum()
    third = (share_below.over(_PEERS) * len(DIFFICULTIES)).cast(pl.Int64)
    names = dict(enumerate(DIFFICULTIES))
    return counts.with_columns(difficulty=third.replace_strict(names, return_dtype=pl.String))


def _requests(home: Home, day: date, openers: pl.DataFrame, seed: int) -> Iterator[pl.DataFrame]:
    text = pl.col("text")
    for events in read_row_groups(home.store, partition_key("events", day)):
        requests = (
            pl.concat([EVENTS.empty(), events.filter(role="user")], how="diagonal")
            .group_by("sitting_id")
            .agg(pl.col("text", *_START).sort_by("position").first())
            .with_columns(text.str.strip_chars())
            .filter(text.str.len_chars() >= _MIN_CHARACTERS, ~text.str.contains(_CLIPPED))
            .join(openers, on="sitting_id")
        )
        random_keys = [_hash(f"{seed} {each}") for each in requests["text"]]
        yield requests.select(
            "text", *_STRATUM, *_START, random_key=pl.Series(random_keys, dtype=pl.String)
        )


def _first_in_turn(requests: pl.DataFrame) -> pl.DataFrame:
    """Each distinct request once, with its `turn` within its stratum."""
    return (
        requests.sort("random_key", *_STRATUM, *_START)
        .unique("random_key", keep="first", maintain_order=True)
        .with_columns(turn=pl.col("random_key").cum_count().over(_STRATUM))
        .sort("turn", "random_key")
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
