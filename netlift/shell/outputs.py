"""Cleans a call's output and extracts its error lines for the rules."""

import re

import polars as pl

from netlift.core.package_data import load_toml
from netlift.settings.section import Section
from netlift.shell.commands import Command, Trait
from netlift.shell.rules import any_of, in_ascii
from netlift.shell.steps import Step, base_name
from netlift.shell.trials import tried_programs
from netlift.shell.wrong_paths import is_excused


class _OutputsFile(Section, frozen=True):
    exit_codes: tuple[str, ...]
    framing: tuple[str, ...]
    noise: tuple[str, ...]


_FILE = load_toml("shell/data/outputs.toml", _OutputsFile)
_HEAD_CHARS, _TAIL_CHARS = 8_000, 16_000
_TERMINAL_CODES = r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\(B|[\r\x0f]"
# A harness's label in front of an error line, as in "Error: cat: ...".
_ERROR_LABEL = r"\AError: ([^ \n]+: )"
_PREFIXED_LINE = r"(?m)^(?:/[[:word:]/.-]*/)?(?:\(eval\)|[A-Za-z-][[:word:]-]*(?:3\.[0-9]+)?) ?:.+"
_PREFIX = re.compile(r"(?:/[\w/.-]*/)?([^:/ ]+) ?:")
_SHELL_PREFIX = re.compile(
    r"(?:/[\w/.-]*/)?(?:\(eval\)|-?(?:ba|z|da|k)?sh):(?:([a-z.]+):(?=\d))?"
    r"(?: -c:| eval:)?(?: line \d+:| ?\d+:)? ?"
)
_OTHER_NAMES = {"ugrep": "grep", "bfs": "find", "gawk": "awk", "ggrep": "grep", "gsed": "sed"}
_MISSING = re.compile(r"No such file|cannot access|does not exist")
_NO_PATH = re.compile(r"no such file|can't cd", re.I)
_UNMATCHED_GLOB = re.compile(r"no matches found: ([^-][^\[?(]*)")
_ABSENT = "absent:"
_MAX_COMPLAINTS = 40
_MAX_LINE_CHARS = 600
# PowerShell names the cmdlet, even when the command used an alias.
_CMDLET = re.compile(r"(?:get|set|new|remove|copy|move|select)-(?:content|\w*item|location|string)")


def shortened(output: pl.Expr) -> pl.Expr:
    """The head and the tail of a long output, where causes stand."""
    ends = pl.concat_str(output.str.head(_HEAD_CHARS), output.str.tail(_TAIL_CHARS), separator="\n")
    return pl.when(output.str.len_chars() > _HEAD_CHARS + _TAIL_CHARS).then(ends).otherwise(output)


def stated_exit_code(output: pl.Expr) -> pl.Expr:
    """The exit code that a harness wrote into the text."""
    found = (output.str.extract(f"(?m){pattern}") for pattern in in_ascii(_FILE.exit_codes))
    # All that early Claude Code says of a failure that printed nothing.
    silent_failure = pl.when(output == "Error").then(pl.lit("1"))
    return pl.coalesce(*found, silent_failure).cast(pl.Int64, strict=False)


def cleaned(output: pl.Expr) -> pl.Expr:
    """The output without terminal codes, the harness's framing and a login shell's noise."""
    return (
        output.str.replace_all(_TERMINAL_CODES, "")
        .str.replace(_ERROR_LABEL, "$1")
        .str.replace_all(any_of(in_ascii(_FILE.framing)), "\n")
        .str.replace_all(any_of(in_ascii(_FILE.noise)), "")
        .str.strip_chars()
    )


def prefixed_lines(outputs: pl.Series) -> list[list[str]]:
    """Each output's last lines of the form "name: message"."""
    return outputs.str.extract_all(_PREFIXED_LINE).list.tail(_MAX_COMPLAINTS).to_list()


def own_complaints(lines: list[str], command: Command, text: str, has_failed: bool) -> list[str]:
    """The "name: message" lines of the command's own programs. Any shell is named "shell".

    A missing path that is not held against the model becomes the line "absent:".
    """
    tried = tried_programs(command.steps) if command.traits & Trait.TRIES_PROGRAM.value else ()
    complaints = []
    for line in (line[:_MAX_LINE_CHARS] for line in lines):
        if shell := _SHELL_PREFIX.match(line):
            message = (f"{shell[1]}: " if shell[1] else "") + line[shell.end() :]
            if _is_excused_by_shell(message, command.steps):
                complaints.append(_ABSENT)
            elif _is_about(message, command, text, has_failed):
                complaints.append(f"shell: {message}")
        elif prefix := _PREFIX.match(line):
            name = prefix[1].lower()
            name = "python" if name.startswith("python") else _OTHER_NAMES.get(name, name)
            step = _author(line, name, command.steps)
            if step and _MISSING.search(line) and is_excused(command.steps, step):
                complaints.append(_ABSENT)
            elif (step or _CMDLET.fullmatch(name)) and name not in tried:
                complaints.append(f"{name}:{line[prefix.end() :]}")
    return complaints


def _author(line: str, name: str, steps: list[Step]) -> Step | None:
    """Of the steps that run this program, the one with the longest argument that the line names."""
    return max(
        (step for step in steps if step.name == name),
        key=lambda step: max((len(word) for word in step.arguments if word in line), default=0),
        default=None,
    )


def _is_excused_by_shell(message: str, steps: list[Step]) -> bool:
    """Whether the shell misses a path that is excused: a pattern's, or the folder of a `cd`."""
    if glob := _UNMATCHED_GLOB.fullmatch(message):
        # The shell reports the pattern with `~` and variables expanded.
        ending = glob[1][glob[1].find("*") :]
        owners = [step for step in steps if any(word.endswith(ending) for word in step.arguments)]
        # A pattern that was meant for `find` or `grep` itself lacks its quotes.
        return any(
            (step.name in ("ls", "rm") or "/" in glob[1]) and is_excused(steps, step)
            for step in owners[:1]
        )
    step = _author(message, "cd", steps) if message.startswith("cd: ") else None
    return step is not None and is_excused(steps, step)


def _is_about(message: str, command: Command, text: str, has_failed: bool) -> bool:
    """Whether a shell's complaint is about this command, and not in a log or from a Makefile."""
    if message.startswith(("type:", "hash:")):
        return False
    may_be_in_a_log = not has_failed and command.traits & Trait.SHOWS_CONTENTS.value
    may_be_a_childs = command.traits & Trait.RUNS_WORK.value and _NO_PATH.search(message)
    if not (may_be_in_a_log or may_be_a_childs):
        return True
    subjects = (base_name(part.rstrip("/")) for part in message.removeprefix("cd: ").split(": "))
    return any(subject and subject.removeprefix("can't cd to ") in text for subject in subjects)
