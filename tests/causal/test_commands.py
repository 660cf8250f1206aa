import json

import polars as pl
import pytest

from netlift.causal.notes import NoteCode
from netlift.cli.main import main
from netlift.queries import leaderboard
from netlift.queries import segments as segment_queries
from netlift.queries.segments import StoredSegments

CONFIG = """
models.m1 = {open_weights = true, family = "small", released = 2026-01-01, aliases = ["one"]}
models.m2 = {open_weights = true, family = "small", released = 2026-02-01}
models.m3 = {released = 2026-02-01}
"""


@pytest.fixture
def netlift(tmp_path, monkeypatch, capsys, segments):
    """Runs a command on simulated segments; gives its status, output and errors."""
    (tmp_path / "netlift.toml").write_text(CONFIG)

    def run(*arguments, frame=segments, labelled=None):
        def stored(home, first=None, last=None, columns=None):
            read = frame.select(columns or frame.columns)
            return StoredSegments(home, read, [], None)

        monkeypatch.setattr(StoredSegments, "labelled", labelled)
        for module in (segment_queries, leaderboard):
            monkeypatch.setattr(module, "stored_segments", stored)
        return main([*arguments, "--home", str(tmp_path)]), *capsys.readouterr()

    return run


def test_the_leaderboard_answers_first_and_fits_a_terminal(netlift):
    status, out, _ = netlift("leaderboard")
    assert status == 0
    assert out.startswith("m0 ")
    assert max(map(len, out.splitlines())) <= 100


@pytest.mark.parametrize(
    "changed",
    [
        "warehouse/segments/2026-03-01.parquet",
        "labels/labels.json",
        "netlift-cache/leaderboard.json",
        "netlift.toml",
    ],
)
def test_the_default_is_stored_until_its_inputs_change(netlift, segments, tmp_path, changed):
    first = netlift("leaderboard", frame=segments.head(300))
    assert netlift("leaderboard", frame=segments.head(40)) == first
    (tmp_path / changed).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / changed).write_text("")
    assert netlift("leaderboard", frame=segments.head(40)) != first


def test_little_data_gives_periods_of_use_and_the_way_to_an_answer(netlift, segments):
    _, out, _ = netlift("leaderboard", frame=segments.head(40))
    assert out.startswith("No model can be ranked")
    assert " to 2026-03-" in out
    assert "netlift experiment trial --create --models m" in out


@pytest.mark.parametrize(
    ("scope", "models"),
    [
        ([], ["m0", "m1", "m2", "m3"]),
        (["--open-weights"], ["m1", "m2"]),
        (["--family", "small"], ["m1", "m2"]),
        (["--released-since", "2026-02-01"], ["m2", "m3"]),
    ],
)
def test_a_scope_has_its_own_baseline(netlift, scope, models):
    rows = json.loads(netlift("leaderboard", "--format", "json", *scope)[1])
    assert sorted(row["model"] for row in rows) == models
    assert sum(row["net_gain"] for row in rows) == pytest.approx(0)


def test_a_profile_is_shown_beside_the_others_and_cost(netlift):
    _, out, _ = netlift("leaderboard", "--profile", "coding")
    header = next(line for line in out.splitlines() if "cost per success" in line)
    assert header.split()[:4] == ["model", "coding", "default", "support"]


def test_compare_gives_a_verdict_and_takes_any_spelling(netlift):
    assert netlift("compare", "vendor/M3", "m0")[1].startswith("m0 is better than m3 overall: +")
    assert json.loads(netlift("compare", "one", "m0", "--format", "json")[1])[0]["a"] == "m1"


def test_two_periods_say_what_they_cannot_show(netlift, segments):
    is_early = pl.col("day") < pl.date(2026, 3, 15)
    worse = segments.with_columns(pl.when(is_early).then("task_success").otherwise(0.0))
    _, out, _ = netlift("compare", "m0", "--split", "2026-03-15", frame=worse)
    assert out.startswith("m0 did worse")
    assert "cannot show" in out


def test_compare_says_whose_tasks_it_speaks_for_and_nothing_of_net_rates(
    netlift, segments, monkeypatch
):
    monkeypatch.setattr(NoteCode.NO_NET_RATE, "_value_", "No net rate. Its wording is free.")
    is_rare = pl.int_range(pl.len()) == pl.col("model").eq("m0").arg_max()
    frame = segments.with_columns(timeout_rate=is_rare.cast(pl.Float64))
    out = netlift("compare", "m0", "m3", frame=frame)[1]
    assert "tasks that these two share" in out
    assert "net rate" not in out


def test_a_paired_ranking_promises_no_correction_by_labels(netlift, segments):
    task = pl.int_range(pl.len()).over("model")
    replayed = segments.with_columns(task_id=task.cast(pl.String), opener_characters=100 + task)
    out = netlift("leaderboard", frame=replayed)[1]
    assert "Paired" in out
    assert "netlift label" not in out


def test_a_plan_by_user_has_enough_users_for_a_rank(netlift, segments):
    plan = json.loads(netlift("power", "--gain", "60", "--format", "json")[1])[0]
    assert plan["sessions_by_user"] >= 10 * len(segments) / segments["user_id"].n_unique()


@pytest.mark.parametrize("each", [2, 5, 50])
def test_few_stored_sessions_do_not_shrink_the_plan(netlift, segments, each):
    even = pl.concat(segments.filter(task_success=value).head(each) for value in (0, 1))
    arguments = ("power", "--metric", "task_success", "--gain", "10", "--format", "json")
    plan = json.loads(netlift(*arguments, frame=even)[1])[0]
    # The textbook size for a rate of a half is 785.
    assert 770 < plan["sessions"] < 950


def test_half_the_gain_takes_four_times_the_sessions(netlift):
    plans = json.loads(netlift("power", "--format", "json")[1])
    assert plans[0]["sessions"] == pytest.approx(4 * plans[1]["sessions"], rel=0.01)
    assert "gap, percent" in netlift("power", "--gain", "3", "--metric", "cost_to_success")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("leaderboard --metric luck", "no metric 'luck'"),
        ("leaderboard --task-type poetry", "task type 'poetry'"),
        ("leaderboard --profile cheap", "no profile 'cheap'"),
        ("leaderboard --by effort", "attribute 'effort'"),
        ("leaderboard --family large", "fits that scope"),
        ("compare m0 m9", "model 'm9'"),
        ("compare m1 one", "Both name m1"),
        ("compare m0", "--split"),
        ("compare m0 --split 2020-01-01", "does not split"),
        ("power --models 1", "2 or more"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(netlift, arguments, cause):
    status, out, error = netlift(*arguments.split())
    assert (status, out) == (2, "")
    assert cause in error
