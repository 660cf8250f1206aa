"""Rows of Parquet files, as records. What a file expands to is measured before it is expanded."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from netlift.logs.errors import UnreadableLog
from netlift.logs.streams import MEGABYTE

_ROWS_AT_ONCE = 2_000
_BYTES_AT_ONCE = 64 * MEGABYTE
# A row becomes a whole event, however few columns it has.
_BYTES_A_ROW = 200
_BYTES_A_VALUE = 8
_VALUES_MEASURED_AT_ONCE = 65_536


def parquet_rows(stream: BinaryIO, max_bytes: int) -> Iterator[tuple[int, Any]]:
    number = 0
    try:
        file = _opened(stream)
        size = 0
        for more in _expanded_sizes(stream, file.metadata, max_bytes):
            size += more
            if size > max_bytes:
                raise UnreadableLog(
                    f"it expands to more than {max_bytes // MEGABYTE} MB; "
                    "if it is a true log, raise logs.max_expansion"
                )
        rows = min(_ROWS_AT_ONCE, 1 + file.metadata.num_rows * _BYTES_AT_ONCE // (size + 1))
        for batch in file.iter_batches(rows, use_threads=False):
            for row in pl.DataFrame(batch).iter_rows(named=True):
                number += 1
                yield number, row
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError):
        raise UnreadableLog("it is a damaged or unfinished Parquet file; write it again") from None


def _opened(stream: BinaryIO, **options: Any) -> pq.ParquetFile:
    return pq.ParquetFile(stream, buffer_size=MEGABYTE, pre_buffer=False, **options)


def _expanded_sizes(stream: BinaryIO, footer: pq.FileMetaData, max_bytes: int) -> Iterator[int]:
    """Sizes that add up to the file's in memory. Each is safe to measure, given those before."""
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    yield sum(group.num_rows for group in groups) * _BYTES_A_ROW
    texts = {}
    for number in range(footer.num_columns):
        column, chunks = footer.schema.column(number), [group.column(number) for group in groups]
        width = max(_BYTES_A_VALUE, column.length or 0)
        yield sum(max(chunk.num_values * width, chunk.total_uncompressed_size) for chunk in chunks)
        if column.physical_type == "BYTE_ARRAY" and chunks:
            texts[number] = chunks
    # The footer counts a text once, however many rows repeat it.
    for number, chunks in texts.items():
        if any(name.startswith("DELTA") for chunk in chunks for name in chunk.encodings):
            # Arrow cannot read these as a dictionary. No text is longer than its chunk.
            longest = max(chunk.total_uncompressed_size for chunk in chunks)
            file, rows = _opened(stream, metadata=footer), 1 + max_bytes // 4 // (longest + 1)
        else:
            file, rows = _opened(stream, metadata=footer, read_dictionary=[number]), max_bytes
        rows = min(rows, _VALUES_MEASURED_AT_ONCE)
        for group, chunk in enumerate(chunks):
            for batch in file.iter_batches(
                rows, [group], [chunk.path_in_schema], use_threads=False
            ):
                yield sum(map(_text_bytes, batch.columns))


def _text_bytes(values: pa.Array) -> int:
    if isinstance(values, pa.ExtensionArray):
        return _text_bytes(values.storage)
    if pa.types.is_dictionary(values.type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    if pa.types.is_struct(values.type):
        return sum(map(_text_bytes, values.flatten()))
    if pa.types.is_nested(values.type):
        return _text_bytes(values.values)
    return int(values.nbytes)
