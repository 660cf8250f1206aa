"""Whether a later shell call fixed a failed one: the rule of shell_recovery and of `failures`.

The next call that works is often about something else, so a fix must resemble what failed.
"""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import filterfalse, islice
from typing import NamedTuple

import polars as pl

from netlift.shell.steps import base_name, read_steps

_WORKED = ("ok", "benign", "check_failed")
_CALLS_AHEAD = 10
_MAX_WORDS = 80
# The dash in `01-intro.md` starts no option.
_WORD = re.compile(r"(?:(?<!\w)--?)?[^\W\d][\w.+-]*")
_OPTION_WITH_VALUE = re.compile(r"--[\w-]+=[\w.,-]*")
_ALIKE_WORDS = 0.8
# The shares of the failed command that a fix must keep, and of the fix that this must make up.
_KEPT_SHARE, _OWN_SHARE = 0.8, 0.4
_RECOVERY_BY_TRIES = {1: "first_try", 2: "second_try"}


class Fix(NamedTuple):
    # Among the later calls.
    position: int
    # The later calls that resemble the failed one, up to and including this one.
    tries: int


def first_fix(failed: str, later: Iterable[tuple[str, str | None]]) -> Fix | None:
    """The first call that works and resembles `failed`, among (command, verdict) pairs."""
    tries = 0
    for position, (command, verdict) in enumerate(islice(later, _CALLS_AHEAD)):
        if failed and _resembles(failed, command):
            tries += 1
            if verdict in _WORKED:
                return Fix(position, tries)
    return None


def with_recoveries(calls: pl.DataFrame) -> pl.DataFrame:
    """Adds `recovery` to calls in order. It is null where the failed command was not logged."""
    turn = ("sitting", "reply_number", "agent_id")
    chosen = (
        calls.filter("has_run", ~pl.col("is_dictated"))
        .select("event_number", *turn, "verdict", command=pl.col("tool_input").fill_null(""))
        .filter((pl.col("verdict") == "model_error").any().over(turn))
    )
    turns = chosen.group_by(turn).agg("event_number", "command", "verdict").drop(turn)
    rows = [
        (numbers[at], _recovery(commands, verdicts, at))
        for numbers, commands, verdicts in turns.iter_rows()
        for at, verdict in enumerate(verdicts)
        if verdict == "model_error" and commands[at]
    ]
    schema = pl.Schema({"event_number": calls.schema["event_number"], "recovery": pl.String()})
    recoveries = pl.DataFrame(rows, schema=schema, orient="row")
    return calls.join(recoveries, on="event_number", how="left", maintain_order="left")


def _recovery(commands: list[str], verdicts: list[str], failed_at: int) -> str:
    later = ((commands[at], verdicts[at]) for at in range(failed_at + 1, len(commands)))
    fix = first_fix(commands[failed_at], later)
    return _RECOVERY_BY_TRIES.get(fix.tries, "later") if fix else "abandoned"


def _resembles(failed: str, command: str) -> bool:
    if failed == command:
        return True
    (programs, words), (_, later) = _command_words(failed), _command_words(command)
    return (
        _overlap(programs, later) > 0.5
        and _overlap(words, later) >= _KEPT_SHARE
        and _overlap(later, words) >= _OWN_SHARE
    )


@lru_cache(maxsize=256)
def _command_words(command: str) -> tuple[dict[str, int], dict[str, int]]:
    """The command's programs, and its words other than options, weighted by length."""
    steps = read_steps(command)
    # Neither `cd somewhere &&` nor `| head` says what a command is about, but `echo input |` does.
    piped = [step for step in steps if step.kind == "trivial" and step.source.then == "|"]
    steps = [
        step
        for at, step in enumerate(steps)
        if step.kind != "trivial"
        and not (step.kind == "viewer" and at and steps[at - 1].source.then == "|")
    ] or steps
    programs = dict.fromkeys((step.name for step in steps if step.name), 1)
    words = dict(programs)
    # Code given to an interpreter tool may name no program.
    arguments = [word for step in steps + piped for word in step.arguments]
    for argument in filterfalse(_OPTION_WITH_VALUE.fullmatch, arguments) if programs else [command]:
        is_path = not re.search(r"\s", argument)
        for word in _WORD.findall(base_name(argument.rstrip("/.")) if is_path else argument):
            stem = (is_path and word.rpartition(".")[0]) or word
            if not word.startswith("-"):
                words.setdefault(stem.lower(), max(len(stem), 2))
    words = dict(islice(words.items(), _MAX_WORDS))
    return dict(islice(programs.items(), _MAX_WORDS)) or words, words


def _overlap(words: dict[str, int], others: dict[str, int]) -> float:
    kept = sum(
        weight
        for word, weight in words.items()
        if word in others or any(_is_alike(word, other) for other in others)
    )
    return kept / max(sum(words.values()), 1)


@lru_cache(maxsize=4096)
def _is_alike(word: str, other: str) -> bool:
    if len(word) == len(other) and sorted(word) == sorted(other):
        return True
    word, other = word[:60], other[:60]
    # Most pairs share too few letters, which is told without making a matcher.
    if 2 * sum(map(other.__contains__, word)) / (len(word) + len(other)) < _ALIKE_WORDS:
        return False
    return SequenceMatcher(None, word, other).ratio() >= _ALIKE_WORDS
