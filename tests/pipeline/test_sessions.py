"""Who owns each event, and on which day, whatever the order in which files arrive."""

import itertools
import json
import shutil
import uuid
from datetime import UTC, date, datetime

import polars as pl
import pytest

from netlift.intake import file_groups, index, part_files
from netlift.intake.index import update_index
from netlift.intake.ingest import ingest
from netlift.intake.ledger import load_ledger
from netlift.intake.sources import register
from netlift.queries.sql import run_query
from netlift.stages import events as events_stage
from netlift.stages.plan import Plan
from netlift.stages.runner import build_days
from netlift.warehouse.home import Home
from tests.homes import claude_rows, day_of_sessions, session, write_log


def audit(outputs):
    """The accounts alone. The full gate, which is slower, has tests of its own."""
    for output in outputs:
        assert output.rows_in == output.rows_out + output.dropped.total()
    return [[] for _ in outputs]


def take(home_path, *paths, **options):
    """The events table after reading the paths."""
    home = Home.open(home_path)
    register(home, list(map(str, paths)), **options)
    assert not ingest(home, audit).failures
    assert not update_index(home, audit).failures
    plan = Plan(home)
    stale = [day for day in plan.days if not plan.is_current("events", day)]
    for _, outcome in build_days(home, plan, events_stage.STAGE, stale, audit):
        assert not outcome.failures
    return run_query(home, "from events order by session_id, sitting_number, position")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


def sessions_of(events):
    return dict(events.group_by("session_id").len().sort("session_id").iter_rows())


def test_work_past_midnight_stays_whole_and_a_later_sitting_lands_later(home, logs):
    late = session("s1", "2026-03-01T23:58", user_id="u1")
    write_log(logs / "a.jsonl", late[:2])
    write_log(logs / "b.jsonl", late[2:] + session("s1", "2026-04-05T10:00"))
    events = take(home, logs)
    assert events["day"].to_list() == [date(2026, 3, 1)] * 4 + [date(2026, 4, 5)] * 4
    assert events["sitting_number"].to_list() == [1] * 4 + [2] * 4
    assert events["user_id"].n_unique() == 1
    assert events["user_id"][0] not in (None, "u1")


def test_attributes_may_be_spread_over_a_session(home, logs):
    events = session("s1", "2026-03-01T09:00", attributes={"tier": "pro", 'a"b': 1.5})
    events[2]["attributes"] = {"tier": "changed", "is_new": True}
    write_log(logs / "a.jsonl", events)
    [attributes] = set(take(home, logs)["attributes"])
    assert json.loads(attributes) == {"tier": "pro", 'a"b': 1.5, "is_new": True}


def test_a_late_file_moves_a_sitting_to_the_day_on_which_it_started(home, logs):
    late = session("s1", "2026-03-01T23:58")
    write_log(logs / "b.jsonl", late[2:])
    assert set(take(home, logs)["day"]) == {date(2026, 3, 2)}
    write_log(logs / "a.jsonl", late[:2])
    assert take(home, logs)["day"].to_list() == [date(2026, 3, 1)] * 4


def test_two_sources_with_one_session_id_are_two_sessions(home, tmp_path):
    first = write_log(tmp_path / "a.jsonl", session("s1", "2026-03-01T09:00"))
    second = write_log(tmp_path / "b.jsonl", session("s1", "2026-03-01T09:00", model="m-2"))
    assert sessions_of(take(home, first, second)) == {"s1": 4, "s1~2": 4}


def test_exports_that_overlap_in_a_chain_are_one_session(home, tmp_path):
    whole = [event for hour in ("09", "10", "11") for event in session("s1", f"2026-03-01T{hour}")]
    parts = whole[:5], whole[3:9], whole[7:], whole[4:6]
    paths = [write_log(tmp_path / f"{number}.jsonl", part) for number, part in enumerate(parts)]
    assert sessions_of(take(home, *paths)) == {"s1": 12}


def test_a_corrected_setting_replaces_the_misreading(home, logs):
    events = session("s1", "2026-03-01T09:00")
    write_log(logs / "a.jsonl", [{"body": event.pop("text", None)} | event for event in events])
    assert take(home, logs)["text"].null_count() == 4
    (home / "netlift.toml").write_text('[logs.columns]\ntext = "body"\n')
    assert take(home, logs)["text"].to_list()[1:] == [None, "Done.", "thanks, that works"]


