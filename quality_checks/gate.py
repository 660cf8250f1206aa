"""The gate that every staged write must pass before it is published."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from netlift.core.imports import lasting_imports
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.staged_write import StagedWrite
from quality_checks.deferred_imports import deferred_imports
from quality_checks.field_copies import quick_field_copies

# Great Expectations imports these for its charts, statistical tests, pages and remote stores.
_UNUSED_BY_THE_GATE = ("altair", "boto3", "jsonschema", "mistune", "requests", "scipy.stats")


def audit(outputs: Sequence[StagedWrite]) -> list[list[str]]:
    """For each staged write of one table, the checks that it failed: counts, never values."""
    with sanitized_errors():
        results = _failed_checks(outputs) if outputs else []
    return [[f"{check} ({n:,})" for check, n in failed.items() if n] for failed in results]


def _failed_checks(outputs: Sequence[StagedWrite]) -> list[Counter[str]]:
    # Importing Great Expectations takes seconds, which a run with nothing to audit is spared.
    with lasting_imports(), deferred_imports(*_UNUSED_BY_THE_GATE), quick_field_copies():
        from quality_checks.validation import unexpected_counts

    wrong_columns = list(map(_count_wrong_columns, outputs))
    # Files of another schema cannot be read together with the rest.
    files = [[] if wrong else out.files for out, wrong in zip(outputs, wrong_columns, strict=True)]
    results = unexpected_counts(outputs[0].table, files)
    for failed, output, wrong in zip(results, outputs, wrong_columns, strict=True):
        unaccounted = abs(output.rows_in - output.rows_out - output.dropped.total())
        failed["columns that differ from the contract"] = wrong
        failed["rows unaccounted for"] = unaccounted
        failed.update(output.faults)
    return results


def _count_wrong_columns(output: StagedWrite) -> int:
    """The columns that are missing, extra or of another type, by the files' footers."""
    wanted = output.table.schema
    return sum(
        schema.get(name) != wanted.get(name)
        for schema in map(pl.read_parquet_schema, output.files)
        for name in {*schema, *wanted}
    )
