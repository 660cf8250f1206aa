"""The stored alerts, for commands that only read."""

from datetime import date

import polars as pl

from netlift.alerts.table import ALERTS, EXPIRED, OPEN
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_days, read_parquet


def latest_day(home: Home, last: date | None = None) -> date | None:
    days = published_days(home.store, ALERTS.name)
    return max((day for day in days if day <= (last or date.max)), default=None)


def latest_alerts(home: Home, last: date | None = None) -> pl.DataFrame:
    """The rows of the newest built day up to `last`, in every state."""
    day = latest_day(home, last)
    return read_parquet(home.store, partition_key(ALERTS.name, day)) if day else ALERTS.empty()


def unresolved_alerts(home: Home, last: date | None) -> pl.DataFrame:
    """The open alerts, then those that expired without recovering."""
    alerts = latest_alerts(home, last).filter(pl.col("state").is_in([OPEN, EXPIRED]))
    return alerts.sort(pl.col("state") != OPEN, "alert_id")
