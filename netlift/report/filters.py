"""The page's filters, and a view for every setting of them."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product

from netlift.queries.period import Period
from netlift.queries.period_costs import PeriodCosts
from netlift.queries.totals import DailyTotals, Totals
from netlift.report.view import View

# As the form names them. A view's key is the place of each one's choice, in this order.
FILTERS = ("period", "tasks", "open", "profile")


class Filters:
    def __init__(self, periods: list[Period]) -> None:
        self.periods, self.task_scopes = periods, periods[0].task_scopes
        self.open_models, self.profiles = periods[0].open_models, periods[0].profiles
        daily, all_costs = DailyTotals(periods[0]), PeriodCosts.read(periods[0])
        self.views: dict[tuple[int, ...], View] = {}
        sizes = len(periods), len(self.task_scopes), 2 if self.open_models else 1
        for key in product(*map(range, sizes)):
            period = periods[key[0]]
            scope = replace(self.task_scopes[key[1]], among=self.open_models if key[2] else None)
            totals, costs = Totals(daily, period, scope), all_costs.within(period, scope)
            for place, profile in enumerate(self.profiles):
                self.views[*key, place] = View(period, scope, profile, totals, costs)
        self.opening = self.views[0, 0, 0, 0]

    def variants(self, followed: Collection[str]) -> Iterator[tuple[str, View]]:
        """The views of a part that follows these filters; the others stay at their first choice."""
        for key, view in self.views.items():
            if all(name in followed for name, place in zip(FILTERS, key, strict=True) if place):
                yield "-".join(map(str, key)), view
