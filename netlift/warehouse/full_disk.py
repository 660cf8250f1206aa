"""Recognises a full disk, which each library reports in its own way."""

import errno
import os
import sqlite3

from netlift.core.errors import NetliftError

_NO_ROOM = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
_ADVICE = "Free some space; nothing that was stored is lost."


class DiskFull(NetliftError, OSError):
    pass


def as_disk_full(error: BaseException | None) -> DiskFull | None:
    """The error to show, if this one or any that led to it is a write that found no room."""
    while error is not None:
        if isinstance(error, DiskFull):
            return error
        if state := _disk_state(error):
            return DiskFull(f"the disk is {state}. {_ADVICE}")
        error = error.__cause__ or error.__context__
    return None


def _disk_state(error: BaseException) -> str | None:
    # SQLite keeps the run history. It reports a log that cannot grow as any other I/O error.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return "full" if code == sqlite3.SQLITE_FULL else f"full or failing (SQLite: {error})"
    # Polars and DuckDB give the system's words, but no number.
    kind = type(error).__name__
    is_from_polars = kind == "ComputeError" and "IO error" in str(error)
    if isinstance(error, OSError) or kind == "IOException" or is_from_polars:
        return next((f"full ({words})" for words in _NO_ROOM if words in str(error)), None)
    return None
