"""The tests on simulated segments. The seeds are not those of the benchmark's figures."""

from datetime import timedelta

import polars as pl
import pytest

from benchmarks.alerts import CHANGE_DAY, ONE_METRIC, World, catches_drop, open_alerts, simulate
from netlift.alerts.detector import Detector
from netlift.alerts.tallies import tally
from netlift.core.errors import InputError
from netlift.settings.config import parse_config

SEEDS = range(500, 520)
IS_LATE = pl.col("day") >= CHANGE_DAY
IS_FIRST_MODEL = pl.col("model") == "m-0"


def as_of(segments, days, config=ONE_METRIC):
    """What the stage stores, some days after the change."""
    last = CHANGE_DAY + timedelta(days)
    first = last - timedelta(config.alerts.history_days - 1)
    seen = segments.filter(pl.col("day").is_between(first, last))
    return Detector(tally(seen, config.alerts), config, first, last).rows_on(last)


def summary(rows, kind="drop"):
    return [(row["model"], row["cause"], row["state"]) for row in rows if row["kind"] == kind]


def watching(settings):
    return parse_config(f"[alerts]\n{settings}")


def test_a_ten_point_drop_is_caught_within_seven_days():
    world = World((0.1, 0, 0, 0), days=7)
    assert sum(any(map(catches_drop, open_alerts(world, seed))) for seed in SEEDS) >= 18


@pytest.mark.parametrize(
    "world",
    [
        World(),
        World(sessions=10),
        World(users=60),
        World((0, 0, 0, 0, -0.3)),
        World((0, 0, 0, 0, 0.4)),
    ],
    ids=["quiet", "tiny", "clustered", "better model added", "worse model added"],
)
def test_months_in_which_no_model_changed_seldom_raise_an_alarm(world):
    assert sum(bool(open_alerts(world, seed)) for seed in SEEDS) <= 2


def test_harder_tasks_are_blamed_on_the_mix():
    rows = as_of(simulate(World(mix=(0.1, 0.2, 0.7)), 500), 13)
    assert summary(rows) == [(None, "task_mix", "open")]


def test_a_shift_in_a_logged_attribute_is_allowed_for_once_it_is_named():
    segments = simulate(World(mix=(0, 0.1, 0.9)), 500).with_columns(
        attributes=pl.struct(tier="task_type").struct.json_encode(), task_type=pl.lit("work")
    )
    config = watching('metrics = ["task_success"]\nmin_steerability = 0\nmix = ["attributes.tier"]')
    assert summary(as_of(segments, 13, config)) == [(None, "task_mix", "open")]
    assert (None, "environment", "open") in summary(as_of(segments, 13))


def test_all_models_dropping_together_is_one_alert_on_the_environment():
    rows = as_of(simulate(World((0.15,) * 4), 500), 10)
    assert summary(row for row in rows if row["state"] == "open") == [(None, "environment", "open")]


def test_a_model_that_drops_far_more_than_the_rest_is_named_too():
    rows = summary(as_of(simulate(World((0.4, 0.12, 0.12, 0.12)), 500), 10))
    assert {("m-0", "model", "open"), (None, "environment", "open")} <= set(rows)


def test_a_gain_turns_negative_when_a_rival_improves():
    segments = simulate(World((0, -0.2, 0, 0)), 500).filter(pl.col("model") < "m-2")
    [row] = as_of(segments, 10)
    assert (row["kind"], row["model"]) == ("negative_gain", "m-0")
    assert row["before"] > -0.02 > -0.06 > row["after"]


def test_an_alert_keeps_its_id_and_says_so_when_it_expires_unrecovered():
    segments = simulate(World((0.3, 0, 0, 0), days=40), 500)
    days = [[r for r in as_of(segments, n) if r["kind"] == "drop"] for n in (0, 9, 27, 28, 34, 39)]
    assert [[row["state"] for row in rows] for rows in days] == [
        *[["open"]] * 3,
        *[["expired"]] * 2,
        [],
    ]
    assert len({row["alert_id"] for rows in days for row in rows}) == 1
    assert days[0][0]["onset"] == CHANGE_DAY
    assert days[3][0]["message"].startswith("Not recovered")


def test_an_alert_ends_when_the_model_recovers_or_is_withdrawn():
    segments = simulate(World((0.3, 0, 0, 0), bad_days=4), 500)
    assert summary(as_of(segments, 3)) == [("m-0", "model", "open")]
    assert summary(as_of(segments, 8)) == [("m-0", "model", "recovered")]
    is_gone = IS_FIRST_MODEL & (pl.col("day") > CHANGE_DAY + timedelta(3))
    assert summary(as_of(segments.filter(~is_gone), 8)) == [("m-0", "model", "idle")]


def test_neither_later_days_nor_the_order_of_rows_bears_on_a_day():
    world = World((0.2, 0, 0, 0))
    in_one_pass = [r for r in open_alerts(world, 500) if r["day"] == CHANGE_DAY + timedelta(5)]
    assert in_one_pass
    assert as_of(simulate(world, 500).reverse(), 5) == in_one_pass


def test_one_unhappy_heavy_user_is_no_alarm():
    segments = simulate(World(), 500)
    failures = segments.filter(IS_LATE & IS_FIRST_MODEL).with_columns(
        pl.col("session_id") + "x", task_success=0.0
    )
    one_user = failures.with_columns(user_id=pl.lit("heavy"))
    assert not as_of(pl.concat([segments, one_user]), 6)
    assert summary(as_of(pl.concat([segments, failures]), 6)) == [("m-0", "model", "open")]


def test_one_persons_logs_are_watched_session_by_session():
    segments = simulate(World((0.2, 0, 0, 0)), 500).filter(IS_FIRST_MODEL)
    [row] = as_of(segments.with_columns(user_id=pl.lit("me")), 6)
    assert "no rival" in row["message"]


def test_a_handful_of_failures_is_no_alarm():
    segments = simulate(World(sessions=4), 500).with_columns(task_success=(~IS_LATE) * 1.0)
    assert not as_of(segments, 6)


def test_a_metric_where_lower_is_better_alerts_when_it_rises():
    config = watching('metrics = ["timeout_rate"]\nmin_steerability = 0')
    segments = simulate(World((0.2, 0, 0, 0)), 500)
    worse = as_of(segments.with_columns(timeout_rate=1 - pl.col("task_success")), 6, config)
    assert "m-0's timeout_rate rose from 3" in worse[0]["message"]
    assert not summary(as_of(segments.rename({"task_success": "timeout_rate"}), 6, config))


@pytest.mark.parametrize(("floor", "alerts"), [(0.8, 0), (0.55, 1), (0.3, 0)])
def test_steerability_alerts_only_if_it_fell_through_the_threshold(floor, alerts):
    segments = simulate(World((0.2, 0, 0, 0)), 500).rename({"task_success": "steerability"})
    rows = as_of(segments, 10, watching(f"metrics = []\nmin_steerability = {floor}"))
    assert summary(rows, "low_steerability") == [("m-0", "model", "open")] * alerts


@pytest.mark.parametrize(
    "setting", ['metrics = ["cost_to_success"]', 'mix = ["steps"]', 'send_to = ["hooks/private"]']
)
def test_a_bad_setting_is_named_and_a_url_is_not(setting):
    with pytest.raises(InputError, match=setting.split()[0]) as error:
        watching(setting)
    assert "private" not in str(error.value)
