"""The ratings on a span: `gen_ai.evaluation.result` events and OpenInference's annotations."""

import re
from collections.abc import Iterator
from typing import Any

from netlift.logs.formats.common.scores import Score
from netlift.logs.formats.common.traces import Span
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_integer, as_name, first, objects
from netlift.logs.log_input import Record

EVALUATION_EVENT = "gen_ai.evaluation.result"
ANNOTATION_KEY = re.compile(
    r"(?:(trace|session)\.)?((?:annotation|evaluation)s\.\d+)\.(?:annotation|evaluation)\.(\w+)"
)


def read_scores(
    span: Span, record: Record, attributes: Record, evaluations: list[Record]
) -> list[Score]:
    """`evaluations` holds the attributes of the span's evaluation events."""
    trace_id, span_id = _target(span, record)
    scores = []
    for scope, fields in (*map(_as_annotation, evaluations), *_annotations(attributes)):
        # A model's judgement of a reply is not the user's, nor a test result.
        if fields.get("annotator_kind") == "LLM":
            continue
        name = as_name(fields.get("name")) or ""
        score = Score(stable_id(trace_id, span_id, name), name, _number(fields.get("score")))
        score.label, score.time = as_name(fields.get("label")), span.end or span.start
        if fields.get("annotator_kind") == "HUMAN":
            score.comment = as_name(fields.get("explanation"))
        if scope != "session":
            score.trace_id, score.span_id = trace_id, None if scope else span_id
            score.response_id = as_name(fields.get("response_id"))
        scores.append(score)
    return scores


def _target(span: Span, record: Record) -> tuple[str, str]:
    """The span that is rated. A later rating comes on a span of its own, with one link to it."""
    links = objects(record.get("links"))
    if len(links) == 1 and span.kind == "other":
        trace_id = as_name(first(links[0], "traceId", "trace_id"))
        span_id = as_name(first(links[0], "spanId", "span_id"))
        if trace_id and span_id:
            return trace_id, span_id
    return span.trace_id, span.id


def _as_annotation(event: Record) -> tuple[str | None, Record]:
    return None, {
        "name": event.get("gen_ai.evaluation.name"),
        "score": event.get("gen_ai.evaluation.score.value"),
        "label": event.get("gen_ai.evaluation.score.label"),
        "response_id": event.get("gen_ai.response.id"),
    }


def _annotations(attributes: Record) -> Iterator[tuple[str | None, Record]]:
    """The scope and the fields of each."""
    items: dict[tuple[str | None, str], Record] = {}
    for key, value in attributes.items():
        if found := ANNOTATION_KEY.fullmatch(key):
            items.setdefault((found[1], found[2]), {})[found[3]] = value
    return ((scope, fields) for (scope, _), fields in items.items())


def _number(value: Any) -> Any:
    # OTLP's JSON writes integers as strings.
    number = as_integer(value) if isinstance(value, str) else None
    return value if number is None else number
