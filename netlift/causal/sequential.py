"""A stopping rule that may be applied at every look. Leading axes of the arrays are looks.

The interval for each gap is Robbins's normal-mixture confidence sequence, with Student's tails.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from netlift.causal.inference import ALPHA, critical_value
from netlift.causal.units import MIN_USERS, Floats, Ints, Mask

POWER = 0.8
MIN_UNITS = MIN_USERS // 2
# The mixture's spread, in smallest gaps worth having. It suits gaps of one to three of those.
_SPREAD = 1.5


@dataclass(frozen=True)
class ArmMeans:
    """Each array's last axis is the arms. A higher mean is better."""

    mean: Floats
    # Among an arm's units.
    variance: Floats
    units: Ints
    sessions: Ints

    @property
    def squared_error(self) -> Floats:
        # As if one session more had gone each way, so that a few that agree leave room for doubt.
        doubt = 0.5 / np.maximum(self.sessions, 1) ** 2
        return np.asarray(self.variance / np.maximum(self.units, 1) + doubt)


@dataclass(frozen=True)
class Gaps:
    """The last two axes are arms: the first's mean less the second's."""

    value: Floats
    error: Floats
    degrees: Floats

    @classmethod
    def between(cls, arms: ArmMeans) -> "Gaps":
        squared = arms.squared_error
        parts = squared**2 / np.maximum(arms.units - 1, 1)
        total = squared[..., :, None] + squared[..., None, :]
        return cls(
            arms.mean[..., :, None] - arms.mean[..., None, :],
            np.sqrt(total),
            total**2 / (parts[..., :, None] + parts[..., None, :]),
        )

    def margin(self, min_gain: float) -> Floats:
        """Half the width of intervals that all hold, at every look, in 95% of experiments."""
        arms = self.value.shape[-1]
        return self.error * _boundary(self.error, self.degrees, min_gain, arms)


@dataclass(frozen=True)
class Decision:
    # The arm that beats every other; -1 if none does.
    winner: Ints
    # Whether no gap that is worth having can lie between the arms that nothing beats.
    has_no_gap: Mask
    is_beaten: Mask


def decide(arms: ArmMeans, min_gain: float, min_sessions: int) -> Decision:
    gaps = Gaps.between(arms)
    margin, is_same = gaps.margin(min_gain), np.eye(arms.mean.shape[-1], dtype=bool)
    is_ready = np.asarray(((arms.units >= MIN_UNITS) & (arms.sessions >= min_sessions)).all(-1))
    is_small = (np.abs(gaps.value) + margin < min_gain) | is_same
    beats = (gaps.value > margin) & ~is_small & is_ready[..., None, None]
    is_beaten, beats_all = np.asarray(beats.any(-2)), np.asarray((beats | is_same).all(-1))
    is_out = is_beaten[..., :, None] | is_beaten[..., None, :]
    has_no_gap = is_ready & (is_small | is_out).all((-2, -1)) & ((~is_beaten).sum(-1) > 1)
    return Decision(np.where(beats_all.any(-1), beats_all.argmax(-1), -1), has_no_gap, is_beaten)


def units_needed(variance: float, shares: Collection[float], gap: float, min_gain: float) -> int:
    """The units, in all arms, by which `decide` finds such a gap in 80% of experiments or more."""
    sizes = np.unique(np.ceil(MIN_UNITS / min(shares) * 1.01 ** np.arange(1800)))
    return int(sizes[np.argmin(_gaps_found(variance, shares, sizes, min_gain) > gap)])


def gap_found(variance: float, shares: Collection[float], units: int, min_gain: float) -> float:
    """The inverse of `units_needed`; infinite if the units are too few for any verdict."""
    if units * min(shares) < MIN_UNITS:
        return math.inf
    return float(_gaps_found(variance, shares, np.array(float(units)), min_gain))


def _gaps_found(
    variance: float, shares: Collection[float], sizes: Floats, min_gain: float
) -> Floats:
    counts = [sizes * share for share in sorted(shares)[:2]]
    parts = [variance / count for count in counts]
    error = np.sqrt(sum(parts))
    degrees = error**4 / sum(p**2 / (n - 1) for p, n in zip(parts, counts, strict=True))
    return np.asarray(error * (_boundary(error, degrees, min_gain, len(shares)) + ndtri(POWER)))


def _boundary(error: Floats, degrees: Floats, min_gain: float, arms: int) -> Floats:
    information = (_SPREAD * min_gain / error) ** 2
    alpha = ALPHA / math.comb(arms, 2)
    normal = np.sqrt((1 + 1 / information) * np.log((1 + information) / alpha**2))
    # Beyond this the tail is too thin for a float.
    student = critical_value(degrees, 2 * ndtr(-np.minimum(normal, 8)))
    return np.asarray(np.maximum(student, normal))
