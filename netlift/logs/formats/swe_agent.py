"""SWE-agent's `.traj` files."""

import re
from pathlib import PurePath

from netlift.logs.event import Event, LogFormat, one_run_per_record
from netlift.logs.formats.common.conversation import Conversation, content_of, run_id
from netlift.logs.formats.common.messages import Call, Message, read_message
from netlift.logs.formats.common.outcomes import outcome_of, task_id_of
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import usage_including_cache
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_name, as_text, at, decoded, first, from_seconds, objects
from netlift.logs.log_input import LogInput, Record

_NAME = "swe-agent"
# The agent's own commands, which share `action` with the shell's.
_TOOLS = frozenset(
    {"open", "goto", "scroll_up", "scroll_down", "create", "edit", "insert", "append", "submit"}
    | {"search_dir", "search_file", "find_file", "str_replace_editor", "filemap", "set_cursors"}
    | {"exit_forfeit", "exit_cost", "exit_context", "exit_error", "exit_format", "skip"}
)
_NOT_MODELS = ("replay", "human", "human_thought")
_INSTANCE_FILE = re.compile(r"([\w.-]+__[\w.-]+-\d+)\.traj")
# <model>__<data set>__<config>__t-0.00__p-0.95...
_RUN_FOLDER = re.compile(r"(.+?)__.+__t-\d\.\d+__p-\d")
_TIMEOUT = re.compile(r"was cancelled because it took more than|EXECUTION TIMED OUT")


def _detect(record: Record) -> bool:
    is_run = "info" in record and ("history" in record or "environment" in record)
    return is_run and isinstance(record.get("trajectory"), list)


def _run_events(log: LogInput, record: Record) -> list[Event]:
    config, path = decoded(record.get("replay_config")), PurePath(log.file.path)
    # Older versions name the model and the instance only in the path.
    folder, file = _RUN_FOLDER.match(path.parent.name), _INSTANCE_FILE.match(path.name)
    model = as_name(at(config, "agent", "model", "name")) or (folder[1] if folder else None)
    model = None if model in _NOT_MODELS else model
    task_id = as_name(at(config, "problem_statement", "id")) or task_id_of(record)
    task_id = task_id or (file[1] if file else None)
    run = Conversation(_NAME)
    messages = _opening(record)
    for message in messages:
        run.add_prompt(message, stable_id(content_of(message)), may_be_typed=False)
    for number, step in enumerate(log.nested_records(record.get("trajectory"))):
        messages.append(_add_step(run, step, number, model))
    stats = at(record, "info", "model_stats")
    # Only the run's totals are known. On the last event, they are not taken for a context's size.
    totals = usage_including_cache(at(stats, "tokens_sent"), at(stats, "tokens_received"))
    run.add_reply(Message("assistant", model=model, usage=totals), "totals")
    run.add_outcome(outcome_of(record, record.get("info")))
    return run.finish(run_id(messages, task_id), task_id=task_id)


def _opening(record: Record) -> list[Message]:
    """The system prompt and the task, which `trajectory` lacks."""
    opening: list[Message] = []
    for item in objects(record.get("history")):
        message = None if item.get("is_demo") else read_message(item)
        if message and message.role == "assistant":
            break
        opening += filter(None, [message])
    return opening


def _add_step(run: Conversation, step: Record, number: int, model: str | None) -> Message:
    reply = Message("assistant", as_text(first(step, "thought", "response")), model=model)
    if action := as_text(step.get("action")).strip():
        command = action.split(maxsplit=1)[0]
        reply.calls = [Call(None, command if command in _TOOLS else "bash", {"command": action})]
    run.add_reply(reply, stable_id(number, content_of(reply)))
    output = as_text(step.get("observation"))
    status = "timeout" if _TIMEOUT.search(output[:2000]) else None
    duration = from_seconds(step.get("execution_time"))
    run.add_result(Result(None, output, status=status, duration_ms=duration))
    return reply


FORMAT = LogFormat(_NAME, _detect, one_run_per_record(_run_events))
