"""Why a metric is missing altogether, where more sessions would not help."""

import json
from collections.abc import Collection
from enum import Enum
from typing import Any

import polars as pl

from netlift.causal.notes import Note, NoteCode, note_columns


class MissingData(Enum):
    """The name is the note's code, and the value is the cause with its next step."""

    NO_PRICE = (
        "No price is set for {}. Add prices = {{ input = ..., output = ... }}, per million "
        "tokens, under [models.{}] in netlift.toml, and do netlift run."
    )
    NO_TOKENS = "No task of {} has token counts. Log input_tokens and output_tokens."
    NO_TIMES = "No task of {} has a working time. Log a timestamp on every event."
    NO_SHELL_CALLS = "No shell call of {} has a result that could be judged. Use another metric."
    NO_VERDICTS = "No task of {} has a verdict. Log an outcome or a thumb for each task."
    NEVER_OBSERVED = "What this metric counts never came up with {}. Use another metric."

    def note(self, names: Collection[str]) -> Note:
        first = json.dumps(min(names), ensure_ascii=False)
        return Note(code=self.name, text=self.value.format(", ".join(sorted(names)), first))


_COST, _TOKENS = "cost_to_success", "tokens_to_success"
_CAUSES = {
    **dict.fromkeys((_COST, _TOKENS), MissingData.NO_TOKENS),
    "seconds_to_success": MissingData.NO_TIMES,
    **dict.fromkeys(("shell_reliability", "timeout_rate"), MissingData.NO_SHELL_CALLS),
    **dict.fromkeys(("overall", "first_pass", "task_success"), MissingData.NO_VERDICTS),
}


def missing_data_note(metric: str, segments: pl.DataFrame, arms: Collection[str]) -> Note | None:
    """Why some of these values of the column `arm` lack the metric; None if all have it."""
    segments = segments.filter(pl.col("arm").is_in(list(arms)))
    if metric == _COST and (unpriced := _unpriced_models(segments)):
        return MissingData.NO_PRICE.note(unpriced)
    # A metric with no column, such as overall, lacks data only if all its parts do.
    has_it = _has(metric, segments, otherwise=True)
    if lacking := set(arms) - set(segments.filter(has_it)["arm"]):
        return _CAUSES.get(metric, MissingData.NEVER_OBSERVED).note(lacking)
    return None


def with_true_causes(
    metric: str, rows: list[dict[str, Any]], segments: pl.DataFrame
) -> list[dict[str, Any]]:
    """One metric's result rows, with missing data named in place of a lack of sessions."""
    unranked = [row for row in rows if row.get("rank") is None]
    lacking = [row["model"] for row in unranked if not row["n"]]
    if not lacking:
        return rows
    usual = _CAUSES.get(metric, MissingData.NEVER_OBSERVED)
    unpriced, needs_price = [], set()
    if metric == _COST:
        segments = segments.filter(pl.col("arm").is_in(lacking))
        unpriced = _unpriced_models(segments)
        needs_price = set(segments.filter(pl.col("model").cast(pl.String).is_in(unpriced))["arm"])
    causes = {
        arm: MissingData.NO_PRICE.note(unpriced)
        if arm in needs_price
        else usual.note(set(lacking) - needs_price)
        for arm in lacking
    }
    for row in unranked:
        reason, *caveats = row["notes"]
        if reason["code"] == NoteCode.RIVALS_LACK_OUTCOMES.name:
            reason = next(iter(causes.values()))
        row |= note_columns([causes.get(row["model"], reason), *caveats])
    return rows


def is_missing_data(notes: Collection[Note]) -> bool:
    return any(note["code"] in MissingData.__members__ for note in notes)


def _unpriced_models(segments: pl.DataFrame) -> list[str]:
    """The models whose tokens are logged, but never have a cost."""
    is_unpriced = _has(_TOKENS, segments).any() & ~_has(_COST, segments).any()
    models = segments.group_by(pl.col("model").cast(pl.String)).agg(is_unpriced=is_unpriced)
    return models.filter("is_unpriced")["model"].drop_nulls().to_list()


def _has(metric: str, segments: pl.DataFrame, *, otherwise: bool = False) -> pl.Expr:
    names = [name for name in (metric, f"{metric}_numerator") if name in segments.columns]
    return pl.any_horizontal(pl.col(names).is_not_null()) if names else pl.lit(otherwise)
