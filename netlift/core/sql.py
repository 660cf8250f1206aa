"""DuckDB in memory, and the queries in sql/."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path

import duckdb
import polars as pl


@cache
def sql_text(name: str) -> str:
    """A query of sql/. Spell its file name out in full, so that `code_version` finds it."""
    return files("netlift.sql").joinpath(name).read_text(encoding="utf-8")


def connect(**frames: pl.DataFrame) -> duckdb.DuckDBPyConnection:
    """A connection in UTC that sees each frame as a table and never downloads an extension."""
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "python_enable_replacements": False}
    )
    return _prepared(connection, frames)


def connect_temporary(**frames: pl.DataFrame) -> duckdb.DuckDBPyConnection:
    """A cursor on a shared database: a quicker `connect`, for temporary objects only.

    The caller must change no setting.
    """
    return _prepared(_shared_database(os.getpid()).cursor(), frames)


@cache
def _shared_database(_process_id: int) -> duckdb.DuckDBPyConnection:
    """This process's database. Its threads would not survive a fork."""
    connection = connect()
    connection.execute("set temp_directory = ''")  # It sees raw text, so it must never spill.
    return connection


def _prepared(
    connection: duckdb.DuckDBPyConnection, frames: dict[str, pl.DataFrame]
) -> duckdb.DuckDBPyConnection:
    connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
    for name, frame in frames.items():
        connection.register(name, frame.to_arrow())
    return connection


def limit_memory(connection: duckdb.DuckDBPyConnection, spill_folder: Path) -> None:
    """Let a large query spill to disk rather than grow."""
    connection.execute("set memory_limit = '500MB'; set preserve_insertion_order = false")
    # Each thread needs a share of that memory.
    connection.execute("set threads = least(current_setting('threads'), 2)")
    connection.execute("set temp_directory = ?", [str(spill_folder / "spill")])
