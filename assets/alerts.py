"""Alerts as an asset, with a check that fails while one is open and stops nothing."""

import dagster as dg

from assets.common import Warehouse, asset_key
from assets.daily import daily_asset
from netlift.alerts.table import ALERTS, OPEN
from netlift.queries.alerts import latest_alerts, latest_day
from netlift.settings.config import Config


def alerts_asset(config: Config) -> dg.AssetsDefinition:
    return daily_asset(ALERTS.name, config, group="results")


@dg.asset_check(asset=asset_key(ALERTS.name), description="No alert is open on the latest day.")
def no_open_alert(warehouse: dg.ResourceParam[Warehouse]) -> dg.AssetCheckResult:
    home = warehouse.open()
    alerts = latest_alerts(home).filter(state=OPEN).select("alert_id", "cause", "message")
    # A table rather than Markdown, so that a model's name stays text.
    records = [dg.TableRecord(row) for row in alerts.iter_rows(named=True)]
    return dg.AssetCheckResult(
        passed=not records,
        description=f"{len(records)} open on {latest_day(home) or 'any day'}",
        metadata={"alerts": dg.MetadataValue.table(records)} if records else {},
    )
