"""The means of handling much data, forced on a little: none may change a result."""

import os
import random
import signal
import subprocess
import sys
import warnings
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

from benchmarks.estimation_worlds import simulate, with_every_metric
from netlift.causal.ranking import rank_all_scopes
from netlift.core.errors import NetliftError
from netlift.intake import file_groups, grouping, index, indexing, part_files, reader_pool
from netlift.intake.ingest import ingest
from netlift.intake.ledger import load_ledger
from netlift.intake.manifest import Manifest, load_manifest
from netlift.intake.sources import register
from netlift.queries import leaderboard
from netlift.settings.metrics import metrics_for
from netlift.stages import net_improvement, runner
from netlift.stages.plan import Plan
from netlift.stages.stage import DayContext, Window
from netlift.warehouse import footers, partitions
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, read_row_groups, read_rows_at
from netlift.warehouse.store import LocalStore
from tests.homes import Cli, claude_rows, day_of_sessions, session, write_log
from tests.pipeline.test_sessions import take

DAYS = ("2026-03-01", "2026-03-02", "2026-03-03")
READING_FOR_EVER = """
import os, time
from netlift.intake import reader_pool

def read():
    print(os.getpid(), flush=True)
    time.sleep(600)

with reader_pool._pool(1) as pool:
    pool.submit(read).result()
"""


@pytest.fixture
def tangled(logs):
    """Shuffled rows, a second export, forks, and a session that comes back days later."""
    events = [event for day in DAYS for event in day_of_sessions(day, count=9)]
    events += session("back", f"{DAYS[0]}T08:00") + session("back", f"{DAYS[2]}T10:00")
    random.Random(0).shuffle(events)
    for number in range(4):
        write_log(logs / f"part-{number}.jsonl", events[number::4])
    write_log(logs / "again.jsonl", events[:30])
    parent = [(1, f"{DAYS[0]}T07:00"), (2, f"{DAYS[0]}T07:01")]
    write_log(logs / "parent.jsonl", claude_rows("parent", *parent))
    write_log(logs / "fork.jsonl", claude_rows("fork", *parent, (3, f"{DAYS[1]}T12:00")))
    later = [(3, f"{DAYS[1]}T12:00"), (4, f"{DAYS[2]}T12:00")]
    write_log(logs / "fork-of-fork.jsonl", claude_rows("fork-of-fork", *later))
    return logs


@pytest.fixture
def small_parts(monkeypatch):
    def shrink():
        monkeypatch.setattr(part_files, "_MAX_ROWS", 20)
        monkeypatch.setattr(part_files, "_ROW_GROUP_BYTES", 2_000)
        monkeypatch.setattr(indexing, "_BATCH_ROWS", 30)
        monkeypatch.setattr(index, "_CHUNK_ROWS", 20)
        monkeypatch.setattr(runner, "_PASS_EVENTS", 0)
        monkeypatch.setattr(partitions, "_LARGE_FILE_ROWS", 0)

    return shrink


@pytest.fixture
def read_here(monkeypatch):
    """The files that this process parses. Each is a group of its own, and there are two cores."""
    paths, parse = [], file_groups.parse_file
    monkeypatch.setattr(file_groups, "parse_file", lambda f, s: paths.append(f.path) or parse(f, s))
    monkeypatch.setattr(grouping, "_GROUP_BYTES", 1)
    monkeypatch.setattr(reader_pool, "_cores", lambda: 2)
    return paths


@pytest.fixture
def in_processes(monkeypatch, read_here):
    def force():
        monkeypatch.setattr(reader_pool, "_MIN_SECONDS_FOR_POOL", 0)
        monkeypatch.setattr(reader_pool, "_TRIAL_SECONDS", 0)
        read_here.clear()

    return force


def test_small_part_files_batches_and_chunks_give_the_same_tables(tmp_path, tangled, small_parts):
    whole, chunked = Cli(tmp_path / "whole"), Cli(tmp_path / "chunked")
    whole("run", tangled)
    small_parts()
    chunked("run", tangled)
    assert chunked.tables() == whole.tables()
    store, day = chunked.home.store, date.fromisoformat(DAYS[0])
    chunks = list(read_row_groups(store, partition_key("events", day)))
    assert len(chunks) > 2
    assert sum(chunk["session_id"].n_unique() for chunk in chunks) == 11


def test_the_index_is_the_same_in_batches(tmp_path, tangled, small_parts):
    take(tmp_path / "home", tangled)
    home = Home.open(tmp_path / "home")
    whole = load_manifest(home).days
    small_parts()
    home.store.delete("warehouse/session_index/manifest.json")
    take(home.path)
    assert load_manifest(home).days == whole


def test_other_processes_read_alike_and_know_what_is_stored(
    tmp_path, tangled, in_processes, read_here
):
    expected = take(tmp_path / "here", tangled)
    in_processes()
    assert take(tmp_path / "there", tangled).equals(expected)
    assert 0 < len(read_here) <= len([*tangled.iterdir()]) - 2
    home = Home.open(tmp_path / "there")
    assert load_ledger(home).masked == load_ledger(Home.open(tmp_path / "here")).masked
    copies = load_manifest(home).total("copies")
    # Of two changed files, the second goes to the other process.
    os.utime(tangled / "again.jsonl", (0, 0))
    read_here.clear()
    with (tangled / "part-0.jsonl").open("a") as grown:
        grown.write(write_log(tmp_path / "more", session("new", f"{DAYS[1]}T15:00")).read_text())
    assert take(home.path).height == expected.height + 4
    assert load_manifest(home).total("copies") == copies + 4
    assert read_here == [str(tangled / "again.jsonl")]


