"""Every metric that a configuration has, and the weights that make `overall`."""

from netlift.errors import InputError
from netlift.metrics.builtin import BUILT_IN_METRICS, EXCELLENT_STEERABILITY, Metric
from netlift.metrics.settings import MetricSettings

__all__ = ["EXCELLENT_STEERABILITY", "Metric", "metrics_for", "profile_weights"]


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
