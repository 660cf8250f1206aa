"""LiteLLM's standard logging payload, in the form of a request that the `chat` reader knows."""

import re

from netlift.logs.formats.litellm_callers import caller
from netlift.logs.json_values import (
    as_amount,
    as_name,
    as_object,
    as_session_id,
    at,
    decoded,
    first,
)
from netlift.logs.log_input import Record

# The keys under which the result has what other requests lack.
COST, TRACE = "netlift.cost", "netlift.trace"

# LiteLLM makes up such a trace id for each call that names no session.
_UUID4 = re.compile(r"[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}")
_KEY_USER = ("user_api_key_user_id", "user_api_key_user_email")


def payload_of(record: Record) -> Record | None:
    """The payload, which a callback may have logged inside its other arguments."""
    found = as_object(record.get("standard_logging_object")) or record
    return found if {"response_cost", "startTime", "messages"} <= found.keys() else None


def as_request(record: Record) -> Record:
    """A payload as a request with its response; any other record as it is."""
    if (payload := payload_of(record)) is None:
        return record
    metadata = as_object(decoded(payload.get("metadata")))
    noted, sent = (as_object(metadata.get(f"{k}_metadata")) for k in ("spend_logs", "requester"))
    header = at(metadata, "requester_custom_headers", "x-litellm-session-id")
    named = (*(place.get("session_id") for place in (noted, payload, metadata, sent)), header)
    user, session = caller(
        as_name(payload.get("end_user") or metadata.get("user_api_key_end_user_id")),
        as_name(first(metadata, *_KEY_USER)),
        next(filter(None, map(as_session_id, named)), None),
    )
    trace = as_session_id(payload.get("trace_id"))
    if trace and not _UUID4.fullmatch(trace):
        session = session or trace
    response = decoded(payload.get("response"))
    aliases = (None, payload.get("model_group"), noted.get("netlift_experiment"))
    if response and isinstance(response, dict) and response.get("model") in aliases:
        # The proxy answers under the name that the client asked for.
        response = response | {"model": payload.get("model")}
    messages = payload["messages"]
    if isinstance(messages, str) and not isinstance(decoded(messages), list):
        messages = [{"role": "user", "content": messages}]
    # The caller's own metadata may hold an outcome or a task's id.
    own = {key: value for key, value in (sent | noted).items() if key != "user_id"}
    return {
        **{key: payload.get(key) for key in ("id", "model", "startTime", "endTime")},
        "messages": messages,
        "response": response,
        "usage": metadata.get("usage_object")
        or {key: payload.get(key) or None for key in ("prompt_tokens", "completion_tokens")},
        "metadata": own,
        "session_id": session,
        "end_user": user,
        COST: _cost(payload),
        TRACE: None if session else trace,
    }


def _cost(payload: Record) -> float | None:
    cost = as_amount(payload["response_cost"])
    # LiteLLM also logs 0 for a model whose price it does not know.
    return cost if cost or payload.get("cache_hit") is True else None
