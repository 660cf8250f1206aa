"""Follows the sessions of one folder through time, to tell which launch each ran in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from netlift.intake.manifest import SITTING_GAP

Row = Mapping[str, Any]

# Most agents begin a log at the first request, which may be typed well after the launch.
MAX_WAIT = timedelta(minutes=30)
# Some logs round their times down.
_ROUNDING = timedelta(seconds=1)
# An agent may close one log a moment after it opens the next.
_OVERLAP = timedelta(minutes=1)
# Its log says when a session began by /clear, so any other began in a process of its own.
_MARKS_CLEAR = "claude-code"


@dataclass
class _Process:
    """One run of an agent. It has no launch if it was started some other way."""

    launch: Row | None
    active_at: datetime
    # Its latest session so far.
    sitting: Row | None = None


def match_launches(
    launches: Sequence[Row], sittings: Sequence[Row], by_id: Mapping[str, Row]
) -> Iterator[tuple[str, str]]:
    """Each draw's id with that of a sitting that ran in it, besides those tied `by_id`.

    Both sequences are in order of time. `by_id` gives the launch that a sitting's id names.
    """
    waiting = [_Process(launch, launch["drawn_at"]) for launch in reversed(launches)]
    running: list[_Process] = []
    for sitting in sittings:
        start = sitting["started_at"]
        while waiting and waiting[-1].active_at <= start + _ROUNDING:
            running.append(waiting.pop())
        running = [each for each in running if start - each.active_at <= SITTING_GAP]
        named = by_id.get(sitting["sitting_id"])
        if named:
            process = next((each for each in running if each.launch is named), None)
        else:
            process = _first_in(running, sitting) or _goes_on_in(running, sitting)
            if process and process.launch:
                yield process.launch["draw_id"], sitting["sitting_id"]
        if process is None:
            running.append(process := _Process(named, start))
        process.sitting, process.active_at = sitting, sitting["ended_at"]


def _first_in(running: Sequence[_Process], sitting: Row) -> _Process | None:
    """The latest launch that still waits for a session; of several, first those on its model."""
    if sitting["follows_clear"]:
        return None
    candidates = (
        (launch["owner"] is not None, launch["model"] == sitting["first_model"], place)
        for place, each in enumerate(running)
        if (launch := each.launch)
        and each.sitting is None
        and not launch["passes_id"]
        and sitting["started_at"] - each.active_at <= MAX_WAIT
        and _could_hold(each, sitting)
    )
    best = max(candidates, default=None)
    return running[best[-1]] if best else None


def _goes_on_in(running: Sequence[_Process], sitting: Row) -> _Process | None:
    """The process whose context was cleared. Clearing keeps the model."""
    if not sitting["follows_clear"] and sitting["harness"] in (_MARKS_CLEAR, None):
        return None
    candidates = []
    for place, each in enumerate(running):
        idle = sitting["started_at"] - each.active_at
        keeps_model = bool(each.sitting and each.sitting["last_model"] == sitting["first_model"])
        is_likely = sitting["follows_clear"] or (keeps_model and idle <= MAX_WAIT)
        if is_likely and idle >= -_OVERLAP and _could_hold(each, sitting):
            candidates.append((idle <= MAX_WAIT, keeps_model, each.active_at, place))
    return running[max(candidates)[-1]] if candidates else None


def _could_hold(process: _Process, sitting: Row) -> bool:
    known = process.sitting or process.launch or {}
    user = known["user_id" if process.sitting else "owner"]
    pairs = (known["harness"], sitting["harness"]), (user, sitting["user_id"])
    return all(None in pair or pair[0] == pair[1] for pair in pairs)
