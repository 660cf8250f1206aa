"""`netlift.judge_shell`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from netlift.core.errors import InputError
from netlift.settings.shell import ShellSettings
from netlift.shell.judge import judge_calls

_SCHEMA = pl.Schema({"command": pl.String, "exit_code": pl.Int64, "output": pl.String})
_COLUMNS = tuple(_SCHEMA)


def judge_shell(calls: pl.DataFrame | Iterable[Mapping[str, Any]] | Any) -> pl.DataFrame:
    """Judge whose fault the result of each shell call was.

    `calls` is a Polars or pandas frame, or a list of dicts, with `command`, `exit_code` and
    `output`, any of which may be null. Returns `verdict` and `reason`, one row per call, in order.
    """
    frame = _as_frame(calls).with_columns(tool_status=pl.lit(None, pl.String))
    return judge_calls(frame, ShellSettings()).select("verdict", "reason")


def _as_frame(calls: Any) -> pl.DataFrame:
    if isinstance(calls, pl.LazyFrame):
        calls = calls.collect()
    if isinstance(calls, pl.DataFrame) and _SCHEMA.items() <= calls.schema.items():
        return calls.select(_COLUMNS)
    rows = [
        (_text(command, "command", row), _exit_code(code, row), _text(output, "output", row))
        for row, (command, code, output) in enumerate(_rows(calls))
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _rows(calls: Any) -> Iterable[Iterable[Any]]:
    if hasattr(calls, "columns"):
        if len(calls) == 0 and len(calls.columns) == 0:
            return []
        _require_columns(calls.columns)
        if hasattr(calls, "notna"):  # pandas has several spellings of null.
            calls = calls[list(_COLUMNS)].astype(object)
            calls = calls.where(calls.notna(), None)
        return zip(*(calls[name] for name in _COLUMNS), strict=True)
    rows = list(calls) if isinstance(calls, Iterable) and not isinstance(calls, str) else [calls]
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError("calls must be a Polars or pandas frame, or a list of dicts")
    if rows:
        _require_columns({name for row in rows for name in row})
    return [map(row.get, _COLUMNS) for row in rows]


def _require_columns(present: Iterable[str]) -> None:
    if missing := sorted(set(_COLUMNS) - set(present)):
        raise InputError(f"calls lack {', '.join(missing)}; each needs {', '.join(_COLUMNS)}")


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _text(value: object, column: str, row: int) -> str | None:
    if _is_null(value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if not isinstance(value, str):
        raise InputError(f"{column} of call {row} must be text, not {type(value).__name__}")
    return value.encode(errors="replace").decode()  # Polars refuses lone surrogates.


def _exit_code(value: Any, row: int) -> int | None:
    if _is_null(value) or value == "":
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not number.is_integer() or abs(number) >= 2**53:
        raise InputError(f"exit_code of call {row} must be a whole number or null")
    return int(number)
