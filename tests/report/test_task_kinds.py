"""Task kinds, from the words of real requests to the commands and the page."""

import json

import pytest

from netlift.report.contents import page_context
from tests.report.building import FIRST_DAY, built_home, logged, replied, said

REQUESTS = {"fix": "fix the crash in the upload", "docs": "update the README with the new options"}


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    """Model `a` is the better one at fixes, and `b` at docs."""
    events = []
    for n in range(240):
        model, kind = "ab"[n % 2], list(REQUESTS)[n // 2 % 2]
        is_success = ((model == "a") == (kind == "fix")) != (n % 7 == 0)
        thumb = {"role": "feedback", "feedback": "up" if is_success else "down"}
        steps = [said(REQUESTS[kind]), replied("Done.", model), thumb]
        events += logged(f"s{n}", steps, FIRST_DAY, user_id=f"u{n % 23}")
    return built_home(tmp_path_factory.mktemp("kinds"), events)


@pytest.mark.parametrize(("kind", "best"), [("fix", "a"), ("docs", "b")])
def test_each_kind_has_its_own_leader(cli, kind, best):
    scope = ("--metric", "task_success", "--task-kind", kind, "--format", "json")
    rows = json.loads(cli("leaderboard", *scope).out)
    assert (rows[0]["model"], rows[0]["rank"], rows[0]["n"]) == (best, 1, 60)
    assert {row["task_kind"] for row in json.loads(cli("explain", *scope).out)} == {kind}
    assert cli.column(f"select count(*) from tasks where task_kind = '{kind}'") == [120]


def test_the_page_has_a_view_of_each_kind(cli):
    filters = page_context(cli.home, None, None, with_examples=False)["filters"]
    views = {view.scope.task_kind: view for _, view in filters.variants(["tasks"])}
    for kind, best in (("fix", "a"), ("docs", "b")):
        assert views[kind].ranked[0] == best
        assert views[kind].totals.all["tasks"] == 120
        assert views[kind].command("leaderboard") == f"netlift leaderboard --task-kind {kind}"
    cli("report", "--out", cli.path / "report.html")
    assert "<option>kind: fix</option>" in (cli.path / "report.html").read_text("utf-8")


def test_a_kind_that_nobody_asked_for_is_refused(cli):
    assert "Choose from docs, fix" in cli("compare", "a", "b", "--task-kind", "ops", expect=2).err
