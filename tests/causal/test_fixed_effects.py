"""The regression within groups, beside plainer ways to the same answers."""

import tracemalloc

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from netlift.causal.fixed_effects import Clusters, FixedEffects, WithinRegression, largest_linked
from netlift.causal.units import one_hot


def study(units, arms, groupings):
    random = np.random.default_rng(0)
    groups = [random.integers(30, size=units) for _ in range(groupings)]
    return groups, random.integers(arms, size=units), random.random(units), random.random(units)


def gains(groups, arm, weights, values):
    effects = FixedEffects.of(groups)
    clusters = Clusters(groups[0], effects)
    return WithinRegression(effects, arm, clusters, weights, arm.max() + 1).gains(values)


@pytest.mark.parametrize("groupings", [1, 2])
def test_the_gains_are_those_of_a_regression_on_every_indicator(groupings):
    groups, arm, weights, values = study(2_000, 3, groupings)
    design, roots = np.hstack([one_hot(each) for each in (arm, *groups)]), np.sqrt(weights)
    slopes = np.linalg.lstsq(design * roots[:, None], values * roots)[0][:3]
    found = gains(groups, arm, weights, values).values
    assert found == pytest.approx(slopes - slopes.mean(), abs=1e-7)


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
