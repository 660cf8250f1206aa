import random
import uuid
from collections import Counter
from itertools import permutations

import polars as pl
import pytest

from netlift import read_logs
from netlift.core.sql import connect_temporary
from tests.logs.samples import Claude, Codex, parse, prompt


def test_redelivered_line_counts_once(save):
    assert read_logs(save([prompt("continue", 0)] * 2 + [prompt("continue", 9)])).height == 2


@pytest.mark.parametrize("time", [{}, {"timestamp": "2026-03-14"}, {"timestamp": "3/14/2026 9:00"}])
def test_prompt_typed_twice_is_two_turns_where_times_cannot_tell(save, time):
    assert read_logs(save([prompt("continue", **time)] * 2)).height == 2


@pytest.mark.parametrize("is_dated", [True, False])
def test_overlapping_exports_count_once_in_one_path_or_two(save, tmp_path, is_dated):
    records = [prompt("continue", second if is_dated else None) for second in range(4)]
    paths = [save(records[:2], "monday"), save(records, "tuesday"), save(records, "copy")]
    assert read_logs(tmp_path).height == 4
    assert {read_logs(*order).height for order in permutations(paths)} == {4}


@pytest.mark.parametrize("has_ids", [True, False])
def test_unrelated_sessions_of_one_name_lose_and_share_nothing(save, has_ids):
    def team(name, **facts):
        records = [prompt(f"task of {name}", **facts), prompt("continue")]
        ids = [{"event_id": f"e{number}"} if has_ids else {} for number in range(2)]
        return save([record | extra for record, extra in zip(records, ids, strict=True)], name)

    events = read_logs(team("red", user_id="u1"), team("blue"))
    assert events["user_id"].to_list() == ["u1", "u1", None, None]


def test_counter_ids_are_unique_only_within_their_session(save):
    records = [prompt("hi", event_id="1", session_id=session) for session in "aab"]
    assert read_logs(save(records))["session_id"].to_list() == ["a", "b"]


def test_call_keeps_its_id_and_the_fullest_copy_wins(save):
    log = Claude().call("make")
    early = save(log.rows, "early")
    late = save(log.result("Exit code 2\nno", True).rows, "late")
    assert parse(early).column("event_id") == parse(late).column("event_id")
    for order in permutations([early, late]):
        assert read_logs(*order)["exit_code"].to_list() == [2]


def test_resumes_forks_and_reused_message_ids_together_in_any_order(save):
    first = Claude("zulu").user("begin").assistant("Begun.", "msg_1")
    resumed = Claude("alpha", 500)
    resumed.rows = [row | {"sessionId": "alpha"} for row in first.rows]
    stranger = Claude("other").user("begin").assistant("Begun.", "msg_1")
    parent = Codex().user("plan").assistant("Planned.")
    fork = Codex("fork", 90_000, forked_from_id="parent").copy_history(parent).user("plan")
    logs = [first, resumed.user("more"), stranger, parent, fork]
    paths = [save(log.rows, str(number)) for number, log in enumerate(logs)]
    expected = read_logs(*paths).sort("event_id")
    assert dict(expected["session_id"].value_counts().rows()) == {
        "zulu": 2,
        "alpha": 1,
        "other": 2,
        "parent": 2,
        "fork": 1,
    }
    assert expected.filter(session_id="parent")["timestamp"].max().day == 14
    for order in list(permutations(paths))[::11]:
        assert read_logs(*order).sort("event_id").equals(expected)


def test_outcome_that_a_later_copy_adds_is_kept(save):
    early = [prompt("ship it", 0, event_id="e1")]
    late = [early[0] | {"outcome": 1}]
    paths = [save(early, "early"), save(late, "late")]
    for order in (*permutations(paths), [save(early + late)]):
        assert read_logs(*order).select("event_id", "outcome").rows() == [("e1", 1.0)]


def test_fact_on_a_dropped_copy_is_kept(save):
    records = [prompt("a", 0, event_id="1", task_id="t"), prompt("a", 0, event_id="1", outcome=1)]
    assert read_logs(save(records)).select("task_id", "outcome").rows() == [("t", 1.0)]


def test_repeats_leave_events_undated_and_in_the_order_read(save):
    records = [prompt(text, event_id=text, session_id=text[0]) for text in ("b2", "a1", "b1")]
    events = read_logs(save(records + records[::-1]))
    assert events.select("event_id", "timestamp").rows() == [(n, None) for n in ("b2", "a1", "b1")]


def test_database_that_sees_raw_text_cannot_spill_to_disk():
    with connect_temporary() as connection:
        assert connection.sql("select current_setting('temp_directory')").fetchall() == [("",)]


def tangled_exports(rng):
    """Lists of records: overlapping slices of sessions that share names and history."""
    history = []
    for number in range(60):
        session = {"session_id": f"s{rng.randrange(20)}"}
        if rng.random() < 0.5:
            session["user_id"] = f"u{number % 3}"
        id_kind, is_dated = rng.choice(["none", "counter", "uuid"]), rng.random() < 0.8
        inherited = rng.choice(history)[:2] if history and rng.random() < 0.3 else []
        records = [record | session for record in inherited]
        for step in range(rng.randint(2, 6)):
            ids = {"counter": f"e{step}", "uuid": str(uuid.UUID(int=rng.getrandbits(128)))}
            seconds = 100 * number + step if is_dated else None
            text = f"step {step} of task {number}"
            records.append(prompt(text, seconds, event_id=ids.get(id_kind), **session))
        history.append(records)
        for _ in range(rng.randint(1, 3)):
            extras = [{}, {}, {"outcome": rng.choice([0, 1])}, {"output_tokens": rng.randrange(9)}]
            window = records[rng.randrange(2) : rng.randint(2, 8)]
            yield [record | rng.choice(extras) for record in window]


def test_read_logs_and_the_pipeline_keep_the_same_events(cli, save, tmp_path):
    rng = random.Random(12)
    folders = ("a", "b", "c")
    exports = list(tangled_exports(rng))
    for number, records in enumerate(exports):
        save(records, f"{rng.choice(folders)}/{number}")
    paths = [tmp_path / folder for folder in folders]
    cli("run", *paths)
    stored = cli.sql(
        "select split_part(session_id, '~', 1) as session_id, split_part(event_id, '/', -1) as id,"
        " if(is_undated, null, epoch_ms(timestamp)) as ms, text, outcome, output_tokens from events"
    )
    read = read_logs(*paths).select(
        "session_id",
        "event_id",
        pl.col("timestamp").dt.epoch("ms"),
        "text",
        "outcome",
        "output_tokens",
    )
    assert read.height < sum(map(len, exports))
    assert Counter(read.rows()) == Counter(tuple(row.values()) for row in stored)
