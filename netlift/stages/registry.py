"""The day-partitioned stages, upstream first."""

from netlift.stages import alerts, events, net_improvement, signals

STAGES = {
    stage.name: stage
    for stage in (
        events.STAGE,
        signals.USER_TURNS_STAGE,
        signals.SHELL_CALLS_STAGE,
        signals.TASKS_STAGE,
        signals.SEGMENTS_STAGE,
        net_improvement.STAGE,
        alerts.STAGE,
    )
}
