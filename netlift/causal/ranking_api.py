"""`netlift.rank_segments`: the leaderboard of any frame of segments."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from netlift.causal import ranking
from netlift.causal.frame_input import checked_segments, numbers, utc_times
from netlift.causal.readings import metric_columns
from netlift.causal.segment_units import columns_read
from netlift.core.contract import Column
from netlift.core.errors import InputError
from netlift.core.metrics import Metric
from netlift.metrics.segments_table import segments_table
from netlift.settings.config import Config
from netlift.settings.metrics import MetricSettings, metrics_for, profile_weights


def rank_segments(
    frame: pl.DataFrame,
    metric: str = ranking.OVERALL,
    *,
    higher_is_better: bool = True,
    by: str = "model",
    task_type: str = ranking.ALL_TYPES,
    task_kind: str | None = None,
    method: str = "auto",
    uncertainty: str = "analytic",
) -> pl.DataFrame:
    """Ranks the models as `netlift leaderboard` does, with the default settings.

    Args:
        frame: Rows like those of `segments`. It needs `session_id`, `model`, `started_at` and the
            metric. Any other column of that table, such as `user_id`, is used if present.
        metric: A metric, `overall`, or any numeric column. Null and NaN are unobserved.
        higher_is_better: The direction of a column that is no metric of netlift's.
        by: What is ranked: `model`, `harness`, `project` or a key of `attributes`.
        task_type: One task type, `all` or `balanced`.
        task_kind: One task kind, such as `fix`.
        method: auto, aipw, ipw, stratified, matching or raw.
        uncertainty: analytic, bootstrap or permutation.

    Returns:
        One row a model, best first within each group, then the unranked ones.
    """
    frame = checked_segments(frame)
    parts = _metrics(frame, metric, higher_is_better)
    segments = ranking.of_task_kind(_as_segments(frame, parts), task_kind)
    types = [
        ranking.ALL_TYPES,
        ranking.BALANCED_TYPES,
        *segments["task_type"].drop_nulls().unique().sort(),
    ]
    if task_type not in types:
        raise InputError(f"No row has the task type {task_type!r}. Choose from {', '.join(types)}.")
    rows = ranking.rank_segments(
        segments,
        Config(),
        metrics=[metric],
        task_type=task_type,
        method=method,
        by=by,
        uncertainty=uncertainty,
        defined=parts,
    )
    return rows.drop("notes")


def _metrics(frame: pl.DataFrame, name: str, higher_is_better: bool) -> list[Metric]:
    """The metric, or the parts of `overall`."""
    settings = MetricSettings()
    known = {metric.name: metric for metric in metrics_for(settings)}
    if name == ranking.OVERALL:
        parts = list(profile_weights(settings))
        if not set(parts) & set(frame.columns):
            raise InputError(
                f"The frame has none of {', '.join(parts)}. Name a numeric column as metric."
            )
        return [known[part] for part in parts]
    if not isinstance(name, str):
        raise InputError(f"metric must be the name of one column, not {name!r}.")
    metric = known.get(name)
    if metric and metric.is_ratio_of_totals and set(metric_columns(metric)) <= set(frame.columns):
        return [metric]
    if name not in frame.columns:
        raise InputError(f"There is no column {name!r}. The frame has {frame.columns}.")
    if metric:
        # Without its totals, spending is a mean of the rows.
        return [replace(metric, is_ratio_of_totals=False)]
    unit = "rate" if numbers(frame, name).is_between(0, 1).all() else "number"
    return [Metric(name, "", higher_is_better, unit)]


def _as_segments(frame: pl.DataFrame, metrics: Sequence[Metric]) -> pl.DataFrame:
    """The columns that a ranking reads, in their types, with the absent ones filled in."""
    contract = segments_table(MetricSettings()).columns
    number = Column(pl.Float64, "")
    names = [name for name in columns_read(metrics) if name != "day"]
    segments = pl.DataFrame(_column(frame, name, contract.get(name, number)) for name in names)
    for metric in metrics:
        if metric.unit == "rate" and not segments[metric.name].is_between(0, 1).all():
            raise InputError(f"{metric.name!r} is a rate, so its values must lie between 0 and 1.")
    if not segments["propensity"].is_between(0, 1, closed="right").all():
        raise InputError("A propensity is above 0 and at most 1. Correct the others, or null them.")
    if (segments["unjudged_tasks"] > segments["tasks"].fill_null(0)).any():
        raise InputError("'unjudged_tasks' must be at most 'tasks', which counts them too.")
    if "approval_rate_denominator" not in frame.columns:
        # Nothing says that the verdicts were logged, so they are taken as typed.
        segments = segments.drop("approval_rate_denominator")
    if segments["segment_id"].has_nulls() or segments["segment_id"].is_duplicated().any():
        # Ids that follow from the values, so that the order of the rows does not matter.
        given = [
            name for name in segments.columns if name in frame.columns and name != "segment_id"
        ]
        segments = segments.drop("segment_id").sort(given).with_row_index("segment_id")
    is_first = pl.col("started_at") == pl.col("started_at").min().over("session_id")
    return segments.with_columns(
        pl.col("is_first_segment").fill_null(is_first), day=pl.col("started_at").dt.date()
    )


def _column(frame: pl.DataFrame, name: str, column: Column) -> pl.Series:
    if name not in frame.columns or frame[name].null_count() == len(frame):
        return pl.Series(name, dtype=column.dtype).clear(len(frame))
    given = frame[name]
    if name == "attributes" and given.dtype == pl.Struct:
        return given.struct.json_encode()
    if given.dtype.is_nested() or given.dtype in (pl.Object, pl.Binary):
        raise InputError(f"Column {name!r} is {given.dtype}; use numbers or text.")
    if column.dtype == pl.String:
        return (given.fill_nan(None) if given.dtype.is_float() else given).cast(pl.String)
    if column.dtype == pl.Datetime:
        return utc_times(frame, name)
    return numbers(frame, name) != 0 if column.dtype == pl.Boolean else numbers(frame, name)
