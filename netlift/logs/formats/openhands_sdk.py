"""The OpenHands SDK's state and events. The `openhands` format reads them."""

from datetime import datetime
from typing import Any

from netlift.logs.formats.common.messages import Call, Message, read_message
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import Usage, read_usage
from netlift.logs.formats.openhands_run import Run
from netlift.logs.json_values import (
    as_integer,
    as_name,
    as_object,
    as_text,
    at,
    decoded,
    first,
    objects,
)
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time, text_of

_KINDS = ("MessageEvent", "ActionEvent", "ObservationEvent", "SystemPromptEvent")
_BOOKKEEPING = (
    *("ConversationStateUpdateEvent", "ConversationErrorEvent", "CondensationRequest"),
    *("CondensationSummaryEvent", "HookExecutionEvent", "LLMCompletionLogEvent"),
    *("StreamingDeltaEvent", "TokenEvent"),
)
_INTERRUPTED = "Tool call interrupted before completion."


def is_sdk_record(record: Record) -> bool:
    return _is_state(record) or (record.get("kind") in _KINDS and "source" in record)


def _is_state(record: Record) -> bool:
    has_status = first(record, "execution_status", "agent_status", "stats") is not None
    return has_status and "id" in record and at(record, "agent", "llm") is not None


def add(log: LogInput, run: Run, record: Record, key: str) -> None:
    kind, time = record.get("kind"), parse_time(record.get("timestamp"))
    call_id = as_name(record.get("tool_call_id"))
    if _is_state(record):
        _add_state(run, record)
    elif kind == "MessageEvent":
        _add_message(run, record, key, time)
    elif kind == "ActionEvent":
        reply = Message("assistant", text_of(record.get("thought")), time=time)
        arguments = record.get("action") or decoded(at(record, "tool_call", "arguments"))
        reply.calls = [Call(call_id, as_name(record.get("tool_name")), arguments)]
        _add_reply(run, reply, record, key)
    elif kind == "ObservationEvent":
        _add_observation(run, call_id, record.get("observation"))
    elif kind == "AgentErrorEvent":
        error = as_text(record.get("error"))
        status = "interrupted" if error.startswith(_INTERRUPTED) else None
        run.add_result(Result(call_id, error, is_error=True, status=status))
    elif kind == "UserRejectObservation":
        reason = as_text(record.get("rejection_reason"))
        run.add_result(Result(call_id, reason, status="not_run"))
        if record.get("rejection_source") != "hook":
            run.add_feedback("reject", key, time, reason.removeprefix("User rejected the action"))
    elif kind in ("PauseEvent", "InterruptEvent"):
        run.add_feedback("interrupt", key, time)
    elif kind == "Condensation":
        run.add_spent(as_name(record.get("llm_response_id")), time)
    elif kind == "SystemPromptEvent":
        run.add_prompt(Message("system", text_of(record.get("system_prompt")), time=time), key)
    elif kind == "ConversationStateUpdateEvent" and record.get("key") == "full_state":
        _add_state(run, as_object(record.get("value")))
    elif kind not in _BOOKKEEPING:
        log.skip_unknown(kind)


def add_metrics(run: Run, metrics: Any) -> None:
    for used in objects(at(metrics, "token_usages")):
        if response_id := as_name(used.get("response_id")):
            run.spent[response_id] = as_name(used.get("model")), read_usage(used)


def _add_state(run: Run, state: Record) -> None:
    run.session_id = as_name(state.get("id")) or run.session_id
    run.model = as_name(at(state, "agent", "llm", "model")) or run.model
    run.project = as_name(at(state, "workspace", "working_dir"))
    by_use = first(state.get("stats"), "usage_to_metrics", "service_to_metrics")
    for metrics in as_object(by_use).values():
        add_metrics(run, metrics)


def _add_message(run: Run, record: Record, key: str, time: datetime | None) -> None:
    message = read_message(as_object(record.get("llm_message")), "system") or Message("system")
    message.time = time
    if message.role == "assistant":
        _add_reply(run, message, record, key)
    else:
        # `sender` names the agent that delegated this work.
        is_typed = record.get("source") == "user" and not (record.get("sender") or run.task_id)
        run.add_prompt(message, key, may_be_typed=is_typed)


def _add_reply(run: Run, reply: Message, record: Record, key: str) -> None:
    response_id = as_name(record.get("llm_response_id"))
    reply.model, usage = run.spent.get(response_id, (None, Usage()))
    if response_id and response_id not in run.responses:
        run.responses.add(response_id)
        reply.usage = usage
    run.add_reply(reply, key)


def _add_observation(run: Run, call_id: str | None, observation: Any) -> None:
    text = text_of(first(observation, "content", "output", "message"))
    result = Result(call_id, text, is_error=bool(first(observation, "is_error", "error")))
    result.exit_code = as_integer(at(observation, "exit_code"))
    if result.exit_code is None:
        result.exit_code = as_integer(at(observation, "metadata", "exit_code"))
    run.add_observation(result, as_text(at(observation, "metadata", "suffix")))
