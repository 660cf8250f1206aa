"""Simulated segments tables in which every model's true effect is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
from scipy.special import expit, softmax

from netlift.causal.units import Floats, Ints
from netlift.metrics.segments_table import segments_table
from netlift.settings.metrics import MetricSettings, metrics_for

WORLDS = ("randomized", "drifting", "confounded", "sticky_users", "launch", "no_effect")
DAYS = 28
_START = datetime(2026, 3, 1, tzinfo=UTC)
_TASK_TYPES = np.array(["chat", "code", "work"])
_SESSIONS_PER_USER = 12


@dataclass(frozen=True)
class World:
    segments: pl.DataFrame
    # Sessions by models: the chance of success had that model served the session.
    chances: Floats
    # The sessions that every model could have served.
    is_shared: Floats
    arm: Ints

    @property
    def true_gains(self) -> dict[str, float]:
        levels = self.is_shared @ self.chances / self.is_shared.sum()
        return {f"m{arm}": float(gain) for arm, gain in enumerate(levels - levels.mean())}


def simulate(
    world: str, sessions: int, seed: int, *, models: int = 4, gains: Floats | None = None
) -> World:
    """m0 is the best model. `gains` replaces the usual effects with constant ones."""
    random = np.random.default_rng([seed, sessions, WORLDS.index(world)])
    users = max(sessions // _SESSIONS_PER_USER, 30)
    activity = random.lognormal(0, 0.7, users)
    user = random.choice(users, sessions, p=activity / activity.sum())
    time, kind = random.random(sessions), random.choice(3, sessions, p=(0.2, 0.5, 0.3))
    length, has_error = random.normal(size=sessions), random.random(sessions) < 0.3
    # Neither linear nor additive in what the estimator is given.
    difficulty = 0.5 * length + 0.5 * (length > 0.8) + 0.7 * has_error * (kind == 1)
    difficulty += 0.3 * np.abs(length) * (kind == 2) + 0.3 * kind - 0.6
    ease = 0.5 - 0.8 * difficulty + random.normal(0, 0.6, users)[user]
    if world in ("drifting", "launch"):
        ease += 1.2 * (time - 0.5) + 0.3 * np.sin(9 * time)
    order = np.linspace(1, -1, models)
    if gains is not None:
        chances = (0.15 + 0.7 * expit(ease))[:, None] + gains
    else:
        # A better model helps most on hard tasks.
        lift = np.outer(0.35 + 0.1 * difficulty, order) * (world != "no_effect")
        chances = expit(ease[:, None] + lift)

    pull = {"confounded": 0.8 * difficulty, "drifting": 2.5 * (0.5 - time)}
    pull |= {"no_effect": pull["confounded"], "launch": 0.4 * difficulty}
    routing = softmax(np.outer(pull.get(world, np.zeros(sessions)), order), axis=1)
    is_shared: Floats = np.ones(sessions)
    if world == "launch":
        is_shared = (time >= 0.5) * 1.0
        routing[:, 0] *= is_shared
        routing /= routing.sum(1, keepdims=True)
    draws = random.random(users)[user] if world == "sticky_users" else random.random(sessions)
    arm = (draws[:, None] > routing.cumsum(1)[:, :-1]).sum(1)
    success = random.random(sessions) < chances[np.arange(sessions), arm]
    # The model changes its own step count, and failure adds steps: a trap for adjustment.
    steps = random.poisson(np.exp(1.5 + 0.5 * difficulty + 0.3 * order[arm] + 0.4 * ~success))

    ids = pl.int_range(sessions, eager=True).cast(pl.String)
    facts = pl.DataFrame(
        {
            "segment_id": ids,
            "session_id": ids,
            "model": "m" + pl.Series(arm).cast(pl.String),
            "user_id": pl.Series(user).cast(pl.String),
            "task_type": _TASK_TYPES[kind],
            "opener_characters": np.exp(5 + length).round(),
            "opener_lines": 1 + random.poisson(np.exp(0.5 * length)),
            "opener_paths": random.poisson(0.7, sessions),
            "opener_has_error": has_error,
            "opener_has_code": random.random(sessions) < 0.2,
            "project": pl.Series(user % 6).cast(pl.String),
            "steps": steps,
            "tool_depth": random.binomial(steps, 0.5),
            "task_success": success * 1.0,
            "seconds": (time * DAYS * 86_400).astype(np.int64),
        }
    ).with_columns(
        started_at=pl.lit(_START) + pl.duration(seconds="seconds"),
        propensity=pl.lit(1 / models if world == "randomized" else None),
        is_first_segment=True,
        sampling_weight=1.0,
    )
    return World(_as_segments(facts), chances, is_shared, arm)


def _as_segments(facts: pl.DataFrame) -> pl.DataFrame:
    table = segments_table(MetricSettings())
    facts = facts.with_columns(day=pl.col("started_at").dt.date())
    absent = [pl.lit(None).alias(name) for name in table.columns if name not in facts.columns]
    return table.conform(facts.with_columns(absent))


def with_every_metric(world: World, seed: int) -> pl.DataFrame:
    """The world's segments with all other metrics filled in, each missing on some segments."""
    random, segments = np.random.default_rng(seed), world.segments
    sessions = len(segments)
    chance = world.chances[np.arange(sessions), world.arm]
    for metric in metrics_for(MetricSettings()):
        is_seen = pl.Series(random.random(sessions) < (0.3 if metric.is_conditional else 0.8))
        columns = {metric.name: (random.random(sessions) < chance) * 1.0}
        if metric.is_ratio_of_totals:
            columns = {
                f"{metric.name}_numerator": random.lognormal(1, 0.8, sessions),
                f"{metric.name}_denominator": columns[metric.name],
            }
        if metric.name != "task_success":
            segments = segments.with_columns(
                pl.when(is_seen).then(pl.Series(values)).alias(name)
                for name, values in columns.items()
            )
    return segments


def leaving_silently(world: World, chances: Sequence[float], seed: int) -> pl.DataFrame:
    """After a failure, each model's users leave without a word with these chances."""
    leaves = np.random.default_rng(seed).random(len(world.arm)) < np.array(chances)[world.arm]
    success = pl.col("task_success")
    return world.segments.with_columns(pl.when((success == 1) | ~pl.Series(leaves)).then(success))


def misclassified(
    world: World, labels_per_model: int, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Segments by a classifier that errs a fifth of the time, flattering m3 and wronging m0,
    and a random sample of them by the truth."""
    random = np.random.default_rng(seed)
    truth = world.segments["task_success"].to_numpy()
    tilt = np.array([-0.1, -0.03, 0.03, 0.1])[world.arm]
    is_wrong = random.random(len(truth)) < 0.2 + np.where(truth == 1, -tilt, tilt)
    sample = world.segments.sample(fraction=1, shuffle=True, seed=seed)
    labelled = sample.group_by("model").head(labels_per_model).select("segment_id", "task_success")
    classified = world.segments.with_columns(task_success=np.where(is_wrong, 1 - truth, truth))
    return classified, labelled