def test_a_new_setting_never_drops_what_a_file_has_lost(home, logs):
    events = session("s1", "2026-03-01T09:00")
    take(home, write_log(logs / "a.jsonl", events))
    take(home, write_log(logs / "a.jsonl", events[2:]))
    (home / "netlift.toml").write_text('[logs.columns]\ntext = "body"\n')
    assert "fix the tests of s1" in take(home)["text"]


def test_a_growing_file_s_masks_are_counted_once(home, logs):
    events = session("s1", "2026-03-01T09:00", text="write to ada@example.org")
    for length in (2, 4):
        take(home, write_log(logs / "a.jsonl", events[:length]))
    assert load_ledger(Home.open(home)).masked == {"email": 1}


def test_files_of_the_user_s_in_the_home_are_left_alone(home, logs):
    theirs = [write_log(home / name / "mine" / "notes", []) for name in ("staging", "cache")]
    take(home, write_log(logs / "a.jsonl", session("s1", "2026-03-01T09:00")))
    Home.open(home).empty_caches()
    assert all(path.exists() for path in theirs)
    assert "/hashing.key" in (home / ".gitignore").read_text()


def test_a_namespace_given_later_joins_what_is_already_stored(home, tmp_path):
    whole = session("s1", "2026-03-01T09:00")
    paths = write_log(tmp_path / "a.jsonl", whole[:2]), write_log(tmp_path / "b.jsonl", whole[2:])
    assert sessions_of(take(home, *paths)) == {"s1": 2, "s1~2": 2}
    assert sessions_of(take(home, *paths, namespace="team")) == {"s1": 4}


def test_two_users_with_one_session_id_in_one_folder_are_two_sessions(home, logs):
    for user in ("a", "b"):
        write_log(logs / f"{user}.jsonl", session("s1", "2026-03-01T09:00", user_id=user))
    assert sessions_of(take(home, logs)) == {"s1": 4, "s1~2": 4}


def test_user_option_names_only_sessions_that_name_nobody(home, logs):
    named = session("s1", "2026-03-01T09:00", user_id="ada")
    other = session("s2", "2026-03-01T09:00", user_id="bo")
    write_log(logs / "a.jsonl", named + other + session("s3", "2026-03-01T09:00"))
    users = dict(take(home, logs, user="ada").select("session_id", "user_id").iter_rows())
    assert users["s3"] == users["s1"] != users["s2"]


def test_a_folder_that_was_moved_and_grew_counts_once(home, logs, tmp_path):
    whole = session("s1", "2026-03-01T09:00")
    write_log(logs / "a.jsonl", whole[:3])
    take(home, logs)
    moved = shutil.move(logs, tmp_path / "moved")
    write_log(moved / "a.jsonl", whole)
    assert sessions_of(take(home, moved)) == {"s1": 4}


def test_a_file_that_shrinks_or_vanishes_removes_nothing(home, logs):
    path = write_log(logs / "a.jsonl", day_of_sessions("2026-03-01"))
    before = take(home, logs)
    write_log(path, day_of_sessions("2026-03-01")[:2])
    assert take(home, logs).equals(before)
    path.unlink()
    assert take(home, logs).equals(before)


def test_an_unchanged_file_is_not_parsed_again(home, logs, monkeypatch):
    write_log(logs / "a.jsonl", day_of_sessions("2026-03-01"))
    take(home, logs)
    write_log(logs / "b.jsonl", day_of_sessions("2026-03-02"))
    parsed, parse = [], file_groups.parse_file
    monkeypatch.setattr(
        file_groups, "parse_file", lambda f, s: parsed.append(f.path) or parse(f, s)
    )
    take(home, logs)
    assert parsed == [str(logs / "b.jsonl")]


def test_a_half_written_line_is_picked_up_whole_and_leaves_no_reject(home, logs):
    path = write_log(logs / "a.jsonl", session("s1", "2026-03-01T09:00"))
    whole = path.read_bytes()
    path.write_bytes(whole[:-12])
    assert take(home, logs).height == 3
    path.write_bytes(whole)
    assert take(home, logs)["text"][-1] == "thanks, that works"
    assert run_query(Home.open(home), "from rejects").is_empty()


