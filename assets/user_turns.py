import dagster as dg

from assets.shared import specs
from assets.shared.days import materialize_days
from assets.shared.resources import Context, DaySelection, Warehouse
from assets.shared.results import Events
from netlift.settings.config import Config


def user_turns_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        group_name="signals",
        deps=[specs.asset_key("events")],
        partitions_def=specs.daily_partitions(config),
        check_specs=[specs.quality_gate("user_turns", specs.daily_partitions(config))],
        **specs.stage_options("user_turns", config),
    )
    def user_turns(context: Context, warehouse: Warehouse, selection: DaySelection) -> Events:
        """One row per human follow-up, with the intent that the classifier or judge gives it.

        Built by `netlift/stages/user_turns.py` with `sql/user_turns.sql`. The gate checks
        `USER_TURNS` in `netlift/core/metric_tables.py`.
        """
        yield from materialize_days(context, warehouse, selection)

    return user_turns
