"""The nuisance models' terms: curves or indicators for each covariate, and screened ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from netlift.causal.screening import SIGNIFICANT, Screen, cluster_mates, intraclass_correlation
from netlift.causal.units import Covariate, Floats, Ints, crossed, dense, row_of_each

# A ridge penalty on a standardized term. 10 is a prior of about 0.3 standard deviations.
_PENALTY = 10.0
# How alike the outcomes of one cluster are taken to be, for the penalties only.
_OUTCOME_ICC = 0.05
_ROWS_PER_TERM = 12
_SMOOTH_TERMS = 40
_MAX_FREQUENCY = 10
_MAX_LEVELS = 20
_MAX_LEVELS_IF_ROUTED_ON = 250
_MAX_ARM_TARGETS = 8
# The matrix may hold this many numbers: 800 MB.
_MAX_CELLS = 200_000_000
_SCREENED_ROWS = 40_000
_ROUNDS = 5

# Values, penalty, and whether the term is plain enough to check balance on.
_Term = tuple[Floats, float, bool]


@dataclass(frozen=True)
class Basis:
    # Terms by units. The first term is the constant; the others are standardized.
    terms: Floats
    outcome_penalties: Floats
    choice_penalties: Floats
    # The covariate behind each plain term.
    plain: dict[int, str]


class _Builder:
    def __init__(self, units: int, capacity: int) -> None:
        self._terms = np.empty((capacity, units), np.float32)
        self._terms[0] = 1
        self.penalties = [1e-6]
        self.sources: list[Covariate | None] = [None]
        self.plain: dict[int, str] = {}

    @property
    def terms(self) -> Floats:
        return self._terms[: len(self.penalties)]

    def add(self, term: _Term, source: Covariate | None = None) -> None:
        values, penalty, is_plain = term
        spread, index = float(values.std()), len(self.penalties)
        if spread < 1e-6 or index == len(self._terms):
            return
        if is_plain and source is not None:
            self.plain[index] = source.name
        # The clip keeps one wild value from steering a fit.
        self._terms[index] = np.clip((values - values.mean()) / spread, -25, 25)
        self.penalties.append(penalty)
        self.sources.append(source)


def build_basis(
    covariates: Sequence[Covariate], arm: Ints, guides: Floats, cluster: Ints, fold: Ints
) -> Basis:
    units = len(arm)
    varying = [each for each in covariates if each.codes.min() != each.codes.max()]
    numeric = [each for each in varying if each.values is not None]
    texts = [each for each in varying if each.values is None]
    largest = np.argsort(-np.bincount(arm), kind="stable")[:_MAX_ARM_TARGETS]
    targets = np.stack([_standardized(each) for each in (*(arm == largest[:, None]), *guides)])
    capacity = min(max(_MAX_CELLS // units, 64), 500)
    builder = _Builder(units, capacity)

    smooth_terms = min(_SMOOTH_TERMS, units // _ROWS_PER_TERM, capacity // 3)
    frequencies = min(_MAX_FREQUENCY, smooth_terms // max(len(numeric), 1) - 1)
    for covariate in numeric:
        for term in _numeric_terms(covariate, frequencies):
            builder.add(term, covariate)
    # The covariates with few levels come first, and leave their room to those with many.
    for done, covariate in enumerate(sorted(texts, key=lambda each: int(each.codes.max()))):
        room = (3 * capacity // 4 - len(builder.terms)) // (len(texts) - done)
        for term in _text_terms(covariate, max(room, 2), arm, targets, cluster, fold):
            builder.add(term, covariate)

    rows = np.arange(0, units, -(-units // _SCREENED_ROWS))
    screen = Screen(varying, targets[:, rows], rows, dense(cluster[rows]))
    for _ in range(_ROUNDS if varying else 0):
        chosen = screen.further_terms(builder.terms, builder.sources)
        for recipe in chosen:
            builder.add((recipe.at(builder.terms, slice(None)), _PENALTY, False))
        if not chosen:
            break

    # A term that plainly matters is hardly shrunk, since shrinking it would leave confounding.
    penalties = np.array(builder.penalties)
    is_strong = screen.strength(builder.terms) > SIGNIFICANT / 2
    penalties[is_strong] = np.minimum(penalties[is_strong], _PENALTY / 3)
    # A term that is constant within clusters has only as much evidence as there are clusters.
    repeats = cluster_mates(cluster) * intraclass_correlation(builder.terms[:, rows], cluster[rows])
    choice_icc = intraclass_correlation(targets[: len(largest), rows], cluster[rows]).mean()
    return Basis(
        builder.terms,
        penalties * (1 + repeats * _OUTCOME_ICC),
        penalties * (1 + repeats * choice_icc),
        builder.plain,
    )


def _standardized(target: Floats) -> Floats:
    values = target.astype(np.float32)
    known = np.isfinite(values)
    centred = np.where(known, values - (values[known].mean() if known.any() else 0), 0)
    scaled: Floats = centred / (centred.std() + np.float32(1e-6))
    return scaled


def _numeric_terms(covariate: Covariate, frequencies: int) -> Iterator[_Term]:
    """The value itself, and cosines of it, the faster the more penalized."""
    assert covariate.values is not None
    counts = np.bincount(covariate.codes, minlength=len(covariate.values) + 1)
    known = counts[:-1]
    if counts[-1]:
        yield (covariate.codes == len(known)).astype(np.float32), _PENALTY, True
    distinct = np.count_nonzero(known)
    if distinct < 2:
        return
    centred = covariate.values - known @ covariate.values / known.sum()
    centred /= np.abs(centred[known > 0]).max()
    yield np.append(centred, 0)[covariate.codes], _PENALTY, True
    # Half by quantile and half by value, to resolve both the crowded middle and the tails.
    quantiles = (np.cumsum(known) - known / 2) / known.sum()
    low, high = np.interp([0.002, 0.998], quantiles, centred)
    position = (quantiles + np.clip((centred - low) / max(float(high - low), 1e-12), 0, 1)) / 2
    for frequency in range(1, min(frequencies, int(distinct) - 2) + 1):
        wave = np.cos(np.pi * frequency * position, dtype=np.float32)
        penalty = 2 * _PENALTY * frequency**1.5
        yield np.append(wave, np.float32(0))[covariate.codes], penalty, False


def _text_terms(
    covariate: Covariate, room: int, arm: Ints, targets: Floats, cluster: Ints, fold: Ints
) -> Iterator[_Term]:
    """An indicator for each common level, and what other folds say about the remaining ones."""
    codes = dense(covariate.codes)
    counts = np.bincount(codes)
    # The first row of each cluster at each level.
    first = len(codes) - 1 - row_of_each(crossed(codes, cluster)[::-1])
    clusters = np.bincount(codes[first])
    # A level that belongs to one or two clusters is their noise, which the errors allow for.
    common = [k for k in np.argsort(-counts, kind="stable") if counts[k] >= 5 and clusters[k] >= 3]
    is_routed_on = len(counts) > _MAX_LEVELS and _are_associated(codes[first], arm[first])
    common = common[: min(room, _MAX_LEVELS_IF_ROUTED_ON if is_routed_on else _MAX_LEVELS)]
    for level in common[: 1 if len(counts) == 2 else None]:
        share = counts[level] / len(codes)
        yield (codes == level).astype(np.float32), _PENALTY / 2 / (4 * share) ** 0.5, True
    is_left = clusters > 1
    is_left[common] = False
    if counts[is_left].sum() > 0.05 * len(codes):
        for target in targets:
            yield _mean_in_other_folds(target, codes, fold) * is_left[codes], _PENALTY, False


def _are_associated(codes: Ints, arm: Ints) -> bool:
    arms = int(arm.max()) + 1
    cells, counts = np.unique(codes.astype(np.int64) * arms + arm, return_counts=True)
    margins = np.bincount(codes)[cells // arms] * np.bincount(arm)[cells % arms].astype(float)
    chi_square = len(codes) * ((counts**2 / margins).sum() - 1)
    degrees = codes.max() * (arms - 1.0)
    return bool(chi_square > degrees + 3 * np.sqrt(2 * degrees))


def _mean_in_other_folds(target: Floats, codes: Ints, fold: Ints) -> Floats:
    folds = int(fold.max()) + 1
    cell = codes.astype(np.int64) * folds + fold
    size = (int(codes.max()) + 1) * folds
    sums = np.bincount(cell, target, size).reshape(-1, folds)
    counts = np.bincount(cell, minlength=size).reshape(-1, folds)
    others = (sums.sum(1, keepdims=True) - sums) / (counts.sum(1, keepdims=True) - counts + 5)
    means: Floats = others.ravel()[cell]
    return means
