"""Editing a price, a release date or a change note builds only the tables that show it."""

import pytest

from netlift.alerts.tallies import needed_columns
from netlift.settings.config import Config
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.runner import build_days
from tests.report.building import built_home, logged, passing, replied, said


@pytest.fixture(scope="module")
def cli(tmp_path_factory):
    steps = [said("tidy the notes"), replied("Done.", input_tokens=10**6), said("thanks")]
    return built_home(tmp_path_factory.mktemp("edits"), logged("s", steps))


def built_after(cli, config):
    cli.configure(config)
    home, built = cli.home, []
    for stage in STAGES.values():
        plan = Plan(home)
        days = plan.stale_days(stage.name, with_blocked=True)
        built += [stage.name for _ in build_days(home, plan, stage, days, passing)]
    assert not Plan(home).pending()
    return built


def test_a_release_date_or_a_change_note_builds_no_table(cli):
    built_after(cli, "")
    assert built_after(cli, "models.m-1.released = 2026-02-01") == []
    assert built_after(cli, "report.changes = [{ day = 2026-03-01, note = 'New prompt' }]") == []


def test_a_price_builds_the_tables_that_hold_costs(cli):
    built = built_after(cli, "models.m-1.prices = { input = 3, output = 1 }")
    assert built == ["tasks", "segments", "net_improvement"]
    assert cli.column("select cost from tasks") == [3]


def test_alerts_still_follow_every_other_change_to_tasks(cli):
    built_after(cli, "")
    assert "alerts" in built_after(cli, "metrics.moved_on_credit = 1")
    assert not [name for name in needed_columns(Config().alerts) if "cost" in name]
