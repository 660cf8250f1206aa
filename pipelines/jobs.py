"""Jobs: selections of the same assets."""

import dagster as dg

from assets.alerts import no_open_alert
from assets.shared.specs import asset_key
from netlift.stages.registry import STAGES

DAY_STAGES = [name for name, stage in STAGES.items() if not stage.window_over]
WINDOW_STAGES = [name for name, stage in STAGES.items() if stage.window_over]

_ALL = dg.AssetSelection.all()
_INTAKE = dg.AssetSelection.groups("intake")
_ALERT_CHECK = dg.AssetSelection.checks(no_open_alert)
_DAYS = dg.AssetSelection.assets(*map(asset_key, DAY_STAGES))
_WINDOWS = dg.AssetSelection.assets(*map(asset_key, WINDOW_STAGES)) - _ALERT_CHECK

DAILY = dg.define_asset_job("daily", _ALL, description="Read new logs, then build days.")
INTAKE = dg.define_asset_job(
    "intake", _INTAKE, description="Read new and changed files, and index their sessions."
)
BUILD_DAYS = dg.define_asset_job(
    "build_days", _ALL - _INTAKE, description="Build days from what is stored. For backfills."
)
WRITE_REPORT = dg.define_asset_job(
    "write_report", _ALL - _INTAKE - _DAYS - _WINDOWS, description="Write the report."
)
# On a cluster, days are built in two phases, since a window reads the days of several workers.
WORKER_DAYS = dg.define_asset_job("worker_days", _DAYS, description="Build days up to segments.")
WORKER_WINDOWS = dg.define_asset_job("worker_windows", _WINDOWS, description="Build windows.")

ON_ONE_MACHINE = [DAILY, INTAKE, BUILD_DAYS, WRITE_REPORT]
ON_A_CLUSTER = [*ON_ONE_MACHINE, WORKER_DAYS, WORKER_WINDOWS]
