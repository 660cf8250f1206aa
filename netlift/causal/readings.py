"""How silence and habits are read: a metric as it is ranked, and as a winner must also hold."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from netlift.causal.notes import NoteCode
from netlift.causal.units import Check, Floats, Outcome, floats_of
from netlift.core.metrics import Metric

ON_TASKS = ("first_pass", "task_success")
_STEERABILITY = "steerability"
# These move with a session's length under any reading: thanks come once, and repeats need a past.
_BY_SESSION_LENGTH = ("approval_rate", "confirmed_success", "context_memory", "repeated_question")
_HALF_CREDITED = ("moved_on_tasks", "unconfirmed_tasks")
_FOLLOW_UPS = "approval_rate_denominator"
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
        is_judged = floats_of(segments["tasks"]) > _counts(segments, "unjudged_tasks")
        is_typed = is_judged
        if _FOLLOW_UPS in segments.columns:
            is_typed = is_judged & ~np.isnan(floats_of(segments[_FOLLOW_UPS]))
        return cls(bool(2 * is_typed.sum() > is_judged.sum()), moved_on_credit)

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
        return self._on_tasks(plain, segments) if metric.name in ON_TASKS else plain

    def _on_tasks(self, plain: Outcome, segments: pl.DataFrame) -> Outcome:
        tasks, silent = (_counts(segments, name) for name in ("tasks", "unjudged_tasks"))
        outcome, divisor = plain, np.maximum(tasks, 1)
        if silent.any():
            credit = _or_zero(plain.values * (tasks - silent)) + silent
            outcome = replace(
                plain,
                values=np.where(silent > 0, credit / divisor, plain.values),
                judged=plain,
                silent_share=silent / divisor,
                checks={Check.SILENCE: plain},
            )
        if plain.name != "task_success" or self.moved_on_credit == 1:
            return outcome
        share = np.add(*(_counts(segments, name) for name in _HALF_CREDITED)) / divisor
        if not share.any():
            return outcome
        full = replace(plain, values=outcome.values + (1 - self.moved_on_credit) * share)
        return replace(outcome, checks={**outcome.checks, Check.HABITS: full})


def _plain(metric: Metric, segments: pl.DataFrame) -> Outcome:
    names = metric_columns(metric)
    return Outcome(
        metric.name,
        floats_of(segments.get_column(names[0])),
        _counts(segments, names[1]) if metric.is_ratio_of_totals else None,
        metric.higher_is_better,
        is_rate=metric.unit == "rate",
        caveat=NoteCode.CONDITIONAL.note() if metric.is_conditional else None,
    )


def _spending(plain: Outcome, segments: pl.DataFrame) -> Outcome:
    silent = _counts(segments, "unjudged_tasks")
    if plain.denominators is None or not silent.any():
        return plain
    successes = plain.denominators + silent
    return replace(plain, denominators=successes, judged=plain, checks={Check.SILENCE: plain})


def _steerability(plain: Outcome, segments: pl.DataFrame) -> Outcome:
    """A ratio of totals, in which a request with no follow-up is a turn that corrects nothing."""
    bottom = floats_of(segments[f"{_STEERABILITY}_denominator"])
    has_turns = ~np.isnan(bottom)
    if has_turns.sum() < max(segments[_STEERABILITY].count(), 1):
        return plain
    top = floats_of(segments[f"{_STEERABILITY}_numerator"])
    followed = replace(plain, values=top, denominators=_or_zero(bottom))
    is_silent = ~has_turns & (floats_of(segments["tasks"]) > 0)
    if not is_silent.any():
        return followed
    return replace(
        plain,
        values=np.where(is_silent, 1.0, top),
        denominators=np.where(has_turns, bottom, is_silent),
        judged=followed,
        silent_share=is_silent * 1.0,
        checks={Check.SILENCE: followed},
    )


def _counts(segments: pl.DataFrame, name: str) -> Floats:
    return _or_zero(floats_of(segments.get_column(name)))


def _or_zero(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)
