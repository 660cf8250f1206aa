import json
import os
import shlex
import signal
import sys
from pathlib import Path

import pytest

from netlift.core.errors import InputError
from netlift.core.processes import run_command
from netlift.shadow.commands import fill, parse_command
from netlift.shadow.folders import copy_folder, plant_fault
from netlift.shadow.tasks import Task, read_tasks
from tests.homes import Cli, write_log

fcntl = pytest.importorskip("fcntl", reason="these tests use POSIX signals and links")

AGENT = Path(__file__).with_name("fake_agent.py")
TOKEN = "ghp" + "_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3lM6"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "state.txt").write_text("fresh")
    return tmp_path / "project"


@pytest.fixture
def replay(cli, folder, tmp_path):
    def run(tasks, *models, more=(), expect=0):
        agent = shlex.join([sys.executable, "-IS", str(AGENT), "{model}", str(tmp_path)])
        return cli(
            *("shadow", "run", write_log(tmp_path / "tasks.jsonl", tasks), "--folder", folder),
            *(f"--model={model}" for model in models),
            *("--agent", agent, "--check", "test -e done", *more),
            expect=expect,
        )

    return run


@pytest.fixture
def unranked(monkeypatch):
    """Stops after the logs are written."""
    monkeypatch.setattr("netlift.cli.shadow_run.ingest_sources", lambda *_: None)
    monkeypatch.setattr("netlift.cli.shadow_run.exit_status", lambda _: 9)


def tasks_of(*prompts):
    return [{"task_id": f"t{n}", "prompt": prompt} for n, prompt in enumerate(prompts)]


def logged(cli):
    paths = sorted(cli.path.glob("shadow/tasks/logs/*"))
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def outcomes(cli):
    return sorted((event["model"], event["outcome"]) for event in logged(cli) if "outcome" in event)


def test_models_are_ranked_as_paired_apart_from_production(cli, replay, folder, monkeypatch):
    monkeypatch.setenv("AGENT_SAYS", f"my token is {TOKEN}")
    cli.configure('[alerts]\nsend_to = ["$NOWHERE"]\n[estimation]\nmin_sessions = 10')
    tasks = tasks_of(*["an easy job", "a hard job", "a harder job"] * 4)
    tasks[1] |= {"correction": "no, take the easy way", "fault": {"state.txt": "broken"}}
    result = replay(tasks, "good", "weak")
    shadow = Cli(cli.path / "shadow" / "tasks")
    rows = json.loads(shadow("leaderboard", "--metric", "task_success", "--format", "json").out)
    assert [(row["model"], row["evidence"], row["n"]) for row in rows] == [
        ("good", "paired", 12),
        ("weak", "paired", 12),
    ]
    assert [row["observed"] for row in rows] == pytest.approx([1, 5 / 12])
    assert "good" in result.out
    assert shadow.column("select state from tasks where pushbacks = 1") == ["recovered"] * 2
    assert shadow.column("select count(*) from tasks where seconds > 0") == [24]
    assert not shadow.home.config.alerts.send_to
    assert cli.column("select count(*) from segments") == [0]
    answers = [event["text"] for event in logged(cli) if event["role"] == "assistant"]
    assert sum("found ['state.txt'] and 'fresh'" in text for text in answers) == 22
    assert sum("'broken'" in text for text in answers) == 2
    assert [path.read_text() for path in folder.iterdir()] == ["fresh"]
    assert not any(TOKEN.encode() in p.read_bytes() for p in cli.path.rglob("*") if p.is_file())


def test_task_text_reaches_the_agent_as_it_is_and_is_never_run(cli, replay, unranked, tmp_path):
    prompt = f"easy'; touch {tmp_path}/ran; $(touch {tmp_path}/ran) {{model}} `touch ran` 日本語"
    replay(tasks_of(prompt), "weak", expect=9)
    assert not (tmp_path / "ran").exists()
    assert "{model} `touch ran` 日本語" in logged(cli)[1]["text"]


def test_the_time_limit_fails_the_run_and_ends_its_children(cli, replay, unranked, tmp_path):
    assert "out of time" in replay(tasks_of("easy"), "slow", more=("--time-limit", 3), expect=9).err
    assert outcomes(cli) == [("slow", 0)]
    # The child held the lock for as long as it lived.
    with (tmp_path / "child.lock").open("r+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.fixture
def default_sigterm():
    """An earlier Dagster run leaves SIGTERM handled as SIGINT is, which a shell may ignore."""
    previous = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGTERM, previous)


