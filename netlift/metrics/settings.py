"""The [metrics] section of netlift.toml."""

import math
from collections.abc import Mapping
from typing import Annotated

import msgspec

from netlift.metrics.builtin import BUILT_IN_METRICS, BUILT_IN_PROFILES
from netlift.metrics.signal_settings import SHIPPED_SIGNALS, Signal, check_signal_name
from netlift.section import Section


class MetricSettings(Section, frozen=True):
    moved_on_credit: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5
    long_context_tokens: Annotated[int, msgspec.Meta(ge=0)] = 10_000
    max_sessions_per_day: Annotated[int, msgspec.Meta(ge=1)] | None = None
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
