"""How soon a drop is caught, and how often nothing is taken for something, in simulation.

Each month has 600 sessions a day over 4 models and 3 task types, after 28 quiet days.
--confusion takes the output of `netlift evaluate --format json`, and gives instead the drops that
can be caught through that classifier's mistakes.
"""

import argparse
import json
import resource
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlift.alerts.detector import Detector
from netlift.alerts.tallies import tally
from netlift.core.intents import PUSHBACK
from netlift.settings.alerts import AlertSettings
from netlift.settings.config import Config

CHANGE_DAY = date(2026, 3, 1)
ONE_METRIC = Config(alerts=AlertSettings(metrics=("task_success",), min_steerability=0))
_BASELINE_DAYS = 28
_TYPES = np.array(["chat", "work", "coding"])
_TYPE_LEVELS = np.array([0.75, 0.6, 0.45])
_MODEL_EFFECTS = np.array([0.02, 0.0, 0.03, -0.05, 0.0])
_EVEN_MIX = (1 / 3, 1 / 3, 1 / 3)

Row = dict[str, Any]


@dataclass(frozen=True)
class World:
    """What holds from CHANGE_DAY on. `drops` has a fifth entry if a model is added then."""

    drops: tuple[float, ...] = (0, 0, 0, 0)
    mix: tuple[float, ...] = _EVEN_MIX
    days: int = 30
    bad_days: int = 1000
    sessions: int = 600
    # Users differ in how much they work and how often they are content, and so do their days.
    users: int | None = None
    daily_noise: float = 0
    coverage: float = 1
    # The chances that a success is read as one, and as a failure; then the same for a failure.
    reading: tuple[tuple[float, float], tuple[float, float]] = ((1, 0), (0, 1))


def simulate(world: World, seed: int) -> pl.DataFrame:
    """Segments, with the columns that alerts read."""
    rng = np.random.default_rng(seed)
    day = np.repeat(np.arange(-_BASELINE_DAYS, world.days), world.sessions)
    size, is_changed = len(day), (day >= 0) & (day < world.bad_days)
    model = rng.integers(np.where(is_changed, len(world.drops), 4))
    kind = np.where(is_changed, rng.choice(3, size, p=world.mix), rng.choice(3, size))
    chance = _TYPE_LEVELS[kind] + _MODEL_EFFECTS[model] - np.array(world.drops)[model] * is_changed
    chance += rng.normal(0, world.daily_noise, _BASELINE_DAYS + world.days)[day]
    user: NDArray[np.int64] = np.arange(size)
    if world.users:
        activity = rng.lognormal(0, 1, world.users)
        user = rng.choice(world.users, size, p=activity / activity.sum())
        moods = rng.normal(0, 0.1, (world.users, _BASELINE_DAYS + world.days))
        chance += rng.normal(0, 0.15, world.users)[user] + moods[user, day]
    as_success, as_failure = np.array(world.reading)[(rng.random(size) >= chance).astype(int)].T
    draw = rng.random(size)
    is_judged = (draw < as_success + as_failure) & (rng.random(size) < world.coverage)
    return pl.DataFrame(
        {
            "day": pl.Series(np.datetime64(CHANGE_DAY) + day),
            "model": "m-" + pl.Series(model).cast(pl.String),
            "user_id": pl.Series(user).cast(pl.String),
            "session_id": pl.int_range(size, eager=True).cast(pl.String),
            "task_type": pl.Series(_TYPES).gather(kind),
            "opener_characters": rng.lognormal(5, 1.2, size).astype(int),
            "task_success": pl.Series(np.where(is_judged, draw < as_success, np.nan)).fill_nan(
                None
            ),
        }
    )


def open_alerts(world: World, seed: int) -> list[Row]:
    """The open alerts of each day from CHANGE_DAY on."""
    days = [CHANGE_DAY + timedelta(n) for n in range(world.days)]
    first = CHANGE_DAY - timedelta(_BASELINE_DAYS - 1)
    segments = simulate(world, seed).filter(pl.col("day") >= first)
    detector = Detector(tally(segments, ONE_METRIC.alerts), ONE_METRIC, first, days[-1])
    return [row for day in days for row in detector.rows_on(day) if row["state"] == "open"]


def catches_drop(row: Row) -> bool:
    return (row["kind"], row["model"], row["cause"]) == ("drop", "m-0", "model")


def _blames(cause: str) -> Callable[[Row], bool]:
    return lambda row: row["cause"] == cause


