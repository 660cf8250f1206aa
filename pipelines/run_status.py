"""Which runs are alive, and why a run failed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from assets.shared.specs import KEY_PREFIX
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home

COMMAND_LINE_TAGS = {"netlift/launched_by": "command line"}

_Status = dg.DagsterRunStatus
_LAUNCHED = [_Status.STARTING, _Status.STARTED]
UNFINISHED = [_Status.QUEUED, _Status.NOT_STARTED, *_LAUNCHED]
# A living run is without its lock for a moment as it starts and ends.
_SILENT_SECONDS = 120
_KILLED = "The process ended before the run did."


def is_from_command_line(run: dg.DagsterRun) -> bool:
    # A re-execution in the UI inherits the tags.
    return COMMAND_LINE_TAGS.items() <= run.tags.items() and run.parent_run_id is None


def is_building(home: Home, instance: dg.DagsterInstance) -> bool:
    """Whether a command or a run is in progress. Runs that were killed are marked as failed."""
    try:
        with home.run_lock().acquire(blocking=False):
            # On a cluster, the command may be at work on another machine.
            if not home.config.cluster.workers:
                fail_killed_commands(instance)
                _fail_killed_runs(home, instance)
    except Timeout:
        return True
    return not all(map(is_from_command_line, instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))))


def fail_killed_commands(instance: dg.DagsterInstance) -> None:
    """Call it holding the home's run lock, so that no other command can be alive."""
    for run in filter(is_from_command_line, instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))):
        instance.report_run_failed(run, _KILLED)


@contextmanager
def holding_run_lock(home: Home, run: dg.DagsterRun | None) -> Iterator[None]:
    """Shows that a run of the daemon or the UI has a process. Workers have a heartbeat instead."""
    if run is None or is_from_command_line(run) or home.config.cluster.workers:
        yield
        return
    try:
        with FileLock(_lock_path(home, run), thread_local=False):
            yield
    finally:
        with suppress(OSError):
            _lock_path(home, run).unlink()


def _lock_path(home: Home, run: dg.DagsterRun) -> Path:
    return home.path / "locks" / f"run-{run.run_id}.lock"


def _fail_killed_runs(home: Home, instance: dg.DagsterInstance) -> None:
    """Dagster misses a run that died with its server, which would hold up the queue for good."""
    for run in instance.get_runs(dg.RunsFilter(statuses=[*_LAUNCHED, _Status.CANCELING])):
        latest = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
        if all(time.time() - record.timestamp > _SILENT_SECONDS for record in latest):
            # Timeout, an OSError, means that its process still holds the lock.
            with suppress(OSError):
                with FileLock(_lock_path(home, run), timeout=0):
                    instance.report_run_failed(run, _KILLED)
                _lock_path(home, run).unlink()


def step_name(failure: dg.DagsterEvent) -> str:
    return (failure.step_key or "").removeprefix(f"{KEY_PREFIX}__")


def is_day_failure(failure: dg.DagsterEvent) -> bool:
    """Whether a step failed on single days, which the warehouse records, and not as a whole."""
    return bool(failure.step_failure_data.user_failure_data) and step_name(failure) in STAGES


def failure_message(failure: dg.DagsterEvent) -> str:
    error = failure.step_failure_data.error
    return (error.cause or error).message.strip().partition(": ")[2] if error else "no reason given"
