"""What came of reading each file. An unchanged file is never read again."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import msgspec

from netlift.core.fingerprints import digest
from netlift.intake.sources import Owner, SourceFile
from netlift.logs.parsing import READER_VERSION
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.home import Home

_LEDGER_KEY = "warehouse/ledger.json"

FileState = Literal["stored", "not a log", "unreadable", "held back"]


class Reading(msgspec.Struct):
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
    pieces: list[str] = []
    # Of the file alone; `fingerprint` also covers the reader and its settings.
    file_fingerprint: str = ""
    # Whether the file still held every event that was ever stored from it.
    is_whole: bool = True


class Ledger(msgspec.Struct):
    files: dict[str, Reading] = {}
    # Since the warehouse was made, by kind.
    masked: dict[str, int] = {}

    def follow(self, successors: Mapping[str, list[str]]) -> None:
        """Take note of pieces that were rewritten."""
        for reading in self.files.values() if successors else ():
            reading.pieces = [new for old in reading.pieces for new in successors.get(old, [old])]

    def add_masked(self, counts: Mapping[str, int]) -> None:
        for kind, count in counts.items():
            self.masked[kind] = self.masked.get(kind, 0) + count


def load_ledger(home: Home) -> Ledger:
    try:
        return home.read_record(_LEDGER_KEY, Ledger) or Ledger()
    except DamagedFile:
        # The ledger only saves work: reading a file again adds no event twice.
        return Ledger()


def save_ledger(home: Home, ledger: Ledger) -> None:
    home.write_record(_LEDGER_KEY, ledger)


def reading_fingerprint(home: Home, file: SourceFile) -> str:
    return digest(file.file.fingerprint, READER_VERSION, home.config.logs)


def needs_reading(
    home: Home, ledger: Ledger, file: SourceFile, stored_part_files: set[str]
) -> bool:
    reading = ledger.files.get(file.file_id)
    return (
        reading is None
        or reading.state == "held back"
        or reading.owner != file.owner
        or not stored_part_files.issuperset(reading.pieces)
        or reading.fingerprint != reading_fingerprint(home, file)
    )
