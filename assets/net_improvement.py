from datetime import date
from typing import Any

import dagster as dg
import polars as pl

from assets.shared import specs
from assets.shared.days import materialize_days
from assets.shared.resources import Context, DaySelection, Warehouse
from assets.shared.results import Events, as_table
from netlift.queries.leaderboard import window_leaderboard
from netlift.settings.config import Config
from netlift.warehouse.home import Home


def net_improvement_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        group_name="results",
        deps=[specs.trailing_window("segments", config.pipeline.window_days)],
        partitions_def=specs.daily_partitions(config),
        check_specs=[specs.quality_gate("net_improvement", specs.daily_partitions(config))],
        **specs.stage_options("net_improvement", config),
    )
    def net_improvement(context: Context, warehouse: Warehouse, selection: DaySelection) -> Events:
        """One row per day, task type, metric and model, over the window ending that day.

        Built by `netlift/stages/net_improvement.py` with `netlift/causal`. The gate checks
        `NET_IMPROVEMENT` in the same module.
        """
        yield from materialize_days(context, warehouse, selection, _leaderboard_preview)

    return net_improvement


def _leaderboard_preview(home: Home, day: date) -> dict[str, Any]:
    """A day with no sitting shows the last window before it, or else the latest."""
    board = window_leaderboard(home, day) or window_leaderboard(home)
    if board is None:
        return {}
    percentages = pl.col("observed", "net_gain", "net_gain_low", "net_gain_high") * 100
    rows = board.rows.select(
        "rank", "model", "n", percentages.round(1).name.suffix(" %"), "evidence"
    )
    return {
        "window": f"{board.start} to {board.end}{', provisional' if board.is_provisional else ''}",
        "days missing": ", ".join(map(str, board.days_missing)) or "none",
        "leaderboard": as_table(rows.to_dicts()),
    }
