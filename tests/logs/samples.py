"""Small logs for the readers' tests."""

import json
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import polars as pl

from netlift.logs.files import list_files
from netlift.logs.links import is_link
from netlift.logs.parsing import parse_file
from netlift.settings.logs import LogSettings

START = datetime(2026, 3, 14, 9, 0, 5, tzinfo=UTC)


class Parsed(NamedTuple):
    events: pl.DataFrame
    rejects: list
    records: int
    unknown: Counter

    @property
    def reasons(self):
        return Counter(reject.reason for reject in self.rejects)

    def rows(self, *columns):
        return self.events.select(columns).rows()

    def column(self, name):
        return self.events[name].to_list()


def parse(path, **settings):
    batches = list(parse_file(list_files(str(path))[0], LogSettings(**settings)))
    return Parsed(
        pl.concat(batch.events for batch in batches).filter(~is_link()),
        [reject for batch in batches for reject in batch.rejects],
        sum(batch.records for batch in batches),
        sum((batch.unknown for batch in batches), Counter()),
    )


def at(seconds):
    return (START + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def prompt(text, seconds=None, **fields):
    time = {} if seconds is None else {"timestamp": at(seconds)}
    return {"session_id": "s1", **time, "role": "user", "text": text, **fields}


class Claude:
    """Builds the rows of a Claude Code transcript, a second apart."""

    def __init__(self, session="alpha", start=0):
        self.session, self.clock, self.rows = session, start, []

    def row(self, kind, **fields):
        self.clock += 1
        row_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session} {self.clock}"))
        parent = self.rows[-1].get("uuid") if self.rows else None
        common = {"parentUuid": parent, "uuid": row_id, "sessionId": self.session, "cwd": "/app"}
        self.rows.append({**common, "type": kind, "timestamp": at(self.clock), **fields})
        return self

    def user(self, content, **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block, message_id=None, usage=None, model="claude-x", **fields):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        message = {"id": message_id or f"msg_{self.clock}", "model": model, "content": [block]}
        return self.row("assistant", message=message | {"usage": usage}, **fields)

    def call(self, command, name="Bash", **fields):
        self.call_id = f"toolu_{self.session}{self.clock:024}"
        block = {"type": "tool_use", "id": self.call_id, "name": name}
        return self.assistant(block | {"input": {"command": command}}, **fields)

    def result(self, content, is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": content}
        return self.user([block | {"is_error": is_error}], **fields)

    def queue(self, operation, content=None):
        return self.row("queue-operation", operation=operation, content=content, uuid=None)


class Codex:
    """Builds the rows of a Codex rollout, two seconds apart."""

    def __init__(self, session="parent", start=0, **meta):
        self.session, self.clock, self.rows = session, start, []
        self.row("session_meta", id=session, cwd="/app", **meta)

    def row(self, kind, **payload):
        self.clock += 2
        self.rows.append({"timestamp": at(self.clock), "type": kind, "payload": payload})
        return self

    def event(self, kind, **payload):
        return self.row("event_msg", type=kind, **payload)

    def message(self, role, text):
        return self.row("response_item", type="message", role=role, content=[{"text": text}])

    def user(self, text, model="gpt-x"):
        self.message("user", text).event("user_message", message=text)
        return self.row("turn_context", model=model, effort="high")

    def assistant(self, text):
        return self.event("agent_message", message=text).message("assistant", text)

    def call(self, name, **arguments):
        self.call_id = f"call_{self.session}{self.clock:020}"
        call = {"name": name, "call_id": self.call_id, "arguments": json.dumps(arguments)}
        return self.row("response_item", type="function_call", **call)

    def output(self, output):
        kind = "function_call_output"
        return self.row("response_item", type=kind, call_id=self.call_id, output=output)

    def tokens(self, last, total):
        info = {
            "last_token_usage": {"input_tokens": last, "output_tokens": 1},
            "total_token_usage": {"input_tokens": total},
        }
        return self.event("token_count", info=info)

    def copy_history(self, parent):
        """As a fork does: every row again, stamped with the time of the fork."""
        self.rows += [row | {"timestamp": at(self.clock)} for row in parent.rows]
        return self
