"""Reads a group of log files into staged, desensitized part files. Raw text stays in memory."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from netlift.core.errors import NetliftError
from netlift.core.event_columns import EVENT_COLUMNS
from netlift.intake.deduplication import is_unique_id
from netlift.intake.home_users import note_home_users
from netlift.intake.ledger import FileState, LedgerEntry, read_fingerprint
from netlift.intake.part_files import fills_part_file, read_part_file, write_part_file
from netlift.intake.project_names import note_project_names, without_forgotten_names
from netlift.intake.sources import SourceFile
from netlift.intake.tables import DESENSITIZED_EVENTS, REJECTS
from netlift.intake.tombstones import Tombstones
from netlift.logs.checkpoints import link_checkpoints
from netlift.logs.errors import NotALog, UnreadableLog
from netlift.logs.files import LogFile
from netlift.logs.links import count_links
from netlift.logs.parsing import ParsedBatch, parse_file
from netlift.privacy.desensitize import desensitize
from netlift.privacy.redactor import redact_texts
from netlift.warehouse.damage import describe_crash
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import StagedWrite

# A few bad lines in a tiny file are no sign that the file was misread.
_MIN_REJECTS = 5


@dataclass(frozen=True)
class GroupInput:
    files: Sequence[SourceFile]
    # Hashes of the rows that are already stored from these files.
    stored_rows: pl.DataFrame
    folder: Path
    now: datetime


@dataclass
class GroupResult:
    files: Sequence[SourceFile]
    output: StagedWrite
    # Stored rows that were not read again: `file_id`, and hashes `row`, `event` and `words`.
    unmatched: pl.DataFrame
    # Those of them whose time and words were not read again either.
    vanished: pl.DataFrame
    entries: dict[str, LedgerEntry] = field(default_factory=dict)
    rejects: list[pl.DataFrame] = field(default_factory=list)
    masked: Counter[str] = field(default_factory=Counter)
    # New tombstones, of sessions that turned out to be a forgotten user's.
    tombstones: set[str] = field(default_factory=set)

    def reject(self, file: SourceFile, rejects: Sequence[tuple[int | None, str]]) -> None:
        if rejects:
            rows = [(file.shown_path, line, reason, file.file_id) for line, reason in rejects]
            self.rejects.append(pl.DataFrame(rows, schema=REJECTS.schema, orient="row"))


def read_group(
    home: Home, work: GroupInput, on_progress: Callable[[int], None] = lambda _: None
) -> GroupResult:
    """Tells `on_progress` the size of each file that is done, and 0 for each batch within one."""
    reader = _GroupReader(home, work, on_progress)
    logs = link_checkpoints([file.file for file in work.files])
    for file, log in zip(work.files, logs, strict=True):
        reader.read(file, log)
        on_progress(file.file.size)
    reader.flush()
    for file_id in reader.missing_events["file_id"].unique():
        reader.group.entries[file_id].is_whole = False
    return reader.group


def row_hash() -> pl.Expr:
    """A hash of a row's file and content. It differs between Polars versions: never store it."""
    return pl.struct("file_id", "is_withdrawn", *EVENT_COLUMNS).hash()


def _hashes(rows: pl.DataFrame) -> pl.DataFrame:
    event, words = pl.struct("session_id", "event_id"), pl.struct("timestamp", "role", "text")
    return rows.select("file_id", row=row_hash(), event=event.hash(), words=words.hash())


def stored_rows(
    home: Home, files: Sequence[SourceFile], earlier_parts: Mapping[str, Sequence[str]]
) -> pl.DataFrame:
    parts = {part for file in files for part in earlier_parts.get(file.file_id, ())}
    stored = (_hashes(read_part_file(home, part)) for part in parts)
    rows = pl.concat([_hashes(DESENSITIZED_EVENTS.empty()), *stored])
    return rows.filter(pl.col("file_id").is_in([file.file_id for file in files]))


