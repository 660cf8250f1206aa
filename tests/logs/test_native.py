import os
import time
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from netlift.core.event_columns import PARSED_SCHEMA
from netlift.logs import parsing
from netlift.logs.files import list_files
from netlift.settings.logs import LogSettings
from tests.logs.samples import START, parse, prompt


def test_fields_reach_their_columns(save):
    call = {"session_id": 7, "role": "tool", "model": "vendor/M", "tool_name": "Bash"}
    call |= {"tool_input": {"command": "ls"}, "exit_code": 2, "attributes": {"harness": "own"}}
    parsed = parse(save([call]))
    assert parsed.events.schema == PARSED_SCHEMA
    columns = ("session_id", "model_raw", "tool_input", "is_shell", "tool_status", "harness")
    assert parsed.rows(*columns) == [("7", "vendor/M", "ls", True, "error", "own")]


@pytest.mark.parametrize(
    ("intervention", "reaction"),
    [
        ("next_step_confirmed", [("feedback", "up", None)]),
        ("THUMBS_DOWN", [("feedback", "down", None)]),
        ("wrong folder", [("user", None, "wrong folder")]),
        ("some_new_code", [("system", None, "some_new_code")]),
        ("none", []),
    ],
)
def test_step_gives_a_call_then_the_reaction(save, intervention, reaction):
    step = {"session_id": "s", "agent_action": {"tool": "shell", "payload": "ls"}}
    step |= {"environment_feedback": {"exit_code": 1}, "user_intervention": intervention}
    parsed = parse(save([step]))
    assert parsed.rows("tool_input", "exit_code")[0] == ("ls", 1)
    assert parsed.rows("role", "feedback", "text")[1:] == reaction


def test_step_gives_the_prompt_then_the_call_also_from_flattened_columns(save):
    table = "session_id,model,user_input,action_type,env_feedback.return_code\n"
    parsed = parse(save(table + "s,m,try again,BASH_EXECUTION,2\n"))
    assert parsed.rows("role", "text", "model_raw", "is_shell", "exit_code") == [
        ("user", "try again", None, False, None),
        ("tool", None, "m", True, 2),
    ]


@pytest.mark.parametrize(
    "fault",
    [
        {"propensity": 0},
        {"propensity": 1.5},
        {"outcome": -0.1},
        {"input_tokens": -1},
        {"output_tokens": 10**30},
        {"exit_code": 1.5},
        {"role": "wizard"},
        {"role": None},
        {"feedback": "wizard"},
        {"session_id": None},
        {"model": ["wizard"]},
        {"timestamp": "wizard"},
        {"attributes": "wizard"},
    ],
)
def test_bad_value_rejects_its_record_and_names_only_the_field(save, fault):
    parsed = parse(save([prompt("one"), prompt("bad") | fault, prompt("two")]))
    [(line, reason)] = parsed.rejects
    assert (line, parsed.records, parsed.column("text")) == (2, 2, ["one", "two"])
    assert reason.startswith(*fault)
    assert "wizard" not in reason


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-14T11:00:05+02:00",
        "2026-03-14 09:00:05",
        "2026-03-14 09:00:05 UTC",
        "2026/03/14 09:00:05",
        "14.03.2026 09:00:05",
        "3/14/2026 9:00:05 AM",
        "Sat, 14 Mar 2026 04:00:05 EST",
        "Sat Mar 14 2026 10:00:05 GMT+0100 (Central European Standard Time)",
        START.timestamp(),
        str(int(START.timestamp())),
        int(START.timestamp()) * 1000,
        int(START.timestamp()) * 10**9,
        "46095,375058",
    ],
)
def test_spellings_of_one_time(save, written):
    assert parse(save([prompt("a", timestamp=written)])).column("timestamp") == [START]


@pytest.mark.skipif(os.name == "nt", reason="the zone cannot be set")
def test_time_without_a_zone_is_utc_on_any_host(save, monkeypatch):
    path = save([prompt("a", timestamp="2026-03-14T09:00:05"), prompt("b", timestamp=1773478805)])
    here = parse(path).events
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        there = parse(path).events
    time.tzset()
    assert there.equals(here)
    assert there["timestamp"].to_list() == [START, START]


def test_undated_and_implausible_times_take_a_neighbours(save):
    records = [prompt("a"), prompt("b", 0), prompt("c", timestamp=0), prompt("d", 9)]
    records += [prompt("e", timestamp="2999-01-01T00:00:00Z"), prompt("f", session_id="other")]
    later = START + timedelta(seconds=9)
    assert parse(save(records)).column("timestamp") == [START, START, START, later, later, None]


def test_parquet_with_typed_columns(tmp_path):
    frame = pl.DataFrame(
        {
            "session_id": [1],
            "timestamp": pl.Series([datetime(2026, 3, 14, 9, 0, 5, tzinfo=UTC)]).dt.cast_time_unit(
                "ns"
            ),
            "role": pl.Series(["tool"], dtype=pl.Categorical),
            "exit_code": [2.0],
            "outcome": [float("nan")],
            "attributes": [{"tier": "pro", "seats": None}],
        }
    )
    frame.write_parquet(tmp_path / "log")
    columns = ("session_id", "timestamp", "exit_code", "outcome", "attributes")
    assert parse(tmp_path / "log").rows(*columns) == [("1", START, 2, None, '{"tier":"pro"}')]


def test_large_file_comes_in_batches_that_join_up(save, monkeypatch):
    path = save([prompt("go", 0), *(prompt("continue") for _ in range(24))])
    whole = parse(path)
    monkeypatch.setattr(parsing, "BATCH_ROWS", 10)
    batches = list(parsing.parse_file(list_files(str(path))[0], LogSettings()))
    assert [batch.events.height for batch in batches] == [10, 10, 5]
    assert pl.concat(batch.events for batch in batches).equals(whole.events)
    assert sum(batch.records for batch in batches) == 25
