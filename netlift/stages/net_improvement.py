"""The net_improvement stage: every model's gain over the window that ends on a day."""

from collections.abc import Sequence
from datetime import date

import polars as pl
import polars.selectors as cs
import pyarrow as pa

from netlift.causal.as_drawn import as_drawn
from netlift.causal.columns import RESULT_COLUMNS
from netlift.causal.ranking import rank_all_scopes
from netlift.causal.segment_units import columns_read
from netlift.core.contract import WINDOW_COLUMNS, Column, Table
from netlift.core.metrics import Metric
from netlift.settings.metrics import metrics_for
from netlift.stages.stage import DayContext, Prepared, Stage
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import StagedWrite

_SETTINGS = (
    "estimation",
    "metrics.all_signals",
    "metrics.all_profiles",
    "metrics.profile",
    "metrics.moved_on_credit",
)
_IDS = ("session_id", "segment_id")
# With so many segments, memory matters and the rounding is far below any standard error.
_SINGLE_PRECISION_FROM = 1_000_000
# Fewer fit in memory as they are stored.
_COMPACT_FROM = 20_000
_DAYS = ("segments.day",)
_OUTCOMES = ("model", "first_pass", "task_success", "steerability", "shell_reliability")

NET_IMPROVEMENT = Table(
    name="net_improvement",
    key=("day", "task_type", "metric", "model"),
    columns={
        "day": Column(pl.Date, "The window's last day.", derived_from=_DAYS),
        "task_type": Column(pl.String, "A task type, or `all`.").made_from("segments", "task_type"),
        "metric": Column(pl.String, "A metric column of segments, or `overall`."),
        "higher_is_better": Column(pl.Boolean, "The metric's direction."),
        "window_start": Column(pl.Date, "The window's first day.", derived_from=_DAYS),
        "window_end": Column(pl.Date, "The window's last day.", derived_from=_DAYS),
        **WINDOW_COLUMNS,
        "classifier_version": Column(
            pl.String, "The classifier behind every label in the window."
        ).made_from("segments", "classifier_version"),
        **{name: each.made_from("segments", *_OUTCOMES) for name, each in RESULT_COLUMNS.items()},
        "model": RESULT_COLUMNS["model"].made_from("segments", "model"),
    },
)


def _read(context: DayContext, day: date, columns: Sequence[str]) -> pl.DataFrame:
    return context.partition("segments", day).read(columns)


def _compact_segments(
    context: DayContext, days: Sequence[date], metrics: Sequence[Metric]
) -> pl.DataFrame:
    """The columns that the estimators read. A large window's are compact, with ranks for ids."""
    ids = pl.concat(_read(context, day, _IDS) for day in days)
    if ids.height < _COMPACT_FROM:
        columns = columns_read(metrics)
        return pl.concat((_read(context, day, columns) for day in days), rechunk=True)
    ids = ids.select(pl.all().rank("dense"))
    names = [name for name in columns_read(metrics) if name not in _IDS]
    # The other integers count events or characters, and so cannot overflow.
    counts = cs.integer() - cs.ends_with("tokens")
    casts = [cs.string().cast(pl.Categorical), counts.cast(pl.Int32)]
    if ids.height > _SINGLE_PRECISION_FROM:
        # Rounded propensities would not add up to 1, and so look like a broken router.
        casts.append((cs.float() - cs.ends_with("propensity")).cast(pl.Float32))
    each_day = (_read(context, day, names).with_columns(casts) for day in days)
    # A copy, since a cast column keeps its original's memory alive.
    segments = pl.concat(each_day, rechunk=True)
    pa.default_memory_pool().release_unused()
    # New columns of nulls take no memory. Most homes have no draws.
    nulls = [column.clear(len(column)) for column in segments if not column.count()]
    return segments.with_columns(nulls).hstack(ids)


def prepare(home: Home, contexts: Sequence[DayContext]) -> dict[date, Prepared]:
    """The labelled segments, measured once for all the windows."""
    # Imported here, since it reads the registry of stages.
    from netlift.stages.labelled_segments import labelled_segments

    days = {day for context in contexts if context.window for day in context.window.days}
    return dict.fromkeys((context.day for context in contexts), labelled_segments(home, days))


def _labelled(context: DayContext, days: Sequence[date], keys: pl.Series) -> pl.DataFrame | None:
    """The window's labelled segments, with the keys that stand for their ids."""
    if context.prepared is None:
        return None
    ids = pl.concat(_read(context, day, ["segment_id"]) for day in days)
    labelled = context.prepared.join(ids.with_columns(key=keys), on="segment_id")
    return labelled.with_columns(segment_id="key").drop("key")


def build(context: DayContext, output: StagedWrite) -> None:
    window = context.window
    assert window is not None
    metrics = metrics_for(context.config.metrics)
    segments = _compact_segments(context, window.days, metrics)
    labelled = _labelled(context, window.days, segments["segment_id"])
    results = rank_all_scopes(segments, context.config, labelled).with_columns(
        day=context.day,
        window_start=window.start,
        window_end=context.day,
        days_missing=pl.lit(list(window.missing), pl.List(pl.Date)),
        is_provisional=window.is_provisional,
        classifier_version=pl.lit(segments["classifier_version"].first(), pl.String),
    )
    # Every model of a scope has a row for every metric, ranked or not.
    served = segments.select("task_type", "model").drop_nulls("model").unique().cast(pl.String)
    drawn = as_drawn(segments).select(
        task_type=pl.lit("all"), model=pl.col("model").cast(pl.String)
    )
    scopes = pl.concat([served, drawn]).drop_nulls().unique()
    output.rows_in = scopes.height * (len(metrics) + 1)
    output.faults["classifier versions beyond one"] = segments["classifier_version"].n_unique() > 1
    low, high = pl.col("net_gain_low"), pl.col("net_gain_high")
    output.faults["ranks with no sound interval"] = results.filter(
        pl.col("rank").is_not_null()
        & ~((low < high) & pl.col("net_gain").is_between(low, high)).fill_null(False)
    ).height
    output.write(NET_IMPROVEMENT.conform(results))


STAGE = Stage(
    name="net_improvement",
    table=lambda _config: NET_IMPROVEMENT,
    build=build,
    upstream=("segments",),
    window_over="segments",
    settings=lambda _config: _SETTINGS,
    prepare=prepare,
    reads_labels=True,
)
