import dagster as dg

from assets.shared import specs
from assets.shared.days import materialize_days
from assets.shared.resources import Context, DaySelection, Warehouse
from assets.shared.results import Events
from netlift.settings.config import Config


def events_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        group_name="signals",
        deps=[specs.asset_key("session_index"), specs.asset_key("desensitized_events")],
        partitions_def=specs.daily_partitions(config),
        check_specs=[specs.quality_gate("events", specs.daily_partitions(config))],
        **specs.stage_options("events", config),
    )
    def events(context: Context, warehouse: Warehouse, selection: DaySelection) -> Events:
        """One row per desensitized, deduplicated event.

        Built by `netlift/stages/events.py` with `sql/events.sql`. The gate checks `EVENTS` in the
        same module.
        """
        yield from materialize_days(context, warehouse, selection)

    return events
