"""What the tests of stage versions share."""

from datetime import date
from pathlib import Path

from netlift.stages.registry import STAGES

CHECKOUT = Path(__file__).parents[2]
DAY = date(2026, 3, 1)
CHUNKED = {"user_turns", "shell_calls", "tasks", "segments"}


def versions(config):
    return {name: stage.version(config) for name, stage in STAGES.items()}


def changed(before, after):
    return {name for name in before if before[name] != after[name]}
