"""Turns the spans of OTLP and Langfuse traces into events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from typing import Any, Literal

from netlift.logs.event import Event
from netlift.logs.formats.common.conversation import DISTINCT_REPLY, content_of, random_call_id
from netlift.logs.formats.common.history import History, Request, Thread
from netlift.logs.formats.common.messages import ANSWER_TOOL, Call, Message
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.scores import Score, add_score, detached_scores
from netlift.logs.formats.common.usage import Usage
from netlift.logs.ids import stable_id
from netlift.logs.json_values import milliseconds
from netlift.logs.links import LinkKind, link
from netlift.logs.values import UNDATED

SpanKind = Literal["model", "tool", "agent", "other"]
_DEEPEST = 200
# Two spans of one API call share at least this much of their time.
_SAME_CALL_OVERLAP = 0.8


@dataclass(slots=True)
class Span:
    trace_id: str
    id: str
    parent_id: str | None = None
    kind: SpanKind = "other"
    start: datetime | None = None
    end: datetime | None = None
    session_id: str | None = None
    harness: str | None = None
    facts: dict[str, str | None] = field(default_factory=dict)
    inputs: list[Message] = field(default_factory=list)
    output: Message | None = None
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    is_failed: bool = False
    call: Call | None = None
    result: Result = field(default_factory=lambda: Result(None, None))
    scores: list[Score] = field(default_factory=list)
    response_id: str | None = None
    # Whether it was put together from log records, and the span itself may be in another file.
    is_stand_in: bool = False


def trace_events(spans: Iterable[Span], harness: str) -> Iterator[Event]:
    """The events of spans in any order, from any number of traces."""
    traces: dict[str, dict[str, Span]] = {}
    for span in sorted(spans, key=lambda span: (span.start or UNDATED, span.end or UNDATED)):
        traces.setdefault(span.trace_id, {})[span.id] = span
    history = History(is_traced=True)
    parts = [_Trace(trace, part) for trace in traces.values() for part in _by_session(trace)]
    detached = [event for part in parts for event in part.add_to(history, harness)]
    return chain(history.events(), detached)


def session_link(span: Span) -> Event:
    """Gives a span's session and user to the spans of its trace that are in other files."""
    event = link(LinkKind.TARGET, ("session", span.trace_id), span.start)
    event.session_id = span.session_id or span.trace_id
    event.user_id, event.task_id = span.facts.get("user_id"), span.facts.get("task_id")
    return event


def _ancestors(span: Span, spans: dict[str, Span]) -> Iterator[Span]:
    for _ in range(_DEEPEST):
        parent = spans.get(span.parent_id or "")
        if parent is None or parent is span:
            return
        yield (span := parent)


def _by_session(spans: dict[str, Span]) -> Iterable[list[Span]]:
    """Groups a trace's spans by the outermost session id above each."""
    named = next((span.session_id for span in spans.values() if span.session_id), None)
    parts: dict[str | None, list[Span]] = {}
    for span in spans.values():
        ids = [found.session_id for found in (span, *_ancestors(span, spans)) if found.session_id]
        span.session_id = ids[-1] if ids else named
        parts.setdefault(span.session_id, []).append(span)
    return parts.values()


