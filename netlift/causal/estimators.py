"""The estimators. Each is a mean of predictions plus a weighted mean of what they miss.

| method     | predictions      | weights                          |
| ---------- | ---------------- | -------------------------------- |
| aipw       | ridge regression | 1 / propensity                   |
| ipw        | none             | 1 / propensity                   |
| stratified | cell means       | the stratum's size / the cell's  |
| matching   | ridge regression | how often the unit is a match    |
| raw        | none             | equal                            |

Where the comparison has fixed effects, what the predictions miss is compared within their groups.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from netlift.causal.comparison import Comparison, WeightedMean
from netlift.causal.fixed_effects import WithinGains
from netlift.causal.learners import Predictions
from netlift.causal.levels import Blocks, Levels, ratio, typical_deviation
from netlift.causal.options import Options
from netlift.causal.strata import strata_of, stratify
from netlift.causal.units import Floats, Mask, Outcome, sums_by

MIN_LABELLED = 10
# Units whose kind is seen under this fraction as often as usual fade from the target: nothing can
# be said of shell reliability on requests that never reach a shell.
_SELDOM_OBSERVED = 0.25
_MATCHES = 4
_LARGE = 2_000_000


@dataclass(frozen=True)
class _Prediction:
    """All that is needed of the predictions."""

    # Each unit's, under the arm that served it.
    own: Floats
    # Each arm's mean over the target, and each cluster's influence on it.
    means: Floats
    influence: Floats

    @classmethod
    def of(cls, comparison: Comparison, target: Floats, predictions: Predictions) -> Self:
        own, shares = np.empty(len(target)), target / max(target.sum(), 1e-300)
        sums = np.zeros((len(comparison.arms), comparison.clusters))
        for rows, predicted in predictions:
            own[rows] = comparison.own(predicted, rows)
            cluster = comparison.cluster[rows].astype(np.intp)
            for of_arm, weighted in zip(sums, predicted * shares[rows], strict=True):
                np.add.at(of_arm, cluster, weighted)
        means, sizes = sums.sum(1), sums_by(comparison.cluster, shares)
        for of_arm, mean in zip(sums, means, strict=True):
            of_arm -= mean * sizes
        return cls(own, means, sums.T)


@dataclass(frozen=True)
class _Recipe:
    """An estimator's target population, weights and predictions."""

    target: Floats
    weights: Floats
    # For the outcome and any denominator.
    predictions: list[_Prediction] | None = None


def estimate(comparison: Comparison, outcome: Outcome, ranked: Mask, options: Options) -> Levels:
    values, observed = outcome.columns(comparison.rows), outcome.is_observed[comparison.rows]
    recipe = _recipe(comparison, values, observed, ranked, options)
    labelled = outcome.labelled if can_correct(comparison, outcome, ranked) else None
    within = _within(comparison, recipe, values, observed & ranked[comparison.arm])
    parts = [
        _levels(comparison, recipe, values, observed, labelled, index, within[index], options)
        for index in range(len(values))
    ]
    return parts[0] if len(parts) == 1 else ratio(*parts, is_rate=outcome.is_rate)


def _within(
    comparison: Comparison, recipe: _Recipe, values: Floats, used: Mask
) -> Sequence[WithinGains | None]:
    weights = recipe.weights * used
    if comparison.effects is None or not weights.any():
        return [None] * len(values)
    if recipe.predictions is not None:
        values = values - np.stack([each.own for each in recipe.predictions])
    # The solver's tolerance is relative, so a large constant would cost it precision.
    values = values - values[:, used].mean(1, keepdims=True)
    return list(map(comparison.within(weights).gains, weights * values))


def can_correct(comparison: Comparison, outcome: Outcome, ranked: Mask) -> bool:
    """Whether every ranked arm has enough labelled units."""
    if outcome.labelled is None:
        return False
    rows = comparison.kept_rows
    counts = comparison.units.sessions_by_arm(rows[outcome.labelled.is_observed[rows]])
    return bool(counts[comparison.arms[ranked]].min() >= MIN_LABELLED)


def _recipe(
    comparison: Comparison, values: Floats, observed: Mask, ranked: Mask, options: Options
) -> _Recipe:
    target, started = comparison.target, comparison.units.started
    if options.method == "raw":
        return _Recipe(target, target)
    if options.method == "ipw" and options.half_life_days and started is not None:
        age = started.max() - started[comparison.rows]
        target = target * 0.5 ** np.minimum(age / options.half_life_days, 60)
    target, chance_observed = _observation(comparison, target, observed, ranked)
    if options.method == "stratified":
        means, weights, target = stratify(comparison, values, target, observed, ranked)
        predictions = [_Prediction.of(comparison, target, [(slice(None), m.T)]) for m in means]
        return _Recipe(target, weights, predictions)
    weights = target / (comparison.own_propensity * chance_observed)
    if options.method == "ipw":
        return _Recipe(target, weights)
    if options.method == "matching":
        weights = _times_matched(comparison, target, ranked) / chance_observed
    expected = comparison.learners.expected(values, observed)
    return _Recipe(
        target, weights, list(map(partial(_Prediction.of, comparison, target), expected))
    )


def _observation(
    comparison: Comparison, target: Floats, observed: Mask, ranked: Mask
) -> tuple[Floats, Floats]:
    """The target, and each unit's chance of having its outcome observed under its own arm."""
    if observed.all():
        return target, np.ones(len(target))
    [chances] = comparison.learners.expected(observed[None].astype(np.float64))
    own, typical = np.empty((2, len(target)))
    for rows, predicted in chances:
        own[rows] = comparison.own(predicted, rows)
        typical[rows] = ranked / ranked.sum() @ predicted
    usual = comparison.by_arm(observed * 1.0) / np.bincount(comparison.arm)
    fade = np.clip(2 * typical / (_SELDOM_OBSERVED * usual[ranked].mean()) - 1, 0, 1)
    floor = np.maximum(_SELDOM_OBSERVED * usual[comparison.arm], 1e-6)
    return target * fade, np.maximum(own, floor)


