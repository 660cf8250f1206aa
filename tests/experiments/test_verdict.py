from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import msgspec
import numpy as np
import polars as pl
import pytest

from benchmarks.trial_worlds import Run, World
from benchmarks.trials import named_winner
from netlift.causal.as_drawn import as_drawn
from netlift.causal.ranking import of_task_kind, rank_segments
from netlift.causal.sequential import ArmMeans, decide
from netlift.causal.trial import Verdict
from netlift.causal.trial_checks import FAILS_BELOW, TrialCheck
from netlift.causal.trial_plan import Planner
from netlift.causal.units import Check
from netlift.metrics.segments_table import segments_table
from netlift.queries.experiments import suggest_experiment
from netlift.queries.trial_wording import notes_on, sentence
from netlift.settings.config import Config
from netlift.settings.metrics import MetricSettings

IS_B = pl.col("arm") == "b"


def looked_at(world, days):
    return Run(world, days, seed=3).trial(days - 1)


@pytest.fixture(scope="module")
def clear():
    return looked_at(World("session", 6, gap=0.2), 70)


def changed(trial, table, **columns):
    return replace(trial, **{table: getattr(trial, table).with_columns(**columns)})


def as_stored(trial, unit):
    rows = pl.concat(
        [segments_table(MetricSettings()).empty(), trial.segments], how="diagonal_relaxed"
    )
    return rows.with_columns(
        draw_unit=pl.lit(unit),
        draw_unit_id="trial/v/" + pl.col("draw_unit_id"),
        draw_user_id="user_id",
        draw_model_propensity=0.5,
        propensity=pl.lit(None, pl.Float64),
        is_first_segment=True,
        sampling_weight=1.0,
    )


def words(trial):
    return sentence(trial, trial._rows_of(trial.settings.metric))


def test_a_clear_gap_wins_and_its_interval_holds_the_truth(clear):
    assert (clear.verdict, clear.leader) == (Verdict.WINNER, "a")
    _, behind = clear._rows_of("first_pass")
    assert behind.gap_low < -0.2 < behind.gap_high < 0
    assert words(clear).startswith("Stop: a wins on first_pass.")


def test_equal_arms_go_on_until_any_gap_is_too_small_to_matter():
    world = World("session", 6, min_gain=0.1)
    early, late = looked_at(world, 14), looked_at(world, 300)
    assert (early.verdict, late.verdict) == (Verdict.KEEP_GOING, Verdict.NO_GAP)
    pace = early.units / 14
    assert early.plan.days == pytest.approx((early.plan.units - early.units) / pace, rel=0.1)
    assert "smaller than the 10 points worth having" in words(late)


@pytest.mark.parametrize("unit", ["session", "day", "user"])
def test_the_benchmarks_arrays_are_what_a_trial_finds(unit):
    run = Run(World(unit, 14), 10, seed=1)
    quick, real = run.daily_means(), run.trial(8)._means
    for name in ("mean", "variance", "units", "sessions"):
        assert getattr(quick, name)[8] == pytest.approx(getattr(real, name))


def test_daily_looks_seldom_name_a_winner_of_equal_arms():
    runs = (Run(World("day", 5), 120, seed) for seed in range(200))
    assert sum(named_winner(run) is not None for run in runs) <= 10


def test_open_sittings_do_not_count(clear):
    last = clear.segments["ended_at"].max()
    trial = replace(clear, closed_before=last - timedelta(hours=1))
    assert trial.units == clear.segments.filter(pl.col("ended_at") < last).height < clear.units


def test_a_small_team_is_told_not_to_draw_by_user():
    trial = looked_at(World("user", 6), 20)
    assert trial.verdict is Verdict.TOO_FEW_PEOPLE
    assert 'Use unit = "day"' in words(trial)


@pytest.mark.parametrize(
    ("check", "table", "column", "value"),
    [
        (TrialCheck.NO_SESSION, "draws", "status", "no_session"),
        (TrialCheck.RELAUNCHES, "draws", "is_relaunched", True),
        (TrialCheck.OPENERS, "segments", "task_type", "refactoring"),
        (TrialCheck.SPLIT, "draws", "arm", "a"),
    ],
)
def test_a_failed_check_withholds_the_verdict(clear, check, table, column, value):
    some = IS_B & (pl.int_range(pl.len()) % 4 == 0)
    trial = changed(clear, table, **{column: pl.when(some).then(pl.lit(value)).otherwise(column)})
    assert (trial.verdict, trial.checks_under(FAILS_BELOW)) == (Verdict.WITHHELD, [check])
    assert words(trial).startswith("No verdict") and any(notes_on(trial))


