"""The verdict of a trial, from its draws and the segments of their sessions."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from netlift.causal.fits import UNLIKE_TASKS, UNLIKE_TASKS_P
from netlift.causal.inference import critical_value
from netlift.causal.ranking import OVERALL
from netlift.causal.sequential import MIN_UNITS, ArmMeans, Decision, Gaps, decide
from netlift.causal.trial_checks import (
    DOUBTFUL_BELOW,
    FAILS_BELOW,
    Openers,
    TrialCheck,
    difference_p,
    draw_checks,
)
from netlift.causal.trial_plan import MIN_PLANNING_UNITS, Planner, TrialPlan
from netlift.causal.trial_scores import TrialScores
from netlift.causal.units import Check
from netlift.settings.config import Config
from netlift.settings.experiments import ExperimentSettings
from netlift.settings.metrics import metrics_for

# Shares of an arm's tasks that its own model began. Under the first, the arm no longer stands
# for the model. Under the second, a gap is too diluted to be ruled out.
MIN_COMPLIANCE, GOOD_COMPLIANCE = 0.5, 0.8
_MIN_TASKS_FOR_COMPLIANCE = 20
# A trial that has reached its planned size with no verdict is given this much more.
_OVERRUN = 1.1


class Verdict(StrEnum):
    KEEP_GOING = "keep_going"
    WINNER = "winner"
    NO_GAP = "no_gap"
    WITHHELD = "withheld"
    TOO_FEW_PEOPLE = "too_few_people"


class ArmRow(msgspec.Struct):
    arm: str
    model: str
    share: float
    draws: int
    no_session: int
    ambiguous: int
    relaunched: int
    # Those that are closed, and so count.
    units: int
    sessions: int
    compliance: float | None


class MetricRow(msgspec.Struct):
    """An arm's level, and its gap to the leader: a difference of rates, or a share of spending."""

    metric: str
    higher_is_better: bool
    arm: str
    level: float | None
    gap: float | None = None
    gap_low: float | None = None
    gap_high: float | None = None


