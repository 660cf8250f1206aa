"""What a real Dagster webserver and daemon show is true of the warehouse. The tests share one."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from tests.homes import DAILY_TABLES, Cli, day_of_sessions, session, write_log
from tests.pipeline.webserver import PATIENCE_SECONDS, Webserver, free_port, metadata_of, wait_for

FIRST, MIDDLE, EMPTY, LATE, LAST = (f"2026-03-0{day}" for day in range(1, 6))
DAYS = [FIRST, MIDDLE, LATE, LAST]
EVERY_MINUTE = '[pipeline]\nschedule = "* * * * *"\n'
CHECKOUT = Path(__file__).parents[2]
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A built home, whose source has since gained a late file and a broken one."""
    folder = tmp_path_factory.mktemp("ui")
    cli = Cli(folder / ".netlift")
    cli.logs, cli.fault = folder / "logs", folder / "fault"
    faulty = str(Path(__file__).with_name("faulty"))
    cli.environment = os.environ | {"PYTHONPATH": faulty, "FAULT": str(cli.fault)}
    cli.configure(EVERY_MINUTE)
    write_log(cli.logs / "a.jsonl", [e for d in (FIRST, MIDDLE, LAST) for e in day_of_sessions(d)])
    cli("run", cli.logs)
    write_log(cli.logs / "late.jsonl", day_of_sessions(LATE))
    broken = session("broken", f"{EMPTY}T09:00") + [{"session_id": "x", "role": "wizard"}] * 12
    write_log(cli.logs / "broken.jsonl", broken)
    return cli


@pytest.fixture(scope="module")
def ui(team):
    """After one tick of the schedule. The schedule and the sensor are then off."""
    ui = Webserver(free_port())
    command = [sys.executable, "-m", "netlift", "ui", "--port", str(ui.port), "--home", team.path]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=team.environment
    ) as server:
        try:
            assert ui.url in server.stderr.readline()
            wait_for(lambda: ui.runs(pipelineName="daily"))
            ui.stop("daily")
            ui.stop("stale_days")
            [ui.tick] = (run["runId"] for run in ui.runs(pipelineName="daily"))
            ui.final_status(ui.tick)
            yield ui
        finally:
            server.terminate()
    assert server.returncode == 0


def assert_all_is_well(ui, team, days=DAYS):
    assert Plan(team.home).pending() == []
    for name in STAGES:
        assert (name, ui.failed_days(name), ui.sync_statuses(name, days)) == (name, [], {"FRESH"})


def test_a_tick_builds_a_late_file_and_shows_a_broken_one_as_a_failed_check(ui, team):
    assert ui.final_status(ui.tick) == "SUCCESS"
    assert team.days("net_improvement") == DAYS
    gate = ui.latest_check("desensitized_events", "quality_gate")
    assert gate["status"] == "FAILED"
    assert "broken.jsonl" in gate["evaluation"]["description"]
    readable = ui.latest_check("desensitized_events", "files_are_readable")
    assert readable["status"] == "FAILED"
    [file] = metadata_of(readable["evaluation"])["files"]["records"]
    assert "broken.jsonl" in file and "mostly rejected" in file


def test_the_record_shows_its_total_beside_the_increment(ui):
    counts = ui.latest_metadata("desensitized_events")
    assert (counts["dagster/row_count"], counts["rows added"]) == (64, 16)


def test_current_days_are_synced(ui, team):
    assert_all_is_well(ui, team)
    for name in ("raw_logs", "desensitized_events", "session_index", "report"):
        assert (name, ui.asset(name, "staleStatus")["staleStatus"]) == (name, "FRESH")


def test_the_ui_shows_the_graph_the_tables_and_the_command_line_s_runs(ui):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    groups = ",".join(f"global@global:{name}" for name in ("intake", "signals", "results"))
    pages = {
        f"/asset-groups?expanded={groups}": ["raw_logs", "user_turns", "net_improvement"],
        "/assets/netlift/events": [
            "One row per desensitized",
            "session_index.day",
            "sql/events.sql",
        ],
        "/assets/netlift/events?view=checks&checkDetail=quality_gate": ["quality_gate"],
        f"/assets/netlift/net_improvement?view=partitions&partition={LAST}": ["descriptive"],
        "/runs": ["build_days", "intake"],
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 3300, "height": 1250})
        page.route(lambda url: not url.startswith(ui.url), lambda route: route.abort())
        for path, texts in pages.items():
            page.goto(ui.url + path, timeout=PATIENCE_SECONDS * 1000)
            for text in texts:
                expect(page.get_by_text(text).first).to_be_attached(timeout=60_000)


