"""The Dagster instance in a home, which the command line and the UI share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import Timeout

from netlift.warehouse.home import Home

LAUNCHED_BY_TAG = "netlift/launched_by"
COMMAND_LINE = "command line"

_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Capturing a step's output would swallow the command line's progress bars.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
concurrency:
  runs:
    max_concurrent_runs: 2
"""
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


def dagster_home(home: Home) -> Path:
    """The instance's folder. A dagster.yaml that is already there is the team's, and is kept."""
    home.create()
    folder = home.path / "dagster"
    folder.mkdir(exist_ok=True)
    settings = folder / "dagster.yaml"
    if not settings.exists() or not settings.stat().st_size:
        settings.write_text(_SETTINGS)
    return folder


@contextmanager
def command_line_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    """For the holder of the home's run lock, so any other such run that looks alive was killed."""
    with dg.DagsterInstance.from_config(str(dagster_home(home))) as instance:
        killed = dg.RunsFilter(statuses=_UNFINISHED, tags={LAUNCHED_BY_TAG: COMMAND_LINE})
        for run in instance.get_runs(killed):
            instance.report_run_failed(run, "The process ended before the run did.")
        yield instance


def is_building(home: Home, instance: dg.DagsterInstance) -> bool:
    runs = instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
    if any(LAUNCHED_BY_TAG not in run.tags for run in runs):
        return True
    try:
        with home.run_lock().acquire(blocking=False):
            return False
    except Timeout:
        return True
