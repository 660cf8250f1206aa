"""The assets that are kept by source: the listing, the durable record and its index."""

import dagster as dg

from assets.common import Events, Warehouse, run_stage, table_asset
from netlift.intake.ingest import ingest
from netlift.intake.manifest import index_version
from netlift.intake.sources import publish_raw_logs
from netlift.intake.tables import DESENSITIZED_EVENTS, RAW_LOGS, SESSION_INDEX
from netlift.stages.purge import index_and_purge


@table_asset(RAW_LOGS, "intake")
def raw_logs(warehouse: dg.ResourceParam[Warehouse]) -> Events:
    yield from run_stage(publish_raw_logs, warehouse)


@table_asset(DESENSITIZED_EVENTS, "intake", deps=[raw_logs])
def desensitized_events(warehouse: dg.ResourceParam[Warehouse]) -> Events:
    yield from run_stage(ingest, warehouse)


@table_asset(SESSION_INDEX, "intake", index_version().queries, deps=[desensitized_events])
def session_index(warehouse: dg.ResourceParam[Warehouse]) -> Events:
    yield from run_stage(index_and_purge, warehouse)
