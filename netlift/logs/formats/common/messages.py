"""Chat messages in the spellings of OpenAI, Anthropic, Gemini, LangChain, Vercel, OTel and pi."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import Usage, read_usage
from netlift.logs.json_values import as_name, as_object, as_text, at, decoded, first, objects
from netlift.logs.log_input import Record
from netlift.logs.values import text_of

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "bot"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "toolresult", "tool-response", "ipython"), "tool"),
    # Items of the Responses API, which stand beside messages and have no role.
    **dict.fromkeys(("function_call", "custom_tool_call", "local_shell_call"), "assistant"),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), "tool"),
    **{"local_shell_call_output": "tool", "reasoning": "assistant"},
}
_ITEM_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_CALL_PARTS = ("tool_use", "tool_call", "tool-call", "toolCall", *_ITEM_CALLS)
_RESULT_PARTS = ("tool_result", "tool-result", "tool_call_response")
_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")
_MEDIA_PARTS = ("image", "image_url", "input_image", "input_audio", "file", "document", "blob")
_CALL_ID = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId")
_MESSAGE_LISTS = ("messages", "contents", "input", "conversation", "conversations")
_WRAPPED = ("content", "output", "result", "value", "text", "error")
# Pydantic AI has the model give a structured answer by calling this.
ANSWER_TOOL = "final_result"
_WRITTEN_CALL = re.compile(r"<function=([\w.-]{1,80})>")
_WRITTEN_ARGUMENT = re.compile(r"([\w-]{1,80})>(.*)", re.DOTALL)
_WRITTEN_RESULT = re.compile(r"EXECUTION RESULT of \[([^\]]{1,80})\]:\n?")


class Call(NamedTuple):
    id: str | None
    name: str | None
    arguments: Any


@dataclass(slots=True)
class Message:
    role: str
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    has_media: bool = False
    time: datetime | None = None
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    duration_ms: int | None = None
    feedback: str | None = None


def role_of(record: Record) -> str | None:
    name = first(record, "role", "from", "type")
    return _ROLES.get(name.lower()) if isinstance(name, str) else None


def message_fields(record: Record) -> Record:
    """A message's own fields, out of the envelopes in which LangChain saves it."""
    if "lc" in record:
        return as_object(record.get("kwargs"))
    if "role" not in record and isinstance(record.get("data"), dict):
        return {"type": record.get("type"), **record["data"]}
    return record


def model_of(fields: Record) -> str | None:
    """The model that a response or a message names."""
    own = first(fields, "model", "modelVersion", "model_version")
    return as_name(own or first(fields.get("response_metadata"), "model_name", "model", "model_id"))


def usage_of(fields: Record) -> Usage:
    own = first(fields, "usage", "usageMetadata", "usage_metadata")
    return read_usage(own or first(fields.get("response_metadata"), "token_usage", "usage"))


def read_message(record: Record, default_role: str | None = None) -> Message | None:
    """The message that a record holds; None if it has no known role."""
    record = message_fields(record)
    # LangChain's handler for Langfuse puts the tool's name in `role`.
    role = role_of(record) or ("tool" if "tool_call_id" in record else default_role)
    if role is None:
        return None
    message = Message(role)
    content = first(record, "content", "parts", "value", "text", "output")
    if record.get("type") in _ITEM_CALLS:
        _add_call(message, record)
    elif record.get("type") != "reasoning":
        _add_content(message, content)
    if role == "tool" and not message.results:
        _add_whole_result(message, record, content)
    if role == "assistant":
        _add_listed_calls(message, record)
    elif role == "user" and (found := _WRITTEN_RESULT.match(message.text)):
        message.results.append(Result(None, message.text[found.end() :], found[1]))
        message.text = ""
    return message


def read_input(value: Any) -> list[Message]:
    """The messages of a request: a list, one message, a request body, or a bare prompt."""
    value = decoded(value)
    if isinstance(value, str):
        return [Message("user", value)] if value else []
    if isinstance(value, list):
        items = value[0] if len(value) == 1 and isinstance(value[0], list) else value
        return join_items([found for item in objects(items) if (found := read_message(item))])
    if not isinstance(value, dict):
        return []
    if role_of(value):
        return read_input([value])
    prompt = first(value, *_MESSAGE_LISTS, "prompt", "new_message", "question", "query")
    return read_instructions(value) + read_input(prompt)


def read_instructions(body: Record) -> list[Message]:
    """The system prompt that a request body holds apart from its messages."""
    keys = ("system", "instructions", "system_instruction", "systemInstruction")
    value = first(body, *keys) or first(body.get("config"), *keys)
    system = Message("system")
    _add_content(system, at(value, "parts") or value)
    return [system] if system.text else []


def read_output(value: Any) -> Message | None:
    """The reply in a response body, a message, a list of items or parts, or bare text."""
    body = decoded(value)
    reply = _reply_in(body)
    if reply is None and body not in (None, "", [], {}) and not at(body, "error"):
        reply = Message("assistant", as_text(value))
    if reply is not None and isinstance(body, dict):
        fields = message_fields(body) if "lc" in body else body
        reply.model, reply.usage = model_of(fields), usage_of(fields)
    return reply


def join_items(messages: list[Message]) -> list[Message]:
    """Merges the items (reasoning, text, calls) into which the Responses API splits a reply."""
    joined: list[Message] = []
    for message in messages:
        last = joined[-1] if joined else None
        is_reply = last is not None and last.role == message.role == "assistant"
        if last and is_reply and not (last.text and message.text) and message.usage == Usage():
            last.text += message.text
            last.calls += message.calls
            last.feedback = last.feedback or message.feedback
        else:
            joined.append(message)
    return joined


