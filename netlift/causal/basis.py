"""The terms that the nuisance models see.

Every covariate gets smooth terms or indicators. Steps and interactions are then added where they
predict either the choice of model or a guiding outcome (double selection), as in MARS.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from netlift.causal.units import Covariate, Floats, Ints, dense

# Ridge penalties on standardized terms. 10 is a prior of about 0.3 standard deviations.
_PENALTY = 10.0
_ROWS_PER_TERM = 12
_SMOOTH_TERMS = 40
_MAX_FREQUENCY = 8
_MAX_LEVELS = 40
_MAX_ARM_TARGETS = 10
# The matrix may hold this many numbers: about 1 GB.
_MAX_CELLS = 260_000_000
_SCREENED_ROWS = 40_000
_ROUNDS = 4
_CANDIDATES = 32
_TERMS_PER_ROUND = 8
_MIN_SUPPORT = 15
# A chi-square of one degree of freedom that chance reaches once in 50,000 tries.
_SIGNIFICANT = 18.0


@dataclass(frozen=True)
class Basis:
    # Terms by units. The first term is the constant; the others are standardized.
    terms: Floats
    penalties: Floats
    # The covariate behind each term that is plain enough to check balance on.
    plain: dict[int, str]


@dataclass(frozen=True)
class _Step:
    covariate: Covariate
    cut: int

    def at(self, terms: Floats, rows: Ints | slice) -> Floats:
        return (self.covariate.codes[rows] > self.cut).astype(np.float32)


@dataclass(frozen=True)
class _Product:
    left: int
    right: int

    def at(self, terms: Floats, rows: Ints | slice) -> Floats:
        product: Floats = terms[self.left, rows] * terms[self.right, rows]
        return product


class _Builder:
    def __init__(self, units: int, capacity: int) -> None:
        self._terms = np.empty((capacity, units), np.float32)
        self._terms[0] = 1
        self.penalties = [1e-6]
        self.plain: dict[int, str] = {}

    @property
    def terms(self) -> Floats:
        return self._terms[: len(self.penalties)]

    def add(self, term: Floats, penalty: float, plain: str | None = None) -> None:
        spread = float(term.std())
        if spread < 1e-6 or len(self.penalties) == len(self._terms):
            return
        if plain is not None:
            self.plain[len(self.penalties)] = plain
        # The clip keeps one wild value from steering a fit.
        self._terms[len(self.penalties)] = np.clip((term - term.mean()) / spread, -12, 12)
        self.penalties.append(penalty)


def build_basis(
    covariates: Sequence[Covariate], arm: Ints, guides: Floats, cluster: Ints, fold: Ints
) -> Basis:
    units = len(arm)
    varying = [each for each in covariates if each.codes.min() != each.codes.max()]
    numeric = [each for each in varying if each.values is not None]
    largest = np.argsort(-np.bincount(arm), kind="stable")[:_MAX_ARM_TARGETS]
    targets = np.vstack([arm == largest[:, None], guides], dtype=np.float32)
    capacity = min(max(_MAX_CELLS // units, 64), 400)
    builder = _Builder(units, capacity)

    smooth_terms = min(_SMOOTH_TERMS, units // _ROWS_PER_TERM, capacity // 3)
    frequencies = min(_MAX_FREQUENCY, smooth_terms // max(len(numeric), 1) - 1)
    for covariate in numeric:
        for term, penalty, is_plain in _numeric_terms(covariate, frequencies):
            builder.add(term, penalty, covariate.name if is_plain else None)
    texts = [each for each in varying if each.values is None]
    levels = min(_MAX_LEVELS, capacity // (4 * max(len(texts), 1)))
    for covariate in texts:
        for term, penalty, is_plain in _text_terms(covariate, levels, targets, cluster, fold):
            builder.add(term, penalty, covariate.name if is_plain else None)

    rows = np.arange(0, units, -(-units // _SCREENED_ROWS))
    for _ in range(_ROUNDS if varying else 0):
        chosen = _further_terms(builder, numeric, targets[:, rows], rows)
        for recipe in chosen:
            builder.add(recipe.at(builder.terms, slice(None)), _PENALTY)
        if not chosen:
            break
    return Basis(builder.terms, np.array(builder.penalties), builder.plain)


def _numeric_terms(covariate: Covariate, frequencies: int) -> Iterator[tuple[Floats, float, bool]]:
    """The value itself, and cosines of its quantile, the faster the more penalized."""
    assert covariate.values is not None
    counts = np.bincount(covariate.codes, minlength=len(covariate.values) + 1)
    known = counts[:-1]
    if counts[-1]:
        yield (covariate.codes == len(known)).astype(np.float32), _PENALTY, True
    distinct = np.count_nonzero(known)
    if distinct < 2:
        return
    centred = covariate.values - known @ covariate.values / known.sum()
    yield np.append(centred / np.abs(centred).max(), 0)[covariate.codes], _PENALTY, True
    quantiles = ((np.cumsum(known) - known / 2) / known.sum()).astype(np.float32)
    for frequency in range(1, min(frequencies, distinct - 2) + 1):
        wave = np.append(np.cos(np.pi * frequency * quantiles), np.float32(0))
        yield wave[covariate.codes], 2 * _PENALTY * frequency**1.5, False


def _text_terms(
    covariate: Covariate, max_levels: int, targets: Floats, cluster: Ints, fold: Ints
) -> Iterator[tuple[Floats, float, bool]]:
    """An indicator for each common level; what other folds say about the remaining ones."""
    codes = dense(covariate.codes)
    counts = np.bincount(codes)
    pairs = np.unique(codes.astype(np.int64) * (int(cluster.max()) + 1) + cluster)
    # A level that belongs to one or two clusters is their noise, which the errors allow for.
    clusters = np.bincount(pairs // (int(cluster.max()) + 1))
    common = [
        level
        for level in np.argsort(-counts, kind="stable")[:max_levels]
        if counts[level] >= 5 and clusters[level] >= 3
    ]
    for level in common[: len(counts) - 1 if len(counts) == 2 else None]:
        share = counts[level] / len(codes)
        yield (codes == level).astype(np.float32), _PENALTY / 2 / (4 * share) ** 0.5, True
    if np.count_nonzero(clusters >= 3) > max_levels:
        for target in targets:
            yield _mean_in_other_folds(target, codes, fold), _PENALTY, False


def _mean_in_other_folds(target: Floats, codes: Ints, fold: Ints) -> Floats:
    known = np.isfinite(target)
    if not known.any():
        return np.zeros(len(codes))
    folds = int(fold.max()) + 1
    cell = codes.astype(np.int64) * folds + fold
    size = (int(codes.max()) + 1) * folds
    centred = np.where(known, target - target[known].mean(), 0)
    sums = np.bincount(cell, centred, size).reshape(-1, folds)
    counts = np.bincount(cell, known, size).reshape(-1, folds)
    others = (sums.sum(1, keepdims=True) - sums) / (counts.sum(1, keepdims=True) - counts + 5)
    means: Floats = others.ravel()[cell]
    return means


def _further_terms(
    builder: _Builder, numeric: Sequence[Covariate], targets: Floats, rows: Ints
) -> list[_Step | _Product]:
    terms = np.ascontiguousarray(builder.terms[:, rows])
    inverse = np.linalg.inv(terms @ terms.T + np.eye(len(terms)) * (0.1 + 1e-5 * len(rows)))

    def unexplained(values: Floats) -> Floats:
        left: Floats = values - ((values @ terms.T) @ inverse).astype(np.float32) @ terms
        return left

    known = np.isfinite(targets)
    means = np.nansum(targets, 1, keepdims=True) / np.maximum(known.sum(1, keepdims=True), 1)
    residuals = unexplained(np.where(known, targets - means, 0).astype(np.float32))
    residuals /= residuals.std(1, keepdims=True) + 1e-6
    recipes: list[_Step | _Product] = [
        *_best_steps(numeric, residuals, rows),
        *_best_products(terms, residuals),
    ]
    if not recipes:
        return []
    candidates = unexplained(np.stack([recipe.at(builder.terms, rows) for recipe in recipes]))
    return [recipes[index] for index in _select_forward(candidates, residuals)]


def _best_steps(numeric: Sequence[Covariate], residuals: Floats, rows: Ints) -> Iterator[_Step]:
    for covariate in numeric:
        codes = covariate.codes[rows]
        order = np.argsort(codes)
        below = np.flatnonzero(np.diff(codes[order])) + 1
        below = below[(below >= _MIN_SUPPORT) & (below <= len(rows) - _MIN_SUPPORT)]
        if len(below) > 1:
            sums = np.cumsum(residuals[:, order], axis=1)[:, below - 1]
            scores = (sums**2).max(0) / (below * (len(rows) - below))
            yield _Step(covariate, int(codes[order[below[scores.argmax()] - 1]]))


def _best_products(terms: Floats, residuals: Floats) -> Iterator[_Product]:
    """Scores every pair of terms at once: a Gram matrix weighted by the residuals."""
    squares = terms**2
    covariances = np.max([((terms * each) @ terms.T) ** 2 for each in residuals], axis=0)
    scores = np.triu(covariances / (squares @ squares.T + 1))
    for flat in np.argsort(-scores, axis=None, kind="stable")[:_CANDIDATES]:
        left, right = divmod(int(flat), len(terms))
        if left and scores[left, right] > _SIGNIFICANT / 3:
            yield _Product(left, right)


def _select_forward(candidates: Floats, residuals: Floats) -> Iterator[int]:
    gram = (candidates @ candidates.T).astype(np.float64)
    cross = (candidates @ residuals.T).astype(np.float64)
    # Small ridges: a candidate that the terms already span, or a few units make, scores nothing.
    ridge = 1e-4 * candidates.shape[1] + (candidates**2).max(1) * 3
    for _ in range(_TERMS_PER_ROUND):
        scores = (cross**2).max(1) / (np.diag(gram) + ridge)
        best = int(scores.argmax())
        if scores[best] < _SIGNIFICANT:
            return
        yield best
        loadings = gram[:, best] / gram[best, best]
        cross -= np.outer(loadings, cross[best])
        gram -= np.outer(loadings, gram[best])
