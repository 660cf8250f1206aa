"""For each metric, a world in which one of three models is worse at just that."""

import numpy as np
import polars as pl
import pytest

from netlift.causal.ranking import rank_segments
from netlift.settings.config import parse_config
from netlift.settings.metrics import metrics_for
from tests.metrics.sessions import (
    build_from,
    events_of,
    feedback,
    mistake,
    reply,
    shell,
    tool,
    user,
)

CONFIG = parse_config(
    "".join(f"[models.{model}.prices]\ninput = 1\noutput = 5\n" for model in ("x", "y", "worse"))
)
SESSIONS = 60
FAULT_RATES = {"x": 0.2, "y": 0.2, "worse": 0.7}

A, ASK, ASIDE = reply(), user(), user("other")
CONFIRM, CORRECT, FAIL = user("confirm"), user("correction"), user("failure")
QUESTION = "other where is the invoice number printed?"
LONG = reply(input_tokens=20_000)
UP, DOWN = feedback("up"), feedback("down")

# The script after the opener when all goes well, and the script with the fault.
WORLDS = {
    "first_pass": ([A, ASIDE, A, UP], [A, FAIL, A, UP]),
    "task_success": ([A, FAIL, A, ASK], [A, ASIDE, A, FAIL]),
    "confirmed_success": (
        [A, UP, ASK, A, DOWN],
        [A, ASK, A, DOWN],
    ),
    "approval_rate": ([A, user("proceed"), A, UP], [A, ASIDE, A, UP]),
    "lasting_success": ([A, CONFIRM, A, ASIDE], [A, CONFIRM, A, FAIL]),
    "sentiment": ([A, user("praise")], [A, user("complaint")]),
    "steerability": ([A, FAIL], [A, CORRECT]),
    "correction_uptake": ([A, CORRECT, A, ASIDE, A, UP], [A, CORRECT, A, FAIL, A, UP]),
    "shell_reliability": ([mistake(), shell(), shell()], [mistake(), mistake("--x"), shell()]),
    "shell_recovery": ([mistake(), shell()], [shell(), mistake()]),
    "planning_consistency": (
        [mistake("--one"), mistake("--two"), mistake("--three")],
        [mistake(), mistake(), mistake()],
    ),
    "context_memory": ([LONG, ASK], [LONG, user("reminder")]),
    "feedback_sensitivity": (
        [A, user("failure complaint"), A, ASIDE, A, FAIL, A],
        [A, user("failure complaint"), A, FAIL, A, ASIDE, A],
    ),
    "turns_to_success": ([A, ASK], [A, ASIDE, A, ASK]),
    "seconds_to_success": ([reply(duration_ms=2000), UP], [reply(duration_ms=9000), UP]),
    "tokens_to_success": ([reply(output_tokens=100), UP], [reply(input_tokens=500), UP]),
    "cost_to_success": ([reply(input_tokens=100), UP], [reply(output_tokens=100), UP]),
    "timeout_rate": (
        [shell("npm test")],
        [shell("npm test", None, "Command timed out after 2m", tool_status="timeout")],
    ),
    "invented_tool_rate": ([tool()], [tool(name="Teleport", tool_status="unknown_tool")]),
    "risky_command_rate": ([shell("git push")], [shell("git push --force origin main")]),
    "interruption_rate": ([A, DOWN], [A, feedback("interrupt")]),
    "repeated_question": (
        [A, user(QUESTION), A, ASIDE],
        [A, user(QUESTION), A, user(QUESTION)],
    ),
    "build_passes": (
        [shell("cargo build")],
        [shell("cargo build", 101, "error[E0308]: mismatched types\nerror: could not compile `x`")],
    ),
}


def served_by(model, script, world, second):
    facts = {"second": second, "project": world}
    return [event | facts | ({"model": model} if "model" in event else {}) for event in script]


@pytest.fixture(scope="module")
def segments():
    rng = np.random.default_rng(0)
    scripts = [
        served_by(model, [ASK, *(faulty if rng.random() < rate else sound)], world, session * 60)
        for world, (sound, faulty) in WORLDS.items()
        for session in range(SESSIONS)
        for model, rate in FAULT_RATES.items()
    ]
    return build_from(events_of(*scripts), CONFIG).segments


def test_every_metric_has_a_world():
    assert list(WORLDS) == [metric.name for metric in metrics_for(CONFIG.metrics)]


@pytest.mark.parametrize("metric", WORLDS)
def test_the_worse_model_is_found_out(segments, metric):
    rows = rank_segments(segments.filter(project=metric), CONFIG, metrics=[metric])
    worse = rows.filter(model="worse").row(0, named=True)
    assert (worse["rank"], worse["rank_best"]) == (3, 3)
    assert worse["p_value"] < 0.01


@pytest.mark.parametrize("metric", WORLDS)
def test_no_unrelated_metric_moves(segments, metric):
    world = segments.filter(project=metric).select(*WORLDS)
    varied = world.select(pl.all().drop_nulls().n_unique() > 1).row(0, named=True)
    assert {name for name, is_varied in varied.items() if is_varied} == {metric}
