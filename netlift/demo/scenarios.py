"""What happens in each session, as numbers. The logs and the truth both come from here.

One model serves a whole session, so a session is exactly one segment.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.special import expit

from netlift.demo import world
from netlift.demo.world import Flags, Floats, Ints, Situations, Users

# The chance that a user brings 1, 2, 3, 4 or 5 tasks. It is the same for every model.
TASK_COUNTS = (0.52, 0.24, 0.12, 0.07, 0.05)
MAX_TASKS = len(TASK_COUNTS)
MAX_PUSHBACKS = 3
# Of the tasks that the model never gets right.
GIVE_UP_RATE = 0.08
ENVIRONMENT_ERROR_RATE = 0.06


class Ending(IntEnum):
    NOT_REACHED = 0
    NEXT_REQUEST = 1
    SILENCE = 2
    WRAP_UP = 3  # The user asks for a commit, a push or a pull request.
    THANKS = 4
    THUMBS_UP = 5
    GAVE_UP = 6  # The user says so.
    WALKED_OUT = 7  # The user's pushback is the last word.


ACCEPTANCES = (Ending.WRAP_UP, Ending.THANKS, Ending.THUMBS_UP)
ABANDONMENTS = (Ending.GAVE_UP, Ending.WALKED_OUT)


@dataclass(frozen=True)
class Scenarios:
    """Arrays by session, then task, then round of pushback, where they have those."""

    ending: Ints
    pushbacks: Ints
    is_correction: Flags  # Other pushback is a failure report.
    asides: Ints  # Questions and go-aheads.
    sound_calls: Ints  # Each wrap-up adds one more.
    environment_errors: Ints
    model_errors: Ints
    fixed_errors: Ints  # Each adds one more call, which works.


def draw_scenarios(
    rng: np.random.Generator, users: Users, situations: Situations, model: Ints, aside_rate: float
) -> Scenarios:
    user, size, task_type = situations.user, situations.size, situations.task_type
    ease = world.SIZE_EASE[size] + world.TYPE_EASE[task_type] + users.leniency[user]
    odds = ease + world.SKILL[model]
    ending, pushbacks = _draw_tasks(rng, odds[:, None], _draw_acceptances(rng, users, situations))
    is_round = np.arange(MAX_PUSHBACKS) < pushbacks[..., None]
    is_correction = is_round & (rng.random(is_round.shape) < 0.6)
    asides = rng.poisson(aside_rate, size=len(model))

    attempts = count_attempts(ending, pushbacks).sum(axis=1)
    calls = rng.poisson(attempts * world.TYPE_SHELL_CALLS[task_type] * world.SIZE_STEPS[size])
    environment_errors = rng.binomial(calls, ENVIRONMENT_ERROR_RATE)
    error_rate = world.SHELL_ERROR_RATE[model] * world.SIZE_STEPS[size]
    model_errors = rng.binomial(calls - environment_errors, error_rate)
    return Scenarios(
        ending=ending,
        pushbacks=pushbacks,
        is_correction=is_correction,
        asides=asides,
        sound_calls=calls - environment_errors - model_errors,
        environment_errors=environment_errors,
        model_errors=model_errors,
        fixed_errors=rng.binomial(model_errors, expit(0.7 + world.SKILL[model])),
    )


def count_attempts(ending: Ints, pushbacks: Ints) -> Ints:
    """How often the model works on each task: once, and again for each pushback that it answers."""
    return np.asarray(pushbacks + ~np.isin(ending, (Ending.NOT_REACHED, Ending.WALKED_OUT)))


def _draw_acceptances(rng: np.random.Generator, users: Users, situations: Situations) -> Ints:
    """How the user would show that each task is done. Silence stands for not showing it."""
    user = situations.user[:, None]
    has_commits = world.TYPE_HAS_COMMITS[situations.task_type, None]
    rates = (
        users.wrap_up_rate[user] * has_commits,
        users.thanks_rate[user],
        users.thumb_rate[user],
    )
    shows = [rng.random((len(user), MAX_TASKS)) < rate for rate in rates]
    return np.select(shows, ACCEPTANCES, default=Ending.SILENCE)


def _draw_tasks(rng: np.random.Generator, odds: Floats, acceptance: Ints) -> tuple[Ints, Ints]:
    """How each task ends, and after how many rounds of pushback.

    Bad work always gets pushback, so a task that ends in silence with none was done well.
    """
    shape = acceptance.shape
    is_right = rng.random(shape) < expit(odds)
    is_fixed = rng.random(shape) < expit(odds + 0.7)
    is_repeated = rng.random((*shape, MAX_PUSHBACKS - 1)) > expit(odds + 1.8)[..., None]
    pushbacks = np.where(is_right, 0, 1 + is_repeated.sum(axis=2))

    abandonment = rng.choice(ABANDONMENTS, size=shape)
    failure = np.where(rng.random(shape) < GIVE_UP_RATE, abandonment, Ending.SILENCE)
    ending = np.where(is_right | is_fixed, acceptance, failure)

    last = rng.choice(MAX_TASKS, size=(len(odds), 1), p=TASK_COUNTS)
    ending[(ending == Ending.SILENCE) & (np.arange(MAX_TASKS) < last)] = Ending.NEXT_REQUEST
    gave_up = np.isin(ending, ABANDONMENTS)
    is_reached = (np.arange(MAX_TASKS) <= last) & (gave_up.cumsum(axis=1) == gave_up)
    return np.where(is_reached, ending, Ending.NOT_REACHED), pushbacks * is_reached
