"""Small sessions written as scripts, and a classifier that reads the label off the text."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl

from netlift.core.event_columns import EVENT_COLUMNS
from netlift.core.intents import INTENTS, TASK_KINDS, TONES
from netlift.metrics.build import build_segments, build_shell_calls, build_tasks, build_user_turns
from netlift.settings.config import Config

START = datetime(2026, 3, 1, 9, tzinfo=UTC)
SCHEMA = {name: column.dtype for name, column in EVENT_COLUMNS.items()} | {
    "day": pl.Date,
    "sitting_id": pl.String,
    "sitting_number": pl.Int64,
    "position": pl.Int64,
    "is_undated": pl.Boolean,
}


class LabelReader:
    """ "failure complaint" is a failure in a complaining tone. With no label, it is a request."""

    def classify_turns(self, texts, agent_tails=None):
        return pl.DataFrame([self._labels(text.split()) for text in texts])

    def classify_openers(self, texts):
        return ["coding" if "code" in text else "work" for text in texts]

    def classify_kinds(self, texts):
        return [next((w for w in text.split() if w in TASK_KINDS), "feature") for text in texts]

    def embed(self, texts):
        """Texts about refunds point one way, all others another."""
        return np.array([[1.0, 0.0] if "refund" in text else [0.0, 1.0] for text in texts])

    def _labels(self, words):
        return {
            "intent": next((word for word in words if word in INTENTS), "request"),
            "tone": next((word for word in words if word in TONES), "neutral"),
            "reminder": "reminder" in words,
            "confidence": 0.3 if "uncertain" in words else 0.9,
            "is_uncertain": "uncertain" in words,
        }


def user(text="request", **fields):
    return {"role": "user", "text": text, **fields}


def reply(model="a", text="Done.", **fields):
    return {"role": "assistant", "model": model, "text": text, **fields}


def tool(model="a", name="Read", arguments=None, **fields):
    call = {"role": "tool", "model": model, "tool_name": name, "tool_status": "ok"}
    return call | {"tool_input": json.dumps(arguments or {})} | fields


def edit(old, new, path="app.py"):
    return tool(name="Edit", arguments={"file_path": path, "old_string": old, "new_string": new})


def shell(command="git status", exit_code=0, stdout="", model="a", **fields):
    call = tool(model, "Bash", is_shell=True, tool_input=command, stdout=stdout)
    return call | {"exit_code": exit_code, "tool_status": "error" if exit_code else "ok"} | fields


def mistake(flag="--frob", **fields):
    return shell(f"git status {flag}", 129, f"error: unknown option `{flag[2:]}'", **fields)


def feedback(kind, **fields):
    return {"role": "feedback", "feedback": kind, **fields}


def outcome(value, **fields):
    return {"role": "system", "outcome": value, **fields}


def events_of(*scripts):
    """One session for each script. Events are ten seconds apart unless they say `second`."""
    rows = [
        {
            "day": START.date(),
            "event_id": f"s{number}e{position}",
            "session_id": f"s{number}",
            "sitting_id": f"s{number}",
            "sitting_number": 1,
            "position": position,
            "timestamp": START + timedelta(seconds=event.get("second", 10 * position)),
            "is_undated": False,
            "is_shell": False,
            **event,
        }
        for number, script in enumerate(scripts)
        for position, event in enumerate(script)
    ]
    return pl.DataFrame(rows, schema=SCHEMA)


def build_from(events, config=None, classifier=None):
    config, classifier = config or Config(), classifier or LabelReader()
    user_turns = build_user_turns(events, classifier)
    shell_calls = build_shell_calls(events, config)
    tasks = build_tasks(events, user_turns, config, classifier)
    segments = build_segments(events, user_turns, shell_calls, tasks, classifier, config)
    return SimpleNamespace(
        events=events,
        user_turns=user_turns,
        shell_calls=shell_calls,
        tasks=tasks,
        segments=segments,
    )


def build(*script, config=None):
    return build_from(events_of(script), config)


def parts(tables, metric):
    """The numerator and denominator of each segment."""
    return tables.segments.select(f"{metric}_numerator", f"{metric}_denominator").rows()
