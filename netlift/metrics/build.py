"""From the events of whole sittings to user_turns, shell_calls, tasks and segments."""

import polars as pl

from netlift.core.event_columns import SESSION_FACTS, with_later_columns
from netlift.core.metric_tables import SHELL_CALLS, TASKS, USER_TURNS
from netlift.intent.classifier import Classifier
from netlift.intent.version import classifier_version
from netlift.metrics import text_features
from netlift.metrics.actions import command_of_call, describe_actions, output_of_call
from netlift.metrics.call_costs import CALL_COLUMNS, priced_calls
from netlift.metrics.measures import with_measures
from netlift.metrics.recoveries import with_recoveries
from netlift.metrics.segments_table import segments_table
from netlift.metrics.timeline import Timeline, timeline_with_reactions
from netlift.settings.config import Config
from netlift.shell.judge import judge_calls

_VERDICTS = ("verdict", "reason", "is_risky")
_RESULTS = ("exit_code", "tool_status", "stdout", "stderr")

_IS_USER = pl.col("role") == "user"


def _follow_ups(events: pl.DataFrame) -> pl.DataFrame:
    """The prompts that follow some work. The events must be in order."""
    is_step = pl.col("role").is_in(("assistant", "tool"))
    return (
        events.with_columns(has_work=is_step.cum_max().over("sitting_id"))
        .filter(_IS_USER)
        .with_columns(is_like_previous=text_features.is_like_previous(pl.col("text"), "sitting_id"))
        .filter("has_work")
    )


def build_user_turns(
    events: pl.DataFrame, classifier: Classifier, judged: pl.DataFrame | None = None
) -> pl.DataFrame:
    """`judged` holds the LLM judge's intents, as `event_id` and `judged`."""
    if "user" not in events["role"]:
        return USER_TURNS.empty()
    with Timeline(events) as timeline:
        turns = _follow_ups(timeline.events)
        if turns.is_empty():
            return USER_TURNS.empty()
        labels = classifier.classify_turns(turns["text"].fill_null("").to_list())
        if judged is not None:
            labels = _with_judged(labels, turns["event_id"], judged)
        facts = turns.select(
            "event_number",
            "is_like_previous",
            is_polite_refusal=text_features.is_polite_refusal(pl.col("text")),
        )
        timeline.add(labels=facts.hstack(labels))
        return USER_TURNS.conform(timeline.query("user_turns.sql"))


def _with_judged(labels: pl.DataFrame, event_ids: pl.Series, judged: pl.DataFrame) -> pl.DataFrame:
    found = event_ids.to_frame().join(judged, on="event_id", how="left", maintain_order="left")
    is_judged = found["judged"].is_not_null()
    return labels.with_columns(
        intent=pl.coalesce(found["judged"], "intent"),
        confidence=pl.when(is_judged).then(1.0).otherwise("confidence"),
        is_uncertain=pl.col("is_uncertain") & ~is_judged,
    )


def build_shell_calls(events: pl.DataFrame, config: Config) -> pl.DataFrame:
    if not events["is_shell"].any():
        return SHELL_CALLS.empty()
    with Timeline(events) as timeline:
        is_typed = _IS_USER | (pl.col("role") == "feedback")
        prompt = text_features.latest_prompt(pl.when(is_typed).then("text"), "sitting")
        calls = timeline.events.with_columns(**prompt).filter("is_shell")
        verdicts = judge_calls(
            calls.select(
                "exit_code", "tool_status", command=command_of_call(), output=output_of_call()
            ),
            config.shell,
        )
        places = timeline.query("shell_calls.sql")
    # A log that keeps no results must not read as one in which every call worked.
    has_result = pl.any_horizontal(pl.col(_RESULTS).is_not_null())
    facts = calls.select(
        "tool_input",
        is_dictated=text_features.is_dictated(pl.col("tool_input")),
        has_run=has_result & verdicts["has_run"],
    )
    judged = places.hstack(facts).hstack(verdicts.select(_VERDICTS))
    return SHELL_CALLS.conform(with_recoveries(judged))


def build_tasks(events: pl.DataFrame, user_turns: pl.DataFrame, config: Config) -> pl.DataFrame:
    if events.is_empty():
        return TASKS.empty()
    with timeline_with_reactions(events, user_turns) as timeline:
        calls = with_later_columns(timeline.events).select("event_number", *CALL_COLUMNS)
        costs = priced_calls(calls, config.all_prices).select("event_number", "cost")
        timeline.add(actions=describe_actions(timeline.events), costs=costs)
        timeline.derive("loops.sql", "spending.sql")
        credit = config.metrics.moved_on_credit
        return TASKS.conform(timeline.query("tasks.sql", moved_on_credit=credit))


def build_segments(
    events: pl.DataFrame,
    user_turns: pl.DataFrame,
    shell_calls: pl.DataFrame,
    tasks: pl.DataFrame,
    classifier: Classifier,
    config: Config,
) -> pl.DataFrame:
    table = segments_table(config.metrics)
    if events.is_empty():
        return table.empty()
    with timeline_with_reactions(events, user_turns) as timeline:
        timeline.add(sittings=_sittings(timeline.events))
        facts = _with_openers(timeline.query("segments.sql"), timeline.events, classifier)
        segments = with_measures(
            facts, timeline, user_turns, shell_calls, tasks, classifier, config.metrics
        )
    version = pl.lit(classifier_version(config.intent))
    return table.conform(segments.with_columns(classifier_version=version))


def _sittings(events: pl.DataFrame) -> pl.DataFrame:
    if "sampling_weight" not in events.columns:
        events = events.with_columns(sampling_weight=1.0)
    if "project_name" not in events.columns:
        events = events.with_columns(project_name=pl.lit(None, pl.String))
    facts = (
        *("day", "session_id", "sitting_id", "sitting_number", "harness", "sampling_weight"),
        "project_name",
    )
    return events.group_by("sitting").agg(pl.col(*facts, *SESSION_FACTS).drop_nulls().first())


def _with_openers(
    segments: pl.DataFrame, events: pl.DataFrame, classifier: Classifier
) -> pl.DataFrame:
    """Adds the opening request's features, and its task type where the log gives none."""
    openers = (
        segments.select("segment_id", event_number="opener_events")
        .explode("event_number")
        .join(events.select("event_number", "prompt"), on="event_number", maintain_order="left")
        .group_by("segment_id")
        .agg(opener=pl.col("prompt").str.join("\n"))
    )
    segments = segments.join(openers, on="segment_id", how="left", maintain_order="left")
    untyped = segments.filter(pl.col("task_type").is_null(), pl.col("opener") != "")
    texts = untyped["opener"].unique().sort().to_list()
    types = classifier.classify_openers(texts)
    classified = pl.col("opener").replace_strict(texts, types, default=None, return_dtype=pl.String)
    return segments.with_columns(
        task_type=pl.coalesce("task_type", classified),
        **text_features.opener_features(pl.col("opener")),
    )
