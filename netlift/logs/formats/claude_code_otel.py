"""Claude Code's own OpenTelemetry log records and spans. The `otlp` format reads them.

Each record stands alone, since a collector gets them a few at a time. A reply or a call has the
same id in both signals. sql/unused_copies.sql settles what else is told twice.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from netlift.logs.event import Event
from netlift.logs.formats.claude_code_text import is_slash_command, logged_command
from netlift.logs.formats.common.conversation import Conversation, record_usage
from netlift.logs.formats.common.messages import Call, Message
from netlift.logs.formats.common.results import Result, record_result
from netlift.logs.formats.common.usage import tokens, usage_excluding_cache
from netlift.logs.formats.otlp_entries import Entry
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_name, as_object, as_text, decoded, first
from netlift.logs.links import TELEMETRY_PREFIX
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import UNDATED, parse_time

_HARNESS = "claude-code"
_PREFIX = "claude_code."
_REDACTED = "<REDACTED>"
_MAIN_SOURCES = ("repl_main_thread", "sdk")
_DELEGATING_TOOLS = ("Agent", "Task")
_REFUSALS = {"user_reject": "reject", "user_abort": "interrupt"}
_SURVEY_ANSWERS = {"good": "up", "bad": "down"}
_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")
# These hold no turn and no tokens, or are read with the span above them.
_BOOKKEEPING = (
    *("api_error", "api_refusal", "api_request_body", "api_response_body", "api_retries", "auth"),
    *("at_mention", "compaction", "hook", "internal_error", "mcp_server", "permission_mode"),
    *("plugin_", "retention_sweep", "skill_activated", "subagent_completed", "tool."),
)


def is_telemetry(entry: Entry) -> bool:
    return _name(entry).startswith(_PREFIX)


def _name(entry: Entry) -> str:
    name = entry.body if entry.is_log and isinstance(entry.body, str) else entry.name
    is_own = entry.is_log and entry.attributes.get("service.name") == _HARNESS
    return _PREFIX + entry.name if is_own and not name.startswith(_PREFIX) else name


def telemetry_events(log: LogInput, entries: list[Entry]) -> Iterator[Event]:
    steps: dict[tuple[str | None, str], Record] = {}
    for entry in entries:
        if not entry.is_log:
            steps[entry.parent_id, entry.name] = entry.attributes
    sessions: dict[str, _Session] = {}
    for entry in sorted(entries, key=lambda entry: _time(entry) or UNDATED):
        if not (session_id := as_name(entry.attributes.get("session.id"))):
            log.reject("Claude Code's record has no session.id")
            continue
        session = sessions.setdefault(session_id, _Session(steps))
        name = _name(entry).removeprefix(_PREFIX)
        with log.rejecting_on_error():
            if not session.add_entry(name, entry) and not name.startswith(_BOOKKEEPING):
                log.skip_unknown(_PREFIX + name)
    for session_id, session in sessions.items():
        yield from session.finish(session_id, user_id=session.user_id)


def _time(entry: Entry) -> datetime | None:
    if entry.is_log:
        return parse_time(entry.attributes.get("event.timestamp")) or entry.start
    return entry.start if entry.name == f"{_PREFIX}interaction" else entry.end or entry.start


class _Session(Conversation):
    def __init__(self, steps: dict[tuple[str | None, str], Record]) -> None:
        super().__init__(_HARNESS)
        self.user_id: str | None = None
        # The attributes of spans, by their parent and name.
        self._steps = steps
        self._replies: dict[str, Event] = {}
        self._models: dict[str | None, str | None] = {}
        self._working: str | None = None

    def add(self, role: str, key: str, time: datetime | None, text: str | None = None) -> Event:
        key = key if key.startswith(TELEMETRY_PREFIX) else TELEMETRY_PREFIX + key
        return super().add(role, key, time, text)

    def add_entry(self, name: str, entry: Entry) -> bool:
        """Adds a log record or a span. False if it is of no kind that is read."""
        fields, time = entry.attributes, _time(entry)
        # `user.id` names an installation, of which a person may have several.
        user = first(fields, "user.email", "user.account_uuid", "user.id")
        self.user_id, self.agent_id = self.user_id or as_name(user), None
        place = stable_id(name, time, fields.get("event.sequence"), entry.ids)
        place = place if entry.is_log else f"span-{place}"
        if name == "user_prompt":
            self._add_prompt(fields.get("prompt"), place, time)
        elif name == "interaction":
            self._add_prompt(fields.get("user_prompt"), place, time)
        elif name in ("api_request", "assistant_response", "llm_request"):
            self._add_reply(fields, place, time)
        elif name == "tool_result":
            self._record_run(self._add_logged_call(fields, place, time), fields)
        elif name == "tool_decision":
            if fields.get("decision") == "reject":
                self._record_refusal(self._add_logged_call(fields, place, time), fields)
        elif name == "tool":
            self._add_tool_span(entry, place, time)
        elif name == "feedback_survey":
            if feedback := _SURVEY_ANSWERS.get(as_text(fields.get("response"))):
                self.add_feedback(feedback, place, time)
        else:
            return False
        return True

    def _add_prompt(self, logged: Any, key: str, time: datetime | None) -> None:
        text, self._working = _words(logged), None
        if text is None:
            self.add("user", key, time)
        elif is_slash_command(text):
            self.add("system", key, time, logged_command(text))
        else:
            self.add_prompt(Message("user", text, time=time), key)

    def _add_reply(self, fields: Record, place: str, time: datetime | None) -> None:
        usage = usage_excluding_cache(*map(fields.get, _TOKENS))
        if _has_failed(fields) and not any(usage):
            return
        source = as_text(fields.get("query_source"))
        side = None if source.startswith(_MAIN_SOURCES) else source or None
        self.agent_id = as_name(fields.get("agent_id")) or side
        request_id = as_name(first(fields, "request_id", "client_request_id"))
        key = stable_id("request", request_id) if request_id else place
        if key not in self._replies:
            self._replies[key] = self.add("assistant", key, time)
        reply = self._replies[key]
        reply.model_raw = as_name(first(fields, "model", "gen_ai.request.model"))
        reply.text = reply.text or _words(first(fields, "response", "response.model_output"))
        if any(usage):
            record_usage(reply, usage)
            reply.duration_ms = tokens(fields.get("duration_ms"))
        self._models[self.agent_id] = reply.model_raw
        if side is None or side.startswith("agent"):
            self._working = self.agent_id

    def _add_logged_call(self, fields: Record, place: str, time: datetime | None) -> Event:
        # A call's log record names no subagent, so it goes with the reply before it.
        if fields.get("tool_name") in _DELEGATING_TOOLS:
            self._working = None
        self.agent_id = self._working
        parameters = as_object(decoded(fields.get("tool_parameters")))
        arguments = parameters.get("full_command") or decoded(fields.get("tool_input"))
        return self._add_call(fields, arguments or parameters or None, place, time)

    def _add_call(self, fields: Record, arguments: Any, place: str, time: datetime | None) -> Event:
        call_id = as_name(fields.get("tool_use_id"))
        call = Call(None, as_name(fields.get("tool_name")), arguments)
        event = self.add_call(call, stable_id("call", call_id) if call_id else place, time)
        event.model_raw = self._models.get(self.agent_id)
        return event

    def _add_tool_span(self, entry: Entry, place: str, time: datetime | None) -> None:
        fields, span_id = entry.attributes, entry.ids[1] if entry.ids else None
        self.agent_id = as_name(fields.get("agent_id"))
        path = fields.get("file_path")
        arguments = fields.get("full_command") or ({"file_path": path} if path else None)
        call = self._add_call(fields, arguments, place, time)
        decision = self._steps.get((span_id, f"{_PREFIX}tool.blocked_on_user"), {})
        if decision.get("decision") == "reject":
            self._record_refusal(call, decision)
        elif run := self._steps.get((span_id, f"{_PREFIX}tool.execution")):
            outputs = (event.attributes for event in entry.events if event.name == "tool.output")
            self._record_run(call, run, first(next(outputs, None), "output", "content"))

    def _record_run(self, call: Event, fields: Record, output: Any = None) -> None:
        result = Result(None, as_name(output or fields.get("error")), is_error=_has_failed(fields))
        # Claude Code logs no exit code on success.
        result.exit_code = None if result.is_error else 0
        result.duration_ms = tokens(fields.get("duration_ms"))
        record_result(call, result)

    def _record_refusal(self, call: Event, fields: Record) -> None:
        call.tool_status, self.agent_id = "not_run", None
        if feedback := _REFUSALS.get(as_text(fields.get("source"))):
            self.add_feedback(feedback, call.event_id, call.timestamp)


def _words(value: Any) -> str | None:
    return None if value == _REDACTED else as_name(value)


def _has_failed(fields: Record) -> bool:
    return fields.get("success") in (False, "false")
