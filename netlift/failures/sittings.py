"""The stored sittings in which something went wrong, as events with their verdicts and intents."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl

from netlift.core.intents import PUSHBACK
from netlift.core.metric_tables import SHELL_CALLS, USER_TURNS
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import (
    RowsBySession,
    partition_key,
    published_days,
    read_row_groups,
)

# A failing test is the work going on, and a search that finds nothing is an answer.
FAILED = ("model_error", "environment", "timeout")


@dataclass(frozen=True, slots=True)
class Event:
    day: date
    event_id: str
    session_id: str
    role: str
    text: str
    agent_id: str | None
    feedback: str | None
    tool_name: str | None
    is_shell: bool
    tool_input: str
    output: str
    exit_code: int | None
    # For a person's turn, the model being answered.
    model: str | None
    # Null unless it is a shell call that ran and that the model chose.
    verdict: str | None
    reason: str | None
    # Null unless it is a follow-up that the classifier is sure of.
    intent: str | None

    @property
    def is_human(self) -> bool:
        return self.role == "user" or (self.feedback is not None and self.agent_id is None)


def sittings_with_failures(home: Home, days: list[date]) -> Iterator[list[Event]]:
    """The newest day first, with no more than a chunk of a day in memory."""
    stored = {name: published_days(home.store, name) for name in ("shell_calls", "user_turns")}
    for day in sorted(days, reverse=True):
        judged = {
            name: RowsBySession(home.store, name, day) for name in stored if day in stored[name]
        }
        for chunk in read_row_groups(home.store, partition_key("events", day)) if judged else ():
            calls, turns = (
                judged[table.name].of(chunk) if table.name in judged else table.empty()
                for table in (SHELL_CALLS, USER_TURNS)
            )
            labels = _labels(calls, turns)
            trouble = labels.filter(
                pl.col("verdict").is_in(FAILED) | pl.col("intent").is_in(PUSHBACK)
            )
            wanted = chunk.join(trouble, on="sitting_id", how="semi")
            yield from _sittings(wanted, labels.drop("sitting_id"))


def _labels(calls: pl.DataFrame, turns: pl.DataFrame) -> pl.DataFrame:
    chosen = calls.filter("has_run", ~pl.col("is_dictated"))
    certain = turns.filter(~pl.col("is_uncertain"))
    return pl.concat(
        [
            chosen.select("event_id", "sitting_id", "model", "verdict", "reason"),
            certain.select("event_id", "sitting_id", "model", "intent"),
        ],
        how="diagonal",
    )


def _sittings(events: pl.DataFrame, labels: pl.DataFrame) -> Iterator[list[Event]]:
    streams = (pl.col(name).replace("", None) for name in ("stdout", "stderr"))
    labelled = (
        events.join(labels, on="event_id", how="left", suffix="_labelled")
        .with_columns(
            pl.col("text", "tool_input").fill_null(""),
            model=pl.coalesce("model_labelled", "model"),
            output=pl.concat_str(*streams, separator="\n", ignore_nulls=True),
        )
        .sort("sitting_id", "position")
    )
    rows = labelled.select(Event.__slots__).iter_rows()
    for length in labelled["sitting_id"].rle().struct["len"]:
        yield [Event(*next(rows)) for _ in range(length)]
