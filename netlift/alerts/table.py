"""The contract of the alerts table."""

import polars as pl

from netlift.core.contract import WINDOW_COLUMNS, Column, Table

DROP, NEGATIVE_GAIN, LOW_STEERABILITY = KINDS = ("drop", "negative_gain", "low_steerability")
MODEL, TASK_MIX, ENVIRONMENT = CAUSES = ("model", "task_mix", "environment")
STATES = ("open", "recovered", "expired", "idle", "superseded")
OPEN, RECOVERED, EXPIRED, IDLE, SUPERSEDED = STATES

_DAYS = ("segments.day",)
_LEVELS = tuple(f"segments.{name}" for name in ("model", "task_type", "task_success", "user_id"))


def _level(description: str) -> Column:
    return Column(pl.Float64, description, minimum=-1, maximum=1, derived_from=_LEVELS)


ALERTS = Table(
    name="alerts",
    key=("day", "alert_id"),
    columns={
        "day": Column(pl.Date, "The last day that was looked at.", derived_from=_DAYS),
        "alert_id": Column(pl.String, "The same on every day of an alert.", derived_from=_DAYS),
        "state": Column(pl.String, "Open, or why it is not.", values=STATES, derived_from=_LEVELS),
        "kind": Column(pl.String, "What was found.", values=KINDS),
        "metric": Column(pl.String, "A metric column of segments."),
        "model": Column(
            pl.String, "Null for all models.", nullable=True, derived_from=("segments.model",)
        ),
        "cause": Column(pl.String, "By the days so far.", values=CAUSES, derived_from=_LEVELS),
        "onset": Column(pl.Date, "The likeliest first bad day.", derived_from=_DAYS),
        "opened_on": Column(pl.Date, "The day whose data made it sure.", derived_from=_DAYS),
        "before": _level("The level, or the gain, before the onset."),
        "after": _level("The same since the onset."),
        "p_value": Column(pl.Float64, "Of the one test that opened it.", minimum=0, maximum=1),
        "message": Column(pl.String, "All of this, for a person.", derived_from=_LEVELS),
        **WINDOW_COLUMNS,
    },
)
