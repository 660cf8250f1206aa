import dagster as dg

from assets.shared import specs
from assets.shared.days import materialize_days
from assets.shared.resources import Context, DaySelection, Warehouse
from assets.shared.results import Events
from netlift.settings.config import Config


def shell_calls_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        group_name="signals",
        deps=[specs.asset_key("events")],
        partitions_def=specs.daily_partitions(config),
        check_specs=[specs.quality_gate("shell_calls", specs.daily_partitions(config))],
        **specs.stage_options("shell_calls", config),
    )
    def shell_calls(context: Context, warehouse: Warehouse, selection: DaySelection) -> Events:
        """One row per shell call, with a verdict that sets the environment's errors apart.

        Built by `netlift/stages/shell_calls.py` with `sql/shell_calls.sql`. The gate checks
        `SHELL_CALLS` in `netlift/core/metric_tables.py`.
        """
        yield from materialize_days(context, warehouse, selection)

    return shell_calls
