"""The events stage: a day's copies, gathered from the pieces, with each event kept once."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from netlift.contract import Column, Table
from netlift.intake.pieces import piece_key
from netlift.intake.tables import SITTING_COLUMNS
from netlift.logs.columns import EVENT_COLUMNS
from netlift.models import canonical_model
from netlift.stages.stage import DayWork, Stage
from netlift.warehouse.draft import Draft
from netlift.warehouse.engine import connect, sql_text
from netlift.warehouse.partitions import read_parquet, read_row_groups

_CHUNK_ROWS = 100_000


def _lineage(name: str, column: Column) -> Column:
    if name in SITTING_COLUMNS:
        return replace(SITTING_COLUMNS[name], derived_from=(f"session_index.{name}",))
    origin = "model_raw" if name == "model" else name
    return replace(column, derived_from=(f"desensitized_events.{origin}",))


EVENTS = Table(
    name="events",
    description="One row per desensitized, deduplicated event.",
    key=("event_id",),
    columns={
        name: _lineage(name, column)
        for name, column in (
            {"day": SITTING_COLUMNS["day"]} | EVENT_COLUMNS | SITTING_COLUMNS
        ).items()
    },
)


def _build(work: DayWork, draft: Draft) -> None:
    indexed = work.manifest.days[work.day]
    draft.rows_in = indexed.copies
    draft.dropped["duplicate"] = indexed.copies - indexed.events
    for index in _index_chunks(work):
        copies = _copies(work, index)
        logged = copies["model_raw"].drop_nulls().unique().to_list()
        model_names = pl.DataFrame(
            {
                "model_raw": logged,
                "model": [canonical_model(m, work.config.models) for m in logged],
            },
            schema={"model_raw": pl.String, "model": pl.String},
        )
        with connect(
            session_index=index, desensitized_events=copies, model_names=model_names
        ) as db:
            draft.write(EVENTS.conform(db.sql(sql_text("events")).pl()))


def _index_chunks(work: DayWork) -> Iterator[pl.DataFrame]:
    """Whole sessions, in the order of their pieces, so that a chunk draws on few pieces."""
    key = work.manifest.day_key(work.day)
    sessions = (
        read_parquet(work.home.store, key, ["session_id", "piece"])
        .group_by("session_id")
        .agg(pl.len(), pl.col("piece").min())
        .sort("piece", "session_id")
        .with_columns(chunk=pl.col("len").cum_sum() // _CHUNK_ROWS)
    )
    for chunk in sessions.partition_by("chunk"):
        yield pl.concat(
            rows.join(chunk, on="session_id", how="semi")
            for rows in read_row_groups(work.home.store, key)
        )


def _copies(work: DayWork, index: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(
        read_parquet(work.home.store, piece_key(piece))
        .with_columns(piece=pl.lit(piece), piece_row=pl.int_range(pl.len()))
        .join(wanted, on="piece_row", how="semi")
        for (piece,), wanted in index.group_by("piece")
    )


STAGE = Stage(
    name="events",
    table=lambda _config: EVENTS,
    build=_build,
    upstream=(),
    code=("stages/events.py", "models.py"),
    sql=("events",),
    settings=lambda config: {name: model.aliases for name, model in config.models.items()},
)
