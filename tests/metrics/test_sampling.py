import polars as pl
import pytest

from netlift.metrics.sampling import sample_sessions
from netlift.settings.metrics import MetricSettings


def day_of(sizes):
    types = [name for name, size in sizes.items() for _ in range(size)]
    ids = [f"s{number}" for number in range(len(types))]
    return pl.DataFrame({"session_id": ids, "task_type": pl.Series(types, dtype=pl.String)})


def sample(sessions, cap, seed=0):
    return sample_sessions(sessions, MetricSettings(max_sessions_per_day=cap, sampling_seed=seed))


@pytest.mark.parametrize("cap", [None, 5, 6])
def test_a_day_under_the_cap_is_kept_whole(cap):
    assert sample(day_of({"chat": 5}), cap)["sampling_weight"].to_list() == [1] * 5


def test_rare_types_are_kept_and_weights_restore_the_mix():
    sizes = {"coding": 5000, "work": 900, None: 90, "chat": 7}
    sessions = day_of(sizes)
    kept = sample(sessions, 200).join(sessions, on="session_id")
    assert kept.height == 200
    assert kept.filter(task_type="chat").height == 7
    totals = kept.group_by("task_type").agg(pl.col("sampling_weight").sum())
    assert dict(totals.rows()) == pytest.approx(sizes)


@pytest.mark.parametrize("cap", [1, 2, 3, 10, 59])
def test_more_types_than_places_still_stand_for_every_session(cap):
    kept = sample(day_of({f"type {number}": 2 for number in range(30)}), cap)
    assert kept.height == cap
    assert kept["sampling_weight"].sum() == pytest.approx(60)


def test_the_sample_depends_on_the_seed_but_not_on_row_order():
    sessions = day_of({"coding": 300, "chat": 300})
    assert sample(sessions, 50).equals(sample(sessions.reverse(), 50))
    assert not sample(sessions, 50).equals(sample(sessions, 50, seed=1))
