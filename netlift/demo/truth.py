"""The true net gains, by serving the same sessions with every model.

This shares no code with netlift.metrics, so that each checks the other.
"""

import numpy as np

from netlift.demo import world
from netlift.demo.scenarios import MAX_PUSHBACKS, Ending, Scenarios, draw_scenarios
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
STRATA = len(world.TASK_TYPES) * len(world.SIZES)


def true_gains(users: Users, aside_rate: float, seed: int) -> dict[str, dict[str, float]]:
    levels = _true_levels(users, aside_rate, seed)
    gains = dict(zip(METRICS, levels - levels.mean(axis=1, keepdims=True), strict=True))
    gains["overall"] = sum(weight * gains[name] for name, weight in OVERALL_WEIGHTS.items())
    return {
        metric: dict(zip(world.MODELS, values.tolist(), strict=True))
        for metric, values in gains.items()
    }


def segment_values(scenarios: Scenarios) -> dict[str, Floats]:
    """Each session's value of each metric; NaN where the session says nothing about it."""
    is_judged = scenarios.ending != Ending.NOT_REACHED
    is_confirmed = scenarios.ending == Ending.CONFIRMED
    had_pushback = scenarios.pushbacks > 0
    judged = is_judged.sum(axis=1)
    clean = (is_judged & ~had_pushback).sum(axis=1)
    recovered = (is_confirmed & had_pushback).sum(axis=1)
    moved_on = ((scenarios.ending == Ending.NEXT_REQUEST) & had_pushback).sum(axis=1)

    corrections = scenarios.is_correction.sum(axis=(1, 2))
    typed_verdicts = (scenarios.pushbacks + (is_confirmed & ~scenarios.is_thumbs_up)).sum(axis=1)
    human_turns = judged + scenarios.has_silent_task + typed_verdicts + scenarios.asides

    is_last_round = np.arange(1, MAX_PUSHBACKS + 1) == scenarios.pushbacks[..., None]
    ends_on_correction = (scenarios.is_correction & is_last_round).any(axis=2)
    unanswered = (ends_on_correction & (scenarios.ending == Ending.GAVE_UP)).sum(axis=1)
    taken_up = ends_on_correction.sum(axis=1) - unanswered

    calls = scenarios.sound_calls + scenarios.model_errors + scenarios.fixed_errors
    return {
        "first_pass": _ratio(clean, judged),
        "task_success": _ratio(clean + recovered + moved_on / 2, judged),
        "steerability": 1 - _ratio(corrections, human_turns),
        "shell_reliability": 1 - _ratio(scenarios.model_errors, calls),
        "correction_uptake": _ratio(taken_up, corrections - unanswered),
    }


def _true_levels(users: Users, aside_rate: float, seed: int) -> Floats:
    """Metric by model: the mean had the model served everyone.

    A value may be missing more often on some kinds of work, so means are taken within task type
    and size, then weighted by the mix of all sessions.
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
            values = segment_values(draw_scenarios(draws, users, situations, served_by, aside_rate))
            for row, metric in enumerate(METRICS):
                seen = ~np.isnan(values[metric])
                totals[row, model] += np.bincount(stratum[seen], values[metric][seen], STRATA)
                counts[row, model] += np.bincount(stratum[seen], minlength=STRATA)
    return np.asarray((totals / counts) @ mix)


def _ratio(part: Floats | Ints, whole: Ints) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, np.nan))
