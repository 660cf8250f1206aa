"""Changes to stored history: forgetting, dropping files, and applying new redaction rules.

A revision is recorded first and carried out by the intake assets, so one that is
interrupted is finished by the next run.
"""

import re
from collections.abc import Collection, Sequence

import msgspec
import polars as pl

from netlift.core.errors import InputError
from netlift.core.progress import progress
from netlift.intake.ledger import Ledger, save_ledger
from netlift.intake.lost_parts import is_in_own_session, lost_part_files
from netlift.intake.manifest import load_manifest
from netlift.intake.part_files import (
    part_file_key,
    reinstate_part_files,
    retired_part_files,
    rewrite_part_files,
    stored_part_files,
)
from netlift.intake.project_names import without_forgotten_names
from netlift.intake.rejects import save_rejects, stored_rejects
from netlift.intake.tables import DESENSITIZED_EVENTS
from netlift.intake.tombstones import Tombstones
from netlift.intake.user_names import letter_cases
from netlift.privacy.desensitize import redact_stored, stored_session_id
from netlift.privacy.hashing import HASH_PATTERN, keyed_hash
from netlift.privacy.version import RULES_VERSION
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_parquet
from netlift.warehouse.staged_write import Audit, count_secrets

REVISION_KEY = "warehouse/revision.json"


class Revision(msgspec.Struct, frozen=True):
    applies_rules: bool = False
    dropped_files: frozenset[str] = frozenset()
    are_pieces_done: bool = False


def pending_revision(home: Home) -> Revision | None:
    return home.read_record(REVISION_KEY, Revision)


def request_revision(
    home: Home, *, applies_rules: bool = False, dropped_files: Collection[str] = ()
) -> None:
    pending = pending_revision(home) or Revision()
    dropped = pending.dropped_files.union(dropped_files)
    home.write_record(REVISION_KEY, Revision(applies_rules or pending.applies_rules, dropped))


def extend_tombstones(home: Home, hashes: set[str]) -> None:
    """Store tombstones, and ask for a revision, which erases the stored rows that they match."""
    if hashes:
        request_revision(home)
        tombstones = Tombstones(home)
        tombstones.hashes |= hashes
        tombstones.save()


def admit_returned_part_files(home: Home, ledger: Ledger) -> None:
    """Take back retired files that a backup has returned.

    They may hold what was forgotten, or masked by `netlift redact`, while they were away.
    """
    if returned := retired_part_files(home).intersection(stored_part_files(home)):
        request_revision(home, applies_rules=ledger.rules_version == RULES_VERSION)
        reinstate_part_files(home, returned)


def find_sessions(home: Home, users: Sequence[str], sessions: Sequence[str]) -> pl.DataFrame:
    """The index rows of those sessions and users, named as logged or as stored."""
    manifest = load_manifest(home)
    if not manifest.days:
        raise InputError(f"nothing is stored in {home.path}")
    days = list(map(manifest.day_key, manifest.days))
    stored = {
        id_
        for day in days
        for id_ in read_parquet(home.store, day, ["user_id"])["user_id"].unique()
    }
    user_ids = {name: stored_user_ids(home, name, stored) for name in users}
    session_ids = {
        name: [name, stored_session_id(name, home.key, home.config.privacy)] for name in sessions
    }
    is_wanted = pl.col("user_id").is_in([id_ for ids in user_ids.values() for id_ in ids])
    is_wanted |= pl.col("session_id").is_in([id_ for ids in session_ids.values() for id_ in ids])
    found = pl.concat(read_parquet(home.store, day).filter(is_wanted) for day in days)
    for column, wanted in (("user_id", user_ids), ("session_id", session_ids)):
        for name, ids in wanted.items():
            if not found[column].is_in(ids).any():
                kind = column.removesuffix("_id")
                raise InputError(f"no stored session has the {kind} {name!r}; nothing was erased")
    return found


def stored_user_ids(home: Home, name: str, stored: set[str]) -> list[str]:
    """The stored hashes of a name in any letter case, or the hash that was given."""
    if name in stored:
        return [name]
    hashes = (keyed_hash(home.key, "user", spelling) for spelling in letter_cases(name))
    return list(stored.intersection(hashes))


def has_id_collision(home: Home, sessions: Sequence[str]) -> bool:
    """Whether any of these ids is in use, as it is when s1~2 takes the place of an erased s1."""
    manifest = load_manifest(home)
    ids = (read_parquet(home.store, manifest.day_key(d), ["session_id"]) for d in manifest.days)
    return bool(sessions) and any(day["session_id"].is_in(sessions).any() for day in ids)


def add_tombstones(home: Home, index_rows: pl.DataFrame, users: Sequence[str]) -> None:
    """Record the tombstones of what `find_sessions` found, and ask for it to be erased."""
    with home.store.lock("intake"):
        tombstones = Tombstones(home)
        for name in users:
            for user_id in stored_user_ids(home, name, {*index_rows["user_id"].unique()}):
                tombstones.add_user_tombstone(user_id)
            if not re.fullmatch(HASH_PATTERN, name):
                tombstones.add_name_tombstones(name)
        for (part,), rows in index_rows.group_by("piece"):
            copies = read_parquet(home.store, part_file_key(part)).gather(rows["piece_row"])
            copies = copies.with_columns(rows["user_id"])
            tombstones.add_event_tombstones(copies)
            # A fork holds copies of the session's events, but is not itself to be forgotten.
            is_own = rows.select(is_in_own_session()).to_series()
            tombstones.add_session_tombstones(copies.filter(is_own))
        request_revision(home)
        tombstones.save()


def revise_part_files(home: Home, ledger: Ledger, audit: Audit) -> None:
    """Apply the pending revision to part files, ledger and rejects. Needs the intake lock."""
    revision = pending_revision(home)
    if revision is None or revision.are_pieces_done:
        return
    tombstones = Tombstones(home)
    is_kept = ~pl.col("file_id").is_in(list(revision.dropped_files))

    def with_masked_paths(rows: pl.DataFrame) -> pl.DataFrame:
        paths = rows["source"].unique()
        masked = dict(zip(paths, tombstones.mask_forgotten_names(paths), strict=True))
        return rows.with_columns(pl.col("source").replace(masked))

    def revised(rows: pl.DataFrame) -> pl.DataFrame:
        rows = tombstones.drop_forgotten(rows.filter(is_kept))
        # Under settings that have become stricter, a part file would fail its gate.
        if revision.applies_rules or count_secrets(rows, DESENSITIZED_EVENTS, home.config.privacy):
            rows, masked = redact_stored(rows, home.key, home.config.privacy)
            ledger.add_masked(masked)
        return with_masked_paths(without_forgotten_names(rows, tombstones))

    parts = stored_part_files(home)
    with progress("Revising history", len(parts)) as advance:
        for part in parts:
            ledger.replace_part_files(rewrite_part_files(home, [part], revised, audit))
            advance(1)
    if revision.applies_rules:
        ledger.rules_version = RULES_VERSION
    for file_id in revision.dropped_files:
        ledger.files.pop(file_id, None)
    sources = tombstones.mask_forgotten_names(entry.source for entry in ledger.files.values())
    for entry, source in zip(ledger.files.values(), sources, strict=True):
        entry.source = source
    save_rejects(home, with_masked_paths(stored_rejects(home).filter(is_kept)))
    save_ledger(home, ledger)
    # A lost file may yet be put back, and must then be revised as well.
    if not lost_part_files(home):
        home.write_record(REVISION_KEY, msgspec.structs.replace(revision, are_pieces_done=True))
