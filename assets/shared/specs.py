"""Asset keys, partitions, checks, versions and metadata, derived from the table contracts."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import dagster as dg

from netlift.core.contract import Column, Table
from netlift.core.fingerprints import digest
from netlift.core.sql import sql_text
from netlift.settings.config import Config
from netlift.stages.registry import STAGES, stage_versions

KEY_PREFIX = "netlift"
GATE = "quality_gate"


def asset_key(name: str) -> dg.AssetKey:
    return dg.AssetKey([KEY_PREFIX, name])


def daily_partitions(config: Config) -> dg.DailyPartitionsDefinition:
    # The offset makes today a partition.
    return dg.DailyPartitionsDefinition(start_date=str(config.pipeline.first_day), end_offset=1)


def trailing_window(name: str, days: int) -> dg.AssetDep:
    """A dependency on an asset's partitions for so many days, up to the day being built."""
    window = dg.TimeWindowPartitionMapping(
        start_offset=1 - days, allow_nonexistent_upstream_partitions=True
    )
    return dg.AssetDep(asset_key(name), partition_mapping=window)


def quality_gate(name: str, days: dg.DailyPartitionsDefinition | None = None) -> dg.AssetCheckSpec:
    """The check that reports a table's gate, quality_checks/gate.py.

    It is not `blocking`, which would stop every day for one. The gate itself keeps bad rows back.
    """
    return dg.AssetCheckSpec(
        GATE,
        asset=asset_key(name),
        partitions_def=days,
        description="Great Expectations: schema, keys, ranges, row accounts and surviving secrets.",
    )


def asset_version(name: str, config: Config, versions: Mapping[str, str]) -> str:
    """Changes with the code and settings of a daily stage, or of any stage upstream of it."""
    stage = STAGES[name]
    upstream = [asset_version(each, config, versions) for each in stage.upstream]
    return digest(versions[name], stage.window_over and stage.window_days(config), upstream)


def pipeline_version(config: Config) -> str:
    """Equal on two machines only if they would build the same daily tables."""
    return digest(stage_versions(config), config.pipeline)


class StageOptions(TypedDict):
    key_prefix: str
    code_version: str
    metadata: dict[str, Any]
    kinds: set[str]
    backfill_policy: dg.BackfillPolicy


def stage_options(name: str, config: Config) -> StageOptions:
    """The arguments of `dagster.asset` that follow from a daily stage."""
    stage = STAGES[name]
    return {
        "key_prefix": KEY_PREFIX,
        "code_version": asset_version(name, config, stage_versions(config)),
        "metadata": table_metadata(stage.table(config), stage.sql),
        "kinds": {"parquet", "python" if stage.window_over else "duckdb"},
        # In one run each stage ends before the next begins, so every window finds its days built.
        "backfill_policy": dg.BackfillPolicy.single_run(),
    }


def table_metadata(table: Table, queries: Sequence[str] = ()) -> dict[str, Any]:
    """The columns, their lineage and the SQL, for the asset's page."""
    columns = [
        dg.TableColumn(
            name,
            str(column.dtype),
            _description(column),
            dg.TableColumnConstraints(nullable=column.nullable),
        )
        for name, column in table.columns.items()
    ]
    lineage = {
        name: [_column_dependency(origin) for origin in column.derived_from]
        for name, column in table.columns.items()
        if column.derived_from
    }
    return {
        "dagster/column_schema": dg.TableSchema(columns),
        "dagster/column_lineage": dg.TableColumnLineage(lineage),
        **{f"sql/{q}": dg.MetadataValue.md(f"```sql\n{sql_text(q)}```") for q in queries},
    }


def _description(column: Column) -> str:
    """Adds the column's lineage, which Dagster's open-source UI does not draw."""
    origins = ", ".join(f"`{origin}`" for origin in column.derived_from)
    return f"{column.description} From {origins}." if origins else column.description


def _column_dependency(origin: str) -> dg.TableColumnDep:
    table, _, column = origin.partition(".")
    return dg.TableColumnDep(asset_key(table), column)
