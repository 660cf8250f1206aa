"""The simulator's words and commands, read from the TOML files beside this one."""

import msgspec

from netlift.core.package_data import load_toml

Pools = dict[str, tuple[str, ...]]


class Phrases(msgspec.Struct, frozen=True):
    openers: Pools
    details: tuple[str, ...]
    next_requests: Pools
    reactions: Pools
    # In coding sessions these take the place of the reactions of the same names.
    coding_reactions: Pools
    agent: Pools
    # What the user types to wrap up, and the command that the agent then runs.
    wrap_ups: dict[str, str]


class Call(msgspec.Struct, frozen=True):
    command: str
    exit_code: int = 0
    stdout: str = ""
    stderr: str = ""
    # For a model error: the command that should have been run.
    fix: str = ""


PHRASES = load_toml("demo/phrases.toml", Phrases)
# Shell calls by their true verdict.
CALLS = load_toml("demo/calls.toml", dict[str, tuple[Call, ...]])
