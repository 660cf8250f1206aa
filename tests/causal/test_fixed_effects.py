"""The regression within groups, beside plainer ways to the same answers."""

import tracemalloc

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from netlift.causal.fixed_effects import Cells, FixedEffects, WithinRegression, largest_linked
from netlift.causal.units import one_hot


def study(units, arms, groupings):
    random = np.random.default_rng(0)
    groups = [random.integers(30, size=units) for _ in range(groupings)]
    return groups, random.integers(arms, size=units), random.random(units), random.random(units)


def gains(groups, arm, weights, values):
    cells = Cells(groups[0], arm, FixedEffects.of(groups))
    return WithinRegression(cells, weights).gains(weights * values)


@pytest.mark.parametrize("groupings", [1, 2])
def test_the_gains_are_those_of_a_regression_on_every_indicator(groupings):
    groups, arm, weights, values = study(2_000, 3, groupings)
    design, roots = np.hstack([one_hot(each) for each in (arm, *groups)]), np.sqrt(weights)
    slopes = np.linalg.lstsq(design * roots[:, None], values * roots)[0][:3]
    found = gains(groups, arm, weights, values).values
    assert found == pytest.approx(slopes - slopes.mean(), abs=1e-7)


@pytest.mark.parametrize("groupings", [1, 2])
def test_units_that_share_a_cell_still_count_by_their_own_weights(groupings):
    groups, arm, weights, values = study(2_000, 3, groupings)
    weights[::7] = 0
    assert len(Cells(groups[0], arm, FixedEffects.of(groups)).arm) < 1_500
    design, roots = np.hstack([one_hot(each) for each in (arm, *groups)]), np.sqrt(weights)
    solver = np.linalg.pinv(design * roots[:, None]) * roots
    loadings = solver[:3] - solver[:3].mean(0)
    errors = values - design @ solver @ values
    found = gains(groups, arm, weights, values)
    own_squares = (loadings**2 * one_hot(arm).T).sum(1)
    assert found.effective_n == pytest.approx((2 / 3) ** 2 / own_squares, rel=1e-5)
    # CR2 enlarges the plain scores a little, since each of 30 clusters is in the fit.
    inflation = found.influence / (one_hot(groups[0]).T @ (loadings * errors).T)
    assert 1 < inflation.min() < inflation.max() < 1.1


def test_it_holds_one_matrix_of_units_by_arms():
    units, arms = 50_000, 30
    given = study(units, arms, 1)
    tracemalloc.start()
    try:
        gains(*given)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * units * arms * 8


@pytest.mark.parametrize("arms", [1, 2, 5, 17])
def test_the_largest_linked_set_is_the_first_largest_component(arms):
    random = np.random.default_rng(arms)
    chain = np.eye(arms, k=1, dtype=bool)
    for links in (chain, *(random.random((50, arms, arms)) < 0.6 / arms)):
        both = (links | links.T) & ~np.eye(arms, dtype=bool)
        component = connected_components(both)[1]
        expected = (component == np.bincount(component).argmax()) & both.any(0)
        assert largest_linked(both).tolist() == expected.tolist()
