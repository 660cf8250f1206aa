"""Switches from one model to another in stored segments, and what changed at them."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import polars as pl

from netlift.causal.before_after import BEFORE_AFTER, switch_rows
from netlift.causal.ranking import ALL_TYPES, BALANCED_TYPES
from netlift.causal.segment_units import arms_of
from netlift.causal.switches import Switch, find_switch, find_switches, switch_segments
from netlift.core.metrics import Metric
from netlift.queries.standings import Row
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for, profile_weights

_MAX_OFFERED = 3
# As in a balanced ranking, a rarer task type is weighed as if it had this share.
_MIN_TYPE_SHARE = 0.02


def switch_comparison(
    segments: pl.DataFrame, config: Config, a: str, b: str, **scope: Any
) -> pl.DataFrame | None:
    """One row a metric, `overall` first; None unless people switched between the two."""
    switch = find_switch(_in_scope(segments, **scope), a, b)
    if switch is None:
        return None
    metrics, weights = metrics_for(config.metrics), _weights(config, **scope)
    return switch_rows(switch, a, metrics, weights, config.metrics.moved_on_credit)


def is_before_after(comparison: pl.DataFrame) -> bool:
    return bool(comparison["evidence"][0] == BEFORE_AFTER)


def offered_switches(
    segments: pl.DataFrame,
    config: Config,
    ranking: Sequence[Row],
    metrics: Sequence[Metric] = (),
    **scope: Any,
) -> list[pl.DataFrame]:
    """`overall` and these metrics at the latest switches between models not ranked together."""
    groups = {row["model"]: row["comparison_group"] for row in ranking if row["rank"] is not None}
    segments = _in_scope(segments, **scope)
    if len(set(groups.values())) == 1 and segments["arm"].is_in(list(groups)).all():
        return []

    def is_unanswered(switch: Switch) -> bool:
        return switch.old not in groups or groups[switch.old] != groups.get(switch.new)

    weights, credit = _weights(config, **scope), config.metrics.moved_on_credit
    found = filter(is_unanswered, find_switches(segments))
    compared = (switch_rows(switch, switch.new, metrics, weights, credit) for switch in found)
    return list(islice((r for r in compared if r["difference"][0] is not None), _MAX_OFFERED))


def _in_scope(
    segments: pl.DataFrame, task_type: str = ALL_TYPES, by: str = "model", **_: Any
) -> pl.DataFrame:
    segments = switch_segments(segments, arms_of(segments, by)).drop_nulls("model")
    if task_type == ALL_TYPES:
        return segments
    if task_type != BALANCED_TYPES or task_type in segments["task_type"]:
        return segments.filter(task_type=task_type)
    weight = pl.col("sampling_weight")
    share = weight.sum().over("task_type") / weight.sum()
    return segments.with_columns(weight / share.clip(_MIN_TYPE_SHARE))


def _weights(config: Config, profile: str | None = None, **_: Any) -> dict[Metric, float]:
    weights = profile_weights(config.metrics, profile)
    return {m: weights[m.name] for m in metrics_for(config.metrics) if m.name in weights}
