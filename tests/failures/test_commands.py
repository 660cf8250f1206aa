import csv
import io
import json
from datetime import timedelta

import pytest

from netlift.failures import sittings
from netlift.failures.groups import find_failures
from tests.report.building import FIRST_DAY, built_home, logged, ran, replied, said

SECRET = "ghp_" + "a1B2" * 9
CALM_DAY = FIRST_DAY + timedelta(1)
UP = {"role": "feedback", "feedback": "up"}
CORRECTIONS = (
    "No, use tabs instead of spaces.",
    "No, I want tabs, not spaces.",
    "No, don't delete the customer database.",
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    events = []
    for n, correction in enumerate(CORRECTIONS):
        model, name = f"m-{n % 2}", f"report{n}.csv"
        steps = [
            said(f"tidy the files, with the token {SECRET}"),
            ran(f"cat old/{name}", f"cat: old/{name}: No such file or directory", model),
            ran("ls", model=model),
            ran(f"cat new/{name}", model=model),
            ran("pytest", "1 failed, 2 passed in 0.1s", model),
            replied("Tidied.", model),
            said(correction),
            replied("Tidied again.", model),
            UP,
        ]
        events += logged(f"s{n}", steps)
    odd = [said("go"), ran("yq . \x1b[31m", "bash: yq: command not found", "=1+1", 127)]
    events += logged("odd", odd) + logged("calm", [said("list them"), ran("ls")], CALM_DAY)
    return built_home(tmp_path_factory.mktemp("failures"), events)


def groups(home, *options):
    return json.loads(home("failures", "--format", "json", *options).out)


def test_one_error_in_many_spellings_is_one_group_with_its_fixes(home):
    (group,) = groups(home, "--kind", "model_error")
    assert (group["count"], group["sessions"], group["mended"]) == (3, 3, 3)
    assert group["models"] == {"m-0": 2, "m-1": 1}
    assert {(each["command"], each["mended_by"]) for each in group["examples"]} == {
        (f"cat old/report{n}.csv", f"cat new/report{n}.csv") for n in range(3)
    }


def test_corrections_are_grouped_by_meaning(home):
    found = groups(home, "--kind", "correction")
    texts = [{example["text"] for example in group["examples"]} for group in found]
    assert texts == [set(CORRECTIONS[:2]), set(CORRECTIONS[2:])]


def test_the_table_and_the_csv_keep_log_text_inert(home):
    table = home("failures").out
    assert "fixed by   cat new/report" in table
    assert "\\x1b[31m" in table and "\x1b" not in table
    rows = list(csv.DictReader(io.StringIO(home("failures", "--format", "csv").out)))
    assert {"=1+1": 1} in [json.loads(row["models"]) for row in rows]
    assert ["s0", "s1", "s2"] in [sorted(json.loads(row["session_ids"])) for row in rows]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_filters_that_match_nothing_or_are_mistaken(home):
    assert groups(home, "--kind", "timeout") == []
    assert {tuple(group["models"]) for group in groups(home, "--model", "M-1")} == {("m-1",)}
    assert "Stored: =1+1, m-0, m-1" in home("failures", "--model", "m-9", expect=2).err
    assert "no sitting" in home("export", "--from", "2027-01-01", expect=2).err


def test_a_limit_that_is_reached_is_reported(home):
    found = find_failures(home.home, [FIRST_DAY], max_events=1)
    assert found.limited_to == 1
    assert {(group.sessions, group.rate) for group in found.groups} == {(1, None)}


def test_days_that_are_read_together_give_what_each_gives_alone(home):
    together = list(sittings.sittings_with_failures(home.home, [FIRST_DAY, CALM_DAY]))
    assert len(together) == 4
    assert together == list(sittings.sittings_with_failures(home.home, [FIRST_DAY]))


def test_the_events_of_a_day_with_no_failure_are_not_read(home, monkeypatch):
    monkeypatch.delattr(sittings, "read_row_groups")
    assert list(sittings.sittings_with_failures(home.home, [CALM_DAY])) == []


def exported(home, *options):
    out = home("export", "--model", "m-1", *options).out
    assert SECRET not in out
    return [json.loads(line) for line in out.splitlines()]


def test_a_chat_trains_only_on_what_came_after_the_mistake(home):
    correction, recovery = (record["messages"] for record in exported(home))
    assert [m["content"] for m in correction if m.get("weight")] == ["Tidied again."]
    assert correction[-2] == {"role": "user", "content": CORRECTIONS[1]}
    assert [m.get("weight") for m in recovery] == [None, 0, None, 1, None, 1]
    assert recovery[2]["tool_call_id"] == recovery[1]["tool_calls"][0]["id"]


def test_a_preference_pair_sets_the_fix_against_the_mistake(home):
    correction, recovery = exported(home, "--format", "preference")
    assert [m["role"] for m in correction["prompt"]] == ["user"]
    sides = ("rejected", "chosen")
    assert [correction[side][0]["content"] for side in sides] == ["Tidied.", "Tidied again."]
    calls = [json.loads(recovery[s][0]["tool_calls"][0]["function"]["arguments"]) for s in sides]
    assert calls == [{"command": "cat old/report1.csv"}, {"command": "cat new/report1.csv"}]


def test_out_writes_what_standard_output_would_show(home, tmp_path):
    home("export", "--out", tmp_path / "new" / "chats.jsonl")
    assert (tmp_path / "new" / "chats.jsonl").read_text("utf-8") == home("export").out


def test_rates_are_of_each_models_own_calls_or_follow_ups(home):
    (group,) = groups(home, "--kind", "model_error")
    assert (group["out_of"], group["rate"], group["session_rate"]) == (14, 3 / 14, 3 / 5)
    assert group["model_rates"] == {
        "m-0": {"count": 2, "out_of": 8, "rate": 0.25},
        "m-1": {"count": 1, "out_of": 5, "rate": 0.2},
    }
    assert sorted(group["session_ids"]) == ["s0", "s1", "s2"]
    (group,) = groups(home, "--kind", "correction", "--model", "m-1")
    assert (group["rate"], group["session_rate"]) == (1, 0.5)
    assert "3 of 14 shell calls (21%), in 3 of 5 sessions (60%)" in home("failures").out


def test_a_rule_becomes_an_instruction_if_it_recurs(home):
    found = groups(home, "--kind", "correction")
    assert [group["instruction"] for group in found] == ["use tabs instead of spaces.", None]


def test_pushback_in_any_words_goes_under_one_instruction(tmp_path):
    said_back = ("the tests are still failing", "no, you broke the unit tests", "lint fails now")
    events = [
        event
        for n, text in enumerate(said_back)
        for event in logged(f"s{n}", [said("tidy the code"), replied("Done."), said(text)])
    ]
    tests, lint = groups(built_home(tmp_path, events))
    assert (tests["count"], lint["session_ids"]) == (2, ["s2"])
    assert "test suite" in tests["instruction"] and "linter" in lint["instruction"]
