"""The call that fixed a failed one, and the commands that show how."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from netlift.failures.sittings import Event
from netlift.metrics.recoveries import first_fix
from netlift.shell.commands import Trait, read_command

_MAX_PREPARATIONS = 3


def find_fix(sitting: Sequence[Event], failed_at: int) -> int | None:
    """The position of the fix: a call by the same agent, before the person speaks again."""
    later = (
        (sitting[at].tool_input, sitting[at].verdict) for at in _later_calls(sitting, failed_at)
    )
    fix = first_fix(sitting[failed_at].tool_input, later)
    return next(islice(_later_calls(sitting, failed_at), fix.position, None)) if fix else None


def fix_commands(sitting: Sequence[Event], failed_at: int, fixed_at: int) -> str:
    """The fixing command. If it is unchanged, the commands that prepared for it come first."""
    command = sitting[fixed_at].tool_input
    if command != sitting[failed_at].tool_input:
        return command
    between = takewhile(lambda at: at < fixed_at, _later_calls(sitting, failed_at))
    changes = [sitting[at].tool_input for at in between if _made_a_change(sitting[at])]
    return "\n".join([*changes[-_MAX_PREPARATIONS:], command])


def _later_calls(sitting: Sequence[Event], failed_at: int) -> Iterator[int]:
    failed = sitting[failed_at]
    for at in range(failed_at + 1, len(sitting)):
        event = sitting[at]
        if event.is_human:
            return
        if event.verdict and (event.agent_id, event.model) == (failed.agent_id, failed.model):
            yield at


def _made_a_change(call: Event) -> bool:
    command = read_command(call.tool_input)
    changes_files = any(step.kind == "file" for step in command.steps)
    return call.verdict == "ok" and (changes_files or bool(command.traits & Trait.ACTS.value))
