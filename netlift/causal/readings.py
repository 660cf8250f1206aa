"""How silence and habits are read: a metric as it is ranked, and as a winner must also hold."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from netlift.causal.notes import NoteCode
from netlift.causal.units import Check, Floats, Outcome
from netlift.core.metrics import Metric

_ON_TASKS = ("first_pass", "task_success")
_STEERABILITY = "steerability"
# These move with a session's length under any reading: thanks come once, and repeats need a past.
_BY_SESSION_LENGTH = ("approval_rate", "confirmed_success", "context_memory", "repeated_question")
_HALF_CREDITED = ("moved_on_tasks", "unconfirmed_tasks")
_FOLLOW_UPS = "approval_rate_denominator"
_TASKS, _SILENT = pl.col("tasks"), pl.col("unjudged_tasks").fill_null(0)
COUNT_COLUMNS = ("tasks", "unjudged_tasks", *_HALF_CREDITED, _FOLLOW_UPS)


def metric_columns(metric: Metric) -> list[str]:
    """The columns of segments that hold the metric."""
    totals = [f"{metric.name}_numerator", f"{metric.name}_denominator"]
    if metric.is_ratio_of_totals:
        return totals
    return [metric.name, *totals] if metric.name == _STEERABILITY else [metric.name]


@dataclass(frozen=True)
class Readings:
    # Whether verdicts come from what people type. If they are logged, silence is just unknown.
    is_typed: bool
    moved_on_credit: float

    @classmethod
    def of(cls, segments: pl.DataFrame, moved_on_credit: float) -> Self:
        """`segments` needs `COUNT_COLUMNS`."""
        judged = segments.filter(_TASKS > _SILENT)
        typed = judged[_FOLLOW_UPS].count() if _FOLLOW_UPS in judged.columns else len(judged)
        return cls(2 * typed > len(judged), moved_on_credit)

    def outcome(self, metric: Metric, segments: pl.DataFrame) -> Outcome:
        """`segments` needs the metric's columns and `COUNT_COLUMNS`."""
        plain = _plain(metric, segments)
        if metric.name == _STEERABILITY:
            return _steerability(plain, segments)
        if not self.is_typed:
            return plain
        if metric.name in _BY_SESSION_LENGTH:
            return replace(plain, checks={Check.SESSION_LENGTH: None})
        if metric.is_ratio_of_totals:
            return _spending(plain, segments)
        return self._on_tasks(plain, segments) if metric.name in _ON_TASKS else plain

    def _on_tasks(self, plain: Outcome, segments: pl.DataFrame) -> Outcome:
        value, outcome = pl.col(plain.name), plain
        credit = (value * (_TASKS - _SILENT)).fill_null(0) + _SILENT
        accepted = pl.when(_SILENT > 0).then(credit / _TASKS).otherwise(value)
        if segments["unjudged_tasks"].sum():
            outcome = replace(
                plain,
                values=_floats(segments, accepted),
                judged=plain,
                silent_share=_floats(segments, (_SILENT / _TASKS).fill_nan(0).fill_null(0)),
                checks={Check.SILENCE: plain},
            )
        if plain.name != "task_success" or self.moved_on_credit == 1:
            return outcome
        share = (pl.sum_horizontal(_HALF_CREDITED) / _TASKS).fill_nan(0).fill_null(0)
        if not _floats(segments, share).any():
            return outcome
        full = replace(
            plain, values=_floats(segments, accepted + (1 - self.moved_on_credit) * share)
        )
        return replace(outcome, checks={**outcome.checks, Check.HABITS: full})


def _plain(metric: Metric, segments: pl.DataFrame) -> Outcome:
    names = metric_columns(metric)
    below = _floats(segments, pl.col(names[1]).fill_null(0)) if metric.is_ratio_of_totals else None
    return Outcome(
        metric.name,
        segments.get_column(names[0]).cast(pl.Float64).to_numpy(),
        below,
        metric.higher_is_better,
        is_rate=metric.unit == "rate",
        caveat=NoteCode.CONDITIONAL.note() if metric.is_conditional else None,
    )


def _spending(plain: Outcome, segments: pl.DataFrame) -> Outcome:
    if plain.denominators is None or not segments["unjudged_tasks"].sum():
        return plain
    successes = plain.denominators + _floats(segments, _SILENT)
    return replace(plain, denominators=successes, judged=plain, checks={Check.SILENCE: plain})


def _steerability(plain: Outcome, segments: pl.DataFrame) -> Outcome:
    """A ratio of totals, in which a request with no follow-up is a turn that corrects nothing."""
    top, bottom = (pl.col(f"{_STEERABILITY}_{part}") for part in ("numerator", "denominator"))
    if segments[f"{_STEERABILITY}_denominator"].count() < max(segments[_STEERABILITY].count(), 1):
        return plain
    followed = replace(
        plain, values=_floats(segments, top), denominators=_floats(segments, bottom.fill_null(0))
    )
    is_silent = (bottom.is_null() & (_TASKS > 0)).fill_null(False)
    if not _floats(segments, is_silent).any():
        return followed
    return replace(
        plain,
        values=_floats(segments, pl.when(is_silent).then(1).otherwise(top)),
        denominators=_floats(segments, pl.when(is_silent).then(1).otherwise(bottom.fill_null(0))),
        judged=followed,
        silent_share=_floats(segments, is_silent),
        checks={Check.SILENCE: followed},
    )


def _floats(segments: pl.DataFrame, value: pl.Expr) -> Floats:
    return segments.select(value.cast(pl.Float64)).to_series().to_numpy()
