"""netlift ui in Chromium: the lineage, the command line's runs, and a backfill."""

import json
import shutil
import socket
import subprocess
import sys
import time
import urllib.request

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.homes import DAILY_TABLES, Cli, day_of_sessions, write_log

DAYS = ["2026-03-01", "2026-03-02", "2026-03-04"]
PATIENCE_SECONDS = 240
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ui")
    cli = Cli(folder / "home")
    write_log(folder / "logs" / "a.jsonl", [e for day in DAYS for e in day_of_sessions(day)])
    cli("run", folder / "logs")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    cli.url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "netlift", "ui", "--port", str(port), "--home", cli.path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert cli.url in server.stderr.readline()
            yield cli
        finally:
            server.terminate()
    assert server.returncode == 0


def graphql(cli, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(
        f"{cli.url}/graphql", body, {"content-type": "application/json"}
    )
    with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
        return next(iter(json.load(response)["data"].values()))


def test_the_ui_shows_the_graph_the_tables_and_the_command_line_s_runs(served):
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
        f"/assets/netlift/net_improvement?view=partitions&partition={DAYS[-1]}": ["descriptive"],
        "/runs": ["build_days", "intake"],
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 3300, "height": 1250})
        page.route(lambda url: not url.startswith(served.url), lambda route: route.abort())
        for path, texts in pages.items():
            page.goto(served.url + path, timeout=PATIENCE_SECONDS * 1000)
            for text in texts:
                expect(page.get_by_text(text).first).to_be_attached(timeout=60_000)


def test_a_backfill_launched_as_the_ui_does_rebuilds_the_same_tables(served):
    def stamps():
        return [p.stat().st_mtime_ns for p in served.path.glob("warehouse/segments/*.parquet")]

    tables, before = served.tables(), stamps()
    launched = graphql(
        served,
        """mutation($params: LaunchBackfillParams!) {
            launchPartitionBackfill(backfillParams: $params) {
                ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message }
            }
        }""",
        params={
            "assetSelection": [{"path": ["netlift", table]} for table in DAILY_TABLES],
            "partitionNames": [f"2026-03-0{day}" for day in range(1, 5)],
        },
    )
    query = """query($id: String!) {
        partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } }
    }"""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (status := graphql(served, query, id=launched["backfillId"])["status"]) == "REQUESTED":
        assert time.monotonic() < deadline
        time.sleep(2)
    assert status == "COMPLETED_SUCCESS"
    assert min(stamps()) > max(before)
    assert served.tables() == tables
