"""Joins the session that carries out a plan to the sitting that made it."""

from datetime import timedelta

import duckdb

from netlift.core.handoffs import CARRY_OUT_PLAN, PLAN_HANDOFF
from netlift.core.sql import sql_text
from netlift.intake.manifest import SITTING_GAP

_IDLE_HOURS = SITTING_GAP // timedelta(hours=1)
_PATTERNS = {
    "plan_handoff": PLAN_HANDOFF,
    "carry_out_plan": CARRY_OUT_PLAN,
    "transcript": r"(?s).*[/\\]([0-9a-f-]{36})\.jsonl",
    # The first heading, in plain text or in a call's JSON.
    "plan_title": r'(?:\n|\\n|")#+ ([^\r\n\\"]+)',
    "plan_file": r"([\w.-]+\.md)\b",
}


def find_handoffs(connection: duckdb.DuckDBPyConnection) -> None:
    """Makes `plan_handoffs`, from the `desensitized_events` near the `affected` sessions."""
    affected = connection.view("desensitized_events").join(
        connection.table("affected"), "session_id", how="semi"
    )
    span = f"min(timestamp) - to_hours({_IDLE_HOURS}), max(timestamp) + to_hours({_IDLE_HOURS})"
    first_at, last_at = affected.aggregate(span).pl().row(0)
    connection.execute(
        f"create or replace table plan_handoffs as {sql_text('plan_handoffs.sql')}",
        {"first_at": first_at, "last_at": last_at, "idle_hours": _IDLE_HOURS, **_PATTERNS},
    )


def join_sittings(connection: duckdb.DuckDBPyConnection) -> None:
    """In `session_index`, gives a plan's implementation the planning sitting's id and day."""
    connection.execute(
        f"""
        update session_index
        set sitting_id = first_sitting_id, day = joined.day, position = position + events_before
        from ({sql_text("joined_sittings.sql")}) as joined
        where session_index.sitting_id = joined.sitting_id
        """,
        {"idle_hours": _IDLE_HOURS},
    )
