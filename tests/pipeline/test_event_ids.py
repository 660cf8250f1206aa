"""Events whose ids differ between exports count once, and events that share an id both count."""

import uuid

import pytest

from netlift import read_logs
from netlift.cli.status_view import intake_lines, warning_lines
from netlift.queries.status import Status
from netlift.warehouse.home import Home
from tests.homes import session, write_log
from tests.pipeline.test_sessions import sessions_of, take

NOON = "2026-03-01T12:00:07"
# Its last two events are the same call, made twice in one second.
SESSION = [*session("s1", NOON), *session("s1", "2026-03-01T12:05:07")[1:2] * 2]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


def with_uuids(events):
    return [event | {"event_id": str(uuid.uuid4())} for event in events]


def with_row_numbers(events, first):
    return [event | {"event_id": row} for row, event in enumerate(events, first)]


def undated(events):
    return [event | {"timestamp": None} for event in events]


def event(text, role="user", timestamp=NOON, **more):
    return {"session_id": "s1", "role": role, "text": text, "timestamp": timestamp, **more}


PLAIN = SESSION[:4]
EXPORTS = {
    "new uuids": (with_uuids(SESSION), with_uuids(SESSION)),
    "new uuids, undated": (with_uuids(undated(SESSION)), with_uuids(undated(SESSION))),
    "new uuids, one event": (with_uuids(SESSION[:1]), with_uuids(SESSION[:1])),
    "other row numbers": (with_row_numbers(SESSION, 1), with_row_numbers(SESSION, 3)),
    "ids added": (PLAIN, with_uuids(PLAIN)),
    "turns numbered": (PLAIN, [each | {"turn_index": n} for n, each in enumerate(PLAIN)]),
    "an outcome added": (PLAIN, [*PLAIN[:3], PLAIN[3] | {"outcome": 1}]),
    "finer times": (PLAIN, session("s1", f"{NOON}.250")),
}


@pytest.mark.parametrize("place", ["logs/monday", "logs/tuesday", "elsewhere/tuesday"])
def test_a_fresh_export_adds_no_event_and_changes_no_id(home, tmp_path, place):
    def export(number):
        named = ((name, exports[number]) for name, exports in EXPORTS.items())
        return [each | {"session_id": name} for name, events in named for each in events]

    first = take(home, write_log(tmp_path / "logs/monday", export(0)).parent)
    assert sessions_of(first) == {name: len(events) for name, (events, _) in EXPORTS.items()}
    folder = write_log(tmp_path / place, export(1)).parent
    both = take(home, folder)
    assert both["event_id"].equals(first["event_id"])
    assert both["outcome"].sum() == 1
    assert sessions_of(read_logs(tmp_path / "logs", folder)) == sessions_of(first)


def test_a_fresh_export_adds_what_is_new_in_it(home, logs):
    whole = [each for hour in ("09", "10") for each in session("s1", f"2026-03-01T{hour}")]
    for window in (whole[:5], whole[3:], whole):
        events = take(home, write_log(logs / "export", with_uuids(window)))
    assert events["text"].to_list() == [each.get("text") for each in whole]


@pytest.mark.parametrize("later_file", ["a", "b"])
def test_a_thing_done_again_is_no_fresh_export(home, logs, later_file):
    calls = [event(None, "tool", tool_name="read"), event(None, "assistant")]
    turns = [event("begin"), *[event("go on"), event("Done.", "assistant")] * 2]
    halves = {
        "in one second": (SESSION[:5], SESSION[5:]),
        "undated": (undated(turns[:3]), undated(turns[3:])),
        "with one time for all": (turns[:3], turns[3:]),
        "without text": (undated(calls), undated(calls)),
    }
    first, second = (
        with_uuids([each | {"session_id": name} for name in halves for each in halves[name][half]])
        for half in (0, 1)
    )
    take(home, write_log(logs / "a", first).parent)
    write_log(logs / later_file, first + second if later_file == "a" else second)
    expected = {name: len(one + other) for name, (one, other) in halves.items()}
    assert sessions_of(take(home)) == sessions_of(read_logs(logs)) == expected


@pytest.mark.parametrize("shared", ["7", str(uuid.UUID(int=7))])
def test_different_events_with_one_id_are_all_kept_and_counted(home, logs, shared):
    events = [event("ok"), event("ok, and more"), event("Done.", "assistant")]
    events = [each | {"event_id": shared} for each in events]
    later = event("thanks", timestamp="2026-03-01T12:01:07", event_id=shared)
    first = take(home, write_log(logs / "b", events).parent)
    write_log(logs / "a", [later, *events])
    stored = take(home)
    assert stored["text"].to_list() == ["ok", "ok, and more", "Done.", "thanks"]
    assert stored["event_id"].head(3).equals(first["event_id"])
    assert [name.partition(shared)[2] for name in stored["event_id"]] == ["", "~2", "~3", "~4"]
    [warning] = warning_lines(Status(Home.open(home)))
    assert "3 events with the event_id of a different event" in warning
    with pytest.warns(UserWarning, match="kept 3 events with the event_id of a different"):
        assert read_logs(logs)["event_id"].n_unique() == 4


def test_an_unfinished_copy_is_no_other_event(logs):
    reply = [event(text, "assistant", event_id="r") for text in (None, "Do", "Done.", "Don")]
    call = event(None, "tool", event_id="c", tool_name="shell")
    log = write_log(logs / "a", [*reply, call | {"tool_input": "ls"}, call | {"exit_code": 2}])
    assert read_logs(log).select("text", "exit_code").rows() == [("Done.", None), (None, 2)]


def test_an_edited_event_counts_once_and_is_reported(home, logs):
    for name, text in (("a", "fix teh tests"), ("b", "fix all the tests")):
        events = take(home, write_log(logs / name, [event(text, event_id="1")]).parent)
    assert events["text"].to_list() == ["fix all the tests"]
    lines = intake_lines(Status(Home.open(home)))
    assert "Dropped   1 duplicate (other wordings of 1 event among them)" in lines
    with pytest.warns(UserWarning, match="kept 1 event in one wording"):
        assert read_logs(logs).height == 1
