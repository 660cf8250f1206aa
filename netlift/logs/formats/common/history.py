"""Rebuilds conversations from API calls, each of which repeats the history so far.

An event's id comes from its content, so the copies in other files get the same one. A reply's model
and tokens stand on an `assistant` event and never on a call: the fullest copy of the first is the
response, and that of the second is the next request, which holds the result.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from netlift.logs.event import Event
from netlift.logs.formats.common.conversation import (
    DISTINCT_REPLY,
    Conversation,
    content_of,
    opening_id,
    random_call_id,
    record_usage,
)
from netlift.logs.formats.common.messages import Call, Message
from netlift.logs.formats.common.results import Result
from netlift.logs.ids import stable_id
from netlift.logs.json_values import is_random_id, milliseconds
from netlift.logs.links import LinkKind

_Item = TypeVar("_Item")
# Calls are matched up within this many characters of a file, which bounds the memory.
_CHARACTERS_HELD = 128 * 2**20


@dataclass(slots=True)
class Request:
    # Tells this API call from all others.
    id: str
    inputs: list[Message]
    output: Message | None = None
    start: datetime | None = None
    end: datetime | None = None
    session_id: str | None = None
    # The trace, where one holds all the calls that answer a prompt.
    turn: str | None = None
    agent_id: str | None = None
    facts: dict[str, str | None] = field(default_factory=dict)
    # A transcript's own id, which is often a counter and so names no session.
    label: str | None = None
    # The user, if `facts` names none. Stored ids were derived without it, and must not change.
    gateway_user: str | None = None
    # The Responses API keeps the history itself, and a request names the response that it follows.
    response_id: str | None = None
    previous_id: str | None = None
    # What a gateway charged, and its id for the call, which may be that of the session.
    cost: float | None = None
    trace: str | None = None

    def has_history(self) -> bool:
        return any(message.role == "assistant" for message in self.inputs)

    def is_transcript(self) -> bool:
        return self.output is None and bool(self.inputs) and self.inputs[-1].role == "assistant"

    def messages(self) -> list[Message]:
        """The conversation as a later request will repeat it."""
        return [*self.inputs, replace(self.output, model=None)] if self.output else self.inputs


@dataclass(slots=True)
class _Reply:
    event: Event | None
    calls: list[Event]
    # The API call that gave it; None while it is known only as history.
    request_id: str | None = None


class Thread(Conversation):
    """One conversation, put together from its requests in the order they were made."""

    def __init__(self, harness: str, name: str, *, is_traced: bool) -> None:
        super().__init__(harness)
        self.name = name
        self.opening: str | None = None
        self.tip = ""
        self.facts: dict[str, str | None] = {}
        self._is_traced = is_traced
        self._replies: dict[str, _Reply] = {}
        self._prompts: dict[str, tuple[str, str | None]] = {}
        self._answered: set[str] = set()
        self._rated: set[str] = set()

    def add_request(self, request: Request) -> None:
        self.agent_id, self.waiting = request.agent_id, []
        self.facts = request.facts | {name: fact for name, fact in self.facts.items() if fact}
        self.facts["user_id"] = self.facts.get("user_id") or request.gateway_user
        keys = _MessageIds(request.agent_id)
        replies = [n for n, message in enumerate(request.inputs) if message.role == "assistant"]
        last_reply = max(replies, default=-1)
        for number, message in enumerate(request.inputs):
            for result in message.results:
                self._add_repeated_result(result, request, is_new=number > last_reply)
            if message.role == "assistant" and request.output and _is_welcome(message, keys):
                message = replace(message, role="system")
            if message.role == "assistant":
                self._add_reply(message, keys, request, is_new=False)
            elif message.text or message.has_media:
                self._add_prompt(message, keys, request, is_new=number > last_reply)
        if request.output:
            self._add_reply(request.output, keys, request, is_new=True)

    def add_call(self, call: Call, key: str, time: datetime | None) -> Event:
        is_first_use = call.id is not None and call.id not in self.calls
        event = super().add_call(call, key, time)
        # A tool's span may be exported apart from its model's, and from any that names the session.
        if self._is_traced and is_first_use:
            event.is_portable = is_random_id(call.id)
            content = None if event.is_portable else content_of(Message("assistant", calls=[call]))
            event.event_id = stable_id("call", call.id, content)
        return event

    def calls_awaited(self) -> dict[str, Event]:
        return {call_id: call for call_id, call in self.waiting if call_id}

    def _add_prompt(
        self, message: Message, keys: "_MessageIds", request: Request, is_new: bool
    ) -> None:
        place = (keys.latest_reply, request.turn or request.id)
        key = keys.of(message)
        if known := self._prompts.get(key):
            # The same words again, in a log that repeats little or none of the history.
            is_elsewhere = known[0] != place[0] or (not place[0] and known[1] != place[1])
            key = stable_id(key, place[0] or place[1])
            if not (is_new and is_elsewhere and message.role == "user") or key in self._prompts:
                return
        self._prompts[key] = place
        # In a trace, text that follows a call comes from the harness.
        may_be_typed = not (request.turn and self.waiting)
        dated = replace(message, time=message.time or request.start)
        self.add_prompt(dated, key, may_be_typed=may_be_typed)

    def _add_reply(
        self, message: Message, keys: "_MessageIds", request: Request, is_new: bool
    ) -> None:
        content_key = keys.of(message)
        call_id = random_call_id(message)
        key = keys.numbered(call_id) if call_id else content_key
        reply = self._replies.get(key) or (None if is_new else self._replies.get(content_key))
        if is_new and reply and reply.request_id not in (None, request.id):
            key, reply = stable_id(key, request.id), None
        elif is_new and not (message.text or message.calls):
            key, reply = stable_id(request.id), None
        time = message.time or (request.end if is_new else None) or request.start
        self.waiting = []
        if reply is None:
            reply = self._replies[key] = self._replies[content_key] = _Reply(None, [])
        if reply.event is None and (is_new or message.text.strip() or any(message.usage)):
            reply.event = self.add("assistant", key, time, message.text or None)
        for number, call in enumerate(message.calls):
            if number < len(reply.calls):
                self.await_result(call.id, reply.calls[number])
            else:
                reply.calls.append(self.add_call(call, stable_id(key, number), time))
        if is_new or reply.request_id is None:
            self._describe(reply, message, request if is_new else None)
        if message.feedback and key not in self._rated:
            self._rated.add(key)
            self.add_feedback(message.feedback, key, time)

    def _describe(self, reply: _Reply, message: Message, request: Request | None) -> None:
        for event in filter(None, (reply.event, *reply.calls)):
            event.model_raw = message.model if request else event.model_raw or message.model
        if reply.event and any(message.usage):
            record_usage(reply.event, message.usage)
        if reply.event and request:
            reply.request_id, reply.event.logged_cost_usd = request.id, request.cost
            reply.event.duration_ms = milliseconds(request.start, request.end) or None

    def _add_repeated_result(self, result: Result, request: Request, is_new: bool) -> None:
        call = self.take_call(result)
        # Harnesses shorten old results, so the first telling is the best.
        if call is None or call.event_id in self._answered:
            return
        self._answered.add(call.event_id)
        if is_new and request.output and request.inputs[-1].results:
            call.model_raw = call.model_raw or request.output.model
        if call.exit_code is None:
            self.record(
                call, replace(result, is_error=result.is_error or call.tool_status == "error")
            )


class _MessageIds:
    """Ids for the messages of one request, which hold when older messages are dropped."""

    def __init__(self, agent_id: str | None) -> None:
        self.prompt: str | None = None
        self.latest_reply = ""
        self._agent_id = agent_id
        self._counts: Counter[str] = Counter()

    def of(self, message: Message) -> str:
        if message.role != "assistant":
            content = stable_id(content_of(message))
            self.prompt = content if message.role == "user" else self.prompt
            return self.numbered(content)
        self.latest_reply = self.numbered(stable_id(self.prompt, content_of(message)))
        return self.latest_reply

    def numbered(self, content: str) -> str:
        self._counts[content] += 1
        return stable_id(self._agent_id, content, self._counts[content])


def _is_welcome(message: Message, keys: _MessageIds) -> bool:
    """Whether a reply is the app's fixed welcome, which comes before any prompt."""
    return keys.prompt is None and not message.calls and not keys.latest_reply


