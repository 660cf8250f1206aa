import dagster as dg

from assets.shared.resources import Warehouse
from assets.shared.results import Events, whole_table_events
from assets.shared.specs import KEY_PREFIX, asset_key, quality_gate, table_metadata
from netlift.intake.assignments import ASSIGNMENTS, assignments_version, update_assignments
from netlift.warehouse.damage import sanitized_errors
from quality_checks.gate import audit


@dg.asset(
    key_prefix=KEY_PREFIX,
    group_name="intake",
    deps=[asset_key("desensitized_events"), asset_key("session_index")],
    check_specs=[quality_gate("assignments")],
    code_version=assignments_version().digest,
    metadata=table_metadata(ASSIGNMENTS, assignments_version().queries),
    kinds={"duckdb", "parquet"},
)
def assignments(warehouse: Warehouse) -> Events:
    """One row per draw of an experiment, with the sessions that it led to, if any.

    Built by `netlift/intake/assignments.py` with `sql/first_sittings.sql`. The gate checks
    `ASSIGNMENTS` in the same module.
    """
    with sanitized_errors():
        result = update_assignments(warehouse.open(), audit)
    yield from whole_table_events(result)
