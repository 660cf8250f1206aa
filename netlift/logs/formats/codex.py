"""Codex CLI rollouts: response items and interface events, which often repeat each other."""

from typing import Any

from netlift.logs.event import Event, LogFormat, withdrawal
from netlift.logs.formats.codex_calls import Calls
from netlift.logs.formats.codex_rows import (
    Item,
    Row,
    Usage,
    copied_rows,
    is_subagent,
    parent_of_subagent,
    prompt_event,
    thread_of,
    unknown_type,
)
from netlift.logs.ids import Occurrences
from netlift.logs.json_text import to_json
from netlift.logs.json_values import as_commit, as_name, at
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import count, parse_time, text_of

_NAME = "codex"
_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg")
_CALLS = frozenset(
    {"function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call"}
)
_OUTPUTS = frozenset(
    {"function_call_output", "custom_tool_call_output", "local_shell_call_output"}
    | {"tool_search_output"}
)
# Ids depend on these and on _TYPED_PART, so further markers belong in common/speakers.py.
_INJECTED = (
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>"),
    *("<subagent_notification>", "<skill>", "<user_shell_command>", "<user_action>"),
    *("<hook_prompt", "<goal_context>", "<codex_internal_context", "<recommended_plugins>"),
    "Warning: apply_patch was requested via",
    "Another language model started to solve this problem",
)
_IMPORTED_TURN = "external-import-turn-"
_TYPED_PART = "## My request for Codex:"


def _detect(record: Record) -> bool:
    if isinstance(record.get("payload"), dict):
        return record.get("type") in _ENVELOPES
    is_legacy_header = "id" in record and "timestamp" in record and "instructions" in record
    return (is_legacy_header and len(record) <= 6) or record.get("record_type") == "state"


