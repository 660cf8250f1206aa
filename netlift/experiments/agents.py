"""The agent programs that netlift knows how to start."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from netlift.core.errors import InputError
from netlift.settings.experiments import SESSION_ID

# Each program, and the `harness` of its logs.
HARNESSES = {
    "claude": "claude-code",
    "codex": "codex",
    "gemini": "gemini-cli",
    "opencode": "opencode",
}
_TAKE_SESSION_IDS = ("claude", "gemini")
# How a maker's models are named, its own agent, and its name in OpenCode.
_MAKERS = (
    (r"claude|opus|sonnet|haiku", "claude", "anthropic"),
    (r"gpt|o\d|codex", "codex", "openai"),
    (r"gemini", "gemini", "google"),
)


def harness_of(command: Sequence[str]) -> str | None:
    """The agent that a command starts, also behind `env` or `npx`; None if it is not known."""
    for word in command:
        if word.startswith("-"):
            break
        if harness := HARNESSES.get(PurePath(word).stem):
            return harness
    return None


def makers_program(model: str) -> str | None:
    return next((program for names, program, _ in _MAKERS if re.match(names, model)), None)


def command_for(program: str, model: str) -> list[str]:
    """The command that starts one of these agents on a model."""
    if program == "opencode" and "/" not in model:
        provider = next((name for names, _, name in _MAKERS if re.match(names, model)), None)
        if provider is None:
            raise InputError(
                f"OpenCode needs the provider of {model}. Find it with `opencode models`, and "
                f"give --models opencode=PROVIDER/{model} with the other model."
            )
        model = f"{provider}/{model}"
    session = ["--session-id", SESSION_ID] if program in _TAKE_SESSION_IDS else []
    return [program, "--model", model, *session]