def test_the_copy_with_the_result_replaces_a_call_that_was_still_running(home, logs):
    call = {"session_id": "s1", "event_id": "e1", "role": "tool", "tool_name": "shell"}
    write_log(logs / "a.jsonl", [call | {"tool_input": "make"}])
    take(home, logs)
    write_log(logs / "a.jsonl", [call | {"tool_input": "make", "exit_code": 2}])
    assert take(home, logs)["exit_code"].to_list() == [2]


def test_gaps_in_times_and_turn_numbers_are_filled_within_their_session(home, logs):
    def row(session_id, text, **fields):
        return {"session_id": session_id, "role": "user", "text": text, **fields}

    time = "2026-03-01T09:00:00Z"
    numbered = [row("s2", "third", turn_index=2), row("s2", "fourth")]
    numbered += [row("s2", "first", turn_index=1), row("s2", "second")]
    write_log(logs / "a.jsonl", [row("s1", "before")])
    write_log(logs / "b.jsonl", [row("s1", "dated", timestamp=time)])
    write_log(logs / "c.jsonl", [row("s1", "after")])
    write_log(logs / "d.jsonl", [each | {"timestamp": time} for each in numbered])
    events = take(home, logs)
    assert " ".join(events["text"]) == "before dated after first second third fourth"
    assert events["timestamp"].unique().to_list() == [datetime.fromisoformat(time)]


def test_undated_events_keep_the_time_at_which_they_were_first_seen(home, logs):
    turns = [{"session_id": "s1", "role": "user", "text": "continue"}] * 2
    write_log(logs / "a.jsonl", turns)
    first = take(home, logs)
    assert first["is_undated"].to_list() == [True, True]
    assert abs(first["timestamp"][0] - datetime.now(UTC)).total_seconds() < 600
    write_log(logs / "a.jsonl", turns * 2)
    assert take(home, logs).head(2).equals(first)


def test_copied_history_stays_with_the_parent_in_any_order_of_arrival(tmp_path):
    parent, child, grandchild = (str(uuid.UUID(int=n << 100)) for n in (9, 5, 1))
    history = [(1, "2026-03-01T09:00"), (2, "2026-03-01T09:01")]
    resumed = [*history, (3, "2026-03-04T09:00")]
    files = [
        write_log(tmp_path / "parent.jsonl", claude_rows(parent, *history)),
        write_log(tmp_path / "child.jsonl", claude_rows(child, *resumed)),
        write_log(
            tmp_path / "last.jsonl", claude_rows(grandchild, resumed[-1], (4, "2026-03-09T09:00"))
        ),
    ]
    at_once = take(tmp_path / "at-once", *files)
    assert sessions_of(at_once) == {parent: 2, child: 1, grandchild: 1}
    for number, order in enumerate(itertools.permutations(files)):
        for path in order:
            events = take(tmp_path / f"home-{number}", path)
        assert events.equals(at_once)


def test_small_chunks_and_part_files_give_the_same_events(tmp_path, logs, monkeypatch):
    for name in "abc":
        write_log(logs / f"{name}.jsonl", day_of_sessions("2026-03-01", count=9))
    whole = take(tmp_path / "whole", logs)
    monkeypatch.setattr(index, "_CHUNK_ROWS", 25)
    monkeypatch.setattr(part_files, "_MAX_ROWS", 5)
    assert take(tmp_path / "chunked", logs).equals(whole)
    assert whole.height == 36


def test_aliases_apply_to_stored_history(home, logs):
    write_log(logs / "a.jsonl", session("s1", "2026-03-01T09:00", model="openrouter/acme/m-1:free"))
    assert set(take(home, logs)["model"].drop_nulls()) == {"m-1"}
    (home / "netlift.toml").write_text('[models.flagship]\naliases = ["m-1"]\n')
    events = take(home, logs).filter(pl.col("role") == "assistant")
    assert events.select("model", "model_raw").rows() == [("flagship", "openrouter/acme/m-1:free")]
