"""How OpenCode's calls ended, and what its replies cost, in either version."""

from datetime import datetime
from typing import Any

from netlift.logs.event import Event
from netlift.logs.formats.common.conversation import Conversation
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import Usage, tokens, usage_excluding_cache
from netlift.logs.json_values import at

_REJECTED = "The user rejected permission"
_DENIED = "The user has specified a rule which prevents"


def read_tokens(used: Any) -> Usage:
    fresh, output, cache = at(used, "input"), at(used, "output"), at(used, "cache")
    usage = usage_excluding_cache(fresh, output, at(cache, "read"), at(cache, "write"))
    # `total` shows whether this version counted reasoning within the output.
    if tokens(at(used, "total")) == tokens(usage.input, usage.output):
        return usage
    return usage._replace(output=tokens(output, at(used, "reasoning")))


def add_result(
    session: Conversation,
    call: Event,
    result: Result,
    ended_at: datetime | None,
    rejection: str | None = None,
) -> None:
    """Records a result, going by version 1's phrases, which migrated sessions keep."""
    text = result.text or ""
    error = text.removeprefix("Error: ") if result.is_error else ""
    notes = text.rpartition("_metadata>\n")[2] if text.rstrip().endswith("_metadata>") else ""
    if error.startswith((_REJECTED, _DENIED)):
        result.status = "not_run"
        rejection = error.partition("feedback: ")[2] if error.startswith(_REJECTED) else None
    elif error == "Tool execution aborted" or "User aborted the command" in notes:
        result.status = "interrupted"
    elif "after exceeding timeout" in notes:
        result.status = "timeout"
    elif call.tool_name == "invalid":
        result.status = "unknown_tool" if "unavailable tool" in text else "error"
    session.record(call, result)
    if rejection is not None:
        session.add_feedback("reject", call.event_id, ended_at or call.timestamp, rejection)
