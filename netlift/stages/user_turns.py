"""The user_turns stage: each follow-up, with the classifier's labels."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import polars as pl

from netlift.core.metric_tables import USER_TURNS
from netlift.intent.classifier import Classifier
from netlift.metrics.build import build_user_turns
from netlift.stages.judged_turns import judged_turns
from netlift.stages.sampled_events import built_chunks, sampling_settings
from netlift.stages.stage import DayContext, Prepared, Stage, judge_settings
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import StagedWrite


def prepare(home: Home, contexts: Sequence[DayContext]) -> dict[date, Prepared]:
    return {} if home.config.judge.classify == "off" else judged_turns(home, contexts)


def build(context: DayContext, output: StagedWrite) -> None:
    classifier = Classifier(context.config.intent, context.cache_dir)
    is_answered = pl.col("role").is_in(["assistant", "tool"]).cum_sum().over("sitting_id") > 0
    compute = partial(build_user_turns, classifier=classifier, judged=context.prepared)
    for events, turns in built_chunks(context, compute):
        prompts = events.select("role", is_answered=is_answered).filter(role="user")
        output.rows_in += prompts.height
        output.dropped["opening request"] += prompts.filter(is_answered=False).height
        output.write(turns)


STAGE = Stage(
    name="user_turns",
    table=lambda _config: USER_TURNS,
    build=build,
    upstream=("events",),
    settings=lambda config: ("intent", *judge_settings(config), *sampling_settings(config)),
    prepare=prepare,
)
