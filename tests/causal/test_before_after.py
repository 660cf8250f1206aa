from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import netlift
from benchmarks.before_after import Team, measure, simulate
from netlift.causal.switch_notes import SwitchNote

CALM = Team(people=6, sessions=6000, day_effect=0, person_effect=0)
IS_NEW = pl.col("model") == "new"


def change(frame, metric="task_success", **options):
    return netlift.before_after(frame, "new", "old", metric=metric, **options).row(0, named=True)


def covers(row, truth):
    return row["difference_low"] < truth < row["difference_high"]


def margin(row):
    return (row["difference_high"] - row["difference_low"]) / 2


def drawn(frame, chance):
    """The frame with successes drawn again, at the chance that an expression gives."""
    luck = pl.Series(np.random.default_rng(0).random(len(frame)))
    return frame.with_columns(task_success=(chance > luck).cast(pl.Float64))


@pytest.fixture(scope="module")
def team():
    return simulate(CALM, 0)


def test_a_gain_hidden_by_harder_tasks_is_found_and_is_no_rank(team):
    raw = dict(team.group_by("model").agg(pl.mean("task_success")).rows())
    row = change(team)
    assert row["difference_low"] > raw["new"] - raw["old"] > 0
    assert covers(row, 0.08)
    assert (row["evidence"], row["rank"], row["better"]) == ("before_after", None, None)
    assert len(row["people"]) == 6


def test_cost_is_a_ratio_of_totals_with_an_interval(team):
    row = change(team, "cost_to_success")
    assert covers(row, 0.6)
    assert row["difference_low"] > 0
    assert row["b_low"] < 2 < row["b_high"]


def test_the_estimate_is_that_of_a_regression_with_fixed_effects(team):
    cell = ("user_id", "task_type")
    x, y = (e - e.mean().over(cell) for e in (IS_NEW.cast(pl.Float64), pl.col("task_success")))
    slope = team.select((x * y).sum() / (x * x).sum()).item()
    assert change(team)["difference"] == pytest.approx(slope)


def test_a_lucky_person_who_gets_busier_is_no_change(team):
    is_lucky = pl.col("user_id").is_in(["0", "1", "2"])
    frame = team.filter((is_lucky == IS_NEW) | (pl.int_range(pl.len()) % 5 == 0))
    row = change(drawn(frame, 0.3 + 0.5 * is_lucky))
    assert covers(row, 0)
    assert margin(row) < 0.1


def test_a_turn_to_harder_kinds_of_task_is_no_change(team):
    is_fix = pl.int_range(pl.len()) % 10 < pl.when(IS_NEW).then(8).otherwise(2)
    frame = team.with_columns(
        task_kind=pl.when(is_fix).then(pl.lit("fix")).otherwise(pl.lit("ops"))
    )
    frame = drawn(frame, 0.9 - 0.5 * is_fix)
    assert covers(change(frame), 0)
    assert change(frame.drop("task_kind"))["difference_high"] < -0.2


def test_a_judge_that_gave_the_intents_is_named(team):
    judged = team.with_columns(classifier_version=pl.lit("abc+judge:arbiter-7b@123"))
    assert "a model, arbiter-7b" in change(judged)["note"]
    assert "judge" not in change(team)["note"]


def test_more_sessions_on_the_same_days_do_not_narrow_the_interval(team):
    copies = [team.with_columns(pl.col("session_id") + f"-{n}") for n in range(4)]
    assert margin(change(pl.concat(copies))) > 0.9 * margin(change(team))


def test_people_who_disagree_widen_the_interval_and_show_in_their_rows(team):
    gains = pl.col("user_id").is_in(["0", "1", "2"])
    row = change(drawn(team, 0.3 + 0.4 * (gains == IS_NEW)))
    assert margin(row) > 5 * margin(change(team))
    for person in row["people"]:
        assert person["difference"] == pytest.approx(
            0.4 if person["user_id"] < "3" else -0.4, abs=0.15
        )
        assert not covers(person, 0)


def test_a_trend_that_began_earlier_is_named(team):
    weeks = (pl.col("started_at") - pl.min("started_at")).dt.total_days() / 7
    row = change(drawn(team, 0.2 + 0.1 * weeks))
    assert row["trend_low"] < 0.1 < row["trend_high"]
    assert "A trend began before the switch" in row["note"]
    assert "A trend began" not in change(team)["note"]


def test_longer_sessions_are_no_change():
    """A last task is judged only if it fails, so the judged ones favour long sessions."""
    frame, random = simulate(CALM, 1), np.random.default_rng(1)
    tasks = np.where(frame["model"] == "new", 5, 2)
    silent = random.random(len(frame)) < 0.7
    accepted = random.binomial(tasks - 1, 0.7) * 1.0
    frame = frame.with_columns(
        tasks=tasks,
        unjudged_tasks=silent * 1,
        task_success=accepted / (tasks - silent),
    )
    assert change(frame.drop("tasks", "unjudged_tasks"))["difference_low"] > 0.03
    row = change(frame)
    assert covers(row, 0)
    assert row["a_value"] == pytest.approx(0.7, abs=0.02)


