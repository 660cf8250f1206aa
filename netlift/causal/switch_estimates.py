"""A metric on each side of a switch, for the same people at the same mix of tasks.

Segments are compared within cells of one person, task type, task kind and size of request. A cell
weighs the same on both sides: the harmonic mean of its two sizes, as in a regression with fixed
effects.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from netlift.causal.inference import critical_value, two_sided_p
from netlift.causal.jackknife import Days, Estimate, column_sums, divide, jackknife, weighted_mean
from netlift.causal.levels import typical_deviation
from netlift.causal.units import Floats, Ints, codes_of

# Weights on the two sides.
BEFORE, AFTER, CHANGE = np.array([[1.0, 0], [0, 1], [-1, 1]])
MIN_TREND_DAYS = 5
_MIN_DAYS_OF_A_PERSON = 3
_SEGMENTS_A_CELL, _MAX_SIZE_BINS = 5, 4
# How much people are expected to differ, in standard deviations of one segment's outcome.
_PRIOR_SCALE = 0.2
_PRIOR_DEGREES = 4
_SPREADS = np.linspace(0, 2, 81)[1:] ** 2


@dataclass(frozen=True)
class Interval:
    value: float
    margin: float
    p_value: float


class Panel:
    """The segments of a switch, by person and by day."""

    def __init__(self, segments: pl.DataFrame) -> None:
        self.segments = segments.with_row_index("row")
        self.person = codes_of(segments["person"])
        self.people = segments.unique("person").select("person", "user_id", "switched_at")
        self.people = self.people.sort("person")
        day = codes_of(segments["started_at"].dt.epoch("d"))
        self.team_days = Days.of(np.zeros_like(day), day)
        self.person_days = Days.of(self.person, day)

    def matched(self, numerator: pl.Expr, denominator: pl.Expr) -> pl.DataFrame:
        """The segments that have the metric, in cells that have it on both sides."""
        is_new, group = pl.col("is_new"), ("person", "task_type", "task_kind")
        scarcer = pl.min_horizontal(is_new.sum(), (~is_new).sum())
        bins = (scarcer // _SEGMENTS_A_CELL).clip(1, _MAX_SIZE_BINS)
        size = ((pl.col("opener_characters").rank() - 1) / pl.len() * bins).floor()
        # A person's rare kinds share a cell, or few of their segments would find a match.
        is_common = pl.len().over(group) >= 2 * _SEGMENTS_A_CELL
        return (
            self.segments.select(
                *("row", "session_id", "started_at", "is_new", "sampling_weight"),
                *(*group, "opener_characters"),
                numerator=numerator.cast(pl.Float64),
                denominator=denominator.cast(pl.Float64),
            )
            .drop_nulls(["numerator", "denominator"])
            .with_columns(task_kind=pl.when(is_common).then("task_kind"))
            .with_columns(size=size.over(group))
            .with_columns(cell=pl.col("row").min().over(*group, "size"))
            .filter(is_new.n_unique().over("cell") == 2)
        )


@dataclass(frozen=True)
class Change:
    """One metric, or a weighted mean of metrics, before and after."""

    panel: Panel
    team: Estimate
    people: Estimate
    # The slope before the switch, a week, and the weeks from the middle of one side to the other's.
    trend: Estimate
    weeks_apart: float
    # Each person's share of the weight, and how far they and each of their days move the team.
    person_weights: Floats
    person_shifts: Floats
    person_day_shifts: Floats
    # The standard deviation of one segment's outcome.
    deviation: float

    @classmethod
    def of(cls, panel: Panel, matched: pl.DataFrame) -> Self:
        cells = _Cells(panel, matched)
        outcome = cells.outcome(panel.team_days)
        person_days = Days(panel.person_days.of_row, np.zeros_like(panel.person_days.group))
        people = len(panel.people)
        person, shares = panel.person[cells.rows], cells.shares(panel.team_days)
        means = (shares * outcome[:, None]).sum(0)
        return cls(
            panel,
            team=cells.levels(panel.team_days),
            people=cells.levels(panel.person_days),
            trend=cells.slope(outcome),
            weeks_apart=float(cells.weeks @ shares @ CHANGE),
            person_weights=column_sums(person, shares, people)[:, 0],
            person_shifts=column_sums(person, shares * (outcome[:, None] - means), people),
            person_day_shifts=cells.levels(person_days).shifts,
            deviation=float(np.sqrt(((shares * (outcome[:, None] - means) ** 2).sum(0)).mean())),
        )

    @classmethod
    def blend(cls, parts: Sequence[Self], weights: Sequence[float]) -> Self:
        panel, shares = parts[0].panel, np.array(weights) / sum(weights)

        def mean(values: list[Floats] | list[float]) -> Floats:
            return np.tensordot(shares, np.array(values), 1)

        return cls(
            panel,
            team=weighted_mean([part.team for part in parts], weights, panel.team_days),
            people=weighted_mean([part.people for part in parts], weights, panel.person_days),
            trend=weighted_mean([part.trend for part in parts], weights, panel.team_days),
            weeks_apart=float(mean([part.weeks_apart for part in parts])),
            person_weights=mean([part.person_weights for part in parts]),
            person_shifts=mean([part.person_shifts for part in parts]),
            person_day_shifts=mean([part.person_day_shifts for part in parts]),
            deviation=float(mean([part.deviation for part in parts])),
        )

    def complement(self) -> Self:
        """1 minus a rate."""
        return replace(
            self,
            team=self.team.subtracted_from(1),
            people=self.people.subtracted_from(1),
            trend=self.trend.subtracted_from(0),
            person_shifts=-self.person_shifts,
            person_day_shifts=-self.person_day_shifts,
        )

    def interval(self, contrast: Floats) -> Interval:
        """For the team, allowing for how its days and its people vary."""
        [by_days], [degrees] = self.team.variance(self.panel.team_days, contrast)
        variance = by_days + self._variance_between_people(contrast)
        degrees *= (variance / by_days) ** 2
        return _interval(self.team.values[0] @ contrast, variance, degrees)

    def earlier_trend(self) -> Interval | None:
        """The slope before the switch; None with too few days."""
        [variance], [degrees] = self.trend.variance(self.panel.team_days, np.ones(1))
        return _interval(self.trend.values[0, 0], variance, degrees) if variance > 0 else None

    def person_margins(self) -> Floats:
        """The margin of each person's change, by their own days; NaN with too few of them."""
        days = self.panel.person_days
        variance, degrees = self.people.variance(days, CHANGE)
        has_days = days.by_group(1.0 * (self.people.loads > 0)).min(1) >= _MIN_DAYS_OF_A_PERSON
        return np.where(has_days, np.sqrt(variance) * critical_value(degrees), np.nan)

    def _variance_between_people(self, contrast: Floats) -> float:
        """What a random-effects meta-analysis of the people adds to the team's variance.

        Two or three people who agree do not show that all would, so the spread is a posterior mean
        under a half-t prior, which the data override as people are added.
        """
        is_seen = self.person_weights > 0
        if is_seen.sum() < 2 or not self.deviation:
            return 0.0
        weights = self.person_weights[is_seen]
        gaps = self.person_shifts[is_seen] @ contrast / weights
        noise = np.nansum((self.person_day_shifts @ contrast) ** 2) / weights
        squares = (self.deviation * _SPREADS) ** 2
        log_prior = (
            -(_PRIOR_DEGREES + 1) / 2 * np.log1p((_SPREADS / _PRIOR_SCALE) ** 2 / _PRIOR_DEGREES)
        )
        log_posterior = log_prior + _log_likelihoods(gaps, noise + squares[:, None])
        posterior = np.exp(log_posterior - log_posterior.max()) * np.gradient(_SPREADS)
        return float(posterior @ squares / posterior.sum() * (weights @ weights))


