"""A shortcut through the rule in deduplication.py, whose queries cost more than reading small logs.

It covers the usual repeats in agents' logs, history that a fork or a resumed session copied, and
gives what the rule gives. `tests/logs/test_plain_forks.py` holds the two together.
"""

import polars as pl

from netlift.core.event_columns import EVENT_COLUMNS, SESSION_FACTS
from netlift.intake.deduplication import is_unique_id

_CONTENT = [
    name
    for name in EVENT_COLUMNS
    if name not in ("session_id", "timestamp", "stdout", *SESSION_FACTS)
]
_ID, _SESSION, _TIME = pl.col("event_id"), pl.col("session_id"), pl.col("timestamp")
_IS_OWN = ~pl.col("is_replayed")


def drop_plain_forks(copies: pl.DataFrame) -> pl.DataFrame:
    """One copy of each event; or every copy, if the choice is not plain for all of them."""
    is_repeated = copies["event_id"].is_duplicated()
    if not is_repeated.any():
        return copies
    numbered = copies.with_row_index("row").with_columns(is_repeated=is_repeated)
    related = numbered.filter(_SESSION.is_in(_SESSION.filter("is_repeated").unique().implode()))
    # Of sessions that each claim an event, the parent is the first to end or to go on alone.
    is_shared = _SESSION.n_unique().over(_ID) > 1
    departed_at = _TIME.filter(~pl.col("is_shared")).min().fill_null(_TIME.max()).over(_SESSION)
    ranked = (
        related.with_columns(is_shared=is_shared)
        .with_columns(departed_at=departed_at)
        .filter("is_repeated")
        .sort("is_replayed", "timestamp", "departed_at", "session_id", "row")
    )
    if related["timestamp"].has_nulls() or not _are_plain(ranked):
        return copies
    beaten = ranked["row"].filter(~ranked["event_id"].is_first_distinct())
    return copies.filter(~numbered["row"].is_in(beaten.implode()))


def _are_plain(ranked: pl.DataFrame) -> bool:
    """Whether the first copy of each event is also the fullest, and stands in its place."""
    events = ranked["event_id"].n_unique()
    rivals = ranked.filter(_IS_OWN | ~_IS_OWN.any().over(_ID))
    own = ranked.filter(_IS_OWN)
    # An event with no original stands where it was first read.
    is_in_place = _IS_OWN.first() | (pl.col("row").first() == pl.col("row").min())
    output, size = pl.col("stdout"), pl.col("stdout").str.len_chars().fill_null(0)
    is_outdone = output.eq_missing(output.first()) | (size < size.first())
    return (
        ranked["is_portable"].all()
        and ranked.select(is_unique_id(_SESSION.unique()).all()).item()
        and rivals.n_unique(_CONTENT) == events
        and rivals.select(is_outdone.over(_ID).all()).item()
        and own.n_unique(["event_id", "session_id"]) == own.height
        and ranked.select(_ID, pl.col(*SESSION_FACTS).is_null()).n_unique() == events
        and ranked.select(is_in_place.over(_ID).all()).item()
    )
