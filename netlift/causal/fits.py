"""One outcome, or a weighted mean of outcomes, estimated in one group."""

from dataclasses import dataclass, field, replace

import numpy as np

from netlift.causal import estimators
from netlift.causal.comparison import Comparison
from netlift.causal.design import undersized_arms
from netlift.causal.inference import gain_p_values
from netlift.causal.levels import Levels, weighted_sum
from netlift.causal.notes import Note, NoteCode
from netlift.causal.options import Options
from netlift.causal.paired import Pairing
from netlift.causal.units import Check, Floats, Ints, Mask, Outcome

_MIN_EFFECTIVE_N = 8
_MIN_SUCCESSES = 10
# Sessions hold unlike numbers of tasks from this ratio on, if it is beyond chance.
UNLIKE_TASKS, UNLIKE_TASKS_P = 1.1, 0.01


@dataclass(frozen=True)
class Coverage:
    outcome: str
    shares: Floats
    p_values: Floats


@dataclass(frozen=True)
class Fit:
    """An outcome's estimates, in the order of the group's arms. Without levels, none is ranked."""

    is_ranked: Mask
    # By place in the group, why a member is not ranked.
    reasons: dict[int, Note]
    levels: Levels | None = None
    coverage: Coverage | None = None
    caveats: tuple[Note, ...] = ()
    dropped: frozenset[str] = frozenset()
    # The one value of an outcome that never varies, and the arms that have enough of it.
    constant: tuple[float, Mask] | None = None
    # The levels under each other reading; None where it tells the arms apart in nothing.
    checks: dict[Check, Levels | None] = field(default_factory=dict)


def fit_outcome(group: Comparison | Pairing, outcome: Outcome, options: Options) -> Fit:
    rows, judged = group.kept_rows, outcome.judged or outcome
    # Where nobody reacts, silence is no acceptance, so only reactions earn a rank.
    ranked, reasons = _rankable(group, judged, rows[judged.is_observed[rows]], options.min_sessions)
    rows = rows[outcome.is_observed[rows]]
    if ranked.sum() < 2:
        return _unranked(group, reasons, NoteCode.RIVALS_LACK_OUTCOMES)
    is_complete = len(rows) == len(group.kept_rows)
    rows = rows[np.isin(group.units.arm[rows], group.arms[ranked])]
    seen = outcome.values[rows]
    if (value := _only_value(outcome, rows)) is not None:
        return replace(_unranked(group, reasons, NoteCode.CONSTANT), constant=(value, ranked))
    coverage, caveats = None, []
    if isinstance(group, Pairing):
        levels = group.estimate(outcome, ranked)
        if options.uncertainty == "permutation":
            caveats.append(NoteCode.ANALYTIC_P.note())
    else:
        levels = estimators.estimate(group, outcome, ranked, options)
    for index in np.flatnonzero(ranked & (levels.effective_n < _MIN_EFFECTIVE_N)).tolist():
        reasons[index] = NoteCode.FEW_EFFECTIVE.note()
        ranked[index] = False
    if ranked.sum() < 2:
        return _unranked(group, reasons, NoteCode.RIVALS_LACK_OVERLAP)
    if not is_complete or outcome.silent_share is not None:
        coverage, bounds = _coverage(group, outcome, levels, ranked, seen, options)
        levels = replace(levels, if_missing=bounds)
    if outcome.labelled is not None:
        caveats.append(_label_caveat(group, outcome, ranked))
    checks = _checks(group, outcome, ranked, options)
    return Fit(ranked, reasons, levels, coverage, tuple(caveats), checks=checks)


def _only_value(outcome: Outcome, rows: Ints) -> float | None:
    """The outcome's value, if it is the same on all these rows."""
    values = outcome.values[rows]
    below = np.ones(len(rows)) if outcome.denominators is None else outcome.denominators[rows]
    value = values.sum() / below.sum()
    is_constant = np.abs(values - value * below).max() <= 1e-13 * np.abs(values).max()
    return float(value) if is_constant else None


def _checks(
    group: Comparison | Pairing, outcome: Outcome, ranked: Mask, options: Options
) -> dict[Check, Levels | None]:
    if not outcome.checks:
        return {}
    skipped = Check.SILENCE if _hold_unlike_tasks(group, ranked, options) else Check.SESSION_LENGTH
    checks = {}
    for check, other in outcome.checks.items():
        if check is not skipped:
            fit = other and fit_outcome(group, other, options)
            checks[check] = fit.levels if fit and fit.is_ranked[ranked].all() else None
    return checks


def _hold_unlike_tasks(group: Comparison | Pairing, ranked: Mask, options: Options) -> bool:
    if group.units.tasks is None:
        return False
    tasks = _means(group, np.nan_to_num(group.units.tasks), options).of_arms(ranked)
    is_apart = tasks.values.max() > UNLIKE_TASKS * tasks.values.min()
    return bool(is_apart and gain_p_values(tasks).min() < UNLIKE_TASKS_P)


