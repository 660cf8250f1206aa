"""The event that readers build, and the interface of a log format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

import msgspec

from netlift.logs.log_input import LogInput, Record


class Event(msgspec.Struct, gc=False):
    """One row of `events`; core/event_columns.py says what each field means.

    An empty `event_id` is derived from the content. So is an empty `session_id`, from the first
    events of the file. Times without a zone are UTC.
    """

    role: str
    session_id: str = ""
    event_id: str = ""
    timestamp: datetime | None = None
    text: str | None = None
    model_raw: str | None = None
    harness: str | None = None
    agent_id: str | None = None
    tool_name: str | None = None
    tool_input: str | None = None
    is_shell: bool = False
    tool_status: str | None = None
    exit_code: int | None = None
    stdout: str | None = None
    stderr: str | None = None
    feedback: str | None = None
    outcome: float | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    duration_ms: int | None = None
    turn_index: int | None = None
    user_id: str | None = None
    project: str | None = None
    task_type: str | None = None
    task_id: str | None = None
    propensity: float | None = None
    attributes: str | None = None
    is_portable: bool = False
    is_replayed: bool = False
    cache_write_1h_tokens: int | None = None
    is_withdrawn: bool | None = None
    logged_cost_usd: float | None = None
    git_branch: str | None = None
    git_commit: str | None = None


def withdrawal(event: Event) -> Event:
    """What cancels every copy of an event, such as one that an earlier reader stored."""
    return Event(
        "system",
        event.session_id,
        event.event_id,
        harness=event.harness,
        is_portable=event.is_portable,
        is_withdrawn=True,
    )


@dataclass(frozen=True)
class LogFormat:
    name: str
    # Asked of a file's first records, one by one. The first format to claim one gets the file.
    detect: Callable[[Record], bool]
    # Gives the events in the log's order, each only once it is complete.
    read: Callable[[LogInput], Iterable[Event]]


def one_run_per_record(
    read_run: Callable[[LogInput, Record], list[Event]],
) -> Callable[[LogInput], Iterator[Event]]:
    """The reader of a format in which each record holds a whole session."""

    def read(log: LogInput) -> Iterator[Event]:
        for record in log.records():
            with log.rejecting_on_error():
                yield from read_run(log, record)

    return read
