"""What was read and what was left out, in numbers."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from netlift.intake.inbox import waiting_batches
from netlift.intake.ledger import FileState, LedgerEntry, load_ledger
from netlift.intake.manifest import load_manifest
from netlift.intake.part_files import stored_part_files
from netlift.intake.rejects import stored_rejects
from netlift.intake.sources import Source, load_sources, source_exists, source_files
from netlift.logs.formats import draws
from netlift.logs.unknown_records import UnknownRecords
from netlift.privacy.version import RULES_VERSION
from netlift.warehouse.home import Home


class IntakeSummary:
    def __init__(self, home: Home) -> None:
        ledger = load_ledger(home)
        reasons = stored_rejects(home).drop_nulls("line")["reason"].value_counts(sort=True)
        self.entries = list(ledger.files.values())
        self.manifest = load_manifest(home)
        self.masked = Counter(ledger.masked)
        self.has_older_masks = ledger.rules_version < RULES_VERSION and any(stored_part_files(home))
        self.rejected = Counter[str](dict(reasons.iter_rows()))
        self.duplicates = self.manifest.total("copies") - self.manifest.total("events")
        self.last_read_at = max((entry.read_at for entry in self.entries), default=None)

    def unknown_types(self) -> Counter[str]:
        """How many records the readers did not understand, by type."""
        return sum((Counter(entry.unknown) for entry in self.entries if entry.unknown), Counter())

    def unknown_warnings(self) -> list[str]:
        unknown = UnknownRecords()
        for entry in self.files("stored"):
            unknown.add_file(entry.format or "", entry.unknown, entry.records)
        return unknown.warnings()

    def files(self, state: FileState) -> list[LedgerEntry]:
        return [entry for entry in self.entries if entry.state == state]


def describe_sources(home: Home) -> pl.DataFrame:
    """One row per registered source, with the totals of the files now under it."""
    entries, files = load_ledger(home).files, source_files(home)
    rows = []
    for source in load_sources(home):
        ids = [file.file_id for file in files if source.contains(file.file.path)]
        events = sum(entries[file_id].events for file_id in ids if file_id in entries)
        rows.append((source.path, source_exists(source.path), len(ids), events, source.user_id))
    return pl.DataFrame(rows, ["source", "exists", "files", "events", "user_id"], orient="row")


def files_in_state(home: Home, state: FileState) -> list[LedgerEntry]:
    """The files and batches in this state that still exist, under a source or in the inbox."""
    found = {id_: r for id_, r in load_ledger(home).files.items() if r.state == state}
    if not found:
        return []
    present = [*(file.file_id for file in source_files(home)), *waiting_batches(home)]
    return [found[id_] for id_ in present if id_ in found]


def why_unusable(home: Home, paths: Sequence[str]) -> dict[str, str]:
    """The registered paths that gave no event at all, each with the cause."""
    if not paths:
        return {}
    entries, files, rejects = load_ledger(home).files, source_files(home), stored_rejects(home)
    causes = {}
    for path in paths:
        ids = [file.file_id for file in files if Source(path).contains(file.file.path)]
        read = (entries[file_id] for file_id in ids if file_id in entries)
        if any(entry.events or entry.format == draws.FORMAT.name for entry in read):
            continue
        reasons = Counter(rejects.filter(rejects["file_id"].is_in(ids))["reason"])
        commonest = "; ".join(
            reason + (f" ({count:,} times)" if count > 1 else "")
            for reason, count in reasons.most_common(3)
        )
        causes[path] = commonest or ("it holds no conversation" if ids else "it holds no files")
    return causes
