"""The rejects table."""

import polars as pl

from netlift.core.errors import NetliftError
from netlift.intake.tables import REJECTS
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_parquet
from netlift.warehouse.staged_write import StagedWrite

REJECTS_KEY = "warehouse/rejects.parquet"


def has_rejects(home: Home) -> bool:
    return REJECTS_KEY in home.store.list("warehouse")


def stored_rejects(home: Home) -> pl.DataFrame:
    return read_parquet(home.store, REJECTS_KEY) if has_rejects(home) else REJECTS.empty()


def save_rejects(home: Home, rejects: pl.DataFrame) -> None:
    with home.staging() as folder:
        output = StagedWrite(REJECTS, folder, home.config.privacy)
        output.write(rejects.sort("source", "line", "reason"))
        output.end_file()
        if output.faults.total():
            raise NetliftError("a reason for rejecting a record held a secret; nothing was written")
        home.store.publish(output.files[0], REJECTS_KEY)
