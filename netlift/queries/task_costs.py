"""What a finished task costs, and how much goes on rework after pushback."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from netlift.core.formatting import count_of
from netlift.queries.segments import project_label, read_days
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home

_COLUMNS = (
    *("session_id", "sitting_id", "segment_id", "model", "started_at", "state", "pushbacks"),
    *("total_cost", "rework_cost"),
)
_FACTS = (
    *("segment_id", "user_id", "project", "project_name", "task_type", "task_kind"),
    "sampling_weight",
)
_IS_FINISHED = pl.col("state") != "abandoned"


@dataclass(frozen=True)
class TaskCosts:
    # One row per task that has a cost, with its segment's user, project, type and weight.
    rows: pl.DataFrame
    # The same for the tasks that have none.
    unpriced: pl.DataFrame
    # Days that are left out, since their tasks may hold other prices or labels.
    stale_days: list[date]

    def where(self, *conditions: pl.Expr) -> Self:
        rows, unpriced = (each.filter(*conditions) for each in (self.rows, self.unpriced))
        return replace(self, rows=rows, unpriced=unpriced)

    def notes(self) -> list[str]:
        """What the figures leave out."""
        if self.rows.is_empty() or self.unpriced.is_empty():
            return []
        tasks = count_of(len(self.rows) + len(self.unpriced), "task")
        return [f"The figures on tasks leave out {len(self.unpriced):,} of {tasks}, with no price."]

    def total(self) -> pl.DataFrame:
        return self.rows.select(**_figures())

    def by(self, column: str) -> pl.DataFrame:
        """A task goes with the day, model and session that began it."""
        return self.rows.group_by(column).agg(**_figures()).sort(column, nulls_last=True)

    def median(self) -> float | None:
        """The cost of the middle finished task."""
        finished = self.rows.filter(_IS_FINISHED)
        if finished.is_empty():
            return None
        costs, weights = (finished[name].to_numpy() for name in ("total_cost", "sampling_weight"))
        return float(np.quantile(costs, 0.5, weights=weights, method="inverted_cdf"))


def _figures() -> dict[str, pl.Expr]:
    """A task is finished unless it was given up. Those that were given up add to the cost."""
    weight = pl.col("sampling_weight")
    spent, rework = ((pl.col(name) * weight).sum() for name in ("total_cost", "rework_cost"))
    finished = weight.filter(_IS_FINISHED).sum()
    return {
        "tasks": pl.len(),
        "finished_tasks": _IS_FINISHED.sum(),
        "reworked_tasks": (pl.col("rework_cost") > 0).sum(),
        "task_cost": spent,
        "cost_per_finished_task": pl.when(finished > 0).then(spent / finished),
        "rework_cost": rework,
        "rework_share": pl.when(spent > 0).then(rework / spent),
    }


def task_costs(home: Home, first: date | None = None, last: date | None = None) -> TaskCosts:
    """The tasks that began on these UTC days."""
    plan = Plan(home)
    first, last = first or date.min, last or date.max
    days = [day for day in plan.days if day <= last and day in plan.manifest.days]
    days = [day for day in days if plan.manifest.days[day].last_event_at.date() >= first]
    current = [day for day in days if plan.is_current("segments", day)]
    tasks, segments = (
        read_days(home, STAGES[name].table(home.config), current, columns)
        for name, columns in (("tasks", _COLUMNS), ("segments", _FACTS))
    )
    rows = (
        tasks.join(segments, on="segment_id", maintain_order="left")
        .with_columns(day=pl.col("started_at").dt.date(), project=project_label())
        .filter(pl.col("day").is_between(first, last))
    )
    has_cost = rows["total_cost"].is_not_null()
    return TaskCosts(rows.filter(has_cost), rows.filter(~has_cost), sorted({*days} - {*current}))
