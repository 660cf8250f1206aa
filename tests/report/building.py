"""Homes built by the real stages, without the time that Dagster and the gates take."""

import json
import re
from datetime import UTC, date, datetime, timedelta
from random import Random

from netlift.intake.index import update_index
from netlift.intake.ingest import ingest
from netlift.intake.sources import publish_raw_logs, register
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.runner import build_days
from tests.homes import Cli, write_log

FIRST_DAY = date(2026, 3, 1)


def passing(drafts):
    return [[] for _ in drafts]


def build_stale(home):
    for stage in STAGES.values():
        plan = Plan(home)
        stale = [day for day in plan.days if not plan.is_current(stage.name, day)]
        for _, outcome in build_days(home, plan, stage, stale, passing):
            assert not outcome.failures


def built_home(folder, events, config=""):
    cli = Cli(folder / "home")
    cli.configure(config)
    home = cli.home
    home.create()
    register(home, [str(write_log(folder / "logs" / "log.jsonl", events))], None, None)
    for step in (publish_raw_logs, ingest, update_index):
        step(home, passing)
    build_stale(home)
    return cli


def logged(session_id, events, day=FIRST_DAY, **facts):
    began = datetime(day.year, day.month, day.day, 9, tzinfo=UTC)
    return [
        {"session_id": session_id, "timestamp": (began + timedelta(seconds=9 * n)).isoformat()}
        | facts
        | event
        for n, event in enumerate(events)
    ]


def said(text):
    return {"role": "user", "text": text}


def replied(text, model="m-1", **more):
    return {"role": "assistant", "model": model, "text": text, **more}


def ran(command, error=None, model="m-1", exit_code=1):
    result = {"exit_code": exit_code, "stderr": error} if error else {"exit_code": 0}
    return {"role": "tool", "model": model, "tool_name": "shell", "tool_input": command, **result}


def traffic(chances, sessions, days=3, path="notes.txt"):
    """Models take sessions at random. `chances[model][task_type]` is how often they succeed."""
    random, events = Random(0), []
    for number in range(sessions):
        model = random.choice(list(chances))
        task_type = random.choice(list(chances[model]))
        is_success = random.random() < chances[model][task_type]
        steps = [said("tidy the notes")]
        if random.random() < 0.2:
            error = f"cat: old/{path}: No such file or directory"
            steps.append(ran(f"cat {json.dumps('old/' + path)}", error, model))
        steps += [
            ran(f"cat {json.dumps(path)}", model=model),
            replied("Done.", model, input_tokens=random.randint(500, 1500), output_tokens=50),
            {"role": "feedback", "feedback": "up" if is_success else "down"},
            *[said("no, that is wrong")] * (not is_success),
        ]
        day = FIRST_DAY + timedelta(days=number % days)
        events += logged(f"s{number}", steps, day, task_type=task_type, user_id=f"u{number % 97}")
    return events


def page_text(cli, *options):
    """The words of the view that the page opens on, with markup in them still escaped."""
    page = cli.path / "out.html"
    cli("report", "--out", page, *options)
    main = page.read_text(encoding="utf-8").partition("<main>")[2].partition("</main>")[0]
    shown = re.sub(r"<template.*?</template>|<form.*?</form>", "", main, flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", " ", shown).split())


def model_section(name, **settings):
    lines = [f"{key} = {value}" for key, value in settings.items()]
    return "\n".join([f"[models.{json.dumps(name)}]", *lines, ""])


HOSTILE = "<img src=x onerror=alert(1)><b>%{x}&amp;'\"{{7*7}}"
HOSTILE_PATH = "</script><script>alert(2)</script>.txt"
CHANCES = {
    "closed": {"coding": 0.95, "chat": 0.65},
    "open-2": {"coding": 0.35, "chat": 0.95},
    HOSTILE: {"coding": 0.3, "chat": 0.3},
}
_OPEN = {"open_weights": "true", "family": '"open"', "prices": "{input = 1, output = 2}"}
CONFIG = f"""
[pipeline]
window_days = 2

{model_section("closed", prices="{input = 9, output = 20}")}
{model_section(HOSTILE, released="2025-01-01", **_OPEN)}
{model_section("open-2", released="2026-03-02", **_OPEN)}
[metrics.signals.reads_old_files]
description = "Calls that look in <old>."
on = "shell_calls"
match.pattern = "old/"
higher_is_better = false

[[report.changes]]
day = 2026-03-03
note = "New <i>prompt</i>"
"""

OLD, NEW = "birch-1", "birch <b>2"
PRICES = model_section(OLD, prices="{input = 1, output = 2}")
