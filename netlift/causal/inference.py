"""From estimated levels to gains, intervals, p-values and ranks."""

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from netlift.causal.levels import Levels
from netlift.causal.options import Options
from netlift.causal.resampling import bootstrap_statistics, permuted_contrasts
from netlift.causal.units import Floats, Ints, Mask

Columns = dict[str, Floats | Ints]
ALPHA = 0.05
# The always-valid interval is tightest at about this many units.
_ANYTIME_UNITS = 5000


def two_sided_p(statistic: Floats, degrees: Floats | float) -> Floats:
    p: Floats = 2 * stdtr(degrees, -np.abs(statistic))
    return p


def zero_sum_p(by_cluster: Floats, degrees: float) -> Floats:
    """The p-value that each column sums to 0, with Bonferroni's correction."""
    errors = np.sqrt(len(by_cluster) * by_cluster.var(0, ddof=1)) + 1e-9
    p: Floats = two_sided_p(by_cluster.sum(0) / errors, degrees) * by_cluster.shape[1]
    return p.clip(max=1)


def critical_value(degrees: Floats | float, alpha: Floats | float = ALPHA) -> Floats:
    critical: Floats = -stdtrit(degrees, alpha / 2)
    return critical


def holm(p: Floats) -> Floats:
    order = np.argsort(p, kind="stable")
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def _across_arms(p: Floats) -> Floats:
    # The gains of two arms mirror each other: they are one test.
    return p if len(p) == 2 else holm(p)


class Contrasts:
    """Weighted sums of the levels, one a row, with errors and Welch's degrees of freedom."""

    def __init__(self, levels: Levels, weights: Floats) -> None:
        self.levels, self.weights = levels, weights
        self.values = weights @ levels.values
        self.errors = np.sqrt(np.maximum(((weights @ levels.covariance) * weights).sum(1), 1e-300))
        parts = weights**2 * np.diag(levels.covariance)
        parts /= np.maximum(parts.sum(1, keepdims=True), 1e-300)
        welch = 1 / np.maximum((parts**2 / levels.degrees).sum(1), 1e-12)
        self.degrees = np.minimum(welch, levels.max_degrees)

    def p(self, options: Options) -> Floats:
        if options.uncertainty == "bootstrap":
            draws = bootstrap_statistics(self.levels, self.weights, options.seed)
            return _tail_share(draws, self.values / self.errors)
        if options.uncertainty == "permutation" and self.levels.blocks is not None:
            draws = permuted_contrasts(self.levels.blocks, self.weights, options.seed)
            if self.levels.blocks.is_rescaled:
                draws *= self.errors / np.maximum(draws.std(0), 1e-300)
            return _tail_share(draws, self.values)
        return two_sided_p(self.values / self.errors, self.degrees)

    def margins(self, options: Options) -> Floats:
        if options.uncertainty == "bootstrap":
            draws = bootstrap_statistics(self.levels, self.weights, options.seed)
            margins: Floats = self.errors * np.quantile(np.abs(draws), 1 - ALPHA, axis=0)
            return margins
        return np.asarray(self.errors * critical_value(self.degrees))


def _tail_share(draws: Floats, observed: Floats) -> Floats:
    share: Floats = (1 + (np.abs(draws) >= np.abs(observed)).sum(0)) / (1 + len(draws))
    return share


def gain_p_values(levels: Levels) -> Floats:
    arms = len(levels.values)
    gains = Contrasts(levels, np.eye(arms) - 1 / arms)
    return _across_arms(gains.p(Options()))


def infer(levels: Levels, higher_is_better: bool, options: Options) -> Columns:
    """Result columns for the arms of one group. NaN stands for null."""
    arms = len(levels.values)
    own = Contrasts(levels, np.eye(arms))
    gain = Contrasts(levels, np.eye(arms) - 1 / arms)
    own_margin, gain_margin = own.margins(options), gain.margins(options)
    anytime = gain.errors * _anytime_factor(levels.effective_n.sum(), gain.degrees)
    by_estimator = np.vstack([levels.values, levels.alternatives])
    columns: dict[str, Floats | Ints] = {
        "adjusted": levels.values,
        "adjusted_low": levels.values - own_margin,
        "adjusted_high": levels.values + own_margin,
        "baseline": np.full(arms, levels.values.mean()),
        "net_gain": gain.values,
        "net_gain_low": gain.values - gain_margin,
        "net_gain_high": gain.values + gain_margin,
        "net_gain_se": gain.errors,
        "anytime_low": gain.values - np.maximum(anytime, gain_margin),
        "anytime_high": gain.values + np.maximum(anytime, gain_margin),
        "p_value": _across_arms(gain.p(options)),
        "effective_n": levels.effective_n,
        "estimator_spread": np.ptp(by_estimator @ gain.weights, axis=0),
        "robustness": _robustness(gain.values / gain.errors, levels.effective_n.sum()),
    }
    if levels.if_missing is not None:
        low, high = levels.if_missing @ gain.weights
        columns |= {"gain_if_missing_low": low, "gain_if_missing_high": high}
    return columns | _rates(levels, options) | _ranks(levels, higher_is_better)


