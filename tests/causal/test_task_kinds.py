from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import netlift
from netlift.core.intents import TASK_KINDS


@pytest.fixture(scope="module")
def segments():
    """`b` gets most of the hard kinds. It is no better, except by 0.3 at reviews."""
    random, count = np.random.default_rng(0), 4000
    kind = random.choice(TASK_KINDS, count)
    is_hard = np.isin(kind, ("fix", "feature", "refactor", "test", "review"))
    is_b = random.random(count) < np.where(is_hard, 0.8, 0.2)
    chance = np.where(is_hard, 0.4, 0.9) + 0.3 * (is_b & (kind == "review"))
    start = datetime(2026, 3, 1, tzinfo=UTC)
    return pl.DataFrame(
        {
            "session_id": np.arange(count).astype(str),
            "started_at": [start + timedelta(minutes=9 * n) for n in range(count)],
            "model": np.where(is_b, "b", "a"),
            "task_kind": kind,
            "won": (random.random(count) < chance) * 1.0,
        }
    )


def lead_of_b(rows):
    gains = dict(rows.select("model", "net_gain").rows())
    return gains["b"] - gains["a"]


@pytest.mark.parametrize("method", ["auto", "stratified"])
def test_a_model_that_gets_the_hard_kinds_is_not_blamed_for_them(segments, method):
    rows = netlift.rank_segments(segments, "won", method=method)
    assert lead_of_b(rows) == pytest.approx(0.3 / len(TASK_KINDS), abs=0.04)
    assert lead_of_b(netlift.rank_segments(segments.drop("task_kind"), "won")) < -0.2


def test_one_kind_can_be_ranked_alone(segments):
    rows = netlift.rank_segments(segments, "won", task_kind="review")
    assert rows["n"].sum() == segments.filter(task_kind="review").height
    assert lead_of_b(rows) == pytest.approx(0.3, abs=0.13)


def test_a_kind_that_no_segment_has_is_refused(segments):
    with pytest.raises(netlift.InputError, match=r"task kind 'bug'\. Choose from chat, docs"):
        netlift.rank_segments(segments, "won", task_kind="bug")
    with pytest.raises(netlift.InputError, match="None has any kind"):
        netlift.rank_segments(segments.drop("task_kind"), "won", task_kind="fix")
