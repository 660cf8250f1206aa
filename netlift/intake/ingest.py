"""The desensitized_events stage: each new or changed file is read, audited and stored."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import polars as pl

from netlift.core.batching import batches_up_to
from netlift.core.progress import Advance, progress
from netlift.intake.assignments import are_assignments_current
from netlift.intake.file_groups import GroupInput, GroupResult, read_group, row_hash, stored_rows
from netlift.intake.grouping import group_files
from netlift.intake.inbox import load_batches, waiting_batches
from netlift.intake.ledger import Ledger, LedgerEntry, load_ledger, needs_reading, save_ledger
from netlift.intake.lost_parts import lost_part_files, retire_recovered
from netlift.intake.manifest import is_index_current, load_manifest
from netlift.intake.part_files import (
    part_files_by_log,
    publish_part_files,
    rewrite_part_files,
    stored_part_files,
)
from netlift.intake.reader_pool import read_groups
from netlift.intake.rejects import replace_rejects
from netlift.intake.revision import (
    admit_returned_part_files,
    extend_tombstones,
    pending_revision,
    revise_part_files,
)
from netlift.intake.sources import SourceFile, source_files
from netlift.intake.tables import DESENSITIZED_EVENTS
from netlift.privacy.version import RULES_VERSION
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import Audit, StageResult

# What an earlier reader took a file for, and what it is. Nothing of such a reading is kept.
_MISTAKEN_FORMATS = (("chat", "cline"), ("chat", "cline-sdk"), ("claude-code", "qwen-code"))
# The same, where only the ids differ. Such a log may have been rotated, so what it has lost stays.
_RENAMING = (("chat", "litellm"),)
# Groups go through the gate together up to this many events, since most of its cost is fixed.
_AUDITED_ROWS = 100_000


def unread_files(home: Home, ledger: Ledger) -> list[SourceFile]:
    parts = set(stored_part_files(home))
    return [file for file in source_files(home) if needs_reading(home, ledger, file, parts)]


def is_intake_due(home: Home) -> bool:
    return bool(
        is_index_due(home) or waiting_batches(home) or unread_files(home, load_ledger(home))
    )


def is_index_due(home: Home) -> bool:
    manifest = load_manifest(home)
    is_current = is_index_current(home, manifest) and are_assignments_current(home, manifest)
    return bool(pending_revision(home) or not is_current or lost_part_files(home))


def ingest(home: Home, audit: Audit) -> StageResult:
    """Store the inbox and every new or changed file. One that fails the gate is held back."""
    with home.store.lock("intake"), home.staging() as folder:
        ledger = load_ledger(home)
        admit_returned_part_files(home, ledger)
        if not stored_part_files(home) and not lost_part_files(home):
            ledger.rules_version = RULES_VERSION
        collected = load_batches(home, ledger, folder, audit)
        retire_recovered(home, ledger)
        revise_part_files(home, ledger, audit)
        files = unread_files(home, ledger)
        if not files:
            return collected
        _change_owners(home, ledger, files, audit)
        intake = _Intake(home, ledger, files, folder, audit)
        size = sum(file.file.size for file in files)
        groups = read_groups(home, map(intake.prepare, group_files(ledger, files)), size)
        with progress("Reading logs", size) as advance, closing(groups):
            read = _with_progress(groups, advance)
            for batch in batches_up_to(_AUDITED_ROWS, read, lambda group: group.output.rows_in):
                intake.store(batch)
        retire_recovered(home, ledger)
        revise_part_files(home, ledger, audit)
        failures = [*collected.failures, *intake.failures]
        return StageResult(failures, collected.rows + intake.rows, intake.counts)


def _with_progress(groups: Iterable[GroupResult], advance: Advance) -> Iterator[GroupResult]:
    for group in groups:
        advance(sum(file.file.size for file in group.files))
        yield group


def _change_owners(home: Home, ledger: Ledger, files: Sequence[SourceFile], audit: Audit) -> None:
    """Apply a later --user or --namespace to what is already stored."""
    moved = {
        file.file_id: msgspec.structs.asdict(file.owner)
        for file in files
        if file.file_id in ledger.files and ledger.files[file.file_id].owner != file.owner
    }
    if not moved:
        return
    rows = [{"file_id": file_id, **owner} for file_id, owner in moved.items()]
    owners = pl.DataFrame(rows, schema={name: DESENSITIZED_EVENTS.schema[name] for name in rows[0]})
    parts = {part for held in part_files_by_log(home, moved).values() for part in held}
    successors = rewrite_part_files(
        home, parts, lambda rows: rows.update(owners, on="file_id", include_nulls=True), audit
    )
    ledger.replace_part_files(successors)


def _is_same_file(old: LedgerEntry, new: LedgerEntry) -> bool:
    """Whether an unchanged file was read again by another reader, and no worse."""
    return (
        old.file_fingerprint == new.file_fingerprint
        and old.fingerprint != new.fingerprint
        and new.rejected <= old.rejected
    )


class _Intake:
    def __init__(
        self, home: Home, ledger: Ledger, files: Sequence[SourceFile], folder: Path, audit: Audit
    ) -> None:
        self._home, self._ledger, self._folder, self._audit = home, ledger, folder, audit
        self._now = datetime.now(UTC)
        self._earlier_parts = part_files_by_log(home, {file.file_id for file in files})
        self.failures: list[str] = []
        self.counts: Counter[str] = Counter()
        self.rows = 0

    def prepare(self, files: Sequence[SourceFile]) -> GroupInput:
        stored = stored_rows(self._home, files, self._earlier_parts)
        return GroupInput(files, stored, self._folder, self._now)

    def store(self, groups: Sequence[GroupResult]) -> None:
        verdicts = self._audit([group.output for group in groups])
        for group, failures in zip(groups, verdicts, strict=True):
            self._store_group(group, failures)

    def _store_group(self, group: GroupResult, failures: Sequence[str]) -> None:
        files = group.files
        if failures and len(files) > 1:
            # Halve the group until the files at fault stand alone.
            for half in (files[: len(files) // 2], files[len(files) // 2 :]):
                self.store([read_group(self._home, self.prepare(half))])
            return
        if failures:
            [entry] = group.entries.values()
            entry.state, entry.reason = "held back", entry.reason or "; ".join(failures)
            # What was stored from the file before is still its own, and must not vanish unseen.
            if last := self._ledger.files.get(files[0].file_id):
                entry.part_files = last.part_files
            group.reject(files[0], [(None, f"held back by the gate: {entry.reason}")])
            self.failures.append(f"{entry.source}: {entry.reason}")
        else:
            self._publish(group)
        replace_rejects(self._home, group.entries, group.rejects)
        self._ledger.files.update(group.entries)
        save_ledger(self._home, self._ledger)

    def _publish(self, group: GroupResult) -> None:
        extend_tombstones(self._home, group.tombstones)
        parts = publish_part_files(self._home, group.output.files)
        for file_id, entry in group.entries.items():
            entry.part_files = [*self._earlier_parts.get(file_id, ()), *parts]
        self._drop_misread(group)
        self._ledger.add_masked(group.masked)
        self.rows += group.output.rows_out
        self.counts["files read"] += len(group.entries)
        self.counts["records rejected"] += sum(each.rejected for each in group.entries.values())
        self.counts["values masked"] += group.masked.total()
        self.counts.update(group.output.dropped)

    def _drop_misread(self, group: GroupResult) -> None:
        """Delete stored rows that an unchanged file no longer gives, with a new reader or settings.

        A file that has lost events is left alone, since the stored rows are their only copy.
        """
        reread = [
            file_id
            for file_id, new in group.entries.items()
            if (old := self._ledger.files.get(file_id))
            and (old.state, new.state) == ("stored", "stored")
            and old.is_whole
            and (_is_same_file(old, new) or (old.format, new.format) in _MISTAKEN_FORMATS)
        ]
        renamed = [
            file_id
            for file_id, new in group.entries.items()
            if (old := self._ledger.files.get(file_id)) and (old.format, new.format) in _RENAMING
        ]
        is_gone = pl.col("row").is_in(group.vanished["row"].implode())
        misread = group.unmatched.filter(
            pl.col("file_id").is_in(reread) | (pl.col("file_id").is_in(renamed) & ~is_gone)
        )
        parts = {p for file_id in set(misread["file_id"]) for p in self._earlier_parts[file_id]}
        is_misread = row_hash().is_in(misread["row"].implode())
        successors = rewrite_part_files(
            self._home, parts, lambda rows: rows.filter(~is_misread), self._audit
        )
        for file_id in reread:
            group.entries[file_id].is_whole = True
        self._ledger.files.update(group.entries)
        self._ledger.replace_part_files(successors)
        for held in self._earlier_parts.values():
            held[:] = [new for old in held for new in successors.get(old, [old])]
