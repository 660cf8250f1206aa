"""The spans and log records of an OTLP request, with their attributes as plain values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from netlift.logs.json_values import as_name, at, first, objects
from netlift.logs.log_input import Record
from netlift.logs.values import parse_time

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_DEEPEST_VALUE = 32


@dataclass(slots=True)
class Entry:
    """A span, a span's event or a log record, with its own attributes over its resource's."""

    record: Record
    attributes: Record
    is_log: bool

    @property
    def name(self) -> str:
        name = first(self.record, "name", "eventName", "event_name")
        return as_name(name or self.attributes.get("event.name")) or ""

    @property
    def body(self) -> Any:
        return _value(self.record.get("body"))

    @property
    def ids(self) -> tuple[str, str] | None:
        """The trace and the span."""
        trace_id = as_name(first(self.record, "traceId", "trace_id"))
        span_id = as_name(first(self.record, "spanId", "span_id"))
        return (trace_id, span_id) if trace_id and span_id else None

    @property
    def parent_id(self) -> str | None:
        return as_name(first(self.record, "parentSpanId", "parent_span_id"))

    @property
    def start(self) -> datetime | None:
        keys = ("startTimeUnixNano", "start_time_unix_nano", "timeUnixNano", "time_unix_nano")
        # A time of 0 is an unknown one.
        times = (self.record.get(key) for key in (*keys, "observedTimeUnixNano"))
        return parse_time(next((time for time in times if time and time != "0"), None))

    @property
    def end(self) -> datetime | None:
        return parse_time(first(self.record, "endTimeUnixNano", "end_time_unix_nano"))

    @property
    def events(self) -> list["Entry"]:
        logged = objects(self.record.get("events"))
        return [Entry(event, _attributes(event.get("attributes")), is_log=True) for event in logged]


def read_entries(request: Record, count_entry: Callable[[bool], None]) -> Iterator[Entry]:
    """`count_entry` is told of each one, and whether it has the right shape."""

    def listed(holder: Any, *keys: str) -> list[Record]:
        items = first(holder, *keys) or []
        good = objects(items)
        for _ in range(len(items) - len(good) if isinstance(items, list) else 1):
            count_entry(False)
        return good

    # Tempo's second API and Jaeger's third wrap the request.
    body = first(request, "trace", "result") or request
    for resource in listed(body, *_RESOURCES) + listed(body, "resourceLogs", "resource_logs"):
        shared = _attributes(at(resource, "resource", "attributes"))
        for scope in listed(resource, *_SCOPES, "scopeLogs", "scope_logs"):
            for record in listed(scope, "spans", "logRecords", "log_records"):
                rest = {key: value for key, value in record.items() if key != "attributes"}
                attributes = shared | _attributes(record.get("attributes"))
                entry = Entry(rest, attributes, is_log="spans" not in scope)
                is_good = entry.is_log or entry.ids is not None
                count_entry(is_good)
                if is_good:
                    yield entry


def _attributes(pairs: Any, depth: int = 0) -> Record:
    if isinstance(pairs, dict):
        return pairs
    return {
        pair["key"]: _value(pair.get("value"), depth)
        for pair in objects(pairs)
        if isinstance(pair.get("key"), str)
    }


def _value(wrapped: Any, depth: int = 0) -> Any:
    if not isinstance(wrapped, dict):
        return wrapped
    if not wrapped or depth > _DEEPEST_VALUE:
        return None
    kind, value = next(iter(wrapped.items()))
    if kind.startswith("array"):
        return [_value(item, depth + 1) for item in objects(at(value, "values"))]
    return _attributes(at(value, "values"), depth + 1) if kind.startswith("kvlist") else value
