"""The stored sessions, one row each, and a search through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from netlift.core.errors import InputError
from netlift.core.metric_tables import TASKS
from netlift.intake.revision import stored_user_ids
from netlift.metrics.prompts import with_prompts
from netlift.queries.segments import (
    event_chunks,
    project_label,
    read_days,
    stored_days,
    stored_name,
)
from netlift.queries.spending import Spending
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import published_days

COLUMNS = (
    *("session_id", "day", "started_at", "ended_at", "user_id", "project", "harness", "models"),
    *("tasks", "states", "pushbacks", "tokens", "cost", "currency", "unpriced_calls", "prompt"),
)
_READ = (
    *("session_id", "sitting_id", "timestamp", "user_id", "project", "project_name", "harness"),
    *("role", "agent_id", "model", "text"),
)
_ORDERS = {"recent": "ended_at", "cost": "cost", "pushbacks": "pushbacks"}
_PROMPT_CHARACTERS = 200
_BEFORE_MATCH, _AFTER_MATCH = 30, 120


@dataclass(frozen=True)
class Search:
    """What a session must have. None stands for anything."""

    # Each must occur somewhere in the session, in any letter case.
    phrases: Sequence[str] = ()
    within: str = "messages"
    model: str | None = None
    project: str | None = None
    user: str | None = None
    state: str | None = None
    first: date | None = None
    last: date | None = None
    min_cost: float | None = None
    max_cost: float | None = None


def list_sessions(home: Home, spending: Spending, search: Search, order: str) -> pl.DataFrame:
    """The sessions that match, each with its whole figures, and `match` if text was sought."""
    if not all(phrase.strip() for phrase in search.phrases):
        raise InputError("the text to search for is empty")
    texts = _searched(search.within) if search.phrases else []
    columns = {*_READ, *(name for text in texts for name in text.meta.root_names())} - {"request"}
    chunks = event_chunks(home, stored_days(home, None, None), sorted(columns))
    visits = pl.concat(_visits(events, search, texts) for events in chunks).sort("started_at")
    matches = [f"match_{number}" for number in range(len(search.phrases))]
    firsts = pl.col("user_id", "project", "harness", "prompt", *matches).drop_nulls().first()
    sessions = (
        visits.group_by("session_id")
        .agg(
            firsts,
            pl.min("started_at"),
            pl.max("ended_at"),
            pl.col("is_in_period").any(),
            pl.col("models").explode().drop_nulls().unique(maintain_order=True),
        )
        .join(_tasks(home, visits), on="session_id", how="left")
        .join(spending.by("session"), on="session_id", how="left")
        .with_columns(
            pl.col("states").fill_null([]),
            day=pl.col("started_at").dt.date(),
            currency=pl.lit(home.config.currency, pl.String),
        )
    )
    found = sessions.filter(
        "is_in_period",
        *_conditions(home, sessions, search),
        *(pl.col(m).is_not_null() for m in matches),
    )
    return found.sort(
        _ORDERS[order], "started_at", "session_id", descending=True, nulls_last=True
    ).select(*COLUMNS, *(pl.col(name).alias("match") for name in matches[:1]))


def _searched(within: str) -> list[pl.Expr]:
    """The texts to look in, those that make the best excerpt first."""
    prompts, replies = pl.col("request"), pl.when(role="assistant").then("text")
    commands = pl.when("is_shell").then("tool_input")
    return {
        "prompts": [prompts],
        "messages": [prompts, replies, commands],
        "all": [prompts, *map(pl.col, ("text", "tool_input", "stdout", "stderr"))],
    }[within]


def _visits(events: pl.DataFrame, search: Search, texts: list[pl.Expr]) -> pl.DataFrame:
    """One row per sitting and session."""
    request = pl.when("is_handoff").then("text").otherwise("prompt")
    events = with_prompts(events.with_columns(sitting="sitting_id")).with_columns(request=request)
    period = (search.first or date.min, search.last or date.max)
    opener = pl.col("request").filter("is_prompt").drop_nulls().first()
    return events.group_by("sitting_id", "session_id").agg(
        pl.col("user_id", "harness").drop_nulls().first(),
        project=project_label().drop_nulls().first(),
        started_at=pl.min("timestamp"),
        ended_at=pl.max("timestamp"),
        is_in_period=pl.col("timestamp").dt.date().is_between(*period).any(),
        models=pl.col("model").drop_nulls().unique(maintain_order=True),
        prompt=_on_one_line(opener).str.head(_PROMPT_CHARACTERS),
        **{f"match_{n}": _excerpt(phrase, texts) for n, phrase in enumerate(search.phrases)},
    )


def _excerpt(phrase: str, texts: list[pl.Expr]) -> pl.Expr:
    pattern = "(?is)" + r"\s+".join(map(pl.escape_regex, phrase.split()))
    first = pl.coalesce(text.filter(text.str.contains(pattern)).first() for text in texts)
    around = f"(?s).{{0,{_BEFORE_MATCH}}}{pattern}.{{0,{_AFTER_MATCH}}}"
    return _on_one_line(first.str.extract(around, 0))


def _on_one_line(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\s+", " ").str.strip_chars()


def _tasks(home: Home, visits: pl.DataFrame) -> pl.DataFrame:
    """The tasks that each session worked on. A plan's task also counts where it is carried out."""
    columns = ("sitting_id", "started_at", "ended_at", "state", "pushbacks")
    tasks = read_days(home, TASKS, list(published_days(home.store, TASKS.name)), columns)
    return (
        tasks.join(visits, on="sitting_id", suffix="_of_visit")
        .filter(
            pl.col("started_at") <= pl.col("ended_at_of_visit"),
            pl.col("ended_at") >= pl.col("started_at_of_visit"),
        )
        .sort("started_at", "ended_at")
        .group_by("session_id")
        .agg(pl.sum("pushbacks"), tasks=pl.len(), states="state")
    )


def _conditions(home: Home, sessions: pl.DataFrame, search: Search) -> list[pl.Expr]:
    conditions = []
    if search.model:
        models = sessions["models"].explode().alias("model")
        conditions.append(
            pl.col("models").list.contains(stored_name(search.model, models, home.config))
        )
    if search.project:
        conditions.append(
            pl.col("project") == stored_name(search.project, sessions["project"], home.config)
        )
    if search.user:
        if not (ids := stored_user_ids(home, search.user, set(sessions["user_id"].drop_nulls()))):
            raise InputError(f"no stored session has the user {search.user!r}")
        conditions.append(pl.col("user_id").is_in(ids))
    if search.state:
        conditions.append(pl.col("states").list.contains(search.state))
    if search.min_cost is not None:
        conditions.append(pl.col("cost") >= search.min_cost)
    if search.max_cost is not None:
        conditions.append(pl.col("cost") <= search.max_cost)
    return conditions
