"""run, backfill, status and sql, as a user meets them."""

import csv
import io
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from importlib.metadata import version

import pytest

from netlift.stages.plan import Plan
from tests.homes import Cli, day_of_sessions, session, write_log

DAYS = ("2026-03-01", "2026-03-02", "2026-03-05")
TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN2p"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Three days, read at once from a folder under somebody's home. Tests must not change it."""
    folder = tmp_path_factory.mktemp("built")
    logs = folder / "home" / "mireille" / "logs"
    for day in DAYS:
        write_log(logs / f"{day}.jsonl", day_of_sessions(day))
    cli = Cli(folder / "netlift")
    cli.first_run = cli("run", logs)
    return cli


def test_day_by_day_runs_and_a_backfill_give_the_same_tables(built, cli, logs):
    for day in DAYS:
        write_log(logs / f"{day}.jsonl", day_of_sessions(day))
        cli("run", logs)
    assert cli.tables() == built.tables()
    assert "Rebuilt 3 days" in cli("backfill", "--from", "2024-01-01", "--to", "2026-03-31").out
    assert cli.tables() == built.tables()


def test_a_rerun_touches_no_file_and_loads_no_dagster(built):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in built.path.rglob("*.parquet")}

    before = stamps()
    code = (
        "import sys; from netlift.cli.main import main; "
        "sys.exit(main(['run', '--home', sys.argv[1]]) or 'dagster' in sys.modules)"
    )
    rerun = subprocess.run([sys.executable, "-c", code, built.path], capture_output=True, text=True)
    assert (rerun.returncode, rerun.stdout) == (0, built.first_run.out)
    assert stamps() == before


def test_deleting_the_source_and_every_daily_table_loses_nothing(built, cli, logs):
    write_log(logs / "all.jsonl", [event for day in DAYS for event in day_of_sessions(day)])
    cli("run", logs)
    shutil.rmtree(logs)
    for table in ("session_index", *built.tables()):
        shutil.rmtree(cli.path / "warehouse" / table)
    assert "is gone" in cli("run").err
    assert cli.tables() == built.tables()


def test_the_version_is_told():
    command = [sys.executable, "-m", "netlift", "--version"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert told == f"netlift {version('netlift')}\n"


def test_run_tells_what_it_read_and_keeps_nothing_raw(cli, tmp_path):
    events = session("s1", "2026-03-01T09:00", reaction=f"use {TOKEN}", user_id="mireille")
    path = tmp_path / "disk" / "home" / "mireille" / "a.jsonl"
    write_log(path, [*events, events[0], {"session_id": "s1", "role": TOKEN}])
    out = cli("run", path).out
    for line in ("4 events in 1 session", "1 duplicate", "Redacted  1 value", "Rejected  1 record"):
        assert line in out
    assert cli.column("select line from rejects") == [6]
    stored = str(cli.tables()) + str(cli.sql("from rejects"))
    files = [p for p in cli.path.rglob("*") if p.is_file() and p.name != "sources.json"]
    for secret in (TOKEN, "mireille"):
        assert secret not in stored
        assert not [p for p in files if secret.encode() in p.read_bytes()]


def test_a_change_of_settings_makes_only_its_stages_stale(built, cli):
    shutil.copytree(built.path, cli.path)
    cli.configure("[pipeline]\nwindow_days = 2\n")
    assert {day.stage for day in Plan(cli.home).pending()} == {"net_improvement"}
    assert "Stale at net_improvement" in cli("status").out
    cli("run")
    assert cli.column("select distinct window_end - window_start from net_improvement") == [1]
    assert "Every day is up to date" in cli("status").out


def test_a_sitting_that_may_go_on_is_provisional_until_it_cannot(cli, logs):
    now = datetime.now(UTC)
    write_log(logs / "a.jsonl", session("s1", (now - timedelta(minutes=9)).isoformat()))
    cli("run", logs)
    assert cli.column("select distinct is_provisional from net_improvement") == [True]
    later = Plan(cli.home, now + timedelta(days=1)).pending()
    assert [day.stage for day in later] == ["net_improvement"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (b'{"session_id": "s", "role": "wizard"}\n', "role")],
)
def test_a_path_with_no_usable_log_is_refused_and_not_kept(cli, logs, content, cause):
    if content is not None:
        (logs / "a.jsonl").write_bytes(content)
    assert cause in cli("run", logs / "a.jsonl", expect=2).err
    advice = cli("run", expect=2).err
    assert "no source is registered" in advice
    assert "netlift run ~/.codex/sessions\n" in advice


