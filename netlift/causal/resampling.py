"""The cluster bootstrap and the permutation test. Both keep the nuisance models as fitted."""

import numpy as np

from netlift.causal.levels import Blocks, Levels
from netlift.causal.units import Floats

_DRAWS = 1999
_MAX_CLUSTERS = 2000
_NUMBERS_AT_ONCE = 4_000_000


def bootstrap_statistics(levels: Levels, weights: Floats, seed: int) -> Floats:
    """Draws by contrasts: the studentized error of each contrast, with clusters resampled."""
    random = np.random.default_rng(seed)
    scores = levels.influence @ weights.T
    scores = scores[levels.influence.any(1)] if levels.influence.any() else scores
    if len(scores) > _MAX_CLUSTERS:
        # Random batches of independent clusters are independent clusters too.
        batch = random.permutation(len(scores)) % _MAX_CLUSTERS
        scores = np.stack([np.bincount(batch, column) for column in scores.T], axis=1)
    scores -= scores.mean(0)
    clusters = len(scores)
    counts = random.multinomial(clusters, np.full(clusters, 1 / clusters), _DRAWS).astype(float)
    sums = counts @ scores
    extra = weights**2 @ levels.extra_variance
    variances = np.maximum(counts @ scores**2 - sums**2 / clusters, 0) + extra
    unseen = random.standard_normal((_DRAWS, len(levels.values))) * np.sqrt(levels.extra_variance)
    statistics: Floats = (sums + unseen @ weights.T) / np.sqrt(variances)
    return statistics


def permuted_contrasts(blocks: Blocks, weights: Floats, seed: int) -> Floats:
    """Draws by contrasts, with residuals shuffled among the arms within each stratum."""
    random = np.random.default_rng(seed)
    draws = np.zeros((_DRAWS, len(weights)))
    has_units = blocks.scales > 0
    for stratum in np.unique(blocks.stratum[has_units]):
        at = has_units & (blocks.stratum == stratum)
        residuals = blocks.scores[at] / blocks.scales[at]
        loadings = weights.T[blocks.arm[at]] * blocks.scales[at, None]
        batch = max(_NUMBERS_AT_ONCE // len(residuals), 1)
        for start in range(0, _DRAWS, batch):
            copies = np.tile(residuals, (min(batch, _DRAWS - start), 1))
            draws[start : start + batch] += random.permuted(copies, axis=1) @ loadings
    return draws
