"""mini-swe-agent trajectories, with commands in fenced blocks or as tool calls."""

import re
from datetime import datetime

from netlift.logs.event import Event, LogFormat, one_run_per_record
from netlift.logs.formats.common.conversation import Conversation, content_of, run_id
from netlift.logs.formats.common.messages import Call, Message, read_message, read_output
from netlift.logs.formats.common.outcomes import outcome_of, task_id_of
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import read_usage
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_integer, as_name, at, objects
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time, text_of

_NAME = "mini-swe-agent"
_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n")
# In an interactive run, a person's words follow one of these.
_TYPED = ("Interrupted by user: ", "The user added a new task: ")
_REJECTED = re.compile(r"Commands? not executed\. The user rejected your commands? with [a-z ]+:")


def _detect(record: Record) -> bool:
    return str(record.get("trajectory_format")).startswith(_NAME) or (
        "messages" in record and at(record, "info", "mini_version") is not None
    )


def is_text_run(items: list[Record]) -> bool:
    """Whether a bare list of messages is an old trajectory, which its results show."""
    said = (text_of(item.get("content")) for item in items if item.get("role") == "user")
    return any(text.startswith("<returncode>") for text in said)


def _read_run(log: LogInput, record: Record) -> list[Event]:
    return run_events(record, list(log.nested_records(record.get("messages"))))


def run_events(record: Record, items: list[Record]) -> list[Event]:
    task_id = task_id_of(record, record.get("info"))
    requested = at(record, "info", "config", "model", "model_name") or record.get("model")
    run = Conversation(_NAME)
    messages: list[Message] = []
    for number, item in enumerate(items):
        message = _message(item, as_name(requested))
        if message is None:
            continue
        key = stable_id(number, content_of(message))
        if message.role == "assistant":
            run.add_reply(message, key)
        elif message.results or (run.waiting and not message.text.startswith(_TYPED)):
            _add_results(run, message, item, key)
        else:
            is_task = not task_id and all(earlier.role == "system" for earlier in messages)
            _add_prompt(run, message, key, is_task)
        if message.role != "assistant":
            _add_malformed_reply(run, item, key, message.time, as_name(requested))
        messages.append(message)
    run.add_outcome(outcome_of(record, record.get("info")))
    return run.finish(run_id(messages, task_id), task_id=task_id)


def _message(item: Record, requested: str | None) -> Message | None:
    response = item if item.get("object") == "response" else at(item, "extra", "response")
    message = read_output(item) if response is item else read_message(item)
    if message is None:
        return None
    message.time = parse_time(at(item, "extra", "timestamp") or item.get("timestamp"))
    if message.role == "assistant":
        message.time = message.time or parse_time(at(response, "created"))
        message.model = as_name(at(response, "model")) or requested
        message.usage = read_usage(at(response, "usage"))
        actions = objects(at(item, "extra", "actions"))
        commands = [action.get("command") for action in actions] or _fenced_command(message.text)
        message.calls = message.calls or [Call(None, "bash", command) for command in commands]
    return message


def _add_malformed_reply(
    run: Conversation, item: Record, key: str, time: datetime | None, requested: str | None
) -> None:
    """Adds the tokens of a reply that is kept only on the notice of its format error."""
    response = at(item, "extra", "response")
    model, usage = as_name(at(response, "model")) or requested, read_usage(at(response, "usage"))
    run.add_side_call("format-error", Message("system", time=time, model=model, usage=usage), key)


def _fenced_command(text: str) -> list[str]:
    """The command in a reply's only fenced block. With none or several, nothing runs."""
    blocks = _FENCE.split(text)[1:]
    command, fence, _ = blocks[0].partition("\n```") if len(blocks) == 1 else ("", "", "")
    return [command.strip()] if fence else []


def _add_results(run: Conversation, message: Message, item: Record, key: str) -> None:
    for result in message.results or [Result(None, message.text)]:
        text = result.text or ""
        result.exit_code = as_integer(at(item, "extra", "returncode"))
        if _REJECTED.match(text):
            result.status = "not_run"
            _add_prompt(run, message, key, is_task=False)
        elif text.startswith("The last command <command>") and "timed out" in text:
            result.status = "timeout"
        elif "action was not executed" in text[:200]:
            result.status = "not_run"
        elif result.exit_code == -1 or "<returncode>-1<" in text[:2100]:
            result.status = "timeout" if "timed out" in text else "error"
        call = run.add_result(result)
        if call and call.exit_code is not None:
            output = text.partition("</returncode>")[2].strip()
            call.stdout = output.removeprefix("<output>\n").removesuffix("</output>") or call.stdout


def _add_prompt(run: Conversation, message: Message, key: str, is_task: bool) -> None:
    if rejection := _REJECTED.match(message.text):
        run.add_feedback("reject", key, message.time, message.text[rejection.end() :].strip())
        return
    mark = next((mark for mark in _TYPED if message.text.startswith(mark)), "")
    if mark == _TYPED[0]:
        run.add_feedback("interrupt", key, message.time)
    typed = Message(message.role, message.text.removeprefix(mark), time=message.time)
    run.add_prompt(typed, key, may_be_typed=is_task or bool(mark))


FORMAT = LogFormat(_NAME, _detect, one_run_per_record(_read_run))
