"""The shell_calls stage: each shell call, with its verdict."""

from netlift.core.metric_tables import SHELL_CALLS
from netlift.metrics.build import build_shell_calls
from netlift.stages.sampled_events import sampled_chunks, sampling_settings
from netlift.stages.stage import DayContext, Stage
from netlift.warehouse.staged_write import StagedWrite


def build(context: DayContext, output: StagedWrite) -> None:
    for (events,) in sampled_chunks(context):
        output.rows_in += int(events["is_shell"].sum())
        output.write(build_shell_calls(events, context.config))


STAGE = Stage(
    name="shell_calls",
    table=lambda _config: SHELL_CALLS,
    build=build,
    upstream=("events",),
    settings=lambda config: ("shell", *sampling_settings(config)),
)
