"""The sequential test: each day, every recent day is tried as the onset of a drop.

This is a window-limited generalized likelihood ratio scan. The days are replayed in order, each
seeing only its own past, so an episode keeps the onset and baseline with which it was found.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from netlift.alerts.clustered_test import clustered_p_value
from netlift.alerts.panel import Changes, Floats, Ints, Panel, Span, Split, ratio
from netlift.settings.alerts import AlertSettings

# A day's onsets overlap each other and yesterday's. At thresholds near 4 standard errors, they
# raise about as many false alarms as 4 separate tests would; benchmarks/alerts.py bears this out.
_TESTS_PER_MONTH = 30 * 4
# A model's gain shares most of its false alarms with the model's own level.
_SERIES_PER_MODEL = 1.5
_REBOUND_Z = 3.0
_SHARE_LEFT = 0.25
_CELLS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Series:
    contrast: Callable[[Changes], Floats]
    # A further condition on a significant drop: None for no alarm, else how much of it is harmless.
    slack: Callable[[Split], float | None] = lambda _split: 0.0
    # A level that the series must have fallen through, if the drop alone is not the point.
    floor: float | None = None


@dataclass(frozen=True)
class Episode:
    found: Split
    p_value: float
    # The first day on which it is no longer open, and the first day that it no longer covers.
    closes_on: int
    stop: int
    has_recovered: bool

    @property
    def opened_on(self) -> int:
        return self.found.stop - 1

    def seen_on(self, day: int) -> Split:
        return self.found._replace(stop=day + 1 if day < self.closes_on else self.stop)


class Scan:
    """Tests every onset on every day with a whole window behind it. Axes: day, onset, model."""

    def __init__(self, panel: Panel, settings: AlertSettings, models: Ints | None = None) -> None:
        """`models` counts those that share each day's false alarms, if not this panel's own."""
        self.panel, self._settings = panel, settings
        window = settings.window_days
        stops = np.arange(window, panel.days + 1)
        sessions = np.append(0, panel.daily_counts.sum(-1).cumsum())
        # Each side of an onset needs `min_sessions`.
        stops = stops[sessions[stops] - sessions[stops - window] >= 2 * settings.min_sessions]
        self._stops, back = stops, np.arange(1, window // 2 + 1)
        parts = 1 + len(stops) * len(back) * panel.models * panel.strata // _CELLS_AT_ONCE
        by_part = [
            vars(panel.changes((some - window, some - back), (some - back, some)))
            for some in np.array_split(stops[:, None], parts)
        ]
        self._changes = Changes(
            **{name: np.concatenate([each[name] for each in by_part]) for name in by_part[0]}
        )
        self.models: Ints = self._changes.weight.any(1).sum(-1) if models is None else models
        series = len(settings.tallied_metrics) * (1 + _SERIES_PER_MODEL * self.models)
        self._alpha = settings.false_alarms_per_month / (_TESTS_PER_MONTH * series)

    def episodes(self, series: Series) -> Iterator[Episode]:
        contrasts = series.contrast(self._changes)
        drop, error = self._changes.drop_of(contrasts)
        allowance = np.zeros_like(drop)
        if series.floor is not None:
            allowance = (contrasts * self._changes.before).sum(-1) - series.floor
        z_scores = ratio(drop - allowance, error)
        is_candidate = (z_scores > -ndtri(self._alpha)[:, None]) & (allowance >= 0)
        is_candidate &= drop >= self._settings.min_drop
        is_candidate &= self.panel.daily_counts[self._stops - 1].any(-1, keepdims=True)
        last: Episode | None = None
        # By day, and within a day the likeliest onset first.
        for row, back in sorted(np.argwhere(is_candidate), key=lambda at: (at[0], -z_scores[*at])):
            stop = int(self._stops[row])
            split = Split(stop - self._settings.window_days, stop - 1 - int(back), stop)
            if last and (
                stop <= last.closes_on or (last.has_recovered and split.onset < last.stop)
            ):
                continue
            if (slack := series.slack(split)) is None:
                continue
            at = (row, back)
            p_value = clustered_p_value(self.panel, contrasts[at], split, allowance[at], error[at])
            if p_value < self._alpha[row]:
                last = self._follow(series, split, p_value, slack + allowance[at])
                yield last

    def _follow(self, series: Series, found: Split, p_value: float, slack: float) -> Episode:
        """Follows a drop to its end: recovery, or expiry once the window holds no good day.

        It has recovered when the latest days beat the bad ones, and are nearly as before.
        """
        expiry = found.onset + self._settings.window_days
        baseline = found.spans[0]
        for day in range(found.stop, min(expiry, self.panel.days)):
            turns = np.arange(found.stop, day + 1)
            bad, latest = (found.onset, turns), (turns, day + 1)
            lost, _ = self._drop(series, baseline, bad)
            left, left_error = self._drop(series, baseline, latest)
            change, error = self._drop(series, bad, latest)
            is_near = (left < np.maximum(_SHARE_LEFT * lost, slack)) & (left_error > 0)
            rebound = ratio(-change, error) * is_near
            if rebound.max() > _REBOUND_Z:
                return Episode(found, p_value, day, int(turns[rebound.argmax()]), True)
        return Episode(found, p_value, expiry, expiry, False)

    def _drop(self, series: Series, earlier: Span, later: Span) -> tuple[Floats, Floats]:
        changes = self.panel.changes(earlier, later)
        return changes.drop_of(series.contrast(changes))
