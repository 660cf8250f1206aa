"""Sessions of the pi coding agent."""

from collections.abc import Iterator

from netlift.logs.event import Event, LogFormat
from netlift.logs.formats.common.conversation import Conversation, content_of
from netlift.logs.formats.common.messages import Message, read_message
from netlift.logs.formats.common.usage import Usage, tokens, usage_excluding_cache
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_name, at, first
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time

_NAME = "pi"
_SUMMARIES = ("compaction", "branch_summary", "custom_message")
_BOOKKEEPING = (
    *("session", "thinking_level_change", "context_edit"),
    *("custom", "label", "session_info"),
)


def _detect(record: Record) -> bool:
    if record.get("type") == "session":
        return "id" in record and "cwd" in record
    return record.get("type") == "message" and at(record, "message", "stopReason") is not None


class _Session(Conversation):
    def __init__(self, header: Record) -> None:
        super().__init__(_NAME)
        self.header = header
        self.model: str | None = None
        self._seen: set[str] = set()

    def add_row(self, row: Record, fields: Record) -> None:
        # A command that the person ran is neither a prompt nor a call.
        if fields.get("role") == "bashExecution":
            return
        message = read_message(fields, "system") or Message("system")
        message.time = parse_time(row.get("timestamp") or fields.get("timestamp"))
        if message.results:
            self._add_results(message, fields)
            # A tool that calls a model does not say which.
            self.add_usage(row, fields, "tool", None)
            return
        # A fork copies its parent's rows with their times. Rows had no ids before version 2.
        place = message.time or (self.header.get("id"), len(self.events))
        key = stable_id(place, fields.get("timestamp"), fields.get("model"), content_of(message))
        if key in self._seen:
            return
        self._seen.add(key)
        if message.role == "assistant":
            self._add_assistant(message, fields, key)
        else:
            self.add_prompt(message, key)

    def add_usage(self, row: Record, fields: Record, purpose: str, model: str | None) -> None:
        time = parse_time(row.get("timestamp"))
        call = Message("system", time=time, model=model, usage=_usage(fields))
        self.add_side_call(purpose, call, stable_id(row.get("id"), time, call.usage))

    def _add_assistant(self, message: Message, fields: Record, key: str) -> None:
        message.model, message.usage = as_name(fields.get("model")), _usage(fields)
        self.model = message.model or self.model
        self.add_reply(message, key)
        if fields.get("stopReason") in ("aborted", "error"):
            for _, call in self.waiting:
                call.tool_status = "not_run"
        if fields.get("stopReason") == "aborted":
            self.add_feedback("interrupt", key, message.time)

    def _add_results(self, message: Message, fields: Record) -> None:
        for result in message.results:
            call = self.add_result(result)
            # pi's shell tool makes an error of every exit but 0.
            if call and call.tool_name == "bash" and fields.get("isError") is False:
                call.exit_code, call.tool_status = 0, "ok"

    def complete(self) -> list[Event]:
        is_fork = first(self.header, "parentSession", "branchedFrom")
        self.mark_copies(parse_time(self.header.get("timestamp")) if is_fork else None)
        session_id = as_name(self.header.get("id")) or ""
        return self.finish(session_id, project=as_name(self.header.get("cwd")))


def _usage(fields: Record) -> Usage:
    names = ("input", "output", "cacheRead", "cacheWrite")
    usage = usage_excluding_cache(*(at(fields, "usage", name) for name in names))
    return usage._replace(written_1h=tokens(at(fields, "usage", "cacheWrite1h")))


def _read(log: LogInput) -> Iterator[Event]:
    session = _Session({})
    for row in log.records():
        with log.rejecting_on_error():
            if row.get("type") == "session" and row.get("id") != session.header.get("id"):
                yield from session.complete()
                session = _Session(row)
            elif row.get("type") == "message" and isinstance(row.get("message"), dict):
                session.add_row(row, row["message"])
            elif row.get("type") == "message":
                log.reject("message is missing")
            elif row.get("type") in _SUMMARIES:
                session.add_row(
                    row, {"role": "system", "content": first(row, "summary", "content")}
                )
                session.add_usage(row, row, "compaction", session.model)
            elif row.get("type") == "usage":
                session.add_usage(row, row, "background", as_name(row.get("model")))
            elif row.get("type") == "model_change":
                session.model = as_name(row.get("modelId"))
            elif row.get("type") not in _BOOKKEEPING:
                log.skip_unknown(row.get("type"))
    yield from session.complete()


FORMAT = LogFormat(_NAME, _detect, _read)
