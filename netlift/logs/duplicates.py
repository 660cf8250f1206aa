"""One row for each event, among the files that `read_logs` was given."""

import polars as pl

from netlift.core.event_columns import SESSION_FACTS

# Events that are the same in two paths show that their sessions are one.
_CONTENT = ("session_id", "event_id", "timestamp", "role", "text", "tool_input")
_SESSION = ("source", "session_id")


def merge_copies(events: pl.DataFrame) -> pl.DataFrame:
    """`events` is in PARSED_SCHEMA, with `source`: the number of the path that held the copy."""
    events = _join_related_sources(events).with_row_index("row")
    is_repeated = events["event_id"].is_duplicated()
    if is_repeated.any():
        ends = events.group_by(_SESSION).agg(session_end=pl.col("timestamp").max())
        copies = events.filter(is_repeated).join(ends, on=_SESSION)
        events = pl.concat([events.filter(~is_repeated), _best_copies(copies)]).sort("row")
    return _fill_sessions(events)


def _join_related_sources(events: pl.DataFrame) -> pl.DataFrame:
    """Give the copies of one session one `source`, and leave two unrelated `s1` apart."""
    is_global = pl.col("is_portable").any().over(_SESSION)
    events = events.with_columns(source=pl.when(is_global).then(0).otherwise("source"))
    if events["source"].n_unique() < 2:
        return events
    rows = events.select(
        *_SESSION, content=pl.struct(_CONTENT).hash(), is_dated=pl.col("timestamp").is_not_null()
    ).unique()
    rows = rows.with_columns(size=pl.len().over(_SESSION))
    related = (
        rows.join(rows, on=("session_id", "content"), suffix="_earlier")
        .filter(pl.col("source_earlier") < pl.col("source"))
        .group_by(*_SESSION, "source_earlier")
        .agg(
            is_same=pl.col("is_dated").any()
            | (pl.len() == pl.min_horizontal("size", "size_earlier").first())
        )
        .filter("is_same")
        .select(*_SESSION, "source_earlier")
    )
    # Exports may overlap in a chain, so pass the lowest number along until none changes.
    links = pl.concat(
        [related, related.rename({"source": "source_earlier", "source_earlier": "source"})],
        how="diagonal",
    )
    labels = links.select(_SESSION).unique().with_columns(label="source")
    while True:
        heard = links.join(labels, on=_SESSION).select(
            pl.col("source_earlier").alias("source"), "session_id", "label"
        )
        lowest = pl.concat([labels, heard]).group_by(_SESSION).agg(pl.col("label").min())
        if lowest["label"].sum() == labels["label"].sum():
            break
        labels = lowest
    events = events.join(labels, on=_SESSION, how="left", maintain_order="left")
    return events.with_columns(source=pl.coalesce("label", "source")).drop("label")


def _best_copies(copies: pl.DataFrame) -> pl.DataFrame:
    """The fullest copy of each event, in the session and at the time of the original."""
    own = pl.format("{} {}", *_SESSION)
    key = (pl.col("event_id"), pl.when("is_portable").then(pl.lit("")).otherwise(own))
    # A session that was resumed ends before the one that copied it.
    copies = copies.sort("is_replayed", "timestamp", "session_end", "session_id", nulls_last=True)
    copies = copies.with_columns(
        pl.col("source", "session_id", "timestamp", "agent_id", "row").first().over(key)
    )
    lengths = pl.col("text", "tool_input", "stdout", "stderr").str.len_bytes()
    fullness = [
        pl.col("tool_status").ne_missing("pending"),
        pl.col("exit_code").is_not_null(),
        pl.col("output_tokens").fill_null(-1),
        pl.sum_horizontal(lengths),
    ]
    copies = copies.sort(fullness, descending=True, maintain_order=True)
    return copies.unique("row", keep="first").drop("session_end")


def _fill_sessions(events: pl.DataFrame) -> pl.DataFrame:
    gappy = [
        name
        for name in (*SESSION_FACTS, "timestamp")
        if 0 < events[name].null_count() < events.height
    ]
    return events.with_columns(pl.col(gappy).forward_fill().backward_fill().over(_SESSION))
