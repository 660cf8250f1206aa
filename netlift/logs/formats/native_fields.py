"""The fields of a native record, each checked and brought to its type."""

import ast
import math
import unicodedata
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from netlift.core.event_columns import FEEDBACK, ROLES, TOOL_STATUSES
from netlift.logs.cell_values import (
    date_order_of,
    has_seconds,
    is_no_value,
    read_number,
    read_time,
)
from netlift.logs.column_names import native_fields
from netlift.logs.errors import BadRecord, UnreadableLog
from netlift.logs.json_text import from_json, to_json
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time, text_of

_Reader = Callable[[Any], Any]

_ROLES = {role: role for role in ROLES} | {
    **dict.fromkeys(("human", "customer"), "user"),
    **dict.fromkeys(("ai", "agent", "bot", "model"), "assistant"),
    "function": "tool",
    "developer": "system",
}
FEEDBACK_CODES = {code: code for code in FEEDBACK} | {
    **dict.fromkeys(("thumbs_up", "thumb_up", "like", "👍"), "up"),
    **dict.fromkeys(("thumbs_down", "thumb_down", "dislike", "👎"), "down"),
    "interrupted": "interrupt",
    "rejected": "reject",
    "regenerate": "retry",
}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
_NAMES = (
    *("session_id", "model", "tool_name", "action_type", "agent_id", "harness"),
    *("user_id", "project", "task_type", "task_id"),
)
_LARGEST = 2**53


class FieldReader:
    def __init__(self, log: LogInput) -> None:
        self._log = log
        self._date_order: str | None = log.settings.date_order
        self._plan = lru_cache(maxsize=10_000)(self._readers_for)
        self._readers: dict[str, _Reader] = {
            **dict.fromkeys(("text", "user_input", "user_intervention"), _message),
            **dict.fromkeys(("stdout", "stderr"), as_text),
            **dict.fromkeys(("agent_action", "environment_feedback", "env_feedback"), _nested),
            "tool_input": lambda value: value,
            "event_id": _name,
            "timestamp": self._time,
            "attributes": _attributes,
        }
        scalars: dict[str, _Reader] = {
            **dict.fromkeys(_NAMES, _name),
            **{name: partial(self._whole, name, 0) for name in _COUNTS},
            "role": partial(_choice, "role", _ROLES),
            "feedback": partial(_choice, "feedback", FEEDBACK_CODES),
            "tool_status": partial(_choice, "tool_status", {name: name for name in TOOL_STATUSES}),
            "is_shell": partial(_choice, "is_shell", _BOOLEANS),
            "exit_code": self.exit_code,
            "turn_index": partial(self._whole, "turn_index", -_LARGEST),
            "duration_ms": self._duration,
            "outcome": self._outcome,
            "propensity": self._propensity,
        }
        # These hold the same few values again and again.
        remember = lru_cache(maxsize=4096, typed=True)
        self._readers |= {field: remember(reader) for field, reader in scalars.items()}

    def read(self, record: Record) -> Record:
        """The native fields that hold a value. Raises `BadRecord`."""
        fields = {}
        for name, field, reader in self._plan(tuple(record)):
            value = record[name]
            try:
                if value is not None and (value := reader(value)) is not None:
                    fields[field] = value
            except TypeError:
                raise BadRecord(f"{field.partition('.')[0]} has the wrong type") from None
        return fields

    def _readers_for(self, names: tuple[str, ...]) -> list[tuple[str, str, _Reader]]:
        fields = native_fields(names, self._log.settings)
        return [(name, to, self._readers.get(to, _flattened)) for name, to in fields.items()]

    def exit_code(self, value: Any) -> int | None:
        return self._whole("exit_code", -_LARGEST, value)

    def _number(self, field: str, value: Any, *, is_whole: bool = False) -> float | None:
        if is_no_value(value):
            return None
        mark = "," if self._log.delimiter == ";" or field in ("outcome", "propensity") else "."
        try:
            number = read_number(value, is_whole=is_whole, decimal_mark=mark)
        except ValueError:
            raise BadRecord(f"{field} is not a number") from None
        if not abs(number) < _LARGEST:
            raise BadRecord(f"{field} is out of range")
        return number

    def _whole(self, field: str, minimum: int, value: Any) -> int | None:
        if type(value) is int and minimum <= value < _LARGEST:
            return value
        number = self._number(field, value, is_whole=field in _COUNTS)
        if number is None:
            return None
        if number != int(number) or isinstance(value, bool):
            raise BadRecord(f"{field} is not a whole number")
        if number < minimum:
            raise BadRecord(f"{field} is negative")
        return int(number)

    def _duration(self, value: Any) -> int | None:
        number = self._number(
            "duration_ms", value.removesuffix("ms") if type(value) is str else value
        )
        if number is not None and number < 0:
            raise BadRecord("duration_ms is negative")
        return None if number is None else round(number)

    def _share(self, field: str, value: Any) -> float | None:
        # No share has thousands, so either mark is a decimal one.
        return self._number(field, value.replace(".", ",") if isinstance(value, str) else value)

    def _outcome(self, value: Any) -> float | None:
        if isinstance(value, str):
            value = _BOOLEANS.get(value.strip().lower(), value)
        number = self._share("outcome", value)
        if number is not None and not 0 <= number <= 1:
            raise BadRecord("outcome is not between 0 and 1")
        return None if number is None else float(number)

    def _propensity(self, value: Any) -> float | None:
        number = self._share("propensity", value)
        if number is not None and not 0 < number <= 1:
            raise BadRecord("propensity is not above 0 and at most 1")
        return None if number is None else float(number)

    def _time(self, value: Any) -> tuple[datetime, bool] | None:
        """The time, and whether it is given to the second."""
        if type(value) is str and value[16:17] == ":" and (time := parse_time(value)):
            return time, True
        if is_no_value(value):
            return None
        try:
            return read_time(value, self._file_date_order), has_seconds(value)
        except ValueError:
            raise BadRecord("timestamp is not a time; write it as 2026-03-01T09:00:00Z") from None

    def _file_date_order(self) -> str:
        if self._date_order is None:
            orders = {
                date_order_of(record[name])
                for record in LogInput(self._log.file, self._log.settings).records()
                for name, field in native_fields(record, self._log.settings).items()
                if field == "timestamp"
            } - {None}
            if len(orders) != 1:
                raise UnreadableLog(
                    f"the timestamp on line {self._log.line} is ambiguous: day or month may come "
                    'first; write dates as 2026-03-01, or set logs.date_order to "day-first" or '
                    '"month-first" in netlift.toml'
                )
            self._date_order = orders.pop()
        return str(self._date_order)


