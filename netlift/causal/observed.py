"""Plain means with clustered intervals, which every arm gets, ranked or not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netlift.causal.inference import critical_value
from netlift.causal.levels import typical_deviation
from netlift.causal.units import Floats, Ints, Mask, Outcome, Units

_Z = 1.959964


@dataclass(frozen=True)
class Observed:
    is_observed: Mask
    # NaN for an arm with nothing observed.
    means: Floats
    # The influence of each cluster on each arm's mean, in the order of `Units.arm_clusters`.
    scores: Floats
    deviation: float
    # The units that have a verdict of their own, which silence is not.
    is_judged: Mask


def observe(units: Units, outcome: Outcome) -> Observed:
    block, block_arm = units.arm_clusters
    seen, arms = outcome.is_observed, len(units.names)
    weights = units.weight[seen]
    below = weights if outcome.denominators is None else weights * outcome.denominators[seen]
    top, bottom = (
        np.bincount(block[seen], each, len(block_arm))
        for each in (weights * outcome.values[seen], below)
    )
    totals = np.bincount(block_arm, bottom, arms)
    totals = np.where(totals > 0, totals, np.nan)
    means = np.bincount(block_arm, top, arms) / totals
    leverage = bottom / totals[block_arm]
    scores = (top - means[block_arm] * bottom) / totals[block_arm]
    scores /= np.sqrt(np.maximum(1 - leverage, 0.05))
    deviation, judged = typical_deviation(outcome.values[seen]), outcome.judged or outcome
    # Where nobody reacts, silence is no acceptance.
    is_heard = np.bincount(units.arm[judged.is_observed], minlength=arms) > 0
    return Observed(
        seen & is_heard[units.arm],
        np.where(is_heard, means, np.nan),
        np.nan_to_num(scores),
        deviation,
        judged.is_observed,
    )


def blend(units: Units, parts: Sequence[Observed], weights: Floats) -> Observed:
    """The weighted mean of rates. Weights are parts by arms; a negative one takes 1 - rate."""
    means = np.stack([part.means for part in parts])
    weights = np.where(np.isnan(means), 0, weights)
    totals = np.abs(weights).sum(0)
    shares = weights / np.where(totals > 0, totals, np.nan)
    block_arm = units.arm_clusters[1]
    scores = np.zeros(len(block_arm))
    is_observed, is_judged = np.zeros((2, len(units)), bool)
    for part, share, weight in zip(parts, np.nan_to_num(shares), weights, strict=True):
        scores += part.scores * share[block_arm]
        is_observed |= part.is_observed & (weight != 0)[units.arm]
        is_judged |= part.is_judged & (weight != 0)[units.arm]
    blended = (shares * np.nan_to_num(means) - np.minimum(shares, 0)).sum(0)
    return Observed(is_observed, blended.clip(0, 1), scores, 1.0, is_judged)


def observed_columns(units: Units, observed: Observed, is_rate: bool) -> dict[str, Floats | Ints]:
    arms, means = len(units.names), observed.means
    n = np.bincount(units.arm[observed.is_observed], minlength=arms)
    clusters = units.clusters_by_arm(observed.is_observed)
    variance = np.bincount(units.arm_clusters[1], observed.scores**2, arms)
    critical = critical_value(np.maximum(clusters - 1.0, 1))
    if is_rate:
        # Korn and Graubard: Wilson's interval on the number of independent units.
        bernoulli, count = means * (1 - means), np.maximum(clusters, 1)
        # Few clusters that happen to agree are no proof that all would.
        variance += np.maximum(bernoulli / count - variance, 0) * 2 / (count + 1)
        effective_n = np.where(bernoulli > 1e-12, bernoulli / np.maximum(variance, 1e-300), count)
        effective_n *= (
            np.where(clusters > 1, critical_value(np.maximum(n - 1.0, 1)) / critical, 1) ** 2
        )
        low, high = _wilson(means, effective_n)
    else:
        margin = critical * np.sqrt(variance + (observed.deviation / np.maximum(n, 1)) ** 2)
        margin[(clusters < 2) | (margin <= 1e-12 * np.abs(means))] = np.nan
        low, high = means - margin, means + margin
    return {
        "n": n,
        "coverage": np.bincount(units.arm, observed.is_judged, arms)
        / np.bincount(units.arm, minlength=arms),
        "observed": means,
        "observed_low": low,
        "observed_high": high,
    }


def _wilson(rate: Floats, n: Floats) -> tuple[Floats, Floats]:
    prior = _Z**2 / n
    centre = (rate + prior / 2) / (1 + prior)
    margin = np.sqrt(prior * np.maximum(rate * (1 - rate), 0) + prior**2 / 4) / (1 + prior)
    return np.clip(centre - margin, 0, rate), np.clip(centre + margin, rate, 1)
