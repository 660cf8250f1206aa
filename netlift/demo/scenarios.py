"""What happens in each session, as numbers. The logs and the truth both come from here.

One model serves a whole session, so a session is exactly one segment.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.special import expit

from netlift.demo import world
from netlift.demo.world import Flags, Floats, Ints, Situations, Users

# The chance that a user means to react to 0, 1, 2 or 3 tasks. It is the same for every model
# and outcome, so silence hides nothing.
PATIENCE = (0.10, 0.35, 0.35, 0.20)
MAX_TASKS = len(PATIENCE) - 1
MAX_PUSHBACKS = 3
ENVIRONMENT_ERROR_RATE = 0.06


class Ending(IntEnum):
    NOT_REACHED = 0
    CONFIRMED = 1
    NEXT_REQUEST = 2
    GAVE_UP = 3


@dataclass(frozen=True)
class Scenarios:
    """Arrays by session, then judged task, then round of pushback, where they have those."""

    ending: Ints
    pushbacks: Ints
    is_correction: Flags  # Other pushback is a failure report.
    is_thumbs_up: Flags  # Other confirmations are typed.
    has_silent_task: Flags  # A last task that gets no verdict.
    asides: Ints  # Questions and go-aheads.
    sound_calls: Ints
    environment_errors: Ints
    model_errors: Ints
    fixed_errors: Ints  # Each adds one more call, which works.


def draw_scenarios(
    rng: np.random.Generator, users: Users, situations: Situations, model: Ints, aside_rate: float
) -> Scenarios:
    user, size, task_type = situations.user, situations.size, situations.task_type
    ease = world.SIZE_EASE[size] + world.TYPE_EASE[task_type] + users.leniency[user]
    odds = ease + world.SKILL[model]
    ending, pushbacks = _draw_tasks(rng, odds[:, None], users.confirm_rate[user, None])
    is_round = np.arange(MAX_PUSHBACKS) < pushbacks[..., None]
    is_correction = is_round & (rng.random(is_round.shape) < 0.6)
    prefers_thumb = rng.random(ending.shape) < users.thumb_rate[user, None]
    asides = rng.poisson(aside_rate, size=len(model))

    judged = (ending != Ending.NOT_REACHED).sum(axis=1)
    last_ending = ending[np.arange(len(model)), np.maximum(judged - 1, 0)]
    has_silent_task = (judged == 0) | (last_ending == Ending.NEXT_REQUEST)

    attempts = judged + has_silent_task + pushbacks.sum(axis=1)
    calls = rng.poisson(attempts * world.TYPE_SHELL_CALLS[task_type] * world.SIZE_STEPS[size])
    environment_errors = rng.binomial(calls, ENVIRONMENT_ERROR_RATE)
    error_rate = world.SHELL_ERROR_RATE[model] * world.SIZE_STEPS[size]
    model_errors = rng.binomial(calls - environment_errors, error_rate)
    return Scenarios(
        ending=ending,
        pushbacks=pushbacks,
        is_correction=is_correction,
        is_thumbs_up=prefers_thumb & (ending == Ending.CONFIRMED),
        has_silent_task=has_silent_task,
        asides=asides,
        sound_calls=calls - environment_errors - model_errors,
        environment_errors=environment_errors,
        model_errors=model_errors,
        fixed_errors=rng.binomial(model_errors, expit(0.7 + world.SKILL[model])),
    )


def _draw_tasks(rng: np.random.Generator, odds: Floats, confirm_rate: Floats) -> tuple[Ints, Ints]:
    """How each task ends, and after how many rounds of pushback."""
    shape = (len(odds), MAX_TASKS)
    is_right = rng.random(shape) < expit(odds)
    is_fixed = rng.random(shape) < expit(odds - 0.3)
    says_so = rng.random(shape)
    ending = np.select(
        [is_right & (says_so < confirm_rate), is_right, says_so > 0.85, is_fixed],
        [Ending.CONFIRMED, Ending.NEXT_REQUEST, Ending.NEXT_REQUEST, Ending.CONFIRMED],
        default=Ending.GAVE_UP,
    )
    is_repeated = rng.random((*shape, MAX_PUSHBACKS - 1)) > expit(odds + 1.3)[..., None]
    pushbacks = np.where(is_right, 0, 1 + is_repeated.sum(axis=2))

    patience = rng.choice(len(PATIENCE), size=(len(odds), 1), p=PATIENCE)
    gave_up = ending == Ending.GAVE_UP
    is_reached = (np.arange(MAX_TASKS) < patience) & (gave_up.cumsum(axis=1) == gave_up)
    return np.where(is_reached, ending, Ending.NOT_REACHED), pushbacks * is_reached
