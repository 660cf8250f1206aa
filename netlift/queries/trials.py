"""The state of an experiment of netlift.toml, as data."""

from datetime import UTC, datetime, timedelta

import msgspec
import polars as pl

from netlift.causal.label_sources import classifier_notes
from netlift.causal.trial import ArmRow, MetricRow, Trial, Verdict
from netlift.causal.trial_checks import FAILS_BELOW
from netlift.intake.assignments import draws_by_sitting, read_assignments
from netlift.intake.ledger import load_ledger
from netlift.intake.manifest import SITTING_GAP
from netlift.intake.sources import file_fingerprints
from netlift.queries.segments import has_segments, stored_days, stored_segments
from netlift.queries.trial_wording import notes_on, sentence
from netlift.settings.config import CONFIG_FILE
from netlift.settings.experiments import named_experiment
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home

# A sitting may begin this long before the time that `assignments` gives for it.
_LONGEST_SITTING = timedelta(days=7)
_DRAW_COLUMNS = pl.selectors.starts_with("draw_")


class CheckRow(msgspec.Struct):
    check: str
    p_value: float
    has_passed: bool


class TrialResult(msgspec.Struct):
    """Its fields are those of `netlift experiment --format json`."""

    experiment: str
    version: str
    unit: str
    metric: str
    min_gain: float
    verdict: Verdict
    winner: str | None
    message: str
    # The arm that is ahead on the primary metric, against which gaps are given.
    leader: str | None
    units: int
    units_needed: int | None
    days_left: int | None
    arms: list[ArmRow]
    metrics: list[MetricRow]
    checks: list[CheckRow]
    notes: list[str]

    def by_metric(self) -> dict[str, list[MetricRow]]:
        names = dict.fromkeys(row.metric for row in self.metrics)
        return {name: [row for row in self.metrics if row.metric == name] for name in names}


def trial_results(home: Home) -> list[TrialResult]:
    """Those of the experiments that have a draw."""
    if not home.config.experiments:
        return []
    drawn = set(read_assignments(home.store)["experiment"])
    return [trial_result(home, name) for name in home.config.experiments if name in drawn]


def trial_result(home: Home, name: str, now: datetime | None = None) -> TrialResult:
    settings = named_experiment(home.config.experiments, name, home.path / CONFIG_FILE)
    now = now or datetime.now(UTC)
    named = read_assignments(home.store).filter(experiment=name)
    draws = named.filter(pl.col("arm").is_in(list(settings.arms)), version=settings.version)
    history, notes = recent_segments(home, _first_time(draws))
    read_at, entries = now, load_ledger(home).files.values()
    read = {entry.file_fingerprint for entry in entries}
    if unread := sum(each not in read for each in file_fingerprints(home)):
        # A sitting that was open when its log was read may have gone on since.
        read_at = min(max((entry.read_at for entry in entries), default=now), now)
        notes.append(f"New or changed files wait to be read ({unread:,}). Run netlift run.")
    if earlier := named.height - draws.height:
        notes.append(
            f"Draws made with other arms, weights or unit are left out ({earlier:,}), since a "
            "change starts a new experiment. Teammates need the same settings."
        )
    segments = history.drop(_DRAW_COLUMNS).join(
        draws_by_sitting(draws), on="sitting_id", maintain_order="left"
    )
    trial = Trial(settings, home.config, draws, segments, history, read_at - SITTING_GAP, now)
    is_running = trial.verdict in (Verdict.KEEP_GOING, Verdict.TOO_FEW_PEOPLE)
    metrics = trial.metric_rows()
    return TrialResult(
        experiment=name,
        version=settings.version,
        unit=settings.unit,
        metric=settings.metric,
        min_gain=settings.min_gain,
        verdict=trial.verdict,
        winner=trial.leader if trial.verdict is Verdict.WINNER else None,
        message=sentence(trial, metrics),
        leader=trial.leader if trial.units else None,
        units=trial.units,
        units_needed=trial.plan.units if is_running else None,
        days_left=trial.plan.days if is_running else None,
        arms=trial.arm_rows,
        metrics=metrics,
        checks=[CheckRow(check, p, p >= FAILS_BELOW) for check, p in trial.checks.items()],
        notes=[*notes_on(trial), *notes, *(note["text"] for note in classifier_notes(segments))],
    )


def _first_time(draws: pl.DataFrame) -> datetime | None:
    first: datetime | None = draws.select(pl.min_horizontal("drawn_at", "ended_at").min()).item()
    return first


def recent_segments(home: Home, began: datetime | None = None) -> tuple[pl.DataFrame, list[str]]:
    """The segments of the latest window and back to a trial's start, and warnings about them."""
    if not has_segments(home):
        return STAGES["segments"].table(home.config).empty(), []
    first = max(stored_days(home, None, None, "segments"))
    first -= timedelta(days=home.config.pipeline.window_days)
    if began:
        first = min(first, (began - _LONGEST_SITTING).date())
    stored = stored_segments(home, first)
    return stored.frame, [*stored.warnings]
