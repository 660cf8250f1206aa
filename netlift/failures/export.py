"""Corrections and recoveries as JSON Lines to train on: chats, or preference pairs."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import chain
from typing import Any

import msgspec
import polars as pl

from netlift.failures.episodes import CORRECTION, RECOVERY, Episode, corrections, recoveries
from netlift.failures.sittings import Event, sittings_with_failures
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
    """A line for each episode. `counts` gets the lines by kind, and those withheld as secret."""
    finders = [_FINDERS[kind]] if kind else _FINDERS.values()
    for sitting in sittings_with_failures(home, days):
        for episode in chain.from_iterable(find(sitting) for find in finders):
            record = _chat(episode) if shape == "chat" else _preference(episode)
            if record is None or model not in (None, episode.trigger.model):
                continue
            events = (*episode.before, *episode.after)
            texts = pl.Series([text for e in events for text in (e.text, e.tool_input, e.output)])
            if count_surviving_secrets(texts, home.config.privacy):
                counts[WITHHELD] += 1
                continue
            counts[episode.kind] += 1
            yield msgspec.json.encode(record | {"metadata": _metadata(episode)}) + b"\n"


def _chat(episode: Episode) -> _Json:
    """The episode as messages, with weight 0 up to the mistake and 1 after it."""
    messages = []
    for at, event in enumerate((*episode.before, *episode.after)):
        message, *result = _messages(event, at)
        if message["role"] == "assistant":
            message["weight"] = int(at >= len(episode.before) and event.verdict != "model_error")
        messages += [message, *result]
    # A chat ends on the message to be learnt, not on a tool's output.
    return {"messages": messages[:-1] if messages[-1]["role"] == "tool" else messages}


def _preference(episode: Episode) -> _Json | None:
    if episode.rejected is None:
        return None
    chosen, rejected = (_messages(each, 0)[:1] for each in (episode.chosen, episode.rejected))
    asked = episode.before[: episode.before.index(episode.rejected)]
    prompt = [_messages(event, 0)[0] for event in asked if event.role != "tool"]
    while prompt and prompt[-1]["role"] == "assistant":
        prompt.pop()
    if chosen == rejected or not prompt:
        return None
    return {"prompt": prompt, "chosen": chosen, "rejected": rejected}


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
    """The call's input as a JSON object, even if it was stored without its middle."""
    if event.is_shell:
        return msgspec.json.encode({"command": event.tool_input}).decode()
    try:
        msgspec.json.decode(event.tool_input, type=dict)
    except (msgspec.DecodeError, RecursionError):
        return msgspec.json.encode({"input": event.tool_input}).decode()
    return event.tool_input


def _metadata(episode: Episode) -> _Json:
    event = episode.trigger
    return {
        "kind": episode.kind,
        "day": event.day,
        "session_id": event.session_id,
        "event_id": event.event_id,
        "rejected_model": event.model,
        "chosen_model": episode.chosen.model or event.model,
        "cause": event.text if episode.kind == CORRECTION else event.reason,
        "accepted_by": episode.accepted_by,
    }
