"""History that several files repeat is kept once; unrelated conversations stay apart."""

import pytest

import netlift
from tests.logs.formats import builders as logs
from tests.logs.formats.builders import ANSWER, ASK, atif, atif_call, dialogue, requests, said, user
from tests.logs.samples import at


@pytest.fixture
def read_apart(save, tmp_path):
    def read(files):
        for number, records in enumerate(files):
            save(records if isinstance(records, list) else [records], f"{number}.json")
        return netlift.read_logs(tmp_path).sort("timestamp", maintain_order=True)

    return read


SPREAD = {
    "requests": requests(dialogue()),
    "requests with short call ids": requests(dialogue("call_1")),
    "spans": [logs.otlp(span) for span in logs.dialogue_spans("s1")],
    "spans with short call ids": [logs.otlp(span) for span in logs.dialogue_spans("s1", "call_1")],
    "spans with no session id": [logs.otlp(span) for span in logs.dialogue_spans()],
    "generations": [
        logs.langfuse(logs.generation(n, history, reply, f"t{n}"), trace=f"t{n}", sessionId="s1")
        for n, history, reply in logs.api_calls(dialogue())
    ],
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("kind", SPREAD)
def test_a_file_a_call_gives_one_conversation(read_apart, kind, order):
    events = read_apart(SPREAD[kind][::order])
    assert events["session_id"].n_unique() == 1
    assert events.filter(role="user")["text"].to_list() == [ASK, "continue", "continue"]
    replies = events.filter(role="assistant").select("model_raw", "input_tokens")
    assert replies.rows() == [("atlas", 100)] * 4
    assert events.filter(role="tool").select("tool_input", "exit_code").rows() == [
        ("make export", 2)
    ]


def test_a_sliding_window_repeats_nothing(read_apart):
    messages = [it for n in range(5) for it in (user(f"step {n}"), said(f"did {n}"))]
    records = requests(messages, session_id="s1")
    events = read_apart([it | {"messages": it["messages"][-3:]} for it in records])
    assert events.filter(role="user").height == events.filter(role="assistant").height == 5


@pytest.mark.parametrize("log", [lambda chat: {"messages": chat}, lambda chat: requests(chat)[-1]])
def test_a_generic_opening_joins_no_conversations(read_apart, log):
    chats = [[user("hi"), said(ANSWER), user(ask), said("Sure.")] for ask in ("zip it", "sort it")]
    assert read_apart(map(log, chats))["session_id"].n_unique() == 2


def test_an_atif_continuation_joins_its_run_and_others_do_not(read_apart):
    task, step = {"source": "user", "message": ASK}, atif_call("ls", "a")
    copied = [it | {"is_copied_context": True} for it in (task, step)]
    first = atif(task, step, continued_trajectory_ref="next.json")
    other = atif(task, atif_call("pwd", "/"))
    events = read_apart([first, atif(*copied, step), other])
    sessions = events.group_by("session_id").agg("role")["role"]
    assert sorted(map(sorted, sessions.to_list())) == [["tool", "tool", "user"], ["tool", "user"]]


def test_a_pi_fork_leaves_history_with_its_parent(read_apart):
    header, *rows = logs.pi_session()
    forked = header | {"id": "fork", "timestamp": at(60), "parentSession": "p.jsonl"}
    events = read_apart([[forked, *rows, logs.pi_row(61, "user", "other way")], [header, *rows]])
    assert events["session_id"].to_list() == ["parent"] * 3 + ["fork"]


def test_an_opencode_fork_leaves_history_with_its_parent(read_apart):
    state = {"status": "completed", "output": "ok"}
    events = read_apart([logs.opencode(state, "ses_a", created=60), logs.opencode(state, "ses_b")])
    assert events["session_id"].to_list() == ["ses_b", "ses_b"]
