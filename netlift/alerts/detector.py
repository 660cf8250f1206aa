"""From daily tallies to alerts: the series that are tested, and each alert's cause."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

import polars as pl

from netlift.alerts import contrasts, table
from netlift.alerts.alert import Alert
from netlift.alerts.episodes import Episode, Scan, Series
from netlift.alerts.panel import Panel, Split, cells_by_metric
from netlift.core.metrics import Metric
from netlift.settings.alerts import STEERABILITY, AlertSettings
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for

_DAYS_SHOWN_AFTER_END = 7
# Days with sessions, none of them the model's, after which it counts as taken out of use.
_IDLE_DAYS = 3
_SIGN_Z = 2.0
_TRAFFIC = -1


class Detector:
    """Finds the alerts of every metric. The first window of days is only a baseline."""

    def __init__(self, tallies: pl.DataFrame, config: Config, first: date, last: date) -> None:
        metrics = {each.name: each for each in metrics_for(config.metrics)}
        models = sorted(tallies["model"].unique())
        self._first, self._settings = first, config.alerts
        self._metrics = []
        for name, cells in cells_by_metric(tallies, config.alerts.tallied_metrics, first, models):
            if cells.count.sum() < 2 * config.alerts.min_sessions:
                continue
            if not metrics[name].higher_is_better:
                cells = replace(cells, total=cells.count - cells.total)
            panel = Panel(cells, (last - first).days + 1, len(models), config.alerts.min_sessions)
            detector = _MetricDetector(panel, config.alerts, first, models, metrics[name])
            self._metrics.append(detector)

    def rows_on(self, day: date) -> list[dict[str, object]]:
        """The alerts as they stood on a day; no later day bears on them."""
        number = (day - self._first).days
        alerts = (alert for metric in self._metrics for alert in metric.alerts_on(number))
        return [alert.row(day, self._settings.min_steerability) for alert in alerts]


class _MetricDetector:
    """Finds one metric's alerts. In its panel higher is better, whatever the metric."""

    def __init__(
        self, panel: Panel, settings: AlertSettings, first: date, models: list[str], metric: Metric
    ) -> None:
        self._panel, self._settings, self._first, self._models = panel, settings, first, models
        self._metric, self._higher_is_better = metric.name, metric.higher_is_better
        self._traffic = panel.of_all_traffic(at_fixed_mix=False)
        self._like_tasks = panel.of_all_traffic(at_fixed_mix=True)
        scan = Scan(panel, settings)
        traffic_scan = Scan(self._traffic, settings, scan.models)
        self._episodes = [
            (kind, model, series, episode)
            for kind, model, series in self._series()
            for episode in (traffic_scan if model == _TRAFFIC else scan).episodes(series)
        ]

    def _series(self) -> Iterator[tuple[str, int | None, Series]]:
        """The series to follow, each with its kind and its model: None for all, or `_TRAFFIC`."""
        is_watched, floor = self._metric in self._settings.metrics, self._settings.min_steerability
        if is_watched:
            yield table.DROP, None, Series(contrasts.common_level, self._if_together)
            yield table.DROP, _TRAFFIC, Series(contrasts.common_level, self._if_mix_shifted)
        for model in range(len(self._models)):
            own, gain = partial(contrasts.own_level, model), partial(contrasts.gain, model)
            if is_watched:
                yield table.DROP, model, Series(own)
                yield table.NEGATIVE_GAIN, model, Series(gain, partial(self._if_turned, model))
            if self._metric == STEERABILITY and floor:
                yield table.LOW_STEERABILITY, model, Series(own, floor=floor)

    def _if_together(self, split: Split) -> float | None:
        changes = self._panel.changes(*split.spans)
        return 0.0 if contrasts.dropped_together(changes, contrasts.SIGNIFICANT) else None

    def _is_still_shared(self, episode: Episode, day: int) -> bool:
        return contrasts.dropped_together(self._panel.changes(*episode.seen_on(day).spans))

    def _if_mix_shifted(self, split: Split) -> float | None:
        raw, fixed = (
            each.changes(*split.spans).drop[0] for each in (self._traffic, self._like_tasks)
        )
        return 0.0 if raw - fixed >= max(raw / 2, self._settings.min_drop) else None

    def _if_turned(self, model: int, split: Split) -> float | None:
        contrast = contrasts.gain(model, self._panel.changes(*split.spans))
        gains, errors = contrasts.gains_around(self._panel, contrast, split)
        was_negative, is_negative = gains + _SIGN_Z * errors < 0
        return max(float(gains[0]), 0) if is_negative and not was_negative else None

    def alerts_on(self, day: int) -> list[Alert]:
        shown = [
            (self._alert(kind, model, series, episode, day), episode)
            for kind, model, series, episode in self._episodes
            if episode.opened_on <= day < episode.closes_on + _DAYS_SHOWN_AFTER_END
        ]
        return [self._unless_superseded(alert, episode, shown, day) for alert, episode in shown]

    def _alert(
        self, kind: str, model: int | None, series: Series, episode: Episode, day: int
    ) -> Alert:
        split = episode.seen_on(day)
        changes = (self._traffic if model == _TRAFFIC else self._panel).changes(*split.spans)
        contrast = series.contrast(changes)
        if kind == table.NEGATIVE_GAIN:
            gains = contrasts.gains_around(self._panel, contrast, split)[0]
            levels = list(gains if self._higher_is_better else -gains)
        else:
            levels = [contrast @ each for each in (changes.before, changes.after)]
            levels = [level if self._higher_is_better else 1 - level for level in levels]
        if model is None or model == _TRAFFIC:
            name, cause = None, table.ENVIRONMENT if model is None else table.TASK_MIX
        else:
            is_own = kind == table.NEGATIVE_GAIN or contrasts.is_own_drop(model, changes)
            name, cause = self._models[model], table.MODEL if is_own else table.ENVIRONMENT
        return Alert(
            state=self._state(episode, day, model if name else None),
            kind=kind,
            metric=self._metric,
            model=name,
            cause=cause,
            onset=self._first + timedelta(split.onset),
            opened_on=self._first + timedelta(episode.opened_on),
            before=round(float(levels[0]), 6),
            after=round(float(levels[1]), 6),
            p_value=float(f"{episode.p_value:.3g}"),
            has_rivals=bool((changes.weight > 0).sum() > 1),
        )

    def _state(self, episode: Episode, day: int, model: int | None) -> str:
        if day >= episode.closes_on and episode.has_recovered:
            return table.RECOVERED
        counts = self._panel.daily_counts[: day + 1]
        if model is not None and not counts[counts.any(-1), model][-_IDLE_DAYS:].any():
            return table.IDLE
        return table.OPEN if day < episode.closes_on else table.EXPIRED

    def _unless_superseded(
        self, alert: Alert, episode: Episode, shown: list[tuple[Alert, Episode]], day: int
    ) -> Alert:
        """Supersedes a model's alert while its drop is shared, else the alert on all models."""
        if alert.kind != table.DROP or alert.cause != table.ENVIRONMENT:
            return alert
        peers = [
            (other, its)
            for other, its in shown
            if (other.kind, other.state) == (alert.kind, alert.state)
        ]
        if alert.model is None:
            is_superseded = not self._is_still_shared(episode, day) and any(
                other.cause == table.MODEL for other, _ in peers
            )
        else:
            is_superseded = any(
                (other.model, other.cause) == (None, table.ENVIRONMENT)
                and self._is_still_shared(its, day)
                for other, its in peers
            )
        return replace(alert, state=table.SUPERSEDED) if is_superseded else alert
