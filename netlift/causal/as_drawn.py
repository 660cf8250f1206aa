"""Files the segments of recorded draws under the arm drawn, whatever model then served them."""

import polars as pl
import polars.selectors as cs

from netlift.causal.trial_checks import FAILS_BELOW, Openers

# What `by` names to rank the arms of experiments, which may share a model.
ARM = "arm"

# Known only after the draw, when the person had seen the arm. Agents spell a project differently.
_AFTER_THE_DRAW = cs.starts_with("opener_") | cs.by_name(
    *("task_type", "task_kind", "task_id", "harness", "project", "attributes"),
    *("earlier_pushbacks", "context_tokens"),
)


def has_draws(segments: pl.DataFrame) -> bool:
    return "draw_id" in segments.columns and segments["draw_id"].count() > 0


def as_drawn(segments: pl.DataFrame, by: str = "model") -> pl.DataFrame:
    """The segments, with each drawn one given the drawn model or arm as its `model`.

    The segments of a draw together weigh as one session. A trial that fails a check stays as
    it was logged, with no propensity.
    """
    if not has_draws(segments):
        return segments
    segments = segments.with_columns(cs.categorical().cast(pl.String))
    propensity, unit = pl.col(f"draw_{by}_propensity"), pl.col("draw_unit")
    is_drawn = (propensity < 1).fill_null(value=False) & ~_experiment().is_in(_steered(segments))
    tasks = pl.col("tasks").clip(1)

    def if_drawn(name: str, value: pl.Expr) -> pl.Expr:
        return pl.when(is_drawn).then(value).otherwise(name).alias(name)

    # The design finds for itself that people keep their arm, but could misjudge a local day.
    cluster = pl.when(unit == "user").then("draw_id").otherwise("draw_unit_id")
    return segments.with_columns(
        if_drawn("model", pl.col(f"draw_{by}")),
        if_drawn("propensity", propensity),
        if_drawn("is_first_segment", pl.lit(value=True)),
        if_drawn(
            "sampling_weight", pl.col("sampling_weight") * tasks / tasks.sum().over("draw_id")
        ),
        if_drawn("user_id", pl.when(unit == "user").then("draw_unit_id").otherwise("draw_user_id")),
        session_id=pl.when(is_drawn).then(cluster).otherwise(pl.col("session_id").cast(pl.String)),
    ).with_columns(pl.when(~is_drawn).then(_AFTER_THE_DRAW).name.keep())


def drawn_models(segments: pl.DataFrame) -> frozenset[str]:
    """The models that `as_drawn` has given a draw's propensity."""
    if not has_draws(segments):
        return frozenset()
    drawn = segments.select("model", "draw_id", "propensity").drop_nulls()
    return frozenset(drawn["model"].unique())


def without_draws(segments: pl.DataFrame) -> pl.DataFrame:
    """For segments that were picked by something after the draw, and so are not randomized."""
    return segments.with_columns(cs.matches("^draw_.*_propensity$") * pl.lit(None, pl.Float64))


def _experiment() -> pl.Expr:
    return pl.col("draw_unit_id").str.extract("^([^/]*/[^/]*)").fill_null("")


def _steered(segments: pl.DataFrame) -> list[str]:
    """The experiments whose opening requests differ by arm."""
    drawn = segments.drop_nulls("draw_id").group_by(_experiment())
    return [
        name
        for (name,), rows in drawn
        if Openers.of(rows, rows["task_success"].cast(pl.Float64).to_numpy()).p < FAILS_BELOW
    ]
