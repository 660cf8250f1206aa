"""Work that Claude Code logs twice, in passing, or only within a call's usage."""

import uuid

import pytest

from netlift import read_logs
from tests.logs.samples import Claude, at, parse

SESSION = "3f0c9a52-1111-4111-8111-a1b2c3d4e5f6"


def usage(prompt, output, **more):
    return {"input_tokens": prompt, "output_tokens": output, **more}


def delegation():
    """A parent that echoes its subagent's call and reports its answer; and the subagent's file."""
    own = {"agentId": "a1", "isSidechain": True}
    child = Claude(SESSION, start=100).user("find the tax code", **own)
    child.assistant("Looking.", "msg_a", usage(500, 1), "small", **own)
    child.call("cat tax.py", message_id="msg_a", usage=usage(500, 9), model="small", **own)
    child.result("Exit code 1\nno such file", is_error=True, **own)
    parent = Claude(SESSION).user("where is tax?").call("find", "Task", usage=usage(10, 1))
    for row in child.rows[2:]:
        echo = {key: row[key] for key in ("type", "uuid", "timestamp", "message")}
        parent.row("progress", data={"type": "agent_progress", "agentId": "a1", "message": echo})
    child.assistant("Nowhere.", "msg_b", usage(700, 30), "small", **own)
    parent.result("Nowhere.", toolUseResult={"agentId": "a1", "usage": usage(700, 30)})
    return parent.rows, child.rows


@pytest.mark.parametrize("has_own_file", [False, True])
def test_a_subagent_counts_once_with_or_without_its_own_file(save, has_own_file):
    parent, child = delegation()
    folder = save(parent, "logs/parent").parent
    if has_own_file:
        save(child, "logs/agent")
    work = read_logs(folder).filter(agent_id="a1")
    assert (work["input_tokens"].sum(), work["output_tokens"].sum()) == (1200, 39)
    assert work.filter("is_shell").select("tool_input", "exit_code").rows() == [("cat tax.py", 1)]
    assert set(work["model"].drop_nulls()) == {"small"}


def sdk_fork(parent, start):
    fork = Claude(str(uuid.uuid5(uuid.NAMESPACE_OID, parent.session)), start)
    for row in parent.rows:
        origin = {"sessionId": parent.session, "messageUuid": row["uuid"]}
        new_id = str(uuid.uuid5(uuid.NAMESPACE_OID, row["uuid"]))
        fork.rows.append(row | {"uuid": new_id, "sessionId": fork.session, "forkedFrom": origin})
    fork.rows[-1]["timestamp"] = at(start)
    return fork


@pytest.mark.parametrize("files", [(0, 1, 2), (1, 2), (2,)])
def test_forks_of_forks_with_new_ids_count_each_turn_once(save, files):
    logs = [Claude(SESSION).user("one").assistant("Done.", usage=usage(5, 1))]
    for number, prompt in enumerate(["two", "three"], 1):
        fork = sdk_fork(logs[-1], 100 * number)
        logs.append(fork.user(prompt).assistant("Done.", usage=usage(5, 1)))
    paths = [save(logs[number].rows, f"logs/{number}") for number in files]
    events = read_logs(paths[0].parent)
    assert events["text"].to_list() == ["one", "Done.", "two", "Done.", "three", "Done."]
    assert events["input_tokens"].sum() == 15
    assert events["session_id"][-1] == logs[2].session


def test_a_prompt_queued_before_a_forks_history_counts_once(save):
    history = Claude(SESSION).user("one").assistant("Done.").rows
    fork = Claude(SESSION, start=100).queue("enqueue", "two").queue("dequeue")
    fork.rows += history
    fork.user("two").assistant("Done.")
    fork.rows[-1]["message"]["stop_reason"] = "end_turn"
    assert read_logs(save(fork.rows)).filter(role="user")["text"].to_list() == ["one", "two"]


STEPS = {
    "advice": (
        [
            usage(100, 10, type="message"),
            usage(5000, 900, type="advisor_message", model="wise"),
            usage(200, 30, type="message"),
        ],
        [("claude-x", None, 300, 40), ("wise", "advisor", 5000, 900)],
    ),
    "compaction": (
        [usage(100, 700, type="compaction"), usage(20, 5, type="message")],
        [("claude-x", None, 20, 5), ("claude-x", None, 100, 700)],
    ),
    "fallback": (
        [
            usage(100, 2, type="message", model="shy"),
            usage(100, 40, type="fallback_message", model="claude-x"),
        ],
        [("claude-x", None, 100, 40), ("shy", "declined", 100, 2)],
    ),
}


@pytest.mark.parametrize(("steps", "expected"), STEPS.values(), ids=STEPS)
def test_each_step_of_a_call_is_paid_by_its_own_model(save, steps, expected):
    log = Claude().user("go").assistant("First,", "msg_1", usage(100, 1))
    log.assistant("then.", "msg_1", usage(*expected[0][2:], iterations=steps))
    rows = parse(save(log.rows)).rows("model_raw", "agent_id", "input_tokens", "output_tokens")
    assert rows[1:] == expected


def test_one_hour_cache_writes_are_told_apart(save):
    writes = {"ephemeral_5m_input_tokens": 30, "ephemeral_1h_input_tokens": 70}
    used = usage(0, 1, cache_creation_input_tokens=100, cache_creation=writes)
    log = parse(save(Claude().assistant("Done.", usage=used).rows))
    assert log.rows("cache_write_tokens", "cache_write_1h_tokens") == [(100, 70)]


def test_an_unknown_block_is_counted(save):
    log = Claude().assistant({"type": "tool_invocation", "name": "Bash"})
    assert parse(save(log.rows)).unknown == {"assistant/tool_invocation": 1}
