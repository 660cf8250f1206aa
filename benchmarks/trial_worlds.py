"""Simulated teams that run a trial of two arms, as arrays and as the tables that netlift keeps."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from netlift.causal.sequential import ArmMeans
from netlift.causal.trial import Trial
from netlift.intake.manifest import SITTING_GAP
from netlift.settings.config import Config
from netlift.settings.experiments import Arm, ExperimentSettings, Unit

# A Monday. Everyone works from 9 to 18, and looks at 7, when the day before has closed.
_START = datetime(2026, 1, 5, tzinfo=UTC)
_ARMS = ("a", "b")


@dataclass(frozen=True)
class World:
    unit: Unit
    people: int
    # By how much the first arm's first_pass is higher.
    gap: float = 0
    min_gain: float = 0.05
    # The share of tasks that are chosen once the arm is seen: easy for one, hard for the other.
    steered: float = 0
    # How much longer a hard request is than an easy one, in standard deviations.
    visibility: float = 1
    sessions_a_day: float = 3

    @property
    def settings(self) -> ExperimentSettings:
        arms = {name: Arm(name) for name in _ARMS}
        return ExperimentSettings(arms, self.unit, min_gain=self.min_gain)


class Run:
    """One trial. People differ in pace and skill, days have moods, and half of tasks are hard."""

    def __init__(self, world: World, days: int, seed: int) -> None:
        self.world, self.days, rng = world, days, np.random.default_rng(seed)
        people = world.people
        pace = world.sessions_a_day * rng.lognormal(-0.18, 0.6, people)
        counts = rng.poisson(np.outer(np.arange(days) % 7 < 5, pace)).ravel()
        cell = np.repeat(np.arange(len(counts)), counts)
        self.day, self.person, size = cell // people, cell % people, len(cell)
        self.unit = {"session": np.arange(size), "day": cell, "user": self.person}[world.unit]
        self.arm = rng.integers(2, size=self.unit.max() + 1)[self.unit]
        is_hard = np.where(rng.random(size) < world.steered, self.arm, rng.integers(2, size=size))
        rate = 0.55 + rng.normal(0, 0.08, people)[self.person] + rng.normal(0, 0.03, days)[self.day]
        rate += rng.normal(0, 0.05, len(counts))[cell] + 0.4 * (0.5 - is_hard)
        # Clipped first, so that the gap is exact.
        rate = rate.clip(0.06, 0.94) + world.gap * (0.5 - self.arm)
        self.tasks = 1 + rng.poisson(0.7, size)
        is_last_clean = rng.random(size) < rate
        self.clean = rng.binomial(self.tasks - 1, rate.clip(0, 1)) + is_last_clean
        self.is_silent = is_last_clean & (rng.random(size) < 0.5)
        self.has_session = rng.random(size) > 0.05
        self._is_hard, self._rng = is_hard, rng

    def daily_means(self) -> ArmMeans:
        """What each morning's look finds, as `Trial` would."""
        kept, days = self.has_session, self.days
        arm, day, unit = self.arm[kept], self.day[kept], self.unit[kept]

        def so_far(group: np.ndarray, on: np.ndarray, values: np.ndarray | None) -> np.ndarray:
            width = max(group.max() + 1, 2)
            return np.bincount(on * width + group, values, days * width).reshape(days, -1).cumsum(0)

        ids, first, dense = np.unique(unit, return_index=True, return_inverse=True)
        if self.world.unit == "user":
            tasks = so_far(dense, day, self.tasks[kept])
            score, own = so_far(dense, day, self.clean[kept]) / tasks.clip(1), np.eye(2)[arm[first]]
            units, total, squares = ((tasks > 0) @ own, score @ own, score**2 @ own)
        else:
            score = np.bincount(dense, self.clean[kept]) / np.bincount(dense, self.tasks[kept])
            parts = (np.ones(len(ids)), score, score**2)
            units, total, squares = (so_far(arm[first], day[first], each) for each in parts)
        mean = total / units.clip(1)
        variance = (squares - total * mean).clip(0) / (units - 1).clip(1)
        return ArmMeans(mean, variance, units.astype(np.int64), so_far(arm, day, None))

    def trial(self, look: int) -> Trial:
        """The real thing, on the morning after that day."""
        rows = self._rows.head(int(np.searchsorted(self.day, look, side="right")))
        now = _START + timedelta(days=look + 1, hours=7)
        segments = rows.filter(status="matched")
        return Trial(
            self.world.settings, Config(), rows, segments, segments, now - SITTING_GAP, now
        )

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """One row a launch, with the columns of both `assignments` and `segments`."""
        size, rng, judged = len(self.day), self._rng, self.tasks - self.is_silent
        length = rng.normal(self._is_hard * self.world.visibility, 1)
        arm = pl.col("arm").replace_strict(range(2), _ARMS)
        number, unit = pl.int_range(pl.len()).cast(pl.String), pl.col("unit").cast(pl.String)
        time = pl.lit(_START) + pl.duration(days="day", hours=12)
        rate = pl.when(pl.col("judged") > 0).then(pl.col("accepted") / pl.col("judged"))
        columns = {
            **{name: getattr(self, name) for name in ("day", "unit", "arm", "tasks")},
            "user_id": self.person.astype(str),
            "judged": judged,
            "accepted": self.clean - self.is_silent,
            "unjudged_tasks": self.is_silent.astype(int),
            "status": np.where(self.has_session, "matched", "no_session"),
            "is_relaunched": rng.random(size) < 0.03,
            "opener_characters": np.exp(5 + length),
            "opener_lines": 1 + rng.poisson(np.exp(length / 2)),
            "opener_has_code": rng.random(size) < 0.2,
            "task_type": rng.choice(["coding", "debugging", "question"], size),
        }
        return pl.DataFrame(columns).with_columns(
            **dict.fromkeys(("arm", "model", "draw_arm", "draw_model"), arm),
            **dict.fromkeys(("draw_id", "session_id", "segment_id"), number),
            **dict.fromkeys(("unit_id", "draw_unit_id"), unit),
            **dict.fromkeys(("drawn_at", "started_at", "ended_at"), time),
            **dict.fromkeys(("first_pass", "task_success"), rate),
            **dict.fromkeys(("moved_on_tasks", "unconfirmed_tasks"), 0),
            sitting_id=number + "#1",
            day=time.dt.date(),
            propensity=0.5,
        )
