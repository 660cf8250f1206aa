"""On a cluster the schedule only reads logs, and the sensor hands out the days, phase by phase."""

from datetime import UTC, datetime

import dagster as dg

from assets.common import Warehouse, asset_key
from netlift.core.fingerprints import digest
from netlift.intake.ingest import is_index_due
from netlift.intake.part_files import stored_part_files
from netlift.intake.revision import pending_revision
from netlift.settings.config import Config
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home
from pipelines.cluster.heartbeat import Broker
from pipelines.cluster.shares import CLOSING, PHASES, cluster_jobs, split
from pipelines.instance import is_building
from pipelines.jobs import INTAKE_JOB

_SCHEDULE = "daily"
_RETRIES_AN_HOUR = 3


def intake_schedule(config: Config) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=_SCHEDULE,
        job=INTAKE_JOB,
        cron_schedule=config.pipeline.schedule,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Reads new logs. The sensor stale_days then spreads the days over the workers.",
    )


CLUSTER_JOBS = cluster_jobs()


@dg.sensor(
    name="stale_days",
    jobs=[INTAKE_JOB, *CLUSTER_JOBS],
    minimum_interval_seconds=15,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Spreads stale days over the workers, then their windows, then writes the report.",
)
def share_stale_days(
    context: dg.SensorEvaluationContext, warehouse: dg.ResourceParam[Warehouse]
) -> list[dg.RunRequest] | dg.SkipReason:
    home, instance = warehouse.open(), context.instance
    Broker(home.config.storage.lease_seconds).fail_lost_runs(instance)
    if is_building(home, instance):
        return dg.SkipReason("A run is in progress.")
    return next_runs(home, instance) or dg.SkipReason("No day is stale.")


def next_runs(home: Home, instance: dg.DagsterInstance) -> list[dg.RunRequest]:
    attempt = _attempt(instance)
    if is_index_due(home):
        revision = pending_revision(home)
        is_revising = revision and not revision.are_pieces_done
        assets = None if is_revising else [asset_key("session_index")]
        key = digest(stored_part_files(home), revision, attempt)
        return [dg.RunRequest(key, job_name=INTAKE_JOB.name, asset_selection=assets)]
    plan = Plan(home)
    scheduled = _latest(instance, dg.RunsFilter(tags={"dagster/schedule_name": _SCHEDULE}))
    latest = {job.name: _latest(instance, dg.RunsFilter(job_name=job.name)) for job in CLUSTER_JOBS}
    for phase in PHASES:
        # A blocked day would only fail again, so it is tried once after each scheduled run.
        days = phase.stale_days(plan, with_blocked=scheduled > latest[phase.job_name])
        state = [(plan.expected(s, d), plan.is_current(s, d)) for d in days for s in phase.stages]
        if days:
            return [
                dg.RunRequest(
                    digest(share.tags, state, scheduled, attempt),
                    job_name=share.job_name,
                    partition_key=share.partition_key,
                    tags=share.tags,
                )
                for share in split(phase, plan, days, home.config)
            ]
    if max(latest.values()) > latest[CLOSING.job_name]:
        return [dg.RunRequest(digest(latest), job_name=CLOSING.job_name)]
    return []


def _attempt(instance: dg.DagsterInstance) -> tuple[datetime, int]:
    """Part of a run's key, so that work whose runs keep dying is asked for only so often."""
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    failed = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], created_after=hour)
    return hour, min(instance.get_runs_count(failed), _RETRIES_AN_HOUR)


def _latest(instance: dg.DagsterInstance, runs: dg.RunsFilter) -> int:
    """The number of the newest such run; 0 if there is none."""
    return next((record.storage_id for record in instance.get_run_records(runs, limit=1)), 0)
