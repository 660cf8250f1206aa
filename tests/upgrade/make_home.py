"""Writes the fixture of test_earlier_home.py with an earlier netlift, from made-up logs.

    python -m tests.upgrade.make_home PATH/TO/bin/netlift tests/upgrade/COMMIT

The folder gets `home`, the `logs` that still exist, and that netlift's own answers. The logs are
read from /srv/agent-logs, which must not exist yet, so that no private path is stored. Never write
a fixture again with a later netlift: add another.
"""

import csv
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from tests.homes import claude_rows, session, write_log

KEY = "a made-up key for the earlier home"
TABLES = ("events", "user_turns", "shell_calls", "tasks", "segments", "net_improvement", "alerts")
QUERIES = {
    **{table: ("sql", f"from {table} order by all") for table in (*TABLES, "rejects")},
    "leaderboard": ("leaderboard",),
}
FORGOTTEN_PARENT = str(uuid.UUID(int=1 << 100))
_SOURCE = Path("/srv/agent-logs")
_REACTIONS = ("thanks, that works", "it still fails", "now add a changelog", "no, undo that")
_NOT_KEPT = ("dagster", "netlift-cache", "locks", "staging", "report.html", ".gitignore")


def sessions(name, day, count):
    return [
        event
        for n in range(count)
        for event in session(
            f"{name}-{n}", f"{day}T09:{n:02}", f"m-{n % 2}", _REACTIONS[n % 7 % 4], user_id=f"u{n}"
        )
    ]


def write_logs():
    private = [
        *session("private-1", "2026-03-01T12:00", reaction="my parrot is ill", user_id="u1"),
        *session("private-2", "2026-03-02T12:00", reaction="my parrot is well", user_id="ada"),
    ]
    write_log(_SOURCE / "kept.jsonl", sessions("kept", "2026-03-01", 24) + private)
    write_log(_SOURCE / "deleted.jsonl", [*sessions("deleted", "2026-03-02", 24), {"role": 7}])
    history = [(1, "2026-03-01T15:00"), (2, "2026-03-01T15:01")]
    write_log(_SOURCE / "parent.jsonl", claude_rows(FORGOTTEN_PARENT, *history))
    fork = claude_rows(str(uuid.UUID(int=2 << 100)), *history, (3, "2026-03-01T16:00"))
    write_log(_SOURCE / "fork.jsonl", fork)


def fill_in_labels(sheet):
    """Takes each request for a changelog as a correction, unlike the classifier."""
    labels = dict(zip(_REACTIONS, ("confirm", "failure", "correction", "correction"), strict=True))
    with sheet.open(encoding="utf-8-sig") as file:
        rows = [(row["turn"], labels[row["user_said"]]) for row in csv.DictReader(file)]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("turn", "label"), *rows])


def make(program, target, scratch):
    home, sheet = scratch / "home", scratch / "labels.csv"

    def netlift(*arguments):
        environment = os.environ | {"NETLIFT_KEY": KEY, "NETLIFT_HOME": str(home)}
        return subprocess.check_output([program, *arguments], env=environment, cwd=scratch)

    home.mkdir()
    (home / "netlift.toml").write_text("[estimation]\nmin_sessions = 10\n")
    write_logs()
    netlift("run", _SOURCE, "--namespace", "team")
    netlift("forget", "--session", "private-1", "--session", FORGOTTEN_PARENT, "--user", "ada")
    netlift("label", "--sessions", "12", "--export", sheet)
    fill_in_labels(sheet)
    netlift("label", "--import", sheet)
    (_SOURCE / "deleted.jsonl").unlink()
    netlift("run")
    answers = {name: json.loads(netlift(*q, "--format", "json")) for name, q in QUERIES.items()}
    shutil.copytree(home, target / "home", ignore=shutil.ignore_patterns(*_NOT_KEPT))
    shutil.copytree(_SOURCE, target / "logs")
    (target / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode(), mtime=0))


if __name__ == "__main__":
    _SOURCE.mkdir()
    try:
        with tempfile.TemporaryDirectory() as folder:
            make(sys.argv[1], Path(sys.argv[2]), Path(folder))
    finally:
        shutil.rmtree(_SOURCE)
