"""Reads a SQLite database that its program may be writing to, and leaves it as it is."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from netlift.logs.errors import UnreadableLog
from netlift.logs.files import WAL_SUFFIX, LogFile

SQLITE_MARK = b"SQLite format 3\0"
_BUSY_SECONDS = 10


def is_local_database(file: LogFile) -> bool:
    """Whether SQLite can open the file by its path: it is on a disk, and not compressed."""
    if type(file) is not LogFile:
        return False
    with file.open() as stored:
        return stored.read(len(SQLITE_MARK)) == SQLITE_MARK


@contextmanager
def snapshot(file: LogFile) -> Iterator[sqlite3.Connection]:
    """A read-only connection that sees one state of the database, whatever is committed later."""
    path = Path(file.path).resolve()
    before = path.stat()
    # Even a reader would create the write-ahead log's files, if no program has them open.
    is_open = any(Path(f"{path}{suffix}").exists() for suffix in (WAL_SUFFIX, "-journal"))
    uri = f"{path.as_uri()}?{'mode=ro' if is_open else 'immutable=1'}"
    with closing(sqlite3.connect(uri, _BUSY_SECONDS, uri=True)) as connection:
        connection.text_factory = lambda text: text.decode(errors="replace")
        # Sorting must not spill raw text to a temporary file.
        connection.executescript("pragma temp_store = memory; pragma trusted_schema = off; begin")
        yield connection
    if not is_open and path.stat().st_mtime_ns != before.st_mtime_ns:
        raise UnreadableLog("its program started while it was read; run again")


def table_names(connection: sqlite3.Connection) -> set[str]:
    query = "select name from sqlite_master where type = 'table'"
    return {name for (name,) in connection.execute(query)}
