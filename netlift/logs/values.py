"""Parses the values that every format logs: times, counts, text and shell commands."""

import shlex
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from netlift.logs.json_text import from_json, to_json

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Sorts before every real time.
UNDATED = datetime.min.replace(tzinfo=UTC)
_NUMBER = (int, float)
_LARGEST_COUNT = 2**53
_SHELL_TOOLS = frozenset(
    {"shell", "bash", "sh", "zsh", "powershell", "pwsh", "cmd", "terminal", "exec", "console"}
    | {"bash_execution", "shell_execution", "bash_command", "shell_command", "exec_command"}
    | {"execute_bash", "execute_command", "execute_shell", "local_shell", "container.exec"}
    | {"run_shell", "run_shell_command", "run_command", "run_terminal_cmd", "run_in_terminal"}
    | {"run_bash", "bash_tool", "shell_exec", "run_terminal_command", "code_interpreter"}
)


def parse_time(value: object) -> datetime | None:
    """An ISO 8601 time, or an epoch in seconds, milli-, micro- or nanoseconds; else None."""
    if isinstance(value, str):
        try:
            if not value.isdecimal() or len(value) == len("YYYYMMDD"):
                time = datetime.fromisoformat(value)
                return time if time.tzinfo else time.replace(tzinfo=UTC)
        except ValueError:
            pass
        try:
            value = int(value) if value.isdecimal() else float(value)
        except ValueError:
            return None
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    if isinstance(value, _NUMBER) and 0 <= value < 1e20:
        if value >= 1e17:
            return EPOCH + timedelta(microseconds=value // 1000)
        scale = 1_000_000 if value < 1e11 else 1000 if value < 1e14 else 1
        return EPOCH + timedelta(microseconds=value * scale)
    return None


def count(value: object) -> int | None:
    """A number of tokens or milliseconds; None where it is missing or impossible."""
    if type(value) is int and 0 <= value < _LARGEST_COUNT:
        return value
    return round(value) if isinstance(value, _NUMBER) and 0 <= value < _LARGEST_COUNT else None


def text_of(content: Any) -> str:
    """The text of a string, or of a list of strings and `{"text": ...}` parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, dict):
        content = [content]
    if not isinstance(content, list):
        return ""
    texts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(text for text in texts if text and isinstance(text, str))


@lru_cache(maxsize=1024)
def is_shell_tool(name: str | None) -> bool:
    return name is not None and name.lower().replace("-", "_").replace(" ", "_") in _SHELL_TOOLS


def shell_command(arguments: Any) -> str | None:
    """The command line in a shell call's arguments: text, an argv list, or an object with one."""
    if isinstance(arguments, str):
        parsed = from_json(arguments) if arguments.startswith(('{"', '["')) else None
        return arguments if parsed is None else shell_command(parsed)
    if isinstance(arguments, dict):
        for key in ("command", "cmd", "script", "code"):
            if arguments.get(key) is not None:
                return shell_command(arguments[key])
    if isinstance(arguments, list) and all(isinstance(word, str) for word in arguments):
        return _command_line(arguments)
    return None if arguments is None else to_json(arguments)


def _command_line(argv: list[str]) -> str:
    if len(argv) >= 3 and argv[-2].lower() in ("-c", "-lc", "-ic", "-lic", "-command", "/c"):
        program = argv[0].replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
        if program in ("bash", "sh", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"):
            return argv[-1]
    return shlex.join(argv)
