"""Spending and the cost of tasks, for any of the report's periods and scopes."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import polars as pl

from netlift.queries.period import Period, Scope
from netlift.queries.spending import Spending, stored_spending
from netlift.queries.standings import Row
from netlift.queries.task_costs import TaskCosts, task_costs


@dataclass(frozen=True)
class PeriodCosts:
    spending: Spending
    tasks: TaskCosts
    # False for a choice of tasks: a call has no type, so only what the tasks cost is known.
    has_calls: bool = True

    @classmethod
    def read(cls, period: Period) -> Self:
        home, limits = period.home, period.limits
        return cls(stored_spending(home, *limits), task_costs(home, *limits))

    def within(self, period: Period, scope: Scope) -> Self:
        """The part for a period that starts no earlier than this one."""
        in_period = pl.col("day") >= (period.limits[0] or date.min)
        return type(self)(
            self.spending.where(in_period, Scope(among=scope.among).condition),
            self.tasks.where(in_period, scope.condition),
            scope.has_all_tasks,
        )

    @property
    def price_source(self) -> str:
        """Whose prices the costs are at."""
        listed = self.spending.rows.drop_nulls("cost")["is_listed"]
        return "list" if listed.all() else "list and your" if listed.any() else "your"

    @cached_property
    def of_calls(self) -> Row:
        return self.spending.total().row(0, named=True)

    @cached_property
    def of_tasks(self) -> Row:
        return self.tasks.total().row(0, named=True) | {"median": self.tasks.median()}

    @cached_property
    def by_model(self) -> list[Row]:
        """The dearest first. Where calls are not known, `cost` is that of the model's tasks."""
        tasks = self.tasks.by("model")
        if self.has_calls:
            calls = self.spending.by("model")
            rows = calls.join(tasks, "model", "left", nulls_equal=True, maintain_order="left")
        else:
            rows = tasks.with_columns(cost="task_cost", unpriced_calls=0)
            rows = rows.sort("cost", descending=True, maintain_order=True)
        return rows.to_dicts()
