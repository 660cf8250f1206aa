"""Turns that mean one thing whatever the network thinks."""

import polars as pl


def apply_rules(turns: pl.DataFrame) -> pl.DataFrame:
    """Overrides the labels of a frame that has the prepared `text` beside them."""
    is_empty = pl.col("text") == ""
    return turns.with_columns(
        intent=pl.when(is_empty).then(pl.lit("other")).otherwise("intent"),
        tone=pl.when(is_empty).then(pl.lit("neutral")).otherwise("tone"),
        reminder=pl.col("reminder") & ~is_empty,
        confidence=pl.when(is_empty).then(0.0).otherwise("confidence"),
    )
