"""One setting of the filters: the leaderboard, and what follows from its rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise
from math import comb
from statistics import fmean

import polars as pl
from scipy.special import ndtri

from netlift.causal.inference import ALPHA
from netlift.causal.ranking import OVERALL
from netlift.core.formatting import Figures
from netlift.report.wording import Row, answer, diagnostics
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for
from netlift.settings.models import ModelSettings

_HEAD_TO_HEAD_MODELS = 8
# The first that two ranked models have stands for cost.
_SPENDING = {
    "cost_to_success": "Cost per success",
    "tokens_to_success": "Tokens per success",
    "seconds_to_success": "Seconds per success",
}


@dataclass(frozen=True)
class Gap:
    points: float
    low: float
    high: float
    # `better` or `worse` where the order is settled, allowing for the number of comparisons.
    verdict: str | None


@dataclass(frozen=True)
class Generation:
    family: str
    older: Row
    newer: Row
    gap: Gap | None


@dataclass(frozen=True)
class Costs:
    title: str
    figures: Figures
    rows: list[Row]


class Board:
    def __init__(self, overall: pl.DataFrame, every_metric: pl.DataFrame, config: Config) -> None:
        rows = overall.filter(metric=OVERALL).to_dicts()
        ranked = (row for row in rows if row["rank"] is not None)
        groups = (list(each) for _, each in groupby(ranked, lambda row: row["comparison_group"]))
        self.groups = sorted(groups, key=lambda group: -sum(row["n"] for row in group))
        for group in self.groups:
            mean = fmean(row["observed"] for row in group)
            for row in group:
                row["raw_gain"] = row["observed"] - mean
        self.unranked = [row for row in rows if row["rank"] is None]
        self.headline, self.support = answer(self.groups, self.unranked)
        self.diagnostics = [list(diagnostics(group)) for group in self.groups]
        leading = self.groups[0] if self.groups else []
        self.rivals = leading[:_HEAD_TO_HEAD_MODELS]
        self.gaps = {
            (a["model"], b["model"]): gap(a, b, comb(len(leading), 2))
            for a, b in combinations(self.rivals, 2)
        }
        self.generations = list(_generations(rows, config.models))
        self.costs = _costs(leading, every_metric, config)


def gap(a: Row, b: Row, comparisons: int) -> Gap | None:
    """a minus b. Adding the two margins is safe however the two estimates are correlated."""
    if a["rank"] is None or a["comparison_group"] != b["comparison_group"]:
        return None
    points = a["net_gain"] - b["net_gain"]
    low, high = a["net_gain_low"] - b["net_gain_high"], a["net_gain_high"] - b["net_gain_low"]
    bonferroni = ndtri(ALPHA / 2 / comparisons) / ndtri(ALPHA / 2)
    is_settled = (
        a["rank_worst"] < b["rank_best"]
        or a["rank_best"] > b["rank_worst"]
        or abs(points) > bonferroni * (high - low) / 2
    )
    return Gap(points, low, high, ("better" if points > 0 else "worse") if is_settled else None)


def _generations(rows: Sequence[Row], models: Mapping[str, ModelSettings]) -> Iterator[Generation]:
    by_name = {row["model"]: row for row in rows}
    releases = sorted(
        (model.family, model.released, name)
        for name, model in models.items()
        if name in by_name and model.family and model.released
    )
    steps = [
        (family, by_name[older], by_name[newer])
        for (family, _, older), (next_family, _, newer) in pairwise(releases)
        if family == next_family
    ]
    for family, before, after in steps:
        yield Generation(family, before, after, gap(after, before, len(steps)))


def _costs(group: Sequence[Row], every_metric: pl.DataFrame, config: Config) -> Costs | None:
    names = [row["model"] for row in group]
    for metric, title in _SPENDING.items():
        spent = every_metric.filter(pl.col("model").is_in(names), metric=metric).drop_nulls("rank")
        if len(spent) < 2 or spent["comparison_group"].n_unique() > 1:
            continue
        costs = {row["model"]: row for row in spent.to_dicts()}
        rows = [row | {"cost": costs[row["model"]]} for row in group if row["model"] in costs]
        for at, row in enumerate(rows):
            row["is_efficient"] = all(
                better["cost"]["adjusted"] > row["cost"]["adjusted"] for better in rows[:at]
            )
        return Costs(title, Figures.of(metric, metrics_for(config.metrics)), rows)
    return None
