"""Codex CLI rollouts: response items and interface events, which often repeat each other."""

from typing import Any

from netlift.logs.event import Event, LogFormat, withdrawal
from netlift.logs.formats.codex_output import Result, exited, read_result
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
from netlift.logs.formats.codex_scripts import Script
from netlift.logs.ids import Occurrences, stable_id
from netlift.logs.json_text import from_json, to_json
from netlift.logs.json_values import as_name, at
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import count, parse_time, shell_command, text_of

_NAME = "codex"
_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg")
_SHELL_TOOLS = ("shell", "shell_command", "exec_command", "local_shell", "container.exec")
_POLL_TOOL = "write_stdin"
_ENDED = ("command", "source", "exit_code", "aggregated_output", "status")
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
# Shorter ids are counters, which other sessions use too.
_UNIQUE_ID_LENGTH = 20


def _detect(record: Record) -> bool:
    if isinstance(record.get("payload"), dict):
        return record.get("type") in _ENVELOPES
    is_legacy_header = "id" in record and "timestamp" in record and "instructions" in record
    return (is_legacy_header and len(record) <= 6) or record.get("record_type") == "state"


class _Rollout:
    def __init__(self, log: LogInput, meta: Item, rows: list[Row]) -> None:
        self.events: list[Event] = []
        self._log = log
        self._meta = meta
        self._has_prompt_events = any(
            row.payload and prompt_event(row.payload) is not None for row in rows
        )
        self._has_scripts = False
        # Scripts that have not ended, by the id of the call that will answer or by their cell.
        self._scripts: dict[str | None, Script] = {}
        # Commands known only from a script's text, whose end Codex may yet log.
        self._unfinished: dict[str | None, Event] = {}
        self._imported: list[int] = []
        self._occurrences = Occurrences()
        self._calls: dict[str | None, Event] = {}
        self._answered: set[str | None] = set()
        self._polls: dict[str | None, str] = {}
        self._running: dict[str, Event] = {}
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
            self._add_call(item)
        elif item.type in _OUTPUTS:
            self._add_output(item)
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
            self._emit_from_model("assistant", "usage")
            self._first_of_call = None

    def _emit(self, role: str, content: object, unique_id: str | None = None) -> Event:
        event_id = unique_id or self._occurrences.numbered_id(self._scope, role, content)
        event = Event(role, self._session_id, event_id, parse_time(self._time))
        event.harness, event.agent_id, event.attributes = _NAME, self._agent_id, self._attributes
        event.is_portable, event.is_replayed = bool(self._scope), self._is_replayed
        if isinstance(self._meta.cwd, str):
            event.project = self._meta.cwd
        if self._scope.startswith(_IMPORTED_TURN):
            # Another agent did this. Its own log names the model and the true times.
            self._imported.append(len(self.events))
        self.events.append(event)
        return event

    def _emit_from_model(self, role: str, content: object, unique_id: str | None = None) -> Event:
        event = self._emit(role, content, unique_id)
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
            self._add_execution(
                {name: getattr(item, name) for name in _ENDED} | {"id": item.call_id}
            )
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
            self._add_stop("interrupt")
        elif isinstance(item.item, dict) and item.item.get("type") == "CommandExecution":
            self._add_execution(item.item)
        else:
            self._pass_over(row)

    def _add_execution(self, done: Record) -> None:
        call_id = str(done.get("id"))
        is_models = done.get("source") not in ("user_shell", "unified_exec_interaction")
        if is_models and self._has_scripts and call_id not in self._calls:
            # A script of the `exec` tool ran it, and no response item shows the command.
            self._add_call(Item(name="exec_command", call_id=call_id, input=done))
            for script in self._scripts.values():
                script.is_itemized = True
            if earlier := self._unfinished.pop(shell_command(done), None):
                self.events.append(withdrawal(earlier))
        output = text_of(done.get("aggregated_output"))
        self._add_exit(call_id, done.get("exit_code"), output, done.get("status"))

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
            event = self._emit("system", ("usage", record.response_id))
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
            self._emit_from_model("assistant", text).text = text
        elif item.role != "user" or text.lstrip().startswith(_INJECTED):
            self._emit("system", text).text = text
            if text.startswith("<turn_aborted>"):
                self._add_stop("interrupt")
        elif not self._has_prompt_events:
            self._add_prompt(text)

    def _add_prompt(self, text: str) -> None:
        self._flush_usage()
        self._first_of_call, self._has_just_stopped, self._unfinished = None, False, {}
        _, is_wrapped, typed = text.partition(_TYPED_PART)
        text = (typed if is_wrapped else text).strip()
        is_typed = self._agent_id is None and not text.startswith(_INJECTED)
        self._emit("user" if is_typed else "system", text).text = text

    def _add_stop(self, feedback: str) -> None:
        # Rejecting a call can abort the turn too; that is one act.
        if feedback == "reject" or not (self._has_just_stopped or self._agent_id):
            self._emit("feedback", feedback).feedback = feedback
        self._has_just_stopped = True

    def _add_call(self, item: Item) -> None:
        call_id = item.call_id or (item.id if isinstance(item.id, str) else None)
        unique_id = call_id if call_id and len(call_id) >= _UNIQUE_ID_LENGTH else None
        name = item.name or str(item.type).removesuffix("_call")
        arguments = item.arguments or item.input or item.action
        is_shell = name in _SHELL_TOOLS
        self._has_scripts |= name == "exec"
        if is_shell:
            parsed = from_json(arguments) if isinstance(arguments, str) else None
            tool_input = shell_command(parsed if isinstance(parsed, dict) else arguments)
        else:
            is_text = arguments is None or isinstance(arguments, str)
            tool_input = arguments if is_text else to_json(arguments)
        earlier = self._calls.get(call_id) if call_id else None
        is_rewritten = earlier and earlier.tool_input == tool_input and earlier.stdout is None
        if earlier and (unique_id or is_rewritten):
            return
        call = self._emit_from_model("tool", (call_id, name, tool_input), unique_id)
        call.tool_name, call.tool_input, call.is_shell = name, tool_input, is_shell
        call.tool_status = "ok" if item.type == "web_search_call" else "pending"
        self._calls[call_id] = call
        self._answered.discard(call_id)
        if name == _POLL_TOOL and isinstance(polled := from_json(tool_input or ""), dict):
            self._polls[call_id] = str(polled.get("session_id"))
        elif name == "exec":
            self._scripts[call_id] = Script(call)
        elif name == "wait":
            cell = as_name(at(from_json(tool_input or ""), "cell_id"))
            if script := self._scripts.pop(f"cell {cell}", None):
                self._scripts[call_id] = script

    def _add_output(self, item: Item) -> None:
        call = self._calls.get(item.call_id) if item.call_id else None
        if call is None or item.call_id in self._answered:
            return
        self._answered.add(item.call_id)
        output = item.output.get("content") if isinstance(item.output, dict) else item.output
        runs_commands = call.is_shell or call.tool_name in (_POLL_TOOL, "apply_patch")
        result = read_result(text_of(output), runs_commands=runs_commands)
        if result.is_rejected:
            self._add_stop("reject")
        if call.tool_name == _POLL_TOOL:
            self._add_poll(call, self._running.get(self._polls.get(item.call_id, "")), result)
        elif call.exit_code is None or result.status in ("timeout", "not_run", "interrupted"):
            _record_result(call, result)
            if result.process:
                self._running[result.process] = call
        if script := self._scripts.pop(item.call_id, None):
            if cell := script.add_output(output):
                self._scripts[f"cell {cell}"] = script
            elif script.ending:
                self._end_script(script)

    def _end_script(self, script: Script) -> None:
        if script.ending == "failed":
            script.call.tool_status = "error"
        for number, (nested, result) in enumerate([] if script.is_itemized else script.commands()):
            if nested.is_poll:
                _credit_poll(self._running.get(nested.target or ""), result)
            elif nested.target is None:
                self._log.skip_unknown("exec/computed_command")
            else:
                call = self._emit("tool", None, stable_id(script.call.event_id, number))
                call.model_raw, call.is_shell = script.call.model_raw, True
                call.tool_name, call.tool_input = nested.tool, nested.target
                _record_result(call, result)
                if result.process:
                    self._running[result.process] = call
                if result.exit_code is None:
                    self._unfinished[nested.target] = call

    def _add_poll(self, poll: Event, polled: Event | None, result: Result) -> None:
        has_answer = result.exit_code is not None or result.process is not None
        poll.tool_status, poll.stdout = "ok" if has_answer else result.status, result.output
        _credit_poll(polled, result)

    def _add_exit(
        self, call_id: str | None, exit_code: object, output: str | None, status: object
    ) -> None:
        call = self._calls.get(call_id) if call_id else None
        if call is None or not call.is_shell or call.exit_code is not None:
            return
        if status == "declined":
            call.tool_status = "not_run"
        elif isinstance(exit_code, int):
            _record_result(call, exited(output or call.stdout or "", exit_code))


def _credit_poll(polled: Event | None, result: Result) -> None:
    """Gives the output and exit that a poll reports to the call that began the command."""
    has_answer = result.exit_code is not None or result.process is not None
    if polled and has_answer and polled.exit_code is None:
        output = (polled.stdout or "") + result.output
        _record_result(polled, result._replace(output=output, duration_ms=None))


def _record_result(call: Event, result: Result) -> None:
    call.tool_status, call.stdout = result.status, result.output
    call.duration_ms = result.duration_ms
    call.exit_code = result.exit_code if call.is_shell else None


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
