import json

import pytest

from tests.logs.formats.builders import (
    ANSWER,
    ASK,
    dialogue,
    fenced,
    mini,
    requests,
    response,
    result,
    runs,
    said,
    user,
)
from tests.logs.samples import parse

USE = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "make"}}
FAILED = {"type": "tool_result", "tool_use_id": "c", "content": "Exit code 2\nno", "is_error": True}
STYLES = {
    "openai": [runs("make"), result('{"output": "no", "exit_code": 2}')],
    "anthropic": [said([{"type": "thinking", "thinking": "hm"}, USE]), user([FAILED])],
    "responses": [
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "c", "name": "shell", "arguments": '{"cmd":"make"}'},
        {"type": "function_call_output", "call_id": "c", "output": "Exit code: 2\nOutput:\nno"},
    ],
    "written": [
        said("<function=execute_bash>\n<parameter=command>make</parameter>\n</function>"),
        user("EXECUTION RESULT of [execute_bash]:\nno\n[The command completed with exit code 2.]"),
    ],
    "gemini": [
        {"role": "model", "parts": [{"functionCall": {"name": "bash", "args": {"cmd": "make"}}}]},
        {"role": "user", "parts": [{"functionResponse": {"response": {"exit_code": 2}}}]},
    ],
}


@pytest.mark.parametrize("style", STYLES)
def test_a_call_and_its_result_are_one_row(save, style):
    log = parse(save([{"model": "atlas", "messages": [user(ASK), *STYLES[style], said(ANSWER)]}]))
    assert log.rows("role", "model_raw", "tool_input", "exit_code") == [
        ("user", None, None, None),
        ("tool", "atlas", "make", 2),
        ("assistant", "atlas", None, None),
    ]


@pytest.mark.parametrize(
    ("output", "code", "status"),
    [
        ("all fine", None, "ok"),
        ("Exit code: 3 is what the manual says\nmore", None, "ok"),
        ("x\n\n(Command exited with code 1)", 1, "error"),
        ("x\n[The command completed with exit code 0.]\n[Current working directory: /]", 0, "ok"),
        ("x\n[The command has no new output after 30 seconds.]", None, "pending"),
        ("Command timed out after 5 seconds", None, "timeout"),
        ("The user doesn't want to proceed with this tool use.", None, "not_run"),
    ],
)
def test_only_the_harness_states_an_exit_code(save, output, code, status):
    events = parse(save([{"messages": [user(ASK), runs("make"), result(output)]}])).events
    assert events.filter(role="tool").select("exit_code", "tool_status").rows() == [(code, status)]


@pytest.mark.parametrize(
    "usage",
    [
        {
            "prompt_tokens": 100,
            "completion_tokens": 7,
            "prompt_tokens_details": {"cached_tokens": 30},
        },
        {"input_tokens": 100, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 30}},
        {"input_tokens": 70, "output_tokens": 7, "cache_read_input_tokens": 30},
    ],
)
def test_input_tokens_include_the_cache(save, usage):
    record = {"request": {"messages": [user(ASK)]}, "response": said(ANSWER, usage=usage)}
    tokens = parse(save([record])).rows("input_tokens", "cached_tokens", "output_tokens")
    assert tokens[-1] == (100, 30, 7)


@pytest.mark.parametrize(
    "layout",
    [
        lambda chats: [{"messages": chat} for chat in chats],
        lambda chats: "\n".join(map(json.dumps, chats)),
        lambda chats: json.dumps(chats, indent=1),
        lambda chats: [it | {"chat_id": n + 1} for n, chat in enumerate(chats) for it in chat],
    ],
)
def test_each_layout_keeps_conversations_apart(save, layout):
    chats = [[user(ASK), said(ANSWER), user(words), said("Sure.")] for words in ("more", "less")]
    events = parse(save(layout(chats))).events
    assert events["session_id"].value_counts()["count"].to_list() == [4, 4]


def test_ratings_results_and_tasks_are_kept(save):
    messages = [user(ASK), said("No idea.", feedback="thumbs_down"), user("Look."), said(ANSWER)]
    log = parse(save([{"messages": messages, "instance_id": "i7", "resolved": True, "rating": 1}]))
    assert log.column("feedback") == [None, None, "down", None, None, None]
    assert log.rows("outcome", "task_id")[-1] == (1.0, "i7")


@pytest.mark.parametrize("order", [1, -1])
def test_a_request_log_tells_its_history_once(save, order):
    log = parse(save(requests(dialogue())[::order] * 2))
    assert log.events["session_id"].n_unique() == 1
    assert log.events.filter(role="user")["text"].to_list() == [ASK, "continue", "continue"]
    assert log.events["input_tokens"].sum() == 400


def test_users_who_open_alike_stay_apart(save):
    chats = [
        [user("hi"), said("Hello!"), user(ask), said("Sure.")] for ask in ("zip it", "sort it")
    ]
    log = parse(save(requests(chats[0]) + requests(chats[1], start=1)))
    prompts = log.events.filter(role="user").group_by("session_id").agg("text")["text"]
    assert sorted(prompts.to_list()) == [["hi", "sort it"], ["hi", "zip it"]]


def test_a_prompt_typed_twice_counts_twice_without_history(save):
    turns = [requests([user("continue"), said("Done.")], n, session_id="s")[0] for n in (0, 60)]
    assert parse(save(turns)).column("role") == ["system", *["user", "assistant"] * 2]


def test_mini_swe_agent_runs_one_fenced_block(save):
    served = fenced("make") | {"extra": {"response": response(said(""), "atlas-2")}}
    two_blocks = said(fenced("a")["content"] + fenced("b")["content"])
    messages = [served, user("<returncode>2</returncode>\n<output>\nno</output>"), two_blocks]
    log = parse(save([mini(*messages, user("One action, please."), instance_id="i7")]))
    assert log.column("role") == ["system", "assistant", "tool", "assistant", "system"]
    assert log.rows("model_raw", "exit_code", "stdout", "task_id")[2] == ("atlas-2", 2, "no", "i7")


def test_mini_swe_agent_tells_timeouts_and_rejections_from_failures(save):
    late = result("<exception>timed out</exception>") | {"extra": {"returncode": -1}}
    refusal = (
        "Commands not executed. The user rejected your commands with the following message: no"
    )
    events = parse(save([mini(runs("sleep 99"), late, fenced("rm -r ."), user(refusal))])).events
    calls = events.filter(role="tool").select("tool_status", "exit_code")
    assert calls.rows() == [("timeout", None), ("not_run", None)]
    assert events.select("feedback", "text").row(-1) == ("reject", "no")


def test_conversations_that_say_the_same_stay_apart(save):
    log = parse(save(requests(dialogue("call_1")) + requests(dialogue("call_1"), start=500)))
    assert log.events.filter(role="user")["session_id"].unique_counts().to_list() == [3, 3]


def test_a_regenerated_reply_stays_in_its_conversation(save):
    chats = [
        [user(ASK), said(ANSWER), user("Shorter."), said(text)] for text in ("A lock.", "Lock.")
    ]
    log = parse(save([*requests(chats[0]), requests(chats[1], start=100)[1]]))
    assert log.events["session_id"].n_unique() == 1
    assert log.column("text")[3:] == ["Shorter.", "A lock.", "Lock."]
