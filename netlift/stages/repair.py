"""Restores the events of lost part files from the daily `events` table, often their last copy."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import polars as pl

from netlift.core.errors import NetliftError
from netlift.core.event_columns import with_later_columns
from netlift.intake.deduplication import is_unique_id
from netlift.intake.ledger import Ledger, load_ledger
from netlift.intake.lost_parts import (
    is_in_own_session,
    logged_event_id,
    lost_part_files,
    retire_recovered,
    unrecovered_copies,
)
from netlift.intake.manifest import load_manifest
from netlift.intake.part_files import (
    fills_part_file,
    publish_part_files,
    retire_part_files,
    write_part_file,
)
from netlift.intake.project_names import note_stored_project_names
from netlift.intake.sources import Owner
from netlift.intake.tables import DESENSITIZED_EVENTS
from netlift.intake.tombstones import Tombstones
from netlift.privacy.desensitize import redact_stored
from netlift.privacy.hashing import keyed_hash
from netlift.stages.events import EVENTS
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import (
    partition_key,
    published_days,
    read_parquet,
    read_row_groups,
)
from netlift.warehouse.staged_write import Audit, StagedWrite

_SOURCE = "restored from the daily tables"
# A day that is out of date may hold another event under the same id.
_SAME_EVENT = ("event_id", "session_id", "timestamp")
_POSITIONS_A_SITTING = 2**32


def restore_lost_events(home: Home, audit: Audit) -> int:
    """Stores again each session that lost events which a day still holds, and counts those."""
    with home.store.lock("intake"):
        ledger = load_ledger(home)
        copies = unrecovered_copies(home, lost_part_files(home), ledger)
        if copies is None:
            return 0
        copies = _still_in_daily_tables(home, copies)
        # Sessions are restored whole, since only that keeps their events in order.
        sessions = copies.unique("session_id", keep="first").select("session_id", "piece")
        owners = _owners(home, ledger, sessions["piece"].unique())
        for rows in _filling_part_files(_rows_of(home, sessions.join(owners, on="piece"))):
            _store(home, rows, audit)
        retire_recovered(home, ledger)
        return copies["event_id"].n_unique()


def accept_loss(home: Home) -> list[str]:
    """Retires the part files that are still lost, and returns their names."""
    with home.store.lock("intake"):
        lost = lost_part_files(home)
        retire_part_files(home, lost)
        return lost


def _still_in_daily_tables(home: Home, copies: pl.DataFrame) -> pl.DataFrame:
    kept = [copies.clear()]
    for day in sorted(published_days(home.store, EVENTS.name).keys() & {*copies["day"]}):
        events = read_parquet(home.store, partition_key(EVENTS.name, day), ["day", *_SAME_EVENT])
        kept.append(copies.join(events, on=["day", *_SAME_EVENT], how="semi"))
    return pl.concat(kept)


def _owners(home: Home, ledger: Ledger, parts: Iterable[str]) -> pl.DataFrame:
    """The owner of each part file's logs. Where they had several, a namespace of its own."""
    rows = []
    for part in parts:
        owners = {entry.owner for entry in ledger.files.values() if part in entry.part_files}
        unknown = Owner(keyed_hash(home.key, "source", part), False, None)
        owner = owners.pop() if len(owners) == 1 else unknown
        rows.append({"piece": part, **msgspec.structs.asdict(owner)})
    schema = {name: DESENSITIZED_EVENTS.schema[name] for name in Owner.__struct_fields__}
    return pl.DataFrame(rows, schema={"piece": pl.String, **schema})


def _rows_of(home: Home, sessions: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The sessions' events as rows of desensitized_events, a chunk at a time."""
    manifest = load_manifest(home)
    # Each session stands for a log file, so that two with one logged id stay apart.
    files = [keyed_hash(home.key, "file", "/".join(row[:2])) for row in sessions.iter_rows()]
    sessions = sessions.with_columns(file_id=pl.Series(files, dtype=pl.String)).drop("piece")
    for day in sorted(published_days(home.store, EVENTS.name).keys() & manifest.days.keys()):
        index = read_parquet(home.store, manifest.day_key(day), [*_SAME_EVENT, "logged_session_id"])
        index = index.join(sessions, on="session_id").sort(is_in_own_session(), descending=True)
        if index.is_empty():
            continue
        index = index.unique("event_id", keep="first")
        for events in read_row_groups(home.store, partition_key(EVENTS.name, day)):
            yield _as_logged(events.join(index, on=_SAME_EVENT, maintain_order="left"))


def _as_logged(events: pl.DataFrame) -> pl.DataFrame:
    is_undated, time = pl.col("is_undated"), pl.col("timestamp")
    rows = pl.concat(
        [DESENSITIZED_EVENTS.empty(), with_later_columns(events)], how="diagonal_relaxed"
    ).with_columns(
        event_id=logged_event_id(),
        session_id="logged_session_id",
        timestamp=pl.when(~is_undated).then(time),
        first_seen_at=pl.when(is_undated).then(time).otherwise(time.min().over("sitting_id")),
        position=pl.col("sitting_number") * _POSITIONS_A_SITTING + pl.col("position"),
        is_portable=logged_event_id() == pl.col("event_id"),
        is_replayed=False,
        has_unique_id=is_unique_id(pl.col("logged_session_id")),
        source=pl.lit(_SOURCE),
    )
    return DESENSITIZED_EVENTS.conform(note_stored_project_names(rows))


def _filling_part_files(chunks: Iterable[pl.DataFrame]) -> Iterator[list[pl.DataFrame]]:
    held: list[pl.DataFrame] = []
    for chunk in chunks:
        held.append(chunk)
        if fills_part_file(sum(map(len, held)), sum(int(each.estimated_size()) for each in held)):
            yield held
            held = []
    if held:
        yield held


def _store(home: Home, chunks: Sequence[pl.DataFrame], audit: Audit) -> None:
    rows, privacy = pl.concat(chunks), home.config.privacy
    # The rules may have become stricter since the day was built.
    kept, _ = redact_stored(Tombstones(home).drop_forgotten(rows), home.key, privacy)
    with home.staging() as folder:
        output = StagedWrite(DESENSITIZED_EVENTS, folder, privacy, rows_in=rows.height)
        output.dropped["forgotten"] = rows.height - kept.height
        write_part_file(output, kept)
        [failures] = audit([output])
        if failures:
            raise NetliftError(f"the restored events failed their gate: {'; '.join(failures)}")
        publish_part_files(home, output.files)
