"""Checks that the traffic agrees with its logged propensities."""

import numpy as np

from netlift.causal.choice_units import one_row_a_choice
from netlift.causal.clumping import clumping_p
from netlift.causal.comparison import Comparison
from netlift.causal.controls import clumps_to_test, moments_p, own_kinds_of_work
from netlift.causal.fixed_effects import indicators
from netlift.causal.inference import zero_sum_p
from netlift.causal.notes import Note, NoteCode
from netlift.causal.units import Floats, Ints, dense, one_hot, sums_by

_MISMATCH_P = 0.001
_MISMATCH_SIZE = 0.03
# In standard deviations of a covariate.
_MIN_IMBALANCE = 0.03
_TESTED_ROWS = 200_000


def disobedience(group: Comparison) -> Note | None:
    """How the traffic belies the draws; None if it agrees. Sets the group's `sample_ratio_p`."""
    if not _check_sample_ratio(group):
        return NoteCode.SAMPLE_RATIO.note()
    cause = _clumped_by(group) or _unbalanced_in(group)
    return NoteCode.DRAWS_OVERRIDDEN.note(cause) if cause else None


def _check_sample_ratio(group: Comparison) -> bool:
    """Tests that each arm's inverse propensities add up to all units; False if arms differ."""
    shares = group.target / group.target.sum()
    weights = sums_by(group.block, shares / group.own_propensity)
    expected = np.bincount(group.cluster, shares)[:, None]
    excess = group.influence(weights)[:, group.is_member] - expected
    common = excess.mean(1, keepdims=True)
    p_own, p_uneven, p_common = (
        zero_sum_p(each, group.max_degrees) for each in (excess, excess - common, common)
    )
    group.sample_ratio_p = np.ones(len(group.arms))
    group.sample_ratio_p[group.is_member] = np.minimum(2 * np.minimum(p_own, p_common), 1)
    if ((p_uneven < _MISMATCH_P) & (np.abs((excess - common).sum(0)) > _MISMATCH_SIZE)).any():
        return False
    if p_common[0] < _MISMATCH_P and abs(common.sum()) > _MISMATCH_SIZE:
        cause = "a model that was assigned is absent" if common.sum() > 0 else "they are too high"
        group.caveats.append(NoteCode.PROPENSITY_TOTAL.note(cause))
    return True


def _surprises(group: Comparison, rows: Ints) -> Floats:
    """Units by arms: inverse propensities, less their mean over the arms. Honest draws expect 0."""
    assert group.units.propensity is not None
    is_own = one_hot(dense(group.units.arm[rows]))
    surprises: Floats = (is_own - 1 / is_own.shape[1]) / group.units.propensity[rows, None]
    return surprises


def _clumped_by(group: Comparison) -> str | None:
    units = group.units
    rows = one_row_a_choice(units, np.sort(group.rows[group.is_member[group.arm]]))
    surprises = _surprises(group, rows)
    surprises -= surprises.mean(0)
    tested = [] if units.user is None else [("person", units.user + 1)]
    tested += [(name, own) for name, _, own in own_kinds_of_work(units)]
    for name, codes in (*tested, *clumps_to_test(units)):
        if clumping_p(surprises, codes[rows]) < _MISMATCH_P:
            return f"the {name}"
    if moments_p(units, rows, surprises) < _MISMATCH_P:
        return "the moment"
    for follows in (each.follows_failure for each in units.sequels):
        scores = indicators(units.cluster[rows]).T @ (surprises * follows[rows, None])
        if zero_sum_p(scores, group.max_degrees).min() < _MISMATCH_P:
            return "earlier failures"
    return None


def _unbalanced_in(group: Comparison) -> str | None:
    basis, at = group.learners.basis, np.flatnonzero(group.is_member[group.arm])
    at = at[:: -(-len(at) // _TESTED_ROWS)]
    surprises, members = _surprises(group, group.rows[at]), indicators(dense(group.cluster[at])).T
    for index, name in basis.plain.items():
        scores = members @ (surprises * basis.terms[index, at, None].clip(-3, 3))
        is_large = np.abs(scores.sum(0)) > _MIN_IMBALANCE * len(at)
        p = zero_sum_p(scores, group.max_degrees) * len(basis.plain)
        if (is_large & (p < _MISMATCH_P)).any():
            return name
    return None
