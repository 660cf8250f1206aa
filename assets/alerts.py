import dagster as dg

from assets.shared import specs
from assets.shared.days import materialize_days
from assets.shared.resources import Context, DaySelection, Warehouse
from assets.shared.results import Events, as_table
from netlift.alerts.table import OPEN
from netlift.queries.alerts import latest_alerts, latest_day
from netlift.settings.config import Config


def alerts_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        group_name="results",
        deps=[specs.trailing_window("segments", config.alerts.history_days)],
        partitions_def=specs.daily_partitions(config),
        check_specs=[specs.quality_gate("alerts", specs.daily_partitions(config))],
        **specs.stage_options("alerts", config),
    )
    def alerts(context: Context, warehouse: Warehouse, selection: DaySelection) -> Events:
        """One row per alert and day: what has got worse, and since when.

        Built by `netlift/stages/alerts.py` with `netlift/alerts`. The gate checks `ALERTS` in
        `netlift/alerts/table.py`.
        """
        yield from materialize_days(context, warehouse, selection)

    return alerts


@dg.asset_check(asset=specs.asset_key("alerts"))
def no_open_alert(warehouse: Warehouse) -> dg.AssetCheckResult:
    """No alert is open on the latest day. This check stops nothing."""
    home = warehouse.open()
    alerts = latest_alerts(home).filter(state=OPEN).select("alert_id", "cause", "message")
    return dg.AssetCheckResult(
        passed=alerts.is_empty(),
        description=f"{alerts.height} open on {latest_day(home) or 'any day'}",
        metadata={"alerts": as_table(alerts.to_dicts())},
    )
