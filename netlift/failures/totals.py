"""How many chances there were to fail: the denominators of the rates."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

import polars as pl

from netlift.failures.sittings import IS_CHOSEN
from netlift.stages.stored_months import period_chunks
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import published_days

UNNAMED = "(unnamed)"


@dataclass(frozen=True)
class Totals:
    # By model: the calls that it chose and that ran, and the prompts that answered it.
    shell_calls: Counter[str]
    follow_ups: Counter[str]
    sessions: int


def count_totals(home: Home, days: list[date], model: str | None) -> Totals:
    counted = {"shell_calls": IS_CHOSEN, "user_turns": pl.lit(True), "segments": pl.lit(True)}
    by_model: dict[str, Counter[str]] = {table: Counter() for table in counted}
    sessions: set[str] = set()
    for table, is_counted in counted.items():
        columns = ["session_id", "model", *is_counted.meta.root_names()]
        stored = sorted(published_days(home.store, table).keys() & days)
        for chunk in period_chunks(home, table, stored, columns):
            rows = chunk.filter(is_counted, model is None or pl.col("model") == model)
            by_model[table].update(dict(rows["model"].fill_null(UNNAMED).value_counts().rows()))
            sessions.update(rows["session_id"].unique())
    return Totals(by_model["shell_calls"], by_model["user_turns"], len(sessions))
