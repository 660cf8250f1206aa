"""A Codex rollout's tool calls, joined to results that may come later, or by several ways."""

import weakref
from typing import Protocol

from netlift.logs.event import Event, withdrawal
from netlift.logs.formats.codex_output import Result, exited, read_result
from netlift.logs.formats.codex_rows import Item
from netlift.logs.formats.codex_scripts import Script
from netlift.logs.ids import stable_id
from netlift.logs.json_text import from_json, to_json
from netlift.logs.json_values import as_name, at
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import shell_command, text_of

_SHELL_TOOLS = ("shell", "shell_command", "exec_command", "local_shell", "container.exec")
_POLL_TOOL = "write_stdin"
_ENDED = ("command", "source", "exit_code", "aggregated_output", "status")
# Shorter ids are counters, which other sessions use too.
_UNIQUE_ID_LENGTH = 20


class _Rollout(Protocol):
    events: list[Event]

    def emit(self, role: str, content: object, unique_id: str | None = None) -> Event: ...
    def emit_from_model(
        self, role: str, content: object, unique_id: str | None = None
    ) -> Event: ...
    def add_stop(self, feedback: str) -> None: ...


class Calls:
    def __init__(self, log: LogInput, rollout: _Rollout) -> None:
        self._log = log
        # A cycle would keep each file's events until the garbage collector's rare next run.
        self._rollout: _Rollout = weakref.proxy(rollout)
        self._has_scripts = False
        # Scripts that have not ended, by the id of the call that will answer or by their cell.
        self._scripts: dict[str | None, Script] = {}
        # Commands known only from a script's text, whose end Codex may yet log.
        self._unfinished: dict[str | None, Event] = {}
        self._calls: dict[str | None, Event] = {}
        self._answered: set[str | None] = set()
        self._polls: dict[str | None, str] = {}
        self._running: dict[str, Event] = {}

    def begin_turn(self) -> None:
        self._unfinished = {}

    def add_end(self, item: Item) -> None:
        """Adds an `exec_command_end`, which says what a later version's execution item does."""
        self.add_execution({name: getattr(item, name) for name in _ENDED} | {"id": item.call_id})

    def add_execution(self, done: Record) -> None:
        call_id = str(done.get("id"))
        is_models = done.get("source") not in ("user_shell", "unified_exec_interaction")
        if is_models and self._has_scripts and call_id not in self._calls:
            # A script of the `exec` tool ran it, and no response item shows the command.
            self.add_call(Item(name="exec_command", call_id=call_id, input=done))
            for script in self._scripts.values():
                script.is_itemized = True
            if earlier := self._unfinished.pop(shell_command(done), None):
                self._rollout.events.append(withdrawal(earlier))
        output = text_of(done.get("aggregated_output"))
        self._add_exit(call_id, done.get("exit_code"), output, done.get("status"))

    def add_call(self, item: Item) -> None:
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
        call = self._rollout.emit_from_model("tool", (call_id, name, tool_input), unique_id)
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

    def add_output(self, item: Item) -> None:
        call = self._calls.get(item.call_id) if item.call_id else None
        if call is None or item.call_id in self._answered:
            return
        self._answered.add(item.call_id)
        output = item.output.get("content") if isinstance(item.output, dict) else item.output
        runs_commands = call.is_shell or call.tool_name in (_POLL_TOOL, "apply_patch")
        result = read_result(text_of(output), runs_commands=runs_commands)
        if result.is_rejected:
            self._rollout.add_stop("reject")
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
                call = self._rollout.emit("tool", None, stable_id(script.call.event_id, number))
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
