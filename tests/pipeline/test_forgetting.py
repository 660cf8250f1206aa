"""forget, redact and sources."""

import json
import shutil
import uuid

import polars as pl
import pytest

from netlift.intake.tombstones import Tombstones
from tests.homes import claude_rows, day_of_sessions, session, write_log

DAY = "2026-03-01"


def traces_of(text, home):
    """Files of the home that hold the text, Parquet's compressed pages included."""
    found = []
    for path in filter(lambda path: path.is_file(), home.rglob("*")):
        is_table = path.suffix == ".parquet"
        content = pl.read_parquet(path).write_ndjson().encode() if is_table else path.read_bytes()
        if text.encode() in content:
            found.append(path.relative_to(home))
    return found


def test_a_forgotten_user_leaves_no_trace_and_does_not_come_back(cli, logs, tmp_path):
    theirs = session("private-1", f"{DAY}T09:00", reaction="my parrot is ill", user_id="ada")
    alone = session("private-2", "2026-03-09T09:00", user_id="ada")
    write_log(logs / "a.jsonl", day_of_sessions(DAY) + theirs + alone)
    cli("run", logs)
    [user_id] = cli.column("select distinct user_id from events where session_id = 'private-1'")
    assert traces_of("parrot", cli.path)

    assert "Erased 8 events of 2 sessions" in cli("forget", "--user", "ada").out
    for trace in ("parrot", "private-", user_id):
        assert traces_of(trace, cli.path) == []
    kept = cli.tables()
    assert cli.days("net_improvement") == [DAY]

    # The file grows, is copied elsewhere, and a new session names its user only in a later file.
    later = session("private-3", f"{DAY}T15:00")
    write_log(logs / "a.jsonl", day_of_sessions(DAY) + theirs + alone + later[:2])
    cli("run")
    write_log(logs / "b.jsonl", [later[2] | {"user_id": "ada"}, later[3]])
    copy = write_log(tmp_path / "copy.jsonl", theirs[1:])
    cli("run", copy)
    assert cli.tables() == kept
    assert traces_of("private-", cli.path) == []


def test_a_fork_does_not_bring_a_forgotten_session_back(cli, logs):
    parent, early_fork, late_fork = (str(uuid.UUID(int=n << 100)) for n in (1, 2, 3))
    history = [(1, f"{DAY}T09:00"), (2, f"{DAY}T09:01")]
    write_log(logs / f"{parent}.jsonl", claude_rows(parent, *history))
    write_log(logs / "early.jsonl", claude_rows(early_fork, *history, (3, f"{DAY}T10:00")))
    cli("run", logs)
    cli("forget", "--session", parent)
    write_log(logs / "late.jsonl", claude_rows(late_fork, *history, (4, f"{DAY}T11:00")))
    cli("run")
    assert cli.column("select text from events order by 1") == ["prompt 3", "prompt 4"]
    assert traces_of("prompt 1", cli.path) == traces_of(parent, cli.path) == []
    assert "nothing was erased" in cli("forget", "--session", "typo", expect=2).err


def test_forgetting_spares_a_session_with_the_same_id_and_follows_a_session_that_moves(cli, logs):
    def undated(user):
        events = session("s1", f"{DAY}T09:00", user_id=user)
        return [{k: v for k, v in event.items() if k != "timestamp"} for event in events]

    sources = [write_log(logs / user / "a.jsonl", undated(user)) for user in ("ada", "bob")]
    dated = session("s2", f"{DAY}T09:00")
    sources.append(write_log(logs / "third" / "a.jsonl", dated[:2]))
    cli("run", *sources)
    cli("forget", "--user", "ada", "--session", "s2")
    write_log(sources[2], dated)
    cli("run", logs)
    assert cli.column("select session_id from events") == ["s1"] * 4
    assert traces_of("/ada/", cli.path / "warehouse") == []

    cli("sources", "remove", "--erase", sources[1], logs)
    assert cli.column("select count(*) from events") == [0]
    cli("run", sources[1])
    assert cli.column("select count(*) from events") == [4]


def test_new_rules_reach_history_whose_source_is_gone(cli, logs):
    write_log(logs / "a.jsonl", session("s1", f"{DAY}T09:00", reaction="see badge ZX-4471"))
    assert "netlift redact" not in cli("run", logs).err
    assert [row["events"] for row in json.loads(cli("sources", "--format", "json").out)] == [4]
    cli("sources", "remove", logs)
    shutil.rmtree(logs)
    assert json.loads(cli("sources", "--format", "json").out) == []
    assert "not a registered source" in cli("sources", "remove", logs, expect=2).err

    cli.configure("[privacy.patterns]\nbadge = 'ZX-\\d+'\n")
    assert "Masked 1 more value" in cli("redact").out
    assert traces_of("ZX-4471", cli.path / "warehouse") == []
    assert cli.column("select count(*) from events") == [4]


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("ada", "/x/Ada-2026.jsonl", "/x/*-2026.jsonl"),
        ("ada", "/-Users-ada-app/export_ADA2.csv", "/-Users-*-app/export_*2.csv"),
        ("ada", r"C:\canada\adaLogs\logsOfAda", r"C:\canada\*Logs\logsOf*"),
        ("ada", "/x/3ada4000-0000-4000-8000-000000000000.jsonl", None),
        ("Ada.Lovelace@example.org", "/ada_lovelace/AdaLovelace-1.json", "/*/*-1.json"),
        ("lovelace", "/mylovelacelogs/a", "/my*logs/a"),
        ("Zoë", "/ZOË-1/zoë.jsonl", "/*-1/*.jsonl"),
        ("u-1042", "/run-U_1042/u-10421", "/run-*/u-10421"),
        ("user", "/home/[USER]/user.jsonl", "/home/[USER]/*.jsonl"),
    ],
)
def test_a_forgotten_name_is_masked_wherever_a_path_holds_it(cli, name, path, expected):
    tombstones = Tombstones(cli.home)
    tombstones.add_name_tombstones(name)
    masked = tombstones.mask_forgotten_names([path])
    assert masked == [(expected or path).replace("*", "[FORGOTTEN]")]
    assert tombstones.mask_forgotten_names(masked) == masked


def test_a_user_is_forgotten_in_every_letter_case_and_in_the_names_of_files(cli, logs):
    def log_of(user, name):
        events = session(f"s{len([*logs.iterdir()])}", f"{DAY}T09:00", user_id=user)
        write_log(logs / name, [*events, *day_of_sessions(DAY, 1), {"role": "nobody's"}])

    log_of("McAdams", "week1-McAdams.jsonl")
    log_of("mcadams", "MCADAMS_2.jsonl")
    log_of("adams", "other.jsonl")
    # Dagster's history names the files that are left out, even once they are gone.
    (logs / 'McAdams "é".parquet').write_bytes(b"PAR1 cut short")
    write_log(logs / "MCADAMS.jsonl", [*day_of_sessions(DAY, 1), *[{"role": "nobody's"}] * 9])
    cli("run", logs, expect=1)
    (logs / "MCADAMS.jsonl").unlink()
    assert any(path.parts[0] == "dagster" for path in traces_of("McAdams", cli.path))
    assert "Erased 8 events of 2 sessions" in cli("forget", "--user", "MCADAMS").out
    log_of("mCaDAMs", "mCaDAMs.jsonl")
    cli("run")
    assert cli.column("select distinct session_id from events order by 1") == [f"{DAY}-0", "s2"]
    for trace in ("McAdams", "MCADAMS", "mCaDAMs"):
        assert traces_of(trace, cli.path) == []
