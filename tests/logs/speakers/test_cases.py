"""Whole logs in which machines speak in the user's role."""

from pathlib import Path

import pytest

import netlift

CASES = Path(__file__).with_name("cases")
ASK, THANKS = "Add a CSV export to the orders page.", "Thanks, that works."
TYPED = {
    "agent-notification-is-human.jsonl": ["Review the cart module with two background agents"],
    "atif-subagent-file": ["count the seed packets"],
    "claude-channel-person.jsonl": [ASK, "no, the export is missing the totals"],
    "claude-queued-nonhuman.jsonl": [ASK, THANKS],
    "claude-scheduled-task.jsonl": [],
    "claude-shutdown-pushback.jsonl": [ASK],
    "claude-teammate-preface.jsonl": [ASK, THANKS],
    "codex-app-prompts.jsonl": ["sort the seed list", "PLEASE IMPLEMENT THIS PLAN:"],
    "codex-heartbeat.jsonl": [ASK],
    "codex-request-wrapper.jsonl": [ASK, THANKS],
    "gemini-injected-prompts.jsonl": ["sort the seed list by month", "thanks, that works"],
    "opencode-plugin-prompt.json": [ASK, THANKS],
    "pi-skill-body.jsonl": [ASK, "only the orders folder"],
}


@pytest.mark.parametrize("name", TYPED)
def test_only_a_persons_words_are_turns(name):
    events = netlift.read_logs(CASES / name)
    assert events.filter(role="user")["text"].to_list() == TYPED[name]
    assert events.filter(role="feedback").is_empty()


def test_a_front_ends_deny_button_is_a_rejection():
    events = netlift.read_logs(CASES / "claude-frontend-denial.jsonl")
    assert events.filter("is_shell")["tool_status"].to_list() == ["not_run"]
    assert events.filter(role="feedback").select("feedback", "text").rows() == [("reject", None)]


def test_a_trajectory_is_a_subagents_only_if_another_delegates_to_it():
    folder = CASES / "atif-subagent-file"
    agents = dict(netlift.read_logs(folder).select("text", "agent_id").rows())
    assert agents["14"] is not None
    assert agents["Delegating."] is None
    alone = netlift.read_logs(folder / "helper.json")
    assert alone.select("role", "agent_id").rows() == [("user", None), ("assistant", None)]


def test_home_folders_tell_users_apart():
    users = netlift.read_logs(CASES / "users-merged")["user_id"]
    assert sorted(users.unique()) == ["ann", "bob", "cy"]
