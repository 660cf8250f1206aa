import json

import pytest

from netlift.explain.session_timeline import _turn_notes
from tests.homes import session
from tests.report.building import built_home

REACTIONS = ("thanks, that works", "it still fails\x1b[2J")


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    events = [
        event
        for n in range(8)
        for event in session(f"chat-{n}", "2026-03-01T09:00", f"m-{n % 2}", REACTIONS[n // 4])
    ]
    return built_home(tmp_path_factory.mktemp("explain"), events)


def test_explain_shows_labels_verdicts_tasks_and_sums(cli):
    out = " ".join(cli("explain", "chat-0").out.split())
    assert "Task 1: clean (confirmed" in out
    assert "shell [ok] ls" in out
    assert "user [confirm" in out
    assert "task_success 100.0% 1 / 1" in out


def test_explain_sends_no_escape_to_the_terminal(cli):
    assert "it still fails\\x1b[2J" in cli("explain", "t-7", "--full").out


def test_explain_lists_the_sessions_behind_a_number_worst_first(cli):
    out = cli("explain", "--metric", "task_success", "--model", "m-1", "--format", "json").out
    assert [(row["session_id"], row["task_success"]) for row in json.loads(out)] == [
        *(("chat-5", 0), ("chat-7", 0)),
        *(("chat-1", 1), ("chat-3", 1)),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chat"], "8 sessions match"),
        (["'; drop"], "no stored session"),
        (["chat-0", "--model", "m-0"], "need --metric"),
        (["--metric", "speed"], "Choose from first_pass"),
        (["--metric", "first_pass", "--model", "m-9"], "Stored: m-0, m-1"),
    ],
)
def test_explain_names_a_mistake(cli, arguments, cause):
    assert cause in cli("explain", *arguments, expect=2).err


@pytest.mark.parametrize(
    ("effect", "note"), [("pushback", "unsure"), (None, "too unsure to count")]
)
def test_a_turn_that_counted_is_not_said_to_be_too_unsure_to_count(effect, note):
    turn = {"intent": "request", "text": "hm", "confidence": 0.4, "is_uncertain": True}
    turn |= {"tone": "neutral", "reminder": False, "effect": effect, "opens_task": False}
    assert list(_turn_notes(turn)) == ["request 40%", note]


def test_a_request_to_another_model_is_shown_with_the_task_that_it_opens(tmp_path):
    first = session("chat", "2026-03-01T09:00", "m-1", "now add a changelog")
    second = session("chat", "2026-03-01T09:10", "m-2")[1:]
    out = built_home(tmp_path, first + second)("explain", "chat").out
    places = [out.index(text) for text in ("Task 1", "m-2", "Task 2", "now add a changelog")]
    assert places == sorted(places)
