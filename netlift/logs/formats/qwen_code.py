"""Qwen Code's chats, which hold Gemini's messages in Claude Code's envelope."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from netlift.logs.event import Event, LogFormat
from netlift.logs.formats.claude_code_text import logged_command
from netlift.logs.formats.common.conversation import Conversation
from netlift.logs.formats.common.messages import Message, read_message
from netlift.logs.formats.common.usage import Usage, read_usage, tokens
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_name, as_object, as_text, at, is_random_id
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time

_NAME = "qwen-code"
_TYPED_SUBTYPES = (None, "mid_turn_user_message")
_TELEMETRY_TOKENS = {
    "promptTokenCount": "input_token_count",
    "candidatesTokenCount": "output_token_count",
    "cachedContentTokenCount": "cached_content_token_count",
    "thoughtsTokenCount": "thoughts_token_count",
    "totalTokenCount": "total_token_count",
}
_CANCELLED = "[Operation Cancelled]"
_REFUSED = "User did not allow tool call"
_STOPPED = ("Command was cancelled", "User cancelled")
_TIMED_OUT = "Command timed out"


def _detect(record: Record) -> bool:
    has_payload = "systemPayload" in record or isinstance(at(record, "message", "parts"), list)
    return has_payload and "sessionId" in record and "parentUuid" in record


class _Chat(Conversation):
    def __init__(self) -> None:
        super().__init__(_NAME)
        self.project: str | None = None
        self._seen: set[str] = set()
        # API calls that the telemetry reports and that no reply has yet claimed, by their keys.
        self._unclaimed: dict[str, Message] = {}
        # The session that each event was copied from, in a fork.
        self._origins: dict[str, str] = {}
        # Whether the next prompt is the body of a slash command.
        self._is_expanding = False

    def add_row(self, row: Record) -> None:
        content = stable_id(*map(row.get, ("uuid", "timestamp", "message")))
        if content in self._seen:
            return
        # A message may be written in several rows with one id.
        own_id = as_text(row.get("uuid"))
        key = own_id if is_random_id(own_id) and own_id not in self._seen else content
        self._seen |= {own_id, content}
        start, time = len(self.events), parse_time(row.get("timestamp"))
        self.project = self.project or as_name(row.get("cwd"))
        self.agent_id = as_name(row.get("agentId")) if row.get("isSidechain") else None
        message = read_message(as_object(row.get("message")), "user") or Message("user")
        message.time = time
        if row["type"] == "system":
            self._add_system(row, key, time)
        elif row["type"] == "tool_result":
            self._add_results(row, message, key)
        elif row["type"] == "assistant":
            self._add_assistant(row, message, key)
        else:
            self._add_user(row, message, key)
        if origin := as_name(at(row, "forkedFrom", "sessionId")):
            self._origins |= {event.event_id: origin for event in self.events[start:]}

    def _add_user(self, row: Record, message: Message, key: str) -> None:
        self._add_side_calls()
        is_person = row.get("provenance") in (None, "real_user")
        is_typed = is_person and row.get("subtype") in _TYPED_SUBTYPES
        if is_typed:
            # The message itself may hold the files that it mentions, or a hook's context.
            message.text = as_name(at(row, "systemPayload", "displayText")) or message.text
        self.add_prompt(message, key, may_be_typed=is_typed and not self._is_expanding)
        self._is_expanding = False

    def _add_assistant(self, row: Record, message: Message, key: str) -> None:
        message.model, self._is_expanding = as_name(row.get("model")), False
        # A subagent's tokens are taken from its parent's telemetry, which names the model too.
        message.usage = Usage() if self.agent_id else read_usage(row.get("usageMetadata"))
        for call_key, call in reversed(self._unclaimed.items()):
            if call.usage.input == message.usage.input:
                message.duration_ms = self._unclaimed.pop(call_key).duration_ms
                break
        self._add_side_calls()
        # The row's id names an `assistant` event, even where the reply is only a call.
        self.add_reply(replace(message, calls=[]), key)
        self.add_reply(replace(message, text="", usage=Usage(), duration_ms=None), key)

    def _add_results(self, row: Record, message: Message, key: str) -> None:
        for result in message.results:
            text = as_text(result.text)
            is_cancelled = at(row, "toolCallResult", "status") == "cancelled"
            is_stopped = any(phrase in text[:80] for phrase in _STOPPED)
            if text.startswith(_CANCELLED) and _REFUSED in text[:80]:
                result.refusal = ""
            elif is_stopped and (is_cancelled or text.startswith((_CANCELLED, *_STOPPED))):
                result.status = "interrupted"
            elif is_cancelled or text.startswith(_CANCELLED):
                result.status = "not_run"
            elif text.startswith(_TIMED_OUT):
                result.status = "timeout"
            self.add_result(result)
            if result.status == "interrupted":
                self.add_feedback("interrupt", key, message.time)

    def _add_system(self, row: Record, key: str, time: datetime | None) -> None:
        payload = as_object(row.get("systemPayload"))
        report = as_object(payload.get("uiEvent"))
        if as_text(report.get("event.name")).endswith(".api_response"):
            counts = {name: report.get(logged) for name, logged in _TELEMETRY_TOKENS.items()}
            call = Message("system", time=time, usage=read_usage(counts))
            call.model = as_name(report.get("model"))
            call.duration_ms = tokens(report.get("duration_ms"))
            if subagent := as_name(report.get("subagent_id") or report.get("subagent_name")):
                self.add_side_call(subagent, call, key)
            else:
                self._unclaimed[key] = call
        elif row.get("subtype") == "chat_compression":
            self._add_side_calls()
        elif row.get("subtype") == "slash_command" and payload.get("phase") == "invocation":
            self.add("system", key, time, logged_command(as_text(payload.get("rawCommand"))))
            self._is_expanding = payload.get("sentToModel") is True

    def _add_side_calls(self) -> None:
        for key, call in self._unclaimed.items():
            self.add_side_call("background", call, key)
        self._unclaimed = {}

    def complete(self, session_id: str) -> list[Event]:
        self.mark_copies(None)
        for event in self.finish(session_id, project=self.project):
            if origin := self._origins.get(event.event_id):
                event.session_id, event.is_replayed = origin, True
        return self.events


def _read(log: LogInput) -> Iterator[Event]:
    chats: dict[str, _Chat] = {}
    for row in log.records():
        if row.get("type") not in ("user", "assistant", "tool_result", "system"):
            log.skip_unknown(row.get("type"))
            continue
        with log.rejecting_on_error():
            chats.setdefault(as_name(row.get("sessionId")) or "", _Chat()).add_row(row)
    for session_id, chat in chats.items():
        yield from chat.complete(session_id)


FORMAT = LogFormat(_NAME, _detect, _read)
