"""The agent programs that netlift knows how to start."""

from collections.abc import Sequence
from pathlib import PurePath

from netlift.settings.experiments import SESSION_ID

# Each program, and the `harness` of its logs.
_HARNESSES = {
    "claude": "claude-code",
    "codex": "codex",
    "gemini": "gemini-cli",
    "opencode": "opencode",
}
_PROGRAMS = {harness: program for program, harness in _HARNESSES.items()}
_TAKE_SESSION_IDS = ("claude", "gemini")


def harness_of(command: Sequence[str]) -> str | None:
    """The agent that a command starts, also behind `env` or `npx`; None if it is not known."""
    for word in command:
        if word.startswith("-"):
            break
        if harness := _HARNESSES.get(PurePath(word).stem):
            return harness
    return None


def command_for(harness: str | None, model: str) -> list[str] | None:
    """The command that starts this agent on a model; None for an unknown agent."""
    if (program := _PROGRAMS.get(harness or "")) is None:
        return None
    session = ["--session-id", SESSION_ID] if program in _TAKE_SESSION_IDS else []
    return [program, "--model", model, *session]
