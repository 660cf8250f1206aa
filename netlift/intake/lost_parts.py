"""Finds part files that are gone though netlift did not delete them, and what went with them."""

from collections.abc import Collection, Iterator
from datetime import date

import polars as pl

from netlift.core.formatting import count_of, list_days
from netlift.intake.ledger import Ledger, load_ledger
from netlift.intake.manifest import load_manifest
from netlift.intake.part_files import (
    part_file_key,
    retire_part_files,
    retired_part_files,
    stored_part_files,
)
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_parquet

_MAX_NAMED = 5
_INDEX_COLUMNS = ("day", "piece", "session_id", "logged_session_id", "event_id", "timestamp")


def lost_part_files(home: Home) -> list[str]:
    """The part files that the index or the ledger names, and that are neither there nor retired."""
    # Read in this order, it needs no lock: a file is stored before it is named, and retired
    # before it is deleted.
    named = {*load_manifest(home).part_files}
    named.update(*(entry.part_files for entry in load_ledger(home).files.values()))
    absent = named - {*stored_part_files(home)}
    return sorted(absent - retired_part_files(home)) if absent else []


def logged_event_id() -> pl.Expr:
    """For a row of the index, its event's id without the session that the index put before it."""
    rest = pl.col("event_id").str.strip_prefix(pl.col("logged_session_id"))
    is_scoped = (rest != pl.col("event_id")) & rest.str.contains(r"^(~\d+)?/")
    return pl.when(is_scoped).then(rest.str.replace(r"^(~\d+)?/", "")).otherwise("event_id")


def is_in_own_session() -> pl.Expr:
    """For a row of the index, whether the copy was logged in the session that owns the event."""
    return pl.col("session_id").str.starts_with(pl.col("logged_session_id"))


def unrecovered_copies(home: Home, lost: Collection[str], ledger: Ledger) -> pl.DataFrame | None:
    """The index's rows in lost files that nothing has replaced; None if the index cannot tell.

    A copy that was stored before the loss may be less full than the lost one. It counts only once
    all the logs of the lost file have been read again, and have added nothing to it.
    """
    manifest = load_manifest(home)
    if not manifest.days or not {*manifest.part_files}.issuperset(lost):
        return None
    try:
        copies = pl.concat(
            read_parquet(home.store, manifest.day_key(day), _INDEX_COLUMNS).filter(
                pl.col("piece").is_in(list(lost))
            )
            for day in manifest.days
        )
    except DamagedFile:
        return None
    unread = {part for entry in ledger.files.values() if entry.events for part in entry.part_files}
    is_read_again = ~pl.col("piece").is_in(list(unread))
    # History that a fork repeats is safe in whichever session it is stored.
    is_repeated = (logged_event_id() == pl.col("event_id")) & ~is_in_own_session()
    scope = pl.when(~is_repeated).then("logged_session_id")
    copies = copies.with_columns(key=_copy_key(scope, logged_event_id()))
    for part in stored_part_files(home):
        stored = read_parquet(home.store, part_file_key(part), ["session_id", "event_id"])
        scopes = pl.col("session_id"), pl.lit(None, pl.String)
        keys = pl.concat(stored.select(key=_copy_key(s, pl.col("event_id"))) for s in scopes)["key"]
        is_new = part not in manifest.part_files
        copies = copies.filter(~(pl.col("key").is_in(keys.implode()) & (is_read_again | is_new)))
    return copies.drop("key")


def _copy_key(session_id: pl.Expr, event_id: pl.Expr) -> pl.Expr:
    # The index adds ~2 to an id that two events share.
    logged = event_id.str.replace(r"~\d+$", "")
    return pl.concat_str(session_id.fill_null(""), logged, separator="\0").hash()


def retire_recovered(home: Home, ledger: Ledger) -> None:
    """Retire the lost part files whose events are all stored again. Needs the intake lock."""
    lost = {*lost_part_files(home)} & {*load_manifest(home).part_files}
    if lost and (copies := unrecovered_copies(home, lost, ledger)) is not None:
        retire_part_files(home, lost - {*copies["piece"]})


def loss_lines(home: Home) -> Iterator[str]:
    """Names what is lost and the ways on. Gives nothing if nothing is."""
    lost = lost_part_files(home)
    if not lost:
        return
    for part in lost[:_MAX_NAMED]:
        yield f"Missing from the durable record: {part_file_key(part)}"
    if len(lost) > _MAX_NAMED:
        yield f"Missing as well: {count_of(len(lost) - _MAX_NAMED, 'more file')} of that folder"
    copies = unrecovered_copies(home, lost, load_ledger(home))
    if copies is not None and copies.height:
        days: list[date] = copies["day"].unique().sort().to_list()
        yield f"  At stake: {count_of(copies['event_id'].n_unique(), 'event')} ({list_days(days)})."
    yield "  The daily tables are kept as they are, and no day is built until this is settled."
    yield "  Put the file or its logs back from a backup, then run netlift run. With no backup,"
    yield "  netlift repair restores the events from the daily tables."
    yield "  To go on without those that it cannot restore: netlift repair --accept-loss"
