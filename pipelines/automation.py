"""The schedule and the sensors that launch runs. They say when; `plan_runs` says which."""

import time
from datetime import UTC, datetime, timedelta

import dagster as dg

from assets.shared.resources import Warehouse
from netlift.core.errors import InputError
from netlift.core.fingerprints import digest
from netlift.intake.inbox import waiting_batches
from netlift.settings.config import CONFIG_FILE, Config
from netlift.warehouse.home import Home
from pipelines import jobs
from pipelines.planner import SCHEDULE, Batch, plan_runs
from pipelines.run_status import is_building

_RETRIES_AN_HOUR = 3
# On a cluster, stale_days needs a tick or two to start the next phase, which steady intake would
# otherwise put off for ever.
_SECONDS_BETWEEN_PHASES = 40


def daily_schedule(home: Home) -> dg.ScheduleDefinition:
    config = home.config

    def daily(context: dg.ScheduleEvaluationContext) -> Batch:
        yesterday = context.scheduled_execution_time.astimezone(UTC).date() - timedelta(days=1)
        return next(plan_runs(home, context.instance, read_logs=True, partition=yesterday))

    try:
        return dg.schedule(
            config.pipeline.schedule,
            name=SCHEDULE,
            job=jobs.INTAKE if config.cluster.workers else jobs.DAILY,
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus.RUNNING,
            description="Reads new logs, and has every stale or blocked day built.",
        )(daily)
    except dg.DagsterInvalidDefinitionError:
        raise InputError("pipeline.schedule: not a cron expression, such as '0 3 * * *'") from None


def stale_days_sensor(config: Config) -> dg.SensorDefinition:
    @dg.sensor(
        jobs=jobs.ON_A_CLUSTER if config.cluster.workers else jobs.ON_ONE_MACHINE,
        minimum_interval_seconds=15 if config.cluster.workers else 60,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def stale_days(
        context: dg.SensorEvaluationContext, warehouse: Warehouse
    ) -> Batch | dg.SkipReason:
        """Builds the days that a change of settings, a backfill or a stopped run left stale."""
        home, instance = warehouse.open(), context.instance
        if home.config.cluster.workers:
            from pipelines.cluster.heartbeat import Broker

            Broker(home.config.storage.lease_seconds).fail_lost_runs(instance)
        if is_building(home, instance):
            return dg.SkipReason("A run is in progress.")
        # Dagster skips a key that it has seen, and settings may be changed back.
        edits = [path.stat().st_mtime for path in home.path.glob(CONFIG_FILE)]
        attempt = _attempt(instance)
        return [
            request.with_replaced_attrs(run_key=digest(request.run_key, edits, attempt))
            for request in next(plan_runs(home, instance), [])
        ] or dg.SkipReason("No day is stale.")

    return stale_days


def _attempt(instance: dg.DagsterInstance) -> tuple[datetime, int]:
    """Part of a run's key, so that work whose runs keep dying is asked for only so often."""
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    failed = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], created_after=hour)
    return hour, len(instance.get_run_records(failed, limit=_RETRIES_AN_HOUR))


def collected_batches_sensor(config: Config) -> dg.SensorDefinition:
    @dg.sensor(
        job=jobs.INTAKE if config.cluster.workers else jobs.DAILY,
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def collected_batches(
        context: dg.SensorEvaluationContext, warehouse: Warehouse
    ) -> Batch | dg.SkipReason:
        """Reads what netlift collect has received, at most once in collect.refresh_seconds."""
        home, instance, now = warehouse.open(), context.instance, time.time()
        if now - float(context.cursor or 0) < home.config.collect.refresh_seconds:
            return dg.SkipReason("The last run began less than collect.refresh_seconds ago.")
        if not waiting_batches(home):
            return dg.SkipReason("No batch is waiting.")
        if is_building(home, instance):
            return dg.SkipReason("A run is in progress.")
        if config.cluster.workers and _seconds_idle(instance, now) < _SECONDS_BETWEEN_PHASES:
            return dg.SkipReason("The windows or the report may be next.")
        context.update_cursor(str(now))
        return next(plan_runs(home, instance, read_logs=True))

    return collected_batches


def _seconds_idle(instance: dg.DagsterInstance, now: float) -> float:
    latest = instance.get_run_records(limit=1, order_by="update_timestamp")
    return now - max((record.update_timestamp.timestamp() for record in latest), default=0)