class _GroupReader:
    def __init__(self, home: Home, work: GroupInput, on_progress: Callable[[int], None]) -> None:
        self._home, self._on_progress = home, on_progress
        self._now = work.now
        self._stored_rows = self.missing_events = work.stored_rows
        self._tombstones = Tombstones(home)
        self._held: list[pl.DataFrame] = []
        self._held_origins: list[dict[str, object]] = []
        self._held_rows = self._held_bytes = 0
        output = StagedWrite(DESENSITIZED_EVENTS, work.folder, home.config.privacy)
        self.group = GroupResult(work.files, output, work.stored_rows, work.stored_rows)

    def read(self, file: SourceFile, log: LogFile) -> None:
        fingerprint = read_fingerprint(self._home, file)
        entry = LedgerEntry(file.shown_path, file.owner, fingerprint, self._now)
        entry.file_fingerprint = file.file.fingerprint
        self.group.entries[file.file_id] = entry
        batches = parse_file(log, self._home.config.logs)
        while True:
            try:
                batch = next(batches, None)
            except (Exception, pl.exceptions.PanicException) as error:
                entry.state, entry.reason = _state_and_reason(error)
                self.group.reject(file, [(None, entry.reason)])
                if entry.events:
                    # What came before the error may be misread, as with an ambiguous date.
                    self.group.output.faults["files that proved unreadable part of the way"] += 1
                if isinstance(error, OSError) or isinstance(error.__context__, OSError):
                    entry.fingerprint = ""  # the cause may pass, so the next run tries again
                return
            if batch is None:
                break
            self._add_batch(file, entry, batch)
            self._on_progress(0)
        limit = self._home.config.pipeline.max_rejected_share * (entry.records + entry.rejected)
        if entry.rejected >= _MIN_REJECTS and entry.rejected > limit:
            self.group.output.faults["files whose records were mostly rejected"] += 1

    def _add_batch(self, file: SourceFile, entry: LedgerEntry, batch: ParsedBatch) -> None:
        entry.format = batch.format
        entry.records += batch.records
        entry.rejected += len(batch.rejects)
        entry.events += batch.events.height - count_links(batch.events)
        if batch.unknown:
            names = redact_texts(pl.Series(list(batch.unknown)), self._home.config.privacy).texts
            for name, count in zip(names, batch.unknown.values(), strict=True):
                entry.unknown[name] = entry.unknown.get(name, 0) + count
        self.group.reject(file, batch.rejects)
        self._held.append(batch.events)
        self._held_origins.append({**file.columns, "first_seen_at": self._now})
        self.group.output.rows_in += batch.events.height
        self._held_rows += batch.events.height
        self._held_bytes += int(batch.events.estimated_size())
        if fills_part_file(self._held_rows, self._held_bytes):
            self.flush()

    def flush(self) -> None:
        if not self._held_rows:
            return
        raw = note_home_users(with_origins(self._held, self._held_origins), self._home.key)
        raw = note_project_names(raw, self._home.config.privacy)
        self._held, self._held_origins, self._held_rows, self._held_bytes = [], [], 0, 0
        try:
            safe, masked = desensitize(raw, self._home.key, self._home.config.privacy)
        except (NetliftError, OSError, MemoryError):
            raise
        except (Exception, pl.exceptions.PanicException) as error:
            # The gate then finds the file at fault, and lets the others through.
            output = self.group.output
            output.faults[f"events whose redaction failed ({describe_crash(error)})"] += raw.height
            output.dropped["not redacted"] += raw.height
            return
        self._tombstones.add_other_cases(raw)
        allowed = self._tombstones.drop_forgotten(safe)
        new = allowed = without_forgotten_names(allowed, self._tombstones)
        self.group.tombstones = self._tombstones.added
        if self._stored_rows.height:
            read = _hashes(allowed)
            self.group.unmatched = self.group.unmatched.join(read, on="row", how="anti")
            self.group.vanished = self.group.vanished.join(read, ["file_id", "words"], how="anti")
            self.missing_events = self.missing_events.join(read, ["file_id", "event"], how="anti")
            new = allowed.filter(~read["row"].is_in(self._stored_rows["row"].implode()))
        if new.height < safe.height:
            # Count the masks of new rows only, or a growing file's would be counted daily.
            fresh = raw.join(new, on=["file_id", "position"], how="semi")
            masked = desensitize(fresh, self._home.key, self._home.config.privacy)[1]
        self.group.masked.update(masked)
        output = self.group.output
        output.dropped["forgotten"] += safe.height - allowed.height
        output.dropped["already stored"] += allowed.height - new.height
        write_part_file(output, DESENSITIZED_EVENTS.conform(new))


def with_origins(batches: list[pl.DataFrame], origins: list[dict[str, object]]) -> pl.DataFrame:
    """The batches as one frame, each with the columns that say where it came from."""
    schema = DESENSITIZED_EVENTS.schema
    columns = pl.DataFrame(origins, schema={name: schema[name] for name in origins[0]})
    repeated = columns[np.repeat(np.arange(len(batches)), [len(batch) for batch in batches])]
    events = pl.concat(batches, rechunk=True).hstack(repeated)
    return events.with_columns(has_unique_id=is_unique_id(pl.col("session_id")))


def _state_and_reason(error: BaseException) -> tuple[FileState, str]:
    if isinstance(error, NotALog):
        return "not a log", str(error)
    if isinstance(error, UnreadableLog | NetliftError):
        return "unreadable", str(error)
    if isinstance(error, OSError) and error.strerror:
        return "unreadable", error.strerror
    return "unreadable", f"the reader failed: {describe_crash(error)}"
