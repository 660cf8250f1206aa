"""The stages that build a table by day, upstream first."""

from netlift.settings.config import Config
from netlift.stages import alerts, events, net_improvement, segments, shell_calls, tasks, user_turns
from netlift.stages.stage import Stage

_MODULES = (events, user_turns, shell_calls, tasks, segments, net_improvement, alerts)
STAGES: dict[str, Stage] = {module.STAGE.name: module.STAGE for module in _MODULES}


def stage_versions(config: Config) -> dict[str, str]:
    return {name: stage.version(config) for name, stage in STAGES.items()}
