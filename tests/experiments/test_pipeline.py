import json
import random

import polars as pl
import pytest

from netlift.core.judge_names import judge_tag
from netlift.queries import trials
from tests.experiments.trials import MODELS, SETTINGS, launched, worked
from tests.homes import Cli

_RATES = {"opus": 0.85, "codex": 0.35}


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """A trial of two people, in which a tenth of codex's sessions were switched to opus."""
    folder, chance = tmp_path_factory.mktemp("trial"), random.Random(1)
    cli, logs = Cli(folder / "home"), folder / "logs"
    cli.configure(SETTINGS + '[models."gpt-5.6"]\nprices = { input = 1, output = 8 }\n')
    for number in range(140):
        arm, user = chance.choice(list(MODELS)), chance.choice(("ann", "bob"))
        project = f"/home/{user}/shop"
        offered = launched(cli.path, arm, 10 * number, user=user, folder=project)
        worked(
            logs,
            offered if arm == "opus" else f"codex-{number}",
            arm,
            10 * number + 1,
            outcome=int(chance.random() < _RATES[arm]),
            model=MODELS["opus"] if number % 10 == 0 else None,
            project=project,
        )
    launched(cli.path, "codex", 9000, user="bob", folder="/home/bob/shop")
    return cli, cli("run", logs)


def test_a_run_ranks_the_drawn_sessions_as_randomized(trial):
    cli, run = trial
    drawn = dict(
        map(dict.values, cli.sql("select model, count(session_id) from assignments group by 1"))
    )
    for rows in (
        json.loads(cli("leaderboard", "--metric", "first_pass", "--format", "json").out),
        cli.sql(
            "from net_improvement where metric = 'first_pass' and task_type = 'all' "
            "qualify day = max(day) over () order by rank"
        ),
    ):
        assert [(row["model"], row["evidence"], row["n"]) for row in rows] == [
            (model, "randomized", drawn[model]) for model in MODELS.values()
        ]
    assert "Stop: opus wins" in run.out
    by_arm = json.loads(cli("leaderboard", "--by", "arm", "--format", "json").out)
    assert [(row["model"], row["evidence"]) for row in by_arm] == [
        (arm, "randomized") for arm in MODELS
    ]


def test_the_verdict_is_the_same_in_words_as_json_and_in_the_report(trial):
    cli, _ = trial
    result = json.loads(cli("experiment", "trial", "--format", "json").out)
    assert (result["verdict"], result["winner"], result["units"]) == ("winner", "opus", 140)
    opus, codex = result["arms"]
    assert (opus["compliance"], codex["no_session"]) == (1, 1)
    assert 0.8 < codex["compliance"] < 1
    assert {"cost_to_success", "tokens_to_success"} <= {row["metric"] for row in result["metrics"]}
    assert result["message"] in " ".join(cli("experiment", "trial").out.split())
    assert result["message"] in (cli.path / "report.html").read_text()


def test_the_result_names_the_judge_that_gave_the_intents(trial, monkeypatch):
    cli, _ = trial
    assert not any("judge" in note for note in trials.trial_result(cli.home, "trial").notes)
    segments, _ = trials.recent_segments(cli.home)
    judged = segments.with_columns(classifier_version=pl.lit("v1" + judge_tag("atlas-2", "ab12")))
    monkeypatch.setattr(trials, "recent_segments", lambda *_: (judged, []))
    assert "Intents came from a model, atlas-2, as the judge." in cli("experiment", "trial").out


def test_changing_a_weight_starts_a_new_experiment(trial):
    cli, _ = trial
    settings = (cli.path / "netlift.toml").read_text()
    cli.configure(settings.replace('model = "gpt-5.6"', 'model = "gpt-5.6"\nweight = 2'))
    result = json.loads(cli("experiment", "trial", "--format", "json").out)
    cli.configure(settings)
    assert (result["verdict"], result["units"]) == ("keep_going", 0)
    assert any("left out (141)" in note for note in result["notes"])


def test_forgetting_reaches_draws(trial):
    cli, _ = trial
    anns = cli.column("select count(session_id) from assignments group by user_id")
    cli("forget", "--user", "Bob")
    left = cli.sql("select user_id, status, count(*) as n from assignments group by all")
    assert [(row["status"], row["n"] in anns) for row in left] == [("matched", True)]
    files = list((cli.path / "draws" / "trial").iterdir())
    assert len(files) == left[0]["n"]
    assert not any("bob" in path.read_text() for path in files)
