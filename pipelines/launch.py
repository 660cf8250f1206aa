"""Carries out the planner's runs for a command that holds the home's run lock."""

from collections.abc import Sequence

import dagster as dg

from netlift.core.errors import NetliftError
from netlift.notify.delivery import deliver, note_failed_step
from netlift.warehouse.home import Home
from pipelines import jobs
from pipelines.assembly import build_definitions
from pipelines.event_connections import kept_open
from pipelines.instance import open_instance
from pipelines.manual_runs import execute_here
from pipelines.migration_scripts import scripts_read_once
from pipelines.planner import Period, plan_runs
from pipelines.run_status import fail_killed_commands, failure_message, is_day_failure, step_name

_INTERRUPTS = (dg.DagsterExecutionInterruptedError.__name__, KeyboardInterrupt.__name__)


def launch(home: Home, *, read_logs: bool = False, backfill: Period | None = None) -> None:
    """Reads new logs, or else builds a backfill's days, or else the stale and blocked ones."""
    definitions = build_definitions(home)
    crashes: Sequence[dg.DagsterEvent] = ()
    with scripts_read_once(), open_instance(home) as instance, kept_open(instance):
        fail_killed_commands(instance)
        for batch in plan_runs(
            home,
            instance,
            read_logs=read_logs,
            build_days=not read_logs,
            retry_blocked=True,
            backfill=backfill,
        ):
            job = definitions.resolve_job_def(batch[0].job_name or "")
            # Logs are read where the command is typed, since a worker may not see them.
            if home.config.cluster.workers and job.name != jobs.INTAKE.name:
                from pipelines.cluster.dispatch import Dispatcher

                Dispatcher(home, job, instance).run(batch)
                continue
            crashes = _crashes(job, instance, batch[0])
            # The report may fail on a damaged day that the next run builds again.
            if any(step_name(crash) != "report" for crash in crashes):
                break
    if crashes:
        name = step_name(crashes[0])
        note_failed_step(home, name)
        lines = [f"{name} failed: {failure_message(crashes[0])}", *deliver(home)]
        raise NetliftError("\n".join(lines))


def _crashes(
    job: dg.JobDefinition, instance: dg.DagsterInstance, request: dg.RunRequest
) -> list[dg.DagsterEvent]:
    """Executes a run, and returns the failures of which the warehouse has no record."""
    try:
        failures = execute_here(job, instance, request).get_step_failure_events()
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    errors = (failure.step_failure_data.error for failure in failures)
    if any(error and error.cls_name in _INTERRUPTS for error in errors):
        raise KeyboardInterrupt
    return [failure for failure in failures if not is_day_failure(failure)]
