"""The shell_calls stage: each shell call, with its verdict."""

from functools import partial

from netlift.core.metric_tables import SHELL_CALLS
from netlift.metrics.build import build_shell_calls
from netlift.stages.sampled_events import built_chunks, sampling_settings
from netlift.stages.stage import DayContext, Stage
from netlift.warehouse.staged_write import StagedWrite


def build(context: DayContext, output: StagedWrite) -> None:
    for events, calls in built_chunks(context, partial(build_shell_calls, config=context.config)):
        output.rows_in += int(events["is_shell"].sum())
        output.write(calls)


STAGE = Stage(
    name="shell_calls",
    table=lambda _config: SHELL_CALLS,
    build=build,
    upstream=("events",),
    settings=lambda config: ("shell", *sampling_settings(config)),
)
