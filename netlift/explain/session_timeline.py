"""A session as lines of text: its timeline, cut into segments and tasks."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import polars as pl

from netlift.core.intents import PUSHBACK
from netlift.stages.session_rows import SessionTables

_Row = dict[str, Any]

_SHORT_CHARACTERS = 110
_ENDINGS = {
    "outcome": "by the logged outcome",
    "model_change": "the model was changed after pushback",
    "give_up": "the person gave up",
    "revert": "the person had it undone",
    "confirm": "confirmed",
    "wrap_up": "the person asked to wrap it up",
    "request": "a next request followed",
    "unanswered_pushback": "pushback was the last word",
    "sitting_end": "the sitting ended",
}
_OUTRANKED = {"up": PUSHBACK, "down": ("confirm",)}
_EFFECTS = {
    "pushback": "pushback",
    "confirm": "accepts",
    "wrap_up": "wraps up",
    "give_up": "gives up",
    "revert": "reverts",
}


def segment_lines(
    segment: _Row, events: pl.DataFrame, stored: SessionTables, *, is_full: bool
) -> Iterator[str]:
    """A segment's events, from `with_requests_first`, under the tasks that they serve or judge."""
    tasks = {task["task_key"]: task for task in stored.tasks.to_dicts()}
    own = events.filter(segment_id=segment["segment_id"]).to_dicts()
    yield (
        f"Segment {segment['segment_id']}: {segment['model'] or 'no model named'}, "
        f"{segment['task_type'] or 'no task type'}, {segment['started_at']:%Y-%m-%d %H:%M} UTC"
    )
    for (key, is_rescue), group in groupby(
        own, lambda event: (event["task_key"], event["is_rescue"])
    ):
        yield ""
        yield _heading(tasks.get(key), is_rescue, segment)
        for event in group:
            yield from _event_lines(event, is_full)


def with_requests_first(events: pl.DataFrame) -> pl.DataFrame:
    """Moves each request from the task and segment that it closes to those that it opens."""
    is_opening = pl.col("opens_task").fill_null(False).cum_max().over("sitting", "reply_number")
    is_opening &= pl.col("reply_number") < pl.col("reply_number").max().over("sitting")
    source = pl.when(~is_opening).then(pl.int_range(pl.len())).backward_fill()
    return events.with_columns(pl.col("segment_id", "task_key", "is_rescue").gather(source))


def _heading(task: _Row | None, is_rescue: bool, segment: _Row) -> str:
    if is_rescue:
        return "Rescue of another model's task: not ranked"
    if task is None:
        return "Outside any task"
    facts = [_ENDINGS[task["ended_by"]], f"pushbacks {task['pushbacks']}"]
    if task["success"] is not None:
        facts.append(f"credit {task['success']:g}")
    # A day that an earlier release built has no such column.
    if kind := task.get("task_kind"):
        facts.append(f"kind {kind}")
    if task["is_lasting"] is False:
        facts.append("a failure was reported right after")
    if task["is_looping"]:
        facts.append("looped")
    if task["segment_id"] != segment["segment_id"]:
        facts.append(f"belongs to {task['model']}")
    return f"Task {task['task_key'].rpartition('/t')[2]}: {task['state']} ({', '.join(facts)})"


def _event_lines(event: _Row, is_full: bool) -> Iterator[str]:
    notes = [*_turn_notes(event), *_effect_notes(event), *_call_notes(event), *_other_notes(event)]
    speaker, words = event["role"], event["prompt"] or event["text"] or ""
    if speaker == "tool":
        speaker, words = event["tool_name"] or speaker, event["tool_input"] or ""
    elif speaker == "system" and event["is_prompt"]:
        speaker = "hand-off" if event["is_handoff"] else "command"
    if not is_full and not notes and (speaker == "system" or not words):
        return
    bracket = f"[{', '.join(notes)}] " if notes else ""
    yield f"  {event['timestamp']:%H:%M:%S} {speaker:<9} {bracket}{_shown(words, is_full)}".rstrip()
    output = "\n".join(filter(None, (event["stdout"], event["stderr"])))
    if output and (is_full or event["verdict"] not in (None, "ok", "benign")):
        yield f"{'->':>20} {_shown(output, is_full)}"


def _turn_notes(event: _Row) -> Iterator[str]:
    if not event["intent"]:
        return
    if not event["text"]:
        yield "no words logged: not counted"
        return
    yield f"{event['intent']} {event['confidence']:.0%}"
    if event["is_uncertain"]:
        # A phrase or the task model may still give the turn an effect.
        yield "unsure" if event["effect"] or event["opens_task"] else "too unsure to count"
    elif event["intent"] in _OUTRANKED.get(event["thumb"], ()):
        yield "outranked by the thumb"
    if event["tone"] != "neutral":
        yield event["tone"]
    if event["reminder"]:
        yield "reminder"


def _effect_notes(event: _Row) -> Iterator[str]:
    if event["effect"]:
        yield _EFFECTS[event["effect"]]
    elif event["intent"] in PUSHBACK:
        yield "no pushback"
    if event["opens_task"]:
        yield "opens a task"
    elif event["intent"] == "request" and not event["effect"]:
        yield "same task"


def _call_notes(event: _Row) -> Iterator[str]:
    if not event["verdict"]:
        if event["tool_status"] not in (None, "ok"):
            yield event["tool_status"]
        return
    yield "ok" if event["verdict"] == "ok" else f"{event['verdict']}: {event['reason']}"
    if not event["has_run"]:
        yield "not counted as run"
    if event["recovery"] == "abandoned":
        yield "no fix seen"
    elif event["recovery"]:
        yield f"recovery: {event['recovery']}"
    yield from (flag for flag in ("risky", "dictated") if event[f"is_{flag}"])


def _other_notes(event: _Row) -> Iterator[str]:
    if event["feedback"]:
        yield event["feedback"]
    if event["outcome"] is not None:
        yield f"outcome {event['outcome']:g}"
    if event["agent_id"] and event["role"] != "system":
        yield "subagent" if event["is_own"] else f"subagent on {event['model']}: not counted"
    elif event["is_work"] and not event["is_own"]:
        yield f"skill on {event['model']}: not counted"
    yield from (f"signal {name}" for name in event["signals"])


def _shown(text: str, is_full: bool) -> str:
    if is_full:
        return text.replace("\n", "\n" + " " * 21)
    line = " ".join(text.split())
    return line if len(line) <= _SHORT_CHARACTERS else f"{line[:_SHORT_CHARACTERS]}..."
