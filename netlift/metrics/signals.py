"""Measures the signals declared under [metrics.signals]."""

import polars as pl

from netlift.intent.classifier import Classifier
from netlift.metrics.actions import output_of_call
from netlift.settings.signals import Conditions, Signal

_EVENTS_OF = {
    "follow_ups": pl.col("intent").is_not_null(),
    "replies": pl.col("is_work") & (pl.col("role") == "assistant") & pl.col("text").is_not_null(),
    "tool_calls": pl.col("role") == "tool",
    "shell_calls": pl.col("has_run"),
}


def ranked_events(
    placed: pl.DataFrame,
    human_events: pl.DataFrame,
    user_turns: pl.DataFrame,
    shell_calls: pl.DataFrame,
) -> pl.DataFrame:
    """The events that count for their segment's model, with their labels and verdicts."""
    return (
        placed.filter("is_own", ~pl.col("is_rescue"))
        .join(human_events.select("event_id", "intent", "tone"), on="event_id", how="left")
        .join(user_turns.select("event_id", "is_repeat"), on="event_id", how="left")
        .join(shell_calls.select("event_id", "verdict", "has_run"), on="event_id", how="left")
    )


def signal_events(
    signal: Signal, events: pl.DataFrame, classifier: Classifier
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The events that the signal looks at, and those of them that match."""
    eligible = events.filter(_EVENTS_OF[signal.on])
    searched = "tool_input" if signal.on.endswith("_calls") else "text"
    if signal.match.exit_code:
        eligible = eligible.drop_nulls("exit_code")
    if signal.among:
        eligible = _matching(signal.among, eligible, searched, classifier)
    return eligible, _matching(signal.match, eligible, searched, classifier)


def measure_signal(
    name: str, signal: Signal, events: pl.DataFrame, tasks: pl.DataFrame, classifier: Classifier
) -> pl.DataFrame:
    """The signal's numerator and denominator for each segment that has either."""
    eligible, matching = signal_events(signal, events, classifier)
    if signal.per == "task":
        # Without `among`, a task with no such event at all is one in which it did not happen.
        eligible = tasks.join(eligible, on="task_key", how="semi") if signal.among else tasks
        matching = tasks.join(matching, on="task_key", how="semi")
    elif signal.per == "segment":
        eligible = (eligible if signal.among else events).unique("segment_id")
        matching = matching.unique("segment_id")
    return (
        eligible.group_by("segment_id")
        .len(f"{name}_denominator")
        .join(matching.group_by("segment_id").len(f"{name}_numerator"), "segment_id", how="left")
    )


def _matching(
    conditions: Conditions, events: pl.DataFrame, searched: str, classifier: Classifier
) -> pl.DataFrame:
    listed = {
        "intent": conditions.intent,
        "tone": conditions.tone,
        "tool_name": conditions.tool,
        "verdict": conditions.verdict,
        "exit_code": conditions.exit_code,
    }
    tests = [pl.col(column).is_in(list(values)) for column, values in listed.items() if values]
    if conditions.repeat is not None:
        tests.append(pl.col("is_repeat") == conditions.repeat)
    if conditions.pattern:
        tests.append(pl.col(searched).str.contains(conditions.pattern))
    if conditions.output_pattern:
        tests.append(output_of_call().str.contains(conditions.output_pattern))
    met = events.filter(*tests) if tests else events
    # Last, since the encoder is by far the costliest test.
    return _resembling(conditions, met, classifier) if conditions.examples else met


def _resembling(
    conditions: Conditions, events: pl.DataFrame, classifier: Classifier
) -> pl.DataFrame:
    texts = events["text"].drop_nulls().unique().sort()
    if texts.is_empty():
        return events.clear()
    similarity = classifier.embed(texts.to_list()) @ classifier.embed(list(conditions.examples)).T
    alike = texts.filter(similarity.max(axis=1) >= conditions.min_similarity)
    return events.filter(pl.col("text").is_in(alike.implode()))
