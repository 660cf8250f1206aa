"""Lists of chat messages: whole conversations, and logs of requests with their responses."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any

from netlift.logs.event import Event, LogFormat
from netlift.logs.formats import bedrock, litellm_payload, mini_swe_agent
from netlift.logs.formats.common.cline_messages import is_cline, plain_reply, read_cline_message
from netlift.logs.formats.common.conversation import DISTINCT_REPLY, content_of
from netlift.logs.formats.common.history import History, Request, characters, in_batches
from netlift.logs.formats.common.messages import (
    Message,
    join_items,
    message_fields,
    model_of,
    read_instructions,
    read_message,
    read_output,
    role_of,
    usage_of,
)
from netlift.logs.formats.common.outcomes import outcome_of, task_id_of, thumbs_rating
from netlift.logs.formats.common.usage import read_usage
from netlift.logs.ids import stable_id
from netlift.logs.json_values import (
    as_amount,
    as_name,
    as_object,
    as_session_id,
    at,
    decoded,
    first,
    from_seconds,
    objects,
)
from netlift.logs.links import LinkKind, link
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import UNDATED, parse_time

_NAME = "chat"
_LISTS = ("messages", "conversation", "conversations", "contents", "input", "history")
_SESSION = (
    *("session_id", "sessionId", "conversation_id", "conversationId"),
    *("thread_id", "threadId", "chat_id"),
)
_TIME = ("timestamp", "created_at", "createdAt", "created", "create_time", "time")
_USER = ("user_id", "userId", "user")
_KEY_USER = ("user_api_key_end_user_id", "user_api_key_user_id")
# Items of the Responses API that hold neither a turn nor a call of the app's own tools.
_WORDLESS_ITEMS = ("item_reference", "web_search_call", "file_search_call", "compaction")
_MODEL = ("model", "modelId")
_CONTENT = ("content", "parts", "tool_calls")
_MAY_NAME_SESSION = re.compile(r"sess|conv|thread|chat|dialog|ticket|^[sc]id$", re.IGNORECASE)


def _detect(record: Record) -> bool:
    if _is_message(record):
        # Rows with a session column of their own are native ones that want a column mapping.
        return not any(_MAY_NAME_SESSION.search(key) for key in record.keys() - set(_SESSION))
    record = bedrock.as_request(record)
    body = _body(record)
    if body.get("input") and at(record, "response", "object") == "response":
        return True
    return any(_is_message(item) or "from" in item for item in _known_items(body))


def _known_items(body: Record) -> list[Record]:
    items = map(message_fields, objects(_listed(body))[:20])
    return [{"role": role, **item} for item in items if (role := role_of(item))]


def _is_message(record: Record) -> bool:
    return "role" in record and role_of(record) is not None and any(k in record for k in _CONTENT)


def _body(record: Record) -> Record:
    """The object that holds the messages."""
    request = decoded(first(record, "request", "request_body", "body", "kwargs"))
    inner = as_object(decoded(at(request, "body")) or request)
    return inner if _listed(record) is None and first(inner, *_LISTS) else record


def _listed(body: Record) -> list[Any] | None:
    lists = (decoded(body.get(key)) for key in ("raw_messages", *_LISTS))
    return next((items for items in lists if isinstance(items, list) and items), None)


def _read(log: LogInput) -> Iterator[Event]:
    for batch in in_batches(_conversations(log), _size):
        history = History()
        requests = {found[0].id: found for found in batch if isinstance(found, tuple)}
        _name_by_traces([request for request, _ in requests.values()])
        for request, outcome in sorted(requests.values(), key=lambda found: _order(found[0])):
            thread = history.thread_of(request, _NAME)
            # A request's first reply must name its conversation, since no later one is known.
            history.add(thread, request, 1 if request.output else DISTINCT_REPLY)
            thread.add_outcome(outcome, stable_id(request.id, "outcome"))
            if request.trace and not request.session_id and not request.has_history():
                # The rest of its session may be in other files.
                name = ("trace", request.trace)
                thread.add_link(LinkKind.PART_OF, name, request.start)
                target = link(LinkKind.TARGET, name, request.start)
                target.session_id = request.trace
                yield target
        yield from history.events()
        yield from (event for found in batch if isinstance(found, list) for event in found)


def _name_by_traces(requests: list[Request]) -> None:
    """A trace that holds several answered calls is a session. One call's retries share one too."""
    answered = Counter(request.trace for request in requests if request.output)
    for request in requests:
        if request.trace and answered[request.trace] > 1:
            request.session_id = request.session_id or request.trace


_ReadItem = tuple[Request, float | None] | list[Event]


def _size(found: _ReadItem) -> int:
    return 5000 * len(found) if isinstance(found, list) else characters(found[0])


def _order(request: Request) -> tuple[datetime, int]:
    # A chain's requests hold no history, and stay in the order logged.
    return request.start or UNDATED, sys.maxsize if request.previous_id else len(request.inputs)


def _conversations(log: LogInput) -> Iterator[_ReadItem]:
    for record, items in _records(log):
        with log.rejecting_on_error():
            if mini_swe_agent.is_text_run(items):
                yield mini_swe_agent.run_events(record, items)
            else:
                places = (record, record.get("metadata"))
                yield _request(log, record, items), outcome_of(*places)


