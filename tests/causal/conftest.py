import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax

from benchmarks.estimation_worlds import simulate, with_every_metric


@pytest.fixture
def sessions():
    """Builds sessions of models a, b and c, whose true gains are +10, 0 and -10 points."""

    def build(n=3000, seed=0, routing=0.0, hardness=lambda x, z: x):
        random = np.random.default_rng(seed)
        x, z = random.normal(size=(2, n))
        hard = hardness(x, z)
        chances = softmax(np.outer(routing * hard, [1, 0, -1]), axis=1)
        arm = (random.random(n)[:, None] > chances.cumsum(1)[:, :-1]).sum(1)
        success = random.random(n) < 0.1 + 0.7 * expit(-2 * hard) + np.array([0.2, 0.1, 0])[arm]
        return pl.DataFrame(
            {
                "model": np.array(["a", "b", "c"])[arm],
                "success": success * 1.0,
                "x": x,
                "z": z,
                "day": np.arange(n) * 30 // n,
                "user": random.integers(0, n // 10, n),
                "p": chances[np.arange(n), arm],
            }
        )

    return build


@pytest.fixture(scope="session")
def world():
    return simulate("confounded", 2500, 1)


@pytest.fixture(scope="session")
def segments(world):
    return with_every_metric(world, 1)
