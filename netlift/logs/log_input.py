"""The records of a log, from JSON, JSON Lines, CSV, Parquet or OpenCode's store."""

import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, BinaryIO, TypeVar, overload

import msgspec

from netlift.logs import json_text, tabular
from netlift.logs.checkpoints import Checkpoint
from netlift.logs.errors import BadRecord, MostlyBad, NotALog, Reject, UnreadableLog
from netlift.logs.files import LogFile
from netlift.logs.json_documents import Documents
from netlift.logs.opencode_store import stored_sessions
from netlift.logs.sqlite import SQLITE_MARK
from netlift.logs.streams import HEAD_BYTES, MEGABYTE, decode_text, expansion_limit, open_content
from netlift.logs.unknown_records import count_unknown
from netlift.settings.logs import LogSettings

Record = dict[str, Any]
_Row = TypeVar("_Row")
_State = TypeVar("_State")

_PARQUET_MARK = b"PAR1"
# More than a spreadsheet has rows, all of which it may save.
_MAX_BLANK_LINES = 1_100_000
_BLANK_LINES_A_RECORD = 10
_LEADING_NOISE = re.compile(rb"(?:[\s\0\x1e]+|(?://|#).*)*")
_INDENTED_OBJECT = re.compile(rb'\{.*+\n\s*["}]')
_ARRAY = re.compile(rb"\[\s*(?:[\[\]{\"\d-]|null|//|$)")
_OTHER_CONTAINERS = {
    b"PK\x03\x04": "it is a zip archive or a workbook; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "it is an Office document; save it as CSV",
    b"BZh": "it is compressed with bzip2; use gzip or zstd",
    b"\xfd7zXZ": "it is compressed with xz; use gzip or zstd",
}


