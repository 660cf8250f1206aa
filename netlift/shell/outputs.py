"""Readies a call's output for the rules."""

import re

import polars as pl

from netlift.section import Section
from netlift.shell.commands import Command
from netlift.shell.datafiles import load_data
from netlift.shell.rules import any_of, in_ascii


class _OutputsFile(Section, frozen=True):
    exit_codes: tuple[str, ...]
    framing: tuple[str, ...]
    noise: tuple[str, ...]


_FILE = load_data("outputs", _OutputsFile)
_HEAD_CHARS, _TAIL_CHARS = 8_000, 16_000
_TERMINAL_CODES = r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\(B|[\r\x0f]"
_SIGNED_LINE = (
    r"(?m)^(?:/[[:word:]/.-]*/)?(?:\(eval\)|[A-Za-z-][[:word:]-]*(?:3\.[0-9]+)?) ?:.{1,400}"
)
_SIGNATURE = re.compile(r"(?:/[\w/.-]*/)?([^:/ ]+) ?:")
_SHELL_SIGNATURE = re.compile(
    r"(?:/[\w/.-]*/)?(?:\(eval\)|-?(?:ba|z|da|k)?sh):(?:([a-z.]+):(?=\d))?"
    r"(?: -c:| eval:)?(?: line \d+:| ?\d+:)? ?"
)
_OTHER_NAMES = {"ugrep": "grep", "bfs": "find", "gawk": "awk", "ggrep": "grep", "gsed": "sed"}
_MISSING = re.compile(r"No such file|cannot access|does not exist")
_MAX_COMPLAINTS = 40


def shortened(output: pl.Expr) -> pl.Expr:
    """Causes stand at the start of an output or at its end."""
    ends = pl.concat_str(output.str.head(_HEAD_CHARS), output.str.tail(_TAIL_CHARS), separator="\n")
    return pl.when(output.str.len_chars() > _HEAD_CHARS + _TAIL_CHARS).then(ends).otherwise(output)


def stated_exit_code(output: pl.Expr) -> pl.Expr:
    """The exit code that a harness wrote into the text."""
    found = (output.str.extract(f"(?m){pattern}") for pattern in in_ascii(_FILE.exit_codes))
    return pl.coalesce(found).cast(pl.Int64, strict=False)


def cleaned(output: pl.Expr) -> pl.Expr:
    """What the command itself printed."""
    return (
        output.str.replace_all(_TERMINAL_CODES, "")
        .str.replace_all(any_of(in_ascii(_FILE.framing)), "\n")
        .str.replace_all(any_of(in_ascii(_FILE.noise)), "")
        .str.strip_chars()
    )


def signed_lines(outputs: pl.Series) -> list[list[str]]:
    """Each output's last lines of the form "name: message"."""
    return outputs.str.extract_all(_SIGNED_LINE).list.tail(_MAX_COMPLAINTS).to_list()


def own_complaints(lines: list[str], command: Command, text: str, has_failed: bool) -> list[str]:
    """The lines that the command's own programs signed. The shell's are signed "shell"."""
    steps = {step.name: step for step in command.steps}
    complaints = []
    for line in lines:
        if shell := _SHELL_SIGNATURE.match(line):
            message = line[shell.end() :]
            # A log that is being printed may hold a shell's complaints about other commands.
            if has_failed or not command.only_prints or _quotes(message, text):
                complaints.append(f"shell: {shell[1] + ': ' if shell[1] else ''}{message}")
        elif signature := _SIGNATURE.match(line):
            name = signature[1].lower()
            name = "python" if name.startswith("python") else _OTHER_NAMES.get(name, name)
            step = steps.get(name)
            if step and not (step.is_guarded and _MISSING.search(line)):
                complaints.append(f"{name}:{line[signature.end() :]}")
    return complaints


def _quotes(message: str, text: str) -> bool:
    return any(part in text for part in message.split(": ") if part)
