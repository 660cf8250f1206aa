"""Draws sessions for a person to label, and keeps the answers."""

import hashlib
from collections.abc import Mapping

import polars as pl

from netlift.core.errors import InputError
from netlift.metrics.sampling import random_keys
from netlift.stages.labels import edit_labels, read_labels
from netlift.stages.session_rows import first_sessions, read_rows
from netlift.warehouse.home import Home

_SHOWN_CHARACTERS = 1500


def draw_sessions(
    segments: pl.DataFrame, answered: pl.Series, per_model: int, seed: int
) -> dict[str, list[str]]:
    """Drawn sessions with follow-ups, each with the silent ones drawn just before it.

    A session goes with its first model. Models take turns, so that stopping early still leaves
    a random sample of each, and a larger `per_model` extends a smaller one.
    """
    sessions = (
        segments.drop_nulls("model")
        .sort("started_at", "segment_id")
        .unique("session_id", keep="first")
    )
    is_answered = pl.col("session_id").is_in(answered.implode())
    drawn = (
        sessions.with_columns(random_keys(sessions["session_id"], f"label {seed}"))
        .sort("random_key")
        .with_columns(round=(is_answered.cum_sum() - is_answered).over("model"))
        .filter(pl.col("round") < per_model)
        .group_by("model", "round")
        .agg(
            pl.col("session_id", "random_key").filter(is_answered).first(),
            silent=pl.col("session_id").filter(~is_answered),
        )
        .drop_nulls("session_id")
        .sort("round", "random_key")
    )
    return dict(zip(drawn["session_id"], drawn["silent"].to_list(), strict=True))


def draw_sample(
    home: Home, segments: pl.DataFrame, per_model: int, seed: int
) -> dict[str, list[str]]:
    drawn = draw_sessions(segments, first_sessions(home, "user_turns"), per_model, seed)
    if not drawn:
        raise InputError("no stored session has both a model and a typed follow-up to label")
    return drawn


def draw_turns(home: Home, segments: pl.DataFrame, per_model: int, seed: int) -> pl.DataFrame:
    """The follow-ups of the drawn sessions, in order, with neither the model nor any guess."""
    drawn = draw_sample(home, segments, per_model, seed)
    with edit_labels(home) as stored:
        stored.drawn |= drawn
    is_reply = (pl.col("role") == "assistant") & pl.col("agent_id").is_null()
    is_prompt = pl.col("role") == "user"
    prompt = pl.when(is_prompt).then(_shortened(pl.col("text")))
    turns = (
        read_rows(home, "events", drawn)
        .sort(pl.col("session_id").cast(pl.Enum(list(drawn))), "day", "sitting_id", "position")
        .with_columns(prompts=is_prompt.cum_sum() - is_prompt)
        .select(
            "event_id",
            "session_id",
            earlier_prompt=prompt.forward_fill().shift().over("sitting_id"),
            agent_said=pl.when(is_reply)
            .then(_shortened(pl.col("text")))
            .forward_fill()
            .over("sitting_id", "prompts"),
            user_said=prompt,
        )
        .join(read_rows(home, "user_turns", drawn), "event_id", "semi", maintain_order="left")
    )
    # A person is asked about the turns that only the judge has labelled, too.
    label = pl.when(~pl.col("is_by_judge")).then("label")
    return stored.with_labels(_with_keys(turns)).with_columns(label=label)


def drawn_turns(home: Home) -> pl.DataFrame:
    """The `turn` key and `label` of every follow-up of every session drawn so far."""
    stored = read_labels(home)
    turns = read_rows(home, "user_turns", stored.drawn).select("event_id", "session_id", "model")
    return stored.with_labels(_with_keys(turns))


def save_labels(home: Home, turns: pl.DataFrame, labels: Mapping[str, str]) -> None:
    """Stores the labels, which are given by the `turn` key."""
    labelled = turns.filter(pl.col("turn").is_in(list(labels)))
    with edit_labels(home) as stored:
        for turn, session, event in labelled.select("turn", "session_id", "event_id").rows():
            stored.intents.setdefault(session, {})[event] = labels[turn]


def label_counts(home: Home) -> pl.DataFrame:
    """For each model that was answered: drawn sessions, those fully labelled, and turns left."""
    is_complete = pl.col("label").is_not_null().all().over("session_id")
    return (
        drawn_turns(home)
        .with_columns(is_complete=is_complete)
        .drop_nulls("model")
        .group_by("model")
        .agg(
            drawn=pl.col("session_id").n_unique(),
            complete=pl.col("session_id").filter("is_complete").n_unique(),
            turns_left=pl.col("label").null_count(),
        )
        .sort("model")
    )


def _with_keys(turns: pl.DataFrame) -> pl.DataFrame:
    """Adds `turn`, a hash of the event id that a spreadsheet will not turn into a number."""
    keys = [f"t_{hashlib.sha256(name.encode()).hexdigest()[:16]}" for name in turns["event_id"]]
    return turns.with_columns(turn=pl.Series(keys, dtype=pl.String))


def _shortened(text: pl.Expr) -> pl.Expr:
    half = _SHOWN_CHARACTERS // 2
    ends = pl.concat_str(text.str.head(half), pl.lit(" [...] "), text.str.tail(half))
    return pl.when(text.str.len_chars() > _SHOWN_CHARACTERS).then(ends).otherwise(text)
