"""Rows of CSV files, as records."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from netlift.logs.column_names import missing_field, native_fields, why_not_native
from netlift.logs.errors import BadRecord, UnreadableLog
from netlift.logs.streams import MEGABYTE, decode_text
from netlift.settings.logs import LogSettings

_DELIMITERS = ",;\t|"
_PADDED_END = re.compile(r'" +(?:[,;\t|]|$)')
# Its tables of observations, scores and traces.
_LANGFUSE_COLUMNS = (
    {"id", "traceid", "type", "starttime"},
    {"id", "traceid", "name", "datatype"},
    {"id", "timestamp", "bookmarked"},
)
_MAX_TITLE_LINES = 30
# How often, on average, a line may be read again after an unclosed quote.
_MAX_PASSES = 10
# What it costs to hold a line of a row, even a blank one.
_MIN_LINE_BYTES = 32


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    is_padded: bool


def find_header(head: bytes, settings: LogSettings) -> Header | None:
    """The first line that names the required columns. Titles may stand above it."""
    headers = _possible_headers(head)
    return next((found for found in headers if _is_known(found.names, settings)), None)


def _is_known(names: list[str], settings: LogSettings) -> bool:
    plain = {name.replace("_", "").lower() for name in names}
    return not missing_field(names, settings) or any(plain >= it for it in _LANGFUSE_COLUMNS)


def why_no_header(head: bytes, settings: LogSettings) -> str | None:
    reasons = (why_not_native(header.names, settings) for header in _possible_headers(head))
    return next(filter(None, reasons), None)


def _possible_headers(head: bytes) -> Iterator[Header]:
    for number, line in enumerate(head.splitlines()[:_MAX_TITLE_LINES], 1):
        text = decode_text(line[:8192]).replace("\0", "")
        for delimiter in _DELIMITERS:
            if delimiter in text and not text.lstrip().startswith(("{", "[")):
                names = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
                yield Header(
                    number, delimiter, [name.strip() for name in names], f"{delimiter} " in text
                )


def csv_rows(stream: BinaryIO, header: Header, settings: LogSettings) -> Iterator[tuple[int, Any]]:
    """The line and the record, or a `BadRecord`, of each row; None if it is blank.

    Empty cells are left out.
    """
    _refuse_repeated_columns(header.names, settings)
    limit = settings.max_record_mb * MEGABYTE
    # The module's limit is global, and its default is less than one long tool output.
    csv.field_size_limit(max(csv.field_size_limit(), min(limit, 2**31 - 1)))
    lines = _Lines(stream, limit)
    for _ in range(header.line):
        next(lines, None)
    dialect: dict[str, Any] = {"delimiter": header.delimiter, "skipinitialspace": header.is_padded}
    rows = csv.reader(lines, strict=True, **dialect)
    while True:
        line = lines.begin_row()
        try:
            cells = next(rows, None)
        except csv.Error:
            # Stray quotes are harmless if the cells still line up; else the row was cut.
            cells = _lenient_cells(lines.row, dialect)
            if len(cells) != len(header.names) or not _is_closed(lines.row):
                yield line, BadRecord("quote is never closed")
                lines.resume_after_first()
                continue
        if cells is None:
            return
        yield line, _record(cells, header.names, lines.row[-1].endswith("\n"))


def _lenient_cells(row: list[str], dialect: dict[str, Any]) -> list[str]:
    try:
        return next(csv.reader(row, **dialect), [])
    except csv.Error:
        return []


def _is_closed(row: list[str]) -> bool:
    """Whether the row's quotes pair up, and a cell of several lines ends as a cell should."""
    quotes = sum(line.count('"') for line in row)
    return quotes % 2 == 0 and (len(row) == 1 or bool(_PADDED_END.search(row[-1])))


def _record(cells: list[str], names: list[str], is_ended: bool) -> Any:
    if not any(map(str.strip, cells)):
        return None
    record = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
    if all(name == cell for name, cell in record.items()):
        return None
    if len(cells) < len(names) and not is_ended:
        return BadRecord("row is cut short")
    if any(map(str.strip, cells[len(names) :])):
        return BadRecord("row has more cells than the header; quote cells that hold the delimiter")
    return record


def _refuse_repeated_columns(names: list[str], settings: LogSettings) -> None:
    for name, field in native_fields(names, settings).items():
        if names.count(name) > 1:
            raise UnreadableLog(f"it has two {field.partition('.')[0]} columns; remove one")


class _Lines:
    """Iterates over decoded lines, keeping those of the current row to be read again."""

    def __init__(self, stream: BinaryIO, limit: int) -> None:
        # Latin-1 keeps every byte, so that each line can be decoded on its own.
        self._text = io.TextIOWrapper(stream, "latin-1", newline=None)
        self._limit = limit
        self._again: deque[str] = deque()
        self._number = 1
        self._repeated = 0
        self._row_size = 0
        self.row: list[str] = []

    def begin_row(self) -> int:
        """The number of the line on which the next row begins."""
        self._number += len(self.row)
        self.row, self._row_size = [], 0
        return self._number

    def resume_after_first(self) -> None:
        self._repeated += len(self.row)
        if self._repeated > _MAX_PASSES * (self._number + len(self.row) + len(self._again)):
            raise UnreadableLog(
                f"its quotes do not pair up near line {self._number}; export it again"
            )
        self._again.extendleft(reversed(self.row[1:]))
        del self.row[1:]

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else self._read()
        self.row.append(line)
        return line

    def _read(self) -> str:
        line = self._text.readline(self._limit)
        if not line:
            raise StopIteration
        self._row_size += max(len(line), _MIN_LINE_BYTES)
        if self._row_size >= self._limit:
            raise UnreadableLog(
                f"the row on line {self._number} is longer than logs.max_record_mb; "
                "close its quote, or raise that setting"
            )
        if not line.isascii():
            line = decode_text(line.encode("latin-1")).removeprefix("\ufeff")
        return line.replace("\0", "").removesuffix("\x1a")
