"""Finds the call that mended a failed one.

The next call that works is often about something else, so a mend must resemble what failed.
Naming none is better than naming a wrong one.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice, takewhile

from netlift.feedback.sittings import Event
from netlift.shell.commands import Trait, read_command
from netlift.shell.steps import base_name

_WORKED = ("ok", "benign", "check_failed")
_CALLS_AHEAD = 10
_MAX_WORDS = 80
_WORD = re.compile(r"-{0,2}[^\W\d][\w.+-]*")
_ALIKE_WORDS = 0.8
# The shares of the failed command that a mend must keep, and of the mend that this must make up.
_KEPT_SHARE, _OWN_SHARE = 0.8, 0.4
_MAX_PREPARATIONS = 3


def find_mend(sitting: Sequence[Event], failed_at: int) -> int | None:
    """Its place in the sitting. It comes from the same agent, before the person speaks again."""
    programs, words = _gist(sitting[failed_at].tool_input)
    for at in islice(_later_calls(sitting, failed_at), _CALLS_AHEAD):
        if sitting[at].verdict not in _WORKED:
            continue
        _, later = _gist(sitting[at].tool_input)
        if (
            _shared(programs, later) > 0.5
            and _shared(words, later) >= _KEPT_SHARE
            and _shared(later, words) >= _OWN_SHARE
        ):
            return at
    return None


def mending_commands(sitting: Sequence[Event], failed_at: int, mended_at: int) -> str:
    """The mend. A command that worked unchanged is given after those that prepared for it."""
    command = sitting[mended_at].tool_input
    if command != sitting[failed_at].tool_input:
        return command
    between = takewhile(lambda at: at < mended_at, _later_calls(sitting, failed_at))
    acts = [sitting[at].tool_input for at in between if _has_acted(sitting[at])]
    return "\n".join([*acts[-_MAX_PREPARATIONS:], command])


def _later_calls(sitting: Sequence[Event], failed_at: int) -> Iterator[int]:
    failed = sitting[failed_at]
    for at in range(failed_at + 1, len(sitting)):
        event = sitting[at]
        if event.is_human:
            return
        if event.verdict and (event.agent_id, event.model) == (failed.agent_id, failed.model):
            yield at


def _has_acted(call: Event) -> bool:
    command = read_command(call.tool_input)
    changes_files = any(step.kind == "file" for step in command.steps)
    return call.verdict == "ok" and (changes_files or bool(command.traits & Trait.ACTS.value))


def _gist(command: str) -> tuple[dict[str, int], dict[str, int]]:
    """Its programs, and all its words with weights: what it works on counts, options hardly."""
    steps = read_command(command).steps
    # Neither `cd somewhere &&` nor `| head` says what a command is about.
    steps = [
        step
        for at, step in enumerate(steps)
        if step.kind != "trivial"
        and not (step.kind == "viewer" and at and steps[at - 1].source.then == "|")
    ] or steps
    programs = dict.fromkeys((step.name for step in steps if step.name), 1)
    words = dict(programs)
    for argument in (argument for step in steps for argument in step.arguments):
        is_path = not re.search(r"\s", argument)
        for word in _WORD.findall(base_name(argument.rstrip("/.")) if is_path else argument):
            stem = (is_path and word.rpartition(".")[0]) or word
            words.setdefault(stem.lower(), 1 if word.startswith("-") else max(len(stem), 2))
    return programs, dict(islice(words.items(), _MAX_WORDS))


def _shared(words: dict[str, int], others: dict[str, int]) -> float:
    kept = sum(
        weight
        for word, weight in words.items()
        if word in others or any(_is_alike(word, other) for other in others)
    )
    return kept / max(sum(words.values()), 1)


def _is_alike(word: str, other: str) -> bool:
    matcher = SequenceMatcher(None, word[:60], other[:60])
    return matcher.real_quick_ratio() >= _ALIKE_WORDS and matcher.ratio() >= _ALIKE_WORDS
