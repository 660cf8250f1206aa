"""An upgrade, from logs to the terminal and the page."""

import csv
import html
import json
import shlex
import shutil

import pytest

from netlift.cli.building import show_stored_leaderboard
from netlift.queries import leaderboard
from tests.report.building import NEW, OLD


def flat(text):
    return " ".join(text.split())


HEADLINE = (
    f"At the switch from {OLD} to {NEW}, around 2026-03-07, overall rose for the same 3 people"
)


@pytest.mark.parametrize("models", [(OLD, NEW), (NEW, OLD)])
def test_compare_tells_it_in_the_order_of_time(upgraded, models):
    out = upgraded("compare", *models).out
    assert flat(out).startswith(HEADLINE)
    assert out.count("user_") == 3
    assert f"No price is set for {NEW}." in flat(out)
    assert "is better than" not in out


def test_json_and_csv_keep_their_fields_and_name_no_winner(upgraded, team):
    rows = json.loads(upgraded("compare", OLD, NEW, "--format", "json").out)
    ranked = json.loads(team("compare", "closed", "open-2", "--format", "json").out)
    assert set(rows[0]) > set(ranked[0])
    assert rows[0]["evidence"] == "before_after"
    assert rows[0]["difference_high"] < 0
    assert {(row["better"], row["rank"]) for row in rows} == {(None, None)}
    first = next(csv.DictReader(upgraded("compare", OLD, NEW, "--format", "csv").out.splitlines()))
    assert json.loads(first["people"]) == rows[0]["people"]


@pytest.mark.parametrize("period", [(), ("--from", "2026-03-02")])
def test_the_leaderboard_offers_a_command_that_works(upgraded, period):
    out = upgraded("leaderboard", *period).out
    assert HEADLINE in flat(out)
    assert upgraded("leaderboard", *period).out == out
    [command] = (line for line in out.splitlines() if line.startswith("  netlift compare"))
    assert command.endswith(" ".join([OLD, *period]))
    assert flat(upgraded(*shlex.split(command)[1:]).out).startswith(HEADLINE)


@pytest.mark.parametrize("limit", [10, 1000])
def test_a_run_ends_with_the_offer_in_a_home_of_any_size(upgraded, limit, monkeypatch, capsys):
    monkeypatch.setattr(leaderboard, "_MAX_SESSIONS_RANKED", limit)
    show_stored_leaderboard(upgraded.home)
    assert HEADLINE in flat(capsys.readouterr().out)


def test_models_that_are_ranked_together_get_no_offer(team):
    assert "At the switch" not in team("leaderboard").out


def test_too_soon_after_the_switch_the_advice_is_to_wait(upgraded):
    out = flat(upgraded("compare", OLD, NEW, "--to", "2026-03-08").out)
    assert f"cannot be compared overall. People switched from {OLD} to {NEW}, but" in out


def test_costs_from_before_a_change_of_currency_are_withheld(upgraded, cli):
    shutil.copytree(upgraded.path, cli.path)
    command = ("leaderboard", "--metric", "cost_to_success", "--format", "json")
    assert any(row["observed"] for row in json.loads(cli(*command).out))
    cli.configure("pricing.currency = 'GBP'")
    result = cli(*command)
    assert not any(row["observed"] for row in json.loads(result.out))
    assert "Shown without costs" in result.err
    assert HEADLINE in flat(cli("leaderboard").out)


def test_a_missing_price_is_not_blamed_on_sessions(upgraded):
    out = upgraded("leaderboard", "--metric", "cost_to_success", "--format", "json").out
    notes = {row["model"]: row["note"] for row in json.loads(out)}
    assert notes[NEW].startswith(f"No price is set for {NEW}.")


def test_the_page_shows_it_with_names_as_text_and_no_ids(upgraded, cli):
    shutil.copytree(upgraded.path, cli.path)
    cli("report")
    page = (cli.path / "report.html").read_text(encoding="utf-8")
    assert HEADLINE in html.unescape(page)
    assert "Person 3" in page
    assert NEW not in page
    assert not any(user in page for user in cli.column("select distinct user_id from segments"))
