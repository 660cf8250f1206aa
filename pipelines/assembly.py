"""Puts the assets, jobs and automation of one home together."""

from collections.abc import Iterator

import dagster as dg

from assets.alerts import alerts_asset, no_open_alert
from assets.common import Warehouse
from assets.intake import desensitized_events, raw_logs, session_index
from assets.net_improvement import net_improvement_asset
from assets.report import report
from assets.signals import signal_assets
from netlift.core.errors import InputError
from netlift.core.extras import require_extra
from netlift.warehouse.home import Home
from pipelines.automation import daily_schedule, failed_runs, send_alerts, stale_days
from pipelines.collected import collected_batches
from pipelines.instance import living_run
from pipelines.jobs import DAILY_JOB, DAYS_JOB, INTAKE_JOB


def build_definitions(home: Home) -> dg.Definitions:
    config = home.config
    make_schedule, stale_sensor, more_jobs = daily_schedule, stale_days, []
    if config.cluster.workers:
        require_extra("celery", "cluster.workers")
        from pipelines.cluster.automation import CLUSTER_JOBS, intake_schedule, share_stale_days

        make_schedule, stale_sensor, more_jobs = intake_schedule, share_stale_days, CLUSTER_JOBS
    try:
        schedule = make_schedule(config)
    except dg.DagsterInvalidDefinitionError:
        raise InputError("pipeline.schedule: not a cron expression, such as '0 3 * * *'") from None
    return dg.Definitions(
        assets=[
            raw_logs,
            desensitized_events,
            session_index,
            *signal_assets(config),
            net_improvement_asset(config),
            alerts_asset(config),
            report,
        ],
        asset_checks=[no_open_alert],
        jobs=[INTAKE_JOB, DAYS_JOB, DAILY_JOB, *more_jobs],
        schedules=[schedule],
        sensors=[stale_sensor, collected_batches(config), send_alerts, failed_runs(home)],
        resources={"warehouse": _warehouse(home)},
        # A process for each step would import the libraries and load the classifier each time.
        executor=dg.in_process_executor,
    )


def _warehouse(home: Home) -> dg.ResourceDefinition:
    @dg.resource
    def warehouse(context: dg.InitResourceContext) -> Iterator[Warehouse]:
        with living_run(home, context.run):
            yield Warehouse(home.path)

    return warehouse