class LogInput:
    """One log, as a format's reader sees it. Damaged records are repaired or rejected."""

    def __init__(self, file: LogFile, settings: LogSettings, max_rejects: int = 1_000_000) -> None:
        self.file = file
        self.settings = settings
        # Where the latest record began, and which line or top-level JSON value held it.
        self.line = 0
        self.document = 0
        self.delimiter: str | None = None
        self.rejects: list[Reject] = []
        self.good_records = 0
        self.unknown: Counter[str] = Counter()
        self._is_record_good = False
        self._max_rejects = max_rejects
        self._blank_lines = 0
        self._skipped_bytes = 0

    @overload
    def records(self) -> Generator[Record, None, None]: ...
    @overload
    def records(self, shape: type[_Row]) -> Generator[_Row, None, None]: ...
    def records(self, shape: type = dict) -> Generator[Any, None, None]:
        """Each JSON object, element of a top-level array or table row; then those of the parts.

        A msgspec `shape` is quicker than a dict, and rejects the records that do not fit it.
        """
        for file in (self.file, *self.file.parts):
            try:
                for record in self._file_records(file, shape):
                    self.count_record()
                    yield record
            except NotALog:
                if file is self.file:
                    raise
                self._add_reject("a file of the log's folder is empty or not JSON")

    def resume(self, kind: type[_State]) -> _State | None:
        """The state that `suspend` left where this file goes on. `records` then begins there."""
        mark = self.file.start if isinstance(self.file, Checkpoint) else None
        if mark is None or not isinstance(state := mark.state, kind):
            return None
        mark.state = None
        self._skipped_bytes, self.document = mark.offset, mark.lines
        self._blank_lines, self.good_records = mark.blank_lines, mark.good_records
        self.rejects, self.unknown = mark.rejects, mark.unknown
        return state

    def suspend(self, copy_state: Callable[[], object]) -> None:
        """After the last record, keeps a copy of the reader's state if another file can use it."""
        if isinstance(self.file, Checkpoint) and (mark := self.file.end):
            mark.lines, mark.blank_lines = self.document, self._blank_lines
            mark.good_records = self.good_records
            mark.rejects, mark.unknown = self.rejects.copy(), self.unknown.copy()
            with suppress(RecursionError):
                mark.state = copy_state()

    def nested_records(self, items: Any) -> Iterator[Record]:
        """The objects of a list within a record. Each item counts as a record, good or rejected."""
        if not isinstance(items, list):
            self.reject(json_text.WRONG_SHAPE)
            return
        for item in items:
            self.count_record()
            if isinstance(item, dict):
                yield item
            else:
                self.reject(json_text.NOT_AN_OBJECT)

    @contextmanager
    def rejecting_on_error(self) -> Iterator[None]:
        """Rejects the current record, not its file, if it is too deep or its numbers too large."""
        try:
            yield
        except (RecursionError, OverflowError, ValueError):
            self.reject(json_text.WRONG_SHAPE)

    def count_record(self) -> None:
        self.good_records += 1
        self._is_record_good = True

    def reject(self, reason: str) -> None:
        """Count the latest record as left out. The reason is a fixed phrase, never content."""
        self.good_records -= self._is_record_good
        self._is_record_good = False
        self._add_reject(reason)

    def skip_unknown(self, record_type: object) -> None:
        """Count a record, or a part of one, of a type that the reader does not know."""
        count_unknown(self.unknown, record_type)

    def _add_reject(self, reason: str) -> None:
        self.rejects.append(Reject(self.line or None, reason))
        if len(self.rejects) > self._max_rejects:
            raise MostlyBad(f"over {self._max_rejects:,} of its records are unusable ({reason})")

    def _count_blank_line(self) -> None:
        self._blank_lines += 1
        others = self.document - self._blank_lines
        if self._blank_lines > _MAX_BLANK_LINES + _BLANK_LINES_A_RECORD * others:
            raise UnreadableLog(
                f"it has over {_MAX_BLANK_LINES:,} blank lines and little else; remove them"
            )

    def _file_records(self, file: LogFile, shape: type) -> Iterator[Any]:
        try:
            with open_content(file, self.settings, self._add_reject) as (head, stream):
                yield from self._content_records(file, head, stream, shape)
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise UnreadableLog(f"it cannot be read ({cause}); check its permissions") from None

    def _content_records(
        self, file: LogFile, head: bytes, stream: BinaryIO, shape: type
    ) -> Iterator[Any]:
        noise = _LEADING_NOISE.match(head)
        start = head[noise.end() :] if noise else head
        if head.startswith(_PARQUET_MARK):
            from netlift.logs.parquet import parquet_rows  # Arrow's reader is slow to load.

            rows = parquet_rows(stream, expansion_limit(file, self.settings))
            return self._table_records(rows, shape)
        if head.startswith(SQLITE_MARK):
            return self._table_records(enumerate(stored_sessions(self.file), 1), shape)
        if head[257:262] == b"ustar":
            raise NotALog("it is a tar archive; unpack it")
        if _is_document(start):
            return self._document_records(stream, shape)
        if start.startswith(b"{"):
            return self._line_records(stream, shape)
        if header := tabular.find_header(head, self.settings):
            self.delimiter = header.delimiter
            return self._table_records(tabular.csv_rows(stream, header, self.settings), shape)
        for mark, reason in _OTHER_CONTAINERS.items():
            if head.startswith(mark):
                raise NotALog(reason)
        if _is_damaged_lines(head, start):
            return self._line_records(stream, shape)
        if not head.strip(b" \t\r\n\0"):
            raise NotALog("it is empty")
        if b"\0" in start:
            raise NotALog("it is a binary file")
        advice = tabular.why_no_header(head, self.settings)
        raise NotALog(advice or "it is not JSON, Parquet, or CSV with session_id and role columns")

    def _line_records(self, stream: BinaryIO, shape: type[Any]) -> Iterator[Any]:
        decode = msgspec.json.Decoder(shape).decode
        limit = self.settings.max_record_mb * MEGABYTE
        read_line = stream.readline
        self.line = 0
        if self._skipped_bytes:
            stream.seek(self._skipped_bytes)
            self.line = self.document
        while line := read_line(limit):
            self.line += 1
            self.document += 1
            if len(line) == limit and not line.endswith(b"\n"):
                while (rest := read_line(MEGABYTE)) and not rest.endswith(b"\n"):
                    pass
                self._add_reject(json_text.TOO_LONG)
                continue
            try:
                record = decode(line)
            except (ValueError, RecursionError):
                values = json_text.salvage(decode_text(line))
                if line.isspace() or (first := next(values, None)) is None:
                    self._count_blank_line()
                    continue
                for value in chain([first], values):
                    for item in value if isinstance(value, list) and value else [value]:
                        yield from self._converted(item, shape)
            else:
                yield record

    def _document_records(self, stream: BinaryIO, shape: type) -> Iterator[Any]:
        first = self.document
        for line, document, value in Documents(stream, self.settings.max_record_mb * MEGABYTE):
            self.line, self.document = line, first + document
            if not isinstance(value, list) or not value:
                yield from self._converted(value, shape)
                continue
            # An array of arrays: each inner one counts as a document.
            first += 1
            self.document += 1
            for item in value:
                yield from self._converted(item, shape)

    def _table_records(self, rows: Iterator[tuple[int, Any]], shape: type) -> Iterator[Any]:
        for self.line, row in rows:
            self.document += 1
            if row is None:
                self._count_blank_line()
            else:
                yield from self._converted(row, shape)

    def _converted(self, value: Any, shape: type) -> tuple[Any, ...]:
        if isinstance(value, BadRecord):
            self._add_reject(str(value))
        elif not isinstance(value, dict):
            self._add_reject(json_text.NOT_AN_OBJECT)
        elif shape is dict:
            return (value,)
        else:
            try:
                return (msgspec.convert(value, shape),)
            except (msgspec.ValidationError, RecursionError):
                self._add_reject(json_text.WRONG_SHAPE)
        return ()


def _is_damaged_lines(head: bytes, start: bytes) -> bool:
    """Whether this is JSON Lines with its start lost, not text that quotes a few records."""
    lines = [line for line in start.replace(b"\0", b"").split(b"\n") if line.strip()]
    if len(lines) <= 1 and len(head) > HEAD_BYTES - 8:
        return not lines or b'":' in start
    records = sum(line.lstrip().startswith((b'{"', b'{ "')) for line in lines)
    return records > 0 and 2 * records >= len(lines)


def _is_document(start: bytes) -> bool:
    is_whole_record = start.partition(b"\n")[0].rstrip().endswith(b"}")
    return bool(_ARRAY.match(start) or (not is_whole_record and _INDENTED_OBJECT.match(start)))
