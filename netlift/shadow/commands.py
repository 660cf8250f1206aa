"""The team's commands, as argument lists."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from netlift.core.errors import InputError

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SHELL_SYNTAX = {"|", "||", "&&", "<", ">", ">>", "2>&1"}


def parse_command(option: str, text: str, folder: Path) -> tuple[str, ...]:
    """Splits a command. A program within `folder` will be run from each copy of it."""
    try:
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None
    if not words:
        raise InputError(f"{option} names no program")
    if syntax := _SHELL_SYNTAX.intersection(words):
        raise InputError(
            f"{option} is run with no shell, so {min(syntax)} has no effect. Use a script."
        )
    if any("{prompt}" in word for word in words):
        raise InputError(f"{option}: the task comes on standard input, and in {{prompt_file}}")
    program = os.path.expanduser(words[0])  # noqa: PTH111 (a Path would drop a leading ./)
    in_folder = shutil.which(folder / program) if os.sep in program else None
    found = shutil.which(program) or in_folder
    if found is None:
        raise InputError(f"{option}: {words[0]!r} is not a program that can be run")
    if os.sep in program:
        path = Path(found).parent.resolve() / Path(found).name
        program = str(
            "{folder}" / path.relative_to(folder) if path.is_relative_to(folder) else path
        )
    return (program, *words[1:])


def fill(command: tuple[str, ...], values: Mapping[str, str]) -> list[str]:
    """Fills in the known placeholders. Other braces, as of JSON, stay as they are."""
    return [_PLACEHOLDER.sub(lambda name: values.get(name[1], name[0]), word) for word in command]