_ANY: dict[str, Callable[[Row], bool]] = {"any alarm": bool}
_CAUSES = {f"blames {cause}": _blames(cause) for cause in ("model", "task_mix", "environment")}
_CAUGHT: dict[str, Callable[[Row], bool]] = {"caught": catches_drop}
_Scenario = tuple[str, World, dict[str, Callable[[Row], bool]]]


def _scenarios() -> Iterator[_Scenario]:
    drop = World((0.1, 0, 0, 0), days=7)
    yield (
        "one model drops 10 points, 7 days",
        drop,
        _CAUGHT | {"blames environment": _blames("environment")},
    )
    yield "a quiet month", World(), _ANY
    yield "harder tasks (-7.5 points), a month", World(mix=(0.1, 0.3, 0.6)), _CAUSES
    yield "all drop 10 points, 7 days", World((0.1,) * 4, days=7), _CAUSES
    yield "a far better model is added, a month", World((0, 0, 0, 0, -0.2)), _ANY
    yield "a far worse model is added, a month", World((0, 0, 0, 0, 0.3)), _ANY
    yield "60 unequal users, a quiet month", World(users=60), _ANY
    yield "60 unequal users, 10 points, 7 days", replace(drop, users=60), _CAUGHT
    yield "days differ by 2 points, a quiet month", World(daily_noise=0.02), _ANY
    yield "10 sessions a day, a quiet month", World(sessions=10), _ANY


def _classifier_scenarios(path: Path) -> Iterator[_Scenario]:
    """A task meets one reaction: pushback if it failed, else a confirmation or a next request."""
    confusion = json.loads(path.read_text())["intent"]["confusion"]
    sides = (("confirm", "request"), PUSHBACK)

    def read_as(given: tuple[str, ...]) -> tuple[float, float]:
        turns = sum(sum(confusion[label].values()) for label in given)
        good, bad = (sum(confusion[a][b] for a in given for b in side) / turns for side in sides)
        return good, bad

    reading = (read_as(sides[0]), read_as(sides[1]))
    print(f"Read as success, as failure: {np.round(reading, 3).tolist()} (a success, a failure)")
    for coverage, drops in ((1, (10, 15)), (0.5, (10, 15, 20)), (0.25, (15, 20, 25))):
        for points in drops:
            world = World((points / 100, 0, 0, 0), days=7, coverage=coverage, reading=reading)
            yield f"classified, {coverage:.0%} react, {points} points, 7 days", world, _CAUGHT


def _show_cost(sessions: int = 100_000, models: int = 30) -> None:
    """One day's alerts with the default settings, while a model is dropping."""
    config, rng = Config(), np.random.default_rng(0)
    days = [CHANGE_DAY + timedelta(n) for n in range(7 - config.alerts.history_days, 7)]
    ids = pl.int_range(sessions, eager=True).cast(pl.String)
    tallies, seconds = [], 0.0
    for day in days:
        model = rng.integers(models, size=sessions)
        chance = 0.6 - 0.1 * (model == 0) * (day >= CHANGE_DAY)
        segments = pl.DataFrame(
            {
                "model": pl.Series(model).cast(pl.String),
                "user_id": ids.gather(rng.integers(sessions // 5, size=sessions)),
                "session_id": ids,
                "task_type": pl.Series(_TYPES).gather(rng.integers(3, size=sessions)),
                "opener_characters": rng.lognormal(5, 1.2, sessions).astype(int),
                **{name: 1.0 * (rng.random(sessions) < chance) for name in config.alerts.metrics},
            }
        ).with_columns(day=day)
        began = time.process_time()
        tallies.append(tally(segments, config.alerts))
        seconds += time.process_time() - began
    began = time.process_time()
    rows = Detector(pl.concat(tallies), config, days[0], days[-1]).rows_on(days[-1])
    print(
        f"{len(days)} days of {sessions:,} sessions on {models} models: {seconds:.1f} CPU s to "
        f"tally, {time.process_time() - began:.1f} to find {len(rows)} alerts, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB at the peak"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1_000_000, help="the first of the seeds")
    parser.add_argument("--confusion", type=Path, metavar="FILE")
    parser.add_argument("--cost", action="store_true", help="time and memory at scale instead")
    args = parser.parse_args()
    if args.cost:
        _show_cost()
        return
    scenarios = _classifier_scenarios(args.confusion) if args.confusion else _scenarios()
    for name, world, questions in scenarios:
        months = [open_alerts(world, args.seed + n) for n in range(args.repeats)]
        shares = (
            f"{question} {np.mean([any(map(holds, rows)) for rows in months]):.1%}"
            for question, holds in questions.items()
        )
        print(f"{name:48}{', '.join(shares)}", flush=True)
    print(f"{args.repeats} repeats each, {time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
