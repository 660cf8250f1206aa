"""Sends each destination the notices that it lacks. What fails is tried again the next time."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any

import msgspec
from msgspec.structs import replace

from netlift.alerts import table
from netlift.core.fingerprints import digest
from netlift.queries.alerts import latest_alerts, latest_day
from netlift.queries.gate_failures import Failure, failed_gates
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home

_Notice = dict[str, Any]
_ENDED = (table.RECOVERED, table.EXPIRED, table.IDLE)
_FAILED_STEPS_KEY = "alerts/failed_steps.json"
_RETENTION = timedelta(days=366)


class _SentLog(msgspec.Struct):
    """What one destination has been told."""

    # When each notice was sent.
    notices: dict[str, date] = {}
    # For each subject that it takes to be open, the alert's id.
    subjects: dict[str, str] = {}
    # Until when it has asked, by Retry-After, to be sent nothing.
    not_before: datetime | None = None


def deliver(home: Home, now: datetime | None = None) -> list[str]:
    """Sends what is new, and returns a line for each destination that could not be reached."""
    settings = home.config.alerts
    if not settings.send_to:
        return []
    from netlift.notify.webhook import UndeliveredError, send

    now = now or datetime.now(UTC)
    today = now.date()
    since = today - timedelta(settings.recent_days)
    problems = []
    with home.store.lock("alerts"):
        plan = Plan(home, now)
        alerts = _recent_alerts(home, plan, since)
        failures = [*failed_gates(home, plan), *_failed_steps(home)]
        failures = [failure for failure in failures if (failure.day or today) >= since]
        for number, target in enumerate(settings.send_to, 1):
            key = f"alerts/sent/{digest(target)}.json"
            sent = home.read_record(key, _SentLog) or _SentLog()
            news, updated = _unsent(sent, alerts, failures, today)
            failed = f"Alerts were not delivered to entry {number} of alerts.send_to"
            if news and sent.not_before and now < sent.not_before:
                until = f"{sent.not_before:%Y-%m-%d %H:%M} UTC"
                problems.append(
                    f"{failed}: it asked to wait until {until}. A later run sends them."
                )
                continue
            try:
                if news:
                    send(target, news)
            except UndeliveredError as error:
                problems.append(f"{failed}: {error}. A later run tries again.")
                not_before = datetime.now(UTC) + timedelta(seconds=error.retry_after)
                updated = replace(sent, not_before=not_before) if error.retry_after else sent
            if updated != sent:
                home.write_record(key, updated)
    return problems


def _unsent(
    sent: _SentLog, alerts: list[_Notice] | None, failures: list[Failure], today: date
) -> tuple[list[_Notice], _SentLog]:
    """The notices to send, and the log as it will be once they are sent."""
    notices, subjects = ([], sent.subjects) if alerts is None else _changes(sent, alerts)
    notices += [
        {"alert_id": each.id, "state": table.OPEN, "kind": "failure", "message": each.message}
        for each in failures
    ]
    by_key = {f"{notice['alert_id']} {notice['state']}": notice for notice in notices}
    news = {key: notice for key, notice in by_key.items() if key not in sent.notices}
    kept = {key: day for key, day in sent.notices.items() if today - day < _RETENTION}
    return list(news.values()), _SentLog(kept | dict.fromkeys(news, today), subjects)


def _changes(sent: _SentLog, alerts: list[_Notice]) -> tuple[list[_Notice], dict[str, str]]:
    """The alerts that opened or ended, and the open subjects.

    Alerts are matched by subject, since late data can move an onset, and with it the id.
    """
    latest = {_subject(alert): alert for alert in sorted(alerts, key=lambda a: a["opened_on"])}
    notices, subjects = [], {}
    for subject, alert in latest.items():
        known_id = sent.subjects.get(subject)
        # The alert that was told of may have ended, and the next begun, between two runs.
        is_next = any(each["alert_id"] == known_id for each in alerts if each is not alert)
        if alert["state"] == table.OPEN and (known_id is None or is_next):
            notices.append(alert)
            subjects[subject] = alert["alert_id"]
        elif known_id and alert["state"] in _ENDED:
            notices.append(alert | {"alert_id": known_id})
        elif known_id:
            subjects[subject] = known_id
    notices += [
        {
            "alert_id": alert_id,
            "state": "withdrawn",
            "message": f"The alert on {subject} no longer shows in the stored days.",
        }
        for subject, alert_id in sent.subjects.items()
        if subject not in latest
    ]
    return notices, subjects


def _subject(alert: _Notice) -> str:
    whose = "the task mix" if alert["cause"] == table.TASK_MIX else alert["model"] or "all models"
    return f"{whose} ({alert['kind']}, {alert['metric']})"


def note_failed_step(home: Home, step: str) -> None:
    """Records a failure that leaves no trace in the warehouse, for `deliver` to send."""
    if not home.config.alerts.send_to:
        return
    with home.store.lock("alerts"):
        steps = home.read_record(_FAILED_STEPS_KEY, dict[str, date]) or {}
        home.write_record(_FAILED_STEPS_KEY, steps | {step: datetime.now(UTC).date()})


def _failed_steps(home: Home) -> Iterator[Failure]:
    for step, day in (home.read_record(_FAILED_STEPS_KEY, dict[str, date]) or {}).items():
        message = f"A run failed at {step} on {day}. netlift run, or the Dagster UI, says why."
        yield Failure(f"{day}-failed-{step}", message, day)


def _recent_alerts(home: Home, plan: Plan, since: date) -> list[_Notice] | None:
    """The rows of the newest built day; None if it is too old to be news, or out of date."""
    day = latest_day(home)
    is_news = day is not None and day >= since and plan.is_current(table.ALERTS.name, day)
    return latest_alerts(home, day).to_dicts() if is_news else None
