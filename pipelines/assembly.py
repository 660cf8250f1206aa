"""Puts the assets, jobs and automation of one home together."""

from collections.abc import Iterator

import dagster as dg

from assets.alerts import alerts_asset, no_open_alert
from assets.assignments import assignments
from assets.desensitized_events import desensitized_events_asset
from assets.events import events_asset
from assets.net_improvement import net_improvement_asset
from assets.raw_logs import raw_logs
from assets.report import report_asset
from assets.segments import segments_asset
from assets.session_index import session_index
from assets.shared.resources import DaySelection, HomeFolder
from assets.shell_calls import shell_calls_asset
from assets.tasks import tasks_asset
from assets.user_turns import user_turns_asset
from netlift.core.extras import require_extra
from netlift.warehouse.home import Home
from pipelines import jobs
from pipelines.alerting import failed_runs_sensor, send_alerts
from pipelines.automation import collected_batches_sensor, daily_schedule, stale_days_sensor
from pipelines.run_status import holding_run_lock

# In one process, since each would load the libraries and the classifier. A step that failed on
# some days still gives its output, so that later steps build the other days.
_EXECUTOR = dg.in_process_executor.configured(
    {"step_dependency_config": {"require_upstream_step_success": False}}
)


def build_definitions(home: Home) -> dg.Definitions:
    config = home.config
    if config.cluster.workers:
        require_extra("celery", "cluster.workers")

    @dg.resource
    def warehouse(context: dg.InitResourceContext) -> Iterator[HomeFolder]:
        with holding_run_lock(home, context.run):
            yield HomeFolder(home.path)

    return dg.Definitions(
        assets=[
            raw_logs,
            desensitized_events_asset(config),
            session_index,
            assignments,
            events_asset(config),
            user_turns_asset(config),
            shell_calls_asset(config),
            tasks_asset(config),
            segments_asset(config),
            net_improvement_asset(config),
            alerts_asset(config),
            report_asset(config),
        ],
        asset_checks=[no_open_alert],
        jobs=jobs.ON_A_CLUSTER if config.cluster.workers else jobs.ON_ONE_MACHINE,
        schedules=[daily_schedule(home)],
        sensors=[
            stale_days_sensor(config),
            collected_batches_sensor(config),
            send_alerts,
            failed_runs_sensor(home),
        ],
        resources={"warehouse": warehouse, "selection": DaySelection()},
        executor=_EXECUTOR,
    )
