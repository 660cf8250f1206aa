"""A cap on the sessions of a day, by a repeatable sample that keeps rare task types."""

import hashlib

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlift.settings.metrics import MetricSettings


def random_keys(session_ids: pl.Series, seed: str) -> pl.Series:
    """Sort keys that depend only on the seed and each id, not on any library's version."""
    drawn = [hashlib.sha256(f"{seed}\n{name}".encode()).digest() for name in session_ids]
    return pl.Series("random_key", drawn, dtype=pl.Binary)


def sample_sessions(sessions: pl.DataFrame, settings: MetricSettings) -> pl.DataFrame:
    """From `session_id` and `task_type`, the kept `session_id`s and their `sampling_weight`.

    The weights of each task type add up to its number of sessions.
    """
    sessions = sessions.group_by("session_id").agg(pl.col("task_type").min()).sort("session_id")
    cap = settings.max_sessions_per_day
    if cap is None or sessions.height <= cap:
        return sessions.select("session_id", sampling_weight=pl.repeat(1.0, pl.len()))
    # With more types than places, the smallest share a stratum, so every session has a chance.
    types = (
        sessions.group_by("task_type")
        .len()
        .sort("len", "task_type", descending=(True, False))
        .with_columns(stratum=pl.int_range(pl.len()).clip(upper_bound=max(cap // 2, 1) - 1))
    )
    strata = types.group_by("stratum").agg(size=pl.col("len").sum()).sort("stratum")
    strata = strata.with_columns(quota=_allocate(strata["size"].to_numpy().astype(np.int64), cap))
    return (
        sessions.with_columns(
            random_keys(sessions["session_id"], f"sample {settings.sampling_seed}")
        )
        .join(types, on="task_type", nulls_equal=True)
        .join(strata, on="stratum")
        .sort("random_key")
        .filter(pl.int_range(pl.len()).over("stratum") < pl.col("quota"))
        .select("session_id", sampling_weight=pl.col("size") / pl.col("quota"))
        .sort("session_id")
    )


def _allocate(sizes: NDArray[np.int64], cap: int) -> NDArray[np.int64]:
    """Each stratum's sample size: half of `cap` equally, for rare types; the rest by size."""
    equal = np.minimum(sizes, max(cap // (2 * len(sizes)), 1))
    left = sizes - equal
    by_size, remainders = np.divmod(left * (cap - equal.sum()), left.sum())
    quotas: NDArray[np.int64] = equal + by_size
    quotas[np.argsort(-remainders, kind="stable")[: cap - quotas.sum()]] += 1
    return quotas
