"""Harbor's Agent Trajectory Interchange Format."""

import posixpath
import re

from netlift.logs.event import Event, LogFormat, one_run_per_record
from netlift.logs.formats.common.conversation import Conversation, content_of, run_id
from netlift.logs.formats.common.messages import Call, Message, read_message, result_text
from netlift.logs.formats.common.outcomes import outcome_of, task_id_of
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import read_usage, usage_including_cache
from netlift.logs.ids import stable_id
from netlift.logs.json_values import (
    as_integer,
    as_name,
    as_object,
    as_session_id,
    at,
    decoded,
    first,
    is_random_id,
    objects,
)
from netlift.logs.links import LinkKind
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time

_NAME = "atif"
# Only the trajectory that delegates shows that another file is a subagent's. Until the two meet, in
# `link_subagents`, a trajectory's events carry this prefix and two names: from its id and its path.
UNLINKED_AGENT = "unlinked-"
AGENT_NAME_LENGTH = 16
_SOURCES = {"system": "system", "user": "user", "agent": "assistant"}
# Converters write these where the model said nothing.
_NO_TEXT = ("[tool call]", "(no assistant text)", "(tool use)")
_ID_SUFFIX = re.compile(r"(?:-cont-\d+)?(?:-(summarization-\d+-\w+))?$")


