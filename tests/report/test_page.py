import re
from datetime import date, timedelta

import polars as pl
import pytest

from netlift.alerts.table import ALERTS
from netlift.causal.head_to_head import compare
from netlift.queries import period
from netlift.queries.segments import stored_segments
from netlift.report.contents import page_context
from netlift.report.page import render_report
from netlift.warehouse.partitions import partition_key
from tests.homes import day_of_sessions, write_log
from tests.report.building import (
    CONFIG,
    FIRST_DAY,
    HOSTILE,
    built_home,
    logged,
    replied,
    said,
    traffic,
)


def text_of(cli, *options):
    page = cli.path / "out.html"
    cli("report", "--out", page, *options)
    main = page.read_text(encoding="utf-8").partition("<main>")[2].partition("</main>")[0]
    return " ".join(re.sub(r"<[^>]*>", " ", main).split())


@pytest.fixture(scope="module")
def contents(team):
    return page_context(team.home, None, None, with_examples=False)


def test_a_run_ends_by_writing_the_report(cli, logs):
    cli("run", write_log(logs / "a.jsonl", day_of_sessions("2026-03-01")))
    assert "These 2 models cannot be ranked yet." in (cli.path / "report.html").read_text("utf-8")


def test_an_empty_home_has_a_page_but_the_command_says_what_to_do(cli):
    assert b"nothing to report yet" in render_report(cli.home)
    assert "netlift run PATH" in cli("report", expect=2).err
    assert not cli.path.exists()


def test_one_model_is_described_with_the_way_to_an_answer(tmp_path):
    text = text_of(built_home(tmp_path, traffic({"solo": {"coding": 0.7}}, sessions=40)))
    assert re.search(r"40 sessions · 1 model solo scores \d+% overall", text)
    assert "netlift experiment trial --create --models" in text
    assert "Head to head" not in text


def test_sessions_that_name_no_model_are_counted(tmp_path):
    cli = built_home(tmp_path, logged("s", [said("hello"), replied("Hi.", model=None)]))
    text = text_of(cli)
    assert "1 session · 0 models There is no model to rank." in text
    assert "Unjudged: nobody reacted 1" in text


def test_a_thin_window_reaches_back_and_a_full_one_does_not(tmp_path, monkeypatch):
    old = logged("old", [said("hello"), replied("Hi.")], date(2025, 6, 1))
    cli = built_home(tmp_path, old + logged("new", [said("hello"), replied("Hi.")]))
    assert "1 Jun 2025 to 1 Mar 2026 · 2 sessions" in text_of(cli)
    assert "netlift 1 Jun 2025 · 1 session" in text_of(cli, "--to", "2025-12-31")
    monkeypatch.setattr(period, "_THIN_WINDOW", 1)
    assert "netlift 1 Mar 2026 · 1 session" in text_of(cli)


def test_a_missing_last_day_is_named(own_team):
    own_team.home.store.delete(partition_key("segments", FIRST_DAY + timedelta(days=2)))
    text = text_of(own_team, "--no-examples")
    assert "1 Mar 2026 to 2 Mar 2026 · 600 sessions" in text
    assert re.search(r"Left out, [^.]*2026-03-03", text)


def test_a_large_window_keeps_its_stored_results_and_samples_the_rest(team, contents, monkeypatch):
    monkeypatch.setattr(period, "MAX_SEGMENTS", 300)
    large = page_context(team.home, None, None, with_examples=False)
    stored, other = large["views"]["0-0-0"], large["views"]["0-0-1"]
    assert [g.rows for g in stored.groups] == [g.rows for g in contents["views"]["0-0-0"].groups]
    assert (stored.is_sampled, other.is_sampled) == (False, True)
    assert 200 < sum(row["n"] for row in other.groups[0].rows) < 400
    assert large["totals"].all["sessions"] == 900


def test_a_head_to_head_interval_holds_the_exact_one(team, contents):
    segments = stored_segments(team.home).frame
    for (a, b), gap in contents["views"]["0-0-0"].gaps.items():
        exact = compare(segments, team.home.config, a, b, metrics=["overall"]).row(0, named=True)
        assert gap.points == pytest.approx(exact["difference"], abs=0.02)
        assert gap.high - gap.low >= exact["difference_high"] - exact["difference_low"]


def test_generations_and_the_cost_frontier_follow_the_truth(contents):
    board = contents["views"]["0-0-0"]
    (step,) = board.generations
    assert (step.older["model"], step.newer["model"]) == (HOSTILE, "open-2")
    assert step.gap.verdict == "better"
    efficient = {row["model"]: row["is_efficient"] for row in board.costs}
    assert efficient == {"closed": True, "open-2": True, HOSTILE: False}


def test_the_funnel_accounts_for_every_task(team):
    funnel = text_of(team, "--no-examples").partition("This period")[2]
    tasks, *parts = map(int, re.findall(r"\d+", funnel.partition("A record of")[0]))
    assert tasks == sum(parts) == 900


def test_a_shift_in_task_mix_does_not_move_a_models_level(tmp_path):
    events = []
    for day, hard_count in enumerate((2, 8)):
        for n in range(10):
            task_type, thumb = ("hard", "down") if n < hard_count else ("easy", "up")
            steps = [said("go"), replied("Done."), {"role": "feedback", "feedback": thumb}]
            events += logged(f"{day}-{n}", steps, FIRST_DAY + timedelta(day), task_type=task_type)
    home = built_home(tmp_path, events).home
    trends = page_context(home, None, None, with_examples=False)["trends"]
    assert trends["task_success"][0]["level"] == [50, 50]


def test_a_teams_own_signal_has_a_row_in_the_heat_map(team):
    row = r"Reads old files lower is better Calls that look in &lt;old&gt;\. \d+\.\d% [+-]\d"
    assert re.search(row, text_of(team, "--no-examples"))


def test_an_open_alert_is_shown_and_a_recovered_one_is_not(own_team):
    day = FIRST_DAY + timedelta(days=2)
    rows = [
        {"alert_id": state, "state": state, "message": f"<b>{state}</b> fell."}
        for state in ("open", "recovered")
    ]
    pl.DataFrame(rows, ALERTS.schema).write_parquet(own_team.path / partition_key("alerts", day))
    text = text_of(own_team, "--no-examples")
    assert "Open alert. &lt;b&gt;open&lt;/b&gt; fell." in text
    assert "recovered&lt;" not in text


def test_examples_can_be_left_out_by_option_or_setting(own_team):
    private = ("that is wrong", "alert(2)", "No such file")
    full, by_option = text_of(own_team), text_of(own_team, "--no-examples")
    own_team.configure(f"[report]\nexamples = false\n{CONFIG}")
    assert all(words in full for words in private)
    for text in (by_option, text_of(own_team)):
        assert not any(words in text for words in private)
        assert "Missing path" in text


def test_a_secret_that_reached_the_warehouse_stays_off_the_page(own_team):
    secret = "ghp_" + "a1B2" * 9
    for path in (own_team.path / "warehouse" / "events").glob("*.parquet"):
        pl.read_parquet(path).with_columns(pl.col("stderr") + f" {secret}").write_parquet(path)
    text = text_of(own_team)
    assert secret not in text
    assert "Examples were withheld" in text
    exported = own_team("export", "--kind", "recovery")
    assert exported.out == ""
    assert "Withheld" in exported.err


def test_a_folder_is_refused_as_the_output(team, tmp_path):
    assert "is a folder" in team("export", "--out", tmp_path, expect=2).err
