import dagster as dg

from assets.shared import specs
from assets.shared.days import materialize_days
from assets.shared.resources import Context, DaySelection, Warehouse
from assets.shared.results import Events
from netlift.settings.config import Config

_INPUTS = ("events", "user_turns", "shell_calls", "tasks", "assignments")


def segments_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        group_name="metrics",
        deps=[specs.asset_key(name) for name in _INPUTS],
        partitions_def=specs.daily_partitions(config),
        check_specs=[specs.quality_gate("segments", specs.daily_partitions(config))],
        **specs.stage_options("segments", config),
    )
    def segments(context: Context, warehouse: Warehouse, selection: DaySelection) -> Events:
        """One row per stretch of a sitting that one main model served, with every metric.

        Built by `netlift/stages/segments.py` with `sql/segments.sql` and `sql/measures_of_*.sql`.
        The gate checks the contract in `netlift/metrics/segments_table.py`.
        """
        yield from materialize_days(context, warehouse, selection)

    return segments
