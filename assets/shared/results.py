"""Turns a stage's result into Dagster's materializations, checks and metadata."""

from collections.abc import Iterable, Iterator
from typing import Any

import dagster as dg

from assets.shared.specs import GATE
from netlift.warehouse.staged_write import StageResult

Events = Iterator[Any]

# The data version of a table that feeds every day. If it followed the content, one new log would
# show all of history as unsynced. Dagster assumes this value for an input that has no record.
UNVERSIONED = dg.DataVersion("INITIAL")


def gate_description(result: StageResult) -> str:
    return "; ".join(result.failures) or f"{result.rows:,} rows passed"


def gate_result(result: StageResult) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=GATE, passed=not result.failures, description=gate_description(result)
    )


def whole_table_events(result: StageResult) -> Events:
    """For a table that passes or fails as a whole. A failure stops the steps that follow."""
    if not result.failures:
        metadata = {"dagster/row_count": result.rows, **result.counts}
        yield dg.MaterializeResult(metadata=metadata, data_version=UNVERSIONED)
    yield gate_result(result)
    if result.failures:
        raise dg.Failure(gate_description(result), allow_retries=False)


def as_table(rows: Iterable[dict[str, Any]]) -> dg.TableMetadataValue:
    """A table rather than Markdown, so that names from logs stay text."""
    records = [dg.TableRecord(row) for row in rows]
    return dg.MetadataValue.table(records, None if records else dg.TableSchema([]))
