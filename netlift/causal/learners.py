"""The cross-fitted nuisance models. No unit is predicted by a fit that saw its cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netlift.causal.basis import Basis
from netlift.causal.units import Floats, Ints, Mask

FOLDS = 5
# An arm's departure from the pooled fit is penalized this much more than the pooled fit.
_ARM_PENALTY = 10.0
# Logits are about four times as large as the differences in probability that they make.
_LOGIT_PENALTY = 0.2
_PROPENSITY_ROWS = 100_000
# So many rows of predictions stay in the processor's cache from one step to the next.
_BLOCK_ROWS = 8_192
_SHRINKAGES = (0.0, 0.25, 0.5, 0.75, 0.9, 1.0, 1.1, 1.25)

# Runs of units, each with its matrix of arms by units. For all units, that would be large.
Predictions = Iterable[tuple[slice, Floats]]


def assign_folds(cluster: Ints, arm: Ints, seed: int) -> Ints:
    """Each unit's fold. Whole clusters take folds in turn, so that every fold has every arm."""
    arm_of_cluster = np.zeros(cluster.max() + 1, arm.dtype)
    np.maximum.at(arm_of_cluster, cluster, arm)
    shuffled = np.random.default_rng(seed).permutation(len(arm_of_cluster))
    order = shuffled[np.argsort(arm_of_cluster[shuffled], kind="stable")]
    fold_of_cluster = np.empty(len(order), np.int32)
    fold_of_cluster[order] = np.arange(len(order)) % FOLDS
    return fold_of_cluster[cluster]


