"""The output of `opencode export`."""

from datetime import datetime
from typing import Any

from netlift.logs.event import Event, LogFormat, one_run_per_record
from netlift.logs.formats.common.conversation import Conversation
from netlift.logs.formats.common.messages import Call, Message
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import Usage, tokens, usage_excluding_cache
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_integer, as_name, as_text, at, first, milliseconds, objects
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time, text_of

_NAME = "opencode"
_REJECTED = "The user rejected permission"
_DENIED = "The user has specified a rule which prevents"
_BY_USER = "The following tool was executed by the user"


def _detect(record: Record) -> bool:
    return str(at(record, "info", "id")).startswith("ses_") and "messages" in record


def _session_events(log: LogInput, record: Record) -> list[Event]:
    session_id, parent_id = (as_name(at(record, "info", key)) for key in ("id", "parentID"))
    session = Conversation(_NAME, session_id if parent_id else None)
    prompt = ""
    for number, item in enumerate(log.nested_records(record.get("messages"))):
        info, parts = item.get("info"), objects(item.get("parts"))
        time = parse_time(at(info, "time", "created"))
        prompt = _text(parts) if at(info, "role") == "user" else prompt
        # A fork gives its copies new ids, but keeps their times.
        key = stable_id(session.agent_id, time or (session_id, number), at(info, "role"), prompt)
        key = stable_id(key, at(info, "modelID"), number)
        if at(info, "role") == "user":
            _add_prompt(session, parts, key, time)
        elif at(info, "role") != "assistant":
            log.reject("message has no known role")
        elif prompt != _BY_USER:
            _add_reply(session, info, parts, key, time)
    session.mark_copies(parse_time(at(record, "info", "time", "created")))
    project = as_name(at(record, "info", "directory"))
    return session.finish(parent_id or session_id or "", project=project)


def _text(parts: list[Record]) -> str:
    return text_of(
        [part for part in parts if part.get("type") == "text" and not part.get("ignored")]
    )


def _add_prompt(
    session: Conversation, parts: list[Record], key: str, time: datetime | None
) -> None:
    typed = _text([part for part in parts if not part.get("synthetic")])
    # A command that runs in a subagent leaves only its name and its body.
    commands = (as_name(part.get("command")) for part in parts if part.get("type") == "subtask")
    typed = typed or next((f"/{command}" for command in commands if command), "")
    has_file = any(part.get("type") == "file" for part in parts)
    if typed or has_file:
        session.add_prompt(Message("user", typed, has_media=has_file, time=time), key)
    else:
        session.add_prompt(Message("system", _text(parts), time=time), key)


def _add_reply(
    session: Conversation, info: Any, parts: list[Record], key: str, time: datetime | None
) -> None:
    tools = [part for part in parts if part.get("type") == "tool"]
    # Older versions hold several API calls in a message, whose own count is that of the last.
    steps = [part.get("tokens") for part in parts if part.get("type") == "step-finish"]
    reply = Message("assistant", "" if info.get("summary") is True else _text(parts), time=time)
    reply.model = as_name(info.get("modelID"))
    reply.usage = _usage(steps[0] if len(steps) > 1 else info.get("tokens"))
    reply.calls = [Call(None, as_name(t.get("tool")), at(t, "state", "input")) for t in tools]
    ended_at = parse_time(at(info, "time", "completed")) or time
    reply.duration_ms = None if tools else milliseconds(time, ended_at) or None
    session.add_reply(reply, key)
    calls = [call for _, call in session.waiting]
    for number, step in enumerate(steps[1:]):
        more = Message("assistant", time=time, model=reply.model, usage=_usage(step))
        session.add_reply(more, stable_id(key, "step", number))
    for part, call in zip(tools, calls, strict=True):
        if at(part, "state", "status") in ("completed", "error"):
            _add_result(session, call, part["state"])
    if at(info, "error", "name") == "MessageAbortedError":
        session.add_feedback("interrupt", key, ended_at)


def _usage(used: Any) -> Usage:
    fresh, output, cache = at(used, "input"), at(used, "output"), at(used, "cache")
    usage = usage_excluding_cache(fresh, output, at(cache, "read"), at(cache, "write"))
    # `total` shows whether this version counted reasoning within the output.
    if tokens(at(used, "total")) == tokens(usage.input, usage.output):
        return usage
    return usage._replace(output=tokens(output, at(used, "reasoning")))


def _add_result(session: Conversation, call: Event, state: Record) -> None:
    text = as_text(first(state, "output", "error"))
    result = Result(None, text, is_error=state["status"] == "error")
    result.exit_code = as_integer(at(state, "metadata", "exit"))
    start, end = (parse_time(at(state, "time", edge)) for edge in ("start", "end"))
    result.duration_ms = milliseconds(start, end)
    error = text.removeprefix("Error: ") if result.is_error else ""
    notes = text.rpartition("_metadata>\n")[2] if text.rstrip().endswith("_metadata>") else ""
    if error.startswith((_REJECTED, _DENIED)):
        result.status = "not_run"
    elif error == "Tool execution aborted" or "User aborted the command" in notes:
        result.status = "interrupted"
    elif "after exceeding timeout" in notes:
        result.status = "timeout"
    elif call.tool_name == "invalid":
        result.status = "unknown_tool" if "unavailable tool" in text else "error"
    session.record(call, result)
    if error.startswith(_REJECTED):
        words = error.partition("feedback: ")[2]
        session.add_feedback("reject", call.event_id, end or call.timestamp, words)


FORMAT = LogFormat(_NAME, _detect, one_run_per_record(_session_events))
