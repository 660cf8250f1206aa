"""Measures of how far the choice of arm goes by group: by person, by day, by project."""

import numpy as np
from scipy.special import chdtrc

from netlift.causal.units import Floats, Ints, dense, one_hot

# With fewer units that share a group, nothing can be said of the grouping.
_MIN_REPEATS = 10


def centred_choices(arm: Ints) -> Floats:
    """Units by arms: 1 for the unit's arm, less the arm's share."""
    is_own = one_hot(dense(arm))
    centred: Floats = is_own - is_own.mean(0)
    return centred


def clumping_p(choices: Floats, group: Ints) -> float:
    """The p-value for units of one group choosing independently. Choices have mean 0."""
    is_shared = np.bincount(group)[group] > 1
    if not is_shared.all():
        choices, group = choices[is_shared], group[is_shared]
    squares = np.einsum("ua,ua->u", choices, choices)
    if len(group) < _MIN_REPEATS or squares.sum() < 1e-6:
        return 1.0
    moments = choices.T @ choices
    dimensions = np.trace(moments) ** 2 / (moments**2).sum()
    variance = 2 * ((np.bincount(group, squares) ** 2).sum() - squares @ squares) / dimensions
    scale = max(variance, 1e-300) / 2 / squares.sum()
    statistic = sum((np.bincount(group, each) ** 2).sum() for each in choices.T)
    return float(chdtrc(squares.sum() / scale, statistic / scale))


def arm_counts(arm: Ints, group: Ints) -> Floats:
    """Groups by arms: the number of units."""
    arm, group = dense(arm), dense(group).astype(np.int64)
    shape = (int(group.max()) + 1, int(arm.max()) + 1)
    counts = np.bincount(group * shape[1] + arm, minlength=shape[0] * shape[1])
    return counts.reshape(shape).astype(np.float64)


def mixing(arm: Ints, group: Ints) -> float:
    """How much the arm varies within groups: 0 if each keeps one, and 1 if they do not matter."""
    counts = arm_counts(arm, group)
    repeats = len(arm) - len(counts)
    overall = 1 - ((counts.sum(0) / len(arm)) ** 2).sum()
    if repeats < _MIN_REPEATS or not overall:
        return 1.0
    within = len(arm) - ((counts**2).sum(1) / counts.sum(1)).sum()
    return float(within / repeats / overall)


def switches(arm: Ints, group: Ints) -> Floats:
    """Arms by arms: about how many units of one lie in groups that mostly use the other."""
    counts = arm_counts(arm, group)
    together: Floats = counts.T @ (counts / counts.sum(1, keepdims=True))
    return together * (1 - np.eye(len(together)))


def run_numbers(*keys: Ints) -> Ints:
    """Numbers the stretches over which every key stays the same."""
    changes = np.any([np.diff(key) != 0 for key in keys], axis=0)
    return np.concatenate([[0], np.cumsum(changes)])
