"""Each stage's gate stops a planted fault, in that run and in later ones, and only that day."""

import _thread
import shutil
import threading
from collections import Counter
from datetime import date

import duckdb
import polars as pl
import pytest

from assets.shared import event_log
from assets.shared.specs import asset_key, daily_partitions
from netlift.intake import file_groups
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.warehouse.staged_write import StagedWrite
from pipelines.instance import open_instance
from tests.homes import DAILY_TABLES, Cli, day_of_sessions, session, write_log

FIRST, BAD, LAST = "2026-03-01", "2026-03-02", "2026-03-03"
TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN2p"
FAULTS = {
    "events": (lambda rows: rows.head(-1), "rows unaccounted for"),
    "user_turns": (lambda rows: rows.with_columns(intent=pl.lit("shrug")), "intent has an unknown"),
    "shell_calls": (lambda rows: rows.drop("reason"), "columns that differ"),
    "tasks": (lambda rows: rows.with_columns(task_key=pl.lit("t")), "repeated keys"),
    "segments": (lambda rows: rows.with_columns(task_success=1.5), "task_success is out of range"),
    "net_improvement": (lambda rows: rows.with_columns(observed=float("nan")), "not a number"),
}


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    write_log(folder / "logs" / "old.jsonl", day_of_sessions(FIRST) + day_of_sessions(BAD))
    Cli(folder / "home")("run", folder / "logs")
    return folder / "home"


@pytest.fixture
def built(built_once, cli):
    shutil.copytree(built_once, cli.path, ignore=shutil.ignore_patterns("dagster"))
    return cli


def plant(monkeypatch, table, spoil, day=None):
    write = StagedWrite.write

    def spoiled_write(output, rows, *options):
        is_hit = output.table.name == table and (day is None or str(rows["day"][0]) == day)
        write(output, spoil(rows) if is_hit else rows, *options)

    monkeypatch.setattr(StagedWrite, "write", spoiled_write)


def downstream_of(table):
    found = {table}
    for stage in STAGES.values():
        if found & set(stage.upstream):
            found.add(stage.name)
    return found & set(DAILY_TABLES)


@pytest.mark.parametrize("table", FAULTS)
def test_a_day_that_fails_keeps_its_last_good_tables(table, built, logs, monkeypatch):
    def bad_day():
        return {t: built.sql(f"from {t} where day = '{BAD}' order by all") for t in stopped}

    stopped = downstream_of(table)
    last_good = bad_day()
    write_log(logs / "new.jsonl", session("late", f"{BAD}T15:00") + day_of_sessions(LAST))
    spoil, complaint = FAULTS[table]
    with monkeypatch.context() as patch:
        plant(patch, table, spoil, BAD)
        for _run in ("the same run", "a later one"):
            result = built("run", logs, expect=1)
            assert f"Blocked at {table}: {BAD}" in result.err
            assert complaint in result.err
            assert bad_day() == last_good
            assert built.days("net_improvement") == [FIRST, BAD, LAST]
        missing = built.column(f"select days_missing from net_improvement where day = '{LAST}'")
        assert missing[0] == ([] if table == "net_improvement" else [BAD])
        assert f"Blocked at {table}" in built("status").out
    built("run")
    assert "late" in built.column("select session_id from segments")
    assert built.column("select distinct days_missing from net_improvement") == [[]]


def test_other_days_go_on_when_the_run_s_own_partition_fails(cli, logs, monkeypatch):
    write_log(logs / "a.jsonl", day_of_sessions(FIRST) + day_of_sessions(LAST))
    plant(monkeypatch, "events", FAULTS["events"][0], LAST)
    cli("run", logs, expect=1)
    assert [cli.days(table) for table in DAILY_TABLES] == [[FIRST]] * len(DAILY_TABLES)


def test_a_backfill_whose_own_partition_fails_rebuilds_the_rest_and_the_report(built, monkeypatch):
    files = [built.path / "report.html", built.path / f"warehouse/segments/{FIRST}.parquet"]
    before = [file.stat().st_mtime_ns for file in files]
    plant(monkeypatch, "events", FAULTS["events"][0], BAD)
    built("backfill", "--from", FIRST, "--to", BAD, expect=1)
    assert min(file.stat().st_mtime_ns for file in files) > max(before)


def test_a_backfill_that_meets_a_damaged_index_still_rebuilds_every_day(built):
    files = [built.path / f"warehouse/segments/{day}.parquet" for day in (FIRST, BAD)]
    before = [file.stat().st_mtime_ns for file in files]
    [index] = built.path.glob(f"warehouse/session_index/{BAD}.*")
    index.write_text("junk")
    built("backfill", "--from", FIRST, "--to", BAD)
    assert min(file.stat().st_mtime_ns for file in files) > max(before)