def test_silence_is_unknown_where_verdicts_are_logged(team):
    is_silent = IS_NEW & (pl.int_range(pl.len()) % 2 == 0)
    frame = drawn(team, pl.lit(0.5)).with_columns(
        pl.when(~is_silent).then("task_success"), tasks=1, unjudged_tasks=is_silent.cast(pl.Int64)
    )
    assert covers(change(frame.with_columns(approval_rate_denominator=None)), 0)
    typed = change(frame)
    assert covers(typed, 0.25)
    assert SwitchNote.RESTS_ON_SILENCE.value in typed["note"]
    assert SwitchNote.UNEVEN_SILENCE.value in typed["note"]


def test_a_side_on_which_nobody_reacts_is_no_success(team):
    frame = team.with_columns(
        pl.when(~IS_NEW).then("task_success"), tasks=1, unjudged_tasks=IS_NEW.cast(pl.Int64)
    )
    row = change(frame)
    assert row["difference"] is None
    assert row["note"].startswith("No task of new has a verdict")


@pytest.mark.parametrize("metric", ["task_success", "overall"])
@pytest.mark.parametrize("gain", [0, 0.2])
def test_a_change_that_is_only_one_of_habits_says_so(team, metric, gain):
    moves_on = ~IS_NEW & (pl.int_range(pl.len()) % 2 == 0) & (pl.col("task_success") == 1)
    frame = drawn(team, 0.6 + gain * IS_NEW).with_columns(
        pl.col("task_success") - 0.5 * moves_on, tasks=1, moved_on_tasks=moves_on.cast(pl.Int64)
    )
    row = change(frame, metric)
    assert row["difference_low"] > 0
    assert (SwitchNote.RESTS_ON_HABITS.value in row["note"]) == (gain == 0)


def test_a_metric_that_moves_with_the_length_of_sessions_says_so(team):
    frame = team.with_columns(approval_rate=0.5 - 0.3 * IS_NEW, tasks=1 + 3 * IS_NEW)
    warning = SwitchNote.RESTS_ON_SESSION_LENGTH.value
    assert warning in change(frame, "approval_rate")["note"]
    assert warning not in change(frame.with_columns(tasks=2), "approval_rate")["note"]


@pytest.mark.parametrize("metric", ["lines_kept", "seconds_to_success", "steerability"])
def test_a_lone_column_is_a_mean_of_the_rows(team, metric):
    frame = team.with_columns(pl.col("task_success").alias(metric))
    assert change(frame, metric)["difference"] == pytest.approx(change(team)["difference"])


def test_neither_the_order_of_rows_nor_of_the_names_matters(team):
    rows = netlift.before_after(team, "new", "old")
    assert_frame_equal(
        rows.drop("people"), netlift.before_after(team.reverse(), "new", "old").drop("people")
    )
    turned = netlift.before_after(team, "old", "new")
    assert turned["difference_low"].to_list() == pytest.approx(list(-rows["difference_high"]))
    assert turned["a_value"].to_list() == pytest.approx(list(rows["b_value"]))


def test_a_run_of_successes_is_no_certainty(team):
    row = change(team.with_columns(task_success=1.0))
    assert row["difference"] == pytest.approx(0)
    assert margin(row) > 1e-4


def test_logs_without_users_are_one_person_s_and_say_so(team):
    frame = simulate(Team(people=1), 0).select("session_id", "model", "started_at", "task_success")
    row = change(frame)
    assert SwitchNote.NO_USERS.value in row["note"]
    assert margin(row) > 0


def test_each_refusal_names_its_cause(team):
    alternating = team.with_columns(pl.col("model").shuffle(0))
    assert change(alternating)["note"].startswith("No switch")
    at_once = simulate(Team(stagger=0), 0)
    recent = at_once.filter(
        pl.col("started_at") < pl.col("started_at").filter(IS_NEW).min() + timedelta(days=1.4)
    )
    assert change(recent)["note"].startswith("People switched from old to new, but")
    failures = team.with_columns(cost_to_success_denominator=0.0)
    row = change(failures, "cost_to_success")
    assert row["note"].startswith("Too few successes")
    assert (row["difference"], row["evidence"]) == (None, "descriptive")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: f.drop("started_at"), "no column 'started_at'"),
        (lambda f: f.with_columns(started_at=pl.lit("monday")), "ISO timestamps"),
        (lambda f: f.with_columns(session_id=None), "'session_id' is null"),
        (lambda f: f.with_columns(task_success=70), "between 0 and 1"),
        (lambda f: f.with_columns(task_success=pl.lit("yes")), "must be numeric"),
        (lambda f: f.filter(IS_NEW), "No row has the model 'old'"),
        (lambda f: f.to_dicts(), "Polars DataFrame"),
    ],
)
def test_bad_input_names_its_cause(team, spoil, cause):
    with pytest.raises(netlift.InputError, match=cause):
        change(spoil(team.head(100)))


def test_intervals_cover_where_days_and_people_vary():
    found = measure(Team(sessions=1200, day_effect=0.12), repeats=40, seed=0)
    assert found["answered"] == 1
    assert min(found["covered"], found["cost_covered"]) >= 0.875
    assert found["margin"] < 0.18
