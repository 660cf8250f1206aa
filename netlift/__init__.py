"""A causal leaderboard of AI models, from your own agent logs.

The names in `__all__` are the public API. Every submodule is private.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from netlift.core.errors import InputError, NetliftError
from netlift.core.telemetry import disable_telemetry as _disable_telemetry

if _TYPE_CHECKING:
    from netlift.causal.api import net_improvement
    from netlift.causal.before_after_api import before_after
    from netlift.causal.ranking_api import rank_segments
    from netlift.causal.routing import assign
    from netlift.intake.read_logs import read_logs
    from netlift.intent.api import classify_turns
    from netlift.logs.event import Event, LogFormat
    from netlift.logs.log_input import LogInput
    from netlift.privacy.api import redact
    from netlift.shell.api import judge_shell

# Here, because this runs before any submodule can import one of those libraries.
_disable_telemetry()

__all__ = [
    "Event",
    "InputError",
    "LogFormat",
    "LogInput",
    "NetliftError",
    "assign",
    "before_after",
    "classify_turns",
    "judge_shell",
    "net_improvement",
    "rank_segments",
    "read_logs",
    "redact",
]

# Loaded on first use, so that importing netlift stays quick.
_LAZY_MODULES = {
    "Event": "netlift.logs.event",
    "LogFormat": "netlift.logs.event",
    "LogInput": "netlift.logs.log_input",
    "assign": "netlift.causal.routing",
    "before_after": "netlift.causal.before_after_api",
    "classify_turns": "netlift.intent.api",
    "judge_shell": "netlift.shell.api",
    "net_improvement": "netlift.causal.api",
    "rank_segments": "netlift.causal.ranking_api",
    "read_logs": "netlift.intake.read_logs",
    "redact": "netlift.privacy.api",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'netlift' has no attribute {name!r}")
    return getattr(_import_module(_LAZY_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
