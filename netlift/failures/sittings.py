"""The stored sittings in which something went wrong, as events with their verdicts and intents."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache, partial
from itertools import islice

import msgspec
import polars as pl

from netlift.core.batching import batches_up_to
from netlift.core.contract import Table
from netlift.core.intents import PUSHBACK
from netlift.core.metric_tables import SHELL_CALLS, USER_TURNS
from netlift.stages.stored_days import day_chunks
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import (
    CHUNK_ROWS,
    RowsBySitting,
    partition_key,
    published_days,
    published_rows,
    read_row_groups,
)

# A failing test, or a search that finds nothing, is ordinary work.
FAILED = ("model_error", "environment", "timeout")

IS_CHOSEN = pl.col("has_run") & ~pl.col("is_dictated")
_IS_CERTAIN = ~pl.col("is_uncertain")
# A fault that the judge calls new work is not the last reply's.
_INTENT = (
    pl.when("is_new_work", pl.col("intent").is_in(PUSHBACK))
    .then(pl.lit("request"))
    .otherwise("intent")
)
_IS_FAILURE = {
    "shell_calls": IS_CHOSEN & pl.col("verdict").is_in(FAILED),
    "user_turns": _IS_CERTAIN & _INTENT.is_in(PUSHBACK),
}
_JUDGED = (SHELL_CALLS, USER_TURNS)
_LABELS = {"shell_calls": ("event_id", "model", "reason"), "user_turns": ("event_id", "model")}
_READ = (
    *("day", "event_id", "session_id", "sitting_id", "position", "role", "text", "agent_id"),
    *("feedback", "tool_name", "is_shell", "tool_input", "stdout", "stderr", "exit_code", "model"),
)
# Events, and at least their shell calls and user turns.
_Chunk = tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]


class Event(msgspec.Struct, frozen=True, gc=False):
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
    size_of = cache(partial(published_rows, home.store, "events"))
    for batch in batches_up_to(CHUNK_ROWS, sorted(days, reverse=True), size_of):
        chunks = _small_days(home, batch) if len(batch) > 1 else _one_day(home, batch[0])
        for events, calls, turns in chunks:
            # A day that an earlier release built has no `is_new_work`.
            sure = pl.concat([USER_TURNS.empty(), turns.filter(_IS_CERTAIN)], how="diagonal")
            labels = [
                calls.filter(IS_CHOSEN).select("event_id", "model", "verdict", "reason"),
                sure.select("event_id", "model", intent=_INTENT),
            ]
            # A table that is out of date may still hold an event under its former day.
            yield from _sittings(events, pl.concat(labels, how="diagonal").unique("event_id"))


def _small_days(home: Home, days: list[date]) -> Iterator[_Chunk]:
    calls, turns = (_judged(home, table, days, _LABELS[table.name]) for table in _JUDGED)
    failed = pl.concat([_failed(calls, SHELL_CALLS), _failed(turns, USER_TURNS)])
    wanted = sorted(failed["day"].unique(), reverse=True)
    for events in day_chunks(home.store, "events", wanted, _READ):
        yield events.join(failed, on="sitting_id", how="semi"), calls, turns


def _one_day(home: Home, day: date) -> Iterator[_Chunk]:
    """A day that may be too large to hold, a row group at a time."""
    failed = pl.concat(_failed(_judged(home, table, [day]), table) for table in _JUDGED)
    if failed.is_empty():
        return
    stored = [table.name for table in _JUDGED if day in published_days(home.store, table.name)]
    judged = {name: RowsBySitting(home.store, name, day) for name in stored}
    for chunk in read_row_groups(home.store, partition_key("events", day), _READ):
        events = chunk.join(failed, on="sitting_id", how="semi")
        calls, turns = (
            judged[table.name].of(events) if table.name in judged else table.empty()
            for table in _JUDGED
        )
        yield events, calls, turns


def _judged(home: Home, table: Table, days: list[date], more: Sequence[str] = ()) -> pl.DataFrame:
    """The columns that say which rows failed, and `more`."""
    columns = sorted({"day", "sitting_id", *_IS_FAILURE[table.name].meta.root_names(), *more})
    stored = sorted(published_days(home.store, table.name).keys() & days)
    chunks = day_chunks(home.store, table.name, stored, columns)
    return pl.concat([table.empty().select(columns), *chunks], how="diagonal")


def _failed(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    return rows.filter(_IS_FAILURE[table.name]).select("day", "sitting_id").unique()


def _sittings(events: pl.DataFrame, labels: pl.DataFrame) -> Iterator[list[Event]]:
    streams = (pl.col(name).replace("", None) for name in ("stdout", "stderr"))
    labelled = (
        events.join(labels, on="event_id", how="left", suffix="_labelled")
        .with_columns(
            pl.col("text", "tool_input").fill_null(""),
            model=pl.coalesce("model_labelled", "model"),
            output=pl.concat_str(*streams, separator="\n", ignore_nulls=True),
        )
        .sort("day", "sitting_id", "position", descending=[True, False, False])
    )
    # Polars hands over columns far more quickly than rows.
    rows = map(Event, *(labelled[name].to_list() for name in Event.__struct_fields__))
    for length in labelled["sitting_id"].rle().struct["len"]:
        yield list(islice(rows, length))
