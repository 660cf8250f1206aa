"""Leaderboards: estimated from stored segments, or as the pipeline stored them for a window."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import msgspec
import polars as pl

from netlift.causal.columns import RANKING_SCHEMA
from netlift.causal.notes import NoteCode
from netlift.causal.ranking import ALL_TYPES, BALANCED_TYPES, OVERALL, rank_segments
from netlift.causal.refusals import is_missing_data
from netlift.causal.segment_units import arms_of, columns_read
from netlift.core.code_version import code_version
from netlift.core.errors import InputError
from netlift.core.fingerprints import digest
from netlift.intake.manifest import load_manifest
from netlift.queries.experiments import Experiment, suggest_experiment
from netlift.queries.segments import StoredSegments, stored_segments
from netlift.queries.standings import Row
from netlift.queries.switches import offered_switches
from netlift.settings.metrics import metrics_for, profile_weights
from netlift.stages.labels import labels_fingerprint
from netlift.stages.plan import Plan
from netlift.stages.stored_days import StoredTable
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.home import CACHE_FOLDER, Home
from netlift.warehouse.partitions import published_days

_CACHE_KEY = f"{CACHE_FOLDER}/leaderboard.json"
# With more, ranking all of history would make each run slower than the last.
_MAX_SESSIONS_RANKED = 200_000


class Leaderboard(msgspec.Struct):
    rows: list[Row]
    # If any model is unranked: each one's first and last day, and an experiment to run.
    periods: dict[str, tuple[date, date]] = {}
    experiment: Experiment | None = None
    # On the default leaderboard: `overall` at each switch between models not ranked together.
    switches: list[Row] = []

    def public_frame(self) -> pl.DataFrame:
        return pl.DataFrame(self.rows, RANKING_SCHEMA).drop("notes")


@dataclass(frozen=True)
class WindowLeaderboard:
    rows: pl.DataFrame
    start: date
    end: date
    days_missing: list[date]
    is_provisional: bool

    @property
    def lacks_judged_sample(self) -> bool:
        """Whether it ranks models, with too little of the judge's sample to correct them all."""
        ranked = self.rows.drop_nulls("rank")["notes"].to_list()
        codes = {note["code"] for notes in ranked for note in notes}
        has_enough = NoteCode.JUDGE_LABELLED.name in codes and NoteCode.FEW_LABELS.name not in codes
        return bool(ranked) and not has_enough


def check_task_type(stored: StoredSegments, name: str) -> None:
    known = [ALL_TYPES, BALANCED_TYPES, *stored.frame["task_type"].drop_nulls().unique().sort()]
    if name not in known:
        raise InputError(f"No session has the task type {name!r}. Choose from {', '.join(known)}.")


def rank(stored: StoredSegments, metrics: Sequence[str], **scope: Any) -> pl.DataFrame:
    """Result rows, corrected by any labels. `scope` is as for `rank_segments`."""
    config = stored.home.config
    return rank_segments(stored.frame, config, metrics=metrics, labelled=stored.labelled, **scope)


def leaderboard(
    stored: StoredSegments, metric: str = OVERALL, by: str = "model", **scope: Any
) -> Leaderboard:
    return with_advice(stored, rank(stored, [metric], by=by, **scope).to_dicts(), by)


def with_advice(stored: StoredSegments, rows: list[Row], by: str = "model") -> Leaderboard:
    """One metric's rows and, if any is unranked, when each ran and an experiment to run."""
    if all(row["rank"] is not None for row in rows):
        return Leaderboard(rows)
    uses = stored.frame.select("day", arm=arms_of(stored.frame, by)).drop_nulls("arm")
    periods = uses.group_by("arm").agg(first=pl.col("day").min(), last=pl.col("day").max())
    return Leaderboard(
        rows,
        {arm: (start, end) for arm, start, end in periods.iter_rows()},
        suggest_experiment(stored, metric=rows[0]["metric"]) if wants_experiment(rows) else None,
    )


def wants_experiment(rows: list[Row]) -> bool:
    """Whether one would rank what is not ranked. None would supply a missing price."""
    return any(row["rank"] is None and not is_missing_data(row["notes"]) for row in rows)


