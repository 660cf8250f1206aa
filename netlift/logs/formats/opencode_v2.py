"""The messages of OpenCode 2, which have a `type` where those of version 1 have parts."""

from datetime import datetime
from typing import Any

from netlift.logs.event import Event
from netlift.logs.formats.common.conversation import Conversation, record_usage
from netlift.logs.formats.common.messages import Call, Message
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.opencode_results import add_result, read_tokens
from netlift.logs.ids import Occurrences
from netlift.logs.json_values import as_integer, as_name, at, first, milliseconds, objects
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time, text_of

_INJECTED = ("synthetic", "system", "skill")
# `shell` is a command that the person ran.
_PASSED_OVER = ("agent-switched", "model-switched", "location-switched", "shell", "idle")
_DECLINED = ("The user declined", "The user dismissed")
_SHUT_DOWN = ("Interaction cancelled because", "Execution was interrupted repeatedly")


class Messages:
    def __init__(self, log: LogInput, session: Conversation, session_id: str) -> None:
        self._log, self._session, self._session_id = log, session, session_id
        self._occurrences = Occurrences()
        self._prompt = ""

    def add(self, item: Record) -> None:
        session, kind, text = self._session, item["type"], text_of(item.get("text"))
        time = parse_time(at(item, "time", "created"))
        self._prompt = text if kind == "user" else self._prompt
        # A fork gives its copies new ids, but keeps their times.
        place = time or self._session_id
        key = self._occurrences.numbered_id(session.agent_id, place, kind, self._prompt)
        if kind == "user":
            skills = (first(skill, "name", "id") for skill in objects(item.get("skills")))
            text = text or next((f"/{name}" for name in skills if name), "")
            has_file = bool(item.get("files"))
            session.add_prompt(Message("user", text, has_media=has_file, time=time), key)
        elif kind == "assistant":
            self._add_reply(item, key, time)
        elif kind in _INJECTED:
            session.add_prompt(Message("system", text, time=time), key)
        elif kind == "compaction":
            event = session.add("system", key, time)
            event.model_raw = as_name(at(item, "model", "id"))
            record_usage(event, read_tokens(item.get("tokens")))
        elif kind not in _PASSED_OVER:
            self._log.skip_unknown(kind)

    def _add_reply(self, item: Record, key: str, time: datetime | None) -> None:
        parts: dict[str, list[Record]] = {"text": [], "tool": [], "reasoning": []}
        for part in objects(item.get("content")):
            if (kind := str(part.get("type"))) in parts:
                parts[kind].append(part)
            else:
                self._log.skip_unknown(f"content/{kind}")
        tools = parts["tool"]
        reply = Message("assistant", text_of(parts["text"]), time=time)
        reply.model, reply.usage = as_name(at(item, "model", "id")), read_tokens(item.get("tokens"))
        reply.calls = [Call(None, as_name(t.get("name")), at(t, "state", "input")) for t in tools]
        ended_at = parse_time(at(item, "time", "completed")) or time
        reply.duration_ms = None if tools else milliseconds(time, ended_at) or None
        self._session.add_reply(reply, key)
        for part, (_, call) in zip(tools, self._session.waiting, strict=True):
            if at(part, "state", "status") in ("completed", "error"):
                self._add_result(call, part)
        errors = [item.get("error"), *(at(part, "state", "error") for part in tools)]
        is_shut_down = any(_words(error).startswith(_SHUT_DOWN) for error in errors)
        if at(item, "error", "type") == "aborted" and not is_shut_down:
            self._session.add_feedback("interrupt", key, ended_at)

    def _add_result(self, call: Event, part: Record) -> None:
        state = part["state"]
        error, kind = _words(state.get("error")), at(state, "error", "type")
        result = Result(None, error or text_of(state.get("content")))
        result.is_error = state["status"] == "error"
        result.exit_code = as_integer(at(state, "metadata", "exit"))
        start, end = (parse_time(at(part, "time", edge)) for edge in ("ran", "completed"))
        result.duration_ms = milliseconds(start, end)
        words = None
        if kind == "permission.rejected":
            # Either a rule's refusal, or what the person typed in refusing.
            result.status = "not_run"
            words = None if error.startswith("Permission denied") else error
        elif kind == "aborted":
            words = "" if error.startswith(_DECLINED) else None
            result.status = "interrupted" if words is None else "not_run"
        elif error.startswith("No tool named "):
            result.status = "unknown_tool"
        elif at(state, "metadata", "timeout") is True:
            result.status = "timeout"
        elif at(state, "metadata", "status") == "running":
            result.status = "pending"
        add_result(self._session, call, result, end, words)


def _words(error: Any) -> str:
    return text_of(at(error, "message"))
