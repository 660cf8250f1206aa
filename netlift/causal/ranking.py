"""Leaderboards from the segments table."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from netlift.causal.as_drawn import ARM, as_drawn, drawn_models, has_draws, without_draws
from netlift.causal.columns import RANKING_SCHEMA
from netlift.causal.label_sources import judge_notes
from netlift.causal.notes import NoteCode
from netlift.causal.options import Options
from netlift.causal.refusals import with_true_causes
from netlift.causal.segment_units import SegmentData, arms_of
from netlift.causal.study import Row, Study
from netlift.causal.threads import one_thread
from netlift.causal.units import Floats, Units, codes_of
from netlift.core.errors import InputError
from netlift.core.metrics import BUILT_IN_METRICS, Metric
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for, profile_weights

OVERALL = "overall"
ALL_TYPES = "all"
# Every task type weighs the same.
BALANCED_TYPES = "balanced"
# In a balanced ranking, a type with less than this share is weighed as if it had this share.
_MIN_TYPE_SHARE = 0.02
_TASK_SUCCESS = next(metric for metric in BUILT_IN_METRICS if metric.name == "task_success")


class Ranker:
    """Ranks the segments of one scope. Its units are made once, however many rankings follow.

    `by` ranks a harness, project or attribute in place of the model. `labelled` holds a random
    sample of segments recomputed from a person's labels. `defined` replaces the metrics of the
    settings.
    """

    def __init__(
        self,
        segments: pl.DataFrame,
        config: Config,
        task_type: str = ALL_TYPES,
        by: str = "model",
        labelled: pl.DataFrame | None = None,
        defined: Sequence[Metric] | None = None,
    ) -> None:
        if by == ARM and has_draws(segments):
            segments = segments.drop_nulls("draw_arm").with_columns(model="draw_arm")
            segments, by = as_drawn(segments, ARM), "model"
        elif by == "model" and task_type == ALL_TYPES:
            # A task's type is chosen after the draw, so a ranking within types is not randomized.
            segments = as_drawn(segments)
        self._segments, self._config, self._task_type, self._by = segments, config, task_type, by
        self._labelled, self._defined = labelled, defined or metrics_for(config.metrics)

    def rank(
        self,
        *,
        metrics: Sequence[str] | None = None,
        method: str = "auto",
        profile: str | None = None,
        among: Collection[str] | None = None,
        uncertainty: str = "analytic",
        other_profiles: Sequence[str] = (),
    ) -> pl.DataFrame:
        """A result row for each metric and model; for every metric and `overall` by default.

        `among` ranks only some of the models. Each of `other_profiles` adds its `overall` from the
        same fits, under the name that `overall_under` gives.
        """
        config, defined, settings = self._config, self._defined, self._config.estimation
        options = Options(
            method,
            uncertainty,
            settings.seed,
            settings.min_sessions,
            settings.half_life_days,
            None if among is None else frozenset(among),
        )
        wanted, weights = _metric_names(defined, metrics), profile_weights(config.metrics, profile)
        blends = {OVERALL: weights} if OVERALL in wanted else {}
        blends |= {overall_under(p): profile_weights(config.metrics, p) for p in other_profiles}
        if self._segments.is_empty() or self._in_scope is None:
            return RANKING_SCHEMA.to_frame()
        if self._by == "model":
            options = replace(options, drawn=drawn_models(self._segments))
        data, units = self._in_scope
        with one_thread():
            found = dict(_rows_by_metric(Study(units, options), data, defined, wanted, blends))
        named = self._segments.with_columns(arm=self._arms.cast(pl.String))
        explained = [
            row | {"metric": name}
            for name in dict.fromkeys([*wanted, *blends])
            for row in with_true_causes(OVERALL if name in blends else name, found[name], named)
        ]
        return pl.DataFrame(explained, RANKING_SCHEMA)

    @cached_property
    def _arms(self) -> pl.Series:
        return arms_of(self._segments, self._by)

    @cached_property
    def _in_scope(self) -> tuple[SegmentData, Units] | None:
        """None if no segment is in scope."""
        segments, config, task_type = self._segments, self._config, self._task_type
        in_scope = self._arms.is_not_null() & segments["model"].is_not_null()
        is_of_type = segments["task_type"].eq_missing(task_type)
        # A team's own task type of that name comes first.
        is_balanced = task_type == BALANCED_TYPES and not is_of_type.any()
        if task_type != ALL_TYPES and not is_balanced:
            in_scope &= is_of_type
        is_current = _has_newest_classifier(segments)
        rows = (in_scope & is_current).arg_true().to_numpy()
        if not len(rows):
            return None
        data = SegmentData(segments, rows, config.metrics.moved_on_credit, self._labelled)
        lead = _lead_metric(segments, self._defined)
        units = data.units(self._arms, self._by, config.estimation, lead)
        if is_balanced:
            units = replace(units, weight=_balanced(units, data.column("task_type")))
        if outdated := (in_scope & ~is_current).sum():
            caveat = NoteCode.OLD_CLASSIFIER.note(outdated)
            units = replace(units, caveats=(*units.caveats, caveat))
        sources = judge_notes(segments, in_scope & is_current, self._labelled)
        return data, replace(units, caveats=(*units.caveats, *sources))


def rank_segments(
    segments: pl.DataFrame,
    config: Config,
    *,
    task_type: str = ALL_TYPES,
    by: str = "model",
    labelled: pl.DataFrame | None = None,
    defined: Sequence[Metric] | None = None,
    **choices: Any,
) -> pl.DataFrame:
    """One ranking. The arguments are as for `Ranker`, and `choices` as for its `rank`."""
    return Ranker(segments, config, task_type, by, labelled, defined).rank(**choices)


def overall_under(profile: str) -> str:
    return f"{OVERALL} under {profile}"


def rank_all_scopes(
    segments: pl.DataFrame, config: Config, labelled: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Every metric for `all` and for each task type, named in a leading `task_type` column."""
    types = segments["task_type"].drop_nulls().unique().sort()
    scopes = (
        rank_segments(segments, config, task_type=scope, labelled=labelled).select(
            pl.lit(scope, pl.String).alias("task_type"), pl.all()
        )
        for scope in dict.fromkeys([ALL_TYPES, *types])
    )
    return pl.concat(scopes, rechunk=True)