def _records(log: LogInput) -> Iterator[tuple[Record, list[Record]]]:
    """Each conversation's own fields, and its messages."""
    loose: list[tuple[int, Record]] = []
    for record in map(litellm_payload.as_request, map(bedrock.as_request, log.records())):
        body = _body(record)
        if (items := _listed(body)) is not None and "role" not in record:
            yield record, list(log.nested_records(items))
        elif isinstance(body.get("input"), str) and "response" in record:
            yield record, [{"role": "user", "content": body["input"]}]
        elif "role" in record or role_of(record):
            loose.append((log.document, record))
        else:
            log.reject("record holds no messages")
    yield from _grouped(loose)


def _grouped(loose: list[tuple[int, Record]]) -> Iterator[tuple[Record, list[Record]]]:
    """Groups bare messages by their session id, else by their list, else by system prompt."""
    are_lists = len({document for document, _ in loose}) < len(loose)
    groups: dict[object, list[Record]] = {}
    number, role, opening = 0, None, loose[0][1] if loose else None
    for document, record in loose:
        number += role not in (None, "system") and role_of(record) == "system" and record == opening
        role = role_of(record)
        key = as_session_id(first(record, *_SESSION)) or (document if are_lists else number)
        groups.setdefault(key, []).append(record)
    for items in groups.values():
        yield {key: items[0].get(key) for key in (*_SESSION, "user_id")}, items


def _request(log: LogInput, record: Record, items: list[Record]) -> Request:
    body = _body(record)
    response = decoded(first(record, "response", "response_body"))
    response = decoded(at(response, "body")) or response
    output = read_output(response)
    model = as_name(first(record, "model", "model_name", "modelId") or first(body, *_MODEL))
    read = read_cline_message if is_cline(items) else read_message
    inputs = read_instructions(body) + join_items(list(_messages(log, items, read)))
    if output:
        output = plain_reply(output) if read is read_cline_message else output
        output.model = output.model or model
        output.usage = output.usage if any(output.usage) else read_usage(record.get("usage"))
    _apply_to_replies(record, [output] if output else inputs, model)
    request = Request("", inputs, output)
    request.start, request.end = _times(record, response)
    places = (record, record.get("metadata"), body.get("metadata"))
    names = [as_session_id(first(place, *_SESSION)) for place in places]
    # The Responses API's own conversation.
    names += [as_session_id(at(response, "conversation", "id"))]
    users = [as_name(first(place, *_USER)) for place in (*places, body)]
    # LiteLLM names the app's own user, and else the owner of the key.
    request.gateway_user = as_name(
        first(record, "end_user") or first(record.get("metadata"), *_KEY_USER)
    )
    request.session_id = next(filter(None, names), None)
    request.cost = record.get(litellm_payload.COST, _openrouter_cost(at(response, "usage")))
    request.trace = record.get(litellm_payload.TRACE)
    request.facts = {"user_id": next(filter(None, users), None), "task_id": task_id_of(*places)}
    if at(response, "object") == "response":
        request.response_id = as_name(response.get("id"))
        previous = body.get("previous_response_id") or response.get("previous_response_id")
        request.previous_id = as_name(previous)
    if request.is_transcript():
        request.label = as_name(record.get("id"))
    contents = [(content_of(message), message.model) for message in request.messages()]
    own = (at(response, "id"), record.get("id"), output and output.model)
    request.id = stable_id(own, request.session_id, request.start, request.facts, contents)
    return request


def _openrouter_cost(usage: Any) -> float | None:
    """With the customer's own provider key, `cost` is only OpenRouter's fee."""
    is_whole = isinstance(usage, dict) and "cost_details" in usage and not usage.get("is_byok")
    return as_amount(usage.get("cost")) if is_whole else None


def _messages(
    log: LogInput, items: list[Record], read: Callable[[Record], Message | None]
) -> Iterator[Message]:
    for item in items:
        if message := read(item):
            message.time = parse_time(first(item, *_TIME))
            fields = item | message_fields(item)
            message.model, message.usage = model_of(fields), usage_of(fields)
            message.feedback = message.feedback or _rating(item)
            yield message
        elif "role" in item or "type" not in item:
            log.count_record()
            log.reject("message has no known role")
        elif item["type"] not in _WORDLESS_ITEMS:
            log.skip_unknown(item["type"])


def _rating(record: Record) -> str | None:
    ratings = (
        thumbs_rating(name, record.get(name)) for name in ("feedback", "user_feedback", "rating")
    )
    return next(filter(None, ratings), None)


def _apply_to_replies(record: Record, messages: list[Message], model: str | None) -> None:
    """Gives a record's model to all its replies, and its tokens and rating to the last."""
    replies = [message for message in messages if message.role == "assistant"]
    for reply in replies:
        reply.model = reply.model or model
    if replies:
        replies[-1].feedback = replies[-1].feedback or _rating(record)
        if not any(any(reply.usage) for reply in replies):
            replies[-1].usage = read_usage(record.get("usage"))


def _times(record: Record, response: Any) -> tuple[datetime | None, datetime | None]:
    time = parse_time(first(record, *_TIME) or first(response, *_TIME))
    start = parse_time(first(record, "startTime", "start_time"))
    end = parse_time(first(record, "endTime", "end_time"))
    latency = from_seconds(record.get("latency_sec"))
    if time and latency and not start:
        return time - timedelta(milliseconds=latency), time
    return start or time, end


FORMAT = LogFormat(_NAME, _detect, _read)
