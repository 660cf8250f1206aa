"""The events stage: a day's events, read from the part files, with one copy of each."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import polars as pl

from netlift.core.contract import DAY, Table
from netlift.core.event_columns import EVENT_COLUMNS, with_later_columns
from netlift.core.model_names import canonical_model
from netlift.intake.deduplication import fullest_copies
from netlift.intake.part_files import part_file_key
from netlift.intake.speakers import drop_repeated_tokens, link_subagents, reattribute
from netlift.intake.tables import SITTING_COLUMNS
from netlift.stages.passes import computed_chunks
from netlift.stages.stage import DayContext, Stage
from netlift.warehouse.partitions import read_row_groups, read_rows_at
from netlift.warehouse.staged_write import StagedWrite
from netlift.warehouse.store import Store

_READING_THREADS = 2
_PART_FILE_COLUMNS = (
    *(name for name in EVENT_COLUMNS if name not in SITTING_COLUMNS),
    *("is_replayed", "source", "first_seen_at", "position"),
)

EVENTS = Table(
    name="events",
    key=("event_id",),
    columns={
        "day": DAY,
        **{name: c.made_from("desensitized_events", name) for name, c in EVENT_COLUMNS.items()},
        "model": EVENT_COLUMNS["model"].made_from("desensitized_events", "model_raw"),
        **{name: c.made_from("session_index", name) for name, c in SITTING_COLUMNS.items()},
    },
)


def build(context: DayContext, output: StagedWrite) -> None:
    manifest, store = context.session_index()
    indexed = manifest.days[context.day]
    output.rows_in = indexed.copies
    output.dropped["duplicate"] = indexed.copies - indexed.events
    for _, kept in computed_chunks(context, _index_chunks, partial(_kept_copies, store)):
        # These look across a session's sittings, and so must see one day only.
        events = drop_repeated_tokens(link_subagents(kept))
        logged = events["model_raw"].drop_nulls().unique()
        names = {name: canonical_model(name, context.config.model_names) for name in logged}
        output.write(EVENTS.conform(events.with_columns(model=pl.col("model_raw").replace(names))))


def _index_chunks(context: DayContext) -> Iterator[list[pl.DataFrame]]:
    manifest, store = context.session_index()
    return ([index] for index in read_row_groups(store, manifest.day_key(context.day)))


def _kept_copies(store: Store, index: pl.DataFrame) -> pl.DataFrame:
    return fullest_copies(reattribute(_read_copies(store, index)))


def _read_copies(store: Store, index: pl.DataFrame) -> pl.DataFrame:
    """Each row of the index, joined to the part file's row that it points at."""
    index = index.sort("piece", "piece_row")

    def read(rows: pl.DataFrame) -> pl.DataFrame:
        key = part_file_key(rows["piece"][0])
        found = read_rows_at(store, key, rows["piece_row"], _PART_FILE_COLUMNS)
        return with_later_columns(found).select(_PART_FILE_COLUMNS)

    with ThreadPoolExecutor(_READING_THREADS) as pool:
        stored = pl.concat(pool.map(read, index.partition_by("piece")))
    return index.hstack(stored.rename({"position": "position_in_file"}))


STAGE = Stage(
    name="events",
    table=lambda _config: EVENTS,
    build=build,
    upstream=(),
    settings=lambda _config: ("model_names",),
)
