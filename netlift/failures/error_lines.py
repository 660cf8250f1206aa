"""Finds the error's line in a call's output, and normalises it for grouping."""

import re
from collections.abc import Sequence

import polars as pl

from netlift.failures.sittings import Event
from netlift.settings.shell import ShellSettings
from netlift.shell.outputs import cleaned
from netlift.shell.rules import any_of, ordered_rules

_MAX_LINE_CHARS = 600
_MAX_PATTERN_CHARS = 140
_ERROR_WORDS = (
    r"(?i)\b(?:error|fatal|cannot|can't|denied|not found|no such|invalid|timed out)|Error\b"
)
# What is missing is the point of these messages, so its name stays.
_MISSING_THINGS = (
    (re.compile(r"command not found: ([\w.+-]+)"), "{}: command not found"),
    (re.compile(r"([\w.+-]+): (?:command )?not found$"), "{}: command not found"),
    (re.compile(r"No module named '?([\w-]+)"), "No module named {}"),
    (re.compile(r"Cannot find (?:module|package) '(@?\w[\w./-]*)'"), "Cannot find module {}"),
)
# Many programs pass on the system's words, each with a preamble of its own.
_SYSTEM_MESSAGE = re.compile(
    r"(?i)no such file or directory|is a directory|not a directory|operation not permitted"
    r"|permission denied|read-only file system|no space left on device|address already in use"
    r"|no such host|could not resolve host|connection refused|no matches found"
)
_SHELL_PREFIX = re.compile(
    r"^.*?(?:\(eval\)|\b(?:ba|z|da|k)?sh):(?: -c:| eval:)?(?: line \d+:| ?\d+:)? ?"
)
_PLACEHOLDERS = tuple(
    (re.compile(pattern), placeholder)
    for pattern, placeholder in (
        (r"\b[a-z]+://[^\s'\"`]+", "<url>"),
        (r"""(?<!\w)(?:[`'‘][^`'’:]{2,}[`'’]|"[^":]{2,}")""", "<name>"),
        (r"[^\s:'\"`]*[/\\][^\s:'\"`]+", "<path>"),
        (r"\b[\w-]+(?:\.[a-z][\w-]*)+", "<path>"),
        (r"\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b", "<id>"),
        (r"(?<= )--[\w-]+(?:=\S+)?", "<option>"),
        # A status code says what went wrong.
        (r"(?<![\w<])(?![45]\d\d [A-Z])v?\d+(?:\.\d+)*(?:m?s|m|h)?\b", "<n>"),
        (r"<n>(?: <n>)+", "<n>"),
        (r"\s+", " "),
    )
)


def error_lines(calls: Sequence[Event], settings: ShellSettings) -> list[str]:
    """Each call's first line that its rule matches, else an error-like one, else the last."""
    patterns: dict[str, list[str]] = {}
    for rule in ordered_rules(settings):
        # A complaint's pattern expects the line with its signature tidied, so it is unanchored.
        complaints = [re.sub(r"^\^(?:shell: )?", "", pattern) for pattern in rule.complaint]
        patterns.setdefault(rule.name, []).extend([*rule.output, *complaints])
    outputs = [(call.reason, call.output) for call in calls]
    frame = pl.DataFrame(outputs, {"reason": pl.String, "line": pl.String}, orient="row")
    line = pl.col("line")
    is_error = line.str.contains(_ERROR_WORDS)
    lines = (
        frame.with_row_index("call")
        .with_columns(cleaned(line).str.split("\n"))
        .explode("line")
        .with_columns(line.str.strip_chars())
        .filter(line != "")
    )
    found = [""] * len(calls)
    for (reason,), rows in lines.group_by("reason"):
        choices = [line.filter(is_error).last(), line.last()]
        if patterns.get(reason):
            decided = line.str.contains(any_of(tuple(patterns[reason])))
            choices[:0] = [line.filter(decided & is_error).first(), line.filter(decided).first()]
        for call, chosen in rows.group_by("call").agg(pl.coalesce(choices)).iter_rows():
            found[call] = chosen[:_MAX_LINE_CHARS]
    return found


def normalised(line: str) -> str:
    """The line with placeholders for paths, names and numbers."""
    for pattern, template in _MISSING_THINGS:
        if missing := pattern.search(line):
            return template.format(missing[1])
    if message := _SYSTEM_MESSAGE.search(line):
        return message[0].capitalize()
    line = _SHELL_PREFIX.sub("", line)
    for pattern, placeholder in _PLACEHOLDERS:
        line = pattern.sub(placeholder, line)
    return line.strip()[:_MAX_PATTERN_CHARS]
