"""Plain means with clustered intervals, which every arm gets, ranked or not.

Several outcomes are worked out at once, one a row, since a small study's cost is for each call.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netlift.causal.inference import critical_value
from netlift.causal.levels import typical_deviation
from netlift.causal.units import Floats, Ints, Mask, Outcome, Units, sums_by

_Z = 1.959964


@dataclass(frozen=True)
class Observed:
    is_observed: Mask
    # NaN for an arm with nothing observed.
    means: Floats
    # The influence of each cluster on each arm's mean, in the order of `Units.arm_clusters`.
    scores: Floats
    # None for a rate.
    deviation: float | None
    # The units that have a verdict of their own, which silence is not.
    is_judged: Mask


def observe(units: Units, outcomes: Sequence[Outcome]) -> list[Observed]:
    (block, block_arm), arms = units.arm_clusters, len(units.names)
    seen = np.array([each.is_observed for each in outcomes])
    judged = np.array([(each.judged or each).is_observed for each in outcomes])
    ones = np.broadcast_to(1.0, len(units))
    top, bottom = (
        _sums(block, np.where(seen, units.weight * np.array(rows), 0), len(block_arm))
        for rows in (
            [each.values for each in outcomes],
            [ones if each.denominators is None else each.denominators for each in outcomes],
        )
    )
    totals = _sums(block_arm, bottom, arms)
    totals = np.where(totals > 0, totals, np.nan)
    means = _sums(block_arm, top, arms) / totals
    scores = (top - means[:, block_arm] * bottom) / totals[:, block_arm]
    scores /= np.sqrt(np.maximum(1 - bottom / totals[:, block_arm], 0.05))
    # Where nobody reacts, silence is no acceptance.
    is_heard = _sums(units.arm, judged, arms) > 0
    return list(
        map(
            Observed,
            seen & is_heard[:, units.arm],
            np.where(is_heard, means, np.nan),
            np.nan_to_num(scores, copy=False),
            (None if o.is_rate else typical_deviation(o.values[o.is_observed]) for o in outcomes),
            judged,
        )
    )


def _sums(codes: Ints, rows: Floats | Mask, size: int) -> Floats:
    """Each row's sums by code."""
    places = codes + size * np.arange(len(rows))[:, None]
    return sums_by(places.ravel(), rows.ravel(), size * len(rows)).reshape(-1, size)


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
    return Observed(is_observed, blended.clip(0, 1), scores, None, is_judged)


def observed_columns(units: Units, observed: Sequence[Observed]) -> dict[str, Floats | Ints]:
    """Each column has a row for each of `observed`, and a value for each arm."""
    (block, block_arm), arms = units.arm_clusters, len(units.names)
    seen, means, scores, judged = (
        np.array([getattr(each, name) for each in observed])
        for name in ("is_observed", "means", "scores", "is_judged")
    )
    deviation = np.array([[each.deviation] for each in observed], float)
    n = _sums(units.arm, seen, arms)
    clusters = _sums(block_arm, _sums(block, seen, len(block_arm)) > 0, arms)
    variance = _sums(block_arm, scores**2, arms)
    critical = critical_value(np.maximum(clusters - 1, 1))
    margin = critical * np.sqrt(variance + (deviation / np.maximum(n, 1)) ** 2)
    margin[(clusters < 2) | (margin <= 1e-12 * np.abs(means))] = np.nan
    low, high = means - margin, means + margin
    rates = np.isnan(deviation[:, 0])
    effective_n = _effective_n(*(each[rates] for each in (means, variance, n, clusters, critical)))
    low[rates], high[rates] = _wilson(means[rates], effective_n)
    return {
        "n": n.astype(np.int64),
        "coverage": _sums(units.arm, judged, arms) / np.bincount(units.arm, minlength=arms),
        "observed": means,
        "observed_low": low,
        "observed_high": high,
    }


def _effective_n(
    rate: Floats, variance: Floats, n: Floats, clusters: Floats, critical: Floats
) -> Floats:
    """Korn and Graubard's number of independent units, for Wilson's interval."""
    bernoulli, count = rate * (1 - rate), np.maximum(clusters, 1)
    # Few clusters that happen to agree are no proof that all would.
    variance = variance + np.maximum(bernoulli / count - variance, 0) * 2 / (count + 1)
    size = np.where(bernoulli > 1e-12, bernoulli / np.maximum(variance, 1e-300), count)
    size *= np.where(clusters > 1, critical_value(np.maximum(n - 1, 1)) / critical, 1) ** 2
    return size


def _wilson(rate: Floats, n: Floats) -> tuple[Floats, Floats]:
    prior = _Z**2 / n
    centre = (rate + prior / 2) / (1 + prior)
    margin = np.sqrt(prior * np.maximum(rate * (1 - rate), 0) + prior**2 / 4) / (1 + prior)
    return np.clip(centre - margin, 0, rate), np.clip(centre + margin, rate, 1)
