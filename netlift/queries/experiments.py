"""The experiment to suggest, and how many sessions one would need, judged by the stored ones."""

import shlex
from collections.abc import Sequence
from itertools import count
from typing import Any

import msgspec
import polars as pl

from netlift.causal.power import plan_experiments
from netlift.causal.ranking import OVERALL
from netlift.causal.trial_plan import Planner
from netlift.core.formatting import rough_count
from netlift.core.model_names import canonical_model
from netlift.queries.segments import StoredSegments
from netlift.queries.standings import figures_of
from netlift.queries.trial_wording import TO_SHORTEN, duration_text, gap_text
from netlift.settings.config import Config
from netlift.settings.experiments import DEFAULT_METRIC, STARTING_GAIN

_SPENDING_GAIN = 0.2
# A session counts half as much towards the likeliest models after so many days.
_HALF_LIFE_DAYS = 7


class Experiment(msgspec.Struct):
    """The way to a randomized answer: a sentence, and the command that it leads up to."""

    advice: str
    command: str


def likeliest_models(segments: pl.DataFrame) -> list[str]:
    """The two models that people have used most of late."""
    age = (pl.col("day").max() - pl.col("day")).dt.total_days()
    uses = segments.with_columns(use=0.5 ** (age / _HALF_LIFE_DAYS)).drop_nulls("model")
    totals = uses.group_by("model").agg(pl.col("use").sum().round(9))
    return totals.sort("use", "model", descending=[True, False])["model"].head(2).to_list()


def starting_planner(
    segments: pl.DataFrame, config: Config, metric: str, arms: int = 2, one_in: int = 1
) -> Planner:
    """For equal arms and the metric's usual gap."""
    gain = STARTING_GAIN if figures_of(metric, config).unit == "rate" else _SPENDING_GAIN
    return Planner(segments, config, metric, [1 / arms] * arms, gain, one_in)


def suggest_experiment(
    stored: StoredSegments, models: Sequence[str] = (), metric: str = OVERALL, one_in: int = 1
) -> Experiment:
    """For the likeliest models by default. `stored` may hold only `one_in` so many sessions."""
    config, models = stored.home.config, models or likeliest_models(stored.frame)
    if name := _experiment_on(config, models):
        return Experiment("An experiment is set up for this. See:", f"netlift experiment {name}")
    metric = DEFAULT_METRIC if metric == OVERALL else metric
    # A leaderboard reads only the columns of the metrics that it ranks.
    metric = metric if metric in stored.frame.columns else OVERALL
    planner = starting_planner(stored.frame, config, metric, one_in=one_in).within_reach("session")
    gain, plan = planner.min_gain, planner.plan("session")
    names = (f"trial-{number}" if number > 1 else "trial" for number in count(1))
    words = ["netlift", "experiment", next(n for n in names if n not in config.experiments)]
    words += ["--create", "--models", *[*models, "OTHER_MODEL"][:2]]
    words += ["--metric", metric] if metric != DEFAULT_METRIC else []
    words += ["--min-gain", str(gain)] if gain != STARTING_GAIN else []
    time = f", or {duration_text(plan.days)} at your pace" if plan.days else ""
    size = (
        f"a gap of {gap_text(gain, metric, config)} in {metric} takes about "
        f"{rough_count(plan.units)} sessions{time}"
    )
    outlook = f"Finding {size}. To set that up:"
    if plan.is_slow:
        outlook = (
            f"You have too few sessions for that to end soon: even {size}. {TO_SHORTEN} To begin "
            "all the same:"
        )
    return Experiment(
        f"For a real answer, let chance pick {' or '.join([*models, 'another model'][:2])} for "
        f"each session. {outlook}",
        shlex.join(words),
    )


def _experiment_on(config: Config, models: Sequence[str]) -> str | None:
    for name, experiment in config.experiments.items():
        drawn = {canonical_model(arm.model, config.models) for arm in experiment.arms.values()}
        if drawn.issuperset(models):
            return name
    return None


def experiment_plans(
    stored: StoredSegments, metric: str, gains: Sequence[float], **design: Any
) -> pl.DataFrame:
    """One row a gain. `design` is as for `plan_experiments`."""
    return plan_experiments(stored.frame, stored.home.config, metric, gains, **design)