def _times_matched(comparison: Comparison, target: Floats, ranked: Mask) -> Floats:
    """Matching weights: each unit's weight goes to each arm's nearest units by propensity."""
    weights = np.zeros(len(target))
    for arm in np.flatnonzero(ranked):
        scores = comparison.propensities[:, arm]
        donors = np.flatnonzero((comparison.arm == arm) & (target > 0))
        donors = donors[np.argsort(scores[donors], kind="stable")]
        ordered = scores[donors]
        start, stop = ordered.searchsorted(scores), ordered.searchsorted(scores, "right")
        reach = np.where(stop - start < _MATCHES, _MATCHES // 2, 0)
        # Ties are all matches, so that their order does not matter.
        start = ordered.searchsorted(ordered.take(start - reach, mode="clip"))
        stop = ordered.searchsorted(ordered.take(stop + reach - 1, mode="clip"), "right")
        held = np.concatenate([[0], np.cumsum(target[donors])])
        each = target / (held[stop] - held[start])
        steps = np.bincount(start, each, len(held)) - np.bincount(stop, each, len(held))
        weights[donors] = np.maximum(np.cumsum(steps)[:-1], 0) * target[donors]
    return weights


def _levels(
    comparison: Comparison,
    recipe: _Recipe,
    columns: Floats,
    observed: Mask,
    labelled: Outcome | None,
    index: int,
    within: WithinGains | None,
    options: Options,
) -> Levels:
    values, weights = columns[index], recipe.weights * observed
    predicted = None if recipe.predictions is None else recipe.predictions[index]
    own = np.zeros(len(values)) if predicted is None else predicted.own
    missed = comparison.weighted_mean(values - own, weights)
    plain, effective_n, max_degrees = missed, missed.effective_n, comparison.max_degrees
    if labelled is not None:
        rows, is_sampled = comparison.rows, comparison.units.is_labelled
        assert is_sampled is not None
        true = labelled.columns(rows)[index] - own
        by_person = comparison.weighted_mean(true, recipe.weights * labelled.is_observed[rows])
        by_classifier = comparison.weighted_mean(values - own, weights * is_sampled[rows])
        missed = _corrected(missed, by_person, by_classifier)
    influence = comparison.influence(missed.scores)
    if within is not None:
        # The gains within groups replace the plain ones, around the same mean.
        linked = within.is_linked
        gains = np.outer(linked, linked) * (np.eye(len(linked)) - 1 / max(linked.sum(), 1))
        influence += within.influence - comparison.influence(plain.scores) @ gains
        effective_n = np.minimum(effective_n, within.effective_n)
        max_degrees = min(max_degrees, within.degrees)
        missed = replace(
            missed,
            values=missed.values + within.values - gains @ plain.values,
            effective_n=np.minimum(missed.effective_n, effective_n),
        )
    plug_in: Floats = np.zeros(len(comparison.arms))
    if predicted is not None:
        plug_in = predicted.means
        influence += predicted.influence
    seen = values[observed]
    level = np.clip(plug_in + missed.values, seen.min(), seen.max())
    weighted = comparison.by_arm(weights * values) / np.maximum(comparison.by_arm(weights), 1e-300)
    others = [weighted] if predicted is None else [weighted, plug_in]
    blocks = None
    if options.uncertainty == "permutation":
        stratum = strata_of(comparison)[comparison.block_row]
        blocks = Blocks(
            comparison.block_arm, stratum, missed.scores, missed.scales, within is not None
        )
    return Levels(
        values=level,
        # With a cluster for each of millions of sessions, this is most of the memory.
        influence=influence.astype(np.float32) if influence.size > _LARGE else influence,
        extra_variance=(typical_deviation(seen) / np.maximum(missed.effective_n, 1)) ** 2,
        degrees=missed.degrees,
        max_degrees=max_degrees,
        effective_n=effective_n,
        alternatives=np.stack(others) + missed.values - plain.values,
        blocks=blocks,
    )


def _corrected(
    everyone: WeightedMean, by_person: WeightedMean, by_classifier: WeightedMean
) -> WeightedMean:
    """Prediction-powered inference (PPI++): the labelled mean, with less variance."""
    spread = float(by_classifier.scores @ by_classifier.scores)
    tuning = float(np.clip(by_person.scores @ by_classifier.scores / max(spread, 1e-300), 0, 1))
    values = by_person.values + tuning * (everyone.values - by_classifier.values)
    disagreement = by_person.scores - tuning * by_classifier.scores
    return replace(by_person, values=values, scores=disagreement + tuning * everyone.scores)


def weighted_means(comparison: Comparison, values: Floats, method: str) -> Levels:
    """Each arm's mean of something that every unit has, on a like mix of units."""
    weights = comparison.target / (1 if method == "raw" else comparison.own_propensity)
    mean = comparison.weighted_mean(values[comparison.rows], weights)
    return Levels(
        values=mean.values,
        influence=comparison.influence(mean.scores),
        extra_variance=1 / np.maximum(mean.effective_n, 1) ** 2,
        degrees=mean.degrees,
        max_degrees=comparison.max_degrees,
        effective_n=mean.effective_n,
        alternatives=mean.values[None],
    )
