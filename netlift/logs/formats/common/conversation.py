"""Turns messages into events: one row for a call and its result, and tokens counted once."""

from collections.abc import Iterable
from datetime import datetime

from netlift.logs.event import Event
from netlift.logs.formats.claude_code_text import INTERRUPT, rejection_words
from netlift.logs.formats.common.messages import Call, Message
from netlift.logs.formats.common.prompts import is_greeting, typed_text
from netlift.logs.formats.common.results import Result, record_result
from netlift.logs.formats.common.usage import Usage
from netlift.logs.ids import stable_id
from netlift.logs.json_values import as_name, as_text, at, is_random_id
from netlift.logs.links import LinkKind, link
from netlift.logs.values import is_shell_tool, shell_command

# Characters of reply that two unrelated conversations are not expected to share.
DISTINCT_REPLY = 80
# Reruns of one task by one model agree for longer.
DISTINCT_RUN = 1000


class Conversation:
    """The events of one session. A `key` is the event's id, so it is the same in every copy."""

    def __init__(self, harness: str, agent_id: str | None = None) -> None:
        self.harness = harness
        self.agent_id = agent_id
        self.events: list[Event] = []
        self.calls: dict[str, Event] = {}
        # The latest reply's calls that have no result yet.
        self.waiting: list[tuple[str | None, Event]] = []

    def add(self, role: str, key: str, time: datetime | None, text: str | None = None) -> Event:
        event = Event(role, "", key, time, text, harness=self.harness, agent_id=self.agent_id)
        self.events.append(event)
        return event

    def add_prompt(self, message: Message, key: str, *, may_be_typed: bool = True) -> None:
        """Adds a message to the model, as `user` only if a person typed it."""
        may_be_typed = may_be_typed and message.role == "user" and not self.agent_id
        typed = typed_text(message.text) if may_be_typed else ""
        if typed or (may_be_typed and message.has_media and not message.text):
            self.add("user", key, message.time, typed)
        elif may_be_typed and message.text.startswith(INTERRUPT):
            self.add_feedback("interrupt", key, message.time)
        elif message.text:
            self.add("system", key, message.time, message.text)

    def add_reply(self, reply: Message, key: str) -> None:
        start = len(self.events)
        if reply.text.strip() or (not reply.calls and any(reply.usage)):
            self.add("assistant", key, reply.time, reply.text or None).model_raw = reply.model
        self.waiting = []
        for number, call in enumerate(reply.calls):
            self.add_call(call, stable_id(key, number), reply.time).model_raw = reply.model
        if len(self.events) > start:
            record_usage(self.events[start], reply.usage)
            self.events[start].duration_ms = reply.duration_ms

    def add_call(self, call: Call, key: str, time: datetime | None) -> Event:
        event = self.add("tool", key, time)
        event.tool_name, event.tool_status = call.name, "pending"
        event.is_shell = is_shell_tool(call.name) and not _is_poll(call)
        if event.is_shell:
            keystrokes = as_name(at(call.arguments, "keystrokes"))
            event.tool_input = keystrokes or shell_command(call.arguments)
        elif call.arguments is not None:
            event.tool_input = as_text(call.arguments)
        self.await_result(call.id, event)
        return event

    def await_result(self, call_id: str | None, event: Event) -> None:
        self.waiting.append((call_id, event))
        if call_id:
            self.calls[call_id] = event

    def take_call(self, result: Result) -> Event | None:
        """Pops the call that a result answers: by its id, else the first waiting under its name."""
        waiting = [event for call_id, event in self.waiting if call_id == result.call_id]
        if not (result.call_id and waiting):
            if result.call_id in self.calls:
                return self.calls[result.call_id or ""]
            waiting = [event for call_id, event in self.waiting if not (call_id and result.call_id)]
        named = [event for event in waiting if event.tool_name == result.name]
        call = next(iter(named or waiting), None)
        self.waiting = [pair for pair in self.waiting if pair[1] is not call]
        return call

    def add_result(self, result: Result) -> Event | None:
        if call := self.take_call(result):
            self.record(call, result)
        return call

    def record(self, call: Event, result: Result) -> None:
        record_result(call, result)
        words = rejection_words(result.text or "") if result.refusal is None else result.refusal
        if words is not None:
            call.tool_status = "not_run"
            self.add_feedback("reject", call.event_id, call.timestamp, words)

    def add_feedback(
        self, feedback: str, key: str, time: datetime | None, words: str | None = None
    ) -> None:
        # One key press stops every parallel call, and is one reaction.
        is_repeat = bool(self.events) and self.events[-1].feedback in ("interrupt", "reject")
        if not (is_repeat and feedback in ("interrupt", "reject")):
            self.add("feedback", stable_id(key, feedback), time, words or None).feedback = feedback

    def add_outcome(self, outcome: float | None, key: str = "outcome") -> None:
        if outcome is not None and self.events:
            times = [event.timestamp for event in self.events if event.timestamp]
            self.add("system", key, max(times, default=None)).outcome = outcome

    def add_side_call(self, purpose: str, reply: Message, key: str) -> None:
        """Adds the tokens of an API call that is no reply, such as a compaction."""
        if any(reply.usage):
            event = self.add("system", stable_id(key, "usage"), reply.time)
            # Under an agent of its own, its prompt is not taken for the conversation's size.
            event.agent_id, event.model_raw = self.agent_id or purpose, reply.model
            record_usage(event, reply.usage)

    def add_link(self, kind: LinkKind, name: tuple[str, ...], time: datetime | None) -> None:
        self.events.append(link(kind, name, time))

    def mark_copies(self, forked_at: datetime | None) -> None:
        """Marks the events as shared with forks, and those before `forked_at` as copied history."""
        for event in self.events:
            event.is_portable = True
            event.is_replayed = bool(forked_at and event.timestamp and event.timestamp < forked_at)

    def finish(self, session_id: str, **facts: str | None) -> list[Event]:
        """The events, with their session and its facts (`user_id`, `project`, `task_id`)."""
        for event in self.events:
            event.session_id = session_id
            for name, value in facts.items():
                setattr(event, name, getattr(event, name) or value)
        return self.events


