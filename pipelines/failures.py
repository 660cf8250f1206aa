"""Which failed steps have left their own record in the warehouse."""

import dagster as dg

from netlift.stages.registry import STAGES

# Their gates' failures are kept in the warehouse, and hold up only the file or day at fault.
_SELF_RECORDING = {"desensitized_events", *STAGES}


def step_name(event: dg.DagsterEvent) -> str:
    return (event.step_key or "").removeprefix("netlift__")


def is_recorded(event: dg.DagsterEvent) -> bool:
    return bool(event.step_failure_data.user_failure_data) and step_name(event) in _SELF_RECORDING
