import dagster as dg

from assets.shared.resources import Warehouse
from assets.shared.results import Events, whole_table_events
from assets.shared.specs import KEY_PREFIX, quality_gate, table_metadata
from netlift.intake.sources import publish_raw_logs
from netlift.intake.tables import RAW_LOGS
from netlift.warehouse.damage import sanitized_errors
from quality_checks.gate import audit


@dg.asset(
    key_prefix=KEY_PREFIX,
    group_name="intake",
    check_specs=[quality_gate("raw_logs")],
    metadata=table_metadata(RAW_LOGS),
    kinds={"python", "parquet"},
)
def raw_logs(warehouse: Warehouse) -> Events:
    """One row per file under the registered sources. No content is copied.

    Built by `netlift/intake/sources.py`. The gate checks `RAW_LOGS` in `netlift/intake/tables.py`.
    """
    with sanitized_errors():
        result = publish_raw_logs(warehouse.open(), audit)
    yield from whole_table_events(result)
