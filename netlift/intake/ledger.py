"""The result of reading each log file, by which an unchanged file is not read again."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import msgspec

from netlift.core.fingerprints import digest
from netlift.intake.sources import Owner, SourceFile
from netlift.logs.parsing import READER_VERSION
from netlift.warehouse.home import Home

_LEDGER_KEY = "warehouse/ledger.json"

FileState = Literal["stored", "not a log", "unreadable", "held back"]


class LedgerEntry(msgspec.Struct):
    source: str
    owner: Owner
    fingerprint: str
    read_at: datetime
    state: FileState = "stored"
    reason: str | None = None
    format: str | None = None
    records: int = 0
    rejected: int = 0
    events: int = 0
    part_files: list[str] = msgspec.field(default_factory=list, name="pieces")
    # Of the file alone; `fingerprint` also covers the reader and its settings.
    file_fingerprint: str = ""
    # Whether the file still held every event that was ever stored from it.
    is_whole: bool = True
    # The records that the reader did not understand, by type.
    unknown: dict[str, int] = {}


class Ledger(msgspec.Struct):
    files: dict[str, LedgerEntry] = {}
    # Values masked since the warehouse was made, by kind.
    masked: dict[str, int] = {}
    # The oldest redaction rules that any stored event was last masked with.
    rules_version: int = 1

    def replace_part_files(self, successors: Mapping[str, list[str]]) -> None:
        """Swap the names of rewritten part files for those of their successors."""
        for entry in self.files.values() if successors else ():
            entry.part_files = [
                new for old in entry.part_files for new in successors.get(old, [old])
            ]

    def add_masked(self, counts: Mapping[str, int]) -> None:
        for kind, count in counts.items():
            self.masked[kind] = self.masked.get(kind, 0) + count


def load_ledger(home: Home) -> Ledger:
    # The ledger only saves work: reading a file again adds no event twice.
    return home.read_record_or(_LEDGER_KEY, Ledger())


def save_ledger(home: Home, ledger: Ledger) -> None:
    home.write_record(_LEDGER_KEY, ledger)


def read_fingerprint(home: Home, file: SourceFile) -> str:
    return digest(file.file.fingerprint, READER_VERSION, home.config.logs)


def needs_reading(home: Home, ledger: Ledger, file: SourceFile, stored_parts: set[str]) -> bool:
    entry = ledger.files.get(file.file_id)
    return (
        entry is None
        or entry.state == "held back"
        or entry.owner != file.owner
        or not stored_parts.issuperset(entry.part_files)
        or entry.fingerprint != read_fingerprint(home, file)
    )