def test_another_hashing_key_is_refused(built, monkeypatch):
    monkeypatch.setenv("NETLIFT_KEY", "another")
    assert "not the hashing key" in built("run", expect=2).err


def test_a_key_is_made_on_first_use_and_kept_private(cli, monkeypatch):
    monkeypatch.delenv("NETLIFT_KEY")
    assert cli.home.key == cli.home.key
    assert len(cli.home.key) == 64
    assert (cli.path / "hashing.key").stat().st_mode & 0o077 == 0


def test_a_newer_warehouse_is_refused(cli):
    cli.home.write_record("warehouse/format.json", {"format": 99, "key_fingerprint": ""})
    assert "Upgrade netlift" in cli("status", expect=2).err


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ("[pipeline]\nwindow_days = 0", "pipeline.window_days"),
        ("[pipeline]\nwindow = 3", "window"),
        ("[models.a]\n[models.b]\nreleased = 3", "models.b.released"),
        ("[pipeline", "netlift.toml"),
        ("[models.a]\naliases = ['x']\n[models.b]\naliases = ['x']", "models.b.aliases: 'x'"),
        ("[models.a]\naliases = ['a', 'b']\n[models.b]", "models.a.aliases: 'b'"),
        *(
            (f"[pipeline]\nschedule = '{line}'", "pipeline: schedule is not a cron line")
            for line in ("nightly", "61 3 * * *", "0 3 * *", "0 3 * * * *", "0 3 31 4 *")
        ),
    ],
)
def test_a_mistake_in_the_settings_is_reported_with_its_key(cli, settings, key):
    cli.configure(settings)
    assert key in cli("status", expect=2).err


@pytest.mark.parametrize(
    "query",
    [
        "copy events to '{out}'",
        "select 1; copy events to '{out}'",
        "explain analyze copy events to '{out}'",
        "explain analyze copy (select 1) to '{stored}' (use_tmp_file false)",
        "drop view events",
        "from read_text('{home}/sources.json')",
        "selec 1",
    ],
)
def test_sql_only_reads_and_only_the_tables(built, tmp_path, query):
    out, stored = tmp_path / "out.csv", built.path / "warehouse" / "events" / f"{DAYS[0]}.parquet"
    before = stored.read_bytes()
    built("sql", query.format(out=out, home=built.path, stored=stored), expect=2)
    assert not out.exists()
    assert stored.read_bytes() == before


def test_sql_output_keeps_text_as_text(built):
    query = "select '=1+1' as a, '[red]x' || chr(27) as b, -1 as c, interval 1 day as d"
    assert "[red]x\\x1b" in built("sql", query).out
    rows = list(csv.reader(io.StringIO(built("sql", query, "--format", "csv").out)))
    assert rows[1][:3] == ["'=1+1", "[red]x\\x1b", "-1"]
    assert built.sql(query)[0]["a"] == "=1+1"


def test_importing_netlift_and_its_help_load_nothing_heavy():
    code = (
        "import sys, contextlib; from netlift.cli.main import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "print([m for m in ('dagster', 'polars', 'numpy', 'duckdb') if m in sys.modules])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "leaderboard" in printed
    assert printed.endswith("\n[]\n")


@pytest.mark.parametrize(("held", "is_closed"), [("dagster", True), ("my-notes", False)])
def test_a_home_is_closed_to_others_unless_it_holds_the_users_files(cli, held, is_closed):
    (cli.path / held).mkdir(parents=True)
    cli.path.chmod(0o755)
    cli.home.create()
    assert (cli.path.stat().st_mode & 0o077 == 0) == is_closed