@dataclass(frozen=True)
class Learners:
    """The outcome and propensity models. Units must be sorted by fold, then by arm."""

    basis: Basis
    arm: Ints
    fold: Ints
    arms: int

    @cached_property
    def _bounds(self) -> list[int]:
        cells = np.bincount(self.fold * self.arms + self.arm, minlength=FOLDS * self.arms)
        return [0, *np.cumsum(cells).tolist()]

    def _cells(self) -> Iterator[slice]:
        return map(slice, self._bounds, self._bounds[1:])

    def _folds(self) -> Iterator[slice]:
        return map(slice, self._bounds[:: self.arms], self._bounds[self.arms :: self.arms])

    def _blocks(self) -> Iterator[tuple[int, slice]]:
        """Each fold with its rows, a few at a time."""
        for fold, rows in enumerate(self._folds()):
            for start in range(rows.start, rows.stop, _BLOCK_ROWS):
                yield fold, slice(start, min(start + _BLOCK_ROWS, rows.stop))

    def _from_other_folds(self, by_cell: Sequence[Floats]) -> Floats:
        stacked = np.array(by_cell, np.float64).reshape(FOLDS, self.arms, *by_cell[0].shape)
        others: Floats = stacked.sum(0) - stacked
        return others

    @cached_property
    def _cell_grams(self) -> list[Floats]:
        return [_gram(self.basis.terms[:, cell]) for cell in self._cells()]

    def _grams(self, observed: Mask) -> Floats:
        grams: list[Floats] = []
        for cell, full in zip(self._cells(), self._cell_grams, strict=True):
            terms, seen = self.basis.terms[:, cell], observed[cell]
            # Of the observed and the others, only the fewer are read.
            if 2 * np.count_nonzero(seen) > len(seen):
                grams.append(full - _gram(terms.compress(~seen, axis=1)))
            else:
                grams.append(_gram(terms.compress(seen, axis=1)))
        return self._from_other_folds(grams)

    @cached_property
    def _full_grams(self) -> Floats:
        return self._from_other_folds(self._cell_grams)

    @cached_property
    def _full_inverses(self) -> tuple[Floats, Floats]:
        pooled, by_arm = self._systems(self._full_grams)
        return np.linalg.inv(pooled), np.linalg.inv(by_arm)

    def _systems(self, grams: Floats) -> tuple[Floats, Floats]:
        # The second part outweighs the rounding of sums in single precision.
        penalties = self.basis.outcome_penalties.copy()
        penalties[1:] += 1e-5 * len(self.arm)
        means = grams[..., 0] / np.maximum(grams[..., :1, 0], 1)
        within_arms = grams.sum(1) - means.swapaxes(1, 2) @ grams[..., 0]
        return within_arms + np.diag(penalties), grams + np.diag(_ARM_PENALTY * penalties)

    def expected(self, values: Floats, observed: Mask | None = None) -> Iterator[Predictions]:
        """For each row of values, its expectation under every arm.

        A ridge regression shared by the arms, plus a shrunken one for each arm's departure.
        """
        if observed is not None and observed.all():
            observed = None
        seen = values if observed is None else values[:, observed]
        centre, scale = seen.mean(1, keepdims=True), seen.std(1, keepdims=True) + 1e-300
        centred = values - centre if observed is None else (values - centre) * observed
        scaled = (centred / scale).astype(np.float32)
        terms = self.basis.terms
        moments = self._from_other_folds([terms[:, at] @ scaled[:, at].T for at in self._cells()])
        slopes = self._solve(moments, observed).astype(np.float32)

        def predictions(index: int) -> Predictions:
            low, high = seen[index].min(), seen[index].max()
            for fold, rows in self._blocks():
                block = (slopes[fold, :, :, index].copy() @ terms[:, rows]) * scale[index]
                block += centre[index]
                yield rows, block.clip(low, high, out=block)

        return map(predictions, range(len(values)))

    def _solve(self, moments: Floats, observed: Mask | None) -> Floats:
        grams = self._full_grams if observed is None else self._grams(observed)
        means = grams[..., 0] / np.maximum(grams[..., :1, 0], 1)
        within_arms = moments.sum(1) - means.swapaxes(1, 2) @ moments[:, :, 0]
        if observed is None:
            pooled_inverse, arm_inverse = self._full_inverses
            pooled = (pooled_inverse @ within_arms)[:, None]
            departures = arm_inverse @ (moments - grams @ pooled)
        else:
            pooled_system, arm_system = self._systems(grams)
            pooled = np.linalg.solve(pooled_system, within_arms)[:, None]
            departures = np.linalg.solve(arm_system, moments - grams @ pooled)
        slopes: Floats = pooled + departures
        return slopes

    def propensities(self) -> Floats:
        """Units by arms: multinomial logistic regression, shrunk as far as held-out folds ask."""
        shares = np.log(np.bincount(self.arm, minlength=self.arms) / len(self.arm))
        logits = np.zeros((self.arms, len(self.arm)), np.float32)
        if len(self.basis.terms) > 1:
            sample = slice(None, None, -(-len(self.arm) // _PROPENSITY_ROWS))
            slopes = self._logistic(sample, shares)
            for fold, rows in enumerate(self._folds()):
                logits[:, rows] = slopes[fold] @ self.basis.terms[:, rows]
            own = (self.arm[sample], np.arange(len(self.arm[sample])))
            fits = [
                np.log(_softmax(logits[:, sample] * factor, shares)[own] + 1e-4).sum()
                for factor in _SHRINKAGES
            ]
            logits *= _SHRINKAGES[int(np.argmax(fits))]
        return _softmax(logits, shares).T

    def _logistic(self, sample: slice, shares: Floats) -> Floats:
        """Fits every fold at once, in coordinates in which the curvature is nearly round."""
        terms = np.ascontiguousarray(self.basis.terms[:, sample])
        is_own = (self.arm[sample] == np.arange(self.arms)[:, None]).astype(np.float32)
        trains = (self.fold[sample] != np.arange(FOLDS)[:, None]).astype(np.float32)[:, None]
        penalties = _LOGIT_PENALTY * self.basis.choice_penalties
        curvature = (terms @ terms.T) / self.arms + np.diag(penalties + 1e-5 * terms.shape[1])
        whiten = np.linalg.inv(np.linalg.cholesky(curvature))

        def loss(flat: Floats) -> tuple[float, Floats]:
            slopes = flat.reshape(-1, len(terms)) @ whiten
            logits = (slopes.astype(np.float32) @ terms).reshape(FOLDS, self.arms, -1)
            chances = _softmax(logits, shares)
            own = np.log((chances * is_own).sum(1, keepdims=True) + 1e-30)
            value = (slopes**2 @ penalties).sum() / 2 - (own * trains).sum(dtype=np.float64)
            chances -= is_own
            chances *= trains
            gradient = chances.reshape(len(slopes), -1) @ terms.T + slopes * penalties
            return float(value), (gradient @ whiten.T).ravel()

        from scipy.optimize import minimize  # Slow to load, and small homes never get here.

        start = np.zeros(FOLDS * self.arms * len(terms))
        options = {"maxiter": 60, "gtol": 0.03, "ftol": 1e-8}
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
        slopes: Floats = (best.reshape(FOLDS, self.arms, -1) @ whiten).astype(np.float32)
        return slopes


def _gram(terms: Floats) -> Floats:
    return terms @ terms.T


def _softmax(logits: Floats, offsets: Floats) -> Floats:
    """The softmax of logits plus offsets, in place, over the last axis but one."""
    logits += offsets[:, None].astype(np.float32)
    logits -= logits.max(-2, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(-2, keepdims=True)
    return logits
