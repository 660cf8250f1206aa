"""Compares the arms within groups, such as people and days, by regression with fixed effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.sparse.linalg import cg

from netlift.causal.levels import satterthwaite
from netlift.causal.units import Floats, Ints, Mask, dense, one_hot, sums_by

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

    def residuals(self, columns: Floats, weights: Floats) -> Floats:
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
        left = np.empty(columns.shape)
        for index, column in enumerate(columns.T):
            effects = cg(system, weighted @ column, rtol=1e-7, M=scaling)[0]
            left[:, index] = column - design @ effects
        return left


def _less_group_means(codes: Ints, columns: Floats, weights: Floats) -> Floats:
    sizes = sums_by(codes, weights)
    sizes += _RIDGE * _diagonal(sizes, weights)
    left = np.empty(columns.shape)
    for index, column in enumerate(columns.T):
        left[:, index] = column - (sums_by(codes, weights * column) / sizes)[codes]
    return left


def _dense_residuals(design: Floats, columns: Floats, weights: Floats) -> Floats:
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


class Clusters:
    """Sums over the units of each cluster, and of each cluster's part of a group."""

    def __init__(self, cluster: Ints, effects: FixedEffects) -> None:
        self.members = indicators(cluster).T
        # For each grouping: each cell's group, its units, and the cells of each cluster.
        self.cells = []
        for codes in effects.groupings:
            keys, cell = np.unique(cluster * np.int64(len(codes)) + codes, return_inverse=True)
            of_cluster, group = np.divmod(keys, len(codes))
            self.cells.append((group, indicators(cell).T, indicators(of_cluster).T))


class WithinRegression:
    """All that the weights settle, whatever the outcome. Errors are clustered, as by CR2."""

    def __init__(
        self, effects: FixedEffects, arm: Ints, clusters: Clusters, weights: Floats, arms: int
    ) -> None:
        weights = weights / weights[weights > 0].mean()
        choices = effects.residuals(one_hot(arm, arms), weights)
        information = choices.T @ (choices * weights[:, None])
        spreads, axes = np.linalg.eigh(information)
        is_informed = spreads > _MIN_LINK / arms
        inverse = (axes[:, is_informed] / spreads[is_informed]) @ axes[:, is_informed].T
        is_linked = largest_linked(-information >= _MIN_LINK)
        count = max(int(is_linked.sum()), 1)
        contrasts = np.outer(is_linked, is_linked) * (np.eye(arms) - 1 / count)
        if np.abs(contrasts @ inverse @ information - contrasts).max() > 0.01:
            is_linked = np.zeros(arms, bool)
        # Each gain is these loadings times the outcomes.
        loadings = choices @ (inverse @ contrasts) * weights[:, None]
        members = clusters.members
        squares = members @ loadings**2
        own_squares = np.bincount(arm, loadings[np.arange(len(arm)), arm] ** 2, arms)
        # Halfway between units that are independent and units that repeat their cluster.
        sizes = (members @ np.abs(loadings)) * np.sqrt(squares)
        degrees = satterthwaite(sizes.ravel(), np.arange(sizes.size) % arms, arms)
        fewest = float(degrees[is_linked].min(initial=len(sizes))) - (effects.trend is not None)
        self._effects, self._members, self._weights = effects, members, weights
        self._choices, self._loadings = choices, loadings
        self._inverse, self._contrasts, self._is_linked = inverse, contrasts, is_linked
        self._effective_n = is_linked * (1 - 1 / count) ** 2 / np.maximum(own_squares, 1e-300)
        self._degrees = max(fewest, 1.0)
        self._inflation = self._leverage_correction(clusters, np.maximum(squares, 1e-300))

    def gains(self, values: Floats) -> WithinGains:
        outcome = self._effects.residuals(values[:, None], self._weights)[:, 0]
        slopes = self._inverse @ (self._choices.T @ (self._weights * outcome))
        scores = self._members @ (self._loadings * (outcome - self._choices @ slopes)[:, None])
        return WithinGains(
            self._contrasts @ slopes,
            scores * self._inflation,
            self._is_linked,
            self._effective_n,
            self._degrees,
        )

    def _leverage_correction(self, clusters: Clusters, squares: Floats) -> Floats:
        """Clusters by arms: undoes the shrinking of residuals by a fit that saw them."""
        effects, weights, loadings = self._effects, self._weights, self._loadings
        on_choice = self._members @ (loadings * self._choices)
        kept = np.clip(1 - on_choice / np.maximum(on_choice.sum(0), 1e-300), 0.05, 1)
        for codes, (group, units, cells) in zip(effects.groupings, clusters.cells, strict=True):
            shares = weights / np.maximum(np.bincount(codes, weights), 1e-300)[codes]
            # For errors of equal variance, what taking out the groups' means does to a score's.
            sums, overlaps = units @ loadings, units @ (loadings * shares[:, None])
            changes = sums * (sums * np.bincount(codes, shares**2)[group, None] - 2 * overlaps)
            kept *= np.maximum(1 + cells @ changes / squares, 0.05)
        if effects.trend is not None:
            absorbed = (self._members @ (loadings * effects.trend[:, None])) ** 2
            along = effects.trend**2 @ (weights > 0) + 1e-300
            kept *= np.maximum(1 - absorbed / along / squares, 0.05)
        inflation: Floats = 1 / np.sqrt(kept)
        return inflation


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
