"""Turns readers' events into a frame that satisfies the columns' contract."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain
from typing import Any

import msgspec
import polars as pl

from netlift.core.event_columns import COPY_COLUMNS, EVENT_COLUMNS, PARSED_SCHEMA
from netlift.logs.event import Event
from netlift.logs.values import EPOCH

_COLUMNS = EVENT_COLUMNS | COPY_COLUMNS
_FIELDS = Event.__struct_fields__
_MICROSECOND = timedelta(microseconds=1)
_NULLS = {name: pl.Series(name, [None], dtype) for name, dtype in PARSED_SCHEMA.items()}


def to_frame(events: Sequence[Event], first_position: int) -> tuple[pl.DataFrame, dict[int, str]]:
    """The frame, and by its index the reason why each event that broke the contract is left out."""
    try:
        return _frame(events, first_position), {}
    except (TypeError, ValueError, OverflowError):
        faults = {row: fault for row, event in enumerate(events) if (fault := _repair(event))}
    good = [event for row, event in enumerate(events) if row not in faults]
    return _frame(good, first_position), faults


def _frame(events: Sequence[Event], first_position: int) -> pl.DataFrame:
    height = len(events)
    if not height:
        return pl.DataFrame(schema=PARSED_SCHEMA)
    # Slicing one flat list is twice as quick as zip(*rows).
    cells = list(chain.from_iterable(map(msgspec.structs.astuple, events)))
    values = {name: cells[index :: len(_FIELDS)] for index, name in enumerate(_FIELDS)}
    values["position"] = list(range(first_position, first_position + height))
    return pl.DataFrame([_series(name, values.get(name), height) for name in _NULLS])


def _series(name: str, values: list[Any] | None, height: int) -> pl.Series:
    column = _COLUMNS[name]
    if values is None or (column.nullable and values[-1] is None and values.count(None) == height):
        return _NULLS[name].new_from_index(0, height)
    if name == "timestamp":
        # Polars takes numbers far quicker than times.
        values = [time and (time - EPOCH) // _MICROSECOND for time in values]
    series = pl.Series(name, values, column.dtype)
    if not column.nullable and series.null_count():
        raise ValueError(name)
    is_constrained = column.values or (column.minimum is not None and name != "position")
    if is_constrained and not all(_is_allowed(name, value) for value in set(values)):
        raise ValueError(name)
    return series


def _is_allowed(name: str, value: Any) -> bool:
    column = _COLUMNS[name]
    if value is None:
        return column.nullable
    return (
        (column.values is None or value in column.values)
        and (column.minimum is None or value >= column.minimum)
        and (column.maximum is None or value <= column.maximum)
    )


def _repair(event: Event) -> str | None:
    """Converts its fields to their types, in place. Returns the reason if that fails."""
    for field in msgspec.structs.fields(Event):
        value = getattr(event, field.name)
        if isinstance(value, str):
            value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        try:
            value = msgspec.convert(value, field.type)
        except msgspec.ValidationError:
            return f"{field.name} has the wrong type"
        if not _is_allowed(field.name, value) or (isinstance(value, int) and abs(value) >= 2**63):
            return f"{field.name} is out of range"
        setattr(event, field.name, value)
    return None
