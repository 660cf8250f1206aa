import dagster as dg

from assets.shared.resources import Warehouse
from assets.shared.results import UNVERSIONED, Events, as_table, gate_result
from assets.shared.specs import KEY_PREFIX, asset_key, quality_gate, table_metadata
from netlift.core.fingerprints import digest
from netlift.core.formatting import count_of
from netlift.intake.ingest import ingest
from netlift.intake.part_files import stored_row_count
from netlift.intake.summary import files_in_state
from netlift.intake.tables import DESENSITIZED_EVENTS
from netlift.logs.parsing import READER_VERSION
from netlift.settings.config import Config
from netlift.warehouse.damage import sanitized_errors
from quality_checks.gate import audit

READABLE = "files_are_readable"


def desensitized_events_asset(config: Config) -> dg.AssetsDefinition:
    readable = dg.AssetCheckSpec(
        READABLE,
        asset=asset_key("desensitized_events"),
        description="No log under a source is unreadable or held back by the gate.",
    )

    @dg.asset(
        key_prefix=KEY_PREFIX,
        group_name="intake",
        deps=[asset_key("raw_logs")],
        check_specs=[quality_gate("desensitized_events"), readable],
        code_version=digest(READER_VERSION, config.logs),
        metadata=table_metadata(DESENSITIZED_EVENTS),
        kinds={"python", "parquet"},
    )
    def desensitized_events(warehouse: Warehouse) -> Events:
        """The durable record: one row per copy of an event, with secrets masked and ids hashed.

        A source that shrinks or vanishes removes nothing, and a bad file stops no other.

        Built by `netlift/intake/ingest.py`. The gate checks `DESENSITIZED_EVENTS` in
        `netlift/intake/tables.py`.
        """
        home = warehouse.open()
        with sanitized_errors():
            result = ingest(home, audit)
            rows = {"dagster/row_count": stored_row_count(home), "rows added": result.rows}
            files = [*files_in_state(home, "held back"), *files_in_state(home, "unreadable")]
        yield dg.MaterializeResult(metadata={**rows, **result.counts}, data_version=UNVERSIONED)
        yield gate_result(result)
        table = as_table({"file": f.source, "state": f.state, "reason": f.reason} for f in files)
        yield dg.AssetCheckResult(
            check_name=READABLE,
            passed=not files,
            description=f"{count_of(len(files), 'file')} left out",
            metadata={"files": table},
        )

    return desensitized_events