class _Rollout:
    def __init__(self, log: LogInput, meta: Item, rows: list[Row]) -> None:
        self.events: list[Event] = []
        self._log = log
        self._calls = Calls(log, self)
        self._meta = meta
        self._has_prompt_events = any(
            row.payload and prompt_event(row.payload) is not None for row in rows
        )
        self._imported: list[int] = []
        self._occurrences = Occurrences()
        self._time: Any = None
        self._model: str | None = None
        self._chosen_model: str | None = None
        self._attributes: str | None = None
        self._total: Usage | None = None
        self._first_of_call: Event | None = None
        self._unclaimed_usage: Usage | None = None
        # The latest usage record, until a `token_count` repeats it; and the reverse.
        self._uncounted: Item | None = None
        self._unrecorded: Usage | None = None
        self._has_just_stopped = False
        self.begin_own_work()

    def begin_own_work(self) -> None:
        own_id = str(self._meta.id or "")
        if is_subagent(self._meta):
            self._enter(parent_of_subagent(self._meta) or own_id, own_id, is_replayed=False)
        else:
            self._enter(thread_of(self._meta), None, is_replayed=False)
            self._scope = own_id

    def begin_history(self, parent_id: str) -> None:
        self._enter(parent_id, None, is_replayed=True)

    def _enter(self, session_id: str, agent_id: str | None, *, is_replayed: bool) -> None:
        self._flush_usage()
        self._session_id, self._agent_id, self._is_replayed = session_id, agent_id, is_replayed
        # Ids come from the turn or else the thread, since a fork changes every time.
        self._scope = agent_id or session_id
        self._first_of_call = None

    def add(self, row: Row) -> None:
        self._time = row.timestamp
        item = row.payload or row
        if row.type == "event_msg":
            self._add_interface_event(row, item)
        elif row.type == "turn_context":
            self._flush_usage()
            self._scope = item.turn_id or self._scope
            self._model = self._chosen_model = item.model or self._model
            if isinstance(item.effort, str):
                self._attributes = to_json({"effort": item.effort})
        elif row.type == "session_meta":
            if self._is_replayed and item.id and item.id != self._meta.id:
                self.begin_history(str(item.id))
        elif row.type == "token_usage_record":
            self._add_usage_record(item)
        elif row.type == "compacted":
            self._add_compaction(item)
        elif item.type == "message":
            self._add_message(item)
        elif item.type in _CALLS:
            self._calls.add_call(item)
        elif item.type in _OUTPUTS:
            self._calls.add_output(item)
        else:
            self._pass_over(row)

    def finish(self) -> list[Event]:
        # The count that is still to come will go to the same event.
        if self._uncounted and self._first_of_call:
            self._flush_usage_record()
        for index in self._imported:
            copy = self.events[index]
            self.events[index] = withdrawal(copy)
            self.events[index].timestamp = copy.timestamp
        return self.events

    def _pass_over(self, row: Row) -> None:
        if unknown := unknown_type(row):
            self._log.skip_unknown(unknown)

    def _flush_usage(self) -> None:
        """Emits the tokens of an API call that left no message and called no tool."""
        if self.events and self._unclaimed_usage:
            self.emit_from_model("assistant", "usage")
            self._first_of_call = None

    def emit(self, role: str, content: object, unique_id: str | None = None) -> Event:
        event_id = unique_id or self._occurrences.numbered_id(self._scope, role, content)
        event = Event(role, self._session_id, event_id, parse_time(self._time))
        event.harness, event.agent_id, event.attributes = _NAME, self._agent_id, self._attributes
        event.is_portable, event.is_replayed = bool(self._scope), self._is_replayed
        if isinstance(self._meta.cwd, str):
            event.project = self._meta.cwd
        if role == "user" and not self._is_replayed:
            event.git_branch = as_name(at(self._meta.git, "branch"))
            event.git_commit = as_commit(at(self._meta.git, "commit_hash"))
        if self._scope.startswith(_IMPORTED_TURN):
            # Another agent did this. Its own log names the model and the true times.
            self._imported.append(len(self.events))
        self.events.append(event)
        return event

    def emit_from_model(self, role: str, content: object, unique_id: str | None = None) -> Event:
        event = self.emit(role, content, unique_id)
        event.model_raw = self._model
        self._first_of_call = self._first_of_call or event
        self._has_just_stopped = False
        if self._unclaimed_usage:
            _record_usage(event, self._unclaimed_usage)
            self._unclaimed_usage = None
        return event

    def _add_interface_event(self, row: Row, item: Item) -> None:
        if item.type == "token_count":
            self._add_usage(item)
        elif (prompt := prompt_event(item)) is not None:
            self._add_prompt(prompt)
        elif item.type == "exec_command_end":
            self._calls.add_end(item)
        elif item.type in ("task_started", "turn_started", "task_complete", "turn_complete"):
            self._flush_usage_record()
            self._flush_usage()
            self._scope = item.turn_id or self._scope
            self._model = self._chosen_model or self._model
        elif item.type == "thread_settings_applied":
            # A model that is chosen during a turn serves the next one.
            self._chosen_model = as_name(at(item.thread_settings, "model")) or self._chosen_model
            self._model = self._model or self._chosen_model
        elif item.type == "turn_aborted" and item.reason in ("interrupted", None):
            self._flush_usage_record()
            self.add_stop("interrupt")
        elif isinstance(item.item, dict) and item.item.get("type") == "CommandExecution":
            self._calls.add_execution(item.item)
        else:
            self._pass_over(row)

    def _add_usage(self, item: Item) -> None:
        if item.info is None or item.info.last_token_usage is None:
            return
        total = item.info.total_token_usage or item.info.last_token_usage
        if total == self._total:
            return
        # A page or a fork may open by restating the last count of the file that it continues.
        is_restated = self._meta.history_base and not (
            self._total or self._first_of_call or self._uncounted
        )
        self._total = total
        if is_restated:
            return
        is_recorded = self._uncounted and self._uncounted.usage == item.info.last_token_usage
        self._unrecorded = None if is_recorded else item.info.last_token_usage
        self._uncounted = None if is_recorded else self._uncounted
        self._flush_usage()
        # Older versions write the count before the items that it pays for, newer ones after.
        if self._first_of_call and self._first_of_call.input_tokens is None:
            _record_usage(self._first_of_call, item.info.last_token_usage)
        else:
            self._unclaimed_usage = item.info.last_token_usage
        self._first_of_call = None

    def _add_usage_record(self, item: Item) -> None:
        self._flush_usage_record()
        self._model = self._model or item.model
        if item.usage and item.usage != self._unrecorded:
            self._uncounted = item
        self._unrecorded = None

    def _flush_usage_record(self) -> None:
        """Emits the tokens of a call that got no `token_count`, such as one for compaction."""
        record, self._uncounted = self._uncounted, None
        if record is None or record.usage is None:
            return
        event, self._first_of_call = self._first_of_call, None
        if event is None or event.input_tokens is not None:
            event = self.emit("system", ("usage", record.response_id))
            event.model_raw = record.model or self._model
        _record_usage(event, record.usage)

    def _add_compaction(self, item: Item) -> None:
        # A summary that was made locally is logged like a reply, just before.
        for last in self.events[-1:]:
            if last.role == "assistant" and last.text and text_of(item.message).endswith(last.text):
                last.role = "system"
        self._flush_usage_record()

    def _add_message(self, item: Item) -> None:
        text = text_of(item.content)
        if item.role == "assistant":
            self.emit_from_model("assistant", text).text = text
        elif item.role != "user" or text.lstrip().startswith(_INJECTED):
            self.emit("system", text).text = text
            if text.startswith("<turn_aborted>"):
                self.add_stop("interrupt")
        elif not self._has_prompt_events:
            self._add_prompt(text)

    def _add_prompt(self, text: str) -> None:
        self._flush_usage()
        self._first_of_call, self._has_just_stopped = None, False
        self._calls.begin_turn()
        _, is_wrapped, typed = text.partition(_TYPED_PART)
        text = (typed if is_wrapped else text).strip()
        is_typed = self._agent_id is None and not text.startswith(_INJECTED)
        self.emit("user" if is_typed else "system", text).text = text

    def add_stop(self, feedback: str) -> None:
        # Rejecting a call can abort the turn too; that is one act.
        if feedback == "reject" or not (self._has_just_stopped or self._agent_id):
            self.emit("feedback", feedback).feedback = feedback
        self._has_just_stopped = True


def _record_usage(event: Event, usage: Usage) -> None:
    event.input_tokens = count(usage.input_tokens)
    event.cached_tokens = count(usage.cached_input_tokens)
    event.cache_write_tokens = count(usage.cache_write_input_tokens)
    event.output_tokens = count(usage.output_tokens)


def _read(log: LogInput) -> list[Event]:
    rows = []
    for row in log.records(Row):
        if row.type in _ENVELOPES and row.payload is None:
            log.reject("payload is missing")
        elif row.type or row.record_type or row.id:
            rows.append(row)
        else:
            log.reject("type is missing")
    meta = next((row.payload for row in rows if row.type == "session_meta"), None)
    is_legacy = meta is None and bool(rows) and rows[0].type is None
    meta = meta or (rows[0] if is_legacy else Item())
    copied = copied_rows(rows, meta)
    rollout = _Rollout(log, meta, rows)
    if copied:
        rollout.begin_history(meta.forked_from_id or parent_of_subagent(meta) or str(meta.id))
    for index, row in enumerate(rows):
        if copied and index == copied:
            rollout.begin_own_work()
        if is_legacy:
            row.timestamp = rows[0].timestamp
        rollout.add(row)
    return rollout.finish()


FORMAT = LogFormat(_NAME, _detect, _read)
