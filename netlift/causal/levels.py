"""Each arm's estimated mean, with its influence values and degrees of freedom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from netlift.causal.units import Floats, Ints, Mask


@dataclass(frozen=True)
class Blocks:
    """The residuals that a permutation test shuffles: one for each cluster on each arm."""

    arm: Ints
    stratum: Ints
    scores: Floats
    scales: Floats
    # Shuffling ignores fixed effects, so with them it gives only the shape of the distribution.
    is_rescaled: bool = False


@dataclass(frozen=True)
class Levels:
    values: Floats
    # Clusters by arms: how far each cluster moves each value. Its Gram matrix is the covariance.
    influence: Floats
    # What one or two unseen outcomes would add, so that a run of successes is not certainty.
    extra_variance: Floats
    degrees: Floats
    max_degrees: float
    effective_n: Floats
    # The values by other estimators, one a row.
    alternatives: Floats
    # The values if every unobserved outcome were the lowest seen, and the highest.
    if_missing: Floats | None = None
    blocks: Blocks | None = None

    def of_arms(self, keep: Mask) -> Self:
        if keep.all():
            return self
        blocks = self.blocks
        if blocks is not None:
            at = keep[blocks.arm]
            arm = (np.cumsum(keep) - 1)[blocks.arm[at]]
            blocks = Blocks(
                arm, blocks.stratum[at], blocks.scores[at], blocks.scales[at], blocks.is_rescaled
            )
        return replace(
            self,
            values=self.values[keep],
            influence=self.influence[:, keep],
            extra_variance=self.extra_variance[keep],
            degrees=self.degrees[keep],
            effective_n=self.effective_n[keep],
            alternatives=self.alternatives[:, keep],
            if_missing=None if self.if_missing is None else self.if_missing[:, keep],
            blocks=blocks,
        )

    @cached_property
    def covariance(self) -> Floats:
        influence = self.influence.astype(np.float64, copy=False)
        return influence.T @ influence + np.diag(self.extra_variance)


def weighted_sum(parts: Sequence[Levels], weights: Sequence[float], offset: float = 0) -> Levels:
    """Sums the parts. Influences add cluster by cluster, which carries their covariance."""

    def total(arrays: Sequence[Floats], factors: Sequence[float] = weights) -> Floats:
        summed = arrays[0] * factors[0]
        for array, factor in zip(arrays[1:], factors[1:], strict=True):
            summed += array * factor
        return summed

    # A negative weight turns the lowest case into the highest.
    bounds = [
        np.stack([part.values] * 2) if part.if_missing is None else part.if_missing[::step]
        for part, step in zip(parts, (1 if weight > 0 else -1 for weight in weights), strict=True)
    ]
    blocks = [part.blocks for part in parts if part.blocks is not None]
    return Levels(
        values=total([part.values for part in parts]) + offset,
        influence=total([part.influence for part in parts]),
        extra_variance=total([part.extra_variance for part in parts], np.square(weights).tolist()),
        degrees=np.min([part.degrees for part in parts], axis=0),
        max_degrees=min(part.max_degrees for part in parts),
        effective_n=np.min([part.effective_n for part in parts], axis=0),
        alternatives=total([part.alternatives for part in parts]) + offset,
        if_missing=total(bounds) + offset,
        blocks=replace(
            blocks[0],
            scores=total([each.scores for each in blocks]),
            scales=total([each.scales for each in blocks], np.abs(weights).tolist()),
        )
        if blocks
        else None,
    )


def ratio(top: Levels, bottom: Levels, *, is_rate: bool) -> Levels:
    """A ratio of totals, by the delta method. Each is adjusted apart, so a rate needs a cap."""
    below = np.maximum(bottom.values, 1e-9)
    values = np.maximum(top.values, 0) / below
    blocks = top.blocks
    if blocks is not None and bottom.blocks is not None:
        scores = blocks.scores - values[blocks.arm] * bottom.blocks.scores
        blocks = replace(blocks, scores=scores / below[blocks.arm])
    return replace(
        top,
        values=np.minimum(values, 1) if is_rate else values,
        influence=(top.influence - bottom.influence * values) / below,
        extra_variance=(top.extra_variance + values**2 * bottom.extra_variance) / below**2,
        alternatives=top.alternatives / np.maximum(bottom.alternatives, 1e-9),
        if_missing=None,
        blocks=blocks,
    )


def typical_deviation(values: Floats) -> float:
    """How far a value that is not the median lies from it: 1 for successes and failures."""
    if not len(values):
        return 0.0
    sample = values[:: -(-len(values) // 1000)]
    deviations = np.abs(values - np.sort(sample)[len(sample) // 2])
    return float(deviations.sum() / max(np.count_nonzero(deviations), 1))


def satterthwaite(variances: Floats, groups: Ints, size: int) -> Floats:
    """For each group, the degrees of freedom of a variance summed from clusters this uneven."""
    totals, squares = (np.bincount(groups, each, size) for each in (variances, variances**2))
    return np.maximum(totals**2 / np.maximum(squares, 1e-300) - 1, 1)