@dataclass(frozen=True)
class Trial:
    settings: ExperimentSettings
    config: Config
    # This version's rows of `assignments`.
    draws: pl.DataFrame
    # The segments of their sittings, with `draw_` columns from those rows.
    segments: pl.DataFrame
    history: pl.DataFrame
    # A sitting that was still active after this time may go on.
    closed_before: datetime
    now: datetime

    @property
    def arms(self) -> list[str]:
        return list(self.settings.arms)

    @cached_property
    def closed(self) -> pl.DataFrame:
        # A person's score never closes, but each of their sittings does.
        scope = "sitting_id" if self.settings.unit == "user" else "draw_unit_id"
        return self.segments.filter(pl.col("ended_at").max().over(scope) < self.closed_before)

    @cached_property
    def _scores(self) -> TrialScores:
        return TrialScores(self.closed, self.arms, self.config.metrics)

    @cached_property
    def _means(self) -> ArmMeans:
        return self._scores.means(self._scores.scores(self.settings.metric))

    @cached_property
    def decision(self) -> Decision:
        return decide(self._means, self.settings.min_gain, self.config.estimation.min_sessions)

    @property
    def leader(self) -> str:
        return self.arms[int(np.nan_to_num(self._means.mean, nan=-np.inf).argmax())]

    @property
    def units(self) -> int:
        return len(self._scores.arm)

    @cached_property
    def checks(self) -> dict[TrialCheck, float]:
        return draw_checks(self.draws) | {TrialCheck.OPENERS: self._openers.p}

    @cached_property
    def _openers(self) -> Openers:
        return Openers.of(self.closed, self._scores.of_segments(self.settings.metric))

    @property
    def is_winner_favoured(self) -> bool:
        """Whether an arm would win, but its opening requests look easier."""
        return bool(self.decision.winner >= 0) and self._openers.favour(self.leader)

    def checks_under(self, p: float) -> list[TrialCheck]:
        return [check for check, found in self.checks.items() if found < p]

    def arms_complying_under(self, share: float) -> list[ArmRow]:
        return [
            row for row in self.arm_rows if row.compliance is not None and row.compliance < share
        ]

    @cached_property
    def verdict(self) -> Verdict:
        if self.conclusion:
            return self.conclusion
        return Verdict.KEEP_GOING if self.plan.people is None else Verdict.TOO_FEW_PEOPLE

    @cached_property
    def conclusion(self) -> Verdict | None:
        """The verdict, unless that is to go on."""
        has_no_gap = bool(self.decision.has_no_gap)
        least = GOOD_COMPLIANCE if has_no_gap else MIN_COMPLIANCE
        if self.checks_under(FAILS_BELOW) or self.arms_complying_under(least):
            return Verdict.WITHHELD
        if not self.checks_under(DOUBTFUL_BELOW):
            if has_no_gap:
                return Verdict.NO_GAP
            if self.decision.winner >= 0 and not (self.lost_readings or self.is_winner_favoured):
                return Verdict.WINNER
        return None

    @cached_property
    def lost_readings(self) -> list[Check]:
        """The other readings of the metric that apply, and that the winner does not survive."""
        winner, scores, metric = int(self.decision.winner), self._scores, self.settings.metric
        if winner < 0:
            return []
        tasks = np.bincount(scores.arm, scores.tasks_a_session) / np.bincount(scores.arm)
        are_unlike = tasks.max() > UNLIKE_TASKS * tasks.min()
        are_unlike &= difference_p(scores.tasks_a_session, scores.arm) < UNLIKE_TASKS_P
        applying = scores.checks(metric) - {Check.SILENCE if are_unlike else Check.SESSION_LENGTH}

        def survives(check: Check) -> bool:
            gaps = Gaps.between(scores.means(scores.scores(metric, check)))
            is_ahead = gaps.value > gaps.error * critical_value(gaps.degrees)
            return check is not Check.SESSION_LENGTH and is_ahead[winner].sum() == len(tasks) - 1

        return [check for check in Check if check in applying and not survives(check)]

    @property
    def is_coverage_uneven(self) -> bool:
        """Whether the metric is observed in more of one arm's units than of another's."""
        is_seen = self._scores.scores(self.settings.metric).sessions > 0
        return difference_p(is_seen * 1.0, self._scores.arm) < DOUBTFUL_BELOW

    @property
    def is_metric_missing(self) -> bool:
        return self.units >= MIN_PLANNING_UNITS and bool(np.isnan(self._means.mean).any())

    @cached_property
    def plan(self) -> TrialPlan:
        """The whole size, and the days that are left of it."""
        settings, scores = self.settings, self._scores
        planner = Planner(
            self.history, self.config, settings.metric, settings.shares.values(), settings.min_gain
        )
        begun = self.draws.filter(status="matched")["unit_id"].n_unique()
        plan = planner.plan(settings.unit, people=self.draws["unit_id"].n_unique())
        days = 0.0
        if self.draws.height:
            days = (self.now - self.draws.select(pl.min("drawn_at")).item()) / timedelta(days=1)
        if settings.unit == "user":
            return msgspec.structs.replace(plan, days=plan.days and max(plan.days - int(days), 7))
        values, units = scores.scores(settings.metric).values, plan.units
        if self.units >= MIN_PLANNING_UNITS and np.isfinite(values).all():
            variance = float(np.var(values - self._means.mean[scores.arm], ddof=len(self.arms)))
            sessions = max(self._means.sessions.sum(), 1) / self.units
            units = planner.units(max(variance, 1 / self.units), sessions=sessions)
        units = max(units, math.ceil(_OVERRUN * self.units))
        # For its first days, a trial's own pace is less sure than the team's earlier one.
        pace = begun / max(days, 1) if days >= 3 or not plan.days else plan.units / plan.days
        return TrialPlan(units, math.ceil(max(units - begun, 1) / pace) if pace else None)

    @cached_property
    def arm_rows(self) -> list[ArmRow]:
        return [self._arm_row(name) for name in self.arms]

    def _arm_row(self, name: str) -> ArmRow:
        draws, closed = self.draws.filter(arm=name), self.closed.filter(draw_arm=name)
        # A log may add the release's date to the name that was asked for.
        served = pl.col("model").str.replace(r"-\d{4}-?\d\d-?\d\d$", "")
        is_own = (pl.col("model") == pl.col("draw_model")) | (served == pl.col("draw_model"))
        named = closed.drop_nulls("model")
        tasks, own = int(named["tasks"].sum()), int(named.filter(is_own)["tasks"].sum())
        return ArmRow(
            arm=name,
            model=self.settings.arms[name].model,
            share=self.settings.shares[name],
            draws=draws.height,
            no_session=draws.filter(status="no_session").height,
            ambiguous=draws.filter(status="ambiguous").height,
            relaunched=draws.filter("is_relaunched").height,
            units=closed["draw_unit_id"].n_unique(),
            sessions=closed["sitting_id"].n_unique(),
            compliance=own / tasks if tasks >= _MIN_TASKS_FOR_COMPLIANCE else None,
        )

    def metric_rows(self) -> list[MetricRow]:
        """The primary metric first, then each other that some arm has."""
        others = [OVERALL, *(metric.name for metric in metrics_for(self.config.metrics))]
        rows = []
        for name in dict.fromkeys([self.settings.metric, *others]):
            found = self._rows_of(name)
            if name == self.settings.metric or any(row.level is not None for row in found):
                rows += found
        return rows

    def _rows_of(self, name: str) -> list[MetricRow]:
        metric, means = self._scores.metric(name), self._scores.means(self._scores.scores(name))
        gaps, leader = Gaps.between(means), self.arms.index(self.leader)
        margin, sign = gaps.margin(self.settings.min_gain), 1 if metric.higher_is_better else -1
        rows = []
        for index, arm in enumerate(self.arms):
            level = sign * means.mean[index]
            ends = sign * gaps.value[index, leader] + margin[index, leader] * np.array([0, -1, 1])
            if metric.is_ratio_of_totals:
                level, ends = np.exp(level), np.expm1(ends.clip(max=10))
            else:
                ends = ends.clip(-1, 1)
            rows.append(MetricRow(name, metric.higher_is_better, arm, _finite(level)))
            is_ready = means.sessions[[index, leader]].min() >= self.config.estimation.min_sessions
            if index != leader and is_ready and means.units[[index, leader]].min() >= MIN_UNITS:
                rows[-1].gap, rows[-1].gap_low, rows[-1].gap_high = map(_finite, ends)
        return rows


def _finite(value: float) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None
