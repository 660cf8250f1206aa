from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from netlift.causal.switches import find_switch, find_switches, switch_segments

START = datetime(2026, 3, 1, tzinfo=UTC)


def history(**people):
    """A letter is a session with that model, a dot is none, and each is half a day long."""
    rows = [
        {
            "session_id": f"{person}-{n}",
            "user_id": person,
            "model": model,
            "started_at": START + timedelta(hours=12 * n),
        }
        for person, models in people.items()
        for n, model in enumerate(models)
        if model != "."
    ]
    frame = pl.DataFrame(rows)
    return switch_segments(frame, frame["model"])


def sizes(switch):
    return dict(switch.segments["arm"].value_counts().rows())


def steps(**people):
    return [switch.old + switch.new for switch in find_switches(history(**people))]


@pytest.mark.parametrize("named", ["ab", "ba"])
def test_the_order_of_use_gives_the_direction(named):
    switch = find_switch(history(ann="b" * 12 + "a" * 12), *named)
    assert (switch.old, switch.new) == ("b", "a")


@pytest.mark.parametrize(
    "people",
    [
        {"ann": "ab" * 20},
        {"ann": "a" * 12 + "b" * 12 + "a" * 12},
        {"ann": "a" * 12, "bob": "." * 12 + "b" * 12},
        {"ann": "a" * 12 + "b" * 12, "bob": "b" * 12 + "a" * 12},
        {"ann": "aaabbb", "bob": "ab" * 20},
    ],
    ids=["alternating", "going back", "other people", "opposite ways", "a minority"],
)
def test_other_patterns_of_use_are_no_switch(people):
    assert find_switch(history(**people), "a", "b") is None


def test_early_trials_late_returns_and_newcomers_are_left_out():
    segments = history(ann="aab" + "a" * 10 + "b" * 10 + "abb", bob="." * 15 + "bbbb", kim="abab")
    switch = find_switch(segments, "a", "b")
    assert sizes(switch) == {"a": 12, "b": 12}
    assert switch.others == 1


def test_a_model_that_takes_a_session_over_is_left_out():
    segments = history(ann="a" * 12 + "b" * 12)
    rescues = segments.filter(arm="a").with_columns(
        pl.col("started_at") + timedelta(minutes=5), arm=pl.lit("b")
    )
    assert sizes(find_switch(pl.concat([segments, rescues]), "a", "b")) == {"a": 12, "b": 12}


def test_only_eight_weeks_on_each_side_count():
    switch = find_switch(history(ann="a" * 300 + "b" * 300), "a", "b")
    assert sizes(switch) == {"a": 113, "b": 113}


def test_upgrades_are_offered_step_by_step_and_the_latest_first():
    assert steps(ann="a" * 12 + "b" * 12 + "c" * 12) == ["bc", "ab"]


def test_a_model_used_on_the_side_is_not_offered():
    assert steps(ann="aas" * 12 + "bbt" * 12) == ["ab"]


def test_people_who_came_from_different_models_each_get_an_offer():
    assert sorted(steps(ann="a" * 30 + "c" * 30, bob="b" * 12 + "c" * 12)) == ["ac", "bc"]


def test_of_two_switches_to_one_model_the_larger_comes_first_though_it_is_earlier():
    assert steps(ann="a" * 30 + "c" * 30, bob="." * 25 + "b" * 12 + "c" * 12) == ["ac", "bc"]


def test_a_switch_of_two_days_ago_is_not_offered_yet():
    assert steps(**dict.fromkeys(("ann", "bob", "kim"), "a" * 12 + "b" * 4)) == []
