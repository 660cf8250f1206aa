"""Has the judge label the sample in place of a person."""

from dataclasses import dataclass

import polars as pl

from netlift.core.errors import InputError, NetliftError
from netlift.core.intents import PUSHBACK
from netlift.core.progress import progress
from netlift.judge.exchanges import exchanges_of_turns
from netlift.judge.judge import Judge
from netlift.labelling.sample import draw_sample
from netlift.stages.labels import JudgeLabels, edit_labels
from netlift.stages.session_rows import read_rows
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home

_SESSIONS_READ_AT_ONCE = 200


@dataclass(frozen=True)
class JudgedSample:
    sessions: int
    turns: int
    # Turns with no text or a refused answer, which keep the classifier's label.
    unlabelled: int
    # The shares of the other turns on which the judge and the classifier agree.
    same_intent: float | None
    same_pushback: float | None
    # The model of another judge, whose labels were dropped.
    replaced: str | None


def judge_sample(home: Home, segments: pl.DataFrame, per_model: int, seed: int) -> JudgedSample:
    """Stores labels for the whole sample, in place of the judge's earlier ones for the period.

    If any turn is left unanswered, it raises and the stored sample stays as it was: a part would
    hold more of one model's sessions, or of the short ones.
    """
    judge, model = Judge(home), home.config.judge.model or ""
    drawn = draw_sample(home, segments, per_model, seed)
    with sanitized_errors():
        turns = read_rows(home, "user_turns", drawn)
        exchanges = _exchanges(home, turns)
    try:
        calls = judge.announce(judge.unanswered_tokens(exchanges))
        with sanitized_errors(), progress("judge", calls) as advance:
            judged = judge.label(exchanges, advance).select("event_id", "judged", "is_new_work")
    except NetliftError as error:
        raise (InputError if isinstance(error, InputError) else NetliftError)(
            f"{error}\nThe ranking is unchanged. The answers so far are kept, and the same "
            "command asks only for the rest."
        ) from None
    turns = turns.drop("is_new_work").join(judged, on="event_id", how="left")
    fresh = JudgeLabels(model, judge.version)
    labelled = turns.select(
        "session_id", "event_id", pl.coalesce("judged", "intent"), "is_new_work"
    )
    for session, event, intent, is_new_work in labelled.sort("event_id").iter_rows():
        fresh.intents.setdefault(session, {})[event] = intent
        fresh.new_work.setdefault(session, {})[event] = is_new_work
    with edit_labels(home) as stored:
        earlier, stored.judge = stored.judge, fresh
        stored.drawn |= drawn
        if earlier and earlier.version == judge.version:
            for session in sorted(earlier.intents.keys() - set(segments["session_id"])):
                fresh.intents[session] = earlier.intents[session]
                fresh.new_work[session] = earlier.new_work[session]
        for session in set(earlier.intents if earlier else ()) - stored.sessions:
            stored.drawn.pop(session, None)
    intent, by_judge = pl.col("intent"), pl.col("judged")
    same_intent, same_pushback = turns.select(
        intent=(intent == by_judge).mean(),
        pushback=(intent.is_in(PUSHBACK) == by_judge.is_in(PUSHBACK)).mean(),
    ).row(0)
    return JudgedSample(
        len(drawn),
        turns.height,
        turns["judged"].null_count(),
        same_intent,
        same_pushback,
        earlier.model if earlier and earlier.version != judge.version else None,
    )


def _exchanges(home: Home, turns: pl.DataFrame) -> pl.DataFrame:
    config, sessions = home.config, turns["session_id"].unique().sort()
    turns = turns.select("event_id", "session_id", "model", file=pl.col("day").cast(pl.String))
    parts = (
        exchanges_of_turns(
            read_rows(home, "events", sessions.slice(start, _SESSIONS_READ_AT_ONCE).to_list()),
            turns,
            config.privacy,
            config.models,
        )
        for start in range(0, len(sessions), _SESSIONS_READ_AT_ONCE)
    )
    return pl.concat(parts).sort("file", "event_id")
