"""Checks of an open-label trial, in which people see the arm before they choose a task."""

from enum import StrEnum

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.special import chdtrc

from netlift.causal.units import Floats, Ints, codes_of, one_hot

# A check under this p-value has failed. It is low, since the checks are made every day.
FAILS_BELOW = 0.001
# No trial is stopped while a check is under this one.
DOUBTFUL_BELOW = 0.01
_COMMON_TYPE = 0.05
_UNITS_A_FEATURE = 5


class TrialCheck(StrEnum):
    SPLIT = "split"
    NO_SESSION = "no_session"
    RELAUNCHES = "relaunches"
    OPENERS = "opening_requests"


def draw_checks(assignments: pl.DataFrame) -> dict[TrialCheck, float]:
    """The p-values of the checks that need only one experiment's rows of `assignments`."""
    status = pl.col("status")
    units = assignments.group_by("unit_id", maintain_order=True).agg(
        pl.col("arm", "propensity").first(),
        no_session=(status == "no_session").filter(status != "ambiguous").mean(),
        relaunches=pl.col("is_relaunched").mean(),
    )
    arm = codes_of(units["arm"])
    return {
        TrialCheck.SPLIT: _split_p(units),
        TrialCheck.NO_SESSION: difference_p(units["no_session"].to_numpy(), arm),
        TrialCheck.RELAUNCHES: difference_p(units["relaunches"].to_numpy(), arm),
    }


def _split_p(units: pl.DataFrame) -> float:
    arms = units.group_by("arm").agg(pl.len(), pl.col("propensity").first()).sort("arm")
    counts, shares = arms["len"].to_numpy(), arms["propensity"].to_numpy()
    if (unseen := 1 - shares.sum()) > 1e-9:
        counts, shares = np.append(counts, 0), np.append(shares, unseen)
    if len(counts) < 2 or units.is_empty():
        return 1.0
    # The likelihood ratio, which unlike Pearson's holds up where an arm is rare.
    seen = counts > 0
    statistic = 2 * counts[seen] @ np.log(counts[seen] / (units.height * shares[seen]))
    return float(chdtrc(len(counts) - 1, max(statistic, 0)))


def difference_p(values: Floats, arm: Ints) -> float:
    """The p-value for equal means in all arms, by the variance that drawing again would give."""
    is_known = np.isfinite(values)
    values, arm = values[is_known], arm[is_known]
    counts = np.bincount(arm)
    if np.count_nonzero(counts) < 2 or np.ptp(values) < 1e-12:
        return 1.0
    between = np.bincount(arm, values - values.mean()) ** 2 / np.maximum(counts, 1)
    return float(chdtrc(np.count_nonzero(counts) - 1, between.sum() / values.var(ddof=1)))


def openers_p(segments: pl.DataFrame, result: Floats) -> float:
    """The p-value for launches opening with like requests in every arm.

    `segments` has its `draw_` columns, and `result` says how each went. Each feature of a request
    is tested, and so is the mix of them that best foretells the result.
    """
    firsts = (
        segments.with_columns(result=pl.Series(result).fill_nan(None))
        .drop_nulls("opener_characters")
        .sort("started_at", "segment_id")
        .unique("draw_id", keep="first", maintain_order=True)
    )
    if firsts.is_empty():
        return 1.0
    types = firsts["task_type"].cast(pl.String).drop_nulls().value_counts(normalize=True)
    common = types.filter(pl.col("proportion") >= _COMMON_TYPE)["task_type"].sort()
    units = firsts.group_by("draw_unit_id", maintain_order=True).agg(
        pl.col("draw_arm").first(),
        pl.col("result").mean(),
        cs.starts_with("opener_").cast(pl.Float64).fill_null(0).log1p().mean(),
        *(
            pl.col("task_type").eq_missing(name).mean().alias(f"opener_type_{number}")
            for number, name in enumerate(common)
        ),
    )
    features = units.select(cs.starts_with("opener_")).to_numpy()
    return balance_p(features, units["result"].to_numpy(), codes_of(units["draw_arm"]))


def balance_p(features: Floats, result: Floats, arm: Ints) -> float:
    """As `openers_p`, from units by features."""
    features = features[:, np.ptp(features, axis=0) > 1e-12]
    count, is_known = features.shape[1], np.isfinite(result)
    p = count * min(difference_p(each, arm) for each in features.T) if count else 1.0
    if count > 1 and is_known.sum() > _UNITS_A_FEATURE * count:
        # Learned within the arms, so that a real gap between them does not shape the mix.
        terms = np.hstack([features, one_hot(arm)])[is_known]
        slopes = np.linalg.lstsq(terms, result[is_known])[0][:count]
        p = 2 * min(p, difference_p(features @ slopes, arm))
    return min(p, 1.0)
