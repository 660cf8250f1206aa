"""Gemini CLI chat recordings: one JSON document, or the newer JSON Lines."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from netlift.logs.event import Event, LogFormat, withdrawal
from netlift.logs.formats.claude_code_text import is_slash_command
from netlift.logs.formats.common.conversation import Conversation
from netlift.logs.formats.common.messages import Call, Message, read_message, result_text
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import tokens, usage_including_cache
from netlift.logs.formats.gemini_cli_history import FINISHED, History
from netlift.logs.json_values import as_name, at, first, is_random_id, objects
from netlift.logs.links import LinkKind, link
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time

_NAME = "gemini-cli"
# Qwen Code began as a fork, and its first versions wrote this format.
_ROLES = {"user": "user", "gemini": "assistant", "qwen": "assistant"}
_TYPES = (*_ROLES, "info", "error", "warning")
_UPDATES = frozenset({"$set", "$patch", "$rewindTo"})
_OLD_REPORT = re.compile(r"\nDirectory: .*\n(?:Output|Stdout): ")
_OLD_ENDING = re.compile(r"\nError: \(none\)\nExit Code: \d+\n")
_UNFINISHED = {
    "Command was automatically cancelled": "timeout",
    "Command was cancelled by user before it could start": "not_run",
    "Command was cancelled by user": "interrupted",
    "Command is running in background": "pending",
    "Command moved to background": "pending",
    "Command rejected": "not_run",
    "Tool execution denied by policy": "not_run",
}


def _detect(record: Record) -> bool:
    return "sessionId" in record and "projectHash" in record


def _read(log: LogInput) -> Iterator[Event]:
    header: Record = {}
    history = History()
    for record in log.records():
        if _detect(record):
            if header and record["sessionId"] != header["sessionId"]:
                yield from _session_events(log, header, history)
                history = History()
            header = record
        restated = at(record, "$set", "messages")
        listed = record.get("messages") or restated
        for item in log.nested_records(listed) if listed else [record]:
            if "type" in item:
                history.add(item, is_restated=bool(restated))
            elif item is not header and _UPDATES.isdisjoint(item):
                log.skip_unknown(next(iter(item), "").lstrip("$"))
        if restated or first(record.get("$patch"), "removeIds", "orderIds"):
            history.end_rewrite()
    yield from _session_events(log, header, history)


def _session_events(log: LogInput, header: Record, history: History) -> list[Event]:
    session_id = as_name(header.get("sessionId")) or ""
    is_qwen = any(item["type"] == "qwen" for item in history.messages.values())
    harness = "qwen-code" if is_qwen else _NAME
    session = Conversation(harness, session_id if header.get("kind") == "subagent" else None)
    copies = history.copies()
    for key, item in history.messages.items():
        if item["type"] not in _TYPES:
            log.skip_unknown(item["type"])
        if key not in copies:
            with log.rejecting_on_error():
                _add(session, key, item)
    # An earlier reader took a rewrite's wording, and so may have stored more than is found here.
    found = {event.event_id for event in session.events}
    for key in history.messages:
        is_reply = key in history.restated and history.messages[key]["type"] == "gemini"
        if key in copies or (is_reply and key not in found):
            session.events.append(withdrawal(Event("system", event_id=key, harness=_NAME)))
    events = session.finish(session_id, project=as_name(header.get("projectHash")))
    return events + _links_to_parent(log, events[0]) if events and session.agent_id else events


def _links_to_parent(log: LogInput, opening: Event) -> list[Event]:
    """Joins a subagent to the session that its folder is named after. Its events keep their ids."""
    parent_id = PurePath(log.file.path).parent.name
    if not is_random_id(parent_id) or parent_id == opening.session_id:
        return []
    name = ("subagent", opening.session_id)
    reference = link(LinkKind.FOLLOWS, name, opening.timestamp)
    target = link(LinkKind.TARGET, name, opening.timestamp)
    reference.session_id, target.session_id = opening.session_id, parent_id
    return [reference, target]


def _add(session: Conversation, key: str, item: Record) -> None:
    role = _ROLES.get(str(item["type"]), "system")
    content = (role == "user" and item.get("displayContent")) or item.get("content")
    message = read_message({"content": content}, role) or Message(role)
    message.time = parse_time(item.get("timestamp"))
    if role == "assistant":
        _add_reply(session, key, item, message)
    elif role == "system" and message.text == "Request cancelled.":
        session.add_feedback("interrupt", key, message.time)
    elif not message.results:
        # A custom command is shown as typed, and sent as its body. Built-in ones have no body.
        is_built_in = is_slash_command(message.text) and not item.get("displayContent")
        session.add_prompt(message, key, may_be_typed=not is_built_in)


def _add_reply(session: Conversation, key: str, item: Record, message: Message) -> None:
    used = item.get("tokens")
    message.model = as_name(item.get("model"))
    message.usage = usage_including_cache(
        tokens(at(used, "input"), at(used, "tool")),
        tokens(at(used, "output"), at(used, "thoughts")),
        at(used, "cached"),
    )
    calls = objects(item.get("toolCalls"))
    message.calls = [Call(None, as_name(call.get("name")), call.get("args")) for call in calls]
    session.add_reply(message, key)
    for call, (_, event) in zip(calls, session.waiting, strict=True):
        if call.get("status") in FINISHED:
            _add_result(session, event, call)


def _add_result(session: Conversation, event: Event, call: Record) -> None:
    text = _output(call)
    report = text.removeprefix("<untrusted_context>\n")
    status = next((end for start, end in _UNFINISHED.items() if report.startswith(start)), None)
    if call["status"] == "cancelled":
        is_refused = "did not allow" in text or "User denied" in text
        status = status or ("not_run" if is_refused else "interrupted")
        session.add_feedback(
            "reject" if is_refused else "interrupt",
            event.event_id,
            parse_time(call.get("timestamp")) or event.timestamp,
        )
    session.record(event, Result(None, text, is_error=call["status"] == "error", status=status))
    if not event.is_shell:
        return
    # Newer versions name the exit code only when it is not 0.
    is_quiet = event.exit_code is None and event.tool_status == "ok"
    if is_quiet and report.startswith("Output: ") and "\nSignal: " not in report[-200:]:
        event.exit_code = 0
    # Older ones echo the command, and write "Error:" even when there was none.
    if text.startswith("Command: ") and (found := _OLD_REPORT.search(text)):
        event.stdout = _OLD_ENDING.split(text[found.end() :])[0]


def _output(call: Record) -> str:
    """A call's result. A resumed session gives each of its parallel calls the results of all."""
    answers = objects([part.get("functionResponse") for part in objects(call.get("result"))])
    own = [answer for answer in answers if answer.get("id") == call.get("id")]
    responses = (answer.get("response") for answer in own or answers)
    return result_text(next(filter(None, responses), call.get("result")))


FORMAT = LogFormat(_NAME, _detect, _read)