def test_days_that_wait_for_a_stopped_run_show_as_failed_until_they_are_built(built, monkeypatch):
    def failed_days():
        days = daily_partitions(built.home.config)
        with open_instance(built.home) as instance:
            found = {
                name: event_log.failed_days(instance, asset_key(name), days) for name in STAGES
            }
        return {name: sorted(map(str, days)) for name, days in found.items() if days}

    with monkeypatch.context() as patch:
        plant(patch, "tasks", FAULTS["tasks"][0])
        built("backfill", "--from", FIRST, "--to", BAD, expect=1)
    stopped = ("tasks", "segments", "net_improvement", "alerts")
    assert failed_days() == {name: [FIRST, BAD] for name in stopped}
    built("run")
    assert failed_days() == {}


def test_ctrl_c_in_a_query_stops_the_command_and_blocks_no_day(built, monkeypatch):
    def slow_query(_rows):
        interrupt.start()
        duckdb.sql("select max(hash(range)) from range(20_000_000_000)").fetchall()

    interrupt = threading.Timer(0.5, _thread.interrupt_main)
    plant(monkeypatch, "tasks", slow_query)
    assert "segments" not in built("backfill", "--from", FIRST, "--to", BAD, expect=130).err
    assert Plan(built.home).pending() == []


def test_a_gate_that_crashes_quotes_no_row(built, monkeypatch):
    def crash(_table, files):
        raise ValueError(pl.read_parquet(files[0]).rows())

    monkeypatch.setattr("quality_checks.validation.unexpected_counts", crash)
    error = built("backfill", "--from", FIRST, "--to", BAD, expect=1).err
    assert "unexpected ValueError" in error and "fix the tests" not in error


@pytest.mark.parametrize("table", ["raw_logs", "session_index"])
def test_a_fault_in_the_listing_or_the_index_stops_every_new_day(table, built, logs, monkeypatch):
    last_good = built.tables()
    write_log(logs / "new.jsonl", day_of_sessions(LAST))
    with monkeypatch.context() as patch:
        plant(patch, table, lambda rows: pl.concat([rows, rows.head(1)]))
        for _run in ("the same run", "a later one"):
            assert f"{table} failed: repeated keys" in built("run", logs, expect=1).err
            assert built.tables() == last_good
    built("run")
    assert built.days("net_improvement") == [FIRST, BAD, LAST]


def test_a_secret_that_survives_redaction_holds_back_its_file_alone(built, logs, monkeypatch):
    write_log(logs / "leaky.jsonl", session("leak", f"{BAD}T15:00", reaction=f"use {TOKEN}"))
    write_log(logs / "sound.jsonl", day_of_sessions(LAST))
    with monkeypatch.context() as patch:
        patch.setattr(file_groups, "desensitize", lambda events, *_: (events, Counter()))
        for _run in ("the same run", "a later one"):
            assert "leaky.jsonl: surviving secrets" in built("run", logs, expect=1).err
            assert "leak" not in built.column("select session_id from events")
            assert built.days("net_improvement") == [FIRST, BAD, LAST]
    built("run")
    [text] = built.column("select text from events where session_id = 'leak' and position = 3")
    assert TOKEN not in text
    assert not [
        p for p in built.path.rglob("*") if p.is_file() and TOKEN.encode() in p.read_bytes()
    ]


def test_a_file_that_was_mostly_rejected_is_held_back_until_it_is_removed(built, logs):
    broken = [{"session_id": "x", "role": "wizard"}] * 12
    path = write_log(logs / "broken.jsonl", day_of_sessions(LAST, count=1) + broken)
    assert "mostly rejected" in built("run", logs, expect=1).err
    assert built.days("events") == [FIRST, BAD]
    assert built.column("select count(line) from rejects") == [12]
    path.unlink()
    built("run")


def test_a_stage_that_crashes_blocks_its_day_and_quotes_no_text(built, monkeypatch):
    def crash(rows):
        raise ValueError(rows["text"][0])

    plant(monkeypatch, "events", crash, BAD)
    result = built("backfill", "--from", FIRST, "--to", BAD, expect=1)
    assert "ValueError" in result.err
    assert "fix the tests" not in result.err
    assert [p.day for p in Plan(built.home).pending()] == [date.fromisoformat(BAD)]
