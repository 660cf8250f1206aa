"""The gaps between ranked models, from their result rows alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from math import comb

from scipy.special import ndtri

from netlift.causal.inference import ALPHA
from netlift.queries.standings import Row
from netlift.settings.models import ModelSettings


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


def pairwise_gaps(group: Sequence[Row], count: int) -> dict[tuple[str, str], Gap | None]:
    """The gap between each two of the first `count` models of a group."""
    pairs = combinations(group[:count], 2)
    return {(a["model"], b["model"]): _gap(a, b, comb(len(group), 2)) for a, b in pairs}


def generations(rows: Sequence[Row], models: Mapping[str, ModelSettings]) -> Iterator[Generation]:
    """Each release against the one before it in its family."""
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
        yield Generation(family, before, after, _gap(after, before, len(steps)))


def _gap(a: Row, b: Row, comparisons: int) -> Gap | None:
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
