"""Two models, or two periods of one model, over stored segments."""

from datetime import date
from typing import Any

import polars as pl

from netlift.causal.head_to_head import compare, compare_periods
from netlift.causal.notes import note_columns
from netlift.causal.segment_units import arms_of
from netlift.core.errors import InputError
from netlift.queries.segments import StoredSegments, stored_name
from netlift.queries.switches import switch_comparison


def model_comparison(stored: StoredSegments, a: str, b: str, **scope: Any) -> pl.DataFrame:
    """One row a metric, `overall` first. `scope` is as for `rank_segments`.

    Models that cannot be ranked are compared before and after, if people switched between them.
    """
    config, arms = stored.home.config, arms_of(stored.frame, scope["by"])
    a, b = (stored_name(name, arms, config) for name in (a, b))
    if a == b:
        raise InputError(f"Both name {a}. For two of its periods, give it once with --split.")
    rows = compare(stored.frame, config, a, b, labelled=stored.labelled, **scope)
    if rows["difference"][0] is not None or scope["method"] == "raw":
        return rows
    switch = switch_comparison(stored.frame, config, a, b, **scope)
    if switch is None:
        return rows
    if switch["difference"][0] is not None:
        return switch
    # After a recent switch, the way to an answer is to wait.
    overall, *others = rows.to_dicts()
    overall |= note_columns([switch["notes"][0][0], *overall["notes"]])
    return pl.DataFrame([overall, *others], rows.schema)


def period_comparison(
    stored: StoredSegments, typed: str, split: date, **scope: Any
) -> tuple[str, pl.DataFrame]:
    """The model's stored name, and its rows with the later period as `a`."""
    config, arms = stored.home.config, arms_of(stored.frame, scope["by"])
    name = stored_name(typed, arms, config)
    segments = stored.frame.filter(arms == name)
    return name, compare_periods(segments, config, split, labelled=stored.labelled, **scope)
