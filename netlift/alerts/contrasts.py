"""What is followed from day to day: weighted sums of the models' levels."""

import numpy as np

from netlift.alerts.panel import Changes, Floats, Panel, Split, rate_variance, ratio

# In standard errors.
_LIKELY = 2.0
SIGNIFICANT = 3.0
_MOST_TRAFFIC = 0.6


def own_level(model: int, changes: Changes) -> Floats:
    is_model = np.arange(changes.weight.shape[-1]) == model
    return np.asarray(is_model & (changes.weight > 0), float)


def common_level(changes: Changes) -> Floats:
    """The weighted mean of the models in both spans, so one that comes or goes moves nothing."""
    return ratio(changes.weight, changes.weight.sum(-1, keepdims=True))


def gain(model: int, changes: Changes) -> Floats:
    """The model's level less the mean of the models that ran in both spans."""
    own, is_known = own_level(model, changes), changes.weight > 0
    average = ratio(is_known, is_known.sum(-1, keepdims=True))
    return np.asarray((own - average) * own.sum(-1, keepdims=True))


def gains_around(panel: Panel, contrast: Floats, split: Split) -> tuple[Floats, Floats]:
    """The gain before and after, and their errors, at one mix of the strata that all share."""
    rivals = contrast != 0
    spans = [panel.within(span) for span in split.spans]
    counts, means = (np.stack(part)[:, rivals] for part in zip(*spans, strict=True))
    mix = ratio((counts > 0).all((0, 1)), ratio(1, counts).sum((0, 1)))
    mix = ratio(mix, mix.sum())
    levels = means @ mix
    variances = rate_variance(levels) * ratio(mix**2, counts).sum(-1)
    return levels @ contrast[rivals], np.sqrt(variances @ contrast[rivals] ** 2)


def dropped_together(changes: Changes, errors: float = _LIKELY) -> bool:
    """Whether the drop stands without the model that shows it most, in most of the traffic."""
    known = np.flatnonzero(changes.weight)
    if len(known) < 2:
        return False
    *_, second, strongest = known[
        np.argsort(changes.drop[known] / np.sqrt(changes.variance[known]))
    ]
    others = changes.weight * (np.arange(len(changes.weight)) != strongest)
    others /= others.sum()
    drop, error = changes.drop_of(others)
    has_dropped = changes.drop >= changes.drop[second] / 2
    return bool(drop > errors * error and others @ has_dropped >= _MOST_TRAFFIC)


def is_own_drop(model: int, changes: Changes) -> bool:
    """Whether the model dropped alone, or by significantly more than its rivals."""
    excess, error = changes.drop_of(gain(model, changes))
    return not dropped_together(changes) or bool(excess > SIGNIFICANT * error)