class History:
    """Sorts requests into conversations: by session id, else by the history that they extend."""

    def __init__(self, *, is_traced: bool = False) -> None:
        self._is_traced = is_traced
        self._threads: list[Thread] = []
        self._named: dict[tuple[str, str | None], Thread] = {}
        # The conversations that now end at a digest, oldest first, and the latest that ever did.
        self._tips: dict[str, dict[Thread, None]] = {}
        self._passed: dict[str, Thread] = {}
        # Each response's conversation, and the first response of its chain in this file.
        self._responses: dict[str, tuple[Thread, str]] = {}

    def thread_of(self, request: Request, harness: str) -> Thread:
        if request.session_id:
            # Some apps give every user the same session id.
            user = None if is_random_id(request.session_id) else request.facts.get("user_id")
            key = (request.session_id, user)
            if key not in self._named:
                self._named[key] = self._new_thread(harness, request.session_id)
            return self._named[key]
        if request.previous_id:
            return self._new_thread(harness, request.id)
        digests = _digests(request.inputs, request)
        # Two transcripts that say the same are two conversations.
        prefixes = (digests[:-1] if request.is_transcript() else digests)[::-1]
        for digest in prefixes:
            if waiting := self._tips.get(digest):
                return next(iter(waiting))
        # A request may branch off an earlier one, when a prompt is edited or sent again.
        for digest in prefixes if request.output else ():
            if digest in self._passed:
                return self._passed[digest]
        return self._new_thread(harness, request.turn or request.id)

    def add(self, thread: Thread, request: Request, min_reply_chars: int) -> None:
        """Adds a request to its thread, and names the thread by `opening_id` if need be."""
        previous, first_id = self._responses.get(request.previous_id or "", (None, None))
        if previous and previous is not thread:
            thread.calls |= previous.calls_awaited()
        thread.add_request(request)
        if request.session_id or request.agent_id:
            return
        if request.response_id:
            self._responses[request.response_id] = thread, first_id or request.response_id
            thread.add_link(LinkKind.TARGET, ("response", request.response_id), request.start)
        if request.previous_id:
            name = ("response", first_id or request.previous_id)
            thread.add_link(LinkKind.FOLLOWS, name, request.start)
            # Many conversations go on with the same few words.
            min_reply_chars = DISTINCT_REPLY
        messages = request.messages()
        known = _first_replies(messages) if self._is_traced else messages
        if thread.opening is None and (opening := opening_id(known, min_reply_chars)):
            thread.opening = stable_id(opening, _owner(request))
        digests = _digests(messages, request)
        # The next request may word this reply differently, so the history alone is a tip too.
        for digest in digests[-2 if request.output and request.has_history() else -1 :]:
            self._tips.get(thread.tip, {}).pop(thread, None)
            self._tips.setdefault(digest, {})[thread] = None
            self._passed[digest], thread.tip = thread, digest

    def events(self) -> Iterator[Event]:
        taken: set[str] = set()
        for thread in self._threads:
            name = thread.opening or thread.name
            if name in taken:
                name = f"{name}~{stable_id(thread.name, thread.facts.get('user_id'))[:12]}"
            taken.add(name)
            yield from thread.finish(name, **thread.facts)

    def _new_thread(self, harness: str, name: str) -> Thread:
        thread = Thread(harness, name, is_traced=self._is_traced)
        self._threads.append(thread)
        return thread


