"""Keeps Dagster's SQLite event log and run table open while a command runs.

For each statement Dagster makes an engine, compiles the SQL, and opens and checkpoints the file.
That costs many times what the statement does, and each day of each stage has three events.
Dagster has no setting for this, so methods of its storages are replaced for the time being.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import dagster as dg
import sqlalchemy as db
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS


def _sync_at_checkpoints(connection: sqlite3.Connection, _record: object) -> None:
    """A power cut may then lose the last events, which the planner notices and writes again."""
    connection.execute("pragma synchronous = normal")


@contextmanager
def kept_open(instance: dg.DagsterInstance) -> Iterator[None]:
    """Reuses one connection to each file. Each event is still committed at once."""
    with ExitStack() as stack:
        if isinstance(events := instance.event_log_storage, SqliteEventLogStorage):
            stack.enter_context(_event_log_kept_open(events))
        if isinstance(runs := instance.run_storage, SqliteRunStorage):
            engine = db.create_engine(runs._conn_string)
            stack.callback(engine.dispose)
            vars(runs)["connect"] = engine.begin
            stack.callback(delattr, runs, "connect")
        yield


@contextmanager
def _event_log_kept_open(storage: SqliteEventLogStorage) -> Iterator[None]:
    connect_once, lock = storage._connect, threading.Lock()
    with ExitStack() as undo:

        @cache
        def connection_to(shard: str) -> db.Connection:
            with connect_once(shard):
                pass  # Creates the file's tables.
            engine = db.create_engine(
                storage.conn_string_for_shard(shard),
                connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS},
            )
            db.event.listen(engine, "connect", _sync_at_checkpoints)
            undo.callback(engine.dispose)
            return undo.enter_context(engine.connect())

        @contextmanager
        def connect(shard: str) -> Iterator[db.Connection]:
            with lock, connection_to(shard).begin() as transaction:
                yield transaction.connection

        has_index_columns = storage.has_asset_key_index_cols()
        replacements = {
            "_connect": connect,
            # Asked for every event, though only a migration changes the answers.
            "has_table": cache(storage.has_table),
            "has_asset_key_col": cache(storage.has_asset_key_col),
            "_has_asset_key_index_cols_on_connection": lambda _: has_index_columns,
        }
        for name, method in replacements.items():
            setattr(storage, name, method)
            undo.callback(delattr, storage, name)
        yield
