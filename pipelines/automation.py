"""The daily schedule, the sensor that builds days left stale, and those that send alerts."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from assets.common import Warehouse
from assets.daily import DAYS_TAG, STALE
from netlift.core.fingerprints import digest
from netlift.intake.ingest import is_index_due
from netlift.intake.part_files import stored_part_files
from netlift.notify.delivery import deliver
from netlift.notify.notices import note_failed_step
from netlift.settings.config import Config
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home
from pipelines.failures import is_recorded, step_name
from pipelines.instance import LAUNCHED_BY_TAG, is_building
from pipelines.jobs import DAILY_JOB, DAYS_JOB


def daily_schedule(config: Config) -> dg.ScheduleDefinition:
    @dg.schedule(
        name="daily",
        job=DAILY_JOB,
        cron_schedule=config.pipeline.schedule,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Reads new logs, then builds yesterday and every other day that is stale.",
    )
    def build_yesterday(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        yesterday = context.scheduled_execution_time.astimezone(UTC).date() - timedelta(days=1)
        return dg.RunRequest(partition_key=str(yesterday), tags={DAYS_TAG: STALE})

    return build_yesterday


@dg.sensor(
    job=DAYS_JOB,
    minimum_interval_seconds=60,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Builds days that a change of settings, a backfill or a stopped run left stale.",
)
def stale_days(
    context: dg.SensorEvaluationContext, warehouse: dg.ResourceParam[Warehouse]
) -> dg.RunRequest | dg.SkipReason:
    home = warehouse.open()
    if is_building(home, context.instance):
        return dg.SkipReason("A run is in progress.")
    plan = Plan(home)
    # A blocked day would only fail again; the schedule and netlift run retry it.
    stale = [pending for pending in plan.pending() if not pending.is_blocked]
    if not stale and not is_index_due(home):
        return dg.SkipReason("No day is stale.")
    work = [(pending.day, plan.expected(pending.stage, pending.day)) for pending in stale]
    now = datetime.now(UTC)
    return dg.RunRequest(
        # The same work is asked for at most once an hour, should its run keep dying.
        run_key=digest(work, stored_part_files(home), now.date(), now.hour),
        partition_key=str(stale[-1].day if stale else now.date()),
        tags={DAYS_TAG: STALE},
    )


@dg.sensor(
    minimum_interval_seconds=60,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Sends new alerts and failed gates to alerts.send_to, however a run ended.",
)
def send_alerts(
    context: dg.SensorEvaluationContext, warehouse: dg.ResourceParam[Warehouse]
) -> dg.SkipReason:
    home = warehouse.open()
    if not home.config.alerts.send_to:
        return dg.SkipReason("alerts.send_to is not set.")
    if is_building(home, context.instance):
        return dg.SkipReason("A run is in progress.")
    if problems := deliver(home):
        raise dg.Failure("\n".join(problems))
    return dg.SkipReason("Everything has been sent.")


def failed_runs(home: Home) -> dg.SensorDefinition:
    @dg.run_failure_sensor(
        name="failed_runs",
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Notes for send_alerts the failures that leave no trace in the warehouse.",
    )
    def note_failure(context: dg.RunFailureSensorContext) -> None:
        # The command line notes its own, and its user may have stopped it on purpose.
        if LAUNCHED_BY_TAG in context.dagster_run.tags:
            return
        events = context.get_step_failure_events()
        steps = [step_name(event) for event in events if not is_recorded(event)]
        for step in steps if events else ["an unknown step"]:
            note_failed_step(home, step)

    return note_failure
