"""From the events of whole sittings to user_turns, shell_calls, tasks and segments."""

import polars as pl

from netlift.core.event_columns import SESSION_FACTS
from netlift.core.metric_tables import DRAW_COLUMNS, SHELL_CALLS, TASKS, USER_TURNS
from netlift.intent.classifier import Classifier
from netlift.intent.reply_facts import TAIL_CHARACTERS
from netlift.intent.version import classifier_version
from netlift.metrics import text_features
from netlift.metrics.actions import command_of_call, describe_actions, output_of_call
from netlift.metrics.call_costs import CALL_COLUMNS, priced_calls
from netlift.metrics.measures import with_measures
from netlift.metrics.openers import with_openers, with_task_kinds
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
    is_main, text = pl.col("agent_id").is_null(), pl.col("text")
    # A reply that ends in a call was cut off, which the classifier is told by an empty text.
    tail = (
        pl.when(is_main, pl.col("role") == "tool")
        .then(pl.lit(""))
        .when(is_main, pl.col("role") == "assistant", text.str.contains(r"\S"))
        .then(text.str.strip_chars_end().str.tail(TAIL_CHARACTERS))
    )
    return (
        events.with_columns(
            has_work=is_step.cum_max().over("sitting_id"),
            agent_tail=tail.forward_fill().over("sitting_id"),
        )
        .filter(_IS_USER)
        .with_columns(is_like_previous=text_features.is_like_previous(pl.col("text"), "sitting_id"))
        .filter("has_work")
    )


def build_user_turns(
    events: pl.DataFrame, classifier: Classifier, judged: pl.DataFrame | None = None
) -> pl.DataFrame:
    """`judged` holds the LLM judge's answers: `event_id`, `judged` and `is_new_work`."""
    if "user" not in events["role"]:
        return USER_TURNS.empty()
    with Timeline(events) as timeline:
        turns = _follow_ups(timeline.events)
        if turns.is_empty():
            return USER_TURNS.empty()
        labels = classifier.classify_turns(turns["text"].fill_null(""), turns["agent_tail"])
        labels = labels.with_columns(is_new_work=pl.lit(None, pl.Boolean))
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
        is_new_work=found["is_new_work"],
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


def build_tasks(
    events: pl.DataFrame,
    user_turns: pl.DataFrame,
    config: Config,
    classifier: Classifier | None = None,
) -> pl.DataFrame:
    """With no classifier `task_kind` is null. No metric reads it."""
    if events.is_empty():
        return TASKS.empty()
    with timeline_with_reactions(events, user_turns) as timeline:
        calls = timeline.events.select("event_number", *CALL_COLUMNS)
        costs = priced_calls(calls, config.all_prices).select("event_number", "cost")
        timeline.add(actions=describe_actions(timeline.events), costs=costs)
        timeline.derive("loops.sql", "spending.sql")
        credit = config.metrics.moved_on_credit
        tasks = timeline.query("tasks.sql", moved_on_credit=credit)
        if classifier is None:
            return TASKS.conform(tasks.with_columns(task_kind=None))
        requests = timeline.query("task_requests.sql")
    return TASKS.conform(with_task_kinds(tasks, requests, timeline.events, classifier))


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
        facts = with_openers(timeline.query("segments.sql"), timeline.events, classifier)
        segments = with_measures(
            facts, timeline, user_turns, shell_calls, tasks, classifier, config.metrics
        )
    version = pl.lit(classifier_version(config.intent))
    return table.conform(
        segments.with_columns(classifier_version=version, **dict.fromkeys(DRAW_COLUMNS))
    )


def _sittings(events: pl.DataFrame) -> pl.DataFrame:
    if "sampling_weight" not in events.columns:
        events = events.with_columns(sampling_weight=1.0)
    facts = (
        *("day", "session_id", "sitting_id", "sitting_number", "harness", "sampling_weight"),
        "project_name",
    )
    return events.group_by("sitting").agg(pl.col(*facts, *SESSION_FACTS).drop_nulls().first())
