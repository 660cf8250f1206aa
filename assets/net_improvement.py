"""The daily leaderboard as an asset, with a preview in the Dagster UI."""

from datetime import date
from typing import Any

import dagster as dg
import polars as pl

from assets.daily import daily_asset
from netlift.settings.config import Config
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, read_parquet

_PERCENTAGES = ("observed", "net_gain", "net_gain_low", "net_gain_high")


def net_improvement_asset(config: Config) -> dg.AssetsDefinition:
    return daily_asset("net_improvement", config, group="results", preview=_leaderboard_preview)


def _leaderboard_preview(home: Home, day: date) -> dict[str, Any]:
    """A table rather than Markdown, so that a model's name stays text."""
    rows = (
        read_parquet(home.store, partition_key("net_improvement", day))
        .filter(task_type="all", metric="overall")
        .select(
            "rank",
            "model",
            "n",
            (pl.col(_PERCENTAGES) * 100).round(1).name.suffix(" %"),
            "evidence",
        )
    )
    records = [dg.TableRecord(row) for row in rows.iter_rows(named=True)]
    return {"leaderboard": dg.MetadataValue.table(records)} if records else {}
