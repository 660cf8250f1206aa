"""The known formats, and which of them a file is in."""

from contextlib import closing
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points

from netlift.core.errors import InputError
from netlift.logs.column_names import why_not_native
from netlift.logs.errors import MostlyBad, NotALog, UnreadableLog
from netlift.logs.event import LogFormat
from netlift.logs.files import LogFile
from netlift.logs.formats import native
from netlift.logs.json_text import CUT, TOO_DEEP, TOO_LONG
from netlift.logs.log_input import LogInput, Record
from netlift.logs.streams import CUT_STREAM
from netlift.settings.logs import LogSettings

ENTRY_POINT_GROUP = "netlift.log_formats"
# Modules of netlift.logs.formats. The loosest signatures come last.
_BUILT_IN = (
    "draws",
    # Before Claude Code, whose envelope it has.
    "qwen_code",
    "claude_code",
    "codex",
    "atif",
    "otlp",
    "langfuse",
    "gemini_cli",
    "opencode",
    "pi",
    "copilot_cli",
    "cline_sdk",
    "cline",
    "swe_agent",
    "mini_swe_agent",
    "openhands",
    "litellm",
    "native",
    "chat",
)
_RECORDS_TRIED = 200
_REJECTS_TRIED = 5_000


@cache
def known_formats() -> tuple[LogFormat, ...]:
    """All formats in the order tried: other packages' first, so that they can override ours."""
    built_in = [import_module(f"netlift.logs.formats.{name}").FORMAT for name in _BUILT_IN]
    return (*_installed_formats(), *built_in)


def _installed_formats() -> list[LogFormat]:
    formats = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            found = entry.load()
        except Exception as error:
            found = error
        if not isinstance(found, LogFormat):
            raise InputError(
                f"the log format `{entry.name}` ({entry.value}) gave {found!r}, "
                "not a LogFormat; fix or uninstall its package"
            )
        formats.append(found)
    return formats


def detect_format(file: LogFile, settings: LogSettings) -> LogFormat:
    log = LogInput(file, settings, _REJECTS_TRIED)
    try:
        return _first_match(log, settings)
    except MostlyBad:
        if log.delimiter:
            return native.FORMAT
        raise NotALog("it does not begin with the records of any known log format") from None


def _first_match(log: LogInput, settings: LogSettings) -> LogFormat:
    hint = None
    with closing(log.records()) as records:
        for record in records:
            if settings.columns and native.is_native(record, settings):
                return native.FORMAT
            for candidate in known_formats():
                if _matches(candidate, record):
                    return candidate
            hint = hint or why_not_native(record, settings)
            if log.good_records >= _RECORDS_TRIED:
                break
    # Only a known header makes a file CSV, so its rows deserve their own reasons.
    if log.delimiter and (log.good_records or log.rejects):
        return native.FORMAT
    if log.good_records:
        raise NotALog(hint or "its records are in no known log format")
    if not log.rejects:
        raise NotALog("it holds no records")
    line, reason = log.rejects[0]
    problem = UnreadableLog if reason in (CUT, CUT_STREAM, TOO_LONG, TOO_DEEP) else NotALog
    raise problem(f"no record in it can be read ({f'line {line}: ' if line else ''}{reason})")


def _matches(candidate: LogFormat, record: Record) -> bool:
    try:
        return candidate.detect(record)
    except (AttributeError, LookupError, TypeError, ValueError):
        # It tripped over a shape that it does not know, so the record is not its own.
        return False
