"""What each prompt, command and stop does to the tasks of its sitting.

Fixed phrases decide first, then the LLM judge where it answered. The rest is for the task model in
a coding session, which is what it learned from, and for the turn's intent elsewhere.
"""

import numpy as np
import polars as pl

from netlift.core.intents import PUSHBACK
from netlift.metrics import prompts
from netlift.metrics.task_model import EFFECTS, shipped_model
from netlift.metrics.turn_features import features_of, turns_with_context

_LABELS = ("intent", "tone", "reminder", "confidence", "is_uncertain", "is_new_work")
# A stored label has confidence 1. An intent this sure limits what the task model may say.
_CERTAIN = 0.99
# Pushback this sure stands after a commit too, where the task model would expect new work.
_SURE_OF_PUSHBACK = 0.9
_MAX_MENU_STEPS = 6
_EFFECTS_OF_INTENT = {
    "request": ("opens", "continues", "accepts"),
    "correction": ("pushback",),
    "failure": ("pushback",),
    "confirm": ("accepts",),
    "proceed": ("continues",),
    "other": ("continues",),
}
_VERDICTS = {
    "pushback": "pushback",
    "accepts": "confirm",
    "accepts_and_opens": "confirm",
    "wrap_up": "wrap_up",
    "give_up": "give_up",
    "revert": "revert",
}

_EFFECT = pl.col("effect")
_INTENT = pl.when(~pl.col("is_uncertain")).then("intent")


def turn_effects(events: pl.DataFrame, user_turns: pl.DataFrame) -> pl.DataFrame:
    """One row per prompt or stop among a timeline's events, with its `verdict` and `opens_task`."""
    turns = labelled_turns(events, user_turns)
    worded = _with_effects(turns.filter("has_words"))
    turns = turns.join(
        worded.select("event_number", "effect", "is_settled"),
        on="event_number",
        how="left",
        maintain_order="left",
    ).with_columns(reaction=pl.struct("sitting", "all_steps").rle_id())
    turns = _with_stops(turns)
    return turns.select(
        "event_number",
        "is_stop",
        "is_coding",
        pl.col("is_settled").fill_null(False),
        verdict=_EFFECT.replace_strict(_VERDICTS, default=None, return_dtype=pl.String),
        opens_task=_opens_task(),
        is_go_ahead=_EFFECT.eq_missing("go_ahead"),
    )


def labelled_turns(events: pl.DataFrame, user_turns: pl.DataFrame) -> pl.DataFrame:
    """The prompts and stops, with all that the rules and the task model read."""
    labels = user_turns.select("event_id", *_LABELS)
    return (
        turns_with_context(events)
        .join(labels, on="event_id", how="left", maintain_order="left")
        .with_columns(is_menu=_is_menu(), repeats_stopped_request=_repeats_stopped_request())
        .with_columns(follows_menu=pl.col("is_menu").shift().over("sitting"))
    )


def effect_by_rule() -> pl.Expr:
    """The effect that fixed phrases settle; null where they do not."""
    is_coding, is_typed = pl.col("is_coding"), pl.col("is_prompt")
    is_pushback = _INTENT.is_in(PUSHBACK).fill_null(False)
    confidence = pl.col("confidence").fill_null(0)
    is_certain = confidence >= _CERTAIN
    # "That is wrong, follow the plan" is no go-ahead.
    is_sure_pushback = is_pushback & (confidence >= _SURE_OF_PUSHBACK)
    # Only the judge sees the new work in "thanks, update the docs" or "implement TODO.md".
    is_same_work = ~pl.col("is_new_work").fill_null(False)
    is_thanks = prompts.is_brief_remark() & (_INTENT == "confirm") & is_same_work
    rules = (
        (prompts.is_housekeeping(), "nothing"),
        (prompts.is_command_to_wrap_up(), "wrap_up"),
        (prompts.is_go_ahead_for_plan() & is_same_work & ~is_sure_pushback, "go_ahead"),
        (pl.col("is_menu"), "nothing"),
        (pl.col("repeats_stopped_request"), "continues"),
        (pl.col("command").is_not_null(), "opens"),
        (prompts.is_giving_up(), "give_up"),
        (is_coding & prompts.is_revert(), "revert"),
        (is_typed & is_coding & prompts.is_wrap_up(), "wrap_up"),
        (is_typed & pl.col("follows_menu"), "opens"),
        (is_typed & prompts.is_next_request() & (_INTENT == "confirm"), "accepts_and_opens"),
        (is_typed & prompts.is_next_request() & ~is_pushback, "opens"),
        (is_typed & is_coding & is_thanks, "accepts"),
        (is_typed & is_coding & prompts.is_greeting(), "nothing"),
        (is_typed & prompts.is_plain_question() & is_pushback & ~is_certain, "continues"),
        (~is_typed & prompts.is_plain_question(), "continues"),
        (~is_typed, "pushback"),
    )
    return pl.coalesce(pl.when(applies).then(pl.lit(effect)) for applies, effect in rules)


