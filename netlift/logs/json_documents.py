"""JSON that is not one record a line: arrays, and indented objects. Read in bounded memory."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from netlift.logs import json_text
from netlift.logs.errors import BadRecord, MostlyBad, UnreadableLog
from netlift.logs.streams import HEAD_BYTES, MEGABYTE, decode_text

_BETWEEN_VALUES = re.compile(r"(?:[\s,\0\ufeff\x1a\x1e]+|(?://|#).*)*")
_FIRST_KEY = re.compile(r'\{\s*("[^"\\]{1,64}")')
# An error this near the end of the text may only mean that more must be read.
_LONGEST_TOKEN = 32
_WIDEST_INDENT = 80
# Each JSON error takes time in proportion to the text held.
_MAX_DAMAGED = 1_000


class Documents:
    """Streams each top-level object, and each element of a top-level array."""

    def __init__(self, stream: BinaryIO, max_bytes: int) -> None:
        # Reads whole characters, and keeps invalid bytes for `decode_text`.
        self._stream = codecs.getreader("utf-8")(stream, "surrogateescape")
        self._max_bytes = max_bytes
        self._text = ""
        self._position = 0
        self._line = 1
        self._damaged = 0

    def __iter__(self) -> Iterator[tuple[int, int, Any]]:
        """The line, the number of the top-level value, and the record or a `BadRecord`."""
        document, is_in_array, is_whole = 0, False, True
        while character := self._next_character():
            if character == ("]" if is_in_array else "["):
                is_in_array = not is_in_array
                document += is_in_array
                self._advance(self._position + 1)
                continue
            document += not is_in_array
            line, value = self._line, self._value()
            is_whole = not isinstance(value, BadRecord)
            yield line, document, value
        if is_in_array and is_whole:
            yield self._line, document, BadRecord("array is cut short")

    def _next_character(self) -> str:
        while True:
            if blanks := _BETWEEN_VALUES.match(self._text, self._position):
                self._advance(blanks.end())
            if self._position < len(self._text):
                return self._text[self._position]
            if not self._read_more():
                return ""

    def _value(self) -> Any:
        while True:
            try:
                value, end = json_text.value_at(self._text, self._position)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated string")
                is_cut = is_cut or error.pos > len(self._text) - _LONGEST_TOKEN
                if is_cut and self._read_more():
                    continue
                return self._skip_record(json_text.CUT if is_cut else json_text.INVALID)
            except RecursionError:
                return self._skip_record(json_text.TOO_DEEP)
            except ValueError:
                return self._skip_record(json_text.INVALID)
            self._advance(end)
            return value

    def _skip_record(self, reason: str) -> BadRecord:
        """Moves to the next object that is indented like the damaged one, or starts like it."""
        self._damaged += 1
        if self._damaged > _MAX_DAMAGED:
            raise MostlyBad(
                f"over {_MAX_DAMAGED:,} of its records are not valid JSON; export it again"
            )
        before = self._text[max(0, self._position - _WIDEST_INDENT) : self._position]
        indent = before.rpartition("\n")[2]
        key = _FIRST_KEY.match(self._text, self._position)
        if indent.strip() and key:
            next_record = re.compile(r"(\{)\s*" + re.escape(key[1]))
        else:
            next_record = re.compile(
                r"\n" + ("[ \t]*" if indent.strip() else re.escape(indent)) + r"(\{)"
            )
        while not (found := next_record.search(self._text, self._position + 1)):
            self._advance(max(self._position, len(self._text) - 200))
            if not self._read_more():
                break
        self._advance(found.start(1) if found else len(self._text))
        return BadRecord(reason)

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        unread = len(self._text) - self._position
        if unread > self._max_bytes:
            raise UnreadableLog(
                f"a JSON value in it is over {self._max_bytes // MEGABYTE} MB; "
                "save it as JSON Lines, or raise logs.max_record_mb"
            )
        size = max(4 * HEAD_BYTES, min(3 * unread, self._max_bytes + 1 - unread))
        chunk = self._stream.read(size).encode(errors="surrogateescape")
        if chunk:
            start = max(0, self._position - _WIDEST_INDENT)
            self._text = self._text[start:] + decode_text(chunk)
            self._position -= start
        return bool(chunk)
