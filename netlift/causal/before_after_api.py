"""`netlift.before_after`: a switch between two models, in any frame of segments."""

from dataclasses import replace

import polars as pl

from netlift.causal.before_after import SCHEMA, switch_rows
from netlift.causal.frame_input import checked_segments, numbers
from netlift.causal.notes import note_columns
from netlift.causal.switch_metrics import OVERALL_METRIC
from netlift.causal.switch_notes import SwitchNote
from netlift.causal.switches import TASK_COUNTS, find_switch, switch_segments
from netlift.core.errors import InputError
from netlift.core.metrics import Metric
from netlift.settings.metrics import MetricSettings, metrics_for, profile_weights


def before_after(
    frame: pl.DataFrame,
    a: str,
    b: str,
    *,
    metric: str | None = None,
    higher_is_better: bool = True,
) -> pl.DataFrame:
    """What changed when people switched between two models. It is never a rank.

    Args:
        frame: Rows like those of `segments`. It needs `session_id`, `model`, `started_at` and the
            metric, and should have `user_id` and `task_type`.
        a: One of the models. Differences are a - b, whichever came first.
        b: The other.
        metric: One metric, `overall`, or any numeric column. By default, `overall` and every
            metric of netlift's that the frame has.
        higher_is_better: The direction of a column that is no metric of netlift's.

    Returns:
        One row a metric, as `netlift compare --format json` gives them. With no switch, or too
        little data, a row has no figures, and its `note` says why.
    """
    frame = checked_segments(frame)
    metrics, weights = _metrics(frame, metric, higher_is_better)
    names = {name for each in (*metrics, *weights) for name in _columns_of(each, frame)}
    names |= set(TASK_COUNTS) & set(frame.columns)
    frame = frame.with_columns(numbers(frame, name) for name in names)
    segments = switch_segments(frame, frame["model"])
    for name in (a, b):
        if not isinstance(name, str) or name not in segments["arm"]:
            known = ", ".join(segments["arm"].drop_nulls().unique().sort().head(30)) or "none"
            raise InputError(f"No row has the model {name!r}. The frame has: {known}.")
    if a == b:
        raise InputError(f"Both name {a}. Give the model before the switch and the one after it.")
    if switch := find_switch(segments, a, b):
        credit = MetricSettings().moved_on_credit
        return switch_rows(switch, a, metrics, weights, credit).drop("notes")
    refusal = note_columns([SwitchNote.NO_SWITCH.note(a, b)])
    refusal |= {"a": a, "b": b, "a_n": 0, "b_n": 0, "evidence": "descriptive", "people": []}
    rows = [
        {"metric": each.name, "higher_is_better": each.higher_is_better, **refusal}
        for each in ([OVERALL_METRIC, *metrics] if weights else metrics)
    ]
    return pl.DataFrame(rows, SCHEMA).drop("notes")


def _metrics(
    frame: pl.DataFrame, name: str | None, higher_is_better: bool
) -> tuple[list[Metric], dict[Metric, float]]:
    """The metrics to give, and the weights of `overall` if it is one of them."""
    settings = MetricSettings()
    known = [
        # Without its totals, spending is a mean of the rows.
        replace(metric, is_ratio_of_totals=False) if names == [metric.name] else metric
        for metric in metrics_for(settings)
        if (names := _columns_of(metric, frame))
    ]
    if name in (None, OVERALL_METRIC.name):
        shares = profile_weights(settings)
        weights = {metric: shares[metric.name] for metric in known if metric.name in shares}
        if not (weights if name else known):
            raise InputError(
                f"The frame has none of {', '.join(shares)}. Name a numeric column as metric."
            )
        return [] if name else known, weights
    if chosen := [metric for metric in known if metric.name == name]:
        return chosen, {}
    if name is None or name not in frame.columns:
        raise InputError(f"There is no column {name!r}. The frame has {frame.columns}.")
    is_rate = numbers(frame, name).is_between(0, 1).all()
    return [Metric(name, "", higher_is_better, unit="rate" if is_rate else "number")], {}


def _columns_of(metric: Metric, frame: pl.DataFrame) -> list[str]:
    """The metric's columns, checked; none if the frame lacks it."""
    totals = [f"{metric.name}_numerator", f"{metric.name}_denominator"]
    names = totals if set(totals) <= set(frame.columns) else []
    if metric.name in frame.columns:
        names.append(metric.name)
    elif not metric.is_ratio_of_totals:
        return []
    for name in names:
        values = numbers(frame, name)
        if name == metric.name and metric.unit == "rate" and not values.is_between(0, 1).all():
            raise InputError(f"{name!r} is a rate, so its values must lie between 0 and 1.")
    return names
