"""The simulation study, small and seeded."""

import numpy as np
import polars as pl
import pytest

from benchmarks.estimation import ranked, scores
from benchmarks.estimation_worlds import WORLDS, leaving_silently, misclassified, simulate
from netlift import net_improvement
from netlift.causal.power import plan_experiments
from netlift.settings.config import Config


@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_the_truth(world):
    score = scores(ranked(simulate(world, 1500, seed)) for seed in range(25))
    assert score["coverage"] >= 0.88
    assert score["bias"] < 0.02
    assert score["margin"] < 0.1
    assert score["ranked"] == 1


def test_raw_rates_fail_where_the_best_model_gets_the_hard_tasks():
    repeats = (ranked(simulate("confounded", 1500, seed), method="raw") for seed in range(10))
    assert scores(repeats)["bias"] > 0.05


def test_intervals_hold_with_a_few_users_who_keep_their_model():
    covers = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        user = random.integers(0, 12, 600)
        score = random.normal(size=12)[user] + random.normal(size=600)
        frame = pl.DataFrame({"model": user % 2, "user": user, "success": score})
        covers.append(net_improvement(frame, cluster="user")["p_value"][0] > 0.05)
    assert 0.9 <= np.mean(covers) < 1


def test_users_who_leave_silently_raise_a_warning():
    world = simulate("no_effect", 4000, 0)
    for chances, is_warned in (((0.1, 0.1, 0.1, 0.5), True), ((0.2,) * 4, False)):
        notes = ranked(world, leaving_silently(world, chances, 0))["note"]
        assert notes.str.contains("coverage differs").any() == is_warned


def test_labels_correct_a_classifier_whose_errors_differ_by_model():
    plain, corrected = [], []
    for seed in range(20):
        world = simulate("confounded", 1500, seed)
        segments, labelled = misclassified(world, 150, seed)
        plain.append(ranked(world, segments))
        corrected.append(ranked(world, segments, labelled=labelled))
    assert scores(plain)["coverage"] < 0.5 < 0.85 < scores(corrected)["coverage"]
    assert scores(corrected)["bias"] < 0.03


def test_too_few_labels_change_nothing_and_say_so():
    world = simulate("confounded", 1000, 0)
    segments, labelled = misclassified(world, 3, 0)
    rows = ranked(world, segments, labelled=labelled)
    assert rows["net_gain"].to_list() == ranked(world, segments)["net_gain"].to_list()
    assert rows["note"].str.contains("do not correct").all()


def test_labels_that_agree_with_the_classifier_change_nothing():
    world = simulate("confounded", 1000, 0)
    assert ranked(world, labelled=world.segments.head(200)).equals(ranked(world))


def test_power_agrees_with_the_textbook_and_allows_for_silence():
    world = simulate("no_effect", 4000, 0)
    rate = world.segments["task_success"].mean()
    textbook = 4 * rate * (1 - rate) * (2.8016 / 0.05) ** 2
    half_silent = world.segments.with_columns(
        pl.when(pl.int_range(pl.len()) % 2 == 0).then("task_success")
    )
    for segments, expected in ((world.segments, textbook), (half_silent, 2 * textbook)):
        plan = plan_experiments(segments, Config(), "task_success", [0.05], models=2, power=0.8)
        assert plan["sessions"][0] == pytest.approx(expected, rel=0.02)
        assert plan["sessions_by_user"][0] > plan["sessions"][0]
