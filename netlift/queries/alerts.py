"""The stored alerts, for commands that only read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from netlift.alerts.table import ALERTS, DROP, EXPIRED, MODEL, OPEN, TASK_MIX
from netlift.queries.segments import stored_days
from netlift.queries.standings import Row
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_days, read_parquet


@dataclass(frozen=True)
class Regression:
    """The alerts on one model, on all models or on the mix of tasks, the surest drop first."""

    alerts: list[Row]

    @property
    def model(self) -> str | None:
        model: str | None = self.alerts[0]["model"]
        return model

    @property
    def onset(self) -> date:
        onset: date = self.alerts[0]["onset"]
        return onset

    @property
    def open_alerts(self) -> list[Row]:
        return [alert for alert in self.alerts if alert["state"] == OPEN]

    @property
    def is_open(self) -> bool:
        return bool(self.open_alerts)

    @property
    def is_models_own(self) -> bool:
        """Whether a model itself got worse, as against falling behind or falling with the rest."""
        return (self.alerts[0]["kind"], self.alerts[0]["cause"]) == (DROP, MODEL)


def latest_day(home: Home, last: date | None = None) -> date | None:
    days = published_days(home.store, ALERTS.name)
    return max((day for day in days if day <= (last or date.max)), default=None)


def latest_alerts(home: Home, last: date | None = None) -> pl.DataFrame:
    """The rows of the newest built day up to `last`, in every state."""
    day = latest_day(home, last)
    return read_parquet(home.store, partition_key(ALERTS.name, day)) if day else ALERTS.empty()


def regressions(home: Home, last: date | None) -> list[Regression]:
    """Those that are open, then those that expired without recovering."""
    alerts = latest_alerts(home, last).filter(pl.col("state").is_in([OPEN, EXPIRED]))
    ordered = alerts.sort(pl.col("state") != OPEN, pl.col("kind") != DROP, "p_value", "alert_id")
    groups = ordered.group_by("model", pl.col("cause") == TASK_MIX, maintain_order=True)
    return [Regression(rows.to_dicts()) for _, rows in groups]


def declines_in(
    home: Home, found: Sequence[Regression], first: date | None, last: date | None
) -> dict[str | None, date]:
    """As `declines`, for the stored days of a period."""
    return declines(found, stored_days(home, first, last, "segments")[0]) if found else {}


def declines(found: Sequence[Regression], first: date) -> dict[str | None, date]:
    """The models that themselves got worse after that day, each with the day on which it began."""
    return {each.model: each.onset for each in found if each.is_models_own and each.onset > first}
