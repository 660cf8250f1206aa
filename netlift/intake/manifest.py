"""The session index's table of contents. Replacing it publishes the whole index at once."""

from datetime import date, datetime, timedelta

import msgspec

from netlift.core.code_version import CodeVersion, code_version
from netlift.intake.part_files import stored_part_files
from netlift.warehouse.home import Home

INDEX_FOLDER = "warehouse/session_index"
MANIFEST_KEY = f"{INDEX_FOLDER}/manifest.json"
SITTING_GAP = timedelta(hours=12)


class IndexedDay(msgspec.Struct, frozen=True):
    """A digest of one day's rows of the index, and their totals."""

    digest: str
    copies: int
    events: int
    undated_events: int
    # Counted on the day of their first sitting.
    sessions: int
    id_collisions: int = msgspec.field(name="namesakes")
    last_event_at: datetime
    renumbered_events: int = 0
    edited_events: int = 0


class Manifest(msgspec.Struct, frozen=True):
    # The digest of `index_version`, and the part files, that the index was built from.
    code: str = ""
    part_files: tuple[str, ...] = msgspec.field(default=(), name="pieces")
    days: dict[date, IndexedDay] = {}

    def day_key(self, day: date) -> str:
        return f"{INDEX_FOLDER}/{day}.{self.days[day].digest}.parquet"

    def total(self, count: str) -> int:
        return sum(getattr(day, count) for day in self.days.values())


def index_version() -> CodeVersion:
    """The version of the code and the queries that build the index."""
    return code_version("netlift.intake.index", "update_index")


def load_manifest(home: Home) -> Manifest:
    """The stored manifest. If it is missing or damaged, an empty one, so the index is rebuilt."""
    return home.read_record_or(MANIFEST_KEY, Manifest())


def invalidate_index(home: Home) -> None:
    """Makes the next update build the whole index again."""
    with home.store.lock("intake"):
        home.write_record(MANIFEST_KEY, msgspec.structs.replace(load_manifest(home), code=""))


def is_index_current(home: Home, manifest: Manifest) -> bool:
    parts = tuple(stored_part_files(home))
    return parts == manifest.part_files and (not parts or manifest.code == index_version().digest)
