"""Strata of like units: task type and kind by expected difficulty by context length."""

import numpy as np
import polars as pl

from netlift.causal.comparison import Comparison
from netlift.causal.units import Floats, Ints, Mask, crossed

_UNITS_PER_CELL = 12
_MAX_DIFFICULTY_BINS = 20


def strata_of(comparison: Comparison, observed: Mask | None = None) -> Ints:
    """Each unit's stratum, as fine as the scarcest arm can fill."""
    arm = comparison.arm if observed is None else comparison.arm[observed]
    counts = np.bincount(arm, minlength=len(comparison.arms))[comparison.is_member]
    scarcest = counts[counts > 0].min()
    affordable = max(int(scarcest) // _UNITS_PER_CELL, 1)
    stratum: Ints = np.zeros(len(comparison.rows), np.int64)
    exact = stratum
    for covariate in comparison.covariates:
        exact = crossed(exact, covariate.codes)
    if exact.max() < affordable:
        return exact
    named = {covariate.name: covariate.codes for covariate in comparison.covariates}
    if "task_type" in named:
        stratum = crossed(stratum, named["task_type"])
    if "task_kind" in named:
        stratum = _split_where_affordable(stratum, named["task_kind"], affordable)
    if "context_tokens" in named and affordable >= 9 * (stratum.max() + 1):
        stratum = crossed(stratum, _bins(named["context_tokens"], 3))
    bins = min(affordable // (int(stratum.max()) + 1), _MAX_DIFFICULTY_BINS)
    return crossed(stratum, _bins(_expected_difficulty(comparison), bins))


def _split_where_affordable(stratum: Ints, codes: Ints, affordable: int) -> Ints:
    """The strata split by these codes. Those too rare to fill a cell stay together."""
    cells = crossed(stratum, codes)
    is_common = np.bincount(cells)[cells] * affordable >= len(cells)
    return crossed(stratum, np.where(is_common, codes + 1, 0))


def _expected_difficulty(comparison: Comparison) -> Floats:
    """The effort that other folds spent on such a request, averaged over the arms."""
    difficulty = np.zeros(len(comparison.rows))
    for effort in comparison.units.effort:
        values = effort[comparison.rows].astype(np.float64)
        known = np.isfinite(values)
        if known.any():
            [expected] = comparison.learners.expected(np.where(known, values, 0)[None], known)
            for rows, predicted in expected:
                difficulty[rows] += predicted[comparison.is_member].mean(0)
    return difficulty


def _bins(values: Floats | Ints, count: int) -> Ints:
    return np.searchsorted(np.quantile(values, np.arange(1, count) / max(count, 1)), values)


def stratify(
    comparison: Comparison, values: Floats, target: Floats, observed: Mask, ranked: Mask
) -> tuple[list[Floats], Floats, Floats]:
    """Cell means as predictions, weights that make each arm mirror the strata, and the target
    without the strata that a ranked arm is missing from."""
    from netlift.core.sql import connect, sql_text

    observed = observed & ranked[comparison.arm] & (target > 0)
    stratum = strata_of(comparison, observed)
    units = pl.DataFrame(
        {
            "stratum": stratum,
            "arm": comparison.arm,
            "weight": target,
            "is_observed": observed,
            "numerator": values[0],
            "denominator": values[-1],
        }
    )
    with connect(units=units) as connection:
        # One thread adds in one order.
        connection.execute("set threads = 1")
        cells = connection.sql(sql_text("strata.sql"), params={"arms": int(ranked.sum())}).pl()
    tables = np.zeros((3, stratum.max() + 1, len(comparison.arms)))
    at = cells["stratum"].to_numpy(), cells["arm"].to_numpy()
    for table, name in zip(tables, ("expansion", "numerator", "denominator"), strict=True):
        table[at] = cells[name].to_numpy()
    weights = target * observed * tables[0][stratum, comparison.arm]
    predictions = [table[stratum] for table in tables[1 : 1 + len(values)]]
    return predictions, weights, target * tables[0].any(1)[stratum]
