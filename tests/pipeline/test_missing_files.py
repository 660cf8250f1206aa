"""A file that goes missing is named, and takes nothing else with it."""

import shutil
import uuid

import pytest

from netlift.intake.ingest import ingest
from netlift.intake.ledger import load_ledger, save_ledger
from netlift.intake.lost_parts import lost_part_files
from netlift.intake.part_files import part_file_key, stored_part_files
from netlift.intake.revision import add_tombstones, find_sessions, request_revision
from netlift.stages.purge import index_and_purge
from netlift.stages.repair import accept_loss, restore_lost_events
from tests.collect.intake import stored_events
from tests.homes import Cli, claude_rows, day_of_sessions, session, write_log
from tests.pipeline.test_plan_handoffs import (
    BUILDING,
    EDIT,
    EXIT_PLAN,
    HANDOFF,
    PLANNING,
    transcript,
)
from tests.pipeline.test_sessions import audit, take

DAYS = ("2026-03-01", "2026-03-02")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A part file for each day. The logs are gone."""
    folder = tmp_path_factory.mktemp("built")
    cli = Cli(folder / "home")
    take(cli.path, write_log(folder / "logs" / "first.jsonl", day_of_sessions(DAYS[0])).parent)
    [cli.first_part] = map(part_file_key, stored_part_files(cli.home))
    write_log(folder / "logs" / "second.jsonl", [*day_of_sessions(DAYS[1]), {"role": "user"}])
    cli("run")
    shutil.rmtree(folder / "logs")
    cli.expected = cli.tables()
    return cli


@pytest.fixture
def bereft(built, cli):
    shutil.copytree(built.path, cli.path)
    (cli.path / built.first_part).unlink()
    return cli


def lose(cli, *parts):
    for part in parts or stored_part_files(cli.home):
        cli.home.store.delete(part_file_key(part))


def test_a_lost_part_file_is_named_its_days_are_kept_and_repair_restores_it(built, bereft):
    assert f"{built.first_part}\n  At stake: 16 events ({DAYS[0]})" in bereft("run", expect=1).err
    assert built.first_part in bereft("status").out
    assert built.first_part in bereft("check", expect=1).err
    assert bereft.tables() == built.expected

    assert "Restored 16 events" in bereft("repair").out
    assert "Every day is up to date" in bereft("status").out
    assert bereft.tables() == built.expected
    assert "No file" in bereft("repair").out


def test_what_no_table_holds_is_given_up_only_when_the_user_says_so(built, bereft):
    (bereft.path / "warehouse" / "events" / f"{DAYS[0]}.parquet").unlink()
    assert "--accept-loss" in bereft("repair", expect=1).err
    assert bereft.days("segments") == list(DAYS)
    bereft("repair", "--accept-loss")
    assert bereft.days("segments") == [DAYS[1]]
    assert "Every day is up to date" in bereft("status").out


def test_new_logs_are_stored_meanwhile_and_a_backup_ends_the_fault(built, bereft, logs):
    home, log = bereft.home, write_log(logs / "a.jsonl", session("new", "2026-03-05T09:00"))
    bereft("run", log, expect=1)
    log.unlink()
    assert "nothing was removed" in bereft("sources", "remove", "--erase", log, expect=1).err
    shutil.copy(built.path / built.first_part, bereft.path / built.first_part)
    assert stored_events(home).height == 36


@pytest.mark.parametrize("also", ["session_index", "ledger.json", "desensitized_events"])
def test_the_loss_shows_when_more_is_gone(built, bereft, also):
    path = bereft.path / "warehouse" / also
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    ingest(bereft.home, audit)
    assert built.first_part in index_and_purge(bereft.home, audit).failures[0]


@pytest.mark.parametrize(("left", "is_lost"), [(slice(None), False), (slice(1, None), True)])
def test_a_log_makes_good_the_loss_only_if_it_still_holds_every_event(cli, logs, left, is_lost):
    events = session("s1", f"{DAYS[0]}T09:00")
    take(cli.path, write_log(logs / "a.jsonl", events))
    lose(cli)
    write_log(logs / "a.jsonl", events[left])
    ingest(cli.home, audit)
    assert bool(lost_part_files(cli.home)) == is_lost


def test_an_earlier_copy_of_a_call_does_not_stand_for_the_lost_one_with_its_result(cli, logs):
    call = {"session_id": "s1", "event_id": "e1", "role": "tool", "tool_input": "make"}
    take(cli.path, write_log(logs / "a.jsonl", [call]))
    earlier = stored_part_files(cli.home)
    take(cli.path, write_log(logs / "a.jsonl", [call | {"exit_code": 2}]))
    (logs / "a.jsonl").unlink()
    lose(cli, *{*stored_part_files(cli.home)} - {*earlier})
    ingest(cli.home, audit)
    assert restore_lost_events(cli.home, audit) == 1
    assert stored_events(cli.home)["exit_code"].to_list() == [2]


@pytest.mark.parametrize("is_all_lost", [True, False])
def test_restored_events_are_the_same_and_their_logs_do_not_double_them(cli, logs, is_all_lost):
    parent, fork = (str(uuid.UUID(int=n << 100)) for n in (1, 2))
    history = [(1, f"{DAYS[0]}T09:00"), (2, f"{DAYS[0]}T09:01")]
    split = session("split", f"{DAYS[0]}T23:58") + session("split", "2026-04-01T09:00")
    files = {
        "parent": claude_rows(parent, *history),
        "ada": session("s1", f"{DAYS[0]}T09:00", user_id="ada", attributes={"tier": "pro"}),
        "bob": session("s1", f"{DAYS[0]}T10:00", user_id="bob"),
        "undated": [{"session_id": "u", "role": "user", "text": text} for text in "cab"],
        "begun": split[:2],
        "one id": [each | {"event_id": "7"} for each in session("shared", f"{DAYS[0]}T11:00")],
        "plan": transcript(PLANNING, "01T23:50", "plan the coupons", EXIT_PLAN),
        "carried out": transcript(BUILDING, "02T00:05", HANDOFF, EDIT),
    }
    for name, records in files.items():
        write_log(logs / f"{name}.jsonl", records)
    take(cli.path, logs)
    first = stored_part_files(cli.home)
    write_log(logs / "fork.jsonl", claude_rows(fork, *history, (3, f"{DAYS[1]}T09:00")))
    write_log(logs / "ended.jsonl", split[2:])
    before = take(cli.path)

    away = shutil.move(logs, logs.with_name("away"))
    lose(cli, *(() if is_all_lost else first))
    restore_lost_events(cli.home, audit)
    assert lost_part_files(cli.home) == []
    assert take(cli.path).equals(before)
    shutil.move(away, logs)
    assert take(cli.path).equals(before)


def test_a_file_put_back_is_masked_as_the_rest_was_meanwhile(cli, logs):
    log = write_log(logs / "a.jsonl", session("s1", f"{DAYS[0]}T09:00", reaction="badge ZX-4471"))
    take(cli.path, logs)
    [key] = map(part_file_key, stored_part_files(cli.home))
    backup = cli.home.store.read(key)
    log.unlink()
    lose(cli)
    accept_loss(cli.home)
    cli.configure("[privacy.patterns]\nbadge = 'ZX-\\d+'\n")
    request_revision(cli.home, applies_rules=True)
    take(cli.path)
    cli.home.store.write(key, backup)
    assert "badge [BADGE]" in stored_events(cli.home)["text"]


def test_a_home_with_every_file_missing_is_not_taken_for_a_new_one(cli, logs):
    log = write_log(logs / "a.jsonl", day_of_sessions(DAYS[0]))
    take(cli.path, logs)
    ledger = load_ledger(cli.home)
    ledger.rules_version = 1
    save_ledger(cli.home, ledger)
    log.unlink()
    lose(cli)
    write_log(logs / "b.jsonl", day_of_sessions(DAYS[1]))
    ingest(cli.home, audit)
    assert load_ledger(cli.home).rules_version == 1


def test_a_file_put_back_after_its_loss_was_accepted_brings_back_nobody_forgotten(cli, logs):
    log = write_log(logs / "a.jsonl", day_of_sessions(DAYS[0]))
    take(cli.path, logs)
    [key] = map(part_file_key, stored_part_files(cli.home))
    backup = cli.home.store.read(key)
    add_tombstones(cli.home, find_sessions(cli.home, ["u0"], []), ["u0"])
    log.unlink()
    lose(cli)
    accept_loss(cli.home)
    assert stored_events(cli.home).is_empty()
    cli.home.store.write(key, backup)
    assert stored_events(cli.home)["session_id"].n_unique() == 3


@pytest.mark.parametrize(
    ("table", "command"),
    [
        ("tasks", ["sql", "select count(*) from TASKS"]),
        ("shell_calls", ["failures"]),
        ("user_turns", ["export"]),
        ("events", ["explain", f"{DAYS[1]}-1"]),
        ("events", ["shadow", "export"]),
        ("net_improvement", ["report"]),
        ("segments", ["leaderboard"]),
    ],
)
def test_a_command_that_reads_names_a_missing_day(built, cli, table, command):
    shutil.copytree(built.path, cli.path)
    (cli.path / "warehouse" / table / f"{DAYS[0]}.parquet").unlink()
    [warning] = [line for line in cli(*command).err.splitlines() if DAYS[0] in line]
    assert table in warning or "Left out" in warning


def test_sql_warns_only_of_what_the_query_reads(built, cli):
    shutil.copytree(built.path, cli.path)
    (cli.path / "warehouse" / "tasks" / f"{DAYS[0]}.parquet").unlink()
    assert cli("sql", "from events, rejects").err == ""
    (cli.path / "warehouse" / "rejects.parquet").unlink()
    assert "rejects.parquet is missing" in cli("sql", "from rejects").err
