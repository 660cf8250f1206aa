"""A list of sessions, for a person or for a program."""

from collections import Counter
from typing import Any

import polars as pl

from netlift.cli.output import say, show, show_frame
from netlift.cli.spend_view import cost_text
from netlift.core.formatting import count_of
from netlift.queries.spending import Spending

_LINE_CHARACTERS = 96


def show_sessions(found: pl.DataFrame, spending: Spending, output_format: str, limit: int) -> None:
    shown = found.head(limit)
    if output_format != "table":
        show_frame(shown, output_format)
    elif found.is_empty():
        show("No stored session matches.")
    else:
        for session in shown.to_dicts():
            _show_session(session)
    spending = spending.where(pl.col("session_id").is_in(found["session_id"].implode()))
    if output_format == "table" and not found.is_empty():
        total = spending.total().row(0, named=True)
        cost = "" if total["cost"] is None else f", which cost {cost_text(total)}"
        part = f" {len(shown):,} shown; see --limit." if len(shown) < len(found) else ""
        show(f"{count_of(len(found), 'session')}{cost}.{part}")
        say(f"To read one: netlift explain {shown['session_id'][0]}")
    say(*spending.notes())


def _show_session(session: dict[str, Any]) -> None:
    """A few lines and no table, so that an id is never folded and can be copied."""
    start, end = (f"{session[name]:%Y-%m-%d %H:%M}" for name in ("started_at", "ended_at"))
    span = start if start == end else f"{start} to {end.removeprefix(start[:11])}"
    heading = (session["session_id"], span, session["project"])
    show("  ".join(filter(None, (*heading, session["tokens"] and cost_text(session)))))
    states = ", ".join(f"{n} {state}" for state, n in Counter(session["states"]).most_common())
    facts = (
        ", ".join(session["models"]),
        states and f"tasks: {states}",
        session["pushbacks"] and count_of(session["pushbacks"], "pushback"),
    )
    match = session.get("match")
    is_new = match and match not in (session["prompt"] or "")[:_LINE_CHARACTERS]
    lines = (
        "; ".join(filter(None, facts)),
        session["prompt"] and _cut(f"> {session['prompt']}"),
        is_new and _cut(f"found: {match}"),
    )
    for line in filter(None, lines):
        show(f"  {line}")
    show()


def _cut(line: str) -> str:
    return line if len(line) <= _LINE_CHARACTERS else f"{line[: _LINE_CHARACTERS - 3]}..."
