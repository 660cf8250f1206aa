"""What all assets share: keys, the gate's check, and the metadata that the Dagster UI shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from netlift.core.contract import Column, Table
from netlift.core.sql import sql_text
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import Audit, StageResult
from quality_checks.gate import audit

GATE = "quality_gate"

Events = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


@dataclass(frozen=True)
class Warehouse:
    """The resource. Its path is no Dagster setting, which would be stored with every run."""

    path: Path

    def open(self) -> Home:
        return Home.open(self.path)


def asset_key(name: str) -> dg.AssetKey:
    return dg.AssetKey(["netlift", name])


def table_asset(
    table: Table,
    group: str,
    queries: Sequence[str] = (),
    *,
    deps: Sequence[dg.AssetDep | dg.AssetsDefinition] = (),
    days: dg.DailyPartitionsDefinition | None = None,
    code_version: str | None = None,
) -> Callable[[Callable[..., Any]], dg.AssetsDefinition]:
    """`dagster.asset`, with all that follows from a table's contract."""
    key = asset_key(table.name)
    gate = dg.AssetCheckSpec(
        GATE,
        asset=key,
        blocking=True,
        partitions_def=days,
        description="Great Expectations: schema, keys, ranges, row accounts and surviving secrets.",
    )
    return dg.asset(
        key=key,
        deps=deps,
        group_name=group,
        description=table.description,
        kinds={"parquet", "duckdb" if queries else "python"},
        metadata=_table_metadata(table, queries),
        code_version=code_version,
        check_specs=[gate],
        partitions_def=days,
        # One run goes stage by stage, so each window finds all of the backfill's days built.
        backfill_policy=dg.BackfillPolicy.single_run() if days else None,
    )


def _table_metadata(table: Table, queries: Sequence[str]) -> dict[str, Any]:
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
    """With its lineage, which Dagster's open-source UI does not draw."""
    origins = ", ".join(f"`{origin}`" for origin in column.derived_from)
    return f"{column.description} From {origins}." if origins else column.description


def _column_dependency(origin: str) -> dg.TableColumnDep:
    table, _, column = origin.partition(".")
    return dg.TableColumnDep(asset_key(table), column)


def outcome_metadata(outcome: StageResult) -> dict[str, Any]:
    return {"dagster/row_count": outcome.rows, **outcome.counts}


def gate_description(outcome: StageResult) -> str:
    return "; ".join(outcome.failures) or f"{outcome.rows:,} rows passed"


def run_stage(stage: Callable[[Home, Audit], StageResult], warehouse: Warehouse) -> Events:
    """For an asset with no partitions. A failed gate fails the step and stops what follows."""
    with sanitized_errors():
        outcome = stage(warehouse.open(), audit)
    if not outcome.failures:
        yield dg.MaterializeResult(metadata=outcome_metadata(outcome))
    yield dg.AssetCheckResult(passed=not outcome.failures, description=gate_description(outcome))
    if outcome.failures:
        raise dg.Failure(gate_description(outcome), allow_retries=False)
