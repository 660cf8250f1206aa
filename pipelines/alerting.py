"""The sensors that send alerts and failures to `alerts.send_to`."""

import dagster as dg

from assets.shared.resources import Warehouse
from netlift.notify.delivery import deliver, note_failed_step
from netlift.warehouse.home import Home
from pipelines.run_status import is_building, is_day_failure, is_from_command_line, step_name


@dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def send_alerts(context: dg.SensorEvaluationContext, warehouse: Warehouse) -> dg.SkipReason:
    """Sends new alerts and failed gates to alerts.send_to, however a run ended."""
    home = warehouse.open()
    if not home.config.alerts.send_to:
        return dg.SkipReason("alerts.send_to is not set.")
    if is_building(home, context.instance):
        return dg.SkipReason("A run is in progress.")
    if problems := deliver(home):
        raise dg.Failure("\n".join(problems))
    return dg.SkipReason("Everything has been sent.")


def failed_runs_sensor(home: Home) -> dg.SensorDefinition:
    @dg.run_failure_sensor(
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Notes for send_alerts the failures that leave no trace in the warehouse.",
    )
    def failed_runs(context: dg.RunFailureSensorContext) -> None:
        # The command line notes its own, and its user may have stopped it on purpose.
        if is_from_command_line(context.dagster_run):
            return
        events = context.get_step_failure_events()
        steps = [step_name(event) for event in events if not is_day_failure(event)]
        for step in steps if events else ["an unknown step"]:
            note_failed_step(home, step)

    return failed_runs
