"""How many sessions an experiment would need, judged by the stored ones."""

from collections.abc import Sequence
from typing import Any

import msgspec
import polars as pl

from netlift.causal.power import plan_experiments, session_spread, sessions_needed
from netlift.causal.ranking import OVERALL
from netlift.queries.segments import StoredSegments
from netlift.queries.standings import figures_of

# The gap that a suggested experiment could find: 10 points, or a fifth of what is spent.
_RATE_GAP, _SPENDING_GAP = 0.1, 0.2


class Experiment(msgspec.Struct):
    """A suggested experiment: alternate the models for this many sessions in all."""

    models: Sequence[str]
    sessions: int
    # None if too little is observed for a plan. `sessions` is then the least that a rank needs.
    gap: float | None = None


def suggest_experiment(
    stored: StoredSegments, models: Sequence[str] = (), metric: str = OVERALL
) -> Experiment:
    config = stored.home.config
    least, is_rate = config.estimation.min_sessions, figures_of(metric, config).unit == "rate"
    spread = session_spread(stored.frame, config, metric)
    if spread is None or (not is_rate and spread.mean <= 0):
        return Experiment(models, 2 * least)
    gap = _RATE_GAP if is_rate else _SPENDING_GAP
    gain = gap if is_rate else gap * spread.mean
    return Experiment(models, sessions_needed(spread, gain, at_least=least), gap)


def experiment_plans(
    stored: StoredSegments, metric: str, gains: Sequence[float], **design: Any
) -> pl.DataFrame:
    """One row a gain. `design` is as for `plan_experiments`."""
    return plan_experiments(stored.frame, stored.home.config, metric, gains, **design)