def _is_menu() -> pl.Expr:
    """Whether a bare command only had the agent look around and ask what to do."""
    steps, edits, commits = (
        pl.col(name).shift(-1).over("sitting") for name in ("steps", "edits", "commits")
    )
    is_bare = pl.col("command").is_not_null() & ~pl.col("prompt").str.contains(r"\s")
    is_bare &= pl.col("is_prompt").shift(-1).over("sitting")
    is_bare &= ~(prompts.is_housekeeping() | prompts.is_command_to_wrap_up())
    return is_bare & (steps <= _MAX_MENU_STEPS) & (edits + commits == 0)


def _repeats_stopped_request() -> pl.Expr:
    """Whether the person stopped the agent's work on a request, only to send it again."""
    prompt = pl.when("is_prompt").then("prompt")
    is_repeated = prompt == prompt.forward_fill().shift().over("sitting")
    is_request = pl.col("command").is_not_null() | (pl.col("intent") == "request")
    was_stopped = (pl.col("stops") > 0) & (pl.col("steps") > 0)
    return is_repeated & is_request & was_stopped & ~prompts.mentions_wrap_up()


def _with_effects(turns: pl.DataFrame) -> pl.DataFrame:
    """Adds `effect` to the turns that have words, and `is_settled` where a rule gave it."""
    by_intent = _INTENT.replace_strict(
        {intent: effects[0] for intent, effects in _EFFECTS_OF_INTENT.items()}, default="continues"
    )
    is_new_work = pl.col("is_new_work")
    by_intent = (
        pl.when(~is_new_work, by_intent == "opens").then(pl.lit("continues")).otherwise(by_intent)
    )
    chosen = pl.when(is_new_work).then(pl.lit("opens")).otherwise("predicted")
    coding = turns.filter("is_coding")
    predicted = coding.select("event_number").with_columns(predicted=_predictions(coding))
    return (
        turns.join(predicted, on="event_number", how="left", maintain_order="left")
        .with_columns(by_rule=effect_by_rule(), predicted=chosen)
        .with_columns(
            is_settled=pl.col("by_rule").is_not_null(),
            effect=pl.coalesce(
                "by_rule",
                pl.when(pl.col("all_steps") == 0).then(pl.lit("continues")),
                pl.when(pl.col("prompt").fill_null("") == "").then(pl.lit("continues")),
                pl.when(pl.col("predicted") == "accepts", prompts.mentions_wrap_up()).then(
                    pl.lit("wrap_up")
                ),
                pl.when(pl.col("predicted") == "opens", _INTENT == "confirm").then(
                    pl.lit("accepts_and_opens")
                ),
                "predicted",
                by_intent,
            ),
        )
    )


def _predictions(turns: pl.DataFrame) -> pl.Series:
    if turns.is_empty():
        return pl.Series(dtype=pl.String)
    enough = pl.when(pl.col("intent").is_in(PUSHBACK)).then(_SURE_OF_PUSHBACK).otherwise(_CERTAIN)
    certain = pl.when(pl.col("confidence") >= enough).then("intent")
    allowed = {
        effect: certain.is_in([name for name, its in _EFFECTS_OF_INTENT.items() if effect in its])
        for effect in EFFECTS
    }
    allowed["opens"] &= ~prompts.mentions_only_wrap_up() & pl.col("is_new_work").is_null()
    # A bare go-ahead accepts nothing.
    allowed["accepts"] &= (pl.col("intent") == "confirm") | prompts.mentions_wrap_up()
    is_allowed = turns.select(**allowed).fill_null(True)
    scores = np.where(is_allowed.to_numpy(), shipped_model().scores(features_of(turns)), -np.inf)
    return pl.Series(EFFECTS).gather(scores.argmax(axis=1))


def _with_stops(turns: pl.DataFrame) -> pl.DataFrame:
    """Adds `is_stop`, and gives an effect to the interrupts and rejections that have no words.

    Claude Code logs the approval of a plan for a fresh context as a rejection. People also
    interrupt a coding agent to add or ask something, so there the words that follow decide.
    """
    is_stop = ~pl.col("is_prompt")
    is_followed = pl.col("has_words").any().over("reaction")
    is_approval = pl.col("is_handoff").any().over("reaction")
    is_approval |= (pl.col("last_step") == "plan").fill_null(False) & ~is_followed
    is_explained = pl.col("is_coding") & (pl.col("feedback") == "interrupt") & is_followed
    return turns.with_columns(
        is_stop=is_stop & ~is_approval,
        effect=pl.coalesce(
            _EFFECT, pl.when(is_stop, ~is_approval, ~is_explained).then(pl.lit("pushback"))
        ),
    )


def _opens_task() -> pl.Expr:
    """New work does, and so does the first prompt that asks for anything at all."""
    opens = _EFFECT.is_in(("opens", "accepts_and_opens")).fill_null(False)
    is_prompt = pl.col("is_prompt")
    asks = is_prompt & _EFFECT.is_in(("continues", "go_ahead"))
    asks &= ~pl.col("intent").is_in(("proceed", "confirm")).fill_null(False)
    # A log that begins with the agent's work has lost its first request.
    has_start = pl.col("all_steps").first() == 0
    is_first = (asks & has_start & ((asks | opens).cum_sum() == 1)).over("sitting")
    # One that is stopped before any work is sent again, perhaps in other words.
    is_resent = is_prompt & (pl.col("stops") > 0) & (pl.col("all_steps") == 0) & asks
    return opens | is_first | is_resent
