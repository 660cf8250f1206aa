"""Places each event in a reply and a segment.

An exchange is the main agent's work between two human reactions, and a reply is the part of it that
one model served. Every other event goes with the reply before it, so a reaction judges the model
that was answering. What precedes all work is reply 0.

This is no query, since DuckDB would sort the events again for each window.
"""

import polars as pl

from netlift.metrics.skills import main_model

# A longer gap is the agent waiting for a person.
_MAX_STEP_SECONDS = 1800
_CHARACTERS_A_TOKEN = 4

_IS_MAIN, _IS_WORK = pl.col("agent_id").is_null(), pl.col("is_work")
_MODEL, _MAIN_MODEL = pl.col("model"), pl.col("main_model")


def place_events(events: pl.DataFrame) -> pl.DataFrame:
    """One row for each of a timeline's events, in their order."""
    serving, segment_model = pl.col("serving_model"), pl.col("segment_model")
    subagent_model = pl.coalesce(_MODEL, _MODEL.min().over("sitting", "agent_id"))
    return (
        events.with_columns(main_model=main_model(events))
        .with_columns(
            is_work=_is_work(),
            is_human=pl.col("is_prompt") | (_IS_MAIN & pl.col("feedback").is_not_null()),
            later_model=_MAIN_MODEL.backward_fill().over("sitting"),
        )
        .with_columns(is_answer=_is_answer())
        .with_columns(exchange=_count_so_far(pl.col("is_answer")))
        .with_columns(serving_model=_serving_model())
        .with_columns(
            is_switch=(serving != _previous(serving)).fill_null(False),
            segment_model=pl.coalesce(
                _nearest(serving, "sitting"), pl.col("later_model").first().over("sitting")
            ),
            subagent_model=subagent_model,
        )
        .with_columns(segment_number=1 + _count_so_far(pl.col("is_switch")))
        .select(
            *("event_number", "event_id", "sitting", "exchange", "segment_number"),
            *("segment_model", "is_work", "is_human"),
            reply_number=_count_so_far(pl.col("is_switch") | pl.col("is_answer")),
            segment_id=pl.format("{}/s{}", "sitting_id", "segment_number"),
            model=pl.when(~_IS_MAIN)
            .then("subagent_model")
            .when(_MODEL != _MAIN_MODEL)
            .then(_MODEL)
            .otherwise(segment_model),
            # The work of a skill or a subagent on another model is not the main model's.
            is_own=pl.when(_IS_MAIN)
            .then(_MODEL.eq_missing(_MAIN_MODEL))
            .otherwise(pl.col("subagent_model").eq_missing(segment_model)),
            context_tokens=_context_tokens(),
            seconds=_seconds(),
        )
    )


def _is_work() -> pl.Expr:
    # An interrupt cancels the call that was waiting, which is then no new reply.
    follows_interrupt = (pl.col("feedback") == "interrupt").shift().over("sitting")
    is_cancelled = ((pl.col("tool_status") == "not_run") & follows_interrupt).fill_null(False)
    return _IS_MAIN & pl.col("role").is_in(("assistant", "tool")) & ~is_cancelled


def _is_answer() -> pl.Expr:
    """Whether it is the first work of an exchange."""
    is_human_side = pl.when("is_human").then(True).when(_IS_WORK).then(False)
    return _IS_WORK & _previous(is_human_side).fill_null(True)


def _serving_model() -> pl.Expr:
    """Some logs name the model on only some events. The nearest name in the exchange is best."""
    in_exchange = _nearest(pl.when(_IS_WORK).then(_MAIN_MODEL), "sitting", "exchange")
    earlier = _previous(pl.when(pl.col("role") != "feedback").then(_MAIN_MODEL))
    return pl.when(_IS_WORK).then(pl.coalesce(in_exchange, earlier, "later_model"))


def _context_tokens() -> pl.Expr:
    logged = pl.when(_IS_MAIN).then(pl.col("input_tokens") + pl.col("output_tokens").fill_null(0))
    characters = pl.when(_IS_MAIN).then("characters").otherwise(0).cum_sum().over("sitting")
    return pl.coalesce(logged.forward_fill().over("sitting"), characters // _CHARACTERS_A_TOKEN)


def _seconds() -> pl.Expr:
    gap = pl.col("timestamp") - _previous(pl.when(_IS_MAIN).then("timestamp"))
    seconds = gap.dt.total_seconds(fractional=True).clip(0, _MAX_STEP_SECONDS)
    return pl.when(_IS_WORK, ~pl.col("is_undated")).then(seconds)


def _previous(values: pl.Expr) -> pl.Expr:
    """The last value before each event of a sitting that is not null."""
    is_first = pl.col("sitting").ne_missing(pl.col("sitting").shift())
    return pl.when(~is_first).then(values.forward_fill().over("sitting").shift())


def _nearest(values: pl.Expr, *group: str) -> pl.Expr:
    """Each null as the last value before it in its group, or else as the first after it."""
    return pl.coalesce(values.forward_fill().over(group), values.backward_fill().over(group))


def _count_so_far(holds: pl.Expr) -> pl.Expr:
    return holds.cast(pl.Int64).cum_sum().over("sitting")
