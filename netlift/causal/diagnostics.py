"""What could be wrong with an estimate: columns to store, and warnings in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from netlift.causal.comparison import Comparison
from netlift.causal.fits import Fit
from netlift.causal.inference import places
from netlift.causal.paired import Pairing
from netlift.causal.units import Floats

NO_NET_RATE = "There is no net rate, because the baseline is zero, negative or too near zero."
_COVERAGE_P = 0.01
_COVERAGE_GAP = 0.03
_LOW_SHARE_KEPT = 0.9
_LOW_EFFECTIVE_SHARE = 0.25
_IMBALANCE = 0.1
_DISAGREEMENT_ERRORS = 4


def diagnostic_columns(group: Comparison | Pairing, fit: Fit) -> dict[str, Floats]:
    """For the ranked arms."""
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
) -> Iterator[str]:
    """For the ranked arm at this place in the group."""
    yield from group.caveats
    yield from fit.caveats
    yield from _uneven_coverage(fit, index, higher_is_better)
    if row["share_kept"] < _LOW_SHARE_KEPT:
        which = {"paired": "on shared tasks", "randomized": "that were randomized among them"}
        yield (
            f"Compared on the {row['share_kept']:.0%} of its data "
            f"{which.get(group.evidence, 'where the models overlap')}."
        )
    compared = row["n"] * row["share_kept"]
    if isinstance(group, Comparison) and row["effective_n"] < _LOW_EFFECTIVE_SHARE * compared:
        yield f"Overlap is thin: after weighting, it is worth {row['effective_n']:.0f} units."
    if isinstance(group, Comparison) and row.get("imbalance_after", 0) > _IMBALANCE:  # noqa: SIM102
        if group.unexplained_imbalance()[index] > 0:
            yield "Weighting left its tasks unlike the others', so some bias may remain."
    # Logged propensities are known to be right, so a regression that differs is just wrong.
    is_unsettled = row["estimator_spread"] > _DISAGREEMENT_ERRORS * row["net_gain_se"]
    if is_unsettled and group.evidence == "adjusted" and group.units.covariates:
        yield "The estimators disagree by more than chance: the result depends on the method."
    if "net_rate" not in row:
        yield NO_NET_RATE


def _uneven_coverage(fit: Fit, index: int, higher_is_better: bool) -> Iterator[str]:
    if fit.coverage is None or fit.levels is None:
        return
    shares = fit.coverage.shares[fit.is_ranked]
    if fit.coverage.p_values[fit.is_ranked].min() >= _COVERAGE_P or np.ptp(shares) < _COVERAGE_GAP:
        return
    yield (
        f"Outcome coverage differs by model ({shares.min():.0%} to {shares.max():.0%} for "
        f"{fit.coverage.outcome}): a model whose users leave silently sheds its failures."
    )
    if fit.levels.if_missing is not None:
        place = int(fit.is_ranked[:index].sum())
        ranks = [
            int(places(values[fit.is_ranked], higher_is_better)[place])
            for values in (fit.levels.values, *fit.levels.if_missing)
        ]
        worst, best = ranks[1:] if higher_is_better else ranks[:0:-1]
        if len(set(ranks)) > 1:
            yield (
                f"It would rank {worst} if all that is unobserved went badly, and {best} if it "
                "all went well."
            )
