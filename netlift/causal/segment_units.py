"""The segments table as a study's units and outcomes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from netlift.causal.as_drawn import ARM, has_draws
from netlift.causal.notes import NoteCode
from netlift.causal.readings import COUNT_COLUMNS, Readings, metric_columns
from netlift.causal.retries import with_sequels
from netlift.causal.units import (
    TIME,
    Covariate,
    Floats,
    Ints,
    Outcome,
    Units,
    clustered,
    codes_of,
    floats_of,
    task_codes,
    working_days,
)
from netlift.core.errors import InputError
from netlift.core.metric_tables import DRAW_COLUMNS
from netlift.core.metrics import Metric
from netlift.metrics.segments_table import segments_table
from netlift.settings.estimation import EstimationSettings
from netlift.settings.metrics import MetricSettings

# The facts that `by` may name, besides an attribute.
RANKABLE_FACTS = ("model", "harness", "project")
_FACTS = (
    *("task_type", "task_kind", "harness", "project", "model"),
    *("earlier_pushbacks", "context_tokens"),
)
_GUIDES = ("task_success", "shell_reliability")
_UNITS = (
    *("day", "segment_id", "session_id", "user_id", "task_id", "started_at", "ended_at"),
    "is_first_segment",
    *("propensity", "sampling_weight", "steps", "tool_depth", "attributes", "classifier_version"),
)
_MAX_ATTRIBUTES = 24
_MAX_COPIED_ROWS = 50_000


def columns_read(metrics: Iterable[Metric]) -> list[str]:
    """The columns of segments that a ranking on these metrics reads."""
    openers = (
        name for name in segments_table(MetricSettings()).columns if name.startswith("opener_")
    )
    outcomes = (name for metric in metrics for name in metric_columns(metric))
    return list(
        dict.fromkeys(
            (*_UNITS, *_FACTS, *_GUIDES, *COUNT_COLUMNS, *DRAW_COLUMNS, *openers, *outcomes)
        )
    )


class SegmentData:
    """Some rows of the segments table, in the order of their ids, without copying a large one."""

    def __init__(
        self,
        segments: pl.DataFrame,
        rows: Ints,
        moved_on_credit: float,
        labelled: pl.DataFrame | None = None,
    ) -> None:
        self._segments = segments
        self._rows = rows[segments["segment_id"].gather(rows).arg_sort().to_numpy()]
        # Taking a column costs about as much as taking all of a small table.
        self._taken: pl.DataFrame | None = (
            segments[self._rows] if len(rows) < _MAX_COPIED_ROWS else None
        )
        self._names = set(segments.columns)
        # Every metric reads these, so they are taken once.
        self._counts = {name: self.column(name) for name in COUNT_COLUMNS if name in self._names}
        self._readings = Readings.of(self._columns(COUNT_COLUMNS), moved_on_credit)
        self._labelled, self._is_labelled = None, np.zeros(len(rows), bool)
        if labelled is not None and not labelled.is_empty():
            ids, once = self.column("segment_id"), labelled.unique("segment_id")
            self._labelled = ids.to_frame().join(once, "segment_id", "left", maintain_order="left")
            self._is_labelled = ids.is_in(once["segment_id"].implode()).to_numpy()

    def column(self, name: str) -> pl.Series:
        if self._taken is not None:
            return self._taken.get_column(name)
        return self._segments[name].gather(self._rows)

    def _columns(self, names: Iterable[str]) -> pl.DataFrame:
        """A frame that has at least those of the names that the table has."""
        if self._taken is not None:
            return self._taken
        others = (name for name in names if name in self._names and name not in self._counts)
        return pl.DataFrame([*self._counts.values(), *map(self.column, others)])

    def units(self, arms: pl.Series, by: str, settings: EstimationSettings, lead: Metric) -> Units:
        """`lead` is the metric by which a unit is said to have gone well or badly."""
        result = self.outcome(lead).scores
        arms = arms.gather(self._rows)
        session = codes_of(self.column("session_id"))
        started = self.column("started_at").fill_null(
            self.column("day").cast(pl.Datetime("us", "UTC"))
        )
        days, ended = (
            floats_of(each.dt.epoch("ms")) / 86_400_000
            for each in (started, self.column("ended_at").fill_null(started))
        )
        arm = codes_of(arms)
        # Unless two arms have units enough, nothing is compared, and so nothing adjusted for.
        can_compare = (np.bincount(arm) >= settings.min_sessions).sum() > 1
        ignored = {by, f"attributes.{by}", *settings.ignored_covariates}
        units = Units(
            names=tuple(arms.unique().sort()),
            arm=arm,
            session=session,
            cluster=session,
            weight=floats_of(self.column("sampling_weight").fill_null(1)),
            covariates=tuple(
                Covariate.of(column)
                for column in (self._covariates(started) if can_compare else ())
                if not {column.name, column.name.removeprefix("attributes.")} & ignored
                and column.n_unique() > 1
            ),
            guides=np.array([result, floats_of(self.column("shell_reliability"))], np.float32),
            effort=np.log1p(
                [floats_of(self.column(name)) for name in ("steps", "tool_depth")], dtype=np.float32
            ),
            # The logged propensity is the model's, whatever else is being ranked.
            propensity=self._propensities() if by == "model" else None,
            task=task_codes(self.column("task_id")),
            result=result,
            tasks=floats_of(self.column("tasks")),
            started=days,
            day=None if TIME in ignored else working_days(days),
            is_labelled=self._is_labelled,
        )
        users = self.column("user_id")
        if users.is_null().all():
            units = replace(units, caveats=(NoteCode.NO_USERS.note(),))
        units = clustered(units, users)
        return with_sequels(units, ended) if can_compare else units

    def _propensities(self) -> Floats:
        logged = floats_of(self.column("propensity"))
        is_assigned = self.column("is_first_segment").to_numpy() & (logged > 0) & (logged <= 1)
        return np.where(is_assigned, logged, np.nan)

    def _covariates(self, started: pl.Series) -> Iterator[pl.Series]:
        yield started.alias(TIME)
        yield started.dt.hour().alias("hour")
        yield (started.dt.weekday() > 5).alias("weekend")
        yield self.column("is_first_segment")
        openers = sorted(name for name in self._segments.columns if name.startswith("opener_"))
        facts = (name for name in (*_FACTS, *openers) if name in self._segments.columns)
        logged = (name for name in facts if self._segments[name].count())
        for column in map(self.column, logged):
            # Counts have long tails.
            yield column.clip(0).log1p() if column.dtype.is_numeric() else column
        yield from attribute_columns(self.column("attributes"))

    def outcome(self, metric: Metric) -> Outcome:
        names = dict.fromkeys((*COUNT_COLUMNS, *metric_columns(metric)))
        columns = self._columns(names)
        outcome = self._readings.outcome(metric, columns)
        if self._labelled is None or not set(metric_columns(metric)) <= set(self._labelled.columns):
            return outcome
        labelled = columns.select(
            self._labelled[name]
            if name in self._labelled.columns
            else pl.when(pl.Series(self._is_labelled)).then(name)
            for name in names
            if name in self._names
        )
        by_person = self._readings.outcome(metric, labelled)
        rows = np.flatnonzero(self._is_labelled)
        # The labels may change nothing, as for a metric that no classifier feeds.
        if np.array_equal(by_person.columns(rows), outcome.columns(rows)) and np.array_equal(
            by_person.is_observed[rows], outcome.is_observed[rows]
        ):
            return outcome
        checks = {
            check: other and replace(other, labelled=by_person.checks.get(check, by_person))
            for check, other in outcome.checks.items()
        }
        return replace(outcome, labelled=by_person, checks=checks)


def arms_of(segments: pl.DataFrame, by: str) -> pl.Series:
    """What is ranked: a fact of the segment, or an attribute. Null where it is not logged."""
    if by in segments.columns and by in (*RANKABLE_FACTS, "period"):
        return segments[by]
    if by == ARM and has_draws(segments):
        return segments["draw_arm"]
    documents, codes = _documents(segments["attributes"])
    key = by.removeprefix("attributes.")
    if not any(key in document for document in documents):
        known = [*RANKABLE_FACTS, *sorted({key for document in documents for key in document})]
        raise InputError(
            f"No session has an attribute {by!r}. Choose from {', '.join(known[:30])}."
        )
    return pl.Series(by, [_text(each.get(key)) for each in documents], pl.String).gather(codes)


def attribute_columns(attributes: pl.Series) -> Iterator[pl.Series]:
    """The most used attributes; one whose values are all numbers is numeric."""
    documents, codes = _documents(attributes)
    uses = Counter(key for document in documents for key in document)
    for key in sorted(uses, key=lambda key: (-uses[key], key))[:_MAX_ATTRIBUTES]:
        values = [document.get(key) for document in documents]
        if all(value is None or type(value) in (int, float) for value in values):
            column = pl.Series(values, dtype=pl.Float64, strict=False)
        else:
            column = pl.Series(map(_text, values), dtype=pl.String)
        yield column.gather(codes).alias(f"attributes.{key}")


def _documents(attributes: pl.Series) -> tuple[list[dict[str, Any]], Ints]:
    texts = attributes.cast(pl.String).fill_null("{}")
    return [_document(text) for text in texts.unique().sort()], codes_of(texts)


def _document(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except msgspec.DecodeError:
        return {}


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
