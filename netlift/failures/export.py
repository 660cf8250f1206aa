"""Corrections and recoveries as JSON Lines to train on: chats, or preference pairs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain
from typing import Any

import msgspec
import polars as pl

from netlift.failures.episodes import CORRECTION, RECOVERY, Lesson, corrections, recoveries
from netlift.failures.sittings import Event, troubled_sittings
from netlift.privacy.audit import count_surviving_secrets
from netlift.warehouse.home import Home

WITHHELD = "withheld"
_FINDERS = {CORRECTION: corrections, RECOVERY: recoveries}
_Json = dict[str, Any]


def export_lines(
    home: Home,
    days: list[date],
    shape: str,
    counts: Counter[str],
    *,
    kind: str | None = None,
    model: str | None = None,
) -> Iterator[bytes]:
    """Enters in `counts` the lines of each kind, and those withheld for holding a secret."""
    finders = [_FINDERS[kind]] if kind else _FINDERS.values()
    for sitting in troubled_sittings(home, days):
        for lesson in chain.from_iterable(find(sitting) for find in finders):
            record = _chat(lesson) if shape == "chat" else _preference(lesson)
            if record is None or model not in (None, lesson.turning_point.model):
                continue
            texts = pl.Series(list(_texts(lesson)))
            if count_surviving_secrets(texts, home.config.privacy):
                counts[WITHHELD] += 1
                continue
            counts[lesson.kind] += 1
            yield msgspec.json.encode(record | {"metadata": _metadata(lesson)}) + b"\n"


def _chat(lesson: Lesson) -> _Json:
    """What went wrong is context, with weight 0; what followed is to be learnt."""
    messages = []
    for at, event in enumerate((*lesson.before, *lesson.after)):
        message, *result = _messages(event, at)
        if message["role"] == "assistant":
            message["weight"] = int(at >= len(lesson.before) and event.verdict != "model_error")
        messages += [message, *result]
    # A chat ends on the message to be learnt, not on a tool's output.
    return {"messages": messages[:-1] if messages[-1]["role"] == "tool" else messages}


def _preference(lesson: Lesson) -> _Json | None:
    if lesson.rejected is None:
        return None
    chosen, rejected = (_messages(each, 0)[:1] for each in (lesson.chosen, lesson.rejected))
    asked = _up_to(lesson.before, lesson.rejected)
    prompt = [_messages(event, 0)[0] for event in asked if event.role != "tool"]
    while prompt and prompt[-1]["role"] == "assistant":
        prompt.pop()
    if chosen == rejected or not prompt:
        return None
    return {"prompt": prompt, "chosen": chosen, "rejected": rejected}


def _up_to(events: Sequence[Event], end: Event) -> Sequence[Event]:
    return events[: events.index(end)]


def _messages(event: Event, number: int) -> list[_Json]:
    if event.role != "tool":
        return [{"role": event.role, "content": event.text}]
    call_id = f"call_{number}"
    function = {"name": event.tool_name or "tool", "arguments": _arguments(event)}
    call = {"id": call_id, "type": "function", "function": function}
    status = f"\n[exit code {event.exit_code}]" if event.exit_code else ""
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": f"{event.output}{status}".strip()},
    ]


def _arguments(event: Event) -> str:
    """Always a JSON object, though a long input is stored without its middle."""
    if event.is_shell:
        return msgspec.json.encode({"command": event.tool_input}).decode()
    try:
        msgspec.json.decode(event.tool_input, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return msgspec.json.encode({"input": event.tool_input}).decode()
    return event.tool_input


def _metadata(lesson: Lesson) -> _Json:
    event = lesson.turning_point
    return {
        "kind": lesson.kind,
        "day": event.day,
        "session_id": event.session_id,
        "event_id": event.event_id,
        "rejected_model": event.model,
        "chosen_model": lesson.chosen.model or event.model,
        "cause": event.text if lesson.kind == CORRECTION else event.reason,
        "accepted_by": lesson.accepted_by,
    }


def _texts(lesson: Lesson) -> Iterator[str]:
    for event in (*lesson.before, *lesson.after):
        yield from (event.text, event.tool_input, event.output)
