"""DuckDB in memory, and the queries in sql/."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import duckdb
import polars as pl


@cache
def sql_text(name: str) -> str:
    return files("netlift.sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")


def connect(**frames: pl.DataFrame) -> duckdb.DuckDBPyConnection:
    """A connection in UTC that sees each frame as a table and never downloads an extension."""
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "python_enable_replacements": False}
    )
    connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
    for name, frame in frames.items():
        connection.register(name, frame.to_arrow())
    return connection


def limit_memory(connection: duckdb.DuckDBPyConnection, spill_folder: Path) -> None:
    """Let a large query spill to disk rather than grow."""
    connection.execute("set memory_limit = '800MB'; set preserve_insertion_order = false")
    connection.execute("set temp_directory = ?", [str(spill_folder / "spill")])