@pytest.mark.usefixtures("default_sigterm")
def test_an_outage_and_an_interrupt_are_not_scored_and_are_resumed(cli, replay, unranked, tmp_path):
    tasks = tasks_of("one", "two")
    (tmp_path / "weak-interrupts").write_text(str(os.getpid()))
    replay(tasks, "good", "weak", expect=130)
    assert outcomes(cli) == [("good", 1)]
    (tmp_path / "weak-is-down").touch()
    assert "Not scored: 2 runs" in replay(tasks, "good", "weak", expect=9).err
    assert outcomes(cli) == [("good", 1)] * 2
    (tmp_path / "weak-is-down").unlink()
    replay(tasks, "good", "weak", expect=9)
    assert outcomes(cli) == [("good", 1)] * 2 + [("weak", 0)] * 2
    assert (tmp_path / "calls").read_text().count("good") == 2


def test_a_batch_is_not_resumed_under_other_settings(replay, unranked, folder):
    replay(tasks_of("one"), "good", expect=9)
    assert "task t0 has changed" in replay(tasks_of("other"), "good", expect=2).err
    assert "--name" in replay(tasks_of("one"), "good", more=("--time-limit", 5), expect=2).err
    (folder / "new.txt").touch()
    assert "may not be alike" in replay(tasks_of("one"), "good", "weak", expect=9).err


@pytest.mark.parametrize(
    ("tasks", "more", "words"),
    [
        ([], (), "holds no task"),
        (tasks_of("a") * 2, (), "2 tasks have the task_id"),
        ([{"task_id": "t", "prompt": "a", "check": "ls"}], (), "line 1"),
        ([{"task_id": "t", "prompt": "a", "fault": {"../x": ""}}], (), "within the working folder"),
        (tasks_of("a"), ("--agent", "no-such-agent"), "not a program"),
        (tasks_of("a"), ("--agent", "echo {prompt}"), "standard input"),
        (tasks_of("a"), ("--check", "true && true"), "no shell"),
        (tasks_of("a"), ("--model", "vendor/good"), "ranked as one"),
        (tasks_of("a"), ("--name", "../up"), "plain --name"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(replay, tmp_path, tasks, more, words):
    assert words in replay(tasks, "good", more=more, expect=2).err
    assert not (tmp_path / "calls").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("prompt", ["café", "Ã©Ð¿\x7f§¤ " * 50, "<meta charset=cp1252> é"])
def test_a_task_file_is_read_as_windows_saves_it(tmp_path, encoding, prompt):
    path = tmp_path / "tasks.jsonl"
    path.write_bytes(f'\ufeff{{"task_id": "a", "prompt": "{prompt}"}}\r\n'.encode(encoding))
    assert read_tasks(path) == [Task("a", prompt)]


def test_a_task_file_that_is_not_unicode_is_refused(tmp_path):
    path = tmp_path / "tasks.jsonl"
    path.write_bytes('{"task_id": "a", "prompt": "café"}'.encode("cp1252"))
    with pytest.raises(InputError, match=r"tasks\.jsonl.*utf-8"):
        read_tasks(path)


def test_a_copy_holds_no_home_and_no_link_back_to_the_original(folder, tmp_path):
    Cli(folder / ".netlift").home.create()
    (folder / "inner").symlink_to(folder / "state.txt")
    (tmp_path / "elsewhere").mkdir()
    (folder / "outer").symlink_to("../elsewhere")
    copy = tmp_path / "deep" / "copy"
    copy_folder(folder, copy)
    (copy / "inner").write_text("changed")
    assert (folder / "state.txt").read_text() == "fresh"
    assert not (copy / ".netlift").exists()
    with pytest.raises(InputError, match="leads out"):
        plant_fault({"outer/file": "text"}, copy)
    plant_fault({"state.txt": None}, copy)
    assert not (copy / "state.txt").exists()


def test_a_program_in_the_working_folder_is_run_from_the_copy(folder):
    (folder / "check.sh").touch(mode=0o700)
    command = parse_command("--check", "./check.sh '{\"a\": 1}' {model}", folder)
    assert fill(command, {"folder": "/copy", "model": "m"}) == ["/copy/check.sh", '{"a": 1}', "m"]


def test_a_flood_of_output_keeps_its_head_and_tail_only(folder):
    flood = [sys.executable, "-IS", "-c", "print('head', 'x' * 20_000_000, 'tail', end='')"]
    finished = run_command(flood, folder, "unread " * 100_000, os.environ, limit=60)
    assert (finished.stdout[:4], finished.stdout[-4:], finished.status) == ("head", "tail", 0)
    assert len(finished.stdout) < 600_000
