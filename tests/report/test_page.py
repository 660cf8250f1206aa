import json
import re
import shlex
from datetime import date, timedelta

import polars as pl
import pytest

from netlift.queries import leaderboard, period
from netlift.queries.period import report_periods
from netlift.report.filters import Filters
from netlift.report.page import render_report
from netlift.warehouse.home import SIMULATED_FILE
from netlift.warehouse.partitions import partition_key
from tests.homes import day_of_sessions, write_log
from tests.report.building import (
    CONFIG,
    FIRST_DAY,
    HOSTILE,
    built_home,
    logged,
    page_text,
    ran,
    replied,
    said,
    traffic,
)


def views_of(cli, first=None):
    return Filters(report_periods(cli.home, first, None)).views


@pytest.fixture(scope="module")
def views(team):
    return views_of(team)


def printed(cli, command):
    return json.loads(cli(*shlex.split(command)[1:], "--format", "json").out)


def gains(rows):
    return {row["model"]: row["net_gain"] for row in rows}


def test_a_run_ends_by_writing_the_report(cli, logs):
    cli("run", write_log(logs / "a.jsonl", day_of_sessions("2026-03-01")))
    assert "These 2 models cannot be ranked yet." in (cli.path / "report.html").read_text("utf-8")


def test_an_empty_home_has_a_page_but_the_command_says_what_to_do(cli):
    assert b"nothing to report yet" in render_report(cli.home)
    assert "netlift run PATH" in cli("report", expect=2).err
    assert not cli.path.exists()


def test_one_model_is_described_with_the_way_to_an_answer(tmp_path):
    text = page_text(built_home(tmp_path, traffic({"solo": {"coding": 0.7}}, sessions=40)))
    assert re.search(r"40 sessions · 1 model solo scores \d+% overall", text)
    offer = "netlift experiment trial --create --models solo OTHER_MODEL"
    assert offer in text.partition("Scores so far")[0]
    assert "Head to head" not in text


def test_a_ranking_that_settles_nothing_and_leaves_a_model_out_gives_the_next_step(tmp_path, views):
    tied = traffic({"one": {"coding": 0.7}, "two": {"coding": 0.7}}, sessions=120)
    rare = logged("rare", [said("go"), replied("Done."), {"role": "feedback", "feedback": "up"}])
    text = page_text(built_home(tmp_path, [*tied, *rare]))
    first_screen = text.partition("Leaderboard")[0]
    assert "No model is clearly ahead yet." in first_screen
    assert "1 other model could not be compared." in first_screen
    assert "netlift experiment trial --create" in first_screen
    assert views[0, 0, 0, 0].next_step is None


def test_a_handful_of_sessions_gets_no_score_in_the_headline_and_no_bold_figure(tmp_path):
    cli = built_home(tmp_path, traffic({"solo": {"coding": 0.7}}, sessions=4))
    text = page_text(cli)
    assert "solo has too few sessions for a score (n = 4)." in text
    assert "n = 4, too few to go by" in text
    page = (cli.path / "out.html").read_text(encoding="utf-8")
    assert '<div class="thin"><dt>Tasks with pushback' in page
    assert "<td><b>" not in page.partition("Every metric")[2].replace("<td><b>–", "")


def test_the_first_screen_counts_the_tasks_that_met_pushback(team):
    [count] = team.column("select count(*) from tasks where pushbacks > 0")
    first_screen = page_text(team, "--no-examples").partition("Leaderboard")[0]
    assert f"Tasks with pushback {count / 900:.0%} {count} of 900 tasks" in first_screen


@pytest.mark.parametrize(("place", "options"), [(0, []), (1, ["--from", "2026-03-02"])])
def test_spending_is_that_of_netlift_spend(team, views, place, options):
    rows = json.loads(team("spend", "--format", "json", *options).out)
    shown = views[place, 0, 0, 0].costs.by_model
    for name in ("model", "cost", "cost_per_finished_task", "rework_share"):
        assert [row[name] for row in shown] == pytest.approx([row[name] for row in rows])
    first_screen = page_text(team, "--no-examples", *options).partition("Leaderboard")[0]
    total = sum(row["cost"] for row in rows)
    assert f"Spent at your prices {total:.2f} on {900 - 300 * place} calls" in first_screen


def test_spending_follows_the_choice_of_tasks_and_models(team, views):
    [cost] = team.column(
        """select sum(total_cost) from tasks join segments using (segment_id)
        where task_type = 'chat' and tasks.model != 'closed'"""
    )
    assert sum(row["cost"] for row in views[0, 1, 1, 0].costs.by_model) == pytest.approx(cost)
    assert {row["model"] for row in views[0, 0, 1, 0].costs.by_model} == {"open-2", HOSTILE}


