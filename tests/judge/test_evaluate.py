"""`netlift evaluate --judge`."""

import json

import pytest

from tests.homes import write_log

# The classifier's rules are sure of the first two, and wrong about the second here.
ROWS = [
    {"text": "it still fails", "intent": "failure", "agent_tail": "Claude mailed ana@example.com"},
    {"text": "thanks", "intent": "correction"},
    {"text": "revert that", "intent": "correction"},
    {"text": "go ahead", "intent": "proceed"},
    {"text": "fix the tests", "task_type": "coding"},
]
ANSWERS = {"it still fails": "failure", "thanks": "correction", "revert that": "correction"}


@pytest.fixture
def file(tmp_path):
    return write_log(tmp_path / "turns.jsonl", ROWS)


def test_the_judge_is_scored_beside_the_classifier(cli, server, file):
    cli.configure(server.settings())
    server.answer = lambda exchange: ANSWERS.get(exchange["user_said"], "no idea")
    result = cli("evaluate", file, "--judge", "--format", "json")
    report = json.loads(result.out)["judge"]
    accuracy = report["comparison"]["accuracy"]
    assert (accuracy["built_in"], accuracy["unsure"], accuracy["all"]) == (0.75, 0.75, 1)
    assert accuracy["gain_all"]["low"] < 0 < accuracy["gain_all"]["value"] == 0.25
    assert accuracy["gain_unsure"]["low"] < 0 < accuracy["gain_unsure"]["high"]
    assert (report["model"], report["rows"], report["refused"]) == ("arbiter-7b", 4, 1)
    assert report["intent"]["confusion"]["correction"]["correction"] == 2
    assert f"goes to arbiter-7b at {server.url}" in result.err
    assert "[MODEL] mailed [EMAIL]" in [exchange["agent_said"] for exchange in server.exchanges]
    assert "+25.0" in cli("evaluate", file, "--judge").out


def test_a_budget_of_nothing_gives_the_estimate_and_sends_nothing(cli, server, file):
    cli.configure(server.settings("max_tokens_per_day = 0"))
    assert "4 turns to label, about 3," in cli("evaluate", file, "--judge", expect=1).err
    assert server.requests == []


def test_the_judge_is_used_only_when_asked_for_and_set_up(cli, server, file):
    assert "[judge]" in cli("evaluate", file, "--judge", expect=2).err
    cli.configure(server.settings("classify = 'all'"))
    cli("evaluate", file)
    assert server.requests == []
