"""Corrects who spoke in events that are already read."""

import polars as pl

from netlift.logs.formats.atif import AGENT_NAME_LENGTH, UNLINKED_AGENT
from netlift.logs.formats.claude_code import SUBAGENT_REPORT, UNFINISHED_CALL
from netlift.logs.formats.common.speakers import attribute


def reattribute(events: pl.DataFrame) -> pl.DataFrame:
    """Applies today's markers to stored copies, which an earlier reader may have written."""
    role, is_subagent = pl.col("role"), pl.col("agent_id").is_not_null()
    prompts = (
        events.select("role", "text", "harness", "agent_id")
        .with_row_index("row")
        .filter(role.is_in(["user", "feedback"]) | ((role == "system") & is_subagent))
        .filter(pl.col("harness").is_not_null(), pl.col("text") != "")
        .select("row", "role", "text", is_subagent)
    )
    changes = [
        (row, *new)
        for row, old_role, text, in_subagent in prompts.iter_rows()
        if (new := attribute(old_role, text, is_subagent=in_subagent)) != (old_role, text)
    ]
    if not changes:
        return events
    rows, roles, texts = map(list, zip(*changes, strict=True))
    events = events.with_columns(
        events["role"].clone().scatter(rows, roles),
        events["text"].clone().scatter(rows, pl.Series(texts, dtype=pl.String)),
    )
    is_withdrawn = (role == "system") & pl.int_range(pl.len()).is_in(rows)
    return events.with_columns(feedback=pl.when(~is_withdrawn).then("feedback"))


def link_subagents(events: pl.DataFrame) -> pl.DataFrame:
    """Makes a trajectory a subagent's if another of its session delegates to it."""
    agent = pl.col("agent_id")
    is_unlinked = agent.str.starts_with(UNLINKED_AGENT).fill_null(value=False)
    if not events.select(is_unlinked.any()).item():
        return events
    name = agent.str.strip_prefix(UNLINKED_AGENT)
    by_id, by_path = name.str.head(AGENT_NAME_LENGTH), name.str.tail(AGENT_NAME_LENGTH)
    is_named = ~is_unlinked & agent.is_not_null()
    is_delegated = is_named.any().over("session_id", by_id)
    is_delegated |= is_named.any().over("session_id", by_path)
    is_prompt = is_unlinked & is_delegated & (pl.col("role") == "user")
    return events.with_columns(
        role=pl.when(is_prompt).then(pl.lit("system")).otherwise("role"),
        agent_id=pl.when(~is_unlinked).then(agent).when(is_delegated).then(name),
    )


def drop_repeated_tokens(events: pl.DataFrame) -> pl.DataFrame:
    """Empties the tokens of events that stand in for a call that was read too."""
    return _drop_finished_tokens(_drop_reported_tokens(events))


def _drop_reported_tokens(events: pl.DataFrame) -> pl.DataFrame:
    """Empties the tokens that a parent reports for a subagent whose own replies were read too."""
    is_report = pl.col("event_id").str.starts_with(SUBAGENT_REPORT)
    if not events.select(is_report.any()).item():
        return events
    has_replies = (pl.col("role") == "assistant").any().over("session_id", "agent_id")
    is_echoed = (~is_report).any().over("session_id", "agent_id", "input_tokens")
    is_counted = is_report & (has_replies | is_echoed)
    return events.with_columns(pl.when(~is_counted).then(pl.col("^.*_tokens$")).name.keep())


def _drop_finished_tokens(events: pl.DataFrame) -> pl.DataFrame:
    """Empties the tokens of a call that one copy of a log ends in, if another copy has the rest."""
    is_unfinished = pl.col("event_id").str.starts_with(UNFINISHED_CALL)
    if not events.select(is_unfinished.any()).item():
        return events
    is_reply = pl.col("role").is_in(["assistant", "tool"])
    last_reply = pl.col("timestamp").filter(is_reply).max().over("session_id", "agent_id")
    is_counted = is_unfinished & (last_reply >= pl.col("timestamp")).fill_null(value=False)
    return events.with_columns(pl.when(~is_counted).then(pl.col("^.*_tokens$")).name.keep())
