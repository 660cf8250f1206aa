"""The alerts stage: what has got worse, as of a day."""

from datetime import date
from functools import lru_cache

import msgspec
import polars as pl

from netlift.alerts.table import ALERTS
from netlift.alerts.tallies import needed_columns, tally
from netlift.settings.alerts import AlertSettings
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for
from netlift.stages.stage import DayContext, Stage
from netlift.warehouse.partitions import partition_key, published_days, read_parquet
from netlift.warehouse.staged_write import StagedWrite
from netlift.warehouse.store import Store

_TESTS = (
    "alert",
    "contrasts",
    "episodes",
    "panel",
    "clustered_test",
    "table",
    "tallies",
    "watch",
)


# Neighbouring days share nearly all of their history. This holds one of the default length.
@lru_cache(maxsize=AlertSettings().history_days + 1)
def _tallies(store: Store, day: date, _version: str, settings: AlertSettings) -> pl.DataFrame:
    key = partition_key("segments", day)
    return tally(read_parquet(store, key, needed_columns(settings)), settings)


def _build(context: DayContext, output: StagedWrite) -> None:
    from netlift.alerts.watch import Watch

    window, store = context.window, context.home.store
    assert window is not None
    versions = published_days(store, "segments")
    tallies = pl.concat(
        _tallies(store, day, versions.get(day, ""), context.config.alerts)
        for day in sorted(window.days)
    )
    rows = Watch(tallies, context.config, window.start, context.day).rows_on(context.day)
    notes = {"days_missing": list(window.missing), "is_provisional": window.is_provisional}
    output.rows_in = len(rows)
    output.write(pl.DataFrame([row | notes for row in rows], schema=ALERTS.schema))


def _settings(config: Config) -> object:
    """Where alerts are sent has no bearing on the table."""
    finding = msgspec.structs.replace(config.alerts, send_to=(), recent_days=0)
    return finding, {each.name: each.higher_is_better for each in metrics_for(config.metrics)}


STAGE = Stage(
    name=ALERTS.name,
    table=lambda _config: ALERTS,
    build=_build,
    upstream=("segments",),
    window_over="segments",
    window_days=lambda config: config.alerts.history_days,
    code=("stages/alerts.py", *(f"alerts/{name}.py" for name in _TESTS)),
    sql=(),
    settings=_settings,
)
