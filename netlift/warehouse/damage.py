"""Errors of storage and of stages, whose messages quote no data."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polars.exceptions import PanicException

from netlift.core.errors import NetliftError
from netlift.warehouse.full_disk import as_disk_full

_RESTORE = "Restore it from a backup"
_REMEDIES = {
    "desensitized_events": f"{_RESTORE}. With none, move it away and run netlift repair.",
    "format.json": f"{_RESTORE}.",
    "tombstones.json": f"{_RESTORE}: without it, what was forgotten would be stored again.",
    "sources.json": f"{_RESTORE}, or delete it and name the sources to netlift run again.",
}
# All that DuckDB says of a Ctrl-C or of Dagster's interrupt: in a query, or while it calls Python.
_INTERRUPT = re.compile(
    r"Query interrupted\Z|Invalid Input Error: [\w ]+ Arrow source failed: "
    r"(?:KeyboardInterrupt|DagsterExecutionInterruptedError)\b"
)


class DamagedFile(NetliftError):
    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key

    def __str__(self) -> str:
        name = self.key.removeprefix("warehouse/").partition("/")[0]
        remedy = _REMEDIES.get(name, "Delete it, and netlift run builds what it needs again.")
        return f"{self.key} in the home is damaged or missing. {remedy}"


def describe_crash(error: BaseException) -> str:
    """The type and place of an unexpected error. Its message may quote a log, so it is left out."""
    frames = traceback.extract_tb(error.__traceback__)
    package = str(Path(__file__).parents[1])
    frame = next((f for f in reversed(frames) if f.filename.startswith(package)), frames[-1])
    return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"


@contextmanager
def sanitized_errors() -> Iterator[None]:
    """Let through only errors whose message is known to hold no session text."""
    try:
        yield
    except (Exception, PanicException) as error:
        full = as_disk_full(error)
        if not full and isinstance(error, NetliftError | OSError):
            raise
        if any(isinstance(text, str) and _INTERRUPT.match(text) for text in error.args):
            raise KeyboardInterrupt from None
        safe = full or NetliftError(f"unexpected {describe_crash(error)}")
    else:
        return
    # Raised out here, so that the original does not travel along as its context.
    raise safe from None
