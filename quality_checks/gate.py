"""The gate that every stage's drafts must pass before they are published."""

from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from netlift.warehouse.partitions import local_batches
from netlift.warehouse.staged_write import StagedWrite

_BATCH_ROWS = 250_000


def audit(drafts: Sequence[StagedWrite]) -> list[list[str]]:
    """For each draft of one table, the checks that it failed, with counts and never values."""
    failed = _failed_checks(drafts)
    if not failed or len(drafts) == 1:
        return [[f"{check} ({count:,})" for check, count in failed.items()] for _ in drafts]
    half = len(drafts) // 2
    return audit(drafts[:half]) + audit(drafts[half:])


def _failed_checks(drafts: Sequence[StagedWrite]) -> Counter[str]:
    # Importing Great Expectations takes seconds, which a run with nothing to audit is spared.
    from quality_checks.suites import account_suite, contract_suite
    from quality_checks.validation import unexpected_counts

    accounts = pl.DataFrame([_account(draft) for draft in drafts], infer_schema_length=None)
    broken = unexpected_counts(accounts, account_suite(accounts))
    failed = Counter({fault: int(accounts[fault].sum()) for fault in broken})
    if not failed:
        for rows in _batches(drafts):
            failed.update(unexpected_counts(rows, contract_suite(drafts[0].table)))
    return failed


def _account(draft: StagedWrite) -> dict[str, int]:
    """What can only be judged of a draft as a whole. Each count must be 0."""
    wanted = draft.table.schema
    schemas = [pl.read_parquet_schema(path) for path in draft.files]
    wrong_columns = sum(
        schema.get(name) != wanted.get(name) for schema in schemas for name in {*schema, *wanted}
    )
    return {
        "columns that differ from the contract": wrong_columns,
        "repeated keys": 0 if wrong_columns else _repeated_keys(draft),
        "rows unaccounted for": abs(draft.rows_in - draft.rows_out - draft.dropped.total()),
        **{fault: int(count) for fault, count in draft.faults.items()},
    }


def _repeated_keys(draft: StagedWrite) -> int:
    if not draft.table.key:
        return 0
    # Hashed, so that a day of millions of rows fits in memory.
    keys = [
        rows.hash_rows()
        for path in draft.files
        for rows in local_batches(path, list(draft.table.key))
    ]
    return sum(map(len, keys)) - pl.concat(keys).n_unique() if keys else 0


def _batches(drafts: Sequence[StagedWrite]) -> Iterator[pl.DataFrame]:
    """Rows of bounded size, without the free text that no expectation reads."""
    columns = [
        name
        for name, column in drafts[0].table.columns.items()
        if not (column.nullable and column.dtype == pl.String and not column.values)
    ]
    held: list[pl.DataFrame] = []
    for path in (path for draft in drafts for path in draft.files):
        for rows in local_batches(path, columns):
            held.append(rows)
            if sum(map(len, held)) >= _BATCH_ROWS:
                yield pl.concat(held)
                held = []
    if held:
        yield pl.concat(held)