def test_sessions_that_name_no_model_are_counted(tmp_path):
    cli = built_home(tmp_path, logged("s", [said("hello"), replied("Hi.", model=None)]))
    text = page_text(cli)
    assert "1 session · 0 models There is no model to rank." in text
    assert "Unjudged: nobody reacted 1" in text


def test_the_page_states_its_period_and_a_large_home_gets_only_the_window(tmp_path, monkeypatch):
    old = logged("old", [said("hello"), replied("Hi.")], date(2025, 6, 1))
    cli = built_home(tmp_path, old + logged("new", [said("hello"), replied("Hi.")]))
    assert "All stored days: 1 Jun 2025 to 1 Mar 2026 · 2 sessions" in page_text(cli)
    assert "The days asked for: 1 Jun 2025 · 1 session" in page_text(cli, "--to", "2025-12-31")
    monkeypatch.setattr(leaderboard, "_MAX_SESSIONS_RANKED", 1)
    assert "Last 28 days: 1 Mar 2026 · 1 session" in page_text(cli)
    assert "2 sessions" in page_text(cli, "--from", "2025-01-01")


def test_each_view_names_a_command_that_prints_its_figures(team, views):
    assert views[0, 0, 0, 0].command("leaderboard") == "netlift leaderboard"
    for key in [(0, 0, 0, 0), (1, 0, 0, 0), (1, 1, 0, 0), (0, 2, 1, 2)]:
        rows = printed(team, views[key].command("leaderboard"))
        assert gains(views[key].rows) == pytest.approx(gains(rows))


def test_a_missing_last_day_is_named(own_team):
    own_team.home.store.delete(partition_key("segments", FIRST_DAY + timedelta(days=2)))
    text = page_text(own_team, "--no-examples")
    assert "1 Mar to 2 Mar 2026 · 600 sessions" in text
    assert re.search(r"Left out, [^.]*2026-03-03", text)


def test_in_a_large_period_the_opening_view_is_exact_and_the_rest_say_that_they_are_not(
    own_team, views, monkeypatch
):
    monkeypatch.setattr(period, "MAX_SEGMENTS", 300)
    for large in (views_of(own_team), views_of(own_team, FIRST_DAY)):
        for place in (0, 1):
            opening, other = large[place, 0, 0, 0], large[place, 0, 0, 1]
            assert gains(opening.rows) == pytest.approx(gains(views[place, 0, 0, 0].rows))
            assert (opening.is_sampled, other.is_sampled) == (False, True)
            assert 200 < sum(row["n"] for row in other.rows) < 400
    assert "900 sessions" in page_text(own_team, "--no-examples")


@pytest.mark.parametrize("key", [(0, 0, 0, 0), (1, 1, 0, 0), (0, 0, 1, 0)])
def test_head_to_head_gives_the_figures_of_compare(team, views, key):
    assert views[key].gaps
    for (a, b), gap in views[key].gaps.items():
        row = printed(team, views[key].command("compare", a, b))[0]
        exact = [row[f"difference{end}"] for end in ("", "_low", "_high")]
        assert [gap.points, gap.low, gap.high] == pytest.approx(exact)
        assert gap.counts == (row["a_n"], row["b_n"])


def test_generations_and_the_cost_frontier_follow_the_truth(views):
    board = views[0, 0, 0, 0]
    (step,) = board.generations
    assert (step.older["model"], step.newer["model"]) == (HOSTILE, "open-2")
    assert step.gap == board.gaps["open-2", HOSTILE]
    assert step.gap.verdict == "better"
    efficient = {row["model"]: row["is_efficient"] for row in board.frontier}
    assert efficient == {"closed": True, "open-2": True, HOSTILE: False}


def test_a_mistake_with_no_fix_is_not_called_abandoned(tmp_path):
    steps = [said("read it"), ran("cat a.md", "cat: a.md: No such file or directory")]
    cli = built_home(tmp_path, logged("probe", [*steps, replied("There is none.")]))
    assert "1 mistake 100% no fix seen" in page_text(cli)
    assert "no fix seen" in cli("explain", "probe").out


def test_the_funnel_accounts_for_every_task(team):
    funnel = page_text(team, "--no-examples").partition("This period")[2]
    tasks, *parts = map(int, re.findall(r"\d+", funnel.partition("A record of")[0]))
    assert tasks == sum(parts) == 900


