"""The sensor that takes in what `netlift collect` has landed."""

import time

import dagster as dg

from assets.common import Warehouse
from assets.daily import DAYS_TAG, STALE
from netlift.intake.inbox import waiting_batches
from netlift.settings.config import Config
from pipelines.instance import is_building
from pipelines.jobs import DAILY_JOB, INTAKE_JOB

# On a cluster, stale_days needs a tick or two to start the next phase, which steady intake would
# otherwise put off for ever.
_SECONDS_BETWEEN_PHASES = 40


def collected_batches(config: Config) -> dg.SensorDefinition:
    @dg.sensor(
        name="collected_batches",
        job=INTAKE_JOB if config.cluster.workers else DAILY_JOB,
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Takes in collected batches, at most once in collect.refresh_seconds.",
    )
    def ingest_sources(
        context: dg.SensorEvaluationContext, warehouse: dg.ResourceParam[Warehouse]
    ) -> dg.RunRequest | dg.SkipReason:
        home, now = warehouse.open(), time.time()
        if now - float(context.cursor or 0) < home.config.collect.refresh_seconds:
            return dg.SkipReason("The last run began less than collect.refresh_seconds ago.")
        if not waiting_batches(home):
            return dg.SkipReason("No batch is waiting.")
        if is_building(home, context.instance):
            return dg.SkipReason("A run is in progress.")
        if (
            config.cluster.workers
            and _seconds_idle(context.instance, now) < _SECONDS_BETWEEN_PHASES
        ):
            return dg.SkipReason("The windows or the report may be next.")
        context.update_cursor(str(now))
        if config.cluster.workers:
            return dg.RunRequest()
        today = time.strftime("%Y-%m-%d", time.gmtime(now))
        return dg.RunRequest(partition_key=today, tags={DAYS_TAG: STALE})

    return ingest_sources


def _seconds_idle(instance: dg.DagsterInstance, now: float) -> float:
    latest = instance.get_run_records(limit=1, order_by="update_timestamp")
    return now - max((record.update_timestamp.timestamp() for record in latest), default=0)
