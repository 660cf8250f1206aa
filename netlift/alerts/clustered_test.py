"""Retests a drop with errors clustered by user and by day."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, stdtr

from netlift.alerts.panel import Cells, Floats, Panel, Split, rate_variance, ratio
from netlift.alerts.tallies import GROUPS
from netlift.settings.alerts import MIN_BASELINE_DAYS

_MIN_USERS = 10
# Below this p-value, the baseline's days are taken to differ by more than chance.
_OVERDISPERSION_P = 0.02


def clustered_p_value(
    panel: Panel, contrast: Floats, split: Split, allowance: float, error: float
) -> float:
    """The largest p-value of a drop beyond `allowance`: by session, by user or by day.

    `error` is the drop's standard error for independent sessions.
    """
    cells = panel.cells.take(slice(*np.searchsorted(panel.cells.day, (split.start, split.stop))))
    cells = cells.take(contrast[cells.model] != 0)
    if len(np.unique(cells.day[cells.day < split.onset])) < MIN_BASELINE_DAYS:
        return 1.0
    if len(np.unique(cells.user_group)) < _MIN_USERS:
        # Too few to stand for others: each is compared with themselves, session by session.
        strata = np.unique(cells.stratum * GROUPS + cells.user_group, return_inverse=True)[1]
        cells = replace(cells, stratum=strata, user_group=cells.session_group)
        panel = Panel(cells, panel.days, panel.models, min_sessions=0)
    changes = panel.changes(*split.spans)
    drop, own_error = changes.drop_of(contrast)
    margin, error = float(drop) - allowance, max(error, float(own_error))
    weights, residuals = _weights_and_residuals(panel, cells, split)
    by_user = _by_user(cells, split, weights * contrast[cells.model], residuals)
    spread, days = _daily_dispersion(cells, split, contrast, residuals, changes.before)
    errors = [(error, np.inf), by_user, (error * spread, days)]
    return max(float(stdtr(degrees, -ratio(margin, size))) for size, degrees in errors if size)


def _weights_and_residuals(panel: Panel, cells: Cells, split: Split) -> tuple[Floats, Floats]:
    """For each cell, what one of its sessions adds to its model's drop, and its residual."""
    counts, means = map(np.stack, zip(*map(panel.within, split.spans), strict=True))
    mix = ratio(counts.prod(0), counts.sum(0))
    mix = ratio(mix, mix.sum(-1, keepdims=True))
    is_after = cells.day >= split.onset
    place = (is_after.astype(int), cells.model, cells.stratum)
    weights = np.where(is_after, -1, 1) * ratio(mix, counts)[place]
    return weights, cells.total - cells.count * means[place]


def _by_user(cells: Cells, split: Split, weights: Floats, residuals: Floats) -> tuple[float, float]:
    """The cluster-robust error, with few degrees of freedom where a few users dominate a span."""
    influence = np.bincount(cells.user_group, weights * residuals)
    shares = (
        np.bincount(cells.user_group, np.abs(weights) * cells.count * side)
        for side in (cells.day < split.onset, cells.day >= split.onset)
    )
    degrees = max(min(float(ratio(each.sum() ** 2, each @ each)) for each in shares) - 1, 0.5)
    return max(float(np.sqrt(influence @ influence * (1 + 1 / degrees))), 1e-3), degrees


def _daily_dispersion(
    cells: Cells, split: Split, contrast: Floats, residuals: Floats, levels: Floats
) -> tuple[float, float]:
    """How many times wider than chance the baseline's daily values lie; 0 if not significant."""
    shape = (split.stop - split.start, len(contrast))
    places = np.ravel_multi_index((cells.day - split.start, cells.model), shape)
    counts, sums = (
        np.bincount(places, values, np.prod(shape)).reshape(shape)[: split.onset - split.start]
        for values in (cells.count, residuals)
    )
    variances = ratio(rate_variance(levels), counts) @ contrast**2
    squares = float(ratio((ratio(sums, counts) @ contrast) ** 2, variances).sum())
    degrees = np.count_nonzero(variances) - 1.0
    is_overdispersed = chdtrc(degrees, squares) < _OVERDISPERSION_P
    return float(np.sqrt(squares / degrees)) if is_overdispersed else 0.0, degrees
