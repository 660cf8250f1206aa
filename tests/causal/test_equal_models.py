"""Days on which two models are equal, from what people typed to the leaderboard."""

import json
import subprocess
import sys

import pytest

from tests.homes import Cli


@pytest.fixture(scope="module")
def netlift(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("equal_models")
    log = folder / "log.jsonl"
    subprocess.run([sys.executable, shared / "cases/equal_models.py", log], check=True)
    cli = Cli(folder / "home")
    cli("run", str(log))
    return cli


@pytest.mark.parametrize("metric", ["overall", "task_success", "first_pass"])
@pytest.mark.parametrize(
    ("day", "evidence"),
    [("2026-03-01", "descriptive"), ("2026-03-02", "randomized"), ("2026-03-03", "randomized")],
)
def test_no_day_has_a_winner(netlift, day, evidence, metric):
    out = netlift("leaderboard", "--from", day, "--to", day, "--metric", metric, "--format", "json")
    rows = json.loads(out.out)
    assert [row["evidence"] for row in rows] == [evidence] * 2
    assert all(row["rank"] is None or row["p_value"] > 0.01 for row in rows)
