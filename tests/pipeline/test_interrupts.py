"""An interrupt stops a stage in whatever form DuckDB reports it, and blocks no day."""

import duckdb
import pyarrow as pa
import pytest
from dagster import DagsterExecutionInterruptedError

from netlift.core.errors import NetliftError
from netlift.warehouse.damage import sanitized_errors


def scan_raising(error):
    class Source:
        def __arrow_c_schema__(self):
            return pa.schema({"n": pa.int64()}).__arrow_c_schema__()

        def __arrow_c_stream__(self, requested_schema=None):
            raise error

    with duckdb.connect() as connection, sanitized_errors():
        connection.from_arrow(Source()).fetchall()


@pytest.mark.parametrize("error", [KeyboardInterrupt, DagsterExecutionInterruptedError])
def test_an_interrupt_while_duckdb_reads_a_frame_is_an_interrupt(error):
    with pytest.raises((KeyboardInterrupt, error)):
        scan_raising(error)


def test_an_error_that_only_quotes_an_interrupt_is_an_error():
    with pytest.raises(NetliftError, match="unexpected"):
        scan_raising(ValueError("the Arrow source failed: KeyboardInterrupt: "))