class _Trace:
    def __init__(self, by_id: dict[str, Span], spans: list[Span]) -> None:
        self._by_id, self._spans = by_id, spans
        self._facts: dict[str, str | None] = {}
        for span in reversed(spans):
            self._facts |= {name: fact for name, fact in span.facts.items() if fact}
        self._agents = [span for span in spans if span.kind == "agent"]
        self._unrun: list[Event] = []
        self._latest_models: dict[str | None, str | None] = {}

    def add_to(self, history: History, harness: str) -> list[Event]:
        """Adds the trace to its conversation. Returns the scores that are about other traces."""
        calls = self._model_calls()
        tools = [span for span in self._spans if span.kind == "tool"]
        harness = next((span.harness for span in self._spans if span.harness), harness)
        scores = {score.id: score for span in self._spans for score in span.scores}.values()
        session_id = self._spans[0].session_id
        if not (calls or tools):
            return detached_scores(scores, session_id, harness)
        requests = {span.id: self._request(span) for span in calls}
        _mark_side_requests(list(requests.values()))
        main = [request for request in requests.values() if request.agent_id is None]
        self._copy_agent_content(main)
        opening = main[0] if main else replace(self._request(self._spans[0]), inputs=[])
        thread = history.thread_of(opening, harness)
        thread.facts = thread.facts or self._facts
        start = len(thread.events)
        for span in self._spans:
            if request := requests.get(span.id):
                history.add(thread, request, DISTINCT_REPLY)
                self._link_reply(thread, span, request)
                self._latest_models[span.parent_id] = span.model
                self._unrun += [call for _, call in thread.waiting if request.output]
            elif span.call and span.call.name != ANSWER_TOOL:
                self._add_tool(thread, span, span.call)
        self._unwrap_prompt(thread.events[start:])
        own = [score for score in scores if self._is_own(score)]
        self._add_scores(thread, own, thread.events[start:])
        self._link_trace(thread, is_wordless=not any(request.inputs for request in main))
        return detached_scores([score for score in scores if score not in own], session_id, harness)

    def _model_calls(self) -> list[Span]:
        """One span for each API call, however many layers of instrumentation recorded it."""
        models = [span for span in self._spans if span.kind == "model"]
        inner: dict[str, list[Span]] = {}
        for span in models:
            for outer in _ancestors(span, self._by_id):
                if outer.kind == "tool":
                    break
                inner.setdefault(outer.id, []).append(span)
        calls: list[Span] = []
        for span in (span for span in models if span.id not in inner):
            twin = next((other for other in calls[-8:] if _is_same_call(span, other)), None)
            if twin is None:
                calls.append(span)
            else:
                _merge(twin, span)
        for wrapper in (span for span in reversed(models) if span.id in inner):
            leaves = [span for span in inner[wrapper.id] if span.id not in inner]
            if len(leaves) == 1:
                _fill(leaves[0], wrapper)
        self._agents += [span for span in models if span.id in inner]
        if calls:
            return [span for span in calls if span.output or span.inputs or not span.is_failed]
        # An agent's span repeats the tokens of its model calls, which may be in another file.
        said = [span for span in self._agents if span.output and span.inputs]
        return [replace(span, usage=Usage()) for span in said[:1]]

    def _request(self, span: Span) -> Request:
        output = span.output or (None if span.is_failed else Message("assistant"))
        if output:
            usage = span.usage if any(span.usage) or span.kind == "agent" else output.usage
            output = replace(output, model=output.model or span.model, usage=usage)
        request = Request(stable_id(span.trace_id, span.id), span.inputs, output)
        request.start, request.end, request.turn = span.start, span.end, span.trace_id
        request.session_id, request.facts = span.session_id, self._facts
        request.agent_id = self._delegating_tool(span)
        return request

    def _delegating_tool(self, span: Span) -> str | None:
        tools = (outer.id for outer in _ancestors(span, self._by_id) if outer.kind == "tool")
        return next(tools, None)

    def _copy_agent_content(self, main: list[Request]) -> None:
        """Copies messages from the agent's span to model calls that recorded none."""
        agent = next((span for span in self._agents if span.inputs), None)
        if agent and main and not any(request.inputs for request in main):
            main[0].inputs = agent.inputs
            last = main[-1].output
            if agent.output and last and not (last.text or last.calls):
                last.text = agent.output.text

    def _unwrap_prompt(self, events: list[Event]) -> None:
        """Reduces a templated prompt to the words that the agent's span received."""
        agent = next((span for span in self._agents if span.inputs), None)
        prompts = [event for event in events if event.role == "user"]
        if agent and prompts and agent.inputs[-1].role == "user":
            typed = agent.inputs[-1].text.strip()
            if typed and typed in (prompts[-1].text or ""):
                prompts[-1].text = typed
                if len(prompts) == 2 and events.index(prompts[1]) == events.index(prompts[0]) + 1:
                    prompts[0].role = "system"

    def _add_tool(self, thread: Thread, span: Span, call: Call) -> None:
        above = _ancestors(span, self._by_id)
        if any(outer.call and outer.call[1:] == call[1:] for outer in above):
            return
        named = [event for event in self._unrun if event.tool_name == call.name]
        event = thread.calls.get(call.id or "")
        if event is None or not (event.is_portable or event in self._unrun):
            words = [word for word in _words(call.arguments) if word]
            same = [found for found in named if all(w in (found.tool_input or "") for w in words)]
            event = next(iter(same or named), None)
        if event is None:
            thread.agent_id = self._delegating_tool(span)
            event = thread.add_call(call, stable_id(span.trace_id, span.id), span.start)
            event.model_raw = self._caller(span)
        self._unrun = [other for other in self._unrun if other is not event]
        duration = milliseconds(span.start, span.end)
        thread.record(event, replace(span.result, is_error=span.is_failed, duration_ms=duration))

    def _caller(self, tool: Span) -> str | None:
        """The model of the latest call beside the tool, else that of the nearest span above."""
        above = (span.model for span in _ancestors(tool, self._by_id))
        return self._latest_models.get(tool.parent_id) or next(filter(None, above), None)

    def _end(self) -> datetime | None:
        times = (span.end or (span.start if span.kind == "model" else None) for span in self._spans)
        return max(filter(None, times), default=None)

    def _is_own(self, score: Score) -> bool:
        responses = {span.response_id for span in self._spans} - {None}
        if score.response_id and responses:
            return score.response_id in responses
        return score.trace_id == self._spans[0].trace_id

    def _add_scores(self, thread: Thread, scores: list[Score], events: list[Event]) -> None:
        """Adds each score where its turn ended, however much later it was given."""
        thread.agent_id = None
        prompts = [event.timestamp for event in events if event.role == "user" and event.timestamp]
        for score in scores:
            rated = self._by_id.get(score.span_id or "")
            end = rated.end if rated else None
            is_earlier_turn = end is not None and any(time > end for time in prompts)
            add_score(thread, score, end if is_earlier_turn else self._end())

    def _link_reply(self, thread: Thread, span: Span, request: Request) -> None:
        reply, time = request.output, request.end or request.start
        if reply is None:
            return
        # Log records carry the words of a call, and travel apart from its span.
        if span.is_stand_in and any(reply.usage):
            thread.add_link(LinkKind.TARGET, ("call", span.trace_id, span.id), time)
        elif not (span.is_stand_in or request.inputs or reply.text or reply.calls):
            thread.add_link(LinkKind.REPEATS, ("call", span.trace_id, span.id), time)
        if request.agent_id is None and not reply.calls:
            thread.add_link(LinkKind.TARGET, ("span", span.trace_id, span.id), time)
            if span.response_id:
                thread.add_link(LinkKind.TARGET, ("response", span.response_id), time)

    def _link_trace(self, thread: Thread, *, is_wordless: bool) -> None:
        span, end = self._spans[0], self._end()
        thread.add_link(LinkKind.TARGET, ("trace", span.trace_id), end)
        kind = LinkKind.TARGET if span.session_id else LinkKind.PART_OF
        thread.add_link(kind, ("session", span.trace_id), end)
        if is_wordless and not span.session_id:
            thread.add_link(LinkKind.PART_OF, ("trace", span.trace_id), end)


