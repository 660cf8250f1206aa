"""A Celery worker that executes Dagster runs, one at a time, in its own process."""

import os
import socket
from importlib import import_module

from celery import signals
from celery.worker import state
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_execute_job_task

from netlift.warehouse.home import Home
from netlift.warehouse.location import HOME_VARIABLE
from pipelines import CODE_LOCATION
from pipelines.cluster.heartbeat import Broker, Heartbeat
from pipelines.instance import dagster_home, open_instance

# Lost runs are found by heartbeat, so Redis must not hand out a long run a second time.
_SECONDS_TO_REDELIVERY = 30 * 24 * 3600


def work(home: Home) -> int:
    """Executes runs until interrupted or terminated. It checks the key and addresses first."""
    broker = Broker(home.config.storage.lease_seconds)
    _ = home.key
    open_instance(home).dispose()
    os.environ.update({"DAGSTER_HOME": str(dagster_home(home)), HOME_VARIABLE: str(home.path)})
    import_module(CODE_LOCATION)
    settings = {
        "broker_transport_options": {"visibility_timeout": _SECONDS_TO_REDELIVERY},
        "broker_connection_max_retries": None,
        "task_ignore_result": True,
        "worker_prefetch_multiplier": 1,
        "worker_enable_remote_control": False,
        "worker_redirect_stdouts": False,
    }
    app = make_app({"broker": broker.url, "config_source": settings})  # type: ignore[no-untyped-call]
    create_execute_job_task(app)
    heartbeat = Heartbeat(broker)
    signals.task_prerun.connect(lambda task_id, **_: heartbeat.hold(task_id), weak=False)
    signals.task_postrun.connect(lambda **_: heartbeat.hold(""), weak=False)
    # The solo pool keeps the libraries and the classifier loaded from run to run.
    worker = app.Worker(
        hostname=f"netlift-{os.getpid()}@{socket.gethostname()}",
        pool="solo",
        concurrency=1,
        loglevel="INFO",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    # Celery counts a stop that was asked for as a failure, which a supervisor would report.
    return 0 if state.should_stop is not None else int(worker.exitcode or 0)
