from itertools import permutations

import pytest

from netlift import read_logs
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
