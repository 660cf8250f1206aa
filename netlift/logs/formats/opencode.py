"""OpenCode's exports, and the sessions of its store. The messages of version 1 are read here."""

from datetime import datetime
from typing import Any

from netlift.logs.errors import NotALog
from netlift.logs.event import Event, LogFormat, one_run_per_record
from netlift.logs.formats.common.conversation import Conversation
from netlift.logs.formats.common.messages import Call, Message
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.opencode_results import add_result, read_tokens
from netlift.logs.formats.opencode_v2 import Messages
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_integer, as_name, as_text, at, first, milliseconds, objects
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time, text_of

_NAME = "opencode"
_BY_USER = "The following tool was executed by the user"
_PARTS = (
    *("text", "tool", "file", "subtask", "step-finish", "step-start", "reasoning", "patch"),
    *("snapshot", "agent", "retry", "compaction"),
)


def _detect(record: Record) -> bool:
    if "messages" not in record:
        return _is_loose_file(record)
    first_message = next(iter(objects(record["messages"])), {})
    # An export's session id may have been masked.
    has_shape = "parts" in first_message or {"type", "time"} <= first_message.keys()
    is_dated = at(record, "info", "time", "created") is not None
    return str(at(record, "info", "id")).startswith("ses_") or (has_shape and is_dated)


def _is_loose_file(record: Record) -> bool:
    """Whether this is a message or a part from `storage/`, which would pass for a native event."""
    is_message = "role" in record and at(record, "time", "created") is not None
    return "sessionID" in record and "id" in record and (is_message or "messageID" in record)


def _session_events(log: LogInput, record: Record) -> list[Event]:
    if _is_loose_file(record):
        raise NotALog("it is from OpenCode's old storage folder; read opencode.db or an export")
    about = record.get("info")
    session_id, parent_id = _session_id(record), as_name(at(about, "parentID"))
    # A masked parent cannot be found, but still marks a subagent.
    session = Conversation(_NAME, session_id if parent_id else None)
    typed_messages = Messages(log, session, session_id)
    prompt = ""
    for number, item in enumerate(log.nested_records(record.get("messages"))):
        if "type" in item and "info" not in item:
            typed_messages.add(item)
            continue
        info, parts = item.get("info"), _known_parts(log, item.get("parts"))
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
    session.mark_copies(parse_time(at(about, "time", "created")))
    project = as_name(at(about, "directory") or at(about, "location", "directory"))
    is_linked = parent_id and parent_id.startswith("ses_")
    return session.finish(str(parent_id) if is_linked else session_id, project=project)


def _session_id(record: Record) -> str:
    """The logged id; for a masked one, which many sessions share, an id from the opening."""
    logged = as_name(at(record, "info", "id")) or ""
    if logged.startswith("ses_"):
        return logged
    opening = next(iter(objects(record.get("messages"))), {})
    said = opening.get("text") or _text(objects(opening.get("parts")))
    return stable_id(logged, at(record, "info", "time", "created"), said)


def _known_parts(log: LogInput, parts: Any) -> list[Record]:
    for part in parts if isinstance(parts, list) else ():
        if at(part, "type") not in _PARTS:
            log.skip_unknown(f"part/{at(part, 'type')}")
    return objects(parts)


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
    reply.usage = read_tokens(steps[0] if len(steps) > 1 else info.get("tokens"))
    reply.calls = [Call(None, as_name(t.get("tool")), at(t, "state", "input")) for t in tools]
    ended_at = parse_time(at(info, "time", "completed")) or time
    reply.duration_ms = None if tools else milliseconds(time, ended_at) or None
    session.add_reply(reply, key)
    calls = [call for _, call in session.waiting]
    for number, step in enumerate(steps[1:]):
        more = Message("assistant", time=time, model=reply.model, usage=read_tokens(step))
        session.add_reply(more, stable_id(key, "step", number))
    for part, call in zip(tools, calls, strict=True):
        if at(part, "state", "status") in ("completed", "error"):
            _add_result(session, call, part["state"])
    if at(info, "error", "name") == "MessageAbortedError":
        session.add_feedback("interrupt", key, ended_at)


def _add_result(session: Conversation, call: Event, state: Record) -> None:
    text = as_text(first(state, "output", "error"))
    result = Result(None, text, is_error=state["status"] == "error")
    result.exit_code = as_integer(at(state, "metadata", "exit"))
    start, end = (parse_time(at(state, "time", edge)) for edge in ("start", "end"))
    result.duration_ms = milliseconds(start, end)
    add_result(session, call, result, end)


FORMAT = LogFormat(_NAME, _detect, one_run_per_record(_session_events))
