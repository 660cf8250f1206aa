"""Reads one file into batches of events."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Generic, TypeVar

import polars as pl

from netlift.logs.errors import Reject, SkippedFile, UnreadableLog
from netlift.logs.event import Event
from netlift.logs.files import LogFile
from netlift.logs.formats.common.speakers import attribute
from netlift.logs.frames import to_frame
from netlift.logs.ids import Occurrences, derived_session_id
from netlift.logs.log_input import LogInput
from netlift.logs.nesting import with_shallow_attributes
from netlift.logs.registry import detect_format
from netlift.logs.streams import MEGABYTE
from netlift.settings.logs import LogSettings

# Raise it whenever a reader gives other events for the same file.
READER_VERSION = 6
BATCH_ROWS = 50_000
BATCH_CHARACTERS = 48 * MEGABYTE

_Events = TypeVar("_Events")
_EARLIEST_TIME = datetime(2000, 1, 2, tzinfo=UTC)
_FURTHEST_AHEAD = timedelta(days=366)


@dataclass(frozen=True)
class Batch(Generic[_Events]):
    events: _Events
    rejects: list[Reject]
    # Good records read since the batch before, bookkeeping rows included.
    records: int
    format: str
    # Those of them that the reader did not understand, by type.
    unknown: Counter[str] = field(default_factory=Counter)


ParsedBatch = Batch[pl.DataFrame]


def parse_file(file: LogFile, settings: LogSettings) -> Iterator[ParsedBatch]:
    """The file's events as one or more frames. `UnreadableLog` may be raised after the first."""
    position = 0
    for batch in read_events(file, settings):
        frame, faults = to_frame(batch.events, position)
        position += frame.height
        rejects = batch.rejects + [Reject(None, fault) for fault in faults.values()]
        yield Batch(frame, rejects, batch.records, batch.format, batch.unknown)


def read_events(file: LogFile, settings: LogSettings) -> Iterator[Batch[list[Event]]]:
    log_format = detect_format(file, settings)
    log = LogInput(file, settings)
    try:
        read = with_shallow_attributes(log_format.read(log), log)
        for events in _dated_batches(_with_session(read)):
            _attribute_prompts(events)
            yield Batch(events, log.rejects, max(0, log.good_records), log_format.name, log.unknown)
            log.rejects, log.good_records, log.unknown = [], 0, Counter()
    except (SkippedFile, MemoryError):
        raise
    except Exception as error:
        # The error's own message could quote the log.
        raise UnreadableLog(
            f"the {log_format.name} reader failed near line {log.line} "
            f"({type(error).__name__}); please report this"
        ) from None


def _attribute_prompts(events: list[Event]) -> None:
    """Corrects who spoke, in place. Ids must be set by now, since some come from role and text."""
    for event in events:
        # A team's own export that names no harness is taken at its word.
        if event.harness is None or event.role in ("assistant", "tool"):
            continue
        if event.text and isinstance(event.text, str):
            is_subagent = event.agent_id is not None
            role, event.text = attribute(event.role, event.text, is_subagent=is_subagent)
            if role != event.role:
                event.role, event.feedback = role, None


def _with_session(events: Iterable[Event]) -> Iterator[Event]:
    """The events, with a session id filled in if the first has none."""
    rest = iter(events)
    opening: list[Event] = []
    for event in rest:
        opening.append(event)
        if event.session_id or event.role in ("assistant", "tool"):
            break
    if not opening or opening[0].session_id:
        return chain(opening, rest)
    session_id = opening[-1].session_id or derived_session_id(opening)
    return (_in_session(event, session_id) for event in chain(opening, rest))


def _in_session(event: Event, session_id: str) -> Event:
    event.session_id = event.session_id or session_id
    return event


def _dated_batches(events: Iterable[Event]) -> Iterator[list[Event]]:
    """Batches in which each event has an id, and a time if its session has any."""
    latest_time = datetime.now(UTC) + _FURTHEST_AHEAD
    occurrences = Occurrences()
    last_times: dict[str, datetime] = {}
    undated: dict[str, list[Event]] = {}
    batch: list[Event] = []
    size = 0
    session_id = ""
    for event in events:
        # A batch may run over to the end of a session, whose time can still be to come.
        if len(batch) >= BATCH_ROWS or size >= BATCH_CHARACTERS:
            is_waiting = event.session_id in undated and len(batch) < 1.2 * BATCH_ROWS
            if size >= BATCH_CHARACTERS or not is_waiting:
                yield batch
                batch, size, undated = [], 0, {}
        session_id = event.session_id = event.session_id or session_id
        if not event.event_id:
            event.event_id = occurrences.numbered_id(
                session_id, event.agent_id, event.role, event.text, event.tool_input
            )
        time = event.timestamp
        if time is not None and time.tzinfo is not UTC:
            time = event.timestamp = _in_utc(time)
        if time is not None and _EARLIEST_TIME <= time <= latest_time:
            last_times[session_id] = time
            if undated:
                for earlier in undated.pop(session_id, ()):
                    earlier.timestamp = time
        else:
            event.timestamp = last_times.get(session_id)
            if event.timestamp is None:
                undated.setdefault(session_id, []).append(event)
        batch.append(event)
        size += _characters(event)
    yield batch


def _in_utc(time: datetime) -> datetime | None:
    if time.tzinfo is None:
        return time.replace(tzinfo=UTC)
    return time.astimezone(UTC) if 1 < time.year < 9999 else None


def _characters(event: Event) -> int:
    size = 0
    for text in (event.text, event.tool_input, event.stdout, event.stderr):
        if text and isinstance(text, str):
            size += len(text)
    return size
