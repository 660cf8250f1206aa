"""Langfuse: a trace downloaded from the UI, pages of the API, and batch and blob exports."""

import re
from collections.abc import Iterator
from typing import Any

from netlift.logs.event import Event, LogFormat
from netlift.logs.formats.common.history import in_batches
from netlift.logs.formats.common.messages import (
    Call,
    read_input,
    read_output,
    tool_message,
    tool_output,
)
from netlift.logs.formats.common.outcomes import is_score_name
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.scores import Score
from netlift.logs.formats.common.traces import Span, session_link, trace_events
from netlift.logs.formats.common.usage import Usage, read_usage
from netlift.logs.formats.langfuse_usage import read_usage_details
from netlift.logs.ids import stable_id
from netlift.logs.json_text import WRONG_SHAPE, from_json
from netlift.logs.json_values import (
    as_name,
    as_object,
    as_session_id,
    as_text,
    at,
    decoded,
    first,
    objects,
)
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time

_NAME = "langfuse"
_TYPES = (
    *("GENERATION", "SPAN", "EVENT", "TOOL", "AGENT", "CHAIN"),
    *("RETRIEVER", "EMBEDDING", "EVALUATOR", "GUARDRAIL"),
)
_SCORE_TYPES = ("NUMERIC", "BOOLEAN", "CATEGORICAL", "TEXT", "CORRECTION")
_TOOL_PREFIX = re.compile(r"^(?:execute_tool |running tool: |ai\.toolCall )")


def _detect(record: Record) -> bool:
    rows = [*objects(record.get("data"))[:20], *objects(record.get("observations"))[:20]]
    trace, record = as_object(record.get("trace")), _unquoted(record)
    return any(
        _is_observation(row) or _is_trace(row) or _is_score(row) for row in (record, trace, *rows)
    )


def _unquoted(row: Record) -> Record:
    """A row of the UI's CSV, which writes times, and in older versions all text, as JSON."""
    quoted = (key for key, value in row.items() if isinstance(value, str) and value[:1] == '"')
    return row | {key: decoded(row[key]) for key in quoted if key not in ("input", "output")}


def _is_observation(row: Record) -> bool:
    has_place = first(row, "traceId", "trace_id") and first(row, "startTime", "start_time")
    return bool(has_place) and row.get("type") in _TYPES


def _is_trace(row: Record) -> bool:
    has_trace_fields = "observations" in row or "htmlPath" in row or "bookmarked" in row
    return (
        has_trace_fields
        and "id" in row
        and "timestamp" in row
        and ("input" in row or "sessionId" in row or "project_id" in row)
    )


def _is_score(row: Record) -> bool:
    has_target = any(key in row for key in ("traceId", "trace_id", "sessionId", "session_id"))
    return has_target and "name" in row and first(row, "dataType", "data_type") in _SCORE_TYPES


def _is_blob_trace(row: Record) -> bool:
    """Whether a row is of the blob export's table of traces, whose observations are elsewhere."""
    return "project_id" in row and "bookmarked" in row and "observations" not in row


def _read(log: LogInput) -> Iterator[Event]:
    for batch in in_batches(_spans(log), lambda sized: sized[1]):
        yield from trace_events((found for found, _ in batch if isinstance(found, Span)), _NAME)
        yield from (found for found, _ in batch if isinstance(found, Event))


def _spans(log: LogInput) -> Iterator[tuple[Span | Event, int]]:
    """Each span or link, and about how much memory it takes."""
    for record in map(_unquoted, log.records()):
        for row in _rows(log, record):
            with log.rejecting_on_error():
                size = 1000 + len(as_text(row.get("input"))) + len(as_text(row.get("output")))
                start = first(row, "startTime", "start_time")
                if isinstance(start, str) and parse_time(start) is None:
                    log.reject("start time is not ISO 8601; use the export as Langfuse wrote it")
                elif _is_observation(row):
                    yield _observation(row), size
                elif _is_score(row):
                    yield _score_carrier(row), size
                elif start and first(row, "traceId", "trace_id"):
                    log.skip_unknown(row.get("type"))
                elif "startTime" not in row and (trace_id := as_name(row.get("id"))):
                    trace = _trace(row, trace_id)
                    yield session_link(trace) if _is_blob_trace(row) else trace, size
                else:
                    log.reject(WRONG_SHAPE)


def _rows(log: LogInput, record: Record) -> Iterator[Record]:
    for row in log.nested_records(record["data"]) if "data" in record else [record]:
        # The API lists each score with a few fields of its trace.
        trace = row if _is_score(row) else as_object(row.get("trace")) or row
        if "id" in trace or "observations" not in row:
            yield {"scores": row.get("scores")} | trace
        listed = row.get("observations") or trace.get("observations")
        # A page of traces lists only the ids of their observations.
        if objects(listed):
            yield from log.nested_records(listed)


