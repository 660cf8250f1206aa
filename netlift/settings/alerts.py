"""The [alerts] section of netlift.toml."""

from typing import Annotated

import msgspec

from netlift.core.metrics import BUILT_IN_METRICS, BUILT_IN_PROFILES
from netlift.settings.metrics import MetricSettings
from netlift.settings.section import Count, Section, Share

STEERABILITY = "steerability"
MIN_BASELINE_DAYS = 3
MIX_FACTS = ("task_type", "task_kind", "request_size", "project", "harness")
ATTRIBUTE_PREFIX = "attributes."


class AlertSettings(Section, frozen=True):
    metrics: tuple[str, ...] = tuple(BUILT_IN_PROFILES["default"])
    mix: tuple[str, ...] = ("task_type", "request_size")
    window_days: Annotated[int, msgspec.Meta(ge=14, le=90)] = 28
    min_drop: Share = 0.02
    min_sessions: Annotated[int, msgspec.Meta(ge=20)] = 30
    min_steerability: Share = 0.7
    false_alarms_per_month: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.05
    # Each is a URL, or $NAME for the environment variable that holds one.
    send_to: tuple[str, ...] = ()
    recent_days: Count = 3

    def __post_init__(self) -> None:
        if not self.tallied_metrics:
            raise ValueError("metrics: name at least one, or set min_steerability above 0")
        for fact in self.mix:
            if fact not in MIX_FACTS and not fact.startswith(ATTRIBUTE_PREFIX):
                known = ", ".join(MIX_FACTS)
                raise ValueError(f"mix: {fact!r} is not one of {known} or {ATTRIBUTE_PREFIX}NAME")
        for number, target in enumerate(self.send_to, 1):
            if not target.startswith(("$", "https://", "http://")):
                raise ValueError(f"send_to: entry {number} is neither a URL nor $VARIABLE")

    @property
    def tallied_metrics(self) -> tuple[str, ...]:
        floor = (STEERABILITY,) if self.min_steerability else ()
        return tuple(dict.fromkeys((*self.metrics, *floor)))

    @property
    def history_days(self) -> int:
        """The days to read: an alert's own window, the one before it, and that one's baseline."""
        return 3 * self.window_days

    def check_metrics(self, settings: MetricSettings) -> None:
        rates = [metric.name for metric in BUILT_IN_METRICS if not metric.is_ratio_of_totals]
        rates += settings.all_signals
        for name in self.metrics:
            if name not in rates:
                raise ValueError(
                    f"alerts.metrics: {name!r} cannot be watched; choose from {', '.join(rates)}"
                )
