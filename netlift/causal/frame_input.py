"""Checks a caller's frame of segments, for the functions that take one."""

import polars as pl

from netlift.core.errors import InputError


def checked_segments(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its times in UTC."""
    if not isinstance(frame, pl.DataFrame):
        raise InputError("frame must be a Polars DataFrame; convert it with polars.DataFrame().")
    for name in ("session_id", "model", "started_at"):
        if name not in frame.columns:
            raise InputError(f"There is no column {name!r}. The frame has {frame.columns}.")
    for name in ("session_id", "started_at"):
        if missing := frame[name].null_count():
            raise InputError(f"{name!r} is null in {missing:,} rows. Fill it, or leave them out.")
    if "sampling_weight" in frame.columns and (numbers(frame, "sampling_weight") <= 0).any():
        raise InputError("'sampling_weight' must be above 0, or null.")
    return frame.with_columns(utc_times(frame, "started_at"))


def utc_times(frame: pl.DataFrame, name: str) -> pl.Series:
    times = frame[name]
    try:
        times = times.str.to_datetime(time_zone="UTC") if times.dtype == pl.String else times
    except pl.exceptions.PolarsError:
        raise InputError(f"{name!r} is not all ISO timestamps; make it a Datetime.") from None
    if times.dtype not in (pl.Date, pl.Datetime, pl.Null):
        raise InputError(f"{name!r} must be a Datetime, not {times.dtype}.")
    return times.cast(pl.Datetime("us", "UTC"))


def numbers(frame: pl.DataFrame, name: str) -> pl.Series:
    """The column as floats, with null for NaN."""
    column = frame[name]
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)):
        raise InputError(f"{name!r} must be numeric, not {column.dtype}.")
    values = column.cast(pl.Float64).fill_nan(None)
    if values.is_infinite().any():
        raise InputError(f"{name!r} has infinite values; make them null.")
    return values
