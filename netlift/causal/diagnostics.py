"""What could be wrong with an estimate: columns to store, and warnings in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from netlift.causal.comparison import Comparison
from netlift.causal.fits import Fit
from netlift.causal.inference import ordinal_ranks
from netlift.causal.notes import Note, NoteCode
from netlift.causal.paired import Pairing
from netlift.causal.units import Floats

_COVERAGE_P = 0.01
_COVERAGE_GAP = 0.03
_LOW_SHARE_KEPT = 0.9
_LOW_EFFECTIVE_SHARE = 0.25
_IMBALANCE = 0.1
_DISAGREEMENT_ERRORS = 4


def diagnostic_columns(group: Comparison | Pairing, fit: Fit) -> dict[str, Floats]:
    """The diagnostic result columns of the ranked arms."""
    arm, arms = group.units.arm, len(group.units.names)
    kept = np.bincount(arm[group.kept_rows], minlength=arms) / np.bincount(arm, minlength=arms)
    columns: dict[str, Floats] = {"share_kept": kept[group.arms]}
    if fit.coverage is not None:
        columns["coverage_p"] = fit.coverage.p_values
    if isinstance(group, Comparison) and group.evidence != "descriptive":
        columns["imbalance_before"], columns["imbalance_after"], _ = group.imbalance
        if group.sample_ratio_p is not None:
            columns["sample_ratio_p"] = group.sample_ratio_p
    return {name: values[fit.is_ranked] for name, values in columns.items()}


def warnings(
    group: Comparison | Pairing, fit: Fit, index: int, row: dict[str, Any], higher_is_better: bool
) -> Iterator[Note]:
    """The warnings on the ranked arm at this index of the group."""
    yield from group.caveats
    yield from fit.caveats
    yield from _uneven_coverage(fit, index, higher_is_better)
    if row["share_kept"] < _LOW_SHARE_KEPT:
        which = {"paired": "on shared tasks", "randomized": "that were randomized among them"}
        part = which.get(group.evidence, "where the models overlap")
        yield NoteCode.PART_COMPARED.note(row["share_kept"], part)
    if isinstance(group, Comparison):
        if row["effective_n"] < _LOW_EFFECTIVE_SHARE * (row["n"] * row["share_kept"]):
            yield NoteCode.THIN_OVERLAP.note(row["effective_n"])
        if row.get("imbalance_after", 0) > _IMBALANCE and group.unexplained_imbalance()[index] > 0:
            yield NoteCode.IMBALANCE.note()
    # Logged propensities are known to be right, so a regression that differs is just wrong.
    is_unsettled = row["estimator_spread"] > _DISAGREEMENT_ERRORS * row["net_gain_se"]
    if is_unsettled and group.evidence == "adjusted" and group.units.covariates:
        yield NoteCode.DISAGREEMENT.note()
    if "net_rate" not in row:
        yield NoteCode.NO_NET_RATE.note()


def _uneven_coverage(fit: Fit, index: int, higher_is_better: bool) -> Iterator[Note]:
    if fit.coverage is None or fit.levels is None:
        return
    shares = fit.coverage.shares[fit.is_ranked]
    if fit.coverage.p_values[fit.is_ranked].min() >= _COVERAGE_P or np.ptp(shares) < _COVERAGE_GAP:
        return
    yield NoteCode.UNEVEN_COVERAGE.note(shares.min(), shares.max(), fit.coverage.outcome)
    if fit.levels.if_missing is not None:
        place = int(fit.is_ranked[:index].sum())
        ranks = [
            int(ordinal_ranks(values[fit.is_ranked], higher_is_better)[place])
            for values in (fit.levels.values, *fit.levels.if_missing)
        ]
        worst, best = ranks[1:] if higher_is_better else ranks[:0:-1]
        if len(set(ranks)) > 1:
            yield NoteCode.RANK_IF_MISSING.note(worst, best)
