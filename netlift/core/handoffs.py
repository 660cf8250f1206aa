"""The prompts that carry a plan into a fresh context. The patterns suit Polars and DuckDB."""

import polars as pl

# What follows the session's id in a `sitting_id`.
SITTING_NUMBER = r"#\d+$"

# Claude Code and Codex write these, followed by the plan, when the person approves it.
PLAN_HANDOFF = r"\A(?:Implement the following plan:|A previous agent produced the plan below)"

# A person's own words, or a slash command, for the same.
CARRY_OUT_PLAN = (
    r"(?i)(?:\A\W*|[.,!] |\b(?:please|now|and|let'?s|ok|okay|yes) |<command-name>/|\A/)"
    r"(?:[\w-]+:)?(?:implement|execut|carry out|follow|start on|go ahead with|proceed with)"
    r"(?:e|ing)?[ _-](?:(?:the|this|that|your|our) )?(?:\S*\.md\b|plans?\b)"
)


def first_session() -> pl.Expr:
    """The session that began a row's sitting. It differs from `session_id` after a hand-off."""
    return pl.col("sitting_id").str.replace(SITTING_NUMBER, "")
