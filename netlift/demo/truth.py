"""The true net gains, by serving the same sessions with every model.

This shares no code with netlift.metrics, so that each checks the other.
"""

import numpy as np

from netlift.demo import world
from netlift.demo.scenarios import (
    ABANDONMENTS,
    ACCEPTANCES,
    MAX_PUSHBACKS,
    Ending,
    Scenarios,
    draw_scenarios,
)
from netlift.demo.world import Floats, Ints, Users

DRAWS = 200_000
BATCH = 25_000
OVERALL_WEIGHTS = {
    "first_pass": 0.3,
    "task_success": 0.3,
    "steerability": 0.2,
    "shell_reliability": 0.2,
}
METRICS = (*OVERALL_WEIGHTS, "correction_uptake")
# The others are means of the sessions' own rates.
RATIOS_OF_TOTALS = ("steerability",)
MOVED_ON_CREDIT = 0.5
STRATA = len(world.TASK_TYPES) * len(world.SIZES)


def true_gains(users: Users, aside_rate: float, seed: int) -> dict[str, dict[str, float]]:
    levels = _true_levels(users, aside_rate, seed)
    gains = dict(zip(METRICS, levels - levels.mean(axis=1, keepdims=True), strict=True))
    gains["overall"] = sum(weight * gains[name] for name, weight in OVERALL_WEIGHTS.items())
    return {
        metric: dict(zip(world.MODELS, values.tolist(), strict=True))
        for metric, values in gains.items()
    }


def segment_parts(scenarios: Scenarios) -> dict[str, tuple[Floats | Ints, Ints]]:
    """Each session's numerator and denominator of each metric.

    A task that ends in silence with no pushback counts as accepted.
    """
    ending, pushbacks = scenarios.ending, scenarios.pushbacks
    is_task = ending != Ending.NOT_REACHED
    is_first_pass = is_task & (pushbacks == 0)
    # Moved on from, or unconfirmed.
    is_left_open = np.isin(ending, (Ending.NEXT_REQUEST, Ending.SILENCE))
    credit = np.select(
        [is_first_pass | np.isin(ending, ACCEPTANCES), is_left_open], [1.0, MOVED_ON_CREDIT]
    )

    corrections = scenarios.is_correction.sum(axis=(1, 2))
    is_typed = np.isin(ending, (Ending.WRAP_UP, Ending.THANKS, Ending.GAVE_UP))
    human_turns = (pushbacks + is_task + is_typed).sum(axis=1) + scenarios.asides

    is_last_round = np.arange(1, MAX_PUSHBACKS + 1) == pushbacks[..., None]
    ends_on_correction = (scenarios.is_correction & is_last_round).any(axis=2)
    is_unanswered = ends_on_correction & np.isin(ending, (Ending.SILENCE, Ending.WALKED_OUT))
    is_taken_up = ends_on_correction & ~np.isin(ending, (Ending.SILENCE, *ABANDONMENTS))

    commits = (ending == Ending.WRAP_UP).sum(axis=1)
    good_calls = scenarios.sound_calls + scenarios.fixed_errors + commits
    return {
        "first_pass": (is_first_pass.sum(axis=1), is_task.sum(axis=1)),
        "task_success": (credit.sum(axis=1), is_task.sum(axis=1)),
        "steerability": (human_turns - corrections, human_turns),
        "shell_reliability": (good_calls, good_calls + scenarios.model_errors),
        "correction_uptake": (is_taken_up.sum(axis=1), corrections - is_unanswered.sum(axis=1)),
    }


def _true_levels(users: Users, aside_rate: float, seed: int) -> Floats:
    """Metric by model: the value had the model served everyone.

    A session's rate may be missing more often on some kinds of work, so means are taken within
    task type and size, then weighted by the mix of all sessions.
    """
    totals = np.zeros((len(METRICS), len(world.MODELS), STRATA))
    counts = np.zeros_like(totals)
    mix = np.zeros(STRATA)
    rng = np.random.default_rng(seed)
    for _ in range(DRAWS // BATCH):
        situations = world.draw_situations(rng, users, BATCH)
        stratum = situations.task_type * len(world.SIZES) + situations.size
        mix += np.bincount(stratum, minlength=STRATA) / DRAWS
        # Common random numbers cancel most of the noise in the models' differences.
        common_seed = rng.integers(2**63)
        for model in range(len(world.MODELS)):
            served_by = np.full(BATCH, model)
            draws = np.random.default_rng(common_seed)
            parts = segment_parts(draw_scenarios(draws, users, situations, served_by, aside_rate))
            for row, metric in enumerate(METRICS):
                part, whole = parts[metric]
                if metric in RATIOS_OF_TOTALS:
                    totals[row, model] += part.sum()
                    counts[row, model] += whole.sum()
                else:
                    totals[row, model] += np.bincount(stratum, part / np.maximum(whole, 1), STRATA)
                    counts[row, model] += np.bincount(stratum, whole > 0, STRATA)
    return np.asarray((totals / counts) @ mix)
