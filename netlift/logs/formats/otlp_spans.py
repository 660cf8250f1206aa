"""What a span's attributes mean, in each generation of the conventions."""

from typing import Any

from netlift.logs.formats.common.messages import (
    Call,
    Message,
    join_items,
    read_input,
    read_instructions,
    read_message,
    read_output,
    tool_output,
)
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.traces import Span, SpanKind
from netlift.logs.formats.otlp_entries import Entry
from netlift.logs.formats.otlp_scores import EVALUATION_EVENT, read_scores
from netlift.logs.formats.otlp_usage import span_usage
from netlift.logs.json_values import (
    as_integer,
    as_name,
    as_object,
    as_session_id,
    at,
    decoded,
    first,
    objects,
)
from netlift.logs.log_input import Record

AI_PREFIXES = (
    *("gen_ai.", "llm.", "openinference.span.", "ai.operationId", "traceloop.span.kind"),
    "langfuse.observation.",
)
CALL_EVENT = "gen_ai.client.inference.operation.details"

_KINDS: dict[SpanKind, tuple[str, ...]] = {
    "model": ("llm", "chat", "generate_content", "text_completion", "completion", "generation"),
    "tool": ("tool", "execute_tool", "ai.toolcall"),
    "agent": ("agent", "invoke_agent", "chain", "workflow", "invoke_workflow"),
    "other": (
        *("embedding", "embeddings", "retriever", "retrieval", "reranker", "rerank"),
        *("guardrail", "evaluator", "create_agent", "ai.embed.doembed", "ai.embedmany.doembed"),
        *("ai.embed", "ai.embedmany", "execute_event_loop_cycle"),
    ),
}
_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name", "llm.request.type"),
    *("traceloop.span.kind", "ai.operationId", "langfuse.observation.type"),
)
_SESSION = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id", "gen_ai.session.id"),
    *("traceloop.association.properties.session_id", "gcp.vertex.agent.session_id"),
    *("langsmith.metadata.thread_id", "ai.telemetry.metadata.sessionId"),
)
_USER = ("user.id", "enduser.id", "langfuse.user.id", "traceloop.association.properties.user_id")
_MODEL = (
    *("gen_ai.response.model", "ai.response.model", "llm.model_name"),
    *("gen_ai.request.model", "ai.model.id", "langfuse.observation.model.name"),
)
_INPUT = (
    *("gen_ai.input.messages", "gen_ai.prompt", "gcp.vertex.agent.llm_request"),
    *("ai.prompt.messages", "ai.prompt", "langfuse.observation.input"),
)
_OUTPUT = (
    *("gen_ai.output.messages", "gen_ai.completion", "gcp.vertex.agent.llm_response"),
    "langfuse.observation.output",
)
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments"),
    *("ai.toolCall.args", "input.value", "traceloop.entity.input", "langfuse.observation.input"),
)
_RESULT = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response"),
    *("ai.toolCall.result", "output.value", "traceloop.entity.output"),
    "langfuse.observation.output",
)
# OpenInference puts one of these before every field of a list's item.
_ITEM_NAMES = ("message", "message_content", "tool_call")
_LONGEST_KEY = 12


def read_span(span: Span, entry: Entry, events: list[Entry]) -> Span:
    record, attributes = entry.record, entry.attributes
    for event in events:
        if event.name.startswith((CALL_EVENT, "gen_ai.content.")):
            attributes = event.attributes | attributes
    span.parent_id, span.start, span.end = entry.parent_id, entry.start, entry.end
    span.session_id = as_session_id(first(attributes, *_SESSION))
    span.facts = {"user_id": as_name(first(attributes, *_USER))}
    service = as_name(attributes.get("service.name"))
    span.harness = None if service is None or service.startswith("unknown_service") else service
    span.is_failed = at(record, "status", "code") in (2, "2", "STATUS_CODE_ERROR", "ERROR")
    span.is_failed = span.is_failed or bool(attributes.get("error.type"))
    span.is_failed = span.is_failed or attributes.get("langfuse.observation.level") == "ERROR"
    span.model = as_name(first(attributes, *_MODEL))
    span.response_id = as_name(first(attributes, "gen_ai.response.id", "ai.response.id"))
    span.kind = _kind(attributes, span)
    evaluations = [event.attributes for event in events if event.name == EVALUATION_EVENT]
    span.scores = read_scores(span, record, attributes, evaluations)
    if span.kind == "tool":
        _read_tool(span, record, attributes, events)
    elif span.kind != "other":
        span.inputs, span.output = _inputs(attributes, events), _output(attributes, events)
        span.usage = span_usage(attributes)
    return span


