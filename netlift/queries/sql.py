"""The query behind netlift sql."""

import re

import duckdb
import polars as pl

from netlift.core.errors import InputError
from netlift.intake.ledger import load_ledger
from netlift.intake.rejects import REJECTS_KEY, has_rejects
from netlift.intake.tables import REJECTS
from netlift.queries.missing_days import missing_day_warnings
from netlift.stages.reading import stored_tables
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home


def _frame_of(result: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    """Casts the types that Polars lacks: intervals and UUIDs to text, sums to 64 bits."""
    casts = {"interval": "varchar", "hugeint": "bigint", "uuid": "varchar"}
    columns = [
        duckdb.SQLExpression(f"#{number}").cast(casts.get(kind.id, kind)).alias(name)
        for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    ]
    return pl.DataFrame(result.select(*columns).pl())


def missing_file_warnings(home: Home, query: str) -> list[str]:
    """What is missing from the tables that the query names."""
    words = set(re.findall(r"\w+", query.lower()))
    warnings = missing_day_warnings(home, [name for name in STAGES if name in words])
    is_absent = REJECTS.name in words and not has_rejects(home)
    if is_absent and any(entry.rejected for entry in load_ledger(home).files.values()):
        warnings.append(f"Incomplete: {REJECTS_KEY} is missing. Restore it from a backup.")
    return warnings


def run_query(home: Home, query: str) -> pl.DataFrame:
    """Runs one SELECT over the stored tables. Any other statement is an InputError."""
    with stored_tables(home) as connection:
        try:
            kinds = [statement.type for statement in connection.extract_statements(query)]
            # Not EXPLAIN: with ANALYZE it runs any statement.
            if kinds != [duckdb.StatementType.SELECT]:
                raise InputError("netlift sql takes one statement that only reads, such as SELECT")
            return _frame_of(connection.sql(query))
        except duckdb.Error as error:
            raise InputError(str(error)) from None
