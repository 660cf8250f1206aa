"""The rejects table."""

from collections.abc import Collection, Sequence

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


def replace_rejects(home: Home, file_ids: Collection[str], new: Sequence[pl.DataFrame]) -> None:
    stored = stored_rejects(home)
    kept = stored.filter(~pl.col("file_id").is_in(list(file_ids)))
    if new or kept.height < stored.height:
        save_rejects(home, pl.concat([kept, *new]))


def save_rejects(home: Home, rejects: pl.DataFrame) -> None:
    with home.staging() as folder:
        output = StagedWrite(REJECTS, folder, home.config.privacy)
        output.write(rejects.sort("source", "line", "reason"))
        output.end_file()
        if output.faults.total():
            raise NetliftError("a reason for rejecting a record held a secret; nothing was written")
        home.store.publish(output.files[0], REJECTS_KEY)
