"""The `messages.json` of Cline's SDK, which its CLI and version 4 of its extension write."""

import re
from typing import Any

from netlift.logs.event import Event, LogFormat, one_run_per_record
from netlift.logs.formats.claude_code_text import logged_command
from netlift.logs.formats.common.cline_messages import read_cline_message
from netlift.logs.formats.common.cline_text import RESULT_HEADER
from netlift.logs.formats.common.conversation import Conversation, content_of
from netlift.logs.formats.common.messages import Call, Message, read_message
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import read_usage
from netlift.logs.ids import Occurrences
from netlift.logs.json_values import as_name, as_text, at, decoded, first, objects
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time, shell_command

_SHELL = "run_commands"
_TYPED = re.compile(r'<user_(input|command)(?: slash="([^"]*)")?[^>]{0,200}>')
_EXIT_CODE = re.compile(r"\[?Command exited with code (-?\d{1,10})")
_DENIED = re.compile(r'(?:\{"error":")?Tool \\?"\w+\\?" was denied by user')
_CLASSIC = ("<task>", "<environment_details>", "[TASK RESUMPTION]")


def _detect(record: Record) -> bool:
    is_agent = record.get("agent") in ("lead", "subagent", "teammate")
    return is_agent and "sessionId" in record and isinstance(record.get("messages"), list)


def _session_events(log: LogInput, record: Record) -> list[Event]:
    own_id = as_name(record.get("sessionId")) or ""
    is_lead = record.get("agent") == "lead"
    session = Conversation("cline", None if is_lead else own_id)
    ids = Occurrences()
    for item in log.nested_records(record.get("messages")):
        message = _message(item)
        if message is None:
            log.skip_unknown(item.get("role"))
            continue
        message.time = parse_time(item.get("ts"))
        key = ids.numbered_id(session.agent_id, message.time, content_of(message))
        if message.role == "assistant":
            message.model = as_name(at(item, "modelInfo", "id"))
            message.usage = read_usage(item.get("metrics"))
            message.calls = [single for call in message.calls for single in _commands(call)]
            session.add_reply(message, key)
            _mark_shell_calls(session)
        else:
            _add_results(session, message)
            _add_prompt(session, item, message, key)
    # A subagent's id is its parent's, two underscores and its own name.
    return session.finish(own_id if is_lead else own_id.partition("__")[0])


def _message(item: Record) -> Message | None:
    message = read_message(item)
    # A task that began in version 3 keeps its earlier messages as they were.
    is_classic = message and (
        RESULT_HEADER.match(message.text) or message.text.startswith(_CLASSIC)
    )
    return read_cline_message(item) if is_classic else message


def _commands(call: Call) -> list[Call]:
    """A call for each of the commands that one call of the shell may hold."""
    if call.name != _SHELL:
        return [call]
    listed = first(call.arguments, "commands") or call.arguments
    commands = listed if isinstance(listed, list) else [listed]
    return [Call(call.id, _SHELL, _command_line(command)) for command in commands]


def _command_line(command: Any) -> str | None:
    arguments = at(command, "args")
    is_argv = isinstance(arguments, list) and arguments
    return shell_command([at(command, "command"), *arguments] if is_argv else command)


def _mark_shell_calls(session: Conversation) -> None:
    for _, call in session.waiting:
        call.is_shell = call.is_shell or call.tool_name == _SHELL


def _add_results(session: Conversation, message: Message) -> None:
    for result in message.results:
        if _DENIED.match(result.text or ""):
            result.refusal = ""
        calls = [call for call_id, call in session.waiting if call_id == result.call_id]
        reports = objects(decoded(result.text))
        if calls and calls[0].tool_name == _SHELL and reports:
            results = [_command_result(result.call_id, report) for report in reports]
        else:
            result.is_error = result.is_error or any(it.get("success") is False for it in reports)
            results = [result] * max(len(calls), 1)
        for each in results:
            session.add_result(each)


def _command_result(call_id: str | None, report: Record) -> Result:
    error, output = as_text(report.get("error")), as_text(report.get("result"))
    result = Result(call_id, output or error, is_error=report.get("success") is False)
    found = _EXIT_CODE.search(error[:200]) or _EXIT_CODE.match(output)
    result.exit_code = int(found[1]) if found else None if result.is_error else 0
    if "timed out" in error[:200]:
        result.status = "timeout"
    return result


def _add_prompt(session: Conversation, item: Record, message: Message, key: str) -> None:
    notes = item.get("metadata")
    is_injected = first(notes, "displayRole", "kind") or message.text.startswith("[SYSTEM]")
    found = None if is_injected else _TYPED.search(message.text)
    if found:
        message.text = message.text[found.end() :].partition(f"</user_{found[1]}>")[0]
    if message.text.startswith("<mode_notice>"):
        message.text = message.text.partition("</mode_notice>")[2].strip()
    if found and found[2]:
        message.text = logged_command(f"/{found[2]} {message.text}")
    session.add_prompt(message, key, may_be_typed=not is_injected)


FORMAT = LogFormat("cline-sdk", _detect, one_run_per_record(_session_events))