def result_text(value: Any) -> str:
    """A tool's output, out of the wrappers that frameworks put around it."""
    if isinstance(value, dict) and value.keys() <= {"type", "isError", "is_error", *_WRAPPED}:
        inner = first(value, *_WRAPPED)
        return "" if inner is None else result_text(inner)
    if isinstance(value, list) and all(at(part, "type") or at(part, "text") for part in value):
        are_media = all(at(part, "type") in (*_MEDIA_PARTS, "text") for part in value)
        return text_of(value) or ("" if are_media else as_text(value))
    return as_text(value)


def tool_output(value: Any) -> str:
    """The output that a tool's span recorded, unwrapped if it is a message in JSON."""
    inner = decoded(value)
    return result_text(at(tool_message(inner), "content") or inner)


def tool_message(value: Any) -> Record:
    """The fields of a LangChain tool message; empty for any other value."""
    fields = as_object(at(value, "kwargs") or value)
    return fields if "tool_call_id" in fields else {}


def _reply_in(body: Any) -> Message | None:
    if isinstance(body, list):
        items = objects(body)
        if not any(role_of(item) for item in items):
            return _reply_in({"role": "assistant", "content": body}) if _are_parts(items) else None
        messages = read_input(items)
        return next((found for found in reversed(messages) if found.role == "assistant"), None)
    if not isinstance(body, dict):
        return None
    if choices := objects(first(body, "choices", "candidates")):
        inner = first(choices[0], "message", "content", "delta", "text")
        return read_message(inner if isinstance(inner, dict) else {"content": inner}, "assistant")
    if role_of(body):
        return read_message(body | {"role": "assistant"})
    for key in ("output", "messages", "message", "content"):
        if isinstance(body.get(key), list | dict) and (reply := _reply_in(body[key])):
            return reply
    is_message = first(body, "content", "text", "parts", "tool_calls", "toolCalls") is not None
    return read_message(body, "assistant") if is_message else None


def _are_parts(items: list[Record]) -> bool:
    kinds = ("text", "thinking", *_CALL_PARTS)
    return any(item.get("type") in kinds or "toolName" in item for item in items)


def _add_content(message: Message, content: Any) -> None:
    if isinstance(content, str):
        message.text = content
        return
    parts = content if isinstance(content, list) else [content]
    texts = [_add_part(message, part) if isinstance(part, dict) else part for part in parts]
    message.text = "\n".join(filter(None, (*map(as_name, texts), message.text)))


def _add_part(message: Message, part: Record) -> Any:
    """Adds a call, result or media part to the message. Returns the text of a text part."""
    kind = part.get("type")
    if call := as_object(first(part, "functionCall", "function_call", "toolUse")):
        _add_call(message, call)
    elif result := as_object(first(part, "functionResponse", "function_response", "toolResult")):
        _add_result(message, result)
    elif kind in _CALL_PARTS or (kind is None and "toolName" in part):
        _add_call(message, part)
    elif kind in _RESULT_PARTS:
        _add_result(message, part)
    elif kind in _MEDIA_PARTS or first(part, "inlineData", "inline_data"):
        message.has_media = True
    elif kind in _TEXT_PARTS and not part.get("thought"):
        return first(part, "text", "content", "refusal")
    return None


def _add_call(message: Message, record: Record) -> None:
    function = as_object(record.get("function")) or record
    name = as_name(first(function, "name", "toolName"))
    arguments = decoded(first(function, "arguments", "input", "args", "action"))
    if record.get("type") == "local_shell_call":
        name = "local_shell"
    if name == ANSWER_TOOL:
        message.text = message.text or as_text(arguments)
    else:
        message.calls.append(Call(as_name(first(record, *_CALL_ID, "id")), name, arguments))


def _add_listed_calls(message: Message, record: Record) -> None:
    if message.calls:
        return
    listed = first(record, "tool_calls", "toolCalls")
    listed = listed or at(record, "additional_kwargs", "tool_calls")
    for call in objects(decoded(listed) or [record.get("function_call")]):
        _add_call(message, call)
    if not message.calls and (found := _WRITTEN_CALL.search(message.text)):
        pieces = message.text[found.end() :].split("<parameter=")[1:]
        pairs = (_WRITTEN_ARGUMENT.match(piece.partition("</parameter>")[0]) for piece in pieces)
        arguments = {pair[1]: pair[2].strip("\n") for pair in pairs if pair}
        message.calls.append(Call(None, found[1], arguments))
        message.text = message.text[: found.start()].rstrip()


def _add_result(message: Message, part: Record) -> None:
    value = first(part, "content", "response", "result", "output")
    call_id = as_name(first(part, *_CALL_ID, "id"))
    name = as_name(first(part, "name", "toolName"))
    message.results.append(Result(call_id, result_text(value), name, _is_failed(part, value)))


def _add_whole_result(message: Message, record: Record, content: Any) -> None:
    message.text = ""
    # Langfuse's LangChain handler lists the tools' definitions as messages.
    if at(content, "type") != "function":
        _add_result(message, record | {"content": content, "id": None})


def _is_failed(record: Record, value: Any) -> bool:
    flags = (first(place, "is_error", "isError") is True for place in (record, value))
    return any(flags) or record.get("status") == "error" or bool(at(value, "error"))