def _log_likelihoods(values: Floats, variances: Floats) -> Floats:
    """The restricted likelihood of normal values about a common mean, for each row of variances."""
    precisions = 1 / variances
    totals = precisions.sum(1)
    squares = precisions @ values**2 - (precisions @ values) ** 2 / totals
    likelihoods: Floats = (np.log(precisions).sum(1) - np.log(totals) - squares) / 2
    return likelihoods


def _interval(value: float, variance: float, degrees: float) -> Interval:
    error = np.sqrt(variance)
    p_value = two_sided_p(np.array(value / error), degrees)
    return Interval(float(value), float(error * critical_value(degrees)), float(p_value))


class _Cells:
    """The matched segments of one metric, as arrays."""

    def __init__(self, panel: Panel, matched: pl.DataFrame) -> None:
        self._panel, self.rows = panel, matched["row"].to_numpy()
        self._cell: Ints = codes_of(matched["cell"])
        self._side = matched["is_new"].to_numpy().astype(int)
        self._parts = matched.select("numerator", "denominator").to_numpy()
        # One column a side.
        self._weights = np.eye(2)[self._side] * matched["sampling_weight"].to_numpy()[:, None]
        day = matched["started_at"].dt.epoch("d").to_numpy()
        self.weeks: Floats = (day - day.min()) / 7

    def shares(self, days: Days) -> Floats:
        """Each segment's share of its group's weight, in the column of its side."""
        sizes = column_sums(self._cell, self._weights)[self._cell]
        weights = self._weights * sizes[:, ::-1] / sizes.sum(1, keepdims=True)
        group = self._group(days)
        return divide(weights, column_sums(group, weights)[group])

    def outcome(self, days: Days) -> Floats:
        """Values whose weighted mean on each side is that side's ratio of totals."""
        place = 2 * self._group(days) + self._side
        totals = column_sums(place, self._parts * self.shares(days).sum(1, keepdims=True))[place]
        ratio = divide(totals[:, 0], totals[:, 1])
        return ratio + divide(self._parts[:, 0] - ratio * self._parts[:, 1], totals[:, 1])

    def levels(self, days: Days) -> Estimate:
        outcome, shares, day = self.outcome(days), self.shares(days), days.of_row[self.rows]
        sums = np.hstack([self._weights, self._weights * outcome[:, None]])
        values, shifts = jackknife(sums, self._cell, day, days, _level_terms)
        totals, squares = (column_sums(day, each, len(days.group)) for each in (shares, shares**2))
        # Halfway between segments that are independent and segments that repeat their day.
        loads = totals * np.sqrt(squares)
        return Estimate(values, shifts, loads, (self._unseen * days.by_group(squares)) ** 2)

    def slope(self, outcome: Floats) -> Estimate:
        """The regression on time within cells, before the switch."""
        days, weights, weeks = self._panel.team_days, self._weights[:, 0], self.weeks
        day = days.of_row[self.rows]
        sums = np.column_stack([np.ones(len(day)), weeks, outcome, weeks**2, weeks * outcome])
        sums *= weights[:, None]
        values, shifts = jackknife(sums, self._cell, day, days, _slope_terms)
        by_cell = column_sums(self._cell, sums)[self._cell]
        leverage = weights * (weeks - by_cell[:, 1] / by_cell[:, 0]) ** 2
        loads = column_sums(day, leverage[:, None], len(days.group))
        if np.count_nonzero(loads > 1e-12) < MIN_TREND_DAYS:
            values[:] = shifts[:] = np.nan
        unseen = divide(
            self._unseen**2 * (leverage @ weights), np.full((1, 1), leverage.sum() ** 2)
        )
        return Estimate(values, shifts, loads, unseen / np.count_nonzero(weights))

    @cached_property
    def _unseen(self) -> float:
        """How far an unusual outcome lies from the rest."""
        outcome = self.outcome(self._panel.team_days).round(12)
        return typical_deviation(outcome) or max(abs(float(outcome[0])), 1.0)

    def _group(self, days: Days) -> Ints:
        group: Ints = days.group[days.of_row[self.rows]]
        return group


def _level_terms(sums: Floats) -> Floats:
    old, new, old_total, new_total = sums.T
    terms = np.column_stack([old * new, old_total * new, new_total * old])
    weighted: Floats = terms / np.maximum(old + new, 1e-9)[:, None]
    return weighted


def _slope_terms(sums: Floats) -> Floats:
    weight, x, y, xx, xy = sums.T
    weight = np.maximum(weight, 1e-9)
    return np.column_stack([xx - x * x / weight, xy - x * y / weight])
