"""How many sessions an experiment needs, from the variance of the team's own sessions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from scipy.special import ndtri

from netlift.causal.inference import ALPHA
from netlift.causal.overlap import MIN_CLUSTERS
from netlift.causal.ranking import ALL_TYPES, BALANCED_TYPES, rank_segments
from netlift.causal.units import MIN_USERS
from netlift.core.errors import InputError
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for


@dataclass(frozen=True)
class Spread:
    mean: float
    # The variance of a mean, times the sessions behind it. Unjudged sessions count too.
    variance: float
    sessions: int


def session_spread(
    segments: pl.DataFrame, config: Config, metric: str, *, by_user: bool = False, **scope: Any
) -> Spread | None:
    """The metric's mean and variance, or None if too little is observed.

    `by_user` is for an experiment in which each user keeps one model. `scope` is as for
    `rank_segments`.
    """
    pooled = segments.with_columns(
        model=pl.lit("any"),
        user_id=pl.col("user_id") if by_user else pl.lit(None, pl.String),
        attributes=pl.lit(None, pl.String),
    )
    rows = rank_segments(pooled, config, metrics=[metric], **scope)
    if rows.is_empty() or rows["n"][0] < 2 or rows["observed_low"][0] is None:
        return None
    row, sessions = rows.row(0, named=True), segments["session_id"].n_unique()
    critical = ndtri(1 - ALPHA / 2)
    variance = ((row["observed_high"] - row["observed_low"]) / 2 / critical) ** 2 * sessions
    if not _is_spending(metric, config):
        # Wilson's interval must fit within 0 to 1, so on few sessions it understates the spread.
        variance *= 1 + critical**2 / row["n"]
    return Spread(row["observed"], float(variance), sessions)


def _is_spending(metric: str, config: Config) -> bool:
    return any(m.name == metric and m.is_ratio_of_totals for m in metrics_for(config.metrics))


def sessions_needed(
    spread: Spread, gain: float, *, models: int = 2, power: float = 0.8, at_least: int = 1
) -> int:
    """The sessions, in all, that tell apart two models that differ by `gain`."""
    pairs = math.comb(models, 2)
    z_sum = ndtri(1 - ALPHA / 2 / pairs) + ndtri(power)
    return models * max(math.ceil(2 * spread.variance * (z_sum / gain) ** 2), at_least)


def plan_experiments(
    segments: pl.DataFrame,
    config: Config,
    metric: str,
    gains: Sequence[float],
    *,
    models: int,
    power: float,
    task_type: str = ALL_TYPES,
    profile: str | None = None,
) -> pl.DataFrame:
    """One row a gain: a difference of rates, or for spending a share of what is spent now."""
    if task_type not in (ALL_TYPES, BALANCED_TYPES):
        segments = segments.filter(pl.col("task_type") == task_type)
    spread, by_user = (
        session_spread(segments, config, metric, task_type=task_type, profile=profile, by_user=each)
        for each in (False, True)
    )
    is_spending = _is_spending(metric, config)
    if spread is None or (is_spending and spread.mean <= 0):
        raise InputError(f"Too few sessions have {metric} observed to tell how much it varies.")
    named = segments.select("user_id", "session_id").drop_nulls()
    users = named["user_id"].n_unique()
    if users < MIN_USERS:
        by_user = None
    # However large the gap, a model is not ranked on the sessions of a user or two.
    sessions_a_user = named["session_id"].n_unique() / max(users, 1)
    of_enough_users = math.ceil(max(MIN_USERS / models, MIN_CLUSTERS) * sessions_a_user)
    age = (pl.col("day").max() - pl.col("day")).dt.total_days()
    recent = segments.filter(age < config.pipeline.window_days)
    pace = recent.select(pl.col("session_id").n_unique() / (age.max() + 1)).item()

    def needed(each: Spread, gain: float, least: int = 0) -> int:
        gap = gain * (each.mean if is_spending else 1)
        least = max(least, config.estimation.min_sessions)
        return sessions_needed(each, gap, models=models, power=power, at_least=least)

    return pl.DataFrame(
        {
            "metric": metric,
            "gain": gain,
            "models": models,
            "power": power,
            "sessions": needed(spread, gain),
            "days": math.ceil(needed(spread, gain) / pace),
            "sessions_by_user": by_user and needed(by_user, gain, of_enough_users),
            "mean": spread.mean,
            "sessions_seen": spread.sessions,
        }
        for gain in gains
    )
