import dagster as dg

from assets.shared import specs
from assets.shared.days import materialize_days
from assets.shared.resources import Context, DaySelection, Warehouse
from assets.shared.results import Events
from netlift.settings.config import Config


def tasks_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        group_name="metrics",
        deps=[specs.asset_key("events"), specs.asset_key("user_turns")],
        partitions_def=specs.daily_partitions(config),
        check_specs=[specs.quality_gate("tasks", specs.daily_partitions(config))],
        **specs.stage_options("tasks", config),
    )
    def tasks(context: Context, warehouse: Warehouse, selection: DaySelection) -> Events:
        """One row per task, with how it ended and what it cost.

        Built by `netlift/stages/tasks.py` with `sql/tasks.sql`. The gate checks `TASKS` in
        `netlift/core/metric_tables.py`.
        """
        yield from materialize_days(context, warehouse, selection)

    return tasks
