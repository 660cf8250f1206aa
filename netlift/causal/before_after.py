"""The rows of the evidence `before_after`: what changed when people switched models."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from netlift.causal.columns import RESULT_SCHEMA
from netlift.causal.inference import ALPHA, holm
from netlift.causal.label_sources import classifier_notes
from netlift.causal.notes import Note, NoteCode, note_columns
from netlift.causal.refusals import missing_data_note
from netlift.causal.switch_estimates import AFTER, BEFORE, CHANGE, MIN_TREND_DAYS, Change, Interval
from netlift.causal.switch_metrics import OVERALL_METRIC, SwitchMetrics
from netlift.causal.switch_notes import SwitchNote
from netlift.causal.switches import MIN_DAYS, MIN_SESSIONS, Switch
from netlift.causal.units import Check
from netlift.core.formatting import Figures
from netlift.core.metrics import Metric

BEFORE_AFTER = "before_after"
_DIFFERENCE = ("difference", "difference_low", "difference_high")
_PERSON: dict[str, Any] = {
    "user_id": pl.String,
    "switched_on": pl.Date,
    **dict.fromkeys(("a_n", "b_n"), pl.Int64),
    **dict.fromkeys(("a_value", "b_value", *_DIFFERENCE), pl.Float64),
}
SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("metric", "a", "b"), pl.String),
    "higher_is_better": pl.Boolean,
    **dict.fromkeys(("a_n", "b_n"), pl.Int64),
    **{f"{side}_{what}": pl.Float64 for side in "ab" for what in ("value", "low", "high")},
    **dict.fromkeys((*_DIFFERENCE, "p_value"), pl.Float64),
    **dict.fromkeys(("better", "evidence", "note"), pl.String),
    "rank": pl.Int64,
    "switched_from": pl.String,
    "switched_on": pl.Date,
    **dict.fromkeys(("trend", "trend_low", "trend_high", "trend_p_value"), pl.Float64),
    "people": pl.List(pl.Struct(_PERSON)),
    "notes": RESULT_SCHEMA["notes"],
}
_RANGES = {"rate": (0, 1), "number": (-math.inf, math.inf)}
_OWN_DATES_DAYS, _LONG_GAP_DAYS = 7, 14
# Sessions hold like numbers of tasks if the means are within this factor.
_LIKE_TASKS = 1.25

Row = dict[str, Any]


def switch_rows(
    switch: Switch,
    a: str,
    metrics: Sequence[Metric],
    weights: Mapping[Metric, float],
    moved_on_credit: float,
) -> pl.DataFrame:
    """One row a metric, with the difference a - b; first `overall`, if its weights are given.

    The first row is the one question asked in advance. The others' p-values are corrected together.
    """
    measured = SwitchMetrics(switch.segments, weights, moved_on_credit)
    wanted = [OVERALL_METRIC, *metrics] if weights else metrics
    rows = [_figures(switch, a, metric, measured) for metric in wanted]
    for name in ("p_value", "trend_p_value"):
        tested = [row for row in rows[1:] if name in row]
        for row, p in zip(tested, holm(np.array([row[name] for row in tested])), strict=True):
            row[name] = float(p)
    general = [*_design_notes(switch), *classifier_notes(switch.segments)]
    for row, metric in zip(rows, wanted, strict=True):
        if (change := measured.change(metric)) is None:
            row |= note_columns([_refusal(switch, metric, measured)])
        else:
            row |= note_columns([*general, *_estimate_notes(row, metric, change, measured)])
    return pl.DataFrame(rows, SCHEMA)


def _refusal(switch: Switch, metric: Metric, measured: SwitchMetrics) -> Note:
    models = switch.old, switch.new
    if not switch.is_large_enough:
        return SwitchNote.SMALL_SWITCH.note(*models, MIN_SESSIONS, MIN_DAYS)
    return missing_data_note(metric.name, switch.segments, models) or measured.refusal(metric)


def _figures(switch: Switch, a: str, metric: Metric, measured: SwitchMetrics) -> Row:
    b = switch.old if a == switch.new else switch.new
    old, new = "ba" if a == switch.new else "ab"
    counted = measured.segments_with(metric)
    row: Row = {
        "metric": metric.name,
        "a": a,
        "b": b,
        "higher_is_better": metric.higher_is_better,
        f"{old}_n": (~counted["is_new"]).sum(),
        f"{new}_n": counted["is_new"].sum(),
        "evidence": "descriptive",
        "switched_from": switch.old,
        "switched_on": _typical_day(switch),
        "people": [],
    }
    if (change := measured.change(metric)) is None:
        return row
    bottom, top = _RANGES.get(metric.unit, (0, math.inf))
    sign = 1 if new == "a" else -1
    for side, contrast in ((old, BEFORE), (new, AFTER)):
        ends = _ends(change.interval(contrast), bottom, top)
        row |= dict(zip((f"{side}_value", f"{side}_low", f"{side}_high"), ends, strict=True))
    difference = change.interval(sign * CHANGE)
    row |= dict(zip(_DIFFERENCE, _ends(difference, -top, top), strict=True))
    if trend := change.earlier_trend():
        ends = _ends(trend, -math.inf, math.inf)
        row |= dict(zip(("trend", "trend_low", "trend_high"), ends, strict=True))
        row["trend_p_value"] = trend.p_value
    people = _people(change, counted, old, new, top)
    return row | {
        "evidence": BEFORE_AFTER,
        "p_value": difference.p_value,
        "people": people.to_dicts(),
    }


def _ends(interval: Interval, lowest: float, highest: float) -> list[float]:
    ends = interval.value + np.array([0, -1, 1]) * interval.margin
    return [float(end) for end in ends.clip(lowest, highest)]


def _people(change: Change, counted: pl.DataFrame, old: str, new: str, top: float) -> pl.DataFrame:
    """A row for each person who has the metric on both sides, the busiest first."""
    is_new, margin = pl.col("is_new"), pl.col("margin")
    difference = pl.col("a_value") - pl.col("b_value")
    sizes = counted.group_by("person").agg(
        (~is_new).sum().alias(f"{old}_n"), is_new.sum().alias(f"{new}_n")
    )
    return (
        change.panel.people.with_columns(
            pl.Series(f"{old}_value", change.people.values[:, 0]),
            pl.Series(f"{new}_value", change.people.values[:, 1]),
            margin=change.person_margins(),
        )
        .fill_nan(None)
        .join(sizes, on="person")
        .with_columns(
            switched_on=pl.col("switched_at").dt.date(),
            difference=difference,
            difference_low=(difference - margin).clip(-top, top),
            difference_high=(difference + margin).clip(-top, top),
        )
        .sort(pl.col("a_n") + pl.col("b_n"), "person", descending=[True, False])
        .select(*_PERSON)
    )


def _typical_day(switch: Switch) -> date:
    days = switch.segments.unique("person")["switched_at"].dt.date().sort()
    day: date = days[(len(days) - 1) // 2]
    return day


def _design_notes(switch: Switch) -> Iterator[Note]:
    yield SwitchNote.NO_CAUSE.note()
    is_new, segments = pl.col("is_new"), switch.segments
    people = segments.group_by("person").agg(
        first_new=pl.first("switched_at").dt.epoch("d"),
        last_old=pl.col("started_at").filter(~is_new).max().dt.epoch("d"),
    )
    first_new, last_old = people["first_new"].to_numpy(), people["last_old"].to_numpy()
    if not switch.has_users:
        yield SwitchNote.NO_USERS.note()
    elif len(people) == 1:
        yield SwitchNote.ONE_PERSON.note()
    if switch.others:
        yield SwitchNote.OTHERS.note(f"{switch.others:,} of {switch.others + len(people):,} people")
    if np.quantile(last_old, 0.8) - np.quantile(first_new, 0.2) > _OWN_DATES_DAYS:
        yield SwitchNote.OWN_DATES.note()
    if (gap := int(np.median(first_new - last_old))) > _LONG_GAP_DAYS:
        yield SwitchNote.LONG_GAP.note(gap)
    usual = segments.group_by("is_new").agg(pl.col("harness").mode().min()).sort("is_new")
    if usual["harness"].drop_nulls().n_unique() == 2:
        yield SwitchNote.HARNESS.note(*usual["harness"])


def _estimate_notes(
    row: Row, metric: Metric, change: Change, measured: SwitchMetrics
) -> Iterator[Note]:
    overall, is_clear = change.interval(CHANGE), row["p_value"] < ALPHA
    figures, trend = Figures(metric.unit), change.earlier_trend()
    if trend is None:
        yield SwitchNote.TREND_UNCHECKED.note(MIN_TREND_DAYS)
    elif row["trend_p_value"] < ALPHA:
        yield SwitchNote.EARLIER_TREND.note(
            f"{figures.gain(trend.value)} {figures.gain_unit}",
            figures.gains(row["trend_low"], row["trend_high"]),
            figures.gain(trend.value * change.weeks_apart),
        )
    elif is_clear:
        steepest = np.sign(overall.value) * trend.value + trend.margin
        if steepest * change.weeks_apart > abs(overall.value):
            yield SwitchNote.TREND_POSSIBLE.note()
    is_alike = abs(math.log(measured.tasks_a_segment_ratio)) < math.log(_LIKE_TASKS)
    if silence := measured.silence(metric):
        before, after = (silence.interval(side).value for side in (BEFORE, AFTER))
        yield SwitchNote.SILENCE.note(before, after)
        if is_alike and silence.interval(CHANGE).p_value < ALPHA:
            yield SwitchNote.UNEVEN_SILENCE.note()
    checks = measured.checks(metric) if is_clear else set()
    # Leaving silent tasks out favours the side with the longer sessions.
    if is_alike and Check.SILENCE in checks and not _survives(Check.SILENCE, metric, measured):
        yield SwitchNote.RESTS_ON_SILENCE.note()
    if Check.HABITS in checks and not _survives(Check.HABITS, metric, measured):
        yield SwitchNote.RESTS_ON_HABITS.note()
    if Check.SESSION_LENGTH in checks and not is_alike:
        yield SwitchNote.RESTS_ON_SESSION_LENGTH.note()
    if dropped := measured.dropped_parts(metric):
        yield NoteCode.PARTS_DROPPED.note(", ".join(dropped))
    if metric.is_conditional:
        yield NoteCode.CONDITIONAL.note()


def _survives(check: Check, metric: Metric, measured: SwitchMetrics) -> bool:
    """Whether the other reading shows a clear change in the same direction."""
    usual, other = measured.change(metric), measured.change_under(check, metric)
    if usual is None or other is None:
        return False
    interval = other.interval(CHANGE)
    return interval.p_value < ALPHA and interval.value * usual.interval(CHANGE).value > 0
