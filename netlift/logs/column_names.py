"""Which native field a column or key stands for, however it is spelled."""

import re
from collections.abc import Iterable
from functools import lru_cache

from netlift.settings.logs import NATIVE_FIELDS, STEP_FIELDS, LogSettings

# Read only where the record lacks the field itself.
_STAND_INS = {"content": "text", "message": "text", "modelraw": "model", "returncode": "exit_code"}
_NESTED_FIELDS = ("attributes", "agent_action", "environment_feedback", "env_feedback")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


_FIELDS = {_plain(field): field for field in NATIVE_FIELDS}


def native_fields(names: Iterable[str], settings: LogSettings) -> dict[str, str]:
    """Maps each name that spells a native field to it. A nested one maps as `attributes.team`."""
    return _match(tuple(names), tuple(settings.columns.items()))


@lru_cache(maxsize=1024)
def _match(names: tuple[str, ...], mapping: tuple[tuple[str, str], ...]) -> dict[str, str]:
    fields: dict[str, str] = {}
    mapped = {_plain(theirs): field for field, theirs in mapping}
    for spellings in (mapped, _FIELDS, _STAND_INS):
        for name in names:
            field = spellings.get(_plain(name))
            if field and name not in fields and field not in fields.values():
                fields[name] = field
    for name in names:
        outer, _, inner = name.partition(".")
        if inner and name not in fields and _FIELDS.get(_plain(outer)) in _NESTED_FIELDS:
            fields[name] = f"{_FIELDS[_plain(outer)]}.{inner.strip()}"
    return fields


def missing_field(names: Iterable[str], settings: LogSettings) -> str | None:
    """The required field that these names lack, if any."""
    fields = {field.partition(".")[0] for field in native_fields(names, settings).values()}
    if "session_id" not in fields:
        return "session_id"
    return None if "role" in fields or fields & STEP_FIELDS else "role"


def why_not_native(names: Iterable[str], settings: LogSettings) -> str | None:
    """The advice for names that include some native fields but lack a required one."""
    names = tuple(names)
    missing = missing_field(names, settings)
    if missing is None or len(native_fields(names, settings)) < 2:
        return None
    return f"it has no {missing} field; rename yours, or map it in [logs.columns] of netlift.toml"