@pytest.mark.parametrize(
    ("fault", "reason", "is_command_line", "strategy"),
    [
        ("gate", "repeated keys", False, "FROM_FAILURE"),
        ("crash", "ZeroDivisionError", True, "ALL_STEPS"),
        ("kill", None, False, "FROM_FAILURE"),
    ],
)
def test_a_failure_on_a_further_day_is_red_until_the_run_is_reexecuted(
    ui, team, fault, reason, is_command_line, strategy
):
    write_log(team.logs / f"{fault}.jsonl", session(fault, f"{MIDDLE}T15:00"))
    team.fault.write_text(f"{fault} {MIDDLE}")
    if is_command_line:
        command = [sys.executable, "-m", "netlift", "run", "--home", team.path]
        assert subprocess.run(command, env=team.environment).returncode == 1
        run = ui.runs(pipelineName="build_days")[0]["runId"]
    else:
        run = ui.reexecute(ui.tick, "ALL_STEPS")
    status = ui.final_status(run)
    team.fault.unlink()
    assert status == "FAILURE"
    # A killed run also fails the partition that it was launched for.
    [failed, *others] = ui.failed_days("tasks")
    assert (failed, len(others)) == ((MIDDLE, MIDDLE), fault == "kill")
    if reason:
        gate = ui.latest_check("tasks", "quality_gate")
        assert (gate["status"], gate["evaluation"]["partition"]) == ("FAILED", MIDDLE)
        assert reason in gate["evaluation"]["description"]
        assert ui.failed_days("segments") == [(MIDDLE, MIDDLE)]
        # The same run went on to the other days' windows.
        preview = ui.latest_metadata("net_improvement")
        assert (preview["window"], preview["days missing"]) == (f"2026-02-06 to {LAST}", MIDDLE)
    assert ui.final_status(ui.reexecute(run, strategy)) == "SUCCESS"
    assert fault in team.column("select session_id from segments")
    assert_all_is_well(ui, team)


def test_a_backfill_keeps_the_tables_the_preview_and_later_days_synced(ui, team):
    def stamps():
        files = (team.path / f"warehouse/segments/{day}.parquet" for day in (FIRST, MIDDLE))
        return [file.stat().st_mtime_ns for file in files]

    tables, before = team.tables(), stamps()
    assert ui.backfill(DAILY_TABLES, [FIRST, MIDDLE, EMPTY]) == "COMPLETED_SUCCESS"
    assert min(stamps()) > max(before)
    assert team.tables() == tables
    # Dagster extends the backfill to every window over those days.
    for day, window in ((None, f"2026-02-06 to {LAST}"), (EMPTY, f"2026-02-03 to {MIDDLE}")):
        preview = ui.latest_metadata("net_improvement", day)
        assert (preview["window"], preview["days missing"]) == (window, "none")
        assert len(preview["leaderboard"]["records"]) == 2
    assert_all_is_well(ui, team)


def test_a_change_of_settings_unsyncs_just_what_it_affects_until_the_sensor_builds_it(ui, team):
    recorded = ui.asset("tasks", "assetMaterializations { partition }")["assetMaterializations"]
    team.configure(f"{EVERY_MINUTE}[metrics]\nmoved_on_credit = 0.9")
    wait_for(lambda: ui.sync_statuses("tasks", DAYS) == {"STALE"})
    unsynced = {name for name in STAGES if ui.sync_statuses(name, DAYS) != {"FRESH"}}
    assert unsynced == {"tasks", "segments", "net_improvement", "alerts"}
    earlier = ui.runs(pipelineName="build_days")
    ui.start_sensor("stale_days")
    [run] = wait_for(lambda: [r for r in ui.runs(pipelineName="build_days") if r not in earlier])
    assert ui.final_status(run["runId"]) == "SUCCESS"
    assert_all_is_well(ui, team)
    # Days with no sitting too.
    assert ui.sync_statuses("tasks", [event["partition"] for event in recorded]) == {"FRESH"}


def test_bare_dagster_dev_shows_the_default_home(tmp_path, logs):
    write_log(logs / "a.jsonl", day_of_sessions(FIRST) + day_of_sessions(LAST))
    Cli(tmp_path / ".netlift")("run", logs)
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(CHECKOUT / name, tmp_path)
    ui, scripts = Webserver(free_port()), sysconfig.get_path("scripts")
    environment = os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("DAGSTER_HOME", None)
    command = ["dagster", "dev", "--port", str(ui.port)]

    def is_up():
        assert server.poll() is None
        with suppress(OSError):
            return ui.asset("events", "id")

    with subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True) as server:
        try:
            wait_for(is_up)
            assert [run["status"] for run in ui.runs(pipelineName="build_days")] == ["SUCCESS"]
            assert ui.sync_statuses("net_improvement", [FIRST, LAST]) == {"FRESH"}
            assert ui.backfill(["events"], [FIRST]) == "COMPLETED_SUCCESS"
        finally:
            os.killpg(server.pid, signal.SIGKILL)
