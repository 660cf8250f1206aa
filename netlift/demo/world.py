"""The simulated team: its people, its work, its router and how good each model really is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Worst to best. Skill and ease are log-odds.
MODELS = ("dune-mini", "cinder-fast", "birch-medium", "atlas-large")
SKILL = np.array([-0.8, -0.3, 0.25, 0.85])
SHELL_ERROR_RATE = np.array([0.15, 0.07, 0.11, 0.04])

TASK_TYPES = ("work", "coding", "chat")
TYPE_EASE = np.array([0.0, -0.15, 0.15])
TYPE_SHELL_CALLS = np.array([2.2, 3.2, 0.5])
TYPE_HAS_COMMITS = np.array([False, True, False])

SIZES = ("small", "medium", "large")
SIZE_EASE = np.array([3.2, 1.3, -0.5])
SIZE_STEPS = np.array([0.7, 1.0, 1.5])
SIZE_GIVEN_TYPE = np.array([[0.42, 0.20, 0.38], [0.32, 0.20, 0.48], [0.58, 0.20, 0.22]])

# The confounding: large tasks go mostly to the best model, yet every model sees every size.
MODEL_GIVEN_SIZE = np.array(
    [[0.51, 0.27, 0.13, 0.09], [0.25, 0.25, 0.25, 0.25], [0.09, 0.13, 0.27, 0.51]]
)

USER_COUNT = 300


@dataclass(frozen=True)
class Users:
    """Habits, one entry a user."""

    share: Floats
    type_mix: Floats
    leniency: Floats
    wrap_up_rate: Floats
    thanks_rate: Floats
    thumb_rate: Floats
    start_hour: Floats


@dataclass(frozen=True)
class Situations:
    """All that is settled before a model answers, one entry a session."""

    user: Ints
    task_type: Ints
    size: Ints


def draw_users(rng: np.random.Generator) -> Users:
    activity = rng.gamma(4.0, size=USER_COUNT)
    return Users(
        share=activity / activity.sum(),
        type_mix=rng.dirichlet([2.0, 6.0, 1.0], size=USER_COUNT),
        leniency=rng.normal(0.0, 0.2, size=USER_COUNT),
        wrap_up_rate=rng.beta(6.0, 5.0, size=USER_COUNT),
        thanks_rate=rng.beta(1.5, 13.0, size=USER_COUNT),
        thumb_rate=rng.beta(1.0, 20.0, size=USER_COUNT),
        start_hour=rng.uniform(1.0, 12.0, size=USER_COUNT),
    )


def draw_situations(rng: np.random.Generator, users: Users, count: int) -> Situations:
    user = rng.choice(USER_COUNT, size=count, p=users.share)
    task_type = _pick(rng, users.type_mix[user])
    return Situations(user, task_type, _pick(rng, SIZE_GIVEN_TYPE[task_type]))


def route(rng: np.random.Generator, situations: Situations) -> Ints:
    return _pick(rng, MODEL_GIVEN_SIZE[situations.size])


def _pick(rng: np.random.Generator, chances: Floats) -> Ints:
    """One column number for each row of probabilities."""
    passed = rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]
    return np.asarray(passed.sum(axis=1), dtype=np.int64)
