"""The metrics of a switch's segments, with tasks that end in silence counted as accepted."""

from collections.abc import Iterable, Mapping

import polars as pl

from netlift.causal.notes import Note
from netlift.causal.switch_estimates import Change, Panel
from netlift.causal.switch_notes import SwitchNote
from netlift.causal.switches import MIN_DAYS, MIN_SESSIONS, has_enough
from netlift.core.metrics import Metric

OVERALL_METRIC = Metric("overall", "The weighted mean of a profile's metrics.")
_ON_TASKS = ("first_pass", "task_success")
_MIN_SUCCESSES = 10
_SILENT, _TASKS = pl.col("unjudged_tasks"), pl.col("tasks")


def switch_columns(metrics: Iterable[Metric]) -> list[str]:
    """The columns of segments that these metrics are read from."""
    ends = ("", "_numerator", "_denominator")
    return ["tasks", "unjudged_tasks", *(metric.name + end for metric in metrics for end in ends)]


class SwitchMetrics:
    """Estimates each metric once. `weights` are those of `overall`."""

    def __init__(
        self,
        segments: pl.DataFrame,
        weights: Mapping[Metric, float],
        *,
        counts_silence: bool = True,
    ) -> None:
        self._segments, self._weights = segments, weights
        self._panel = Panel(segments)
        has_counts = {"tasks", "unjudged_tasks"} <= set(segments.columns)
        self._counts_silence = counts_silence and has_counts
        self._matched: dict[Metric, pl.DataFrame] = {}
        self._changes: dict[Metric, Change | None] = {}

    def segments_with(self, metric: Metric) -> pl.DataFrame:
        """The segments that enter the metric's estimate."""
        if metric == OVERALL_METRIC:
            parts = self._parts() or self._weights
            return pl.concat(map(self.segments_with, parts)).unique("row")
        if metric not in self._matched:
            self._matched[metric] = self._panel.matched(*self._totals(metric))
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
        parts = self._parts() if metric == OVERALL_METRIC else [metric]
        if not self._counts_silence or not any(part.name in _ON_TASKS for part in parts):
            return None
        matched = self._panel.matched(_SILENT, pl.when(_TASKS > 0).then(_TASKS))
        has_any = has_enough(matched) and matched["numerator"].sum() > 0
        return Change.of(self._panel, matched) if has_any else None

    def without_silence(self, metric: Metric) -> Change | None:
        return SwitchMetrics(self._segments, self._weights, counts_silence=False).change(metric)

    def tasks_a_segment_ratio(self) -> float:
        means = self._segments.filter(_TASKS > 0).group_by("is_new").agg(_TASKS.mean())
        before, after = means.sort("is_new")["tasks"]
        return float(after / before)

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

    def _is_seen_on_both_sides(self, value: pl.Expr) -> bool:
        return self._segments.filter(value.is_not_null())["is_new"].n_unique() == 2

    def _totals(self, metric: Metric) -> tuple[pl.Expr, pl.Expr]:
        """A numerator and a denominator, which is 1 where the metric is a mean of segments."""
        value, names = (
            pl.col(metric.name),
            [f"{metric.name}_{n}" for n in ("numerator", "denominator")],
        )
        if not set(names) <= set(self._segments.columns):
            return value, pl.lit(1)
        top, bottom = map(pl.col, names)
        if not metric.is_ratio_of_totals and not self._is_seen_on_both_sides(value):
            # Where nobody ever reacts, silence is no acceptance.
            return value, pl.lit(1)
        if metric.name == "steerability":
            # A request that nobody followed up is one turn that needed no correction.
            return top.fill_null(1), bottom.fill_null(1)
        if metric.is_ratio_of_totals:
            return top, bottom.fill_null(0) + (_SILENT if self._counts_silence else 0)
        if metric.name in _ON_TASKS and self._counts_silence:
            tasks = bottom.fill_null(0) + _SILENT
            return pl.when(tasks > 0).then((top.fill_null(0) + _SILENT) / tasks), pl.lit(1)
        return value, pl.lit(1)
