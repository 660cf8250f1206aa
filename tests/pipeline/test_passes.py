"""Small days are computed in one call, and each still stands or falls alone."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from netlift.stages import runner, shell_calls
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.runner import build_days
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, read_parquet
from tests.homes import day_of_sessions, session, write_log
from tests.pipeline.test_sessions import take

DAYS = [date(2026, 3, day) for day in (1, 2, 3, 4)]
BY_DAY = [name for name, stage in STAGES.items() if not stage.window_over]


def accounts(outputs):
    return [
        ["unaccounted"] if each.rows_in != each.rows_out + each.dropped.total() else []
        for each in outputs
    ]


def build(home, name):
    results = build_days(home, Plan(home), STAGES[name], DAYS, accounts)
    return {day: result.failures for day, result in results if result.failures}


@pytest.fixture
def home(tmp_path, logs):
    """Three days of 16 or 20 events, with a session on two of them, and one with no work."""
    events = [event for day in DAYS[:3] for event in day_of_sessions(day)]
    events += session("back", f"{DAYS[0]}T08:00") + session("back", f"{DAYS[2]}T10:00")
    events += session("unanswered", f"{DAYS[3]}T10:00")[:1]
    take(tmp_path / "home", write_log(logs / "a.jsonl", events))
    return Home.open(tmp_path / "home")


@pytest.fixture
def spoil(monkeypatch):
    """Changes what is computed for shell_calls, and gives the days that each call saw."""

    def plant(change):
        compute, seen = shell_calls.build_shell_calls, []

        def spoiled(events, config):
            seen.append(sorted(day.day for day in events["day"].unique()))
            return change(compute(events, config))

        monkeypatch.setattr(shell_calls, "build_shell_calls", spoiled)
        return seen

    return plant


def test_days_built_together_hold_the_rows_that_they_would_alone(home, monkeypatch):
    def tables():
        assert [build(home, name) for name in BY_DAY] == [{}] * len(BY_DAY)
        return [read_parquet(home.store, partition_key(n, day)) for n in BY_DAY for day in DAYS]

    together = tables()
    monkeypatch.setattr(runner, "_PASS_EVENTS", 0)
    for one, other in zip(together, tables(), strict=True):
        assert_frame_equal(one, other)


@pytest.mark.parametrize(
    ("limit", "passes"), [(100, [[1, 2, 3, 4]]), (36, [[1, 2], [3, 4]]), (19, [[1], [2], [3], [4]])]
)
def test_a_pass_holds_no_more_than_its_limit(home, spoil, monkeypatch, limit, passes):
    monkeypatch.setattr(runner, "_PASS_EVENTS", limit)
    seen = spoil(lambda rows: rows)
    assert build(home, "shell_calls") == {}
    assert seen == passes


def test_days_share_a_pass_only_if_they_share_what_was_prepared(home, spoil):
    seen, common = spoil(lambda rows: rows), pl.DataFrame()
    prepared = dict(zip(DAYS, [common, common, pl.DataFrame(), None], strict=True))
    stage = replace(STAGES["shell_calls"], prepare=lambda *_: prepared)
    list(build_days(home, Plan(home), stage, DAYS, accounts))
    assert seen == [[1, 2], [3], [4]]


def test_a_day_that_crashes_the_pass_is_blocked_alone(home, spoil):
    def crash(rows):
        if DAYS[1] in rows["day"]:
            raise ValueError("private words")
        return rows

    spoil(crash)
    [(day, [why])] = build(home, "shell_calls").items()
    assert day == DAYS[1]
    assert "ValueError" in why and "private" not in why
    assert Plan(home).stale_days("shell_calls", with_blocked=True) == [DAYS[1]]


def test_a_row_lost_on_one_day_is_not_made_up_for_on_another(home, spoil):
    def move(rows):
        return pl.concat([rows.slice(1), rows.tail(1)])

    spoil(move)
    assert build(home, "shell_calls") == {DAYS[0]: ["unaccounted"], DAYS[2]: ["unaccounted"]}


def test_a_row_of_no_day_in_the_pass_is_not_dropped_in_silence(home, spoil):
    def add_stray(rows):
        stray = rows.filter(day=DAYS[1]).head(1).with_columns(day=pl.lit(None, pl.Date))
        return pl.concat([rows, stray])

    spoil(add_stray)
    assert build(home, "shell_calls") == {DAYS[1]: ["unaccounted"]}


def test_a_damaged_input_holds_up_its_own_day(home):
    plan = Plan(home)
    home.store.path(partition_key("events", DAYS[2])).write_bytes(b"damaged")
    results = dict(build_days(home, plan, STAGES["shell_calls"], DAYS, accounts))
    assert [bool(results[day].failures) for day in DAYS] == [False, False, True, False]
