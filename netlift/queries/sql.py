"""The query behind netlift sql."""

import duckdb
import polars as pl

from netlift.core.errors import InputError
from netlift.stages.reading import stored_tables
from netlift.warehouse.home import Home


def _frame_of(result: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    """Casts the types that Polars lacks: intervals and UUIDs to text, sums to 64 bits."""
    casts = {"interval": "varchar", "hugeint": "bigint", "uuid": "varchar"}
    columns = [
        duckdb.SQLExpression(f"#{number}").cast(casts.get(kind.id, kind)).alias(name)
        for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    ]
    return pl.DataFrame(result.select(*columns).pl())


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
