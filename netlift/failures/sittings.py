"""The stored sittings in which something went wrong, as events with their verdicts and intents."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl

from netlift.core.intents import PUSHBACK
from netlift.core.metric_tables import SHELL_CALLS, USER_TURNS
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import (
    RowsBySitting,
    partition_key,
    published_days,
    read_parquet,
    read_row_groups,
)

# A failing test, or a search that finds nothing, is ordinary work.
FAILED = ("model_error", "environment", "timeout")

IS_CHOSEN = pl.col("has_run") & ~pl.col("is_dictated")
_IS_CERTAIN = ~pl.col("is_uncertain")
_IS_FAILURE = {
    "shell_calls": IS_CHOSEN & pl.col("verdict").is_in(FAILED),
    "user_turns": _IS_CERTAIN & pl.col("intent").is_in(PUSHBACK),
}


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
    """Each such sitting's events, newest day first. Only a chunk of events is in memory."""
    stored = {name: published_days(home.store, name) for name in _IS_FAILURE}
    for day in sorted(days, reverse=True):
        tables = [name for name in stored if day in stored[name]]
        failed = [_failures(home, name, day) for name in tables]
        if not any(map(len, failed)):
            continue
        judged = {name: RowsBySitting(home.store, name, day) for name in tables}
        for chunk in read_row_groups(home.store, partition_key("events", day)):
            events = chunk.join(pl.concat(failed), on="sitting_id", how="semi")
            calls, turns = (
                judged[table.name].of(events) if table.name in judged else table.empty()
                for table in (SHELL_CALLS, USER_TURNS)
            )
            labels = [
                calls.filter(IS_CHOSEN).select("event_id", "model", "verdict", "reason"),
                turns.filter(_IS_CERTAIN).select("event_id", "model", "intent"),
            ]
            yield from _sittings(events, pl.concat(labels, how="diagonal"))


def _failures(home: Home, table: str, day: date) -> pl.DataFrame:
    columns = ["sitting_id", *_IS_FAILURE[table].meta.root_names()]
    rows = read_parquet(home.store, partition_key(table, day), columns)
    return rows.filter(_IS_FAILURE[table]).select("sitting_id").unique()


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
