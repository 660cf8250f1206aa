"""The [shell] section of netlift.toml."""

import re
from typing import Literal

from netlift.core.verdicts import Verdict
from netlift.settings.section import Section, check_pattern


class Rule(Section, frozen=True):
    """A verdict for the calls that meet every condition. One item of a list is enough."""

    name: str
    verdict: Verdict
    when: Literal["failed", "masked", "always"] = "failed"
    programs: tuple[str, ...] = ()
    exit_codes: tuple[int, ...] = ()
    command: str = ""
    output: str = ""
    unless_output: str = ""
    has_run: bool = True

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise ValueError("`name` must be in lower case, with digits and underscores")
        if not (self.programs or self.exit_codes or self.command or self.output):
            raise ValueError("give at least one of `programs`, `exit_codes`, `command`, `output`")
        for key in ("command", "output", "unless_output"):
            if pattern := getattr(self, key):
                check_pattern(f"`{key}`", pattern)


class ShellSettings(Section, frozen=True):
    rules: tuple[Rule, ...] = ()
    disposable_folders: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for folder in self.disposable_folders:
            if not folder or "/" in folder or "\\" in folder:
                raise ValueError(f"`disposable_folders` takes names, not paths: {folder!r}")
