"""What there is to tell: the alerts of the latest day, and failures of the pipeline."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any

from netlift.alerts.table import ALERTS
from netlift.queries.alerts import latest_alerts, latest_day
from netlift.queries.gate_failures import Failure
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home

_FAILED_STEPS_KEY = "alerts/failed_steps.json"


def note_failed_step(home: Home, step: str) -> None:
    """Records a failure that leaves no trace in the warehouse, for `deliver` to send."""
    if not home.config.alerts.send_to:
        return
    with home.store.lock("alerts"):
        steps = home.read_record(_FAILED_STEPS_KEY, dict[str, date]) or {}
        home.write_record(_FAILED_STEPS_KEY, steps | {step: datetime.now(UTC).date()})


def failed_steps(home: Home) -> Iterator[Failure]:
    for step, day in (home.read_record(_FAILED_STEPS_KEY, dict[str, date]) or {}).items():
        message = f"A run failed at {step} on {day}. netlift run, or the Dagster UI, says why."
        yield Failure(f"{day}-failed-{step}", message, day)


def recent_alerts(home: Home, plan: Plan, since: date) -> list[dict[str, Any]] | None:
    """The rows of the newest built day; None if it is too old to be news, or out of date."""
    day = latest_day(home)
    is_news = day is not None and day >= since and plan.is_current(ALERTS.name, day)
    return latest_alerts(home, day).to_dicts() if is_news else None
