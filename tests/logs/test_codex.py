import json

import pytest

from netlift import read_logs
from tests.logs.samples import Codex, at, parse

RUNNING = "Chunk ID: a1\nWall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\n"
SUBAGENT = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}


def exited(code, output=""):
    return (
        f"Chunk ID: b2\nWall time: 0.5 seconds\nProcess exited with code {code}\nOutput:\n{output}"
    )


def test_each_message_counts_once_and_injected_text_is_system(save):
    log = Codex().message("user", "<environment_context>x</environment_context>")
    log.user("# Open tabs\n## My request for Codex:\nfix it\n").assistant("Fixed.")
    assert parse(save(log.rows)).rows("role", "text", "model_raw")[1:] == [
        ("user", "fix it", None),
        ("assistant", "Fixed.", "gpt-x"),
    ]
    assert parse(save(log.rows)).column("role")[0] == "system"


@pytest.mark.parametrize(
    ("output", "ending"),
    [
        (json.dumps({"output": "no", "metadata": {"exit_code": 2}}), ("error", 2)),
        ("failed in sandbox X with execution error: denied, exit code: 1, stdout: ", ("error", 1)),
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 9", ("ok", 0)),
        ("Exit code: 124\nOutput:\ncommand timed out after 5 ms", ("timeout", 124)),
        (RUNNING + exited(1), ("pending", None)),
        ("Command: echo '\nProcess exited with code 5\n'\n" + exited(0), ("ok", 0)),
        ([{"type": "input_text", "text": exited(3)}], ("error", 3)),
        ("aborted by user after 2s", ("interrupted", None)),
        ("exec command rejected by user", ("not_run", None)),
    ],
)
def test_how_a_command_ended(save, output, ending):
    log = Codex().call("shell", command=["bash", "-lc", "make all"]).output(output)
    calls = parse(save(log.rows)).events.filter(role="tool")
    assert calls.select("tool_input", "tool_status", "exit_code").rows() == [("make all", *ending)]


def test_polled_exit_is_credited_to_the_first_call(save):
    log = Codex().call("exec_command", cmd="make").output(RUNNING + "one ")
    log.call("write_stdin", session_id=7).output(exited(2, "two"))
    assert parse(save(log.rows)).rows("is_shell", "exit_code", "stdout") == [
        (True, 2, "one two"),
        (False, None, "two"),
    ]


def test_tokens_count_once_though_totals_repeat_and_restart(save):
    log = Codex().user("go").assistant("a").tokens(10, 10).tokens(10, 10)
    log.assistant("b").tokens(20, 30).user("again").tokens(5, 5).assistant("c")
    replies = parse(save(log.rows)).events.filter(role="assistant")
    assert replies.select("text", "input_tokens").rows() == [("a", 10), ("b", 20), ("c", 5)]


def test_interrupt_counts_once(save):
    log = Codex().user("go").assistant("On it").message("user", "<turn_aborted>x</turn_aborted>")
    log.event("turn_aborted", reason="interrupted")
    assert parse(save(log.rows)).events["feedback"].drop_nulls().to_list() == ["interrupt"]


def test_paginated_history(save):
    log = Codex().message("user", "build it").row("turn_context", model="gpt-x")
    log.event("item_completed", item={"type": "UserMessage", "content": [{"text": "build it"}]})
    log.call("exec_command", cmd="make").output(RUNNING)
    log.event(
        "item_completed", item={"type": "CommandExecution", "id": log.call_id, "exit_code": 2}
    )
    scripted = {"type": "CommandExecution", "id": "exec-1", "command": ["ls"], "exit_code": 0}
    log.call("exec").event("item_completed", item=scripted)
    assert parse(save(log.rows)).rows("role", "is_shell", "exit_code") == [
        ("user", False, None),
        ("tool", True, 2),
        ("tool", False, None),
        ("tool", True, 0),
    ]


def test_legacy_layout_takes_the_time_of_its_header(save):
    log = Codex().message("user", "list").call("shell", command=["ls", "a b"]).output(exited(0))
    header = {"id": "old", "timestamp": at(0), "instructions": None}
    rows = [header, {"record_type": "state"}, *(row["payload"] for row in log.rows[1:])]
    parsed = parse(save(rows))
    assert parsed.rows("session_id", "role", "tool_input", "exit_code") == [
        ("old", "user", None, None),
        ("old", "tool", "ls 'a b'", 0),
    ]
    assert (parsed.events["timestamp"].null_count(), parsed.rejects) == (0, [])


