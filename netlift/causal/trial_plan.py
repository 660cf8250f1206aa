"""How large a trial must grow and how long that takes, judged by the team's own sessions."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import msgspec
import numpy as np
import polars as pl
from scipy.special import chdtri

from netlift.causal.sequential import POWER, gap_found, units_needed
from netlift.causal.trial_scores import TrialScores
from netlift.core.metrics import BUILT_IN_METRICS
from netlift.settings.config import Config
from netlift.settings.experiments import Unit

# A variance is taken from no fewer units.
MIN_PLANNING_UNITS = 20
# A trial by user is planned on so many days of each person's work.
USER_DAYS = 28
# Newcomers count if they would make up the number within this time.
_MAX_DAYS_FOR_PEOPLE = 180
_NEWCOMER_DAYS = 7
# The variances that are assumed until the logs tell: the most that a rate can have, that of
# spending whose spread equals its mean, and that of people who differ by 10 points.
_RATE_VARIANCE, _SPENDING_VARIANCE, _PEOPLE_VARIANCE = 0.25, 1.0, 0.01
_MIN_PEOPLE = 5
# A new trial is given a gap that it can find in so many days: one of these times the usual gap.
PATIENCE_DAYS = 183
_GAP_STEPS = (1, 1.5, 2, 2.5, 3)
_LARGEST_GAP = 0.5
_AGE = (pl.col("day").max() - pl.col("day")).dt.total_days()


class TrialPlan(msgspec.Struct, frozen=True):
    units: int
    # None if there is no pace to go by, or if there are too few people.
    days: int | None
    # Set where the unit is the user and there are too few.
    people: int | None = None
    # The smallest gap that those people could find.
    gap_within_reach: float | None = None

    @property
    def is_slow(self) -> bool:
        return (self.days or 0) > PATIENCE_DAYS


@dataclass(frozen=True)
class Planner:
    """`history` holds the stored segments, of which the latest window is used."""

    history: pl.DataFrame
    config: Config
    metric: str
    shares: Collection[float]
    min_gain: float
    # `history` holds one in so many of the sessions.
    one_in: int = 1

    def within_reach(self, unit: Unit) -> Self:
        """With `min_gain` raised, at most threefold, until a trial could end in time."""
        for step in _GAP_STEPS:
            planner = replace(self, min_gain=round(step * self.min_gain, 3))
            if not planner.plan(unit).is_slow:
                break
        return planner

    def plan(self, unit: Unit, gap: float | None = None, people: int = 0) -> TrialPlan:
        """The size at which `gap` is found; by default, the smallest that is worth having."""
        if unit == "user":
            return self._by_user(gap or self.min_gain, people)
        rows = self._in_units(unit)
        variance = self._variance(rows) or self._assumed()
        units = self.units(variance, gap, self._sessions_a_unit(rows))
        pace = self.one_in * rows["draw_unit_id"].n_unique() / self._days
        return TrialPlan(units, math.ceil(units / pace) if pace else None)

    def units(self, variance: float, gap: float | None = None, sessions: float = 1) -> int:
        """`sessions` are those of a unit."""
        least = math.ceil(self.config.estimation.min_sessions / min(self.shares) / sessions)
        return max(units_needed(variance, self.shares, gap or self.min_gain, self.min_gain), least)

    def _by_user(self, gap: float, people: int) -> TrialPlan:
        rows = self._in_units("user")
        sizes = rows.group_by("draw_unit_id").agg(pl.col("sitting_id").n_unique())["sitting_id"]
        people = max(people, len(sizes))
        # Chance in a person's sessions fades as they add up. What people differ by stays.
        of_sessions = self._variance(self._in_units("session")) or self._assumed()
        chance = of_sessions * float(np.mean(1 / sizes.to_numpy())) if len(sizes) else 0
        seen = self._variance(rows, _MIN_PEOPLE)
        between = _PEOPLE_VARIANCE
        if seen is not None:
            # Few people may be alike by luck, so their variance is taken at an upper bound.
            between = max(seen * (len(sizes) - 1) / chdtri(len(sizes) - 1, POWER) - chance, 0)
        variance = max(between + chance * min(self._days / USER_DAYS, 1), 1e-6)
        units = units_needed(variance, self.shares, gap, self.min_gain)
        wait = max(units - people, 0) / max(self._newcomers_a_day(), 1e-9)
        if wait <= _MAX_DAYS_FOR_PEOPLE:
            return TrialPlan(units, USER_DAYS + math.ceil(wait))
        reach = gap_found(variance, self.shares, people, self.min_gain)
        return TrialPlan(units, None, people, reach if reach < _LARGEST_GAP else None)

    def _newcomers_a_day(self) -> float:
        ages = self.history.with_columns(age=_AGE).group_by("user_id").agg(pl.col("age").max())
        if not ages.select((pl.col("age") >= 2 * _NEWCOMER_DAYS).any()).item():
            return 0
        return int((ages["age"] < _NEWCOMER_DAYS).sum()) / _NEWCOMER_DAYS

    @property
    def _recent(self) -> pl.DataFrame:
        return self.history.filter(self.config.pipeline.window_days > _AGE)

    @property
    def _days(self) -> int:
        return int(self._recent.select(_AGE.max().fill_null(0) + 1).item())

    def _in_units(self, unit: Unit) -> pl.DataFrame:
        user = pl.col("user_id").fill_null("")
        ids = {"session": pl.col("session_id"), "user": user, "day": pl.format("{}{}", user, "day")}
        rows = self._recent.filter(pl.col("sitting_id").str.ends_with("#1"))
        return rows.with_columns(draw_unit_id=ids[unit], draw_arm=pl.lit("any"))

    @staticmethod
    def _sessions_a_unit(rows: pl.DataFrame) -> float:
        return max(rows["sitting_id"].n_unique() / max(rows["draw_unit_id"].n_unique(), 1), 1)

    def _variance(self, rows: pl.DataFrame, least: int = MIN_PLANNING_UNITS) -> float | None:
        if rows["draw_unit_id"].n_unique() < least:
            return None
        values = TrialScores(rows, ["any"], self.config.metrics).scores(self.metric).values
        variance = float(values.var(ddof=1))
        return variance if variance > 1e-9 else None

    def _assumed(self) -> float:
        is_spending = any(m.is_ratio_of_totals for m in BUILT_IN_METRICS if m.name == self.metric)
        return _SPENDING_VARIANCE if is_spending else _RATE_VARIANCE
