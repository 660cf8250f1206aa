"""Each library's own error for a full disk ends a command with one line and status 1."""

import sqlite3
from pathlib import Path

import duckdb
import polars as pl
import pytest
import sqlalchemy as db

from netlift.cli.commands import status
from netlift.core.errors import NetliftError
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.full_disk import DiskFull

FULL = Path("/dev/full")
pytestmark = pytest.mark.skipif(not FULL.exists(), reason="it needs /dev/full")


def fill_history():
    with db.create_engine("sqlite://", poolclass=db.NullPool).begin() as connection:
        connection.exec_driver_sql("pragma max_page_count = 1")
        connection.exec_driver_sql("create table runs as select 'private words'")


WRITES = {
    "python": lambda: FULL.write_text("private words"),
    "polars": lambda: pl.select(text=pl.lit("private words")).write_parquet(FULL),
    "duckdb": lambda: duckdb.sql(f"copy (select 'private words') to '{FULL}' (use_tmp_file false)"),
    "sqlite": fill_history,
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_full_disk_is_named_in_one_line(cli, monkeypatch, write):
    monkeypatch.setattr(status, "run", lambda _args: write())
    [line] = cli("status", expect=1).err.splitlines()
    assert line.startswith("netlift: the disk is full") and "private" not in line
    with pytest.raises(DiskFull), sanitized_errors():
        write()


@pytest.mark.parametrize("error", [ValueError("No space left on device"), sqlite3.Error("locked")])
def test_no_other_error_passes_for_a_full_disk(error):
    with pytest.raises(NetliftError, match="unexpected"), sanitized_errors():
        raise error
