"""The tasks stage: each task, with how it ended and what it cost."""

from functools import partial

from netlift.core.metric_tables import TASKS
from netlift.intent.classifier import Classifier
from netlift.metrics.build import build_tasks
from netlift.stages.sampled_events import built_chunks, sampling_settings
from netlift.stages.stage import DayContext, Stage
from netlift.warehouse.staged_write import StagedWrite


def build(context: DayContext, output: StagedWrite) -> None:
    classifier = Classifier(context.config.intent, context.cache_dir)
    compute = partial(build_tasks, config=context.config, classifier=classifier)
    for events, _, tasks in built_chunks(context, compute, "user_turns"):
        # No input row becomes a task, so the gate checks that each task has a sitting.
        output.rows_in += tasks.join(events, on="sitting_id", how="semi").height
        output.write(tasks)


STAGE = Stage(
    name="tasks",
    table=lambda _config: TASKS,
    build=build,
    upstream=("events", "user_turns"),
    settings=lambda config: (
        "intent",
        "metrics.moved_on_credit",
        "all_prices",
        *sampling_settings(config),
    ),
)