def code_of(value: object) -> str:
    code = unicodedata.normalize("NFKC", str(value)).strip().lower()
    return code.replace("-", "_").replace(" ", "_")


def as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if value is None or is_no_value(value) else to_json(value)


def _message(value: Any) -> str | None:
    return text_of(value) or as_text(value)


def _name(value: Any) -> str | None:
    if type(value) is str:
        return None if is_no_value(value) else value.strip()
    if isinstance(value, float) and math.isfinite(value) and value == int(value):
        return str(int(value))  # a column of ids with a gap in it, saved by pandas
    if isinstance(value, dict | list):
        raise TypeError
    return as_text(value)


def _choice(field: str, choices: dict[str, Any], value: Any) -> Any:
    if is_no_value(value):
        return None
    try:
        return choices[code_of(value).removesuffix(".")]
    except KeyError:
        allowed = ", ".join(dict.fromkeys(str(choice).lower() for choice in choices.values()))
        raise BadRecord(f"{field} is not one of {allowed}") from None


def _nested(value: Any) -> Any:
    """An object, also where a cell holds it as JSON or as Python prints it."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        parsed = from_json(value)
        try:
            value = parsed if parsed is not None else ast.literal_eval(value[:100_000].strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return value
    return None if is_no_value(value) else value


def _attributes(value: Any) -> Record | None:
    value = _nested(value)
    if isinstance(value, list) and all(isinstance(pair, dict) and "key" in pair for pair in value):
        value = {pair["key"]: pair.get("value") for pair in value}  # a Parquet map
    if value is not None and not isinstance(value, dict):
        raise BadRecord("attributes is not an object")
    return value and {str(key): fact for key, fact in value.items() if fact is not None}


def _flattened(value: Any) -> Any:
    return None if value == "" or (isinstance(value, float) and math.isnan(value)) else value
