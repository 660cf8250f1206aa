import json
from collections import Counter

import pytest

from netlift.shadow.tasks import read_tasks
from tests.homes import Cli, write_log

ADDRESS = "marta.ruiz" + "@" + "example.org"


def session(name, request, kind, steps, model="m-1"):
    shared = {"session_id": name, "timestamp": "2026-03-01T09:00:00Z"}
    events = [{"role": "user", "text": request, "task_type": kind}]
    call = {"role": "tool", "model": model, "tool_name": "shell", "exit_code": 0}
    events += [call | {"tool_input": f"logged-command {n}"} for n in range(steps)]
    return [shared | event for event in events]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Mostly coding, and one model that takes ten times the steps of the other."""
    folder = tmp_path_factory.mktemp("history")
    events = session("short", "continue", "chat", 1)
    for kind, count in (("coding", 30), ("work", 6)):
        for n in range(count):
            model, steps = ("m-1", 1) if n % 2 else ("busy", 10)
            request = f"{kind} request {n} of size {n % 3} for {ADDRESS}"
            events += session(f"{kind}-{n}", request, kind, steps * (1 + n % 3), model)
    events += session("again", f"work request 0 of size 0 for {ADDRESS}", "work", 10, "busy")
    cli = Cli(folder / "home")
    cli("run", write_log(folder / "log.jsonl", events))
    return cli


def draw(history, *arguments):
    return [json.loads(line) for line in history("shadow", "export", *arguments).out.splitlines()]


def test_tasks_are_balanced_by_type_and_by_difficulty_within_each_model(history):
    tasks = draw(history, "--count", 12)
    assert list(Counter((t["task_type"], t["difficulty"]) for t in tasks).values()) == [2] * 6
    for task in tasks:
        assert f"size {['easy', 'medium', 'hard'].index(task['difficulty'])}" in task["prompt"]


def test_only_distinct_desensitized_requests_are_exported(history, tmp_path):
    out = tmp_path / "tasks.jsonl"
    assert "Drew 36 of 100" in history("shadow", "export", "--count", 100, "--out", out).err
    assert len(read_tasks(out)) == 36
    assert not any(text in out.read_text() for text in (ADDRESS, "logged-command", "continue"))


def test_the_seed_settles_the_draw(history):
    first, again, other = (draw(history, "--count", 12, "--seed", seed) for seed in (1, 1, 2))
    assert first == again != other


def test_an_empty_home_says_what_to_do(cli):
    assert "netlift run" in cli("shadow", "export", expect=2).err
