"""A group of arms and the units that they share, with everything that all outcomes reuse."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np

from netlift.causal.basis import build_basis
from netlift.causal.fixed_effects import Cells, FixedEffects, WithinRegression
from netlift.causal.learners import Learners, assign_folds
from netlift.causal.levels import satterthwaite
from netlift.causal.notes import Note
from netlift.causal.units import Covariate, Floats, Ints, Units, dense, row_of_each, sums_by

# In cells times arms. A larger regression would take too much memory to keep.
_MAX_KEPT_VALUES = 4_000_000
_KEPT_REGRESSIONS = 2


@dataclass(frozen=True)
class WeightedMean:
    """A self-normalised weighted mean for each arm."""

    values: Floats
    # For each block, a cluster on one arm: its influence on the mean, and the size of its weights.
    scores: Floats
    scales: Floats
    degrees: Floats
    effective_n: Floats


class Comparison:
    """Arms compared by weighting. Arrays follow `rows`; an arm is its index in `arms`."""

    def __init__(self, units: Units, rows: Ints, members: Ints, evidence: str, seed: int) -> None:
        arm, cluster = dense(units.arm[rows]), dense(units.cluster[rows])
        fold = assign_folds(cluster, arm, seed)
        order = np.lexsort((arm, fold))
        self.units, self.evidence = units, evidence
        self.rows, self.arm, self.cluster = rows[order], arm[order], cluster[order]
        self._fold, self._is_logged = fold[order], evidence == "randomized"
        self.arms = np.flatnonzero(np.bincount(units.arm[rows]))
        # A randomized population includes the units of arms that are not ranked.
        self.is_member = np.isin(self.arms, members)
        # The weight of each unit in the population that estimates speak for; 0 once trimmed.
        self.target = units.weight[self.rows]
        self.block = dense(units.arm_clusters[0][self.rows]).astype(np.intp)
        self.block_row = row_of_each(self.block)
        self.block_arm = self.arm[self.block_row]
        self.clusters = int(cluster.max()) + 1
        self.caveats: list[Note] = []
        self.sample_ratio_p: Floats | None = None
        # The groups within which the arms are compared, if any.
        self.effects: FixedEffects | None = None
        # By a digest of their weights, the last used last.
        self._regressions: dict[bytes, WithinRegression] = {}

    @property
    def kept_rows(self) -> Ints:
        return self.rows[self.target > 0]

    @property
    def covariates(self) -> list[Covariate]:
        """Not kept, since in a large study these copies are hundreds of megabytes."""
        return [covariate.take(self.rows) for covariate in self.units.covariates]

    @cached_property
    def learners(self) -> Learners:
        known = [each for each in (self.units.guides, self.units.effort) if each is not None]
        guides = np.vstack([each[:, self.rows] for each in known], dtype=np.float64)
        basis = build_basis(self.covariates, self.arm, guides, self.cluster, self._fold)
        return Learners(basis, self.arm, self._fold, len(self.arms))

    @cached_property
    def propensities(self) -> Floats:
        return self.learners.propensities()

    @cached_property
    def own_propensity(self) -> Floats:
        """The probability of the arm that served each unit."""
        if self._is_logged and self.units.propensity is not None:
            return self.units.propensity[self.rows]
        return np.maximum(self.own(self.propensities.T), 1e-6).astype(np.float64)

    @cached_property
    def max_degrees(self) -> float:
        sizes = np.bincount(self.cluster).astype(np.float64)
        return float(satterthwaite(sizes**1.5, np.zeros(len(sizes), np.int32), 1)[0])

    @cached_property
    def _arm_starts(self) -> Ints:
        """Where each run of one arm begins. There is one for each arm in each fold."""
        return np.flatnonzero(np.diff(self.arm, prepend=-1))

    @cached_property
    def _cells(self) -> Cells:
        assert self.effects is not None
        return Cells(self.cluster, self.arm, self.effects)

    def within(self, weights: Floats) -> WithinRegression:
        """The regression within `effects`, which outcomes seen on the same units can share."""
        is_small = len(self._cells.arm) * len(self.arms) <= _MAX_KEPT_VALUES
        key = blake2b(weights.data).digest() if is_small else b""
        regression = self._regressions.pop(key, None) or WithinRegression(self._cells, weights)
        if is_small:
            self._regressions[key] = regression
            if len(self._regressions) > _KEPT_REGRESSIONS:
                del self._regressions[next(iter(self._regressions))]
        return regression

    def own(self, by_arm: Floats, rows: slice = slice(None)) -> Floats:
        """Of a matrix of arms by these units, each unit's value under the arm that served it."""
        return by_arm[self.arm[rows], np.arange(by_arm.shape[1])]

    def by_arm(self, values: Floats) -> Floats:
        starts = self._arm_starts
        return sums_by(self.arm[starts], np.add.reduceat(values, starts), len(self.arms))

    def influence(self, scores: Floats) -> Floats:
        """Block scores laid out as clusters by arms."""
        influence = np.zeros((self.clusters, len(self.arms)))
        influence[self.cluster[self.block_row], self.block_arm] = scores
        return influence

    def weighted_mean(self, values: Floats, weights: Floats) -> WeightedMean:
        """Each arm's weighted mean. Scores carry the CR2 correction for few clusters."""
        arms = len(self.arms)
        sizes, squares, sums = (
            sums_by(self.block, each) for each in (weights, weights**2, weights * values)
        )
        totals = np.maximum(sums_by(self.block_arm, sizes, arms), 1e-150)[self.block_arm]
        leverage, squares, sums = sizes / totals, squares / totals**2, sums / totals
        means = sums_by(self.block_arm, sums, arms)
        scores = (sums - leverage * means[self.block_arm]) / np.sqrt(np.maximum(1 - leverage, 0.05))
        scales = np.sqrt(squares)
        # Halfway between units that are independent and units that repeat their cluster.
        degrees = satterthwaite(leverage * scales, self.block_arm, arms)
        total_squares = np.bincount(self.block_arm, squares, arms)
        effective_n = np.divide(1, total_squares, out=np.zeros(arms), where=total_squares > 0)
        return WeightedMean(means, scores, scales, degrees, effective_n)

    @cached_property
    def imbalance(self) -> tuple[Floats, Floats, list[str]]:
        """Each arm's largest standardized gap to the group, before and after weighting, and the
        covariate with the largest gap before."""
        basis, arms = self.learners.basis, len(self.arms)
        if not basis.plain:
            return np.zeros(arms), np.zeros(arms), [""] * arms
        plain = list(basis.plain)
        gaps = []
        everyone = self.units.weight[self.rows]
        for population, weights in (
            (everyone,) * 2,
            (self.target, self.target / self.own_propensity),
        ):
            shares = np.zeros((len(weights), arms), np.float32)
            totals = np.maximum(self.by_arm(weights), 1e-300)
            shares[np.arange(len(weights)), self.arm] = weights / totals[self.arm]
            shares -= (population / population.sum())[:, None]
            # The clip keeps a few outlying units from passing for a difference between arms.
            gaps.append(np.abs([basis.terms[at].clip(-3, 3) @ shares for at in plain], dtype=float))
        names = [basis.plain[plain[index]] for index in gaps[0].argmax(0)]
        return gaps[0].max(0), gaps[1].max(0), names

    def unexplained_imbalance(self) -> Floats:
        """The imbalance after weighting, less what chance alone could give."""
        weights = self.target / self.own_propensity
        totals = np.bincount(self.block, weights)
        squares = np.bincount(self.block_arm, totals**2, len(self.arms))
        noise = np.sqrt(squares) / np.maximum(self.by_arm(weights), 1e-300)
        return self.imbalance[1] - 4 * noise
