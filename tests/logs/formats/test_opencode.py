"""OpenCode 2's messages, and the store of either version."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from netlift import InputError, read_logs
from netlift.logs.files import list_files
from netlift.logs.opencode_store import stored_sessions
from tests.logs.formats.builders import opencode
from tests.logs.samples import START, parse

DONE = {"status": "completed", "output": "ok", "metadata": {"exit": 0}}
TOKENS = {"input": 5, "output": 7, "reasoning": 2, "cache": {"read": 20, "write": 3}}
SCHEMA = """
pragma journal_mode = wal;
create table session (id, parent_id, directory, time_created);
create table message (id, session_id, time_created, data);
create table part (id, message_id, session_id, data);
create table session_v2 (id, parent_id, directory, time_created);
create table session_message (id, session_id, type, seq, time_created, data);
create table session_part (message_id, session_id, ordinal, data);
"""


def typed(kind, second, **fields):
    return {"type": kind, "time": {"created": int((START.timestamp() + second) * 1000)}, **fields}


def reply(second, *content, **fields):
    model = {"id": "atlas"}
    return typed("assistant", second, model=model, content=content, tokens=TOKENS, **fields)


def shell(**state):
    return {"type": "tool", "name": "shell", "state": {"input": {"command": "make"}, **state}}


def failed(kind, message):
    return shell(status="error", error={"type": kind, "message": message})


def export(*messages, name="ses_one", created=0, **info):
    return {"info": {"id": name, "time": typed("", created)["time"], **info}, "messages": messages}


def insert(store, session):
    info = session["info"]
    is_first = "parts" in session["messages"][0]
    row = (info["id"], info.get("parentID"), info.get("directory"), info["time"]["created"])
    store.execute(f"insert into {'session' if is_first else 'session_v2'} values (?,?,?,?)", row)
    # In reverse, since nothing may depend on the order in which rows are stored.
    for number, message in reversed(list(enumerate(session["messages"]))):
        key, about = f"{info['id']}{number}", message.get("info", message)
        time, data = about["time"]["created"], json.dumps(about)
        if not is_first:
            row = (key, info["id"], about["type"], number, time, data)
            store.execute("insert into session_message values (?,?,?,?,?,?)", row)
            continue
        store.execute("insert into message values (?,?,?,?)", (key, info["id"], time, data))
        for order, part in enumerate(message["parts"]):
            row = (f"{key}{order}", key, info["id"], json.dumps(part))
            store.execute("insert into part values (?,?,?,?)", row)
    store.commit()


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data #1?").mkdir()
    return tmp_path / "data #1?" / "opencode.db"


@pytest.fixture
def store(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SCHEMA)
        yield connection


@pytest.mark.parametrize(
    ("call", "ending", "reaction"),
    [
        (shell(status="completed", metadata={"exit": 2}), ("error", 2), []),
        (shell(status="completed", metadata={"timeout": True}), ("timeout", None), []),
        (shell(status="running"), ("pending", None), []),
        (failed("tool.execution", 'No tool named "x" is available'), ("unknown_tool", None), []),
        (failed("aborted", "Tool execution interrupted"), ("interrupted", None), []),
        (failed("aborted", "The user declined this tool call"), ("not_run", None), [None]),
        (failed("permission.rejected", "use just"), ("not_run", None), ["use just"]),
        (failed("permission.rejected", "Permission denied: shell"), ("not_run", None), []),
    ],
)
def test_how_a_call_ended(save, call, ending, reaction):
    log = parse(save([export(reply(1, call))]))
    assert log.rows("tool_status", "exit_code")[0] == ending
    assert log.events.filter(feedback="reject")["text"].to_list() == reaction


def test_who_spoke_and_what_was_paid(save):
    stopped = reply(3, {"type": "text", "text": "On it."}, error={"type": "aborted"})
    compaction = typed("compaction", 5, model={"id": "atlas"}, tokens=TOKENS)
    messages = (typed("user", 1, text="go"), typed("synthetic", 2, text="note"), stopped)
    log = parse(save([export(*messages, typed("idle", 4), compaction, typed("dream", 6))]))
    assert log.rows("role", "input_tokens", "output_tokens") == [
        ("user", None, None),
        ("system", None, None),
        ("assistant", 28, 9),
        ("feedback", None, None),
        ("system", 28, 9),
    ]
    assert log.unknown == {"dream": 1}


def test_a_fork_adds_only_its_own_turns(save):
    history = (typed("user", 1, text="go"), reply(2))
    fork = export(*history, typed("user", 11, text="go"), name="ses_two", created=10)
    events = read_logs(save([fork, export(*history)])).sort("timestamp")
    assert events["session_id"].to_list() == ["ses_one", "ses_one", "ses_two"]


def test_sessions_whose_ids_were_masked_stay_apart(save):
    sessions = [export(typed("user", n, text="go"), name="REDACTED", created=n) for n in (1, 2)]
    assert read_logs(save(sessions))["session_id"].n_unique() == 2


@pytest.mark.parametrize(
    "session", [opencode(DONE, directory="/app"), export(typed("user", 1, text="go"), reply(2))]
)
def test_the_store_reads_like_the_export(save, path, store, session):
    insert(store, session)
    assert read_logs(path).equals(read_logs(save([session])))
    assert read_logs(path, save([session])).height == 2


def test_a_migrated_store_counts_old_messages_once(path, store):
    insert(store, opencode(DONE))
    migrated = (typed("user", 1, text="same"), reply(2, shell(status="completed")))
    insert(store, export(*migrated, typed("user", 9, text="next")))
    insert(store, export(*migrated, name="ses_fork", created=20))
    assert read_logs(path)["role"].to_list() == ["user", "tool", "user"]


def test_a_reply_that_still_streams_has_its_parts(path, store):
    insert(store, export(reply(1)))
    store.execute(
        "insert into session_part values ('ses_one0', 'ses_one', 0, ?)", [json.dumps(shell())]
    )
    store.commit()
    assert read_logs(path)["tool_input"].to_list() == ["make"]


def test_nested_subagents_belong_to_the_first_session(path, store):
    for second, (name, parent) in enumerate(
        [("ses_a", None), ("ses_b", "ses_a"), ("ses_c", "ses_b")]
    ):
        insert(store, export(reply(second), name=name, parentID=parent))
    rows = read_logs(path).select("session_id", "agent_id").rows()
    assert rows == [("ses_a", None), ("ses_a", "ses_b"), ("ses_a", "ses_c")]


def test_an_open_store_is_read_as_of_one_moment_and_never_blocks_its_writer(path, store):
    store.execute("pragma busy_timeout = 0")
    insert(store, opencode(DONE))
    [before] = list_files(str(path.parent))
    sessions = stored_sessions(before)
    next(sessions)
    insert(store, export(typed("user", 9, text="later"), name="ses_late"))
    assert list(sessions) == []
    store.execute("begin immediate")
    store.execute("delete from session_message")
    assert read_logs(path.parent)["text"][-1] == "later"
    [after] = list_files(str(path))
    assert after.fingerprint != before.fingerprint
    assert list_files(str(path.parent)) == [after]


def test_a_closed_store_is_left_as_it_was(path, store):
    insert(store, opencode(DONE))
    store.close()
    content = path.read_bytes()
    assert read_logs(path).height == 2
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: content}


def test_a_damaged_message_is_counted(path, store):
    insert(store, export(typed("user", 1, text="go"), reply(2)))
    store.executescript("update session_message set data = '{' where seq = 1")
    with pytest.warns(UserWarning, match="left out 1 record"):
        assert read_logs(path).height == 1


def test_what_is_no_readable_store_is_refused_by_name(save, path, store):
    insert(store, opencode(DONE))
    store.close()
    with pytest.raises(InputError, match="SQLITE_CORRUPT"):
        read_logs(save(path.read_bytes()[:5000], "opencode.db"))
    with pytest.raises(InputError, match="only uncompressed"):
        read_logs(save(gzip.compress(path.read_bytes())))
    with closing(sqlite3.connect(path)) as other:
        other.executescript("drop table part; drop table session_message")
    with pytest.raises(InputError, match="not OpenCode's"):
        read_logs(path)
    loose = opencode(DONE)["messages"][0]["info"] | {"sessionID": "ses_one"}
    with pytest.raises(InputError, match="old storage folder"):
        read_logs(save([loose]))
