"""The [metrics] section of netlift.toml."""

import math
from collections.abc import Mapping

from netlift.core.errors import InputError
from netlift.core.metrics import BUILT_IN_METRICS, BUILT_IN_PROFILES, Metric
from netlift.settings.section import Count, Positive, Section, Share
from netlift.settings.signals import SHIPPED_SIGNALS, Signal, check_signal_name


class MetricSettings(Section, frozen=True):
    moved_on_credit: Share = 0.5
    long_context_tokens: Count = 10_000
    max_sessions_per_day: Positive | None = None
    sampling_seed: int = 0
    profile: str = "default"
    profiles: dict[str, dict[str, float]] = {}  # noqa: RUF012 (msgspec copies it)
    signals: dict[str, Signal] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        for name in self.signals:
            check_signal_name(name)
        metrics = [*(metric.name for metric in BUILT_IN_METRICS), *self.all_signals]
        for name, weights in self.profiles.items():
            _check_weights(f"profiles.{name}", weights, metrics)
        if self.profile not in self.all_profiles:
            known = ", ".join(self.all_profiles)
            raise ValueError(f"profile: there is no profile {self.profile!r}; choose from {known}")

    @property
    def all_signals(self) -> dict[str, Signal]:
        return SHIPPED_SIGNALS | self.signals

    @property
    def all_profiles(self) -> dict[str, dict[str, float]]:
        return BUILT_IN_PROFILES | self.profiles


def metrics_for(settings: MetricSettings) -> tuple[Metric, ...]:
    """The built-in metrics, then the signals; not `overall`."""
    signals = (
        Metric(name, signal.description or "A signal from netlift.toml.", signal.higher_is_better)
        for name, signal in settings.all_signals.items()
    )
    return (*BUILT_IN_METRICS, *signals)


def profile_weights(settings: MetricSettings, name: str | None = None) -> dict[str, float]:
    """Positive weights that add up to 1. Where lower is better, the caller flips the gain."""
    weights = settings.all_profiles.get(settings.profile if name is None else name)
    if weights is None:
        raise InputError(
            f"There is no profile {name!r}. Choose from {', '.join(settings.all_profiles)}, "
            "or declare it under [metrics.profiles] in netlift.toml."
        )
    total = sum(weights.values())
    return {metric: weight / total for metric, weight in weights.items() if weight}


def _check_weights(key: str, weights: Mapping[str, float], metrics: list[str]) -> None:
    spending = {metric.name for metric in BUILT_IN_METRICS if metric.is_ratio_of_totals}
    for name, weight in weights.items():
        if name not in metrics:
            known = ", ".join(metric for metric in metrics if metric not in spending)
            raise ValueError(f"{key}.{name}: there is no such metric; choose from {known}")
        if name in spending:
            raise ValueError(
                f"{key}.{name}: spending is not a rate, so it cannot be averaged with rates; "
                "read it beside the ranking"
            )
        if not math.isfinite(weight) or weight < 0:
            raise ValueError(
                f"{key}.{name}: a weight is a number of 0 or more; "
                "a metric's direction is already allowed for"
            )
    if not any(weights.values()):
        raise ValueError(f"{key}: give at least one metric a weight above 0")