def record_usage(event: Event, usage: Usage) -> None:
    event.input_tokens, event.output_tokens = usage.input, usage.output
    event.cached_tokens, event.cache_write_tokens = usage.cached, usage.written
    event.cache_write_1h_tokens = usage.written_1h


def content_of(message: Message) -> tuple[object, ...]:
    """A message's role, text and calls, without the ids, spacing and key order that vary."""
    calls = [
        (
            call.name,
            sorted(call.arguments.items())
            if isinstance(call.arguments, dict)
            else call.arguments or [],
        )
        for call in message.calls
    ]
    return message.role, message.text.strip(), calls


def random_call_id(message: Message) -> str | None:
    return next((call.id for call in message.calls if is_random_id(call.id)), None)


def opening_id(messages: Iterable[Message], min_reply_chars: int) -> str | None:
    """An id from as much of a conversation as sets it apart; None if it has not got that far.

    That takes a random call id, a dated reply, or `min_reply_chars` of replies to more than a
    greeting. System prompts are left out, since they can change with every request.
    """
    opening: list[object] = []
    size, is_asked = 0, False
    for message in messages:
        if message.role == "user" and message.text:
            opening.append(message.text.strip())
            is_asked = is_asked or not is_greeting(message.text)
        elif message.role == "assistant" and (opening or message.calls):
            content, call_id = content_of(message), random_call_id(message)
            opening.append(call_id or (content, message.time, message.model))
            size += len(message.text) + sum(len(as_text(call[1:])) for call in message.calls)
            if call_id or message.time or (is_asked and size >= min_reply_chars):
                return stable_id(opening)
            size *= is_asked
    return None


def run_id(messages: list[Message], *facts: object) -> str:
    """A session id for a whole run that names none."""
    whole = opening_id(messages, DISTINCT_RUN) or [content_of(message) for message in messages]
    return stable_id(whole, facts)


def _is_poll(call: Call) -> bool:
    """Whether a shell call only waits on a running command or types into it, as in OpenHands."""
    is_input = at(call.arguments, "is_input") in (True, "true")
    return is_input or at(call.arguments, "command") == ""
