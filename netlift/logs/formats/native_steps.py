"""The two step-shaped spellings of the native format: several events a record."""

import re
from typing import Any

from netlift.core.event_columns import SESSION_FACTS
from netlift.logs.errors import BadRecord
from netlift.logs.formats.native_fields import FEEDBACK_CODES, FieldReader, as_text, code_of
from netlift.logs.log_input import Record
from netlift.settings.logs import STEP_FIELDS

_INTERVENTIONS = FEEDBACK_CODES | {
    **dict.fromkeys(("next_step_confirmed", "confirmed", "accepted", "approved"), "up"),
    **dict.fromkeys(("task_confirmed", "task_completed", "user_confirmed"), "up"),
    **dict.fromkeys(("correction", "corrected", "user_correction", "manual_correction"), "down"),
    **dict.fromkeys(("manual_override", "manual_edit", "reverted"), "reject"),
    **dict.fromkeys(("aborted", "cancelled", "canceled", "stopped"), "interrupt"),
    **dict.fromkeys(("user_interrupt", "user_interrupted", "user_abort"), "interrupt"),
    **dict.fromkeys(("retried", "regenerated", "retry_requested"), "retry"),
}
_NO_INTERVENTION = frozenset({"", "none", "null", "n/a", "false", "no_intervention"})
_CODE = re.compile(r"[a-z]+(?:_[a-z]+)+|[A-Z]+(?:_[A-Z]+)+")
_REPLY_ACTIONS = frozenset(
    {"text", "reply", "respond", "response", "message", "answer", "chat", "final_answer"}
    | {"text_response", "text_reply", "text_generation"}
)
_SHARED = ("session_id", "timestamp", "turn_index", "agent_id", "harness", *SESSION_FACTS)


def split_step(fields: Record, reader: FieldReader) -> list[Record]:
    """The prompt, the action and the reaction of one step, as native records."""
    shared = {name: fields[name] for name in _SHARED if name in fields}
    parts = {
        "prompt": {"role": "user", "text": fields["user_input"]}
        if fields.get("user_input")
        else {},
        "action": _action(fields, reader),
        "reaction": _reaction(fields.get("user_intervention", "")),
    }
    steps = []
    for name, part in parts.items():
        if part and "event_id" in fields:
            part["event_id"] = f"{fields['event_id']}:{name}"
        if part:
            steps.append(shared | part)
    if not steps:
        raise BadRecord("step holds no prompt, action or reaction")
    if "outcome" in fields:
        steps[-1]["outcome"] = fields["outcome"]
    return steps


def _action(fields: Record, reader: FieldReader) -> Record:
    action = fields.get("agent_action", {})
    result = fields.get("environment_feedback", fields.get("env_feedback", {}))
    if not isinstance(action, dict):
        action = {"tool" if result else "payload": action}
    if not isinstance(result, dict):
        result = {"stdout": result}
    own = {
        name: value
        for name, value in fields.items()
        if name not in STEP_FIELDS and name not in ("event_id", "outcome", *_SHARED)
    }
    tool = as_text(_first(action, "tool", "tool_name", "name") or fields.get("action_type"))
    payload = _first(action, "payload", "input", "command", "arguments", "text")
    if code_of(tool) in _REPLY_ACTIONS or not (tool or result):
        reply = as_text(payload) or own.get("text")
        return own | {"role": "assistant", "text": reply} if tool or reply or "model" in own else {}
    exit_code = _first(result, "exit_code", "return_code", "returncode")
    logged = {
        "tool_name": tool,
        "tool_input": payload if payload is not None else _first(result, "command"),
        "exit_code": None if exit_code is None else reader.exit_code(exit_code),
        "stdout": as_text(_first(result, "stdout", "output")),
        "stderr": as_text(_first(result, "stderr", "error")),
    }
    return own | {"role": "tool"} | {key: it for key, it in logged.items() if it is not None}


def _reaction(words: str) -> Record:
    code = code_of(words)
    if code in _NO_INTERVENTION:
        return {}
    if code in _INTERVENTIONS:
        return {"role": "feedback", "feedback": _INTERVENTIONS[code]}
    # A code that we do not know is no person's words, and must not be classified as such.
    return {"role": "system" if _CODE.fullmatch(words.strip()) else "user", "text": words}


def _first(record: Record, *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)