def default_leaderboard(home: Home) -> tuple[Leaderboard, list[str]]:
    """`overall` over all stored days, and warnings. It is cached until an input changes."""
    plan = Plan(home)
    fingerprint = digest(
        list(published_days(home.store, "segments").items()),
        [(day, plan.is_current("segments", day)) for day in plan.days],
        labels_fingerprint(home),
        home.config,
        code_version(__name__).digest,
    )
    with suppress(DamagedFile):
        cached = home.read_record(_CACHE_KEY, tuple[str, Leaderboard, list[str]])
        if cached and cached[0] == fingerprint:
            return cached[1:]
    stored = _segments_for_overall(home)
    board = leaderboard(stored)
    board.switches = overall_switches(stored, board.rows)
    answer = board, stored.warnings
    # Someone who may only read the home still gets the answer.
    with suppress(OSError):
        home.write_record(_CACHE_KEY, (fingerprint, *answer))
    return answer


def overall_rows(home: Home, first: date | None, last: date | None) -> pl.DataFrame:
    """The rows that `netlift leaderboard` prints for the period."""
    if first is None and last is None:
        return pl.DataFrame(default_leaderboard(home)[0].rows, RANKING_SCHEMA)
    return rank(_segments_for_overall(home, first, last), [OVERALL])


def window_with_switches(home: Home, window: WindowLeaderboard) -> Leaderboard:
    """A stored window's rows, and the switches within it."""
    rows = window.rows.to_dicts()
    stored = _segments_for_overall(home, window.start, window.end)
    return Leaderboard(rows, switches=overall_switches(stored, rows))


def _segments_for_overall(
    home: Home, first: date | None = None, last: date | None = None
) -> StoredSegments:
    settings = home.config.metrics
    parts = [m for m in metrics_for(settings) if m.name in profile_weights(settings)]
    return stored_segments(home, first, last, columns=[*columns_read(parts), "sitting_id"])


def overall_switches(stored: StoredSegments, ranking: list[Row]) -> list[Row]:
    """`overall` at each switch between models that are not ranked together."""
    offered = offered_switches(stored.frame, stored.home.config, ranking)
    return [rows.row(0, named=True) for rows in offered]


def window_leaderboard(home: Home, last: date = date.max) -> WindowLeaderboard | None:
    """The stored `overall` rows of the latest window up to `last`; None if there are none."""
    table = StoredTable(home.store, "net_improvement")
    day = max((d for d in table.days if d <= last), default=None)
    if day is None:
        return None
    rows = table.partition(day).read().filter(task_type=ALL_TYPES, metric=OVERALL)
    if rows.is_empty():
        return None
    window = rows.select("window_start", "window_end", "days_missing", "is_provisional")
    return WindowLeaderboard(rows, *window.row(0))


def is_large(home: Home) -> bool:
    """Whether the home holds too many sessions to rank after each run."""
    return load_manifest(home).total("sessions") > _MAX_SESSIONS_RANKED


def window_if_large(home: Home) -> WindowLeaderboard | None:
    """The latest up-to-date window of a large home."""
    if not is_large(home):
        return None
    plan = Plan(home)
    days = (day for day in reversed(plan.days) if day in plan.manifest.days)
    latest = next((day for day in days if plan.is_current("net_improvement", day)), None)
    return window_leaderboard(home, latest) if latest else None


def filter_models(
    stored: StoredSegments,
    by: str,
    *,
    open_weights: bool,
    family: str | None,
    released_since: date | None,
) -> tuple[StoredSegments, list[str] | None]:
    """Applies filters on [models]: the segments, and the values of `by` to rank (None for all)."""
    if not (open_weights or family or released_since):
        return stored, None
    chosen = [
        name
        for name, model in stored.home.config.models.items()
        if (model.open_weights or not open_weights)
        and family in (None, model.family)
        and (released_since is None or (model.released or date.min) >= released_since)
    ]
    if not chosen:
        raise InputError(
            "No model in netlift.toml fits that scope. Give each model its open_weights, family "
            'or released under [models."NAME"].'
        )
    if by == "model":
        return stored, chosen
    return replace(stored, frame=stored.frame.filter(stored.frame["model"].is_in(chosen))), None
