"""One score for each unit of a trial, such that an arm's mean score is its level."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from netlift.causal.ranking import OVERALL
from netlift.causal.readings import Readings
from netlift.causal.sequential import ArmMeans
from netlift.causal.units import Check, Floats, Ints, Mask, Outcome, codes_of, sums_by
from netlift.core.metrics import Metric
from netlift.settings.metrics import MetricSettings, metrics_for, profile_weights

_BY_TASK = ("first_pass", "task_success")


@dataclass(frozen=True)
class Scores:
    """Higher is better. Spending is on a log scale, so that its gaps are shares."""

    # NaN in an arm that has no level.
    values: Floats
    # The sessions of each unit in which the metric was observed.
    sessions: Ints


class TrialScores:
    """`segments` has its `draw_unit_id` and `draw_arm`, which is one of `arms`."""

    def __init__(
        self, segments: pl.DataFrame, arms: Sequence[str], settings: MetricSettings
    ) -> None:
        self._segments, self._settings, self._arms = segments, settings, len(arms)
        self._metrics = {metric.name: metric for metric in metrics_for(settings)}
        self._readings = Readings.of(segments, settings.moved_on_credit)
        self._unit = codes_of(segments["draw_unit_id"])
        self.arm = np.zeros(segments["draw_unit_id"].n_unique(), np.int64)
        self.arm[self._unit] = segments["draw_arm"].cast(pl.Enum(arms)).to_physical()

    def metric(self, name: str) -> Metric:
        return self._metrics.get(name) or Metric(OVERALL, "")

    def checks(self, name: str) -> set[Check]:
        """The other readings of the metric."""
        return {check for part in self._parts(name) for check in self._outcome(part).checks}

    def scores(self, name: str, check: Check | None = None) -> Scores:
        parts = []
        for part, weight in self._parts(name).items():
            outcome = self._outcome(part)
            scores = self._of(self._metrics[part], (check and outcome.checks.get(check)) or outcome)
            if name != OVERALL:
                return scores
            if not np.isnan(scores.values).any():
                # A fault's score is minus its rate, and `overall` counts the share free of it.
                parts.append((scores, weight, not self._metrics[part].higher_is_better))
        if not parts:
            return Scores(np.full(len(self.arm), np.nan), np.zeros(len(self.arm), np.int64))
        total = sum(weight for _, weight, _ in parts)
        blend = np.sum([(each.values + shift) * weight for each, weight, shift in parts], axis=0)
        return Scores(blend / total, np.max([each.sessions for each, _, _ in parts], axis=0))

    def of_segments(self, name: str) -> Floats:
        """How well each segment went. `first_pass` stands in for a blend."""
        outcome = self._outcome(_BY_TASK[0] if name == OVERALL else name)
        if outcome.denominators is None:
            return outcome.scores
        if self._metrics[name].is_ratio_of_totals:
            return np.asarray(-np.log1p(outcome.values / np.nanmean([*outcome.values, 1e-12])))
        return outcome.scores / np.maximum(outcome.denominators, 1)

    def means(self, scores: Scores) -> ArmMeans:
        count = np.bincount(self.arm, minlength=self._arms)
        seen = self._by_arm(scores.sessions > 0)
        mean = np.where(seen > 0, self._by_arm(scores.values) / np.maximum(count, 1), np.nan)
        variance = self._by_arm((scores.values - mean[self.arm]) ** 2) / np.maximum(count, 1) ** 2
        # Stated for the units that were observed, which are what the degrees of freedom count.
        variance *= seen**2 / np.maximum(seen - 1, 1)
        sessions = self._by_arm(scores.sessions)
        return ArmMeans(mean, variance, seen.astype(np.int64), sessions.astype(np.int64))

    @cached_property
    def tasks_a_session(self) -> Floats:
        tasks = sums_by(self._unit, self._segments["tasks"].to_numpy())
        return tasks / self._sessions(np.ones(len(self._unit), bool))

    def _parts(self, name: str) -> dict[str, float]:
        return profile_weights(self._settings) if name == OVERALL else {name: 1}

    def _outcome(self, name: str) -> Outcome:
        return self._readings.outcome(self._metrics[name], self._segments)

    def _of(self, metric: Metric, outcome: Outcome) -> Scores:
        is_seen, columns = outcome.is_observed, outcome.columns(np.arange(len(self._unit)))
        top: Floats
        bottom: Floats
        if outcome.denominators is None:
            size = "tasks" if metric.name in _BY_TASK else f"{metric.name}_denominator"
            sizes = self._segments.get_column(size, default=self._segments["tasks"])
            weight = is_seen * sizes.fill_null(1).to_numpy()
            total = sums_by(self._unit, weight)
            # Each unit that was observed weighs the same, however much its arm made it do.
            bottom = (total > 0) * 1.0
            top = sums_by(self._unit, weight * columns[0]) / np.where(total > 0, total, 1)
        else:
            top, bottom = (sums_by(self._unit, column) for column in columns)
        with np.errstate(divide="ignore", invalid="ignore"):
            level = (self._by_arm(top) / self._by_arm(bottom))[self.arm]
            usual = (self._by_arm(bottom) / self._by_arm(np.ones(len(top))))[self.arm]
            residual = (top - level * bottom) / usual
            is_spending = metric.is_ratio_of_totals
            values = np.log(level) + residual / level if is_spending else level + residual
        values = np.where(np.isfinite(values), values, np.nan)
        return Scores(values if metric.higher_is_better else -values, self._sessions(is_seen))

    def _sessions(self, is_counted: Mask) -> Ints:
        sitting = codes_of(self._segments["sitting_id"])[is_counted]
        firsts = np.unique(sitting, return_index=True)[1]
        return np.bincount(self._unit[is_counted][firsts], minlength=len(self.arm))

    def _by_arm(self, values: Floats | Ints | Mask) -> Floats:
        return sums_by(self.arm, values.astype(np.float64), self._arms)
