"""The gaps between ranked models: the figures of `netlift compare`, with one verdict."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from netlift.queries.standings import Row
from netlift.settings.models import ModelSettings

# Gives the row on `overall` of `netlift compare A B`, if there is one.
Compare = Callable[[str, str], Row | None]


@dataclass(frozen=True)
class Gap:
    points: float
    low: float
    high: float
    counts: tuple[int, ...]
    # `better` or `worse`, where both the comparison and the leaderboard settle the order.
    verdict: str | None
    # The comparison names a winner, but the leaderboard, which tests every pair, does not.
    is_unsettled: bool


@dataclass(frozen=True)
class Generation:
    family: str
    older: Row
    newer: Row
    gap: Gap | None


def pairwise_gaps(group: Sequence[Row], compare: Compare) -> dict[tuple[str, str], Gap | None]:
    """The gap between each two models of a group."""
    return {(a["model"], b["model"]): _gap(a, b, compare) for a, b in combinations(group, 2)}


def generations(
    rows: Sequence[Row], models: Mapping[str, ModelSettings], compare: Compare
) -> Iterator[Generation]:
    """Each release against the one before it in its family."""
    by_name = {row["model"]: row for row in rows}
    releases = sorted(
        (model.family, model.released, name)
        for name, model in models.items()
        if name in by_name and model.family and model.released
    )
    for (family, _, older), (next_family, _, newer) in pairwise(releases):
        if family == next_family:
            before, after = by_name[older], by_name[newer]
            yield Generation(family, before, after, _gap(after, before, compare))


def _gap(a: Row, b: Row, compare: Compare) -> Gap | None:
    """a minus b; None unless they are ranked together."""
    if a["rank"] is None or a["comparison_group"] != b["comparison_group"]:
        return None
    ahead, behind = sorted((a, b), key=lambda row: row["rank"])
    row = compare(ahead["model"], behind["model"])
    if row is None or row["difference"] is None:
        return None
    sign = 1 if ahead is a else -1
    low, high = sorted(sign * row[f"difference_{end}"] for end in ("low", "high"))
    is_settled = row["better"] == ahead["model"] and _is_ranked_above(ahead, behind)
    return Gap(
        points=sign * row["difference"],
        low=low,
        high=high,
        counts=(row["a_n"], row["b_n"])[::sign],
        verdict=("better" if ahead is a else "worse") if is_settled else None,
        is_unsettled=row["better"] is not None and not is_settled,
    )


def _is_ranked_above(ahead: Row, behind: Row) -> bool:
    """Whether their ranges of ranks leave only this order. For the leader, as the headline says."""
    worst = 2 if ahead["rank"] == 1 else ahead["rank_worst"]
    return bool(worst <= behind["rank_best"])
