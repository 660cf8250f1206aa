"""OTLP JSON with the GenAI conventions or OpenInference, and Grafana Tempo's export of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from netlift.logs.event import Event, LogFormat
from netlift.logs.formats.common.history import in_batches
from netlift.logs.formats.common.traces import Span, trace_events
from netlift.logs.formats.otlp_spans import AI_PREFIXES, SpanEvent, read_span
from netlift.logs.json_text import WRONG_SHAPE
from netlift.logs.json_values import as_name, at, first, objects
from netlift.logs.log_input import LogInput, Record

_NAME = "otlp"
_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_DEEPEST_VALUE = 32


@dataclass(slots=True)
class _Entry:
    """A span or a log record, with its own attributes over those of its resource."""

    record: Record
    attributes: Record
    is_log: bool


def _detect(record: Record) -> bool:
    return any(map(_is_about_ai, _entries(record, lambda is_good: None)))


def _is_about_ai(entry: _Entry) -> bool:
    if entry.is_log:
        return _span_event(entry.record, entry.attributes).name.startswith("gen_ai.")
    return any(key.startswith(AI_PREFIXES) for key in entry.attributes)


def _read(log: LogInput) -> Iterator[Event]:
    def count_entry(is_good: bool) -> None:
        log.count_record()
        if not is_good:
            log.reject(WRONG_SHAPE)

    entries = (entry for record in log.records() for entry in _entries(record, count_entry))
    for batch in in_batches(entries, _size):
        yield from _events(batch)


def _size(entry: _Entry) -> int:
    values = (*entry.attributes.values(), entry.record.get("body"), entry.record.get("events"))
    return 1000 + sum(100 + len(str(value)) for value in values)


def _entries(request: Record, count_entry: Callable[[bool], None]) -> Iterator[_Entry]:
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
                is_log = "spans" not in scope
                count_entry(is_log or _ids(record) is not None)
                rest = {key: value for key, value in record.items() if key != "attributes"}
                yield _Entry(rest, shared | _attributes(record.get("attributes")), is_log)


def _events(entries: Iterable[_Entry]) -> Iterator[Event]:
    spans: dict[tuple[str, str], _Entry] = {}
    logs: dict[tuple[str, str], list[_Entry]] = {}
    for entry in entries:
        if (ids := _ids(entry.record)) and not entry.is_log:
            spans[ids] = entry
        elif ids and _is_about_ai(entry):
            logs.setdefault(ids, []).append(entry)
    found = (_span(ids, spans.get(ids), logs.get(ids, [])) for ids in spans | logs)
    return trace_events(found, _NAME)


def _span(ids: tuple[str, str], entry: _Entry | None, logs: list[_Entry]) -> Span:
    """A span with its log records. If the span itself is absent, they stand in for it."""
    entry = entry or _Entry(logs[-1].record, {"gen_ai.operation.name": "chat"}, is_log=True)
    logged = objects(entry.record.get("events"))
    events = [_span_event(event, _attributes(event.get("attributes"))) for event in logged]
    events += [_span_event(log.record, log.attributes) for log in logs]
    attributes = logs[-1].attributes | entry.attributes if entry.is_log else entry.attributes
    return read_span(Span(*ids), entry.record, attributes, events)


def _span_event(record: Record, attributes: Record) -> SpanEvent:
    name = first(record, "name", "eventName", "event_name") or attributes.get("event.name")
    return SpanEvent(as_name(name) or "", attributes, _value(record.get("body")))


def _ids(record: Record) -> tuple[str, str] | None:
    trace_id = as_name(first(record, "traceId", "trace_id"))
    span_id = as_name(first(record, "spanId", "span_id"))
    return (trace_id, span_id) if trace_id and span_id else None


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


FORMAT = LogFormat(_NAME, _detect, _read)
