"""The messages of Cline and its forks, which write calls, results and typed words as text."""

import re
from typing import Any

from netlift.logs.formats.common.cline_text import (
    RESULT_HEADER,
    TALKING_TOOLS,
    TOOLS,
    inside,
    tagged_words,
)
from netlift.logs.formats.common.messages import Call, Message, read_message
from netlift.logs.formats.common.results import Result
from netlift.logs.json_values import as_name, as_text, at, decoded, first, objects
from netlift.logs.log_input import Record
from netlift.logs.values import text_of

_ENVIRONMENT = "<environment_details>"
_WRITTEN_CALL = re.compile(f"<({'|'.join(TOOLS)})>")
_ARGUMENT = re.compile(r"<(\w{1,40})>")
_SKIPPED_CALL = re.compile(r"(?:Tool|Skipping tool) \[(\w+)")
_EXIT_CODE = re.compile(
    r"Command (?:failed with exit code |executed successfully \(exit code "
    r"|executed in .*\n?Exit code: )(-?\d{1,10})"
)
_ENDINGS = {
    "Command is still running": "pending",
    "Command was cancelled": "interrupted",
    "Command timed out": "timeout",
    "Command execution timed out": "timeout",
    "The command was terminated after": "timeout",
    "Command execution blocked": "not_run",
    "Task was interrupted before": "not_run",
}
_ERRORS = ("The tool execution failed", "Missing value for required parameter")
_DENIED, _APPROVED = "The user denied this operation", "The user approved this operation"
_INTERRUPTED = ("[Response interrupted by user]", "[Response interrupted by user feedback]")
_NO_REPLY = "Failure: I did not provide a response."


def is_task(item: Record) -> bool:
    """Whether a message is worded as the one with which Cline opens a task."""
    texts = _texts(item) if isinstance(item.get("content"), list) else []
    is_tagged = bool(texts) and texts[0].startswith("<task>\n") and texts[0].endswith("\n</task>")
    return is_tagged or bool(environment_of(item))


def is_cline(items: list[Record]) -> bool:
    """Whether a conversation bears more of Cline's marks than a tag, which any prompt may have."""
    opening = items[:6]
    has_result = any(RESULT_HEADER.match(text) for item in opening for text in _texts(item))
    return any(map(is_task, opening)) and (has_result or any(map(environment_of, opening)))


def environment_of(item: Record) -> str:
    """The editor's state, which follows each message to the model."""
    return next((text for text in _texts(item)[1:] if text.startswith(_ENVIRONMENT)), "")


def _texts(item: Record) -> list[str]:
    parts = _parts(item) if item.get("role") == "user" else []
    return [as_text(part.get("text")) for part in parts]


def read_cline_message(item: Record) -> Message | None:
    if item.get("role") in ("user", "tool"):
        return _read_user(item)
    message = read_message(item)
    return plain_reply(message) if message and message.role == "assistant" else message


def plain_reply(reply: Message) -> Message:
    """The reply with its written calls as calls, and what it says through a tool as its text."""
    text = reply.text.strip()
    if text.endswith(_INTERRUPTED):
        reply.feedback = "interrupt"
    text = text.partition("[Response interrupted by")[0].removeprefix(_NO_REPLY)
    text, written = _written_calls(_without_thinking(text))
    calls = reply.calls or written
    said = (
        as_text(first(call.arguments, "result", "response", "question"))
        for call in calls
        if call.name in TALKING_TOOLS
    )
    reply.text = "\n".join(filter(None, (text.strip(), *said)))
    reply.calls = [call for call in calls if call.name not in TALKING_TOOLS]
    return reply


def _without_thinking(text: str) -> str:
    before, is_closed, after = text.partition("</thinking>")
    return before.partition("<thinking>")[0] + after if is_closed else text


def _written_calls(text: str) -> tuple[str, list[Call]]:
    """The text before the first call that is written as XML, and the calls."""
    calls, start, position = [], len(text), 0
    while found := _WRITTEN_CALL.search(text, position):
        end = text.find(f"</{found[1]}>", found.end())
        if end < 0:
            break
        calls.append(Call(None, found[1], _written_arguments(text[found.end() : end])))
        start, position = min(start, found.start()), end
    return text[:start], calls


def _written_arguments(text: str) -> Record:
    arguments, position = {}, 0
    while found := _ARGUMENT.search(text, position):
        position = text.find(f"</{found[1]}>", found.end())
        if position < 0:
            break
        arguments[found[1]] = text[found.end() : position].strip()
    return arguments


def _read_user(item: Record) -> Message:
    """A message with only the typed words as its text, and with the results that it holds."""
    message, said = Message("user"), []
    has_marks = bool(environment_of(item))
    for part in _parts(item):
        text = text_of(first(part, "text", "content"))
        call_id = as_name(first(part, "tool_use_id", "tool_call_id"))
        header, last = RESULT_HEADER.match(text), message.results[-1] if message.results else None
        if header or call_id:
            name, text = (header[1], text[header.end() :]) if header else (None, text)
            is_error = part.get("is_error") is True
            message.results.append(Result(call_id, text.lstrip(), name, is_error))
        elif last and not last.text and not text.startswith(_ENVIRONMENT):
            # Roo Code puts the header in a part of its own.
            last.text = text
        elif skipped := _SKIPPED_CALL.match(text):
            message.results.append(Result(None, text, skipped[1], status="not_run"))
        elif text.startswith('{"status"'):
            said.append(as_text(at(decoded(text), "feedback")))
        elif not text.startswith((_ENVIRONMENT, "Files attached by the user")):
            is_bare = not (has_marks or message.results or text.startswith("["))
            said.append(tagged_words(text) or (text if is_bare else ""))
    said += map(_interpret, message.results)
    message.results = [result for result in message.results if result.name not in TALKING_TOOLS]
    message.text = "\n".join(filter(None, said))
    return message


def _parts(item: Record) -> list[Record]:
    content: Any = item.get("content")
    if "tool_call_id" in item:
        return [item]
    if not isinstance(content, str):
        return objects(content)
    # Some providers take only one text, into which the parts are joined.
    text, mark, rest = content.rpartition(_ENVIRONMENT)
    return [{"text": text.rstrip()}, {"text": mark + rest}] if mark else [{"text": content}]


def _interpret(result: Result) -> str:
    """Notes in a result how its call ended. Returns the words that the person sent with it."""
    text = result.text or ""
    notice = decoded(text.partition("\n")[0]) if text.startswith('{"status"') else None
    status, words = at(notice, "status"), as_text(at(notice, "feedback"))
    is_answer = result.name is None and text.startswith(("<user_message>", "<answer>"))
    if result.name in TALKING_TOOLS or is_answer:
        return tagged_words(text)
    if status == "denied" or text.startswith(_DENIED):
        result.refusal = words or inside("feedback", text)
        return ""
    result.is_error = result.is_error or status == "error" or text.startswith(_ERRORS)
    if found := _EXIT_CODE.match(text[:2000]):
        result.exit_code = int(found[1])
    endings = (ending for opening, ending in _ENDINGS.items() if text.startswith(opening))
    result.status = result.status or next(endings, None)
    if text.startswith(_APPROVED) or (result.status == "pending" and text.endswith("</feedback>")):
        return inside("feedback", text)
    return words if status == "approved" else ""
