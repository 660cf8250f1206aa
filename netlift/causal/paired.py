"""Arms that were given the same tasks, compared within each task."""

import numpy as np
from scipy.sparse import csr_array

from netlift.causal.fixed_effects import largest_linked
from netlift.causal.levels import Levels, ratio, satterthwaite, typical_deviation
from netlift.causal.notes import Note
from netlift.causal.units import Floats, Ints, Mask, Outcome, Units, dense


class Pairing:
    """Arms compared by task. Arrays follow `kept_rows`; an arm is its index in `arms`."""

    evidence = "paired"

    def __init__(self, units: Units, rows: Ints) -> None:
        assert units.task is not None
        self.units, self.kept_rows = units, rows
        self.arms = np.flatnonzero(np.bincount(units.arm[rows]))
        self.is_member = np.ones(len(self.arms), bool)
        self.arm, self.task = dense(units.arm[rows]), dense(units.task[rows])
        self.caveats: list[Note] = []
        users = dense(units.cluster[rows])
        # The same task in two clusters is no harm: the task's own level is taken out.
        repeat = units.is_clustered_by_user and users.max() + 1 < len(rows) / 2
        self.cluster = users if repeat else self.task

    def linked(self, outcome: Outcome, min_tasks: int) -> Mask:
        """The largest set of arms that shared tasks with an observed outcome tie together."""
        seen = outcome.is_observed[self.kept_rows]
        return _linked(self.task[seen], self.arm[seen], len(self.arms), min_tasks)

    def estimate(self, outcome: Outcome, ranked: Mask) -> Levels:
        seen = outcome.is_observed[self.kept_rows] & ranked[self.arm]
        seen[seen] = _is_shared(self.task[seen], self.arm[seen], len(self.arms))
        parts = [self._levels(values[seen], seen) for values in outcome.columns(self.kept_rows)]
        return parts[0] if len(parts) == 1 else ratio(*parts, is_rate=outcome.is_rate)

    def _levels(self, values: Floats, seen: Mask) -> Levels:
        """Two-way fixed effects on the mean of each task under each arm."""
        arm, task, arms = self.arm[seen], dense(self.task[seen]), len(self.arms)
        cell = task.astype(np.int64) * arms + arm
        weights = 1 / np.bincount(cell)[cell]
        present = np.bincount(cell, weights, (int(task.max()) + 1) * arms).reshape(-1, arms)
        tasks, per_task = len(present), present.sum(1)
        mix = present / per_task[:, None]
        task_means = np.bincount(task, weights * values) / per_task
        within = values - task_means[task]
        inverse = np.linalg.pinv(np.diag(present.sum(0)) - present.T @ mix, rcond=1e-9)
        effects = inverse @ np.bincount(arm, weights * within, arms)
        task_levels = task_means - mix @ effects
        residuals = values - task_levels[task] - effects[arm]

        scores = (np.eye(arms)[arm] - mix[task]) @ inverse * (weights * residuals)[:, None]
        on_mean = weights * (task_levels[task] + residuals - task_levels.mean()) / per_task[task]
        scores += (on_mean / tasks - scores @ mix.mean(0))[:, None]
        cluster, clusters = self.cluster[seen], int(self.cluster.max()) + 1
        influence = np.stack([np.bincount(cluster, each, clusters) for each in scores.T], axis=1)
        sizes = np.bincount(cluster.astype(np.int64) * arms + arm, weights, clusters * arms)
        degrees = satterthwaite(sizes**1.5, np.arange(len(sizes)) % arms, arms)
        levels = np.clip(task_levels.mean() + effects, values.min(), values.max())
        # What one unseen task could differ by between arms.
        deviation = 2 * typical_deviation(within.round(12)) or typical_deviation(values)
        return Levels(
            values=levels,
            influence=influence * np.sqrt(1 + 1 / degrees[present.any(0)].min()),
            extra_variance=(deviation / np.maximum(present.sum(0), 1)) ** 2,
            degrees=degrees,
            max_degrees=max(np.count_nonzero(np.bincount(cluster)) - 1.0, 1.0),
            effective_n=present.sum(0),
            alternatives=levels[None],
        )


def find_pairing(
    units: Units, candidates: Mask, min_tasks: int, min_share: float
) -> Pairing | None:
    if units.task is None:
        return None
    arms = len(units.names)
    rows = np.flatnonzero((units.task >= 0) & candidates[units.arm])
    members = _linked(units.task[rows], units.arm[rows], arms, min_tasks)
    if members.sum() < 2:
        return None
    rows = rows[members[units.arm[rows]]]
    rows = rows[_is_shared(units.task[rows], units.arm[rows], arms)]
    return Pairing(units, rows) if len(rows) >= min_share * members[units.arm].sum() else None


def _presence(task: Ints, arm: Ints, arms: int) -> csr_array:
    shape = (int(task.max(initial=0)) + 1, arms)
    return (csr_array((np.ones(len(task)), (task, arm)), shape=shape) > 0).astype(np.int64)


def _is_shared(task: Ints, arm: Ints, arms: int) -> Mask:
    is_shared: Mask = _presence(task, arm, arms).sum(1)[task] > 1
    return is_shared


def _linked(task: Ints, arm: Ints, arms: int, min_tasks: int) -> Mask:
    presence = _presence(task, arm, arms)
    together = (presence.T @ presence).toarray()
    np.fill_diagonal(together, 0)
    shared = presence.T @ (presence.sum(1) > 1) >= min_tasks
    return largest_linked((together >= min_tasks / 4) & shared & shared[:, None])
