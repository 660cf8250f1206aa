"""The segments stage: each stretch of a sitting under one main model, with its metrics."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import polars as pl

from netlift.intake.assignments import draws_by_sitting, read_assignments
from netlift.intent.classifier import Classifier
from netlift.judge.version import classifier_suffix
from netlift.metrics.build import build_segments
from netlift.metrics.segments_table import segments_table
from netlift.stages.sampled_events import built_chunks, sampling_settings
from netlift.stages.stage import DayContext, Prepared, Stage, judge_settings
from netlift.warehouse.home import Home
from netlift.warehouse.staged_write import StagedWrite


def prepare(home: Home, contexts: Sequence[DayContext]) -> dict[date, Prepared]:
    """The draw of each sitting that has one."""
    draws = draws_by_sitting(read_assignments(home.store))
    return dict.fromkeys((context.day for context in contexts), draws)


def build(context: DayContext, output: StagedWrite) -> None:
    classifier = Classifier(context.config.intent, context.cache_dir)
    version = pl.col("classifier_version") + classifier_suffix(context.config.judge)
    assert context.prepared is not None
    compute = partial(build_segments, classifier=classifier, config=context.config)
    for events, *_, tasks, segments in built_chunks(
        context, compute, "user_turns", "shell_calls", "tasks"
    ):
        output.rows_in += segments.join(events, on="sitting_id", how="semi").height
        lost_sittings = events.join(segments, on="sitting_id", how="anti")["sitting_id"].n_unique()
        output.faults["sittings with no segment"] += lost_sittings
        output.faults["tasks lost or doubled"] += abs(tasks.height - int(segments["tasks"].sum()))
        if context.prepared.height:
            segments = segments.update(context.prepared, on="sitting_id")
        output.write(segments.with_columns(version))


STAGE = Stage(
    name="segments",
    table=lambda config: segments_table(config.metrics),
    build=build,
    upstream=("events", "user_turns", "shell_calls", "tasks"),
    settings=lambda config: (
        "intent",
        "metrics.all_signals",
        "metrics.long_context_tokens",
        *judge_settings(config),
        *sampling_settings(config),
    ),
    prepare=prepare,
    reads_assignments=True,
)
