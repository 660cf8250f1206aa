"""Checks of an open-label trial, in which people see the arm before they choose a task."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.special import chdtrc

from netlift.causal.units import Floats, Ints, codes_of, one_hot

# A check under this p-value has failed. It is low, since the checks are made every day.
FAILS_BELOW = 0.001
# No trial is stopped while a check is under this one.
DOUBTFUL_BELOW = 0.01
# No winner is named whose requests look easier at this level. That delays few honest trials, and
# tasks that were chosen to suit an arm show in their requests no sooner than in their results.
_FAVOURED_BELOW = 0.05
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


@dataclass(frozen=True)
class Openers:
    """The requests that launches opened with: features of each unit, how it went, and its arm."""

    features: Floats
    result: Floats
    arm: Ints
    arms: list[str]

    @classmethod
    def of(cls, segments: pl.DataFrame, result: Floats) -> Self:
        """`segments` has its `draw_` columns, and `result` says how well each went."""
        firsts = (
            segments.with_columns(result=pl.Series(result).fill_nan(None))
            .drop_nulls("opener_characters")
            .sort("started_at", "segment_id")
            .unique("draw_id", keep="first", maintain_order=True)
        )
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
        varies = (np.abs(features - features[:1]) > 1e-12).any(0)
        arms = units["draw_arm"]
        return cls(
            features[:, varies], units["result"].to_numpy(), codes_of(arms), sorted(set(arms))
        )

    @cached_property
    def _ease(self) -> Floats | None:
        """The mix of features that best foretells the result; None with too few units."""
        count, is_known = self.features.shape[1], np.isfinite(self.result)
        if not 0 < _UNITS_A_FEATURE * count < is_known.sum():
            return None
        # Learned within the arms, so that a real gap between them does not shape the mix.
        terms = np.hstack([self.features, one_hot(self.arm)])[is_known]
        return np.asarray(self.features @ np.linalg.lstsq(terms, self.result[is_known])[0][:count])

    @property
    def p(self) -> float:
        """The p-value for like requests in every arm, by each feature and by their ease."""
        tested = [*self.features.T, *([] if self._ease is None else [self._ease])]
        return min([1.0, *(len(tested) * difference_p(each, self.arm) for each in tested)])

    def favour(self, arm: str) -> bool:
        """Whether that arm's requests look easier than the others', by a one-sided test."""
        if self._ease is None or arm not in self.arms:
            return False
        is_own = self.arm == self.arms.index(arm)
        is_easier = self._ease[is_own].mean() > self._ease.mean()
        return bool(is_easier and difference_p(self._ease, is_own * 1) / 2 < _FAVOURED_BELOW)
