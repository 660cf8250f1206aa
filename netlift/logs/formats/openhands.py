"""Classic OpenHands: trajectories, the event store, and evaluation output."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from netlift.logs.event import Event, LogFormat
from netlift.logs.formats import openhands_sdk
from netlift.logs.formats.common.messages import Call, Message, read_output
from netlift.logs.formats.common.outcomes import outcome_of, task_id_of
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import Usage
from netlift.logs.formats.openhands_run import NAME, Run
from netlift.logs.ids import derived_session_id
from netlift.logs.json_text import WRONG_SHAPE
from netlift.logs.json_values import as_integer, as_name, as_object, as_text, at, first, objects
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time

# Before native tool calling, actions had no metadata.
_TOOL_ACTIONS = {
    **{"run": "execute_bash", "run_ipython": "execute_ipython_cell"},
    **{name: name for name in ("read", "write", "edit", "browse", "browse_interactive")},
}
_STORED_EVENT = re.compile(r"([^/]+)/(?:events|event_cache)/(?:\d+|\d+-\d+|event-\d+-.+)\.json$")


def _detect(record: Record) -> bool:
    items = [record, *objects(_history(record))[:5]]
    return any(_is_classic(item) or openhands_sdk.is_sdk_record(item) for item in items)


def _is_classic(record: Record) -> bool:
    is_event = ("action" in record and "args" in record) or (
        "observation" in record and "extras" in record
    )
    return is_event and record.get("source") in ("user", "agent", "environment")


def _history(record: Record) -> list[Any] | None:
    """The events of a record that holds a whole run. Early ones pair actions with observations."""
    items = first(record, "history", "trajectory", "events", "items")
    if not isinstance(items, list):
        return None
    return [inner for item in items for inner in (item if isinstance(item, list) else [item])]


def _read(log: LogInput) -> Iterator[Event]:
    # The event store has a file an event, and names their session only in the path.
    stored = _STORED_EVENT.search(PurePath(log.file.path).as_posix())
    run = Run(stored[1] if stored else None)
    for record in log.records():
        with log.rejecting_on_error():
            if (items := _history(record)) is not None:
                yield from _whole_run(log, record, items)
                continue
            if run.events and _starts_new_run(run, record):
                yield from _complete(run)
                run = Run(None)
            _add(log, run, record)
    yield from _complete(run)


def _starts_new_run(run: Run, record: Record) -> bool:
    """Whether an event begins another run: its id was already seen with another time."""
    time = record.get("timestamp")
    return _is_classic(record) and run.seen.get(as_text(record.get("id")), time) != time


def _whole_run(log: LogInput, record: Record, items: list[Any]) -> list[Event]:
    run = Run(None)
    run.task_id = task_id_of(record)
    metadata = record.get("metadata")
    run.model = as_name(at(metadata, "llm_config", "model") or at(metadata, "llm", "model"))
    openhands_sdk.add_metrics(run, record.get("metrics"))
    for item in log.nested_records(items):
        _add(log, run, item)
    result = record.get("test_result")
    run.add_outcome(outcome_of(record.get("report"), at(result, "report"), result, record))
    return _complete(run)


def _complete(run: Run) -> list[Event]:
    # A plain message names no model. The one that made the calls is better than the one asked for.
    served = next((event.model_raw for event in run.events if event.model_raw), run.model)
    for event in run.events:
        if event.role in ("assistant", "tool"):
            served = event.model_raw = event.model_raw or served
    session_id = run.session_id or derived_session_id(run.events)
    # Plain messages, the condenser and the critic are in the metrics alone.
    end = max((event.timestamp for event in run.events if event.timestamp), default=None)
    for response_id in run.spent if run.responses else ():
        run.add_spent(response_id, end)
    return run.finish(session_id, task_id=run.task_id, project=run.project)


def _add(log: LogInput, run: Run, record: Record) -> None:
    key = as_name(record.get("id")) or f"unnumbered {len(run.seen)}"
    if key in run.seen and key != "-1":
        return
    run.seen[key] = record.get("timestamp")
    if "action" in record and "kind" not in record:
        _add_action(run, record, key)
    elif "observation" in record and "kind" not in record:
        _add_observation(run, record, key)
    elif "kind" in record or openhands_sdk.is_sdk_record(record):
        openhands_sdk.add(log, run, record, key)
    else:
        log.reject(WRONG_SHAPE)


def _add_action(run: Run, record: Record, key: str) -> None:
    action, arguments = as_text(record["action"]), as_object(record.get("args"))
    time, source = parse_time(record.get("timestamp")), record.get("source")
    text = as_text(first(arguments, "content") or record.get("message"))
    if record.get("tool_call_metadata"):
        _add_recorded_call(run, record, key, arguments)
    elif source == "user" and action == "message":
        prompt = Message("user", text, has_media=bool(arguments.get("image_urls")), time=time)
        run.add_prompt(prompt, key, may_be_typed=run.task_id is None)
    elif action == "system":
        run.add_prompt(Message("system", text, time=time), key)
    elif source == "agent" and action in ("message", "finish"):
        run.add_reply(Message("assistant", text, time=time), key)
    elif source == "agent" and action in _TOOL_ACTIONS:
        reply = Message("assistant", as_text(arguments.pop("thought", None)), time=time)
        reply.calls = [Call(key, _TOOL_ACTIONS[action], arguments)]
        run.add_reply(reply, key)
    elif action == "change_agent_state" and arguments.get("agent_state") == "user_rejected":
        run.add_feedback("reject", key, time)
    elif action == "change_agent_state" and source == "user" and _is_stop(run, arguments):
        run.add_feedback("interrupt", key, time)


def _is_stop(run: Run, arguments: Record) -> bool:
    is_at_work = any(last.role == "tool" and last.tool_name != "finish" for last in run.events[-1:])
    return is_at_work and arguments.get("agent_state") in ("paused", "stopped")


def _add_recorded_call(run: Run, record: Record, key: str, arguments: Any) -> None:
    """Adds a call from its model response, whose text and tokens go with the first call."""
    metadata = record["tool_call_metadata"]
    reply = read_output(at(metadata, "model_response")) or Message("assistant")
    call_id = as_name(at(metadata, "tool_call_id"))
    own = next((call for call in reply.calls if call.id == call_id), None)
    response_id = as_name(at(metadata, "model_response", "id"))
    is_first = own is reply.calls[0] if own else response_id not in run.responses
    run.responses.add(response_id or key)
    if not is_first:
        reply.text, reply.usage = "", Usage()
    name = as_name(at(metadata, "function_name"))
    reply.calls = [Call(key, name, own.arguments if own and own.arguments else arguments)]
    reply.time = parse_time(record.get("timestamp"))
    run.add_reply(reply, key)


def _add_observation(run: Run, record: Record, key: str) -> None:
    cause, extras = as_name(record.get("cause")), record.get("extras")
    if cause and cause not in run.calls and record.get("tool_call_metadata"):
        # The action lies in another file. This fuller copy of it will win.
        _add_recorded_call(run, record, cause, extras)
    kind, text = record["observation"], as_text(record.get("content"))
    if cause in run.calls and kind != "null":
        facts = as_object(at(extras, "metadata"))
        result = Result(cause, text, is_error=kind == "error" or text.startswith("ERROR:\n"))
        result.exit_code = as_integer(facts.get("exit_code", at(extras, "exit_code")))
        result.status = "not_run" if kind == "user_rejected" else None
        run.add_observation(result, as_text(facts.get("suffix")))
    elif kind == "error":
        run.add_prompt(Message("system", text, time=parse_time(record.get("timestamp"))), key)


FORMAT = LogFormat(NAME, _detect, _read)
