"""What the task model sees of a turn: its words and labels, the work before it, and the pause.

It sees neither the agent's prose nor its model. Each feature is a name, such as `word:also`.
"""

import polars as pl

from netlift.metrics import prompts, text_features
from netlift.metrics.actions import is_edit

_READ_CHARACTERS = 300
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}--\p{Han}\p{Hiragana}\p{Katakana}]+"
_MIN_TOPIC_LETTERS = 5
_PUBLISHING = r"\bgit (?:commit|push|merge)\b|\bgh pr (?:create|merge)\b"
_PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode", "plan_exit")
_CODING_TOOLS = (*_PLAN_TOOLS, "Glob", "Grep", "glob", "grep")
_QUESTION_TOOLS = ("AskUserQuestion", "request_user_input", "ask_user", "question")
_STOPS = ("interrupt", "reject")


def turns_with_context(events: pl.DataFrame) -> pl.DataFrame:
    """The prompts and stops of a timeline's events, each with the work done since the last one."""
    is_main = pl.col("agent_id").is_null()
    is_step = pl.col("role").is_in(("assistant", "tool"))
    is_call = pl.col("role") == "tool"
    is_stop = is_main & pl.col("feedback").is_in(_STOPS).fill_null(False)
    is_turn = pl.col("is_prompt") | is_stop
    counted = {
        "steps": is_step & is_main,
        "calls": is_call,
        "edits": is_call & is_edit(),
        "commits": pl.col("is_shell") & pl.col("tool_input").str.contains(_PUBLISHING),
        "stops": is_stop,
    }
    last_step = pl.when(is_step & is_main).then(
        pl.when(~is_call)
        .then(pl.lit("message"))
        .when(pl.col("tool_name").is_in(_PLAN_TOOLS))
        .then(pl.lit("plan"))
        .when(pl.col("tool_name").is_in(_QUESTION_TOOLS))
        .then(pl.lit("question"))
        .otherwise(pl.lit("call"))
    )
    last_step_at = pl.when(is_step, ~pl.col("is_undated")).then("timestamp").forward_fill()
    totals = {
        f"all_{name}": flag.fill_null(False).cum_sum().cast(pl.Int64).over("sitting")
        for name, flag in counted.items()
    }
    has_words = pl.col("has_words")
    is_coding = pl.col("is_shell") | counted["edits"] | pl.col("tool_name").is_in(_CODING_TOOLS)
    return (
        events.select(
            *("event_number", "event_id", "sitting", "role", "feedback"),
            *("prompt", "command", "is_handoff", "is_prompt"),
            is_turn=is_turn,
            has_words=pl.col("is_prompt") | (pl.col("prompt").fill_null("") != ""),
            is_coding=is_coding.any().over("sitting"),
            last_step=last_step.forward_fill().over("sitting"),
            pause=(pl.col("timestamp") - last_step_at.over("sitting")).dt.total_seconds(),
            **totals,
        )
        .filter("is_turn")
        .with_columns(
            (total - pl.when(has_words).then(total).forward_fill().shift().fill_null(0))
            .over("sitting")
            .alias(name)
            for name in counted
            for total in [pl.col(f"all_{name}")]
        )
    )


def features_of(turns: pl.DataFrame) -> pl.Series:
    """A list of features for each turn. The turns are those with words, in order, with labels."""
    prompt = pl.col("prompt").fill_null("")
    opening = prompt.str.head(_READ_CHARACTERS).str.to_lowercase()
    opening = opening.str.replace_all(r"['’]|\S*[/\\@]\S*", "")
    words = pl.col("words")
    topic = words.list.filter(pl.element().str.len_chars() >= _MIN_TOPIC_LETTERS).list.unique()
    turns = turns.with_columns(words=opening.str.extract_all(_WORD)).with_columns(topic=topic)

    intent = pl.coalesce("intent", "feedback", pl.lit("command"))
    work = (
        pl.when(pl.col("steps") == 0)
        .then(pl.lit("none"))
        .when(pl.col("last_step") != "message")
        .then("last_step")
        .when(pl.col("commits") > 0)
        .then(pl.lit("commit"))
        .when(pl.col("edits") > 0)
        .then(pl.lit("edit"))
        .when(pl.col("calls") > 0)
        .then(pl.lit("look"))
        .otherwise(pl.lit("talk"))
    )
    length = _bucket(prompt.str.len_chars(), 4, 12, 30, 60, 120, 250, 600)
    shared = pl.col("topic").list.set_intersection(pl.col("topic").shift()).list.len()
    facts = {
        "intent": intent,
        "sure": pl.concat_str(intent, _bucket(pl.col("confidence"), 0.5, 0.7, 0.85, 0.95)),
        "tone": pl.col("tone"),
        "reminder": pl.col("reminder"),
        "length": length,
        "work": work,
        "intent_work": pl.concat_str(intent, work, separator="_"),
        "calls": _bucket(pl.col("calls"), 1, 4, 12, 40),
        "edits": _bucket(pl.col("edits"), 1, 3, 10),
        "any_edit": pl.col("all_edits") > 0,
        "stopped": pl.col("stops") > 0,
        "pause": _bucket(pl.col("pause"), 15, 45, 120, 300, 900, 3600),
        "turn": _bucket(pl.int_range(pl.len()), 2, 3, 6),
        "last_intent": intent.shift(),
        "last_length": _bucket(prompt.str.len_chars().shift(), 30, 120),
        "last_work": work.shift(),
        "wrap_up": prompts.mentions_wrap_up(),
        "last_wrap_up": prompts.mentions_wrap_up().shift(),
        "shared_words": _bucket(shared, 1, 2, 5),
        "link": prompt.str.contains(r"https?://|#\d"),
        "numbered": prompt.str.contains(r"\A\W*\d"),
        "first": words.list.first(),
        "start": pl.when(words.list.len() > 1).then(words.list.head(2).list.join("_")),
        **{
            name.removeprefix("opener_"): feature > 0
            for name, feature in text_features.opener_features(prompt).items()
            if name not in ("opener_characters", "opener_lines")
        },
    }
    named = (pl.lit(f"{name}:") + fact.cast(pl.String) for name, fact in facts.items())
    bag = words.list.unique(maintain_order=True).list.eval(pl.lit("word:") + pl.element())
    listed = pl.concat_list(*(each.over("sitting") for each in named), bag).list.drop_nulls()
    return turns.select(features=listed).to_series()


def _bucket(value: pl.Expr, *edges: float) -> pl.Expr:
    """How many of the edges the value has reached; null if it is unknown."""
    reached = pl.sum_horizontal(value >= edge for edge in edges)
    return pl.when(value.is_not_null()).then(reached)
