"""The Dagster instance in a home, which the command line and the UI share."""

import os
import re
from contextlib import suppress
from pathlib import Path

import dagster as dg

from netlift.core.errors import InputError
from netlift.core.extras import require_extra, service_url
from netlift.warehouse.home import Home

POSTGRES_VARIABLE = "NETLIFT_POSTGRES_URL"
REDIS_VARIABLE = "NETLIFT_REDIS_URL"

_POSTGRES_DRIVER = "postgresql+psycopg2"
# The UI reports usage and offers a newsletter unless its instance says no; no variable stops it.
_OPT_OUTS = ("telemetry", "nux")
_SETTINGS = """\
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
    _add_opt_outs(settings)
    return folder


def _add_opt_outs(settings: Path) -> None:
    """Turns off what the file does not mention. One in JSON's style, or read-only, is left."""
    text = settings.read_text(encoding="utf-8")
    missing = [name for name in _OPT_OUTS if not re.search(rf"(?m)^\W?{name}\W? *:", text)]
    is_plain_mapping = re.search(r"(?m)^\w+ *:", text) and not re.search(r"(?m)^(\{|\.\.\.)", text)
    if missing and is_plain_mapping:
        with suppress(OSError), settings.open("a", encoding="utf-8") as file:
            file.write("".join(f"\n{name}:\n  enabled: false\n" for name in missing))


def open_instance(home: Home) -> dg.DagsterInstance:
    folder = dagster_home(home)
    if not home.config.cluster.workers:
        return dg.DagsterInstance.from_config(str(folder))
    from dagster_postgres.utils import DagsterPostgresException

    try:
        return dg.DagsterInstance.from_config(str(folder))
    except DagsterPostgresException:
        raise InputError(f"cannot reach PostgreSQL; check {POSTGRES_VARIABLE}") from None