def _trace(row: Record, trace_id: str) -> Span:
    """A trace's own row, as its outermost span."""
    span = Span(trace_id, f"trace {trace_id}", kind="agent", start=parse_time(row.get("timestamp")))
    span.inputs, span.output = read_input(row.get("input")), read_output(row.get("output"))
    _read_session(span, row)
    span.scores = _scores(objects(decoded(row.get("scores"))), trace_id) + _score_columns(row, span)
    return span


def _score_columns(row: Record, span: Span) -> list[Score]:
    """The scores in the UI's export, which has a list of values under each score's name."""
    return [
        Score(stable_id(span.trace_id, span.id, name), name, values[-1], trace_id=span.trace_id)
        for name, cell in row.items()
        if is_score_name(name) and isinstance(values := decoded(cell), list) and values
    ]


def _score_carrier(row: Record) -> Span:
    """A span that holds nothing but a score, which was exported apart from its trace."""
    trace_id = as_name(first(row, "traceId", "trace_id"))
    name = f"score {as_name(row.get('id')) or stable_id(row)}"
    span = Span(trace_id or name, name, scores=_scores([row], trace_id))
    span.session_id = as_session_id(first(row, "sessionId", "session_id"))
    return span


def _scores(rows: list[Record], trace_id: str | None) -> list[Score]:
    scores = []
    for row in rows:
        # A model's judgement of a reply is not the user's, nor a test result.
        if row.get("source") == "EVAL" or not (name := as_name(row.get("name"))):
            continue
        score = Score(as_name(row.get("id")) or stable_id(trace_id, name), name, None)
        if first(row, "dataType", "data_type") == "CATEGORICAL":
            score.label = as_name(first(row, "stringValue", "string_value"))
        else:
            score.value = _number(row.get("value"))
        score.comment, score.time = as_name(row.get("comment")), parse_time(row.get("timestamp"))
        score.trace_id = trace_id
        score.span_id = as_name(first(row, "observationId", "observation_id"))
        scores.append(score)
    return scores


def _number(value: Any) -> Any:
    """A score's value, which CSV holds as text."""
    return from_json(value) if isinstance(value, str) else value


def _read_session(span: Span, row: Record) -> None:
    span.session_id = as_session_id(first(row, "sessionId", "session_id"))
    span.facts = {
        "user_id": as_name(first(row, "userId", "user_id")),
        "task_id": as_name(at(decoded(row.get("metadata")), "instance_id")),
    }


def _observation(row: Record) -> Span:
    span = Span(
        as_text(first(row, "traceId", "trace_id")), as_name(row.get("id")) or stable_id(row)
    )
    span.parent_id = as_name(first(row, "parentObservationId", "parent_observation_id"))
    span.start = parse_time(first(row, "startTime", "start_time"))
    span.end = parse_time(first(row, "endTime", "end_time"))
    span.is_failed = row.get("level") == "ERROR"
    span.scores = _score_columns(row, span)
    _read_session(span, row)
    attributes = as_object(decoded(at(decoded(row.get("metadata")), "attributes")))
    output = row.get("output")
    call_id = first(attributes, "gen_ai.tool.call.id", "ai.toolCall.id")
    call_id = as_name(call_id or tool_message(decoded(output)).get("tool_call_id"))
    if row["type"] == "GENERATION":
        span.kind, span.usage = "model", _usage(row)
        span.inputs, span.output = read_input(row.get("input")), read_output(output)
        span.model = as_name(first(row, "model", "providedModelName", "provided_model_name"))
        if not (span.model or any(span.usage) or (span.output and span.output.model)):
            span.kind = "agent"
    elif row["type"] == "TOOL" or (row["type"] == "SPAN" and call_id):
        name = first(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name")
        name = as_name(name) or _TOOL_PREFIX.sub("", as_name(row.get("name")) or "")
        span.kind, span.call = "tool", Call(call_id, name or None, decoded(row.get("input")))
        output = output or first(row, "statusMessage", "status_message")
        span.result = Result(None, None if output is None else tool_output(output))
    elif span.parent_id is None:
        span.kind, span.inputs = "agent", read_input(row.get("input"))
    return span


def _usage(row: Record) -> Usage:
    details = decoded(first(row, "usageDetails", "usage_details")) or decoded(row.get("usage"))
    usage = read_usage_details(as_object(details))
    return usage if any(usage) else read_usage(row) if row.get("promptTokens") else Usage()


FORMAT = LogFormat(_NAME, _detect, _read)
