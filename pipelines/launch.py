"""Runs the jobs in this process, for the command line. The runs show in the Dagster UI."""

from datetime import date
from typing import Any

import dagster as dg

from assets.common import asset_key
from assets.daily import DAYS_TAG, STALE
from netlift.core.errors import NetliftError
from netlift.core.extras import require_extra
from netlift.intake.ingest import is_index_due
from netlift.notify.delivery import deliver
from netlift.notify.notices import note_failed_step
from netlift.stages.plan import PendingDay, Plan
from netlift.warehouse.home import Home
from pipelines.assembly import build_definitions
from pipelines.failures import is_recorded, step_name
from pipelines.instance import COMMAND_LINE, LAUNCHED_BY_TAG, command_line_instance
from pipelines.jobs import DAYS_JOB, INTAKE_JOB

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def read_sources(home: Home) -> None:
    _execute(home, INTAKE_JOB.name)
    if is_index_due(home):
        # A held-back file stopped the run, and the other files are still to be indexed.
        _execute(home, INTAKE_JOB.name, asset_selection=[asset_key("session_index")])


def build_stale_days(home: Home) -> None:
    """Blocked days are tried again, once."""
    pending = Plan(home).pending()
    if pending and home.config.cluster.workers:
        _build_on_workers(home)
    elif pending:
        _build(home, STALE, _latest_unblocked(pending), date.min, date.max)


def rebuild_days(home: Home, first: date, last: date) -> None:
    """Stale days that the period's windows reach back to are built with it."""
    plan = Plan(home)
    days = [day for day in plan.days if first <= day <= last]
    for earlier in reversed(plan.pending()):
        if 0 < (first - earlier.day).days < home.config.pipeline.window_days:
            first = earlier.day
    if days and home.config.cluster.workers:
        _build_on_workers(home, (first, last))
    elif days:
        _build(home, f"{first}..{last}", days[-1], first, last)


def _build_on_workers(home: Home, period: tuple[date, date] | None = None) -> None:
    require_extra("celery", "cluster.workers")
    from pipelines.cluster.dispatch import build_on_workers

    build_on_workers(home, period)


def _build(home: Home, days_tag: str, partition: date, first: date, last: date) -> None:
    """A run ends where its own partition fails. Go on from another, while that gets anywhere."""
    seen: list[list[PendingDay]] = []
    while True:
        has_finished = _execute(home, DAYS_JOB.name, days_tag, partition_key=str(partition))
        pending = [p for p in Plan(home).pending() if first <= p.day <= last]
        is_stuck = all(p.is_blocked for p in pending) and not is_index_due(home)
        if not pending or is_stuck or pending in seen:
            break
        seen.append(pending)
        partition = _latest_unblocked(pending)
    if not has_finished:
        _execute(home, DAYS_JOB.name, asset_selection=[asset_key("report")])


def _latest_unblocked(pending: list[PendingDay]) -> date:
    return max(pending, key=lambda p: (not p.is_blocked, p.day)).day


def _execute(home: Home, job_name: str, days_tag: str | None = None, **selection: Any) -> bool:
    """Whether the run came to its end."""
    job = build_definitions(home).resolve_job_def(job_name)
    tags = {LAUNCHED_BY_TAG: COMMAND_LINE} | ({DAYS_TAG: days_tag} if days_tag else {})
    with command_line_instance(home) as instance:
        try:
            result = job.execute_in_process(
                _QUIET, instance=instance, tags=tags, raise_on_error=False, **selection
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
    for event in result.get_step_failure_events():
        _raise_unless_recorded(home, event, is_building_days=days_tag is not None)
    return result.success


def _raise_unless_recorded(home: Home, event: dg.DagsterEvent, is_building_days: bool) -> None:
    name = step_name(event)
    failure = event.step_failure_data
    if failure.error and failure.error.cls_name == "DagsterExecutionInterruptedError":
        raise KeyboardInterrupt
    # The report may fail on a day that a further run mends; it then runs again, alone.
    if is_recorded(event) or (name == "report" and is_building_days):
        return
    error = failure.error and (failure.error.cause or failure.error)
    message = error.message.strip().partition(": ")[2] if error else "no reason was given"
    note_failed_step(home, name)
    raise NetliftError("\n".join([f"{name} failed: {message}", *deliver(home)]))
