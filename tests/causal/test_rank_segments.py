"""The public `netlift.rank_segments`."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks.choice_worlds import own_harness
from netlift import InputError, rank_segments
from netlift.causal import learners, ranking, segment_units
from netlift.settings.config import Config

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def frame():
    sessions = own_harness(np.random.default_rng(0))
    return sessions.select("session_id", "model", "started_at", "task_success")


def test_four_columns_suffice_in_any_order(frame):
    rows = rank_segments(frame, metric="task_success")
    assert rows.select("model", "rank_worst").rows() == [("b", 1), ("a", 2)]
    assert_frame_equal(rows, rank_segments(frame.reverse(), "task_success"), check_exact=True)


def test_the_segments_table_gives_the_leaderboard(segments):
    expected = ranking.rank_segments(segments, Config(), metrics=["overall"])
    assert_frame_equal(rank_segments(segments), expected.drop("notes"))


def test_the_ways_of_a_large_study_give_the_same_rows(segments, monkeypatch):
    expected = ranking.rank_segments(segments, Config())
    monkeypatch.setattr(learners, "_BLOCK_ROWS", 50)
    monkeypatch.setattr(segment_units, "_MAX_COPIED_ROWS", 0)
    assert_frame_equal(ranking.rank_segments(segments, Config()), expected, abs_tol=1e-5)


def test_a_ranker_gives_each_ranking_as_if_it_were_its_first(segments):
    ranker, pair = ranking.Ranker(segments, Config()), segments["model"].unique().sort()[:2]
    for choices in ({}, {"among": [*pair]}, {"method": "ipw"}, {}):
        expected = ranking.rank_segments(segments, Config(), **choices)
        assert_frame_equal(ranker.rank(**choices), expected, check_exact=True)


def test_any_numeric_column_can_be_ranked_either_way(frame):
    timed = frame.with_columns(latency=900 - 300 * pl.col("task_success")).drop("task_success")
    rows = rank_segments(timed, "latency", higher_is_better=False)
    assert rows["model"].to_list() == ["b", "a"]
    assert 600 < rows["adjusted_low"][0] < rows["adjusted_high"][0] < rows["adjusted"][1]


@pytest.mark.parametrize(
    "column",
    [
        pl.col("started_at").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"),
        pl.col("started_at").dt.convert_time_zone("Asia/Tokyo"),
        pl.col("started_at").dt.replace_time_zone(None),
        pl.col("model").cast(pl.Categorical),
        pl.lit(None).alias("user_id"),
        pl.lit(float("nan")).alias("propensity"),
        pl.struct(team=pl.lit("web")).alias("attributes"),
    ],
)
def test_columns_are_read_as_people_hold_them(frame, column):
    rows = rank_segments(frame.with_columns(column), "task_success")
    assert_frame_equal(rows, rank_segments(frame, "task_success"))


@pytest.mark.parametrize("size", [0, 1, 30])
def test_too_few_rows_get_no_rank(frame, size):
    rows = rank_segments(frame.head(size), "task_success")
    assert rows["n"].sum() == size
    assert rows["rank"].null_count() == len(rows)


def test_dates_do_for_times(frame):
    rows = rank_segments(frame.with_columns(pl.col("started_at").dt.date()), "task_success")
    assert rows.select("model", "rank_worst").row(0) == ("b", 1)


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (lambda f: f.drop("started_at"), {}, "no column 'started_at'"),
        (lambda f: f.lazy(), {}, "Polars DataFrame"),
        (lambda f: f, {"metric": "speed"}, "no column 'speed'"),
        (lambda f: f.drop("task_success"), {"metric": "overall"}, "none of first_pass"),
        (lambda f: f.with_columns(task_success=7), {}, "between 0 and 1"),
        (lambda f: f.with_columns(propensity=50), {}, "at most 1"),
        (lambda f: f.with_columns(unjudged_tasks=1), {}, "at most 'tasks'"),
        (lambda f: f.with_columns(user_id=[1, 2]), {}, "numbers or text"),
        (lambda f: f, {"task_type": "chat"}, "task type 'chat'"),
        (lambda f: f, {"by": "effort"}, "attribute 'effort'"),
    ],
)
def test_bad_input_names_its_cause(frame, change, arguments, cause):
    with pytest.raises(InputError, match=cause):
        rank_segments(change(frame), **{"metric": "task_success"} | arguments)


def test_a_rate_that_is_a_ratio_of_totals_is_never_adjusted_past_one():
    """One model is never corrected, so any error in its two adjusted totals can pass 1."""
    random, size = np.random.default_rng(3), 200
    is_perfect, turns = random.random(size) < 0.3, random.geometric(0.15, size) + 1
    kept = np.where(is_perfect, turns, random.binomial(turns, 0.7))
    sessions = pl.DataFrame(
        {
            "session_id": np.arange(size).astype(str),
            "model": np.where(is_perfect, "a", "b"),
            "user_id": random.integers(12, size=size).astype(str),
            "started_at": pl.Series(random.integers(10**12, size=size)).cast(
                pl.Datetime("us", "UTC")
            ),
            "steerability": kept / turns,
            "steerability_numerator": kept,
            "steerability_denominator": turns,
        }
    )
    best = rank_segments(sessions, "steerability").row(0, named=True)
    assert (best["model"], best["adjusted"]) == ("a", 1)
