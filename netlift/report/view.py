"""One setting of the page's filters."""

from statistics import fmean

from netlift.queries.cost_frontier import cost_frontier
from netlift.queries.gaps import generations, pairwise_gaps
from netlift.queries.period import Results, Scope
from netlift.queries.standings import Standings
from netlift.report.wording import answer
from netlift.settings.config import Config
from netlift.settings.metrics import profile_weights

_HEAD_TO_HEAD_MODELS = 8


class View(Standings):
    def __init__(
        self, scope: Scope, profile: str, overall: Results, every_metric: Results, config: Config
    ) -> None:
        rows = overall.rows.filter(metric="overall").to_dicts()
        super().__init__(rows)
        self.scope, self.is_sampled = scope, overall.is_sampled
        self.weights = profile_weights(config.metrics, profile)
        self.groups.sort(key=lambda group: -sum(row["n"] for row in group.rows))
        for group in self.groups:
            mean = fmean(row["observed"] for row in group.rows)
            for row in group.rows:
                row["raw_gain"] = row["observed"] - mean
        self.headline, self.support = answer(self)
        leading = self.groups[0].rows if self.groups else []
        self.rivals = leading[:_HEAD_TO_HEAD_MODELS]
        self.gaps = pairwise_gaps(leading, _HEAD_TO_HEAD_MODELS)
        self.generations = list(generations(rows, config.models))
        self.costs = cost_frontier(leading, every_metric.rows)
