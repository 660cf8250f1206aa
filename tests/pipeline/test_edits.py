"""Editing a price, a release date or a change note builds only the tables that show it."""

from datetime import date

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


def days_built_after(cli, config):
    cli.configure(config)
    home, built = cli.home, {}
    for stage in STAGES.values():
        plan = Plan(home)
        days = plan.stale_days(stage.name, with_blocked=True)
        for day, _ in build_days(home, plan, stage, days, passing):
            built.setdefault(stage.name, []).append(day)
    assert not Plan(home).pending()
    return built


def built_after(cli, config):
    return list(days_built_after(cli, config))


def test_a_release_date_or_a_change_note_builds_no_table(cli):
    built_after(cli, "")
    assert built_after(cli, "models.m-1.released = 2026-02-01") == []
    assert built_after(cli, "report.changes = [{ day = 2026-03-01, note = 'New prompt' }]") == []


def test_a_price_builds_the_tables_that_hold_costs(cli):
    built = built_after(cli, "models.m-1.prices = { input = 3, output = 1 }")
    assert built == ["tasks", "segments", "net_improvement"]
    assert cli.column("select cost from tasks") == [3]


def test_a_price_builds_only_the_days_that_hold_its_model(tmp_path):
    days = [date(2026, month, day) for month, day in ((3, 1), (3, 2), (3, 3), (5, 1))]
    # On the second day only a subagent runs the model, which the log spells another way.
    work = [replied("Done.", input_tokens=10**6)]
    lent = [replied("Seen.", "vendor/m-2", agent_id="a", input_tokens=10**6), *work]
    steps = zip(days, (work, lent, work, work), strict=True)
    events = [e for day, own in steps for e in logged(str(day), [said("tidy up"), *own], day)]
    base = "pricing.currency = 'USD'\nmodels.m-1.prices = { input = 1, output = 1 }\n"
    cli = built_home(tmp_path, events, base)
    one_day = {"tasks": [days[1]], "segments": [days[1]], "net_improvement": days[1:3]}
    for price in (2, 5, None):
        edit = f"models.m-2.prices = {{ input = {price}, output = 1 }}" if price else ""
        assert days_built_after(cli, base + edit) == one_day
        assert cli.column("select cost from tasks order by day") == [1, 1 + (price or 0), 1, 1]
    assert days_built_after(cli, base + "models.unused.prices = { input = 1, output = 1 }") == {}
    assert days_built_after(cli, base.replace("USD", "EUR"))["tasks"] == days


def test_alerts_still_follow_every_other_change_to_tasks(cli):
    built_after(cli, "")
    assert "alerts" in built_after(cli, "metrics.moved_on_credit = 1")
    assert not [name for name in needed_columns(Config().alerts) if "cost" in name]