def test_an_arm_whose_model_was_mostly_dropped_gets_no_verdict(clear):
    switched = IS_B & (pl.int_range(pl.len()) % 4 > 0)
    trial = changed(clear, "segments", model=pl.when(switched).then(pl.lit("a")).otherwise("model"))
    assert trial.verdict is Verdict.WITHHELD
    dated = changed(clear, "segments", model=pl.col("model") + "-20260301")
    assert dated.verdict is Verdict.WINNER


def test_a_winner_that_rests_on_habits_is_not_named(clear):
    settings = msgspec.structs.replace(clear.settings, metric="task_success")
    # Every task ends well, but one arm is left with no word after a fix, for half credit.
    left = pl.when(IS_B).then(pl.col("judged")).otherwise(0)
    success = pl.when(pl.col("judged") > 0).then(1 - 0.5 * IS_B)
    trial = changed(
        replace(clear, settings=settings), "segments", moved_on_tasks=left, task_success=success
    )
    assert (trial.verdict, trial.lost_readings) == (Verdict.KEEP_GOING, [Check.HABITS])


def test_of_three_arms_two_may_tie_ahead_of_the_third():
    size = np.full(3, 20_000)
    decision = decide(ArmMeans(np.array([0.7, 0.701, 0.6]), np.full(3, 0.2), size, size), 0.05, 20)
    assert (decision.winner, decision.has_no_gap) == (-1, True)
    assert decision.is_beaten.tolist() == [False, False, True]


def test_a_few_sessions_that_all_agree_decide_nothing():
    size = np.full(2, 8)
    decision = decide(ArmMeans(np.array([1.0, 0]), np.zeros(2), size, size), 0.05, 20)
    assert (decision.winner, decision.has_no_gap) == (-1, False)


def test_a_ranking_takes_no_steered_trial_as_drawn_and_adjusts_for_no_request(clear):
    segments = as_stored(clear, "session")
    honest = as_drawn(segments)
    assert (honest["propensity"].null_count(), honest["opener_characters"].count()) == (0, 0)
    steered = as_drawn(segments.with_columns(opener_has_code=IS_B))
    assert steered["propensity"].count() == 0


@pytest.mark.parametrize(("unit", "people"), [("session", 1), ("day", 1), ("day", 5), ("user", 30)])
def test_a_ranking_is_randomized_for_every_unit(unit, people):
    segments = as_stored(looked_at(World(unit, people, gap=0.3), 90), unit)
    rows = rank_segments(segments, Config(), metrics=["first_pass"])
    assert rows.select("model", "evidence", "rank_worst").rows() == [
        ("a", "randomized", 1),
        ("b", "randomized", 2),
    ]


def test_a_ranking_within_a_kind_of_task_is_not_randomized(clear):
    segments = as_stored(clear, "session").with_columns(task_kind=pl.lit("bug_fix"))
    rows = rank_segments(of_task_kind(segments, "bug_fix"), Config(), metrics=["first_pass"])
    assert "randomized" not in rows["evidence"]


@pytest.mark.parametrize(("unit", "people"), [("session", 1), ("session", 2), ("day", 3)])
def test_a_trial_is_randomized_amid_far_more_traffic_that_was_not_drawn(unit, people):
    drawn = as_stored(looked_at(World(unit, people, gap=0.3), 28), unit)
    # There, the worse model looks the better.
    chosen = as_stored(looked_at(World("session", 60, gap=-0.2), 28), "session").with_columns(
        *(
            pl.lit(None, kind).alias(name)
            for name, kind in drawn.select("^draw_.*$").schema.items()
        ),
        pl.col("session_id", "segment_id", "sitting_id").str.replace("^", "chosen-"),
    )
    assert chosen.height > 10 * drawn.height
    rows = rank_segments(pl.concat([drawn, chosen]), Config(), metrics=["first_pass"])
    assert rows.select("model", "evidence").rows() == [("a", "randomized"), ("b", "randomized")]


@pytest.mark.parametrize(
    ("people", "pace", "gap", "is_slow"),
    [(6, 3, 0.1, False), (1, 1, 0.2, False), (1, 0.2, 0.3, True)],
)
def test_a_team_is_offered_a_gap_that_it_can_find_or_told_that_it_cannot(
    cli, people, pace, gap, is_slow
):
    history = looked_at(World("session", people, sessions_a_day=pace), 28).history
    offer = suggest_experiment(SimpleNamespace(home=cli.home, frame=history))
    plan = Planner(history, Config(), "first_pass", (0.5, 0.5), gap).plan("session")
    assert f"a gap of {gap * 100:.0f} points" in offer.advice
    assert offer.command.endswith(f"--min-gain {gap}") == (gap != 0.1)
    assert (plan.days > 183) == ("too few sessions" in offer.advice) == is_slow
