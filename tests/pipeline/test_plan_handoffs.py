"""A plan and the fresh session that carries it out are one sitting."""

import itertools
import uuid
from datetime import date

import pytest

from tests.homes import Cli, write_log
from tests.pipeline.test_sessions import take

PLANNING, BUILDING, THIRD = (str(uuid.UUID(int=number)) for number in (1, 2, 3))
PLAN = "# Coupons\n\n1. add a table"
HANDOFF = f"Implement the following plan:\n\n{PLAN}"
EXIT_PLAN = {"name": "ExitPlanMode", "input": {"plan": PLAN}}
WRITE_PLAN = {"name": "Write", "input": {"file_path": "/srv/shop/docs/coupons.md", "content": ""}}
EDIT = {"name": "Edit", "input": {"file_path": "/srv/shop/cart.py"}}


def naming(session_id):
    return f"{HANDOFF}\n\nThe transcript is at /srv/.claude/projects/shop/{session_id}.jsonl"


def transcript(session_id, minute, *steps, folder="/srv/shop"):
    """A Claude Code log. A text is a prompt, and anything else a call."""
    rows = []
    for number, step in enumerate(steps):
        event_id = str(uuid.uuid5(uuid.UUID(session_id), f"{minute} {number}"))
        message = {"role": "user", "content": step}
        if not isinstance(step, str):
            content = [{"type": "tool_use", "id": f"toolu_{event_id}", **step}]
            message = {"role": "assistant", "id": event_id, "model": "m-1", "content": content}
        place = {"sessionId": session_id, "uuid": event_id, "parentUuid": None, "cwd": folder}
        time = f"2026-03-{minute}:{number:02}Z"
        rows.append({"type": message["role"], "timestamp": time, "message": message, **place})
    return rows


def sittings(events):
    return dict(events.select("session_id", "sitting_id").unique().rows())


def test_a_chain_is_joined_whatever_the_order_of_arrival(tmp_path):
    logs = [
        transcript(PLANNING, "01T23:50", "plan the coupons", EXIT_PLAN),
        transcript(BUILDING, "02T09:00", naming(PLANNING), EXIT_PLAN),
        transcript(THIRD, "02T20:00", naming(BUILDING), EDIT),
    ]
    paths = [write_log(tmp_path / f"{number}.jsonl", rows) for number, rows in enumerate(logs)]
    for number, order in enumerate(itertools.permutations(paths)):
        for path in order:
            events = take(tmp_path / f"home{number}", path)
        assert sittings(events) == dict.fromkeys((PLANNING, BUILDING, THIRD), f"{PLANNING}#1")
        assert set(events["day"]) == {date(2026, 3, 1)}
        assert events["position"].to_list() == list(range(6))


@pytest.mark.parametrize(
    ("call", "building", "is_joined"),
    [
        (EXIT_PLAN, transcript(BUILDING, "01T09:05", HANDOFF, EDIT), True),
        (WRITE_PLAN, transcript(BUILDING, "01T09:05", "implement docs/coupons.md", EDIT), True),
        (WRITE_PLAN, transcript(BUILDING, "01T09:05", "implement docs/refunds.md", EDIT), False),
        (WRITE_PLAN, transcript(BUILDING, "01T09:05", "shorten docs/coupons.md", EDIT), False),
        (EXIT_PLAN, transcript(BUILDING, "01T09:05", HANDOFF, EDIT, folder="/srv/blog"), False),
        (EXIT_PLAN, transcript(BUILDING, "03T09:05", naming(PLANNING), EDIT), False),
        (EXIT_PLAN, transcript(BUILDING, "01T09:05", "fix it", EDIT, HANDOFF, EDIT), False),
        (EXIT_PLAN, transcript(BUILDING, "01T09:05", naming(THIRD), EDIT), False),
    ],
    ids=["title", "file", "other file", "no go-ahead", "other project", "late", "busy", "missing"],
)
def test_what_ties_a_session_to_a_plan(tmp_path, logs, call, building, is_joined):
    write_log(logs / "a.jsonl", transcript(PLANNING, "01T09:00", "plan the coupons", call))
    write_log(logs / "b.jsonl", building)
    joined = sittings(take(tmp_path / "home", logs))[BUILDING]
    assert joined == f"{PLANNING if is_joined else BUILDING}#1"


def test_a_planning_session_that_goes_on_alone_is_left_alone(tmp_path, logs):
    planning = transcript(PLANNING, "01T09:00", "plan the coupons", EXIT_PLAN)
    write_log(logs / "a.jsonl", planning)
    write_log(logs / "b.jsonl", transcript(BUILDING, "01T09:05", HANDOFF, EDIT))
    assert sittings(take(tmp_path / "home", logs))[BUILDING] == f"{PLANNING}#1"
    write_log(logs / "a.jsonl", planning + transcript(PLANNING, "01T10:00", "plan refunds", EDIT))
    assert sittings(take(tmp_path / "home", logs))[BUILDING] == f"{BUILDING}#1"


def test_the_task_belongs_to_the_planning_session_and_either_id_explains_it(tmp_path, logs):
    write_log(logs / "a.jsonl", transcript(PLANNING, "01T23:50", "plan the coupons", EXIT_PLAN))
    write_log(logs / "b.jsonl", transcript(BUILDING, "02T00:05", HANDOFF, EDIT, "commit this"))
    cli = Cli(tmp_path / "home")
    cli("run", logs)
    assert cli.sql("select day, session_id, state from tasks") == [
        {"day": "2026-03-01", "session_id": PLANNING, "state": "clean"}
    ]
    for session_id in (PLANNING, BUILDING):
        shown = cli("explain", session_id).out
        assert "plan the coupons" in shown
        assert "wraps up] commit this" in shown
