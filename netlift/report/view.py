"""One setting of the page's filters. Each part is worked out when the page first shows it."""

import shlex
from dataclasses import replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any

from netlift.queries.cost_frontier import cost_frontier
from netlift.queries.experiments import Experiment
from netlift.queries.gaps import Gap, Generation, generations, pairwise_gaps
from netlift.queries.leaderboard import wants_experiment
from netlift.queries.period import Period, Scope
from netlift.queries.period_costs import PeriodCosts
from netlift.queries.standings import Row, Standings
from netlift.queries.switch_summary import SwitchSummary
from netlift.queries.switches import offered_switches
from netlift.queries.totals import Totals
from netlift.report.heat_map import HeatMap
from netlift.settings.metrics import metrics_for, profile_weights

# Each pair is an estimate of its own, so a choice of tasks gets only the first two.
_HEAD_TO_HEAD_MODELS = 6


class View(Standings):
    def __init__(
        self, period: Period, scope: Scope, profile: str, totals: Totals, costs: PeriodCosts
    ) -> None:
        overall = period.overall(scope, profile)
        self.rows = overall.rows.to_dicts()
        super().__init__(self.rows)
        self.period, self.scope, self.profile = period, scope, profile
        self.totals, self.costs = totals, costs
        self.config, self.is_sampled = period.config, overall.is_sampled
        self.weights = profile_weights(self.config.metrics, profile)
        self.has_own_profile = profile == self.config.metrics.profile
        for group in self.groups:
            mean = fmean(row["observed"] for row in group.rows)
            for row in group.rows:
                row["raw_gain"] = row["observed"] - mean
        self.ranked = [row["model"] for group in self.groups for row in group.rows]
        self.models = list(dict.fromkeys([*self.ranked, *totals.models]))
        self._leading = self.groups[0].rows if self.groups else []
        self.rivals = self._leading[: _HEAD_TO_HEAD_MODELS if scope.has_all_tasks else 2]
        self._compare = partial(period.compare, tasks=replace(scope, among=None))

    def command(self, *words: str) -> str:
        """The netlift command that prints the same figures."""
        first, last = self.period.limits
        options = {
            "--from": first,
            "--to": last,
            "--task-type": self.scope.task_type != Scope.task_type and self.scope.task_type,
            "--task-kind": self.scope.task_kind,
            "--profile": not self.has_own_profile and self.profile,
        }
        given = [str(part) for option in options.items() if option[1] for part in option]
        is_open = words[0] == "leaderboard" and self.scope.among is not None
        return shlex.join(["netlift", *words, *given, *["--open-weights"] * is_open])

    @cached_property
    def heat_map(self) -> HeatMap:
        return HeatMap(self.period.every_metric(self.scope), self.config)

    @cached_property
    def gaps(self) -> dict[tuple[str, str], Gap | None]:
        return pairwise_gaps(self.rivals, self._compare)

    @cached_property
    def generations(self) -> list[Generation]:
        return list(generations(self.rows, self.config.models, self._compare))

    @cached_property
    def frontier(self) -> list[Row]:
        return cost_frontier(self._leading, self.period.every_metric(self.scope).rows)

    @cached_property
    def trends(self) -> dict[str, list[dict[str, list[Any]]]]:
        return self.totals.trends(self.models)

    @cached_property
    def switches(self) -> list[SwitchSummary]:
        """Those of all tasks and models, at the configured profile; none in any other view."""
        if self.scope != Scope() or not self.has_own_profile:
            return []
        metrics = metrics_for(self.config.metrics)
        shown = [m for m in metrics if m.name in self.weights or m.is_ratio_of_totals]
        offered = offered_switches(self.period.segments, self.config, self.rows, shown)
        return [SwitchSummary(rows.to_dicts()) for rows in offered]

    @cached_property
    def next_step(self) -> Experiment | None:
        return None if self.groups or not wants_experiment(self.rows) else self.period.experiment
