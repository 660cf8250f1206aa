"""One message or request, read as a small log file, so that its events get a file's ids."""

import hashlib
import io
from dataclasses import dataclass, field
from typing import BinaryIO

from netlift.core.errors import NetliftError
from netlift.logs.event import Event
from netlift.logs.files import LogFile
from netlift.logs.parsing import read_events
from netlift.logs.problems import Reject, SkippedFile
from netlift.settings.logs import LogSettings
from netlift.warehouse.damage import describe_crash


@dataclass
class Parcel:
    """Raw events. They stay in memory."""

    digest: str
    events: list[Event] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    records: int = 0


@dataclass(frozen=True)
class _Body(LogFile):
    content: bytes = field(kw_only=True, repr=False)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content)


def refused_parcel(body: bytes, reason: str) -> Parcel:
    return Parcel(hashlib.sha256(body).hexdigest(), rejects=[Reject(None, reason)])


def read_parcel(body: bytes, format_name: str, settings: LogSettings) -> Parcel:
    """Read by itself, so that no id depends on what else is in its batch. Raises SkippedFile."""
    parcel = Parcel(hashlib.sha256(body).hexdigest())
    try:
        batches = list(read_events(_Body("message", len(body), "", content=body), settings))
    except (SkippedFile, NetliftError, MemoryError):
        raise
    except Exception as error:
        # Else the message would come back, and stop the collector again.
        raise SkippedFile(f"the reader failed: {describe_crash(error)}") from None
    for batch in batches:
        if batch.format != format_name:
            raise SkippedFile(f"it is in the {batch.format} format, not the {format_name} one")
        parcel.events += batch.events
        parcel.rejects += batch.rejects
        parcel.records += batch.records
    return parcel
