import json
import os
import subprocess
import uuid

import pytest

from netlift.shadow.tasks import Task
from netlift.shadow.trial import Trial, TrialSettings, run_trial
from tests.homes import write_log


def git(folder, *arguments, time="2026-03-01T08:00:00Z"):
    person = {
        f"GIT_{who}_{what}": "t" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    environment = {"PATH": os.environ["PATH"], "GIT_COMMITTER_DATE": time, **person}
    command = ["git", *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


@pytest.fixture
def shop(tmp_path):
    """A repository, and the commit before the one that holds a task's answer."""
    folder = tmp_path / "shop"
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    for name, text in {"app": "broken", ".gitignore": "deps", "deps": "installed"}.items():
        (folder / name).write_text(f"{text}\n")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "before")
    before = git(folder, "rev-parse", "HEAD")
    for name in ("app", "answer"):
        (folder / name).write_text("fixed\n")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "after", time="2026-03-01T10:00:00Z")
    return folder, before


@pytest.mark.parametrize("is_worktree", [False, True])
def test_a_replay_starts_where_the_task_did(shop, tmp_path, is_worktree):
    folder, before = shop
    if is_worktree:
        git(folder, "worktree", "add", "-q", folder := tmp_path / "tree")
        (folder / "deps").write_text("installed\n")
    head = git(folder, "rev-parse", "HEAD")
    agent = ("sh", "-c", "cat app deps; ls; git log --all --format=%s; git branch --show-current")
    trial = Trial(Task("t", "fix it", commit=before[:9], branch="fix/cart"), "m", 0)
    [answer] = run_trial(trial, TrialSettings(agent, None, 60), folder, folder).answers
    assert answer.stdout.split() == ["broken", "installed", "app", "deps", "before", "fix/cart"]
    assert (git(folder, "rev-parse", "HEAD"), git(folder, "status", "--short")) == (head, "")


def test_export_records_the_commit_as_logged_or_as_of_the_request(cli, logs, shop):
    folder, before = shop
    time, logged = "2026-03-01T09:00:00Z", "ab12" * 10
    row = {
        "sessionId": str(uuid.uuid4()),
        "timestamp": time,
        "cwd": str(folder),
        "gitBranch": "main",
    }
    said = {"user": "make the cart add up properly", "assistant": "Done."}
    claude = [
        row | {"type": role, "uuid": str(uuid.uuid4()), "message": {"content": text, "model": "m"}}
        for role, text in said.items()
    ]
    meta = {"id": str(uuid.uuid4()), "git": {"commit_hash": logged, "branch": "menu"}}
    codex = [{"timestamp": time, "type": "session_meta", "payload": meta}]
    for role, text in said.items():
        content = [{"type": "input_text", "text": text.replace("cart", "menu")}]
        payload = {"type": "message", "role": role, "content": content}
        codex.append({"timestamp": time, "type": "response_item", "payload": payload})
    cli("run", write_log(logs / "claude.jsonl", claude), write_log(logs / "codex.jsonl", codex))

    def starts(*arguments):
        tasks = map(json.loads, cli("shadow", "export", *arguments).out.splitlines())
        return {task["branch"]: task.get("commit") for task in tasks}

    assert starts() == {"main": None, "menu": logged}
    assert starts("--folder", folder) == {"main": before, "menu": logged}
