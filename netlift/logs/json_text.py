"""Decodes imperfect JSON: NaN, lone surrogates, and records that are cut or joined."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from netlift.logs.errors import BadRecord

INVALID = "not valid JSON"
CUT = "record is cut short or not valid JSON"
TOO_DEEP = "record is nested too deeply"
TOO_LONG = "record is longer than logs.max_record_mb"
NOT_AN_OBJECT = "record is not a JSON object"
WRONG_SHAPE = "record has the wrong shape"

_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_ANY_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff\x1a\x1e]*")
_OBJECT_START = re.compile(r'\{\s*("[^"\\]{1,64}")\s*:')
_TRAILING_COMMA = re.compile(r", ?\}\s*$")
_MAX_FAILURES = 64
_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder(enc_hook=str).encode


def value_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON value that begins at `start`, and where it ends."""
    value, end = _LENIENT.raw_decode(text, start)
    if _ANY_SURROGATE.search(text, start, end):
        repaired = _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], text[start:end])
        value = _LENIENT.decode(repaired)
    return value, end


def from_json(text: str) -> Any:
    """The value of JSON held in a string; None where it is not JSON."""
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        text = text.strip()
    try:
        value, end = value_at(text, 0)
    except (ValueError, RecursionError):
        return None
    return value if end == len(text) else None


def to_json(value: object) -> str:
    return _encode(value).decode()


def salvage(line: str) -> Iterator[Any]:
    """The whole records on a damaged line, and a `BadRecord` for each stretch that is lost."""
    for text in filter(None, re.split("\0+", line)):
        position = _skip_blanks(text, 0)
        while position < len(text):
            try:
                value, position = value_at(text, position)
            except RecursionError:
                yield BadRecord(TOO_DEEP)
                break
            except ValueError:
                if record := from_json(_TRAILING_COMMA.sub("}", text[position:])):
                    yield record
                    break
                yield BadRecord(CUT if text.startswith("{", position) else INVALID)
                yield from _records_after_cut(text, position)
                break
            if not isinstance(value, dict | list):
                yield BadRecord(INVALID)
                yield from _records_after_cut(text, position - 1)
                break
            yield value
            position = _skip_blanks(text, position)


def _records_after_cut(text: str, cut_start: int) -> list[Any]:
    """The run of whole records that ends the line, told apart from objects nested in the cut."""
    cut = _OBJECT_START.match(text, cut_start)
    position, failures = cut_start + 1, 0
    run: list[Any] = []
    while failures < _MAX_FAILURES and (found := _OBJECT_START.search(text, position)):
        start = found.start()
        try:
            value, end = value_at(text, start)
        except (ValueError, RecursionError):
            position, failures, run = start + 1, failures + 1, []
            continue
        if start != position:
            run = []
        is_nested = text[max(0, start - 8) : start].rstrip().endswith(('":', "[", "},"))
        if not is_nested or (cut and cut[1] == found[1]):
            run.append(value)
        position = _skip_blanks(text, end)
    return run if position == len(text) else []


def _skip_blanks(text: str, position: int) -> int:
    blanks = _BETWEEN_RECORDS.match(text, position)
    return blanks.end() if blanks else position
