"""The inbox: desensitized batches from `netlift collect`, waiting to pass the gate."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import polars as pl

from netlift.core.event_columns import with_later_columns
from netlift.core.fingerprints import digest
from netlift.intake.ledger import Ledger, LedgerEntry, save_ledger
from netlift.intake.part_files import fills_part_file, publish_part_files, write_part_file
from netlift.intake.rejects import replace_rejects
from netlift.intake.revision import extend_tombstones
from netlift.intake.sources import Owner
from netlift.intake.tables import DESENSITIZED_EVENTS, REJECTS
from netlift.intake.tombstones import Tombstones
from netlift.privacy.desensitize import redact_stored
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_parquet
from netlift.warehouse.staged_write import Audit, StagedWrite, StageResult

_FOLDER = "warehouse/inbox"
_METADATA_KEY = "netlift.batch"


class Channel(msgspec.Struct, frozen=True):
    """A queue or the OTLP port. All its batches count as one log file."""

    file_id: str
    source: str
    format: str
    owner: Owner


class BatchMetadata(msgspec.Struct):
    """Kept in the Parquet footer of a batch."""

    channel: Channel
    # A digest of the privacy settings that it was desensitized under.
    privacy: str
    records: int = 0
    masked: dict[str, int] = {}
    # The line, the reason, and a keyed hash of the message, by which a redelivery is known.
    rejects: list[tuple[int, str, str]] = []
    tombstones: set[str] = set()


class _StoredBatch(msgspec.Struct):
    key: str
    metadata: BatchMetadata
    rows: pl.DataFrame


def publish_batch(home: Home, output: StagedWrite, metadata: BatchMetadata) -> None:
    output.end_file({_METADATA_KEY: msgspec.json.encode(metadata).decode()})
    [staged] = output.files
    home.store.publish(staged, f"{_FOLDER}/{time.time_ns()}-{staged.name}")


def waiting_batches(home: Home) -> list[str]:
    """The keys of the batches in the inbox, oldest first."""
    return [key for key in home.store.list(_FOLDER) if key.endswith(".parquet")]


def load_batches(home: Home, ledger: Ledger, folder: Path, audit: Audit) -> StageResult:
    """Move the batches that pass the gate into part files. Call it under the intake lock."""
    loader = _InboxLoader(home, ledger, folder, audit)
    for batches in loader.batch_groups():
        loader.store(batches)
    return StageResult(loader.failures, loader.rows)


class _InboxLoader:
    def __init__(self, home: Home, ledger: Ledger, folder: Path, audit: Audit) -> None:
        self._home, self._ledger, self._folder, self._audit = home, ledger, folder, audit
        self._now = datetime.now(UTC)
        self.failures: list[str] = []
        self.rows = 0

    def batch_groups(self) -> Iterator[list[_StoredBatch]]:
        """The readable batches, in groups that each fill one part file."""
        batches: list[_StoredBatch] = []
        rows = size = 0
        for key in waiting_batches(self._home):
            try:
                batches.append(self._read(key))
            except DamagedFile:
                self._hold_back(key, "it is damaged")
                continue
            rows += batches[-1].rows.height
            size += int(batches[-1].rows.estimated_size())
            if fills_part_file(rows, size):
                yield batches
                batches, rows, size = [], 0, 0
        if batches:
            yield batches

    def store(self, batches: Sequence[_StoredBatch]) -> None:
        rows = pl.concat(batch.rows for batch in batches)
        tombstones = Tombstones(self._home)
        tombstones.hashes.update(*(batch.metadata.tombstones for batch in batches))
        kept = tombstones.drop_forgotten(rows)
        output = StagedWrite(DESENSITIZED_EVENTS, self._folder, self._home.config.privacy)
        output.rows_in, output.dropped["forgotten"] = rows.height, rows.height - kept.height
        write_part_file(output, kept)
        [failures] = self._audit([output])
        if not failures:
            self._publish(batches, output, tombstones.added)
        elif len(batches) == 1:
            self._hold_back(batches[0].key, "; ".join(failures))
        else:
            self.store(batches[: len(batches) // 2])
            self.store(batches[len(batches) // 2 :])

    def _read(self, key: str) -> _StoredBatch:
        home = self._home
        rows = read_parquet(home.store, key)
        try:
            footer = pl.read_parquet_metadata(home.store.path(key))
            metadata = msgspec.json.decode(footer[_METADATA_KEY], type=BatchMetadata)
            rows = DESENSITIZED_EVENTS.conform(with_later_columns(rows))
        except (KeyError, msgspec.DecodeError, pl.exceptions.PolarsError):
            raise DamagedFile(key) from None
        if metadata.privacy != digest(home.config.privacy):
            rows, _ = redact_stored(rows, home.key, home.config.privacy)
        return _StoredBatch(key, metadata, rows)

    def _hold_back(self, key: str, reason: str) -> None:
        nobody = Owner("", is_namespace_named=False, source_user_id=None)
        self._ledger.files[key] = LedgerEntry(key, nobody, "", self._now, "held back", reason)
        save_ledger(self._home, self._ledger)
        self.failures.append(f"{key}: {reason}")

    def _publish(
        self, batches: Sequence[_StoredBatch], output: StagedWrite, tombstones: set[str]
    ) -> None:
        extend_tombstones(self._home, tombstones)
        parts = publish_part_files(self._home, output.files)
        rejects = [(b.metadata.channel.source, *r) for b in batches for r in b.metadata.rejects]
        if rejects:
            new = pl.DataFrame(rejects, schema=REJECTS.schema, orient="row").unique()
            replace_rejects(self._home, set(new["file_id"]), [new])
        for batch in batches:
            self._enter_in_ledger(batch)
        for file_id in {batch.metadata.channel.file_id for batch in batches}:
            self._ledger.files[file_id].part_files += parts
        save_ledger(self._home, self._ledger)
        for batch in batches:
            self._home.store.delete(batch.key)
        self.rows += output.rows_out

    def _enter_in_ledger(self, batch: _StoredBatch) -> None:
        metadata, channel = batch.metadata, batch.metadata.channel
        self._ledger.files.pop(batch.key, None)
        first = LedgerEntry(channel.source, channel.owner, "", self._now, format=channel.format)
        entry = self._ledger.files.setdefault(channel.file_id, first)
        entry.read_at = self._now
        entry.records += metadata.records
        entry.rejected += len(metadata.rejects)
        entry.events += batch.rows.height
        self._ledger.add_masked(metadata.masked)
