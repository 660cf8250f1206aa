import dagster as dg

from assets.shared.resources import Warehouse
from assets.shared.results import Events, whole_table_events
from assets.shared.specs import KEY_PREFIX, asset_key, quality_gate, table_metadata
from netlift.intake.manifest import index_version
from netlift.intake.tables import SESSION_INDEX
from netlift.stages.purge import index_and_purge
from netlift.warehouse.damage import sanitized_errors
from quality_checks.gate import audit


@dg.asset(
    key_prefix=KEY_PREFIX,
    group_name="intake",
    deps=[asset_key("desensitized_events")],
    check_specs=[quality_gate("session_index")],
    code_version=index_version().digest,
    metadata=table_metadata(SESSION_INDEX, index_version().queries),
    kinds={"duckdb", "parquet"},
)
def session_index(warehouse: Warehouse) -> Events:
    """One row per stored copy of an event: the session that owns it, and its day.

    Built by `netlift/intake/index.py` with `sql/session_index.sql`. The gate checks
    `SESSION_INDEX` in `netlift/intake/tables.py`.
    """
    with sanitized_errors():
        result = index_and_purge(warehouse.open(), audit)
    yield from whole_table_events(result)