def surviving(
    columns: Columns, other: Levels | None, higher_is_better: bool, options: Options
) -> tuple[Columns, Mask]:
    """The columns, claiming only what another reading bears out; and the arms that lose by it.

    A gain that the other reading leaves open gets an interval that spans both.
    """
    gain, arms = columns["net_gain"], len(columns["net_gain"])
    # With no other reading, nothing is borne out.
    theirs: Columns = {
        **dict.fromkeys(("net_gain", "net_gain_low", "net_gain_high"), np.zeros(arms)),
        "p_value": np.ones(arms),
        "rank_best": np.ones(arms, np.int64),
        "rank_worst": np.full(arms, arms),
    }
    if other is not None:
        theirs = infer(other, higher_is_better, options)
    p = np.where(theirs["net_gain"] * gain > 0, theirs["p_value"], 1)
    low, high = theirs["net_gain_low"], theirs["net_gain_high"]
    is_lost = (columns["p_value"] < ALPHA) & (p >= ALPHA)
    columns = columns | {
        "p_value": np.maximum(columns["p_value"], p),
        "rank_best": np.minimum(columns["rank_best"], theirs["rank_best"]),
        "rank_worst": np.maximum(columns["rank_worst"], theirs["rank_worst"]),
    }
    is_open = (low * high <= 0) | (theirs["net_gain"] * gain <= 0)
    is_open &= columns["net_gain_low"] * columns["net_gain_high"] > 0
    for name, scale in (("net_gain", 1), ("anytime", 1), ("net_rate", columns["baseline"])):
        for end, widen, bound in (("low", np.minimum, low), ("high", np.maximum, high)):
            if (own := columns.get(f"{name}_{end}")) is not None:
                columns[f"{name}_{end}"] = np.where(
                    is_open, widen(own, widen(bound, 0) / scale), own
                )
    return columns, is_lost


def _rates(levels: Levels, options: Options) -> dict[str, Floats]:
    arms = len(levels.values)
    baseline = Contrasts(levels, np.full((1, arms), 1 / arms))
    if baseline.values[0] <= baseline.margins(Options())[0]:
        return {}
    relative = levels.values / baseline.values
    gradient = (np.eye(arms) - relative[:, None] / arms) / baseline.values
    margin = Contrasts(levels, gradient).margins(options)
    rate = relative - 1
    return {"net_rate": rate, "net_rate_low": rate - margin, "net_rate_high": rate + margin}


def ordinal_ranks(values: Floats, higher_is_better: bool) -> Ints:
    return np.argsort(np.argsort(-values if higher_is_better else values, kind="stable")) + 1


def _ranks(levels: Levels, higher_is_better: bool) -> dict[str, Ints]:
    """Each arm's rank, and the range that Holm-corrected tests of all pairs leave open."""
    arms = len(levels.values)
    rank = ordinal_ranks(levels.values, higher_is_better)
    ahead, behind = np.nonzero(rank[:, None] < rank)
    pairs = Contrasts(levels, np.eye(arms)[ahead] - np.eye(arms)[behind])
    differ = holm(pairs.p(Options())) < ALPHA
    return {
        "rank": rank,
        "rank_best": 1 + np.bincount(behind[differ], minlength=arms),
        "rank_worst": arms - np.bincount(ahead[differ], minlength=arms),
    }


def _anytime_factor(units: float, degrees: Floats) -> Floats:
    """The critical value of Waudby-Smith et al.'s confidence sequence, with Student's tails."""
    information = 8.2 * max(units, 50) / _ANYTIME_UNITS
    normal = np.sqrt((1 + 1 / information) * np.log((1 + information) / ALPHA**2))
    return critical_value(degrees, 2 * ndtr(-normal))


def _robustness(statistic: Floats, units: float) -> Floats:
    """Cinelli and Hazlett's robustness value."""
    squared = np.maximum(statistic**2 / units, 1e-300)
    robustness: Floats = 2 / (1 + np.sqrt(1 + 4 / squared))
    return robustness
