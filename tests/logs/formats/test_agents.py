import json

import pytest

import netlift
from tests.logs.formats import builders as logs
from tests.logs.formats.builders import ASK, atif, atif_call, classic, classic_run
from tests.logs.samples import parse

TASK = {"source": "user", "message": ASK}
TOKENS = ("input_tokens", "cached_tokens", "output_tokens")


def calls(log, *columns):
    return log.events.filter(role="tool").select(columns).rows()


def test_atif_gives_subagents_their_own_agent_id(save):
    inner = atif(
        {"source": "user", "message": "Search."}, atif_call("ls", "a"), trajectory_id="sub"
    )
    step = atif_call("make", "<returncode>2</returncode>", "bash_command")
    path = save([atif(TASK, step, subagent_trajectories=[inner], extra={"reward": 0})])
    assert netlift.read_logs(path).select("role", "agent_id", "exit_code", "outcome").rows() == [
        ("user", None, None, None),
        ("tool", None, 2, None),
        ("system", "sub", None, None),
        ("tool", "sub", None, None),
        ("system", None, None, 0.0),
    ]
    assert calls(parse(path), *TOKENS)[0] == (50, 20, 5)


def test_atif_terminus_commands_share_one_screen(save):
    reply = json.dumps({"commands": [{"keystrokes": "cd a\n"}, {"keystrokes": "ls\n"}]})
    step = {"source": "agent", "message": reply, "observation": {"results": [{"content": "b"}]}}
    found = calls(parse(save([atif(TASK, step)])), "tool_input", "exit_code", "stdout")
    assert found == [("cd a\n", None, None), ("ls\n", None, "b")]


@pytest.mark.parametrize(
    ("output", "status", "ending"),
    [
        ("Output: no\nExit Code: 2\nProcess Group PGID: 9", "success", ("error", 2)),
        (
            "<untrusted_context>\nOutput: no\nExit Code: 2\n</untrusted_context>",
            "success",
            ("error", 2),
        ),
        ("Output: Exit Code: 2\nfine\nProcess Group PGID: 9", "success", ("ok", 0)),
        ("Output: no\nSignal: 9", "success", ("ok", None)),
        ("Command is running in background. PID: 9.", "success", ("pending", None)),
        ("[Operation Cancelled]", "cancelled", ("interrupted", None)),
    ],
)
def test_gemini_reads_the_exit_from_the_report(save, output, status, ending):
    document = logs.GEMINI_HEADER | {"messages": [logs.gemini_call(output, status)]}
    assert calls(parse(save([document])), "tool_status", "exit_code") == [ending]


def test_gemini_lines_replace_their_earlier_selves(save):
    injected = {"id": "m3", "type": "user", "content": "System: Please continue."}
    drafts = [logs.gemini_call("", "executing"), {"$set": {}}, logs.gemini_call("Output: ok")]
    log = parse(
        save([logs.GEMINI_HEADER, logs.GEMINI_PROMPT, *drafts, injected, {"$rewindTo": "m2"}])
    )
    assert log.column("role") == ["user", "tool", "system"]
    assert calls(log, "exit_code", *TOKENS) == [(0, 50, 20, 8)]


def test_pi_counts_neither_the_persons_commands_nor_empty_replies(save):
    log = parse(save(logs.pi_session()))
    assert log.rows("role", "feedback") == [
        ("user", None),
        ("tool", None),
        ("feedback", "interrupt"),
    ]
    assert calls(log, "exit_code", *TOKENS) == [(2, 28, 20, 7)]


def test_opencode_completed_does_not_mean_zero(save):
    log = parse(save(logs.every_format()["opencode"]))
    assert log.rows("role", "text") == [("user", ASK), ("tool", None)]
    assert calls(log, "tool_status", "exit_code", *TOKENS) == [("error", 2, 28, 20, 9)]


def test_opencode_rejection_carries_the_persons_words(save):
    error = "The user rejected permission to use this tool with the following feedback: use just"
    log = parse(save([logs.opencode({"status": "error", "error": error})]))
    assert log.rows("tool_status", "feedback", "text")[1:] == [
        ("not_run", None, None),
        (None, "reject", "use just"),
    ]


def test_opencode_subagent_belongs_to_its_parent(save):
    log = parse(save([logs.opencode({"status": "running"}, parentID="ses_main")]))
    assert log.rows("session_id", "agent_id", "role") == [
        ("ses_main", "ses_one", "system"),
        ("ses_main", "ses_one", "tool"),
    ]


def test_openhands_credits_a_polled_exit_to_its_command(save):
    events = [*classic_run(1, "make", -1), *classic_run(3, "", 2), *classic_run(5, "serve", -1)]
    assert calls(parse(save(json.dumps(events))), "is_shell", "tool_status", "exit_code") == [
        (True, "error", 2),
        (False, "ok", None),
        (True, "pending", None),
    ]


def test_openhands_evaluation_names_task_and_result(save):
    log = parse(save([{"instance_id": "i7", "history": classic(), "report": {"resolved": False}}]))
    assert log.rows("role", "model_raw", "input_tokens", "task_id", "outcome") == [
        ("system", None, None, "i7", None),
        ("tool", "atlas", 100, "i7", None),
        ("assistant", "atlas", None, "i7", None),
        ("system", None, None, "i7", 0.0),
    ]


def test_openhands_early_events_need_no_metadata(save):
    action = logs.classic_event(1, "agent", action="run", args={"command": "make"})
    seen = logs.classic_event(2, "agent", observation="run", cause=1, extras={"exit_code": 2})
    log = parse(save([{"history": [[action, seen]]}]))
    assert log.rows("tool_input", "exit_code") == [("make", 2)]


def test_openhands_event_store_is_one_session(save, tmp_path):
    for event in classic():
        save([event], f"sessions/abc/events/{event['id']}.json")
    events = netlift.read_logs(tmp_path).sort("timestamp")
    assert events.select("session_id", "role", "exit_code", "input_tokens").rows() == [
        ("abc", "user", None, None),
        ("abc", "tool", 2, 100),
        ("abc", "assistant", None, None),
    ]


def test_openhands_sdk_parallel_calls_share_their_tokens(save, tmp_path):
    state, *events = logs.sdk()
    save([state], "base_state.json")
    for number, event in enumerate(events):
        save([event], f"events/event-{number:05}-x.json")
    log = parse(tmp_path)
    assert calls(log, "model_raw", "tool_status", "exit_code", "input_tokens") == [
        ("atlas", "error", 127, 50),
        ("atlas", "not_run", None, None),
    ]
    assert log.rows("feedback", "text")[-1] == ("reject", "no b")
    assert parse(save(json.dumps(events), "export/all.json")).column("role") == log.column("role")


@pytest.mark.parametrize("is_in_path", [True, False])
def test_swe_agent_tells_its_editor_from_the_shell(save, is_in_path):
    config = {"agent": {"model": {"name": "atlas"}}, "problem_statement": {"id": "a__b-7"}}
    if is_in_path:
        path = save([logs.swe_agent()], "atlas__lite__default__t-0.00__p-0.95/a__b-7.traj")
    else:
        path = save([logs.swe_agent(replay_config=json.dumps(config))])
    log = parse(path)
    assert calls(log, "tool_name", "exit_code", "model_raw", "task_id") == [
        ("open", None, "atlas", "a__b-7"),
        ("bash", None, "atlas", "a__b-7"),
    ]
    assert log.events.filter(role="system")["text"].to_list() == [ASK]
    assert log.events["input_tokens"].sum() == 900
