"""Whole sittings in DuckDB, where each query in sql/ builds on the tables of earlier ones."""

import hashlib
from contextlib import AbstractContextManager
from pathlib import Path

import polars as pl

from netlift.core.event_columns import with_later_columns
from netlift.core.frame_cache import FrameCache
from netlift.core.sql import connect_temporary, sql_text
from netlift.metrics.places import place_events
from netlift.metrics.prompts import with_prompts
from netlift.metrics.turn_effects import turn_effects

_TEXT_COLUMNS = ("text", "tool_input", "stdout", "stderr")
_QUERIED_COLUMNS = (
    *("event_number", "sitting", "day", "event_id", "session_id", "sitting_id", "timestamp"),
    *("role", "model", "agent_id", "feedback", "outcome", "tool_status", "exit_code"),
    *("input_tokens", "output_tokens", "duration_ms", "is_shell", "is_prompt", "is_handoff"),
    "characters",
)
_NO_SUCH_TOOL = (
    r"(?i)\A\W*(?:\w*error\W+)?(?:(?:no such|unknown) (?:tool|function)\b|"
    r"(?:tool|function) (?:\S{1,80} )?(?:not found|is not registered|does not exist)|"
    r"\S{1,80} is not a valid tool)"
)
# Two stages run the task model on the same turns. Its results hold none of their text, and are kept
# by a hash of the rows that they follow from.
_EFFECTS = FrameCache(48 * 2**20)


class Timeline(AbstractContextManager["Timeline"]):
    """Events in order, with `event_number` as row number. DuckDB sees none of their text."""

    def __init__(self, events: pl.DataFrame) -> None:
        self.events = (
            with_later_columns(events)
            .sort("sitting_id", "position")
            .with_row_index("event_number")
            .with_columns(sitting=pl.col("sitting_id").rle_id())
            .with_columns(agent_id=_subagent(), tool_status=_tool_status())
            .pipe(with_prompts)
        )
        characters = pl.sum_horizontal(pl.col(_TEXT_COLUMNS).str.len_chars().cast(pl.Int64))
        sized = self.events.with_columns(characters=characters)
        self.places = place_events(sized)
        self._database = connect_temporary(
            events=sized.select(_QUERIED_COLUMNS), timeline=self.places
        )

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def add(self, **frames: pl.DataFrame) -> None:
        for name, frame in frames.items():
            self._database.register(name, frame.to_arrow())

    def derive(self, *names: str) -> None:
        """Runs each query and keeps its result as a table of the same name."""
        for name in names:
            self._database.execute(f"create temporary table {Path(name).stem} as {sql_text(name)}")

    def query(self, name: str, **parameters: float) -> pl.DataFrame:
        rows: pl.DataFrame = self._database.sql(sql_text(name), params=parameters or None).pl()
        return rows

    def table(self, name: str) -> pl.DataFrame:
        rows: pl.DataFrame = self._database.table(name).pl()
        return rows


def timeline_with_reactions(events: pl.DataFrame, user_turns: pl.DataFrame) -> Timeline:
    """A timeline that also has `human_events`, `reactions`, `replies` and `requests`.

    As a method, it would put these queries in the version of every stage that uses `Timeline`.
    """
    timeline = Timeline(events)
    key = _digest(events), _digest(user_turns)
    effects = _EFFECTS.get(key, lambda: turn_effects(timeline.events, user_turns))
    timeline.add(user_turns=user_turns, effects=effects)
    timeline.derive("human_events.sql", "reactions.sql", "replies.sql", "requests.sql")
    return timeline


def placed_events(timeline: Timeline) -> pl.DataFrame:
    """The events of a timeline with reactions, each with its segment and task."""
    places = timeline.places.drop("event_id", "sitting")
    replies = timeline.table("replies").select("sitting", "reply_number", "task_key", "is_rescue")
    return (
        timeline.events.drop("model")
        .join(places, on="event_number")
        .join(replies, on=("sitting", "reply_number"))
        .sort("event_number")
    )


def _digest(rows: pl.DataFrame) -> bytes:
    hashes = rows.hash_rows().to_numpy().tobytes()
    return hashlib.blake2b(repr(rows.schema).encode() + hashes).digest()


def _subagent() -> pl.Expr:
    """`agent_id`, but null for the first agent to work where a log names every agent.

    A sitting with no prompt, thumb or outcome holds subagents whose parent's log is missing.
    """
    agent = pl.col("agent_id")
    is_step = pl.col("role").is_in(("assistant", "tool"))
    is_reaction = (pl.col("role") == "user") | pl.col("outcome").is_not_null()
    is_reaction |= pl.col("feedback").is_in(("up", "down")).fill_null(False)
    lacks_main = is_reaction.any() & ~(is_step & agent.is_null()).any()
    main = pl.when(lacks_main).then(agent.filter(is_step).first()).over("sitting")
    return pl.when(agent.ne_missing(main)).then(agent)


def _tool_status() -> pl.Expr:
    """`tool_status`, as `unknown_tool` where a failed call's output says so."""
    status = pl.col("tool_status")
    has_failed = (
        (pl.col("role") == "tool") & ~pl.col("is_shell") & (status.fill_null("error") == "error")
    )
    is_unknown = pl.any_horizontal(pl.col("stdout", "stderr").str.contains(_NO_SUCH_TOOL))
    return pl.when(has_failed & is_unknown).then(pl.lit("unknown_tool")).otherwise(status)
