"""The assets from a day's events to its segments."""

import dagster as dg

from assets.daily import daily_asset
from netlift.settings.config import Config


def signal_assets(config: Config) -> list[dg.AssetsDefinition]:
    return [
        daily_asset("events", config, group="signals"),
        daily_asset("user_turns", config, group="signals"),
        daily_asset("shell_calls", config, group="signals"),
        daily_asset("tasks", config, group="metrics"),
        daily_asset("segments", config, group="metrics"),
    ]
