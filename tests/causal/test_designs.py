"""Each way of choosing a model gets the evidence that it earns, and says what it assumes."""

from functools import partial

import numpy as np
import polars as pl
import pytest

from benchmarks import choice_worlds as worlds
from benchmarks.choice_worlds import EQUAL, GAIN
from benchmarks.winners import winners
from netlift import rank_segments

pytestmark = pytest.mark.filterwarnings("error")


def best(world, metric="task_success"):
    return rank_segments(world(np.random.default_rng(1)), metric).row(0, named=True)


@pytest.mark.parametrize("name", EQUAL)
def test_equal_models_get_no_clear_winner(name):
    row = best(EQUAL[name])
    assert row["rank"] is None or row["p_value"] > 0.01


@pytest.mark.parametrize("name", GAIN)
def test_a_real_gain_is_found(name):
    assert winners(GAIN[name], range(3))[0]["b"] >= 2


@pytest.mark.parametrize(
    ("name", "evidence", "words"),
    [
        ("favourites", "adjusted", "Adjusted for the user"),
        ("a_model_a_person", "adjusted", "ranked between people"),
        ("some_stay", "adjusted", "others stayed"),
        ("own_hard_projects", "adjusted", "person's project"),
        ("own_hard_task_types", "adjusted", "person's task_type"),
        ("tries_until_solved", "descriptive", "whether it tried again"),
        ("moves_after_a_bad_run", "descriptive", "right after work that went badly"),
        ("outages", "adjusted", "moment"),
        ("outages_in_a_trial", "adjusted", "no randomized trial"),
        ("own_bad_days", "adjusted", "person's day"),
        ("days_across_midnight", "adjusted", "took turns"),
        ("fridays", "descriptive", "weekdays"),
        ("a_model_a_project", "adjusted", "clustered by project"),
        ("overrides_by_length", "adjusted", "goes by opener_characters"),
        ("retries_among_first_attempts", "adjusted", "follows failures"),
        ("tickets_retried_next_day", "adjusted", "called by the first one's result"),
        ("routed_by_tier", "descriptive", "attributes.tier"),
        ("own_harness_gain", "adjusted", "own harness, which is part of the result"),
        ("more_thanks", "randomized", "moved_on_credit = 1"),
        ("more_left_unread", "randomized", "counting silence as acceptance"),
    ],
)
def test_the_note_names_what_was_found(name, evidence, words):
    row = best((EQUAL | GAIN)[name])
    assert row["evidence"] == evidence
    assert words in row["note"]


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("replay_gain", "paired"),
        ("days_drawn_gain", "randomized"),
        ("people_drawn_gain", "randomized"),
        ("projects_drawn_gain", "randomized"),
    ],
)
def test_a_true_design_keeps_its_evidence(name, evidence):
    assert best(GAIN[name])["evidence"] == evidence


@pytest.mark.parametrize("users", [pl.col("user_id"), pl.lit(None)])
@pytest.mark.parametrize("tickets", [True, False])
def test_a_model_that_only_retries_is_not_ranked(tickets, users):
    def world(random):
        return worlds.second_attempts(random, own_share=0, tickets=tickets).with_columns(
            user_id=users
        )

    row = best(world)
    assert row["rank"] is None
    assert "a retry is no fair trial" in row["note"]


def test_a_fallback_at_a_usage_limit_is_no_retry():
    assert "follows failures" not in best(EQUAL["usage_limits"])["note"]


@pytest.mark.parametrize("tickets", [True, False])
def test_retries_are_caught_where_little_else_follows_within_the_hour(tickets):
    frame = worlds.second_attempts(np.random.default_rng(0), tickets=tickets)
    frame = frame.with_columns(user_id=pl.col("session_id") % 1600 % 500)
    assert rank_segments(frame, "task_success")["note"].str.contains("follows failures").all()


def test_tickets_that_span_a_change_of_model_are_no_replay():
    team = worlds.Team.of(np.random.default_rng(0))
    tickets = team.random.integers(80, size=len(team.user))
    frame = team.served(team.time > 14, team.time / 14, task_id=tickets, opener_characters=100)
    notes = rank_segments(frame, "task_success")["note"]
    assert notes.str.contains("told from the date.*at different times").all()


