"""Small native logs, and a home driven through the command line in this process."""

import io
import json
import uuid
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from netlift.cli.main import main
from netlift.warehouse.home import Home

DAILY_TABLES = ("events", "user_turns", "shell_calls", "tasks", "segments", "net_improvement")


def session(session_id, start, model="m-1", reaction="thanks, that works", **facts):
    """A request, a shell call, a reply and a reaction, a minute apart."""
    began = datetime.fromisoformat(start).replace(tzinfo=UTC)
    events = [
        {"role": "user", "text": f"fix the tests of {session_id}", "task_type": "coding", **facts},
        {"role": "tool", "model": model, "tool_name": "shell", "tool_input": "ls", "exit_code": 0},
        {"role": "assistant", "model": model, "text": "Done."},
        {"role": "user", "text": reaction},
    ]
    return [
        {"session_id": session_id, "timestamp": (began + timedelta(minutes=n)).isoformat(), **event}
        for n, event in enumerate(events)
    ]


def day_of_sessions(day, count=4):
    reactions = ("thanks, that works", "it still fails", "now add a changelog")
    return [
        event
        for n in range(count)
        for event in session(
            f"{day}-{n}", f"{day}T09:00", f"m-{n % 2}", reactions[n % 3], user_id=f"u{n}"
        )
    ]


def claude_rows(session_id, *numbered_times):
    return [
        {
            "type": "user",
            "sessionId": session_id,
            "uuid": str(uuid.UUID(int=number)),
            "parentUuid": None,
            "timestamp": f"{time}:00Z",
            "message": {"role": "user", "content": f"prompt {number}"},
        }
        for number, time in numbered_times
    ]


def write_log(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(event) + "\n" for event in events), encoding="utf-8")
    return path


@dataclass
class Result:
    status: int
    out: str
    err: str


@dataclass
class Cli:
    path: Path

    def __call__(self, *arguments, expect=0):
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
        with redirect_stdout(out), redirect_stderr(err):
            status = main([*map(str, arguments), "--home", str(self.path)])
        out.seek(0), err.seek(0)
        result = Result(status, out.read(), err.read())
        assert expect is None or status == expect, result
        return result

    @property
    def home(self):
        return Home.open(self.path)

    def configure(self, text):
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / "netlift.toml").write_text(text, encoding="utf-8")

    def sql(self, query):
        return json.loads(self("sql", query, "--format", "json").out)

    def column(self, query):
        return [next(iter(row.values())) for row in self.sql(query)]

    def days(self, table):
        return self.column(f"select distinct day from {table} order by day")

    def tables(self):
        return {table: self.sql(f"from {table} order by all") for table in DAILY_TABLES}