def _words(arguments: Any) -> list[str]:
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    return [value for value in values if isinstance(value, str)]


def _is_same_call(span: Span, other: Span) -> bool:
    """Whether two sibling spans record one API call, as when two libraries trace it."""
    if not (span.start and span.end and other.start and other.end):
        return False
    shared = min(span.end, other.end) - max(span.start, other.start)
    whole = max(span.end, other.end) - min(span.start, other.start)
    if shared < whole * _SAME_CALL_OVERLAP:
        return False
    if not (span.output and other.output):
        return any(span.usage) and span.usage[:2] == other.usage[:2]
    is_same_prompt = _opening(span.inputs, "user") == _opening(other.inputs, "user")
    return is_same_prompt and content_of(span.output) == content_of(other.output)


def _merge(kept: Span, twin: Span) -> None:
    if twin.output and random_call_id(twin.output):
        kept.inputs, kept.output = twin.inputs or kept.inputs, twin.output
    # The served name extends the requested one.
    kept.model = max(kept.model or "", twin.model or "", key=len) or None
    _fill(kept, twin)


def _fill(kept: Span, other: Span) -> None:
    kept.inputs = kept.inputs or other.inputs
    # One layer may record only the text of a reply.
    if kept.output is None or (other.output and other.output.calls and not kept.output.calls):
        kept.output = other.output
    kept.model = kept.model or other.model
    kept.response_id = kept.response_id or other.response_id
    kept.usage = kept.usage if any(kept.usage) else other.usage


def _opening(messages: list[Message], role: str) -> str | None:
    return next((found.text for found in messages if found.role == role and found.text), None)


def _mark_side_requests(requests: list[Request]) -> None:
    """Gives an `agent_id` to requests outside the longest conversation, such as a router's."""
    prompted = [r for r in requests if r.agent_id is None and _opening(r.inputs, "user")]
    if len(prompted) < 2:
        return
    first = prompted[0].inputs
    for request in prompted:
        # Some libraries flatten the history into one prompt, which grows with each call.
        if len(request.inputs) == len(first) == 1 and request.inputs[0].text.startswith(
            first[0].text
        ):
            request.inputs = first
    main = max(prompted, key=_weight)
    prompt, system = _opening(main.inputs, "user"), _opening(main.inputs, "system")
    for request in prompted:
        own_prompt, own_system = (_opening(request.inputs, role) for role in ("user", "system"))
        if own_prompt != prompt:
            is_side = own_system is None or own_system != system
        else:
            is_side = own_system != system and _weight(request)[0] == 0
            is_side = is_side and _model(request) != _model(main)
        if is_side:
            request.agent_id = stable_id(request.turn, own_prompt, own_system)[:16]


def _weight(request: Request) -> tuple[int, int]:
    replies = sum(message.role == "assistant" for message in request.inputs)
    return replies, len(request.output.text) if request.output else 0


def _model(request: Request) -> str | None:
    return request.output.model if request.output else None
