"""From text to table, with the real classifier."""

import json
from datetime import date

import polars as pl
import pytest

from netlift.demo.simulate import simulate


def test_true_gains_are_recovered_when_the_best_model_gets_the_hard_tasks(cli, logs):
    truth = simulate(logs, sessions=12_000, seed=7, days=4, last_day=date(2026, 3, 4))
    out = cli("run", logs).out
    assert f"{truth.events:,} events in {truth.sessions:,} sessions" in out
    assert f"Dropped   {truth.duplicates:,} duplicates" in out

    rows = cli.sql(
        "from net_improvement "
        "where day = '2026-03-04' and task_type = 'all' and metric = 'task_success' order by rank"
    )
    gains = truth.gains["task_success"]
    assert [row["model"] for row in rows] == sorted(gains, key=gains.get, reverse=True)
    assert max(abs(row["net_gain"] - gains[row["model"]]) for row in rows) < 0.015
    assert rows[0]["observed"] < rows[-1]["observed"]

    endings = cli.sql("select ended_by, count(*) as tasks from tasks group by ended_by")
    shares = {row["ended_by"]: row["tasks"] / sum(r["tasks"] for r in endings) for row in endings}
    simulated = {"wrap_up": 0.31, "sitting_end": 0.31, "request": 0.28, "confirm": 0.09}
    assert {name: shares[name] for name in simulated} == pytest.approx(simulated, abs=0.04)

    stored = pl.read_parquet(cli.path / "warehouse" / "desensitized_events" / "*.parquet")
    text = pl.concat([stored[name] for name in ("text", "tool_input", "stdout", "stderr")])
    assert truth.secrets
    assert not text.str.contains_any(list(truth.secrets)).any()


def test_the_demo_keeps_its_data_apart(cli):
    out = cli("demo", "--sessions", "60").out
    assert "true gain" in out
    assert "too few sessions" in out
    assert "nothing is stored" in cli("leaderboard", expect=2).err


def test_real_logs_give_a_leaderboard_that_claims_nothing(cli, shared):
    out = cli("run", shared / "logs" / "claude-code", shared / "logs" / "codex").out
    assert "No model can be ranked" in out
    rows = json.loads(cli("leaderboard", "--format", "json").out)
    assert len(rows) >= 10
    assert {(row["evidence"], row["rank"]) for row in rows} == {("descriptive", None)}
    assert all(row["note"] and row["observed_low"] < row["observed_high"] for row in rows)
