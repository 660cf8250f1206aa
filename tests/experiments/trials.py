"""Draws and sessions of small experiments, made without starting any agent."""

import uuid
from datetime import UTC, datetime, timedelta

from netlift.experiments.drawing import Experiment
from netlift.intake.assignments import read_assignments, update_assignments
from netlift.intake.index import update_index
from netlift.intake.ingest import ingest
from netlift.intake.sources import register
from tests.homes import write_log

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
FOLDER = "/home/ann/shop"
MODELS = {"opus": "claude-opus-4-6", "codex": "gpt-5.6"}
HARNESSES = {"opus": "claude-code", "codex": "codex"}
SETTINGS = """
[experiments.trial]
unit = "session"
min_gain = 0.1

[experiments.trial.arms.opus]
model = "claude-opus-4-6"
command = ["claude", "--model", "claude-opus-4-6", "--session-id", "{session_id}"]

[experiments.trial.arms.codex]
model = "gpt-5.6"
command = ["codex", "--model", "gpt-5.6"]
"""


def at(minutes):
    return START + timedelta(minutes=minutes)


def launched(home, arm, minute, *, user="ann", folder=FOLDER, kind="launch"):
    """Records a launch of that arm, and returns the id that its agent was offered."""
    experiment = Experiment.open(home, "trial")
    arms = experiment.settings.arms
    draw_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{minute} {user} {folder}"))
    facts = {
        "passes_id": kind == "launch" and arms[arm].takes_session_id,
        "all_pass_ids": all(each.takes_session_id for each in arms.values()),
        "harness": HARNESSES[arm],
    }
    experiment.record(
        experiment.describe(
            draw_id,
            arm,
            at(minute),
            kind=kind,
            session_id=draw_id,
            user=user,
            folder=folder,
            **facts,
        )
    )
    return draw_id


def worked(logs, session_id, arm, minute, *, outcome=1, clear=False, model=None, **facts):
    """Logs a session of three minutes in that arm's agent."""
    events = [
        *[{"role": "system", "text": "<command-name>/clear</command-name>"}] * clear,
        {"role": "user", "text": "fix the checkout page", "task_type": "coding"},
        {"role": "assistant", "model": model or MODELS[arm], "text": "Done.", "output_tokens": 90},
        {"role": "feedback", "outcome": outcome},
    ]
    common = {"session_id": session_id, "harness": HARNESSES[arm], "project": FOLDER, **facts}
    rows = [
        {**common, "timestamp": at(minute + step).isoformat(), **event}
        for step, event in enumerate(events)
    ]
    write_log(logs / f"{session_id}.jsonl", rows)


def joined(cli, *sources, **options):
    """Runs the intake with no orchestration and no gate, and returns `assignments`."""

    def audit(outputs):
        for each in outputs:
            assert not +each.faults
            assert each.rows_in == each.rows_out + each.dropped.total()
        return [[] for _ in outputs]

    home = cli.home
    register(home, [str(path) for path in sources], **options)
    for step in (ingest, update_index, update_assignments):
        assert not step(home, audit).failures
    return read_assignments(home.store)
