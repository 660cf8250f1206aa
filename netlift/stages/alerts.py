"""The alerts stage: the metrics that have got worse, as of a day."""

from functools import lru_cache

import polars as pl

from netlift.alerts.table import ALERTS
from netlift.alerts.tallies import needed_columns, tally
from netlift.settings.alerts import AlertSettings
from netlift.stages.stage import DayContext, Stage
from netlift.stages.stored_days import Partition
from netlift.warehouse.staged_write import StagedWrite

# Where alerts are sent, and for how many days, has no bearing on the table.
_SETTINGS = (
    *("alerts.metrics", "alerts.tallied_metrics", "alerts.mix", "alerts.window_days"),
    *("alerts.min_drop", "alerts.min_sessions", "alerts.min_steerability"),
    *("alerts.false_alarms_per_month", "metrics.all_signals"),
)


# Neighbouring days share nearly all of their history, so a whole default history is cached.
@lru_cache(maxsize=AlertSettings().history_days + 1)
def _tallies(segments: Partition, settings: AlertSettings) -> pl.DataFrame:
    return tally(segments.read(needed_columns(settings)), settings)


def build(context: DayContext, output: StagedWrite) -> None:
    from netlift.alerts.detector import Detector

    window = context.window
    assert window is not None
    tallies = pl.concat(
        _tallies(context.partition("segments", day), context.config.alerts)
        for day in sorted(window.days)
    )
    rows = Detector(tallies, context.config, window.start, context.day).rows_on(context.day)
    window_columns = {"days_missing": list(window.missing), "is_provisional": window.is_provisional}
    output.rows_in = len(rows)
    output.write(pl.DataFrame([row | window_columns for row in rows], schema=ALERTS.schema))


STAGE = Stage(
    name=ALERTS.name,
    table=lambda _config: ALERTS,
    build=build,
    upstream=("segments",),
    window_over="segments",
    window_days=lambda config: config.alerts.history_days,
    settings=lambda _config: _SETTINGS,
    reads_costs=False,
)
