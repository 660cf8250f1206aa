"""Desensitizes the batches that arrive together, and writes them to the inbox as one."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
import polars as pl

from netlift.collect.batches import Batch
from netlift.core.errors import NetliftError
from netlift.core.fingerprints import digest
from netlift.intake.file_groups import with_origins
from netlift.intake.home_users import note_home_users
from netlift.intake.inbox import BatchMetadata, Channel, publish_batch
from netlift.intake.sources import Owner
from netlift.intake.tables import DESENSITIZED_EVENTS
from netlift.intake.tombstones import Tombstones
from netlift.logs.frames import to_frame
from netlift.privacy.api import redact
from netlift.privacy.desensitize import desensitize
from netlift.privacy.hashing import keyed_hash
from netlift.warehouse.damage import describe_crash, sanitized_errors
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import StagedWrite


def collector_owner(home: Home, user: str | None, namespace: str | None) -> Owner:
    """The owner of collected events, hashed as for `netlift run` so that files can share it."""
    kind, name = ("namespace", namespace) if namespace else ("source", "collect")
    return Owner(
        namespace=keyed_hash(home.key, kind, name),
        is_namespace_named=bool(namespace),
        source_user_id=keyed_hash(home.key, "user", user) if user else None,
    )


class InboxWriter:
    """Writes one channel's batches. Not thread-safe."""

    def __init__(self, home: Home, name: str, format_name: str, owner: Owner) -> None:
        self._home = home
        file_id = keyed_hash(home.key, "channel", digest(name, owner))
        self._channel = Channel(file_id, redact([name])[0], format_name, owner)
        self._next_position = 0

    def write(self, batches: Sequence[Batch]) -> None:
        """Store the batches in one inbox file, which is durable when this returns."""
        home = self._home
        with sanitized_errors(), home.staging() as folder:
            output = StagedWrite(DESENSITIZED_EVENTS, folder, home.config.privacy)
            writer = _SafeWriter(home, output)
            raw, faults = self._frame(batches)
            writer.write(raw)
            metadata = BatchMetadata(
                self._channel,
                digest(home.config.privacy),
                records=sum(batch.records for batch in batches),
                masked=writer.masked,
                rejects=self._rejects(batches, faults + writer.faults),
                tombstones=writer.tombstones.added,
            )
            publish_batch(home, output, metadata)

    def _frame(self, batches: Sequence[Batch]) -> tuple[pl.DataFrame, list[str]]:
        # Positions follow the clock, so events of one instant keep their order across restarts.
        position = max(self._next_position, time.time_ns() // 1000)
        events, faults = to_frame([e for batch in batches for e in batch.events], position)
        self._next_position = position + events.height
        origin = {
            "file_id": self._channel.file_id,
            "source": self._channel.source,
            "first_seen_at": datetime.now(UTC),
            **msgspec.structs.asdict(self._channel.owner),
        }
        rows = note_home_users(with_origins([events], [origin]), self._home.key)
        return rows, list(faults.values())

    def _rejects(self, batches: Sequence[Batch], faults: list[str]) -> list[tuple[int, str, str]]:
        found = [
            (line or 1, reason, digest(batch.digest, number))
            for batch in batches
            for number, (line, reason) in enumerate(batch.rejects)
        ]
        found += [
            (1, fault, digest([batch.digest for batch in batches], number))
            for number, fault in enumerate(faults)
        ]
        reasons = redact([reason for _, reason, _ in found]) if found else []
        return [
            (line, reason, keyed_hash(self._home.key, "message", origin))
            for (line, _, origin), reason in zip(found, reasons, strict=True)
        ]


class _SafeWriter:
    def __init__(self, home: Home, output: StagedWrite) -> None:
        self._home, self._output = home, output
        self.tombstones = Tombstones(home)
        self.masked: Counter[str] = Counter()
        self.faults: list[str] = []
        output.write(DESENSITIZED_EVENTS.empty())

    def write(self, raw: pl.DataFrame) -> None:
        """Write the rows desensitized. Any that cannot be are found by halving, and left out."""
        fault = self._try_writing(raw) if raw.height else None
        if fault and raw.height == 1:
            self.faults.append(fault)
        elif fault:
            self.write(raw[: raw.height // 2])
            self.write(raw[raw.height // 2 :])

    def _try_writing(self, raw: pl.DataFrame) -> str | None:
        try:
            safe, masked = desensitize(raw, self._home.key, self._home.config.privacy)
        except (NetliftError, OSError, MemoryError):
            raise
        except (Exception, pl.exceptions.PanicException) as error:
            if raw.height == 1:
                # If it fails on plain words too, the fault is not the event's, which must be kept.
                desensitize(_with_plain_words(raw), self._home.key, self._home.config.privacy)
            return f"redaction failed: {describe_crash(error)}"
        self._output.faults.clear()
        self.tombstones.add_other_cases(raw)
        self._output.write(DESENSITIZED_EVENTS.conform(self.tombstones.drop_forgotten(safe)))
        if self._output.faults.total():
            return "a secret survived redaction"
        self.masked += masked
        return None


def _with_plain_words(rows: pl.DataFrame) -> pl.DataFrame:
    columns = DESENSITIZED_EVENTS.columns.items()
    return rows.with_columns(pl.lit("text").alias(name) for name, c in columns if c.is_log_text)
