"""What a success costs with each of a group of ranked models."""

from collections.abc import Sequence

import polars as pl

from netlift.queries.standings import Row

# The first that two of the models are ranked on stands for cost.
_METRICS = ("cost_to_success", "tokens_to_success", "seconds_to_success")


def cost_frontier(group: Sequence[Row], every_metric: pl.DataFrame) -> list[Row]:
    """The rows, each with its row on spending as `cost`; `is_efficient` if no better is cheaper."""
    ranked = every_metric.filter(pl.col("model").is_in([row["model"] for row in group]))
    for metric in _METRICS:
        spent = ranked.filter(metric=metric).drop_nulls("rank")
        if len(spent) < 2 or spent["comparison_group"].n_unique() > 1:
            continue
        costs = {row["model"]: row for row in spent.to_dicts()}
        rows = [row | {"cost": costs[row["model"]]} for row in group if row["model"] in costs]
        for at, row in enumerate(rows):
            row["is_efficient"] = all(
                better["cost"]["adjusted"] > row["cost"]["adjusted"] for better in rows[:at]
            )
        return rows
    return []
