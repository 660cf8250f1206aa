"""netlift's own format: one event a record, in JSON Lines, a JSON array, CSV or Parquet."""

import re
from collections.abc import Iterator

import msgspec

from netlift.logs.column_names import missing_field
from netlift.logs.errors import BadRecord
from netlift.logs.event import Event, LogFormat
from netlift.logs.formats.native_fields import FieldReader, as_text
from netlift.logs.formats.native_steps import split_step
from netlift.logs.ids import Occurrences, stable_id
from netlift.logs.json_text import TOO_DEEP
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import EPOCH, is_shell_tool, shell_command
from netlift.settings.logs import NATIVE_FIELDS, STEP_FIELDS, LogSettings

_FLAT_FIELDS = frozenset(NATIVE_FIELDS) - STEP_FIELDS
_SAYS_WHAT_HAPPENED = frozenset({"text", "tool_name", "tool_input", "feedback"})
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_WRAPPERS = ("events", "data", "records", "rows", "items", "results", "logs")
_encode_sorted = msgspec.json.Encoder(enc_hook=str, order="sorted").encode


def is_native(record: Record, settings: LogSettings) -> bool:
    return any(missing_field(item, settings) is None for item in _unwrapped(record)[:20])


def _unwrapped(record: Record) -> list[Record]:
    """The events of an export such as {"events": [...]}; else the record itself."""
    for key in _WRAPPERS:
        items = record.get(key)
        if isinstance(items, list) and items and "role" not in record:
            outer = {name: value for name, value in record.items() if name in _FLAT_FIELDS}
            return [outer | item if isinstance(item, dict) else {} for item in items]
    return [record]


def _read(log: LogInput) -> Iterator[Event]:
    reader = FieldReader(log)
    occurrences = Occurrences()
    for record in log.records():
        for index, item in enumerate((record,) if "role" in record else _unwrapped(record)):
            if index:
                log.count_record()
            try:
                yield from _events(reader.read(item), reader, occurrences)
            except BadRecord as fault:
                log.reject(str(fault))
            except RecursionError:
                log.reject(TOO_DEEP)


def _events(fields: Record, reader: FieldReader, occurrences: Occurrences) -> list[Event]:
    if "session_id" not in fields:
        raise BadRecord("session_id is missing")
    if not _FLAT_FIELDS.issuperset(fields):
        _nest_flattened(fields)
        if "role" in fields and not _SAYS_WHAT_HAPPENED.isdisjoint(fields):
            fields = {name: fields[name] for name in fields.keys() - STEP_FIELDS}
        elif not STEP_FIELDS.isdisjoint(fields):
            return _step_events(fields, reader, occurrences)
    if "role" not in fields:
        raise BadRecord("role is missing")
    return [_event(fields, occurrences, None)]


def _step_events(fields: Record, reader: FieldReader, occurrences: Occurrences) -> list[Event]:
    steps = split_step(fields, reader)
    # Two steps of one instant that share a prompt are still two steps.
    whole_step = [_content(step) for step in steps] if "turn_index" not in fields else []
    return [_event(step, occurrences, whole_step) for step in steps]


def _nest_flattened(fields: Record) -> None:
    for name in [name for name in fields if "." in name]:
        outer, _, inner = name.partition(".")
        if not isinstance(fields.get(outer), dict):
            fields[outer] = {}
        fields[outer][inner] = fields.pop(name)


def _content(fields: Record) -> list[object]:
    return [fields.get(name) or None for name in ("role", "text", "tool_input", "exit_code")]


def _event(fields: Record, occurrences: Occurrences, step: object) -> Event:
    has_seconds = False
    if "timestamp" in fields:
        fields["timestamp"], has_seconds = fields["timestamp"]
    if "model" in fields:
        fields["model_raw"] = fields.pop("model")
    if attributes := fields.pop("attributes", None):
        fields["attributes"] = _encode_sorted(attributes).decode()
        if isinstance(attributes.get("harness"), str):
            fields.setdefault("harness", attributes["harness"])
    if fields["role"] == "tool":
        _describe_call(fields)
    elif "tool_input" in fields or "is_shell" in fields:
        fields.update(tool_input=as_text(fields.get("tool_input")), is_shell=False)
    event = Event(**fields)
    if event.role == "feedback" and not (event.feedback or event.text) and event.outcome is None:
        raise BadRecord("feedback is missing")
    if event.event_id:
        event.is_portable = len(event.event_id) == 36 and bool(_UUID.fullmatch(event.event_id))
    else:
        event.event_id = _derived_id(event, has_seconds, occurrences, step)
    return event


def _describe_call(fields: Record) -> None:
    if "is_shell" not in fields:
        name = fields.get("tool_name")
        fields["is_shell"] = is_shell_tool(name) if name else "exit_code" in fields
    if "tool_input" in fields:
        spell = shell_command if fields["is_shell"] else as_text
        fields["tool_input"] = spell(fields["tool_input"])
    if "exit_code" in fields:
        fields.setdefault("tool_status", "error" if fields["exit_code"] else "ok")


def _derived_id(event: Event, has_seconds: bool, occurrences: Occurrences, step: object) -> str:
    """An id that is equal for a redelivered record, and differs for a thing done twice."""
    # CSV cannot tell an empty text from none, and a log keeps its ids in every form.
    content = (
        event.session_id,
        event.timestamp - EPOCH if event.timestamp else None,
        event.turn_index,
        event.role,
        event.text or None,
        event.model_raw,
        event.agent_id,
        event.tool_name,
        event.tool_input or None,
        event.exit_code,
        event.stdout or None,
        event.stderr or None,
        event.feedback,
        event.outcome,
        event.output_tokens,
        step,
    )
    is_dated = event.timestamp is not None and 2000 <= event.timestamp.year < 2100
    # One turn can hold the same call twice, but not the same prompt.
    is_numbered = event.turn_index is not None and (step is not None or event.role != "tool")
    if is_numbered or (is_dated and has_seconds):
        return stable_id(*content)
    return occurrences.numbered_id(*content)


FORMAT = LogFormat("native", lambda record: is_native(record, LogSettings()), _read)
