"""Finds the steps that a skill or a command ran on a model of its own."""

import polars as pl

from netlift.metrics.prompts import is_wrap_up

_SKILL_TOOLS = ("Skill", "SlashCommand", "skill", "activate_skill")
_MODEL_COMMANDS = ("model", "models")


def main_model(events: pl.DataFrame) -> pl.Series:
    """For each event, the main agent's model, or that which lent it to a skill.

    A skill runs from its command or call to the next prompt. Its model is a change of model only
    if the person chose it with /model, or the next ordinary prompt goes to it too.
    """
    is_main = pl.col("agent_id").is_null()
    model = pl.when(is_main).then("model")
    # Most sittings have one model.
    if not events.select((model.drop_nulls().n_unique().over("sitting") > 1).any()).item():
        return events.select(model).to_series()
    is_call = is_main & pl.col("tool_name").is_in(_SKILL_TOOLS)
    is_command = pl.col("command").is_not_null()
    runs = (
        pl.when(pl.col("is_prompt") & is_wrap_up())
        .then(pl.lit("wrap_up"))
        .when("is_prompt")
        .then(pl.when(is_command).then(pl.lit("skill")).otherwise(pl.lit("prompt")))
        .when(is_call.shift())
        .then(pl.lit("skill"))
    )
    placed = events.with_columns(
        runs=runs.forward_fill().fill_null("prompt").over("sitting"),
        choice=pl.col("command").is_in(_MODEL_COMMANDS).fill_null(False).cum_sum(),
    )
    ordinary = pl.when(pl.col("runs") == "prompt").then(model)
    before, after = (
        ordinary.fill_null(strategy=side).over("sitting", "choice")
        for side in ("forward", "backward")
    )
    first_skill = model.filter(pl.col("runs") == "skill").drop_nulls().first()
    lender = pl.coalesce(before, after, first_skill.over("sitting", "choice"), model)
    chosen = pl.when(model.is_null() | model.eq_missing(after)).then(model).otherwise(lender)
    return placed.select(chosen).to_series()