@pytest.mark.parametrize(
    "label",
    [
        pl.format("agent-{}", "model").alias("harness"),
        pl.format('{{"colour": "{}"}}', "model").alias("attributes"),
    ],
)
def test_a_trial_is_answered_whatever_names_its_arms(label):
    row = best(lambda random: worlds.typed_verdicts(random, gain=0.9).with_columns(label))
    assert (row["model"], row["evidence"], row["rank_worst"]) == ("b", "randomized", 1)
    assert "part of the result" in row["note"]


def test_people_who_keep_to_their_harness_cannot_be_told_from_it():
    row = best(lambda random: worlds.a_model_a_person(random).with_columns(harness="model"))
    assert row["rank"] is None
    assert 'ignored_covariates = ["harness"]' in row["note"]


def test_a_model_whose_users_never_switch_is_not_mixed_with_those_that_do():
    frame = worlds.favourites(np.random.default_rng(0)).with_columns(
        model=pl.when(pl.col("user_id") < 10).then(pl.lit("c")).otherwise("model")
    )
    rows = rank_segments(frame, "task_success")
    assert rows["comparison_group"].to_list() == ["a, b", "a, b", None]
    assert "Its users keep to it" in rows["note"][2]


def test_a_gap_that_fails_another_reading_is_claimed_in_no_column():
    row = best(EQUAL["more_thanks"])
    assert row["net_gain"] > 4 * row["net_gain_se"]
    assert row["p_value"] > 0.05
    assert (row["rank_best"], row["rank_worst"]) == (1, 2)
    for name in ("net_gain", "net_rate", "anytime"):
        assert row[f"{name}_low"] <= 0 < row[f"{name}_high"]


def test_overall_must_survive_the_readings_of_its_parts():
    assert best(EQUAL["more_thanks"], "overall")["p_value"] > 0.05


def test_silence_stays_unknown_where_verdicts_are_logged():
    frame = EQUAL["more_left_unread"](np.random.default_rng(0))
    rows = rank_segments(frame.with_columns(approval_rate_denominator=None), "task_success")
    assert rows["n"].sum() == frame["task_success"].is_not_nan().sum() < len(frame)
    assert rank_segments(frame, "task_success")["n"].sum() == len(frame)


def test_a_model_that_nobody_answers_does_not_win_by_silence():
    frame = worlds.typed_verdicts(np.random.default_rng(0), (3, 1), unread=(0, 1))
    row = rank_segments(frame, "task_success").filter(model="b").row(0, named=True)
    assert (row["rank"], row["observed"]) == (None, None)


def session_totals(random):
    """One task or three, a fifth of them corrected once, and no closing word."""
    frame = worlds.typed_verdicts(random, (1, 3))
    tasks = frame["tasks"].to_numpy()
    turns = tasks + random.binomial(tasks, 0.2)
    has_follow_up = pl.Series(turns > 1)
    return frame.with_columns(
        steerability=pl.when(has_follow_up).then(pl.Series(tasks / turns)),
        steerability_numerator=pl.when(has_follow_up).then(pl.Series(tasks)),
        steerability_denominator=pl.when(has_follow_up).then(pl.Series(turns)),
        approval_rate=1 / pl.Series(turns),
        cost_to_success_numerator=pl.Series(turns),
        cost_to_success_denominator=pl.col("tasks") - pl.col("unjudged_tasks"),
    )


@pytest.mark.parametrize(("metric", "level"), [("steerability", 1 / 1.2), ("cost_to_success", 1.2)])
def test_ratios_do_not_depend_on_the_tasks_a_session_holds(metric, level):
    rows = rank_segments(session_totals(np.random.default_rng(0)), metric)
    assert rows["adjusted"].to_list() == pytest.approx([level] * 2, rel=0.03)


def test_a_metric_that_follows_session_length_names_no_winner():
    row = best(session_totals, "approval_rate")
    assert row["p_value"] == 1
    assert "unlike numbers of tasks" in row["note"]


@pytest.mark.parametrize("world", [EQUAL["outages"], partial(worlds.favourites, users=600)])
def test_errors_within_small_groups_match_the_spread_of_the_estimates(world):
    frames = (world(np.random.default_rng(seed)) for seed in range(40))
    rows = pl.concat(rank_segments(frame, "task_success").filter(model="b") for frame in frames)
    assert 0.75 < ((rows["net_gain"] / rows["net_gain_se"]) ** 2).mean() ** 0.5 < 1.25