def of_task_kind(segments: pl.DataFrame, kind: str | None) -> pl.DataFrame:
    """The segments of one task kind, or all of them for None or `all`."""
    if kind in (None, ALL_TYPES):
        return segments
    known = segments["task_kind"].drop_nulls().unique().sort()
    if kind not in known:
        choice = f"Choose from {', '.join(known)}." if len(known) else "None has any kind."
        raise InputError(f"No segment has the task kind {kind!r}. {choice}")
    return without_draws(segments.filter(task_kind=kind))


def _lead_metric(segments: pl.DataFrame, defined: Sequence[Metric]) -> Metric:
    """task_success, whichever metric is asked for; where it is absent, the first that is not."""
    for metric in (_TASK_SUCCESS, *defined):
        if metric.name in segments.columns and segments[metric.name].count():
            return metric
    return _TASK_SUCCESS


def _metric_names(defined: Sequence[Metric], metrics: Sequence[str] | None) -> list[str]:
    known = [OVERALL, *(metric.name for metric in defined)]
    for name in metrics or ():
        if name not in known:
            raise InputError(f"There is no metric {name!r}. Choose from {', '.join(known)}.")
    return known if metrics is None else list(dict.fromkeys(metrics))


def _rows_by_metric(
    study: Study,
    data: SegmentData,
    defined: Sequence[Metric],
    wanted: list[str],
    blends: dict[str, dict[str, float]],
) -> Iterator[tuple[str, list[Row]]]:
    blended = {name for weights in blends.values() for name in weights}
    used = (metric for metric in defined if metric.name in wanted or metric.name in blended)
    parts = []
    # The parts of overall come first, so that their memory is free again for the rest.
    for batch in study.batches(sorted(used, key=lambda each: each.name not in blended)):
        fitted = [(outcome, study.fit(outcome)) for outcome in map(data.outcome, batch)]
        if shown := [part for part in fitted if part[0].name in wanted]:
            yield from zip((outcome.name for outcome, _ in shown), study.rows(shown), strict=True)
        parts += [part for part in fitted if part[0].name in blended]
        if len(parts) == len(blended):
            for name, weights in blends.items():
                yield name, study.overall_rows([p for p in parts if p[0].name in weights], weights)
            parts.clear()


def _has_newest_classifier(segments: pl.DataFrame) -> pl.Series:
    """Marks the segments of the latest day's classifier. Two versions never share a ranking."""
    versions = segments["classifier_version"]
    newest = versions.filter(segments["day"] == segments["day"].max()).max()
    return (versions == newest).fill_null(True) if newest else versions.is_null() | True


def _balanced(units: Units, task_types: pl.Series) -> Floats:
    codes = codes_of(task_types)
    shares = np.bincount(codes, units.weight) / units.weight.sum()
    weights: Floats = units.weight / np.maximum(shares, _MIN_TYPE_SHARE)[codes]
    return weights
