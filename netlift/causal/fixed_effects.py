"""Compares the arms within groups, such as people and days, by regression with fixed effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.sparse.linalg import cg

from netlift.causal.levels import satterthwaite
from netlift.causal.units import Floats, Ints, Mask, crossed, dense, row_of_each, sums_by

# Two arms are tied together by as much as one group that holds a unit of each.
_MIN_LINK = 0.4
# Groupings overlap, so the system is singular without it.
_RIDGE = 1e-10
# A smaller design is solved sooner than its sparse matrices are made.
_MAX_DENSE_CELLS = 20_000


def indicators(codes: Ints) -> csr_array:
    """`one_hot` as a sparse matrix."""
    shape = (len(codes), int(codes.max()) + 1)
    return csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape)


@dataclass(frozen=True)
class FixedEffects:
    """For each grouping, every unit's group; and any number to take out as a straight line."""

    groupings: tuple[Ints, ...]
    trend: Floats | None = None

    @classmethod
    def of(cls, groupings: Sequence[Ints], trend: Floats | None = None) -> "FixedEffects":
        if trend is not None:
            trend = (trend - trend.mean()) / (trend.std() or 1)
        return cls(tuple(dense(each) for each in groupings), trend)

    @cached_property
    def _design(self) -> csr_array:
        parts = [indicators(each) for each in self.groupings]
        if self.trend is not None:
            parts.append(csr_array(np.column_stack([np.ones(len(self.trend)), self.trend])))
        return csr_array(hstack(parts, format="csr"))

    def residuals(self, columns: Floats | Mask, weights: Floats) -> Floats:
        """What a weighted regression on the fixed effects leaves of each column."""
        if len(self.groupings) == 1 and self.trend is None:
            return _less_group_means(self.groupings[0], columns, weights)
        design = self._design
        if design.shape[0] * design.shape[1] < _MAX_DENSE_CELLS:
            return _dense_residuals(design.toarray(), columns, weights)
        weighted = design.T @ diags_array(weights)
        gram = weighted @ design
        diagonal = _diagonal(gram.diagonal(), weights)
        system, scaling = gram + diags_array(_RIDGE * diagonal), diags_array(1 / diagonal)
        left = np.empty(columns.shape, order="F")
        for index, column in enumerate(columns.T):
            effects = cg(system, weighted @ column, rtol=1e-7, M=scaling)[0]
            left[:, index] = column - design @ effects
        return left


def _less_group_means(codes: Ints, columns: Floats | Mask, weights: Floats) -> Floats:
    codes = codes.astype(np.intp)  # Or NumPy would convert them for each column, twice.
    sizes = sums_by(codes, weights)
    sizes += _RIDGE * _diagonal(sizes, weights)
    left = np.empty(columns.shape, order="F")
    for index, column in enumerate(columns.T):
        left[:, index] = column - (sums_by(codes, weights * column) / sizes)[codes]
    return left


def _dense_residuals(design: Floats, columns: Floats | Mask, weights: Floats) -> Floats:
    weighted = design.T * weights
    gram = weighted @ design
    ridge = np.diag(_RIDGE * _diagonal(gram.diagonal(), weights))
    left: Floats = columns - design @ np.linalg.solve(gram + ridge, weighted @ columns)
    return left


def _diagonal(sizes: Floats, weights: Floats) -> Floats:
    """The Gram matrix's diagonal, above 0 even for a group with no weight."""
    positive: Floats = sizes + 1e-12 * weights.mean()
    return positive


@dataclass(frozen=True)
class WithinGains:
    """Each arm's gain over the mean of the linked arms; 0 for an arm that is not linked."""

    values: Floats
    # Clusters by arms.
    influence: Floats
    is_linked: Mask
    effective_n: Floats
    degrees: float


class Cells:
    """Sets of units that the regression cannot tell apart, and so fits as one.

    A cell's units share a cluster, an arm, a group in each grouping and any trend's value. Within
    people, millions of units make a few cells for each person.
    """

    def __init__(self, cluster: Ints, arm: Ints, effects: FixedEffects) -> None:
        keys = [arm, *effects.groupings]
        if effects.trend is not None:
            keys.append(np.unique(effects.trend, return_inverse=True)[1])
        # Indices are as wide as NumPy wants them, or it would convert them for every sum.
        self.of_unit = reduce(crossed, keys, cluster).astype(np.intp)
        rows = row_of_each(self.of_unit)
        self.cluster, self.arm = cluster[rows].astype(np.intp), arm[rows]
        self.clusters, self.arms = int(cluster.max()) + 1, int(arm.max()) + 1
        trend = None if effects.trend is None else effects.trend[rows]
        self.effects = FixedEffects(tuple(each[rows] for each in effects.groupings), trend)
        # Where clusters meet the groups of each grouping: each cell's place, and each place's
        # cluster and group.
        self.meetings = []
        for codes in self.effects.groupings:
            place = crossed(self.cluster, codes).astype(np.intp)
            cell = row_of_each(place)
            self.meetings.append((place, self.cluster[cell], codes[cell].astype(np.intp)))

    def sums(self, of_units: Floats | Mask) -> Floats:
        return sums_by(self.of_unit, of_units)

    def by_cluster(self, of_cells: Floats) -> Floats:
        return sums_by(self.cluster, of_cells)


