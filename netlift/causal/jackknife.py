"""Estimates that are pooled over cells, with errors from leaving out one day at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from netlift.causal.units import Floats, Ints

# Bartlett's weights on the covariance of days that follow each other.
_LAG_WEIGHTS = (2 / 3, 1 / 3)
_NO_WEIGHT = 1e-9


@dataclass(frozen=True)
class Days:
    """The days of each group, in order. A group is the whole team, or one person."""

    of_row: Ints
    group: Ints

    @classmethod
    def of(cls, group: Ints, day: Ints) -> Self:
        size = int(day.max()) + 1
        pairs, of_row = np.unique(group.astype(np.int64) * size + day, return_inverse=True)
        return cls(of_row, pairs // size)

    def by_group(self, values: Floats) -> Floats:
        return column_sums(self.group, values, int(self.group[-1]) + 1)


@dataclass(frozen=True)
class Estimate:
    """Some quantities, one a column, for each group. NaN where a group has no data."""

    values: Floats
    # For each of `Days`: how far it moves the values, and its share of their variance by design.
    shifts: Floats
    loads: Floats
    # What one unseen outcome would add, so that a run of successes is not certainty.
    extra_variance: Floats

    def subtracted_from(self, whole: float) -> Self:
        return replace(self, values=whole - self.values, shifts=-self.shifts)

    def variance(self, days: Days, contrast: Floats) -> tuple[Floats, Floats]:
        """The variance of a weighted sum of the columns, and its degrees of freedom."""
        loads, squares = days.by_group(self.loads), days.by_group(self.loads**2)
        degrees = np.maximum(divide(loads**2, squares) - 1, 1)
        shifts = (self.shifts * np.sqrt(degrees / (degrees + 1))[days.group]) @ contrast
        # A hard week is one piece of luck, not five.
        streaks = np.zeros(len(shifts))
        for lag, weight in enumerate(_LAG_WEIGHTS, 1):
            is_same = days.group[lag:] == days.group[:-lag]
            streaks[lag:] += np.where(is_same, 2 * weight * shifts[lag:] * shifts[:-lag], 0)
        own, shared = days.by_group(np.column_stack([shifts**2, streaks])).T
        parts = loads * contrast**2
        welch = divide(parts.sum(1) ** 2, (parts**2 / degrees).sum(1))
        return own + np.maximum(shared, 0) + self.extra_variance @ contrast**2, welch


def weighted_mean(parts: Sequence[Estimate], weights: Sequence[float], days: Days) -> Estimate:
    """For each group, the weighted mean of the parts that it has."""
    held = np.array([np.isfinite(part.values[:, :1]) for part in parts])
    given = held * np.array(weights)[:, None, None]
    shares = divide(given, given.sum(0))

    def total(arrays: list[Floats], factors: Floats) -> Floats:
        summed: Floats = np.where(factors == 0, 0, np.array(arrays) * factors).sum(0)
        return summed

    return Estimate(
        total([part.values for part in parts], shares),
        total([part.shifts for part in parts], shares[:, days.group]),
        total([part.loads for part in parts], shares[:, days.group]),
        total([part.extra_variance for part in parts], shares**2),
    )


def jackknife(
    rows: Floats, cell: Ints, day: Ints, days: Days, terms: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Each group's estimates, and how far each of its days moves them.

    `terms` turns a cell's sums of `rows` into its weight and its weighted estimates. A cell lies
    within one group, and `day` indexes `days`.
    """
    count = len(days.group)
    pairs, pair = np.unique(cell.astype(np.int64) * count + day, return_inverse=True)
    pair_cell, pair_day = np.divmod(pairs, count)
    sums = column_sums(cell, rows)
    cell_group = np.zeros(len(sums), np.int64)
    cell_group[pair_cell] = days.group[pair_day]
    own = terms(sums)
    totals = column_sums(cell_group, own, int(days.group[-1]) + 1)
    changes = terms(sums[pair_cell] - column_sums(pair, rows)) - own[pair_cell]
    without = totals[days.group] + column_sums(pair_day, changes, count)
    values, replicates = (
        divide(each[:, 1:], np.where(each[:, :1] > _NO_WEIGHT, each[:, :1], 0))
        for each in (totals, without)
    )
    return values, values[days.group] - replicates


def column_sums(codes: Ints, values: Floats, size: int = 0) -> Floats:
    return np.column_stack([np.bincount(codes, each, size) for each in values.T]).astype(float)


def divide(top: Floats, bottom: Floats) -> Floats:
    """The quotient, and NaN where the divisor is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)