def test_a_shift_in_task_mix_does_not_move_a_models_level(tmp_path):
    events = []
    for day, hard_count in enumerate((2, 8)):
        for n in range(10):
            task_type, thumb = ("hard", "down") if n < hard_count else ("easy", "up")
            steps = [said("go"), replied("Done."), {"role": "feedback", "feedback": thumb}]
            events += logged(f"{day}-{n}", steps, FIRST_DAY + timedelta(day), task_type=task_type)
    trends = views_of(built_home(tmp_path, events))[0, 0, 0, 0].trends
    assert trends["task_success"][0]["level"] == [50, 50]


def test_a_teams_own_signal_has_a_row_in_the_heat_map(team):
    row = r"Reads old files lower is better Calls that look in &lt;old&gt;\. \d+\.\d% [+-]\d"
    assert re.search(row, page_text(team, "--no-examples"))


def test_examples_can_be_left_out_by_option_or_setting(own_team):
    private = ("that is wrong", "alert(2)", "No such file")
    full, by_option = page_text(own_team), page_text(own_team, "--no-examples")
    own_team.configure(f"[report]\nexamples = false\n{CONFIG}")
    assert all(words in full for words in private)
    for text in (by_option, page_text(own_team)):
        assert not any(words in text for words in private)
        assert "Missing path" in text


@pytest.mark.parametrize("command", [["status"], ["run"], ["report", "--out", "elsewhere.html"]])
def test_turning_examples_off_leaves_no_page_with_them(own_team, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = own_team.path / "report.html"
    own_team("report")
    assert b"that is wrong" in page.read_bytes()
    own_team.configure(f"[report]\nexamples = false\n{CONFIG}")
    assert "Removed report.html" in own_team(*command).err
    assert not any(b"that is wrong" in path.read_bytes() for path in tmp_path.rglob("*.html"))


def test_a_run_with_nothing_to_build_writes_the_page_once_after_an_edit(own_team):
    page = own_team.path / "report.html"
    own_team("report", "--no-examples")
    own_team.configure("[report]\nexamples = false\n" + CONFIG.replace("<i>prompt</i>", "tools"))
    own_team("run")
    assert b"New tools" in page.read_bytes()
    written = page.stat().st_ino
    own_team("run")
    assert page.stat().st_ino == written


def test_a_page_without_examples_is_kept(own_team):
    own_team.configure(f"[report]\nexamples = false\n{CONFIG}")
    own_team("report")
    assert "Removed" not in own_team("status").err
    assert (own_team.path / "report.html").exists()


def test_a_change_note_outside_the_stored_days_gets_a_warning(own_team):
    own_team.configure(CONFIG + '[[report.changes]]\nday = 2025-03-02\nnote = "New tools"\n')
    warning = "is not marked, since the stored days run from 2026-03-01 to 2026-03-03."
    assert warning in own_team("run").err
    assert warning in page_text(own_team, "--no-examples")


def test_a_change_note_for_an_unknown_model_gets_a_warning(own_team):
    note = '[[report.changes]]\nday = 2026-03-02\nnote = "New tools"\nmodel = "{}"\n'
    own_team.configure(CONFIG + note.format("clsoed") + note.format("Vendor/Open-2"))
    warning = "no stored session has the model 'clsoed'. Is it closed?"
    assert own_team("report", "--no-examples").err.count("change note") == 1
    assert warning in own_team("run").err
    text = page_text(own_team, "--no-examples")
    assert warning in text.replace("&#39;", "'")
    assert "2 Mar 2026, open-2: New tools" in text


@pytest.mark.parametrize(
    ("old", "new"),
    [("2026-03-02", "2026-03-01"), ("input = 9", "input = 8")],
    ids=["date", "price"],
)
def test_an_edit_of_the_settings_keeps_the_trend_of_gains(own_team, views, old, new):
    own_team.configure(CONFIG.replace(old, new))
    assert views_of(own_team)[0, 0, 0, 0].trends["net_gain"] == views[0, 0, 0, 0].trends["net_gain"]


def test_only_the_demos_page_says_that_it_is_simulated(own_team):
    assert "imulated" not in page_text(own_team, "--no-examples")
    (own_team.path / SIMULATED_FILE).touch()
    assert "Simulated data." in page_text(own_team, "--no-examples").partition("does the most")[0]


def test_a_secret_that_reached_the_warehouse_stays_off_the_page(own_team):
    secret = "ghp_" + "a1B2" * 9
    for path in (own_team.path / "warehouse" / "events").glob("*.parquet"):
        pl.read_parquet(path).with_columns(pl.col("stderr") + f" {secret}").write_parquet(path)
    text = page_text(own_team)
    assert secret not in text
    assert "Examples were withheld" in text
    exported = own_team("export", "--kind", "recovery")
    assert exported.out == ""
    assert "Withheld" in exported.err


def test_a_folder_is_refused_as_the_output(team, tmp_path):
    assert "is a folder" in team("export", "--out", tmp_path, expect=2).err