class WithinRegression:
    """All that the units' weights settle, whatever the outcome. Errors are clustered, as by CR2.

    It works on one arm at a time, so as to hold only one matrix of arms by cells.
    """

    def __init__(self, cells: Cells, weights: Floats) -> None:
        effects, arms, is_used = cells.effects, cells.arms, weights > 0
        self._scale = scale = np.count_nonzero(is_used) / weights.sum()
        # From here on, arrays follow the cells.
        weights, weight_squares = scale * cells.sums(weights), scale**2 * cells.sums(weights**2)
        is_own = cells.arm == np.arange(arms)[:, None]
        choices = effects.residuals(is_own.T, weights).T
        information = np.stack([choices @ (each * weights) for each in choices])
        spreads, axes = np.linalg.eigh(information)
        is_informed = spreads > _MIN_LINK / arms
        inverse = (axes[:, is_informed] / spreads[is_informed]) @ axes[:, is_informed].T
        is_linked = largest_linked(-information >= _MIN_LINK)
        count = max(int(is_linked.sum()), 1)
        contrasts = np.outer(is_linked, is_linked) * (np.eye(arms) - 1 / count)
        if np.abs(contrasts @ inverse @ information - contrasts).max() > 0.01:
            is_linked = np.zeros(arms, bool)
        self._cells, self._weights = cells, weights
        self._choices, self._inverse, self._contrasts = choices, inverse, contrasts
        self._is_linked = is_linked

        leverages = []
        for codes in effects.groupings:
            totals = np.maximum(sums_by(codes, weights), 1e-150)
            leverages.append(
                (weight_squares / totals[codes], sums_by(codes, weight_squares) / totals**2)
            )
        along = 1e-300
        if effects.trend is not None:
            along += float(effects.trend**2 @ cells.sums(is_used))
        own_squares, degrees = np.empty((2, arms))
        self._inflation = np.empty((cells.clusters, arms))
        for index, mix in enumerate((inverse @ contrasts).T):
            # The arm's gain is these loadings times the units' weights and outcomes.
            loadings = mix @ choices
            squared = loadings**2 * weight_squares
            own_squares[index], squares = squared @ is_own[index], cells.by_cluster(squared)
            # Halfway between units that are independent and units that repeat their cluster.
            sizes = cells.by_cluster(np.abs(loadings) * weights) * np.sqrt(squares)
            degrees[index] = satterthwaite(sizes, np.zeros(len(sizes), np.intp), 1)[0]
            squares = np.maximum(squares, 1e-300)
            kept = self._variance_kept(loadings, choices[index], squares, leverages, along)
            self._inflation[:, index] = 1 / np.sqrt(kept)
        self._effective_n = is_linked * (1 - 1 / count) ** 2 / np.maximum(own_squares, 1e-300)
        fewest = float(degrees[is_linked].min(initial=cells.clusters))
        self._degrees = max(fewest - (effects.trend is not None), 1.0)

    def gains(self, weighted: Floats) -> WithinGains:
        """`weighted` holds each unit's weight times its outcome."""
        cells, weights = self._cells, self._weights
        means = self._scale * cells.sums(weighted) / np.maximum(weights, 1e-300)
        outcome = cells.effects.residuals(means[:, None], weights)[:, 0]
        slopes = self._inverse @ (self._choices @ (weights * outcome))
        errors = weights * (outcome - slopes @ self._choices)
        sums = np.column_stack([cells.by_cluster(each * errors) for each in self._choices])
        return WithinGains(
            self._contrasts @ slopes,
            sums @ (self._inverse @ self._contrasts) * self._inflation,
            self._is_linked,
            self._effective_n,
            self._degrees,
        )

    def _variance_kept(
        self,
        loadings: Floats,
        choices: Floats,
        squares: Floats,
        leverages: Sequence[tuple[Floats, Floats]],
        along: float,
    ) -> Floats:
        """The share of each cluster's variance on one arm that is left by a fit that saw it.

        `leverages` has, for each grouping, each cell's sum of weights times their shares in its
        group, and each group's sum of squared shares. `along` is the trend's sum of squares.
        """
        cells, weighted = self._cells, loadings * self._weights
        on_choice = cells.by_cluster(weighted * choices)
        kept: Floats = np.clip(1 - on_choice / max(float(on_choice.sum()), 1e-300), 0.05, 1)
        for (place, cluster, group), (of_cell, of_group) in zip(
            cells.meetings, leverages, strict=True
        ):
            # For errors of equal variance, what taking out the groups' means does to a score's.
            sums, overlaps = sums_by(place, weighted), sums_by(place, loadings * of_cell)
            changes = sums * (sums * of_group[group] - 2 * overlaps)
            kept *= np.maximum(1 + sums_by(cluster, changes) / squares, 0.05)
        if (trend := cells.effects.trend) is not None:
            kept *= np.maximum(1 - cells.by_cluster(weighted * trend) ** 2 / along / squares, 0.05)
        return kept


def largest_linked(links: Mask) -> Mask:
    """The largest set of arms that these links between pairs tie together; the first of equals."""
    is_same = np.eye(len(links), dtype=bool)
    links = links & ~is_same
    reach = links | links.T | is_same
    # Each squaring doubles the length of the paths. For a few arms, SciPy's search is far slower.
    for _ in range(len(links).bit_length()):
        reach = reach @ reach
    linked: Mask = reach[reach.sum(1).argmax()] & links.any(0)
    return linked