@pytest.mark.parametrize("boundary", ["notice", "pause", "ordinal"])
def test_forked_subagent_repeats_its_parents_ids(save, boundary):
    parent = Codex().user("continue").assistant("a").user("continue").call("spawn_agent")
    start = (
        {"subagent_history_start_ordinal": len(parent.rows) + 1} if boundary == "ordinal" else {}
    )
    fork = Codex("child", 90_000, forked_from_id="parent", source=SUBAGENT, **start)
    fork.copy_history(parent)
    if boundary == "notice":
        fork.call_id = parent.call_id
        fork.output("You are the newly spawned agent.")
    events = parse(save(fork.user("continue").assistant("a").rows)).events
    originals = parse(save(parent.rows)).column("event_id")
    assert events.filter("is_replayed")["event_id"].to_list() == originals
    assert events["event_id"].is_unique().all()
    own = events.filter(is_replayed=False).select("session_id", "agent_id", "role")
    assert own.rows() == [("parent", "child", "system"), ("parent", "child", "assistant")]


def record(log, tokens):
    used = {"input_tokens": tokens, "output_tokens": 1}
    return log.row("token_usage_record", response_id=f"resp_{tokens}", usage=used)


def spent(save, log):
    return [row for row in parse(save(log.rows)).rows("role", "input_tokens") if row[1]]


def test_a_usage_record_counts_only_where_no_token_count_repeats_it(save):
    log = record(Codex().user("go").assistant("One."), 10).tokens(10, 10)
    record(log, 900).row("compacted", message="").tokens(0, 10)
    record(log.user("more").assistant("Two.").tokens(20, 30), 20)
    record(log.user("more").call("exec_command", cmd="ls"), 40).event("turn_aborted")
    assert spent(save, log) == [("assistant", 10), ("system", 900), ("assistant", 20), ("tool", 40)]


def test_a_file_that_ends_at_a_usage_record_keeps_its_tokens_when_it_grows(save):
    log = record(Codex().user("go").call("exec_command", cmd="ls"), 10)
    early = parse(save(log.rows)).rows("event_id", "input_tokens")
    assert parse(save(log.output("").tokens(10, 10).rows)).rows("event_id", "input_tokens") == early
    assert early[-1][1] == 10


def test_a_compactions_summary_is_no_reply(save):
    log = Codex().user("go").message("assistant", "So far: a.").tokens(9, 9)
    assert spent(save, log.row("compacted", message="Another model.\nSo far: a.")) == [
        ("system", 9)
    ]


def test_imported_turns_are_left_to_the_agent_that_did_them(save):
    log = Codex().event("task_started", turn_id="external-import-turn-1")
    log.event("user_message", message="old").assistant("Old.").tokens(99, 99)
    log.event("task_started", turn_id="own").user("new").assistant("New.")
    events = read_logs(save(log.rows))
    assert events.select("text", "input_tokens").rows() == [("new", None), ("New.", None)]


@pytest.mark.parametrize(
    ("meta", "session"),
    [
        ({"session_id": "thread"}, "thread"),
        ({"session_id": "page", "forked_from_id": "thread"}, "page"),
    ],
)
def test_a_page_continues_its_thread_and_a_fork_does_not(save, meta, session):
    log = Codex("page", history_base={"end_byte_offset": 9}, **meta).tokens(500, 500)
    log.user("again").assistant("Done.").tokens(7, 507)
    rows = parse(save(log.rows)).rows("session_id", "input_tokens")
    assert rows == [(session, None), (session, 7)]


def test_a_model_chosen_in_the_thread_settings_serves_from_the_next_turn(save):
    log = Codex().event("thread_settings_applied", thread_settings={"model": "a"})
    log.event("task_started", turn_id="1").assistant("One.")
    log.event("thread_settings_applied", thread_settings={"model": "b"}).assistant("Two.")
    log.event("task_started", turn_id="2").assistant("Three.")
    assert parse(save(log.rows)).column("model_raw") == ["a", "a", "b"]


def test_unknown_rows_are_counted_by_envelope_and_type(save):
    log = Codex().row("world_state").row("dream").event("agent_message").event("spoken_prompt")
    log.row("response_item", type="reasoning").row("response_item", type="program_call")
    expected = {"dream": 1, "event_msg/spoken_prompt": 1, "response_item/program_call": 1}
    assert parse(save(log.rows)).unknown == expected
