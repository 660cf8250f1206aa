"""The Dagster instance in a home, which the command line and the UI share."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from netlift.core.errors import InputError
from netlift.core.extras import require_extra, service_url
from netlift.warehouse.home import Home

LAUNCHED_BY_TAG = "netlift/launched_by"
COMMAND_LINE = "command line"
POSTGRES_VARIABLE = "NETLIFT_POSTGRES_URL"
REDIS_VARIABLE = "NETLIFT_REDIS_URL"

_POSTGRES_DRIVER = "postgresql+psycopg2"
_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Capturing a step's output would swallow the command line's progress bars.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
_ON_ONE_MACHINE = """\
concurrency:
  runs:
    max_concurrent_runs: 2
"""
_ON_A_CLUSTER = f"""\
# The broker's queue limits the runs.
concurrency:
  runs:
    max_concurrent_runs: -1
storage:
  postgres:
    postgres_url: {{env: {POSTGRES_VARIABLE}}}
run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {{env: {REDIS_VARIABLE}}}
    backend: {{env: {REDIS_VARIABLE}}}
    config_source: {{task_ignore_result: true}}
"""
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]
_LAUNCHED = [
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
# A living run is without its lock for a moment as it starts and ends.
_SILENT_SECONDS = 120
_KILLED = "The process ended before the run did."


def dagster_home(home: Home) -> Path:
    """The instance's folder. A dagster.yaml that is already there is the team's, and is kept."""
    home.create()
    is_cluster = bool(home.config.cluster.workers)
    if is_cluster:
        require_extra("celery", "cluster.workers")
        # dagster-postgres brings psycopg2, which is no longer SQLAlchemy's default.
        url = service_url(POSTGRES_VARIABLE, "postgresql", "postgres", _POSTGRES_DRIVER)
        os.environ[POSTGRES_VARIABLE] = f"{_POSTGRES_DRIVER}://{url.partition('://')[2]}"
        service_url(REDIS_VARIABLE, "redis", "rediss")
    folder = home.path / ("dagster-cluster" if is_cluster else "dagster")
    folder.mkdir(exist_ok=True)
    settings = folder / "dagster.yaml"
    if not settings.exists() or not settings.stat().st_size:
        settings.write_text(_SETTINGS + (_ON_A_CLUSTER if is_cluster else _ON_ONE_MACHINE))
    return folder


def open_instance(home: Home) -> dg.DagsterInstance:
    folder = dagster_home(home)
    if not home.config.cluster.workers:
        return dg.DagsterInstance.from_config(str(folder))
    from dagster_postgres.utils import DagsterPostgresException

    try:
        return dg.DagsterInstance.from_config(str(folder))
    except DagsterPostgresException:
        raise InputError(f"cannot reach PostgreSQL; check {POSTGRES_VARIABLE}") from None


@contextmanager
def command_line_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    """For the holder of the home's run lock, so any other such run that looks alive was killed."""
    with open_instance(home) as instance:
        killed = dg.RunsFilter(statuses=UNFINISHED, tags={LAUNCHED_BY_TAG: COMMAND_LINE})
        for run in instance.get_runs(killed):
            instance.report_run_failed(run, _KILLED)
        yield instance


@contextmanager
def living_run(home: Home, run: dg.DagsterRun | None) -> Iterator[None]:
    """Shows that a run of the daemon or the UI has a process. Workers have a heartbeat instead."""
    if run is None or LAUNCHED_BY_TAG in run.tags or home.config.cluster.workers:
        yield
        return
    try:
        with FileLock(_life_lock(home, run), thread_local=False):
            yield
    finally:
        with suppress(OSError):
            _life_lock(home, run).unlink()


def _life_lock(home: Home, run: dg.DagsterRun) -> Path:
    return home.path / "locks" / f"run-{run.run_id}.lock"


def _fail_killed_runs(home: Home, instance: dg.DagsterInstance) -> None:
    """Dagster never notices them, so each would hold up the sensors and the queue for good."""
    for run in instance.get_runs(dg.RunsFilter(statuses=_LAUNCHED)):
        latest = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
        is_silent = all(time.time() - record.timestamp > _SILENT_SECONDS for record in latest)
        if is_silent and LAUNCHED_BY_TAG not in run.tags:
            with suppress(OSError):
                # Timeout, an OSError, means that its process still holds the lock.
                with FileLock(_life_lock(home, run), timeout=0):
                    instance.report_run_failed(run, _KILLED)
                _life_lock(home, run).unlink()


def is_building(home: Home, instance: dg.DagsterInstance) -> bool:
    if not home.config.cluster.workers:
        _fail_killed_runs(home, instance)
    runs = instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))
    if any(LAUNCHED_BY_TAG not in run.tags for run in runs):
        return True
    try:
        with home.run_lock().acquire(blocking=False):
            return False
    except Timeout:
        return True
