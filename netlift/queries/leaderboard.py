"""Leaderboards over the stored days."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from netlift.causal.ranking import ALL_TYPES, OVERALL
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_days, read_parquet


@dataclass(frozen=True)
class WindowLeaderboard:
    rows: pl.DataFrame
    start: date
    end: date
    days_missing: list[date]
    is_provisional: bool


def window_leaderboard(home: Home, day: date) -> WindowLeaderboard | None:
    """The stored `overall` rows of the window that ends on `day`; None if there are none."""
    if day not in published_days(home.store, "net_improvement"):
        return None
    stored = read_parquet(home.store, partition_key("net_improvement", day))
    rows = stored.filter(task_type=ALL_TYPES, metric=OVERALL)
    if rows.is_empty():
        return None
    window = rows.select("window_start", "window_end", "days_missing", "is_provisional")
    return WindowLeaderboard(rows, *window.row(0))
