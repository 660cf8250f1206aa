"""OTLP JSON: the GenAI conventions, OpenInference and Claude Code's own, and Tempo's export."""

from collections.abc import Iterable, Iterator

from netlift.logs.event import Event, LogFormat
from netlift.logs.formats.claude_code_otel import is_telemetry, telemetry_events
from netlift.logs.formats.common.history import in_batches
from netlift.logs.formats.common.traces import Span, trace_events
from netlift.logs.formats.otlp_entries import Entry, read_entries
from netlift.logs.formats.otlp_scores import ANNOTATION_KEY, EVALUATION_EVENT
from netlift.logs.formats.otlp_spans import AI_PREFIXES, CALL_EVENT, read_span
from netlift.logs.ids import stable_id
from netlift.logs.json_text import WRONG_SHAPE
from netlift.logs.log_input import LogInput, Record

_NAME = "otlp"
_CHOICE_EVENT = "gen_ai.choice"
_KNOWN_EVENTS = (CALL_EVENT, _CHOICE_EVENT, EVALUATION_EVENT, "gen_ai.content.")


def _detect(record: Record) -> bool:
    return any(map(_is_about_ai, read_entries(record, lambda is_good: None)))


def _is_about_ai(entry: Entry) -> bool:
    if is_telemetry(entry):
        return True
    if entry.is_log:
        return entry.name.startswith("gen_ai.")
    return any(
        key.startswith(AI_PREFIXES) or ANNOTATION_KEY.fullmatch(key) for key in entry.attributes
    ) or any(event.name == EVALUATION_EVENT for event in entry.events)


def count_unrelated(request: Record) -> int:
    """The log records, and the spans of whole traces, that say nothing of a model or a tool."""
    entries = list(read_entries(request, lambda is_good: None))
    traces = {entry.ids[0] for entry in entries if entry.ids and _is_about_ai(entry)}
    others = (entry for entry in entries if not _is_about_ai(entry))
    return sum(entry.is_log or not entry.ids or entry.ids[0] not in traces for entry in others)


def _read(log: LogInput) -> Iterator[Event]:
    def count_entry(is_good: bool) -> None:
        log.count_record()
        if not is_good:
            log.reject(WRONG_SHAPE)

    entries = (entry for record in log.records() for entry in read_entries(record, count_entry))
    for batch in in_batches(entries, _size):
        yield from telemetry_events(log, [entry for entry in batch if is_telemetry(entry)])
        yield from trace_events(_spans(log, (it for it in batch if not is_telemetry(it))), _NAME)


def _size(entry: Entry) -> int:
    values = (*entry.attributes.values(), entry.record.get("body"), entry.record.get("events"))
    return 1000 + sum(100 + len(str(value)) for value in values)


def _spans(log: LogInput, entries: Iterable[Entry]) -> Iterator[Span]:
    spans: dict[tuple[str, str], Entry] = {}
    logs: dict[tuple[str, str], list[Entry]] = {}
    untraced: list[Entry] = []
    for entry in entries:
        if not entry.is_log and entry.ids:
            spans[entry.ids] = entry
        elif not _is_about_ai(entry):
            continue
        elif not (entry.name.startswith(_KNOWN_EVENTS) or entry.name.endswith(".message")):
            log.skip_unknown(entry.name)
        else:
            (logs.setdefault(entry.ids, []) if entry.ids else untraced).append(entry)
    for ids in spans | logs:
        yield from _span_and_calls(ids, spans.get(ids), logs.get(ids, []))
    for call in _calls(untraced):
        name = _content_id(call)
        yield _span((name, name), None, call)


def _span_and_calls(ids: tuple[str, str], entry: Entry | None, logs: list[Entry]) -> Iterator[Span]:
    """A span with its log records, or with a child for each call if they tell of several."""
    details = {_content_id([log]): log for log in logs if log.name == CALL_EVENT}
    if len(details) > 1:
        logs = [log for log in logs if log.name != CALL_EVENT]
        for name, log in details.items():
            child = _span((ids[0], name), None, [log])
            child.parent_id = ids[1]
            yield child
    if entry or logs:
        yield _span(ids, entry, logs)


def _calls(logs: list[Entry]) -> Iterator[list[Entry]]:
    """Groups log records that name no span. A call's messages come before its reply."""
    messages: list[Entry] = []
    for log in logs:
        if log.name in (CALL_EVENT, EVALUATION_EVENT):
            yield [log]
            continue
        messages.append(log)
        if log.name == _CHOICE_EVENT:
            yield messages
            messages = []
    if messages:
        yield messages


def _content_id(logs: list[Entry]) -> str:
    return stable_id([(log.start, log.body, sorted(log.attributes.items())) for log in logs])


def _span(ids: tuple[str, str], entry: Entry | None, logs: list[Entry]) -> Span:
    """A span with its log records. If the span itself is absent, they stand in for it."""
    if entry:
        return read_span(Span(*ids), entry, entry.events + logs)
    said = [log for log in logs if log.name != EVALUATION_EVENT]
    last = (said or logs)[-1]
    operation = {"gen_ai.operation.name": "chat" if said else "evaluator"}
    stand_in = Entry(last.record, last.attributes | operation, is_log=True)
    if last.name == CALL_EVENT:
        stand_in.attributes |= last.attributes
    return read_span(Span(*ids, is_stand_in=True), stand_in, logs)


FORMAT = LogFormat(_NAME, _detect, _read)