@pytest.mark.parametrize(
    ("seconds_a_file", "readers", "is_shared"), [(0.5, 2, False), (30, 2, True), (30, 1, False)]
)
def test_only_long_reading_is_shared(
    cli, tangled, read_here, monkeypatch, seconds_a_file, readers, is_shared
):
    clock = SimpleNamespace(process_time=lambda: len(read_here) * seconds_a_file)
    monkeypatch.setattr(reader_pool, "time", clock)
    cli.home.create()
    (cli.home.path / "netlift.toml").write_text(f"pipeline.readers = {readers}")
    take(cli.home.path, tangled)
    assert (len(read_here) < len([*tangled.iterdir()])) == is_shared


def test_groups_are_audited_together_and_only_one_at_fault_is_held_back(cli, tangled, read_here):
    def audit(outputs):
        calls.append(len(outputs))
        return [["planted"] if output.rows_in == 30 else [] for output in outputs]

    calls = []
    register(cli.home, [str(tangled)])
    assert len(ingest(cli.home, audit).failures) == 1
    assert calls == [len(read_here)] == [8]
    entries = load_ledger(cli.home).files.values()
    assert [Path(each.source).name for each in entries if each.state != "stored"] == ["again.jsonl"]
    stored = sum(each.events for each in entries if each.state == "stored")
    assert part_files.stored_row_count(cli.home) == stored


def test_reading_in_processes_restores_environment_and_filters(tmp_path, tangled, in_processes):
    in_processes()
    environment = dict(os.environ)
    take(tmp_path / "home", tangled)
    assert dict(os.environ) == environment
    assert "A worker" not in str(warnings.filters)


def test_a_reader_that_dies_is_named_and_the_next_run_goes_on(
    tmp_path, tangled, monkeypatch, in_processes
):
    in_processes()
    with monkeypatch.context() as patch:
        patch.setattr(reader_pool, "_read_in_worker", lambda *_: os._exit(9))
        with pytest.raises(NetliftError, match="reading logs died"):
            take(tmp_path / "home", tangled)
    assert take(tmp_path / "home").equals(take(tmp_path / "undisturbed", tangled))


def test_readers_end_when_their_run_is_killed():
    command = [sys.executable, "-c", READING_FOR_EVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        reader = int(run.stdout.readline())
        run.kill()
        try:
            # The pipe closes only when every process that shares it has ended.
            run.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            os.kill(reader, signal.SIGKILL)
            raise
    assert run.returncode == -signal.SIGKILL


@pytest.mark.parametrize(("single_from", "tolerance"), [(10**9, 1e-12), (0, 1e-5)])
def test_a_compact_window_ranks_as_the_whole_table_does(cli, monkeypatch, single_from, tolerance):
    monkeypatch.setattr(net_improvement, "_SINGLE_PRECISION_FROM", single_from)
    monkeypatch.setattr(net_improvement, "_COMPACT_FROM", 0)
    segments = with_every_metric(simulate("randomized", 1_500, 0, models=3), 0)
    segments = segments.with_columns(propensity=1 / 3)
    home, days = cli.home, segments["day"].unique().sort().to_list()
    for day in days:
        segments.filter(day=day).write_parquet(
            home.store.path(partition_key("segments", day)), mkdir=True
        )
    window = Window(days[0], days, "", missing=[], is_provisional=False)
    context = DayContext(net_improvement.STAGE, home, Manifest(), days[-1], window)
    compact = net_improvement._compact_segments(context, days, metrics_for(home.config.metrics))
    found, expected = (rank_all_scopes(each, home.config) for each in (compact, segments))
    assert expected["sample_ratio_p"].count()
    compared = ("task_type", "metric", "model", "rank", "net_gain", "net_gain_se", "sample_ratio_p")
    assert_frame_equal(found.select(compared), expected.select(compared), abs_tol=tolerance)


def test_a_run_on_a_long_history_closes_with_the_latest_window(cli, tangled, monkeypatch):
    cli.configure("[pipeline]\nwindow_days = 1\n")
    write_log(tangled / "old.jsonl", session("old", f"{DAYS[0]}T05:00", model="retired"))
    assert "retired" in cli("run", tangled).out
    monkeypatch.setattr(leaderboard, "_MAX_SESSIONS_RANKED", 10)
    out = cli("run").out
    assert f"to {DAYS[-1]}:" in out
    assert "m-1" in out
    assert "retired" not in out
    assert "retired" in cli("leaderboard").out


def test_cached_fingerprints_spare_the_footers_but_hide_no_change(tmp_path, tangled, monkeypatch):
    monkeypatch.setattr(footers, "_MIN_FOOTERS_TO_CACHE", 1)
    take(tmp_path / "home", tangled)
    home = Home.open(tmp_path / "home")
    days = Plan(home).days
    home.store.path(partition_key("events", days[0])).write_bytes(b"damaged")
    read = []
    monkeypatch.setattr(footers, "_fingerprint", lambda _store, key, _version: read.append(key))
    plan = Plan(home)
    assert [plan.is_current("events", day) for day in days] == [False, True, True]
    assert read == [partition_key("events", days[0])]


@pytest.mark.parametrize("wanted", [[], [0], [9], [2, 3], [0, 7, 8], list(range(10))])
def test_rows_are_found_across_skipped_row_groups(tmp_path, wanted):
    pq.write_table(pl.DataFrame({"n": range(10)}).to_arrow(), tmp_path / "f", row_group_size=3)
    found = read_rows_at(LocalStore(tmp_path), "f", pl.Series(wanted, dtype=pl.Int64))
    assert found["n"].to_list() == wanted
