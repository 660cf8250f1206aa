"""The user_turns stage: each follow-up, with the classifier's labels."""

import polars as pl

from netlift.core.metric_tables import USER_TURNS
from netlift.intent.classifier import Classifier
from netlift.metrics.build import build_user_turns
from netlift.stages.sampled_events import sampled_chunks, sampling_settings
from netlift.stages.stage import DayContext, Stage
from netlift.warehouse.staged_write import StagedWrite


def build(context: DayContext, output: StagedWrite) -> None:
    classifier = Classifier(context.config.intent, context.cache_dir)
    is_answered = pl.col("role").is_in(["assistant", "tool"]).cum_sum().over("sitting_id") > 0
    for (events,) in sampled_chunks(context):
        prompts = events.select("role", is_answered=is_answered).filter(role="user")
        output.rows_in += prompts.height
        output.dropped["opening request"] += prompts.filter(is_answered=False).height
        output.write(build_user_turns(events, classifier))


STAGE = Stage(
    name="user_turns",
    table=lambda _config: USER_TURNS,
    build=build,
    upstream=("events",),
    settings=lambda config: ("intent", *sampling_settings(config)),
)