def _coverage(
    group: Comparison | Pairing,
    outcome: Outcome,
    levels: Levels,
    ranked: Mask,
    seen: Floats,
    options: Options,
) -> tuple[Coverage, Floats | None]:
    """Each arm's share with a verdict; its levels, had the rest gone badly or well."""
    observed = judged = _means(group, outcome.is_observed * 1.0, options)
    if outcome.silent_share is not None:
        judged = _means(group, outcome.is_observed * (1 - outcome.silent_share), options)
    p_values = np.ones(len(ranked))
    p_values[ranked] = gain_p_values(judged.of_arms(ranked))
    coverage = Coverage(outcome.name, judged.values, p_values)
    if outcome.denominators is not None:
        return coverage, None
    extremes = np.array([[seen.min()], [seen.max()]])
    bounds = levels.values * observed.values + extremes * (1 - observed.values)
    bounds[0] -= observed.values - judged.values
    return coverage, bounds


def _means(group: Comparison | Pairing, values: Floats, options: Options) -> Levels:
    if isinstance(group, Pairing):
        return group.estimate(Outcome("", values), group.is_member)
    return estimators.weighted_means(group, values, options.method)


def _label_caveat(group: Comparison | Pairing, outcome: Outcome, ranked: Mask) -> Note:
    if isinstance(group, Pairing):
        return NoteCode.LABELS_UNUSED.note()
    if estimators.can_correct(group, outcome, ranked):
        return NoteCode.LABEL_CORRECTED.note()
    return NoteCode.FEW_LABELS.note(outcome.name, estimators.MIN_LABELLED)


def _rankable(
    group: Comparison | Pairing, outcome: Outcome, rows: Ints, needed: int
) -> tuple[Mask, dict[int, Note]]:
    """The members that have enough of this outcome, and why each other one has not."""
    units, short = group.units, undersized_arms(group.units, rows, needed, NoteCode.FEW_OUTCOMES)
    ranked = group.is_member & ~np.isin(group.arms, list(short))
    reasons = {
        at: short[group.arms[at]] for at in np.flatnonzero(group.is_member & ~ranked).tolist()
    }
    further = []
    if outcome.denominators is not None:
        successes = units.sessions_by_arm(rows[outcome.denominators[rows] > 0])[group.arms]
        further.append((NoteCode.FEW_SUCCESSES.note(_MIN_SUCCESSES), successes >= _MIN_SUCCESSES))
    if isinstance(group, Pairing):
        further.append((NoteCode.FEW_SHARED_TASKS.note(), group.linked(outcome, needed)))
    for reason, passes in further:
        reasons |= dict.fromkeys(np.flatnonzero(ranked & ~passes).tolist(), reason)
        ranked &= passes
    return ranked, reasons


def _unranked(group: Comparison | Pairing, reasons: dict[int, Note], otherwise: NoteCode) -> Fit:
    members = dict.fromkeys(np.flatnonzero(group.is_member).tolist(), otherwise.note())
    return Fit(np.zeros(len(group.arms), bool), members | reasons)


def fit_blend(group: Comparison | Pairing, fits: dict[str, Fit], weights: dict[str, float]) -> Fit:
    """The weighted mean of rates; a negative weight takes 1 - rate.

    An arm that lacks half of the weight is left unranked, rather than cost the others those
    metrics. A metric that any remaining arm lacks is then dropped for all.
    """
    usable = {name: abs(weights[name]) for name, fit in fits.items() if fit.levels is not None}
    heaviest = fits[max(usable or weights, key=lambda name: abs(weights[name]))]
    held = np.zeros(len(group.arms))
    for name, weight in usable.items():
        held += weight * fits[name].is_ranked
    ranked = held > sum(usable.values()) / 2 + 1e-9
    kept = [name for name in usable if fits[name].is_ranked[ranked].all()]
    if ranked.sum() < 2 or not kept:
        ranked, kept = heaviest.is_ranked, [name for name in usable if fits[name] is heaviest]
    if not kept:
        return heaviest
    reasons = {index: why for name in usable for index, why in fits[name].reasons.items()}
    constants = {
        name: fit.constant[0]
        for name, fit in fits.items()
        if fit.constant is not None and fit.constant[1][ranked].all()
    }
    total = sum(abs(weights[name]) for name in (*kept, *constants))
    shares = {name: weights[name] / total for name in (*kept, *constants)}
    offset = sum(shares[name] * value for name, value in constants.items())
    offset -= sum(min(share, 0) for share in shares.values())
    parts = [levels for name in kept if (levels := fits[name].levels) is not None]
    coverages = [each for name in kept if (each := fits[name].coverage) is not None]
    caveats = [*{(*note.values(),): note for name in kept for note in fits[name].caveats}.values()]
    if dropped := [name for name in weights if name not in shares]:
        caveats.append(NoteCode.PARTS_DROPPED.note(", ".join(dropped)))
    return Fit(
        ranked,
        reasons,
        weighted_sum(parts, [shares[name] for name in kept], offset),
        min(coverages, key=lambda each: each.p_values.min(), default=None),
        tuple(caveats),
        frozenset(dropped),
        checks=_blended_checks([fits[name] for name in kept], [shares[name] for name in kept]),
    )


def _blended_checks(fits: list[Fit], shares: list[float]) -> dict[Check, Levels | None]:
    """Under each other reading, the sum of the parts; one that it does not touch stays as it is."""
    checks = {}
    for check in (each for each in Check if any(each in fit.checks for fit in fits)):
        read = [fit.checks.get(check, fit.levels) for fit in fits]
        weights = [share for share, each in zip(shares, read, strict=True) if each]
        checks[check] = weighted_sum([each for each in read if each], weights) if weights else None
    return checks
