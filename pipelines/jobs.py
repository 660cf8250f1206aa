"""Jobs: selections of the same assets."""

import dagster as dg

from assets.common import asset_key

_INTAKE = dg.AssetSelection.groups("intake")
_INDEX = dg.AssetSelection.assets(asset_key("session_index"))

INTAKE_JOB = dg.define_asset_job(
    "intake", _INTAKE, description="Read new and changed files, and index their sessions."
)
DAYS_JOB = dg.define_asset_job(
    "build_days",
    (dg.AssetSelection.all() - _INTAKE) | _INDEX,
    description="Build days from what is already stored. Use it for backfills.",
)
DAILY_JOB = dg.define_asset_job(
    "daily", dg.AssetSelection.all(), description="Read new logs, then build days."
)