def _first_replies(messages: list[Message]) -> list[Message]:
    """The messages without the later replies of each turn, on which its calls would differ."""
    said = [message for message in messages if message.role == "assistant" or message.text]
    return [
        message
        for earlier, message in zip([None, *said], said, strict=False)
        if message.role != "assistant" or earlier is None or earlier.role != "assistant"
    ]


def _owner(request: Request) -> str:
    """A hash of user, task and label, which keeps conversations with equal words apart."""
    return stable_id(request.facts.get("user_id"), request.facts.get("task_id"), request.label)


def _digests(messages: list[Message], request: Request) -> list[str]:
    """A digest of each prefix of the conversation."""
    digests = [stable_id(_owner(request), request.gateway_user)]
    for message in messages:
        if message.role != "system":
            content = random_call_id(message) or content_of(message)
            digests.append(stable_id(digests[-1], content, message.time, message.model))
    return digests[1:]


def in_batches(items: Iterable[_Item], size_of: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Groups items into lists small enough to hold in memory."""
    batch: list[_Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= _CHARACTERS_HELD:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def characters(request: Request) -> int:
    """About how much memory a request takes."""
    return 1000 + sum(
        500
        + len(message.text)
        + sum(len(result.text or "") for result in message.results)
        + sum(len(str(call.arguments)) for call in message.calls)
        for message in request.inputs
    )
