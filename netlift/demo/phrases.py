"""The simulator's words and commands, read from the TOML files beside this one."""

from importlib.resources import files

import msgspec

Pools = dict[str, tuple[str, ...]]


class Phrases(msgspec.Struct, frozen=True):
    openers: Pools
    details: tuple[str, ...]
    next_requests: Pools
    reactions: Pools
    agent: Pools


class Call(msgspec.Struct, frozen=True):
    command: str
    exit_code: int = 0
    stdout: str = ""
    stderr: str = ""
    # For a model error: the command that should have been run.
    fix: str = ""


def load_phrases() -> Phrases:
    return msgspec.toml.decode(_read("phrases.toml"), type=Phrases)


def load_calls() -> dict[str, tuple[Call, ...]]:
    """Shell calls by their true verdict."""
    return msgspec.toml.decode(_read("calls.toml"), type=dict[str, tuple[Call, ...]])


def _read(name: str) -> bytes:
    return files("netlift.demo").joinpath(name).read_bytes()
