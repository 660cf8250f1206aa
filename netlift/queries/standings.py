"""One metric's result rows in groups, with the conclusions that every view draws from them."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import groupby
from typing import Any

import numpy as np

from netlift.causal.inference import ALPHA, holm
from netlift.causal.notes import NoteCode, merged_notes
from netlift.causal.readings import ON_TASKS
from netlift.core.formatting import Figures
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for

Row = dict[str, Any]

SILENCE = "Where verdicts come from what people type, a task with no reaction counts as accepted."


class Lead(Enum):
    CLEAR = auto()
    # Some of the other models may be as good as the first; or all may.
    CONTESTED = auto()
    NONE = auto()


class Group:
    """Models that are ranked against each other, best first."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.best = best = rows[0]
        self.contenders = [row["model"] for row in rows[1:] if row["rank_best"] == 1]
        unclear = Lead.NONE if len(self.contenders) == len(rows) - 1 else Lead.CONTESTED
        self.lead = Lead.CLEAR if best["rank_worst"] == 1 else unclear
        self.notes = [note["text"] for note in merged_notes(rows)]
        self.is_label_corrected = any(
            note["code"] == NoteCode.LABEL_CORRECTED.name for note in best["notes"]
        )
        # The lead is significant, but not once repeated looks are allowed for.
        self.is_premature = (
            is_significant(best) and best["anytime_low"] <= 0 <= best["anytime_high"]
        )
        self.robustness = best["robustness"] if is_significant(best) else None

    @property
    def may_count_silence(self) -> bool:
        return self.best["metric"] in ON_TASKS


class Standings:
    def __init__(self, rows: Sequence[Row]) -> None:
        ranked = (row for row in rows if row["rank"] is not None)
        self.groups = [
            Group([*each]) for _, each in groupby(ranked, lambda r: r["comparison_group"])
        ]
        self.unranked = [row for row in rows if row["rank"] is None]
        self.why_unranked = [note["text"] for note in merged_notes(self.unranked)]


def is_significant(row: Row) -> bool:
    return bool(row["p_value"] < ALPHA)


def significant_metrics(rows: Sequence[Row]) -> set[str]:
    """Among one model's ranked rows, allowing for their number as `netlift compare` does."""
    corrected = holm(np.array([row["p_value"] for row in rows]))
    return {row["metric"] for row, p in zip(rows, corrected, strict=True) if p < ALPHA}


def figures_of(metric: str, config: Config) -> Figures:
    unit = next((m.unit for m in metrics_for(config.metrics) if m.name == metric), "rate")
    return Figures(unit, config.currency)
