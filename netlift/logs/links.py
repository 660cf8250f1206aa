"""Links, by which records in different files or requests refer to each other.

A link is stored like an event, and is resolved and left out by the session index, in
sql/linked_sessions.sql. A reference and its target share a portable id, so the index takes their
sessions up together, in whatever order they arrive.
"""

from datetime import datetime
from enum import StrEnum

import polars as pl

from netlift.logs.event import Event
from netlift.logs.ids import stable_id

# Starts the ids of Claude Code's telemetry, which gives way to a transcript of the same session.
TELEMETRY_PREFIX = "otel-"


class LinkKind(StrEnum):
    """A link's kind, which stands in its `harness`."""

    TARGET = "netlift:target"
    # The rating that has the link's session and time is about the target.
    RATES_REPLY = "netlift:rates-reply"
    RATES_TRACE = "netlift:rates-trace"
    # The wordless reply that has the link's session and time is told in full at the target.
    REPEATS = "netlift:repeats"
    # The link's session is the target's, and may repeat its events.
    PART_OF = "netlift:part-of"
    # The link's session goes on from the target's, and repeats none of it.
    FOLLOWS = "netlift:follows"
    # An experiment's draw. It is kept out of the index, and resolved in `assignments`.
    DRAW = "netlift:draw"


_KINDS = frozenset(kind.value for kind in LinkKind)


def link(kind: LinkKind, name: tuple[str, ...], time: datetime | None) -> Event:
    """A link to or from what `name` stands for, such as `("response", its id)`."""
    return Event("system", "", stable_id("link", name), time, harness=kind.value, is_portable=True)


def is_link() -> pl.Expr:
    return pl.col("harness").is_in(sorted(_KINDS)).fill_null(value=False)


def count_links(events: pl.DataFrame) -> int:
    # A query costs more than a small file's events.
    harnesses = events["harness"].to_list()
    return sum(harnesses.count(kind) for kind in _KINDS.intersection(harnesses))


def is_draw() -> pl.Expr:
    return pl.col("harness").eq_missing(LinkKind.DRAW.value)


def is_telemetry() -> pl.Expr:
    return pl.col("event_id").str.starts_with(TELEMETRY_PREFIX)