def _detect(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF-v") and "steps" in record


def _trajectory_events(log: LogInput, record: Record) -> list[Event]:
    logged_id = as_session_id(record.get("session_id")) or ""
    suffix = _ID_SUFFIX.search(logged_id)
    base_id = logged_id[: suffix.start()] if suffix else logged_id
    extra = as_object(at(record, "agent", "extra")) | as_object(record.get("extra"))
    parent_id = as_session_id(extra.get("parent_session_id"))
    run = Conversation(as_name(at(record, "agent", "name")) or _NAME)
    run.agent_id = (suffix and suffix[1]) or (logged_id if parent_id else None)
    messages = _add_steps(log, run, record)
    places = (extra, at(record, "final_metrics", "extra"), record)
    task_id = task_id_of(*places)
    run.add_outcome(outcome_of(*places))
    session_id = parent_id or base_id
    if not is_random_id(session_id):
        session_id = _derived_id(record, messages, session_id, task_id)
    _add_totals(run, record)
    own_id, path = as_name(record.get("trajectory_id")) or logged_id, _plain_path(log.file.path)
    if run.events and not run.agent_id:
        for name in _link_names(own_id, path):
            run.add_link(LinkKind.FOLLOWS, name, None)
    agent_id = UNLINKED_AGENT + _agent_name(own_id or path) + _agent_name(path)
    return run.finish(session_id, task_id=task_id, agent_id=agent_id)


def _plain_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/")).removesuffix(".gz").removesuffix(".zst")


def _agent_name(id_or_path: str) -> str:
    return stable_id(id_or_path)[:AGENT_NAME_LENGTH]


def _link_names(trajectory_id: str | None, path: str | None) -> list[tuple[str, str]]:
    """The names by which a trajectory can be told from those of all other sessions."""
    names = (trajectory_id if is_random_id(trajectory_id) else None, path)
    return [("trajectory", name) for name in names if name]


def _add_totals(run: Conversation, record: Record) -> None:
    """Adds the run's total tokens, if no step has its own."""
    is_whole = not any(event.agent_id for event in run.events) and not _is_continued(record)
    if is_whole and not any(event.input_tokens or event.output_tokens for event in run.events):
        names = ("total_prompt_tokens", "total_completion_tokens", "total_cached_tokens")
        usage = usage_including_cache(*(at(record, "final_metrics", name) for name in names))
        model = next((event.model_raw for event in reversed(run.events) if event.model_raw), None)
        run.add_side_call("totals", Message("system", model=model, usage=usage), "totals")


def _is_continued(record: Record) -> bool:
    is_copied = (step.get("is_copied_context") for step in objects(record.get("steps")))
    return bool(record.get("continued_trajectory_ref")) or any(is_copied)


def _derived_id(record: Record, messages: list[Message], *facts: str | None) -> str:
    """A session id from a run's content; for a continued run, from its first prompt alone."""
    agent = (at(record, "agent", "name"), at(record, "agent", "model_name"))
    if _is_continued(record):
        prompt = next((message.text for message in messages if message.role == "user"), None)
        return stable_id(facts, agent, prompt)
    return run_id(messages, facts, agent)


def _add_steps(log: LogInput, run: Conversation, record: Record) -> list[Message]:
    model = as_name(at(record, "agent", "model_name"))
    messages: list[Message] = []
    task = None
    for number, step in enumerate(log.nested_records(record.get("steps"))):
        message = _message(step, model)
        if message is None:
            log.reject("step has no known source")
            continue
        messages.append(message)
        # Some exporters repeat the task after each system prompt.
        is_repeat = message.text == task and messages[-2].role == "system"
        is_task = task is None and message.role == "user"
        task = message.text if is_task else task
        if (step.get("is_copied_context") and not is_task) or is_repeat:
            continue
        key = stable_id(run.agent_id, number, content_of(message))
        if message.role == "assistant":
            run.add_reply(message, stable_id(key, message.time, message.usage[:4]))
        else:
            run.add_prompt(message, key, may_be_typed=not at(step, "extra", "is_sidechain"))
        _add_results(run, step)
        _add_delegations(log, run, record, step, key)
    outer = run.agent_id
    for number, inner in enumerate(objects(record.get("subagent_trajectories"))):
        run.agent_id = as_name(inner.get("trajectory_id")) or f"{outer or 'subagent'}-{number}"
        _add_steps(log, run, inner)
    run.agent_id = outer
    return messages


def _message(step: Record, model: str | None) -> Message | None:
    role = _SOURCES.get(str(step.get("source")))
    message = read_message({"content": step.get("message")}, role)
    if message is None:
        return None
    message.time = parse_time(step.get("timestamp"))
    if role == "assistant":
        message.text = "" if message.text in _NO_TEXT else message.text
        message.model = as_name(step.get("model_name")) or model
        message.usage = read_usage(step.get("metrics"))
        message.calls = [
            Call(
                as_name(call.get("tool_call_id")),
                as_name(call.get("function_name")),
                decoded(call.get("arguments")),
            )
            for call in objects(step.get("tool_calls"))
        ] or _written_calls(message)
    return message


def _written_calls(message: Message) -> list[Call]:
    """The commands in the JSON of a Terminus 2 reply, else the message's own calls."""
    commands = objects(at(decoded(message.text), "commands"))
    typed = [Call(None, "bash_command", command) for command in commands if "keystrokes" in command]
    return typed or message.calls


def _add_delegations(
    log: LogInput, run: Conversation, record: Record, step: Record, key: str
) -> None:
    """Adds an event in the name of each subagent whose trajectory is in a file of its own."""
    time, folder = parse_time(step.get("timestamp")), posixpath.dirname(_plain_path(log.file.path))
    embedded = [it.get("trajectory_id") for it in objects(record.get("subagent_trajectories"))]
    for result in objects(at(step, "observation", "results")):
        for reference in objects(result.get("subagent_trajectory_ref")):
            # Before version 1.7, a subagent was named by a session id of its own.
            own_id = as_name(first(reference, "trajectory_id", "session_id"))
            if own_id in (record.get("session_id"), *embedded):
                own_id = None
            path = as_name(reference.get("trajectory_path"))
            path = path and _plain_path(posixpath.join(folder, path))
            if name := own_id or path:
                event = run.add("system", stable_id(key, own_id or reference), time)
                event.agent_id = _agent_name(name) + _agent_name(path or name)
            for link_name in _link_names(own_id, path):
                run.add_link(LinkKind.TARGET, link_name, time)


def _add_results(run: Conversation, step: Record) -> None:
    results = objects(at(step, "observation", "results"))
    # One screen capture answers all the calls, and belongs to the last.
    if len(results) == 1 and not results[0].get("source_call_id") and "content" in results[0]:
        for _, call in run.waiting[:-1]:
            call.tool_status = "ok"
        run.waiting = run.waiting[-1:]
    for found in results:
        result = Result(as_name(found.get("source_call_id")), result_text(found.get("content")))
        result.exit_code = as_integer(first(found.get("extra"), "exit_code", "returncode"))
        result.is_error = True in (
            at(found, "extra", "is_error"),
            at(step, "extra", "tool_result_is_error") if len(results) == 1 else None,
        )
        run.add_result(result)


FORMAT = LogFormat(_NAME, _detect, one_run_per_record(_trajectory_events))
