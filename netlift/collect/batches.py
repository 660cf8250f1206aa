"""Reads a message or request as a small log file, so its events get the ids of a file."""

import hashlib
import io
from collections import Counter
from dataclasses import dataclass, field
from typing import BinaryIO

from netlift.core.errors import NetliftError
from netlift.logs.errors import Reject, SkippedFile
from netlift.logs.event import Event
from netlift.logs.files import LogFile
from netlift.logs.parsing import read_events
from netlift.settings.logs import LogSettings
from netlift.warehouse.damage import describe_crash


@dataclass
class Batch:
    """The raw events of one message or request. They stay in memory."""

    digest: str
    events: list[Event] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    records: int = 0
    unknown: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class _Body(LogFile):
    content: bytes = field(kw_only=True, repr=False)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content)


def rejected_batch(body: bytes, reason: str) -> Batch:
    return Batch(hashlib.sha256(body).hexdigest(), rejects=[Reject(None, reason)])


def read_batch(body: bytes, format_name: str, settings: LogSettings) -> Batch:
    """Parse one body by itself, so that no id depends on its neighbours. Raises SkippedFile."""
    batch = Batch(hashlib.sha256(body).hexdigest())
    try:
        parsed = list(read_events(_Body("message", len(body), "", content=body), settings))
    except (SkippedFile, NetliftError, MemoryError):
        raise
    except Exception as error:
        # Else the message would come back, and stop the collector again.
        raise SkippedFile(f"the reader failed: {describe_crash(error)}") from None
    for chunk in parsed:
        if chunk.format != format_name:
            raise SkippedFile(f"it is in the {chunk.format} format, not the {format_name} one")
        batch.events += chunk.events
        batch.rejects += chunk.rejects
        batch.records += chunk.records
        batch.unknown += chunk.unknown
    return batch
