"""Two models, or two periods of one model, on every metric."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import msgspec
import numpy as np
import polars as pl

from netlift.causal.columns import RESULT_SCHEMA
from netlift.causal.inference import ALPHA, holm
from netlift.causal.notes import NoteCode, merged_notes, note_columns
from netlift.causal.ranking import OVERALL, rank_segments
from netlift.causal.study import Row
from netlift.causal.units import TIME
from netlift.core.errors import InputError
from netlift.settings.config import Config

BEFORE, AFTER = "before", "after"
_NUMBERS = (
    *(f"{side}_{what}" for side in "ab" for what in ("value", "low", "high")),
    *("difference", "difference_low", "difference_high", "p_value"),
)
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("metric", "a", "b"), pl.String),
    "higher_is_better": pl.Boolean,
    **dict.fromkeys(("a_n", "b_n"), pl.Int64),
    **dict.fromkeys(_NUMBERS, pl.Float64),
    **dict.fromkeys(("better", "evidence", "note"), pl.String),
    "notes": RESULT_SCHEMA["notes"],
}


def compare(segments: pl.DataFrame, config: Config, a: str, b: str, **scope: Any) -> pl.DataFrame:
    """One row a metric, with the difference a - b. `scope` is as for `rank_segments`."""
    return pair_comparison(rank_segments(segments, config, among=(a, b), **scope), a, b)


def pair_comparison(results: pl.DataFrame, a: str, b: str) -> pl.DataFrame:
    """The rows of `compare`, from a ranking of only those two.

    `overall` is the one question asked in advance; the other p-values are corrected together.
    """
    if absent := sorted({a, b} - set(results["model"])):
        raise InputError(f"{absent[0]!r} has no session in this scope.")
    rows = list(_differences(results, a, b))
    others = [row for row in rows if "p_value" in row and row["metric"] != OVERALL]
    for row, p in zip(others, holm(np.array([row["p_value"] for row in others])), strict=True):
        row["p_value"] = float(p)
    for row in rows:
        if row.get("p_value", 1) < ALPHA:
            row["better"] = a if (row["difference"] > 0) == row["higher_is_better"] else b
    return pl.DataFrame(rows, _SCHEMA)


def compare_periods(
    segments: pl.DataFrame, config: Config, split: date, **scope: Any
) -> pl.DataFrame:
    """Compares the days from `split` on with those before, at one task mix. No causal claim."""
    period = pl.when(pl.col("day") < split).then(pl.lit(BEFORE)).otherwise(pl.lit(AFTER))
    periods = segments.with_columns(period=period, task_id=pl.lit(None, pl.String))
    if periods["period"].n_unique() < 2:
        first, last = segments["day"].min(), segments["day"].max()
        raise InputError(
            f"{split} does not split its sessions, which run from {first!s} to {last!s}."
        )
    ignored = (*config.estimation.ignored_covariates, TIME, "weekend")
    estimation = msgspec.structs.replace(config.estimation, ignored_covariates=ignored)
    config = msgspec.structs.replace(config, estimation=estimation)
    rows = compare(periods, config, AFTER, BEFORE, **scope | {"by": "period"})
    return rows.with_columns(evidence=pl.lit("descriptive"))


def _differences(results: pl.DataFrame, a: str, b: str) -> Iterator[Row]:
    for (metric,), pair in results.group_by("metric", maintain_order=True):
        sides = {row["model"]: row for row in pair.iter_rows(named=True)}
        first, is_ranked = sides[a], sides[a]["rank"] is not None
        row = {"metric": metric, "a": a, "b": b}
        row |= {name: first[name] for name in ("higher_is_better", "evidence")}
        level = "adjusted" if is_ranked else "observed"
        for side, name in (("a", a), ("b", b)):
            row |= {f"{side}_n": sides[name]["n"], f"{side}_value": sides[name][level]}
            row |= {f"{side}_{end}": sides[name][f"{level}_{end}"] for end in ("low", "high")}
        if is_ranked:
            # Each of two models lies half of their difference from the baseline.
            row |= {
                f"difference{end}": 2 * first[f"net_gain{end}"] for end in ("", "_low", "_high")
            }
            row["p_value"] = first["p_value"]
        notes = merged_notes([first, sides[b]])
        yield row | note_columns(n for n in notes if n["code"] != NoteCode.NO_NET_RATE.name)
