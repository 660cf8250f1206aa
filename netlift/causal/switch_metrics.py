"""The metrics of a switch's segments, with silence and habits read as in a ranking."""

from collections.abc import Mapping
from functools import cached_property

import polars as pl

from netlift.causal.notes import Note
from netlift.causal.readings import Readings, metric_columns
from netlift.causal.switch_estimates import Change, Panel
from netlift.causal.switch_notes import SwitchNote
from netlift.causal.switches import MIN_DAYS, MIN_SESSIONS, has_enough
from netlift.causal.units import Check, Floats, Outcome
from netlift.core.metrics import Metric

OVERALL_METRIC = Metric("overall", "The weighted mean of a profile's metrics.")
_MIN_SUCCESSES = 10
_TASKS = pl.col("tasks")


class SwitchMetrics:
    """Estimates each metric once. `weights` are those of `overall`.

    With a `check`, the metrics that have that other reading are read so.
    """

    def __init__(
        self,
        segments: pl.DataFrame,
        weights: Mapping[Metric, float],
        moved_on_credit: float,
        check: Check | None = None,
    ) -> None:
        self._segments, self._weights, self._check = segments, weights, check
        self._panel = Panel(segments)
        self._readings = Readings.of(segments, moved_on_credit)
        self._matched: dict[Metric, pl.DataFrame] = {}
        self._changes: dict[Metric, Change | None] = {}

    def segments_with(self, metric: Metric) -> pl.DataFrame:
        """The segments that enter the metric's estimate."""
        if metric == OVERALL_METRIC:
            parts = self._parts() or self._weights
            return pl.concat(map(self.segments_with, parts)).unique("row")
        if metric not in self._matched:
            outcome = self._outcome(metric)
            below = pl.lit(1) if outcome.denominators is None else _column(outcome.denominators)
            self._matched[metric] = self._panel.matched(_column(outcome.values), below)
        return self._matched[metric]

    def change(self, metric: Metric) -> Change | None:
        """None if there is too little data, for the reason that `refusal` gives."""
        if metric not in self._changes:
            self._changes[metric] = (
                self._overall() if metric == OVERALL_METRIC else self._single(metric)
            )
        return self._changes[metric]

    def refusal(self, metric: Metric) -> Note:
        if metric.is_ratio_of_totals and has_enough(self.segments_with(metric)):
            return SwitchNote.FEW_SUCCESSES.note(_MIN_SUCCESSES)
        return SwitchNote.FEW_MATCHED.note(MIN_SESSIONS, MIN_DAYS)

    def dropped_parts(self, metric: Metric) -> list[str]:
        parts = self._weights if metric == OVERALL_METRIC else {}
        return [part.name for part in parts if self.change(part) is None]

    def silence(self, metric: Metric) -> Change | None:
        """The share of tasks that end in silence, if there are any and the metric counts them."""
        if not any(o.judged and o.denominators is None for o in self._outcomes(metric)):
            return None
        return self._silence

    @cached_property
    def _silence(self) -> Change | None:
        matched = self._panel.matched(pl.col("unjudged_tasks"), pl.when(_TASKS > 0).then(_TASKS))
        has_any = has_enough(matched) and matched["numerator"].sum() > 0
        return Change.of(self._panel, matched) if has_any else None

    def checks(self, metric: Metric) -> set[Check]:
        """The other readings that the metric has."""
        return {check for outcome in self._outcomes(metric) for check in outcome.checks}

    def change_under(self, check: Check, metric: Metric) -> Change | None:
        credit = self._readings.moved_on_credit
        return SwitchMetrics(self._segments, self._weights, credit, check).change(metric)

    @cached_property
    def tasks_a_segment_ratio(self) -> float:
        """After over before; 1 where tasks are not counted."""
        means = self._segments.filter(_TASKS > 0).group_by("is_new").agg(_TASKS.mean())
        tasks = means.sort("is_new")["tasks"]
        return float(tasks[1] / tasks[0]) if len(tasks) == 2 else 1.0

    def _parts(self) -> dict[Metric, Change]:
        return {part: change for part in self._weights if (change := self.change(part))}

    def _single(self, metric: Metric) -> Change | None:
        matched = self.segments_with(metric)
        successes = matched.group_by("is_new").agg(pl.sum("denominator"))["denominator"]
        if not has_enough(matched) or (successes < _MIN_SUCCESSES).any():
            return None
        return Change.of(self._panel, matched)

    def _overall(self) -> Change | None:
        parts = self._parts()
        if not parts:
            return None
        turned = [
            each if part.higher_is_better else each.complement() for part, each in parts.items()
        ]
        return Change.blend(turned, [self._weights[part] for part in parts])

    def _outcomes(self, metric: Metric) -> list[Outcome]:
        return list(map(self._outcome, self._parts() if metric == OVERALL_METRIC else [metric]))

    def _outcome(self, metric: Metric) -> Outcome:
        absent = (name for name in metric_columns(metric) if name not in self._segments.columns)
        segments = self._segments.with_columns(pl.lit(None, pl.Float64).alias(n) for n in absent)
        outcome = self._readings.outcome(metric, segments)
        judged = outcome.judged
        if judged and segments["is_new"].filter(judged.is_observed).n_unique() < 2:
            # Where nobody ever reacts, silence is no acceptance.
            return judged
        return (self._check and outcome.checks.get(self._check)) or outcome


def _column(values: Floats) -> pl.Expr:
    return pl.lit(pl.Series(values, nan_to_null=True))
