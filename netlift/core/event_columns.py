"""The columns of an event, from the readers onwards."""

import polars as pl

from netlift.core.contract import UTC_TIME, Column

ROLES = ("user", "assistant", "tool", "feedback", "system")
FEEDBACK = ("up", "down", "interrupt", "reject", "retry")
TOOL_STATUSES = (
    "ok",
    "error",
    "timeout",
    "interrupted",  # it started, and the person stopped it
    "not_run",  # rejected, denied, blocked by a hook or cancelled
    "unknown_tool",  # the model called a tool that does not exist
    "pending",  # still running, or no result was logged
)


def _text(description: str) -> Column:
    return Column(pl.String, description, nullable=True, is_log_text=True)


def _count(description: str) -> Column:
    return Column(pl.Int64, description, nullable=True, minimum=0)


# Known before the model answered. Each may stand on any event of its session.
SESSION_FACTS = {
    "user_id": _text("Whose session it is; a keyed hash once stored."),
    "project": _text("The project or working folder; a keyed hash once stored."),
    "task_type": _text("The kind of task, where the log gives one."),
    "task_id": _text("Shared by sessions that replay one task across models."),
    "propensity": Column(
        pl.Float64,
        "The probability with which the session's first model was assigned.",
        nullable=True,
        minimum=0,
        maximum=1,
    ),
    "attributes": _text("Further facts known before the model answered, as a JSON object."),
}

# Found when a log is stored, so no reader yields it.
PROJECT_NAME = Column(pl.String, "The last part of the working folder, masked.", nullable=True)

EVENT_COLUMNS = {
    "event_id": Column(pl.String, "The same in every copy of an event."),
    "session_id": Column(pl.String, "The session that owns the event.", is_log_text=True),
    "timestamp": Column(UTC_TIME, "When it happened.", nullable=True),
    "role": Column(pl.String, "Only a prompt that a person typed is `user`.", values=ROLES),
    "text": _text("The message, or the words that came with feedback."),
    "model": _text("The canonical name of the model that replied or made the call."),
    "model_raw": _text("The model's name as logged."),
    "harness": _text("The agent program or log format."),
    "agent_id": _text("The subagent that did this; null for the main agent."),
    "tool_name": _text("The tool that was called."),
    "tool_input": _text("The command of a shell call; else the arguments, as JSON."),
    "is_shell": Column(pl.Boolean, "Whether this is a call of the shell tool."),
    "tool_status": Column(
        pl.String, "How the call ended, as logged.", nullable=True, values=TOOL_STATUSES
    ),
    "exit_code": Column(pl.Int64, "Null where the log does not say.", nullable=True),
    "stdout": _text("The tool's output; most agents merge stderr into it."),
    "stderr": _text("The error stream, where it was logged apart."),
    "feedback": Column(pl.String, "An explicit reaction.", nullable=True, values=FEEDBACK),
    "outcome": Column(
        pl.Float64, "The team's own verdict on the open task.", nullable=True, minimum=0, maximum=1
    ),
    "input_tokens": _count("The whole prompt, cached tokens included; on one event an API call."),
    "cached_tokens": _count("The part of `input_tokens` that was read from a cache."),
    "cache_write_tokens": _count("The part of `input_tokens` that was written to a cache."),
    "cache_write_1h_tokens": _count("The part of `cache_write_tokens` that is kept for an hour."),
    "output_tokens": _count("Tokens generated, reasoning included."),
    "logged_cost_usd": Column(
        pl.Float64, "What a gateway logged as the call's cost.", nullable=True, minimum=0
    ),
    "duration_ms": _count("How long the reply or call took."),
    "git_branch": _text("The branch that was checked out, on a prompt."),
    "git_commit": Column(pl.String, "The commit that its session began on.", nullable=True),
    "turn_index": Column(pl.Int64, "The log's own turn number.", nullable=True),
    **SESSION_FACTS,
}

# What the session index needs to know of one copy of an event, found in one file.
COPY_COLUMNS = {
    "position": Column(pl.Int64, "The event's order within its file.", minimum=0),
    "is_portable": Column(
        pl.Boolean,
        "Whether `event_id` is unique across all sessions, so that another session "
        "that holds it holds a copy. Otherwise it is unique within its session.",
    ),
    "is_replayed": Column(
        pl.Boolean, "Whether the file shows this to be history copied from an earlier session."
    ),
    "is_withdrawn": Column(
        pl.Boolean,
        "True if the id is that of a mere copy, so that no event with it counts.",
        nullable=True,
    ),
}
# Files that were stored before these columns existed lack them.
_LATER_COLUMNS = {
    "cache_write_1h_tokens": pl.Int64,
    "is_withdrawn": pl.Boolean,
    "logged_cost_usd": pl.Float64,
    "git_branch": pl.String,
    "git_commit": pl.String,
    "project_name": pl.String,
}

PARSED_SCHEMA = pl.Schema(
    {name: column.dtype for name, column in (EVENT_COLUMNS | COPY_COLUMNS).items()}
)


def with_later_columns(events: pl.DataFrame) -> pl.DataFrame:
    """Stored events, with null in each column that their file is too old to hold."""
    missing = {name: dtype for name, dtype in _LATER_COLUMNS.items() if name not in events.columns}
    return events.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in missing.items())