def _kind(attributes: Record, span: Span) -> SpanKind:
    names = [name.lower() for key in _KIND_KEYS if (name := as_name(attributes.get(key)))]
    for name in names:
        for kind, spellings in _KINDS.items():
            if name in spellings:
                # A chain names no model, and only the outermost holds what a person typed.
                return "other" if name == "chain" and span.parent_id else kind
    if "gen_ai.tool.name" in attributes:
        return "tool"
    is_embedding = "embed" in (span.model or "")
    return "model" if (span.model or any(span_usage(attributes))) and not is_embedding else "other"


def _read_tool(span: Span, record: Record, attributes: Record, events: list[Entry]) -> None:
    name = as_name(first(attributes, *_TOOL_NAME) or record.get("name")) or ""
    span.call = Call(
        as_name(first(attributes, *_CALL_ID)),
        name.removeprefix("execute_tool ") or None,
        decoded(first(attributes, *_ARGUMENTS)),
    )
    value = first(attributes, *_RESULT)
    for event in events:
        if event.name == "gen_ai.tool.message" and span.call.arguments is None:
            span.call = span.call._replace(arguments=decoded(event.attributes.get("content")))
        value = value or first(event.attributes, "message", "exception.message")
    value = value or at(record, "status", "message")
    exit_code = as_integer(first(attributes, "process.exit.code", "process.exit_code", "exit_code"))
    span.result = Result(None, None if value is None else tool_output(value), exit_code=exit_code)


def _inputs(attributes: Record, events: list[Entry]) -> list[Message]:
    system = read_instructions({"system": decoded(attributes.get("gen_ai.system_instructions"))})
    said = [event for event in events if event.name.endswith(".message")]
    return system + (
        read_input(first(attributes, *_INPUT))
        or read_input(_unflatten(attributes, "llm.input_messages."))
        or read_input(_unflatten(attributes, "gen_ai.prompt."))
        or join_items([found for event in said if (found := _event_message(event))])
        or read_input(attributes.get("input.value"))
    )


def _output(attributes: Record, events: list[Entry]) -> Message | None:
    if (stated := first(attributes, *_OUTPUT)) not in (None, "{}"):
        return read_output(stated)
    for prefix in ("llm.output_messages.", "gen_ai.completion."):
        if items := _unflatten(attributes, prefix):
            return read_output([{"role": "assistant"} | item for item in items])
    if choice := next((event for event in events if event.name == "gen_ai.choice"), None):
        return _event_message(choice)
    text, calls = (attributes.get(f"ai.response.{name}") for name in ("text", "toolCalls"))
    if text or calls:
        return read_message({"content": text, "toolCalls": calls}, "assistant")
    return read_output(attributes.get("output.value"))


def _event_message(event: Entry) -> Message | None:
    """The message in `gen_ai.user.message`, `gen_ai.choice` and their like."""
    fields = as_object(decoded(event.body or event.attributes.get("gen_ai.event.content")))
    fields = fields or event.attributes
    content = first(fields, "message", "content")
    inner = decoded(content)
    if isinstance(inner, dict) and first(inner, "role", "parts", "content", "tool_calls"):
        fields = inner
    else:
        fields = fields | {"content": inner if objects(inner) else content}
    role = "assistant" if event.name == "gen_ai.choice" else event.name.split(".")[-2]
    return read_message({"role": role, "tool_call_id": fields.get("id")} | fields)


def _unflatten(attributes: Record, prefix: str) -> list[Record]:
    """The list that keys such as `<prefix>0.message.tool_calls.1.tool_call.id` spell out."""
    tree: Record = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            path = [name for name in key[len(prefix) :].split(".") if name not in _ITEM_NAMES]
            node: Any = tree
            for name in path[:-1][:_LONGEST_KEY]:
                node = node.setdefault(name, {}) if isinstance(node, dict) else None
            if path and isinstance(node, dict):
                node[path[-1]] = value
    items = objects(_with_lists(tree))
    for item in items:
        content = first(item, "content", "contents")
        # OpenLLMetry writes a list of parts as JSON.
        is_parts = isinstance(content, str) and content.startswith('[{"type"')
        item["content"] = decoded(content) if is_parts else content
    return items


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(name.isdecimal() for name in node):
        return [
            _with_lists(node[name]) for name in sorted(node, key=lambda name: (len(name), name))
        ]
    return {name: _with_lists(value) for name, value in node.items()}
