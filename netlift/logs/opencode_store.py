"""The sessions in OpenCode's SQLite store, in the shapes in which OpenCode exports them.

The store also holds accounts and credentials. Those tables are never queried.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from netlift.logs.errors import NotALog, UnreadableLog
from netlift.logs.files import LogFile
from netlift.logs.json_text import from_json
from netlift.logs.sqlite import is_local_database, snapshot, table_names

_Sessions = Iterator[dict[str, Any]]
_OTHER_DATABASE = "it is a SQLite database, but not OpenCode's"


def stored_sessions(file: LogFile) -> _Sessions:
    if not is_local_database(file):
        raise NotALog("it is a SQLite database, which is read only uncompressed and from a disk")
    # Other programs' databases may be locked, and are no loss.
    is_opencodes = Path(file.path).name.startswith("opencode")
    try:
        with snapshot(file) as store:
            tables = table_names(store)
            has_first = tables >= {"session", "message", "part"}
            if not has_first and "session_message" not in tables:
                raise NotALog(_OTHER_DATABASE)
            is_opencodes = True
            if has_first:
                yield from _first_version(store)
            if "session_message" in tables:
                yield from _second_version(store, tables)
    except sqlite3.Error as error:
        if not is_opencodes:
            raise NotALog(_OTHER_DATABASE) from None
        # The error's own message could quote the store.
        cause = getattr(error, "sqlite_errorname", type(error).__name__)
        raise UnreadableLog(
            f"SQLite cannot read it ({cause}); if that lasts, export its sessions from OpenCode"
        ) from None


def _first_version(store: sqlite3.Connection) -> _Sessions:
    for info in _infos(store, "session"):
        parts = _by_message(store, "part", "id", info["id"])
        query = "select id, data from message where session_id = ? order by time_created, id"
        rows = store.execute(query, [info["id"]])
        messages = [{"info": _value(data), "parts": parts[key]} for key, data in rows]
        yield {"info": info, "messages": messages}


def _second_version(store: sqlite3.Connection, tables: set[str]) -> _Sessions:
    # Version 2 keeps the old tables and copies their messages, as its forks do, with their times.
    old = store.execute("select time_created from message") if "message" in tables else ()
    migrated = {time for (time,) in old}
    query = "select id, type, time_created, data from session_message where session_id = ?"
    for info in _infos(store, "session_v2" if "session_v2" in tables else "session"):
        parts = {}
        if "session_part" in tables:
            parts = _by_message(store, "session_part", "ordinal", info["id"])
        messages = []
        for key, kind, time, data in store.execute(f"{query} order by seq", [info["id"]]):
            if isinstance(message := _value(data), dict):
                # A reply's parts stand apart while it streams.
                message |= {"type": kind} | ({"content": parts[key]} if key in parts else {})
            if time not in migrated:
                messages.append(message)
        if messages:
            yield {"info": info, "messages": messages}


def _infos(store: sqlite3.Connection, table: str) -> _Sessions:
    query = f"select id, parent_id, directory, time_created from {table} order by time_created, id"
    rows = store.execute(query).fetchall()
    parents = {key: parent for key, parent, *_ in rows}
    for key, _, directory, created in rows:
        # A subagent's subagent works for the same session.
        line = [key]
        while (parent := parents.get(line[-1])) and parent not in line:
            line.append(parent)
        root = line[-1] if line[1:] else None
        yield {"id": key, "parentID": root, "directory": directory, "time": {"created": created}}


def _by_message(
    store: sqlite3.Connection, table: str, order: str, session_id: str
) -> dict[str, list[Any]]:
    parts = defaultdict(list)
    query = f"select message_id, data from {table} where session_id = ? order by {order}"
    for key, data in store.execute(query, [session_id]):
        parts[key].append(_value(data))
    return parts


def _value(data: object) -> Any:
    return from_json(data) if isinstance(data, str) else None
