"""GitHub Copilot CLI's `events.jsonl`."""

import re
from collections.abc import Iterator
from datetime import datetime

from netlift.logs.event import Event, LogFormat
from netlift.logs.formats.common.conversation import Conversation
from netlift.logs.formats.common.messages import Call, Message
from netlift.logs.formats.common.results import Result, record_result
from netlift.logs.formats.common.usage import Usage, read_usage, tokens
from netlift.logs.formats.copilot_usage import Spending
from netlift.logs.ids import stable_id
from netlift.logs.json_values import (
    as_name,
    as_object,
    as_text,
    at,
    decoded,
    first,
    is_random_id,
    objects,
)
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time

_NAME = "copilot-cli"
_CONVERSATION = ("session.start", "user.message", "assistant.message")
# The field in which each of these names the model that will answer.
_MODEL_CHOICES = {
    "session.start": "selectedModel",
    "session.resume": "selectedModel",
    "session.model_change": "newModel",
    "session.auto_mode_resolved": "chosenModel",
}
_BOOKKEEPING = (
    *("session.", "assistant.turn_", "assistant.reasoning", "tool.execution_start", "hook."),
    *("tool.user_requested", "tool_search.", "skill.", "subagent.", "system."),
    *("permission.requested", "external_tool."),
)
_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_EXIT = re.compile(
    r"<(?:shellId: (\S+) completed|(?:command with id: (\S+) )?exited) with exit code "
    r"(-?\d{1,10})>\s*\Z"
)
_RUNNING = re.compile(r"<command (?:with (?:shellId|id): (\S+) is still running|started in)")
_EDGE = 600


def _detect(record: Record) -> bool:
    has_envelope = "parentId" in record or at(record, "data", "producer") is not None
    return has_envelope and record.get("type") in _CONVERSATION and "data" in record


class _Session(Conversation):
    def __init__(self, start: Record) -> None:
        super().__init__(_NAME)
        self.start = start
        self._model: str | None = None
        self._spending = Spending()
        self._seen: set[str] = set()
        self._running: dict[str | None, Event] = {}
        self._refusals: dict[str | None, str] = {}

    def add_row(self, row: Record, data: Record) -> bool:
        """Adds an event of the log. False if it is of no known type."""
        kind, time = as_text(row.get("type")), parse_time(row.get("timestamp"))
        own_id = as_name(row.get("id"))
        key = own_id if own_id and is_random_id(own_id) else stable_id(self.start, row)
        if key in self._seen:
            return True
        self._seen.add(key)
        self.agent_id = as_name(row.get("agentId") or data.get("parentToolCallId"))
        if kind == "user.message":
            self._add_user(data, key, time)
        elif kind == "assistant.message":
            self._add_assistant(data, key, time)
        elif kind == "tool.execution_complete":
            self._add_completion(data)
        elif kind == "permission.completed":
            self._note_permission(data)
        elif kind == "abort":
            if data.get("reason") != "autopilot_credit_limit":
                self.add_feedback("interrupt", key, time)
        elif kind == "session.compaction_complete":
            used = as_object(data.get("compactionTokensUsed"))
            model = as_name(used.get("model")) or self._model
            call = Message("system", time=time, model=model, usage=read_usage(used))
            self.add_side_call("compaction", call, key)
        elif kind == "session.shutdown":
            self._add_totals(data, key, time)
        elif kind in _MODEL_CHOICES:
            if model := as_name(data.get(_MODEL_CHOICES[kind])):
                self._model = None if model == "auto" else model
        else:
            return bool(row.get("ephemeral")) or kind.startswith(_BOOKKEEPING)
        return True

    def _add_user(self, data: Record, key: str, time: datetime | None) -> None:
        prompt = Message("user", as_text(data.get("content")), time=time)
        prompt.has_media = bool(data.get("attachments"))
        # Skills, schedules and other agents name themselves as the source.
        is_typed = data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")
        self.add_prompt(prompt, key, may_be_typed=is_typed)

    def _add_assistant(self, data: Record, key: str, time: datetime | None) -> None:
        reply = Message("assistant", as_text(data.get("content")), time=time)
        reply.model = as_name(data.get("model")) or (None if self.agent_id else self._model)
        reply.usage = Usage(output=tokens(data.get("outputTokens")))
        for call in objects(data.get("toolRequests")):
            call_id, name = as_name(call.get("toolCallId")), as_name(call.get("name"))
            reply.calls.append(Call(call_id, name, decoded(call.get("arguments"))))
        start = len(self.events)
        self.add_reply(reply, key)
        self._spending.replies += self.events[start : start + 1]

    def _note_permission(self, data: Record) -> None:
        if at(data, "result", "kind") == "denied-interactively-by-user":
            words = as_text(at(data, "result", "feedback"))
            self._refusals[as_name(data.get("toolCallId"))] = words

    def _add_completion(self, data: Record) -> None:
        call_id, code = as_name(data.get("toolCallId")), at(data, "error", "code")
        if call_id not in self.calls:
            return
        text = as_text(at(data, "result", "content") or at(data, "error", "message"))
        result = Result(call_id, text, is_error=data.get("success") is False)
        result.refusal = self._refusals.get(call_id, "" if code == "rejected" else None)
        result.status = "not_run" if code == "denied" else None
        call = self.calls[call_id or ""]
        call.model_raw = call.model_raw or as_name(data.get("model"))
        if ended := _EXIT.search(text[-_EDGE:]):
            result.exit_code = int(ended[3])
            # A poll reports on the command that was still running.
            if call.tool_name in _POLLS and (run := self._running.pop(ended[1] or ended[2], None)):
                record_result(run, Result(None, text, exit_code=result.exit_code))
        elif call.is_shell and (running := _RUNNING.search(text[-_EDGE:])):
            result.status, self._running[running[1]] = "pending", call
        # The person answers for a subagent's call too.
        self.agent_id = None
        self.record(call, result)

    def _add_totals(self, data: Record, key: str, time: datetime | None) -> None:
        metrics = as_object(data.get("modelMetrics"))
        # Early versions name the model nowhere else.
        for event in self._spending.replies if len(metrics) == 1 else ():
            event.model_raw = event.model_raw or next(iter(metrics))
        totals = {model: read_usage(at(used, "usage")) for model, used in metrics.items()}
        for model, usage in self._spending.settle(totals).items():
            call = Message("system", time=time, model=model, usage=usage)
            self.add_side_call("background", call, stable_id(key, model))

    def complete(self) -> list[Event]:
        self.mark_copies(None)
        folder = as_name(first(self.start.get("context"), "cwd", "gitRoot"))
        return self.finish(as_name(self.start.get("sessionId")) or "", project=folder)


def _read(log: LogInput) -> Iterator[Event]:
    session = _Session({})
    for row in log.records():
        with log.rejecting_on_error():
            data = as_object(row.get("data"))
            is_start = row.get("type") == "session.start"
            if is_start and data.get("sessionId") != session.start.get("sessionId"):
                yield from session.complete()
                session = _Session(data)
            if not session.add_row(row, data):
                log.skip_unknown(row.get("type"))
    yield from session.complete()


FORMAT = LogFormat(_NAME, _detect, _read)
