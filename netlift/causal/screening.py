"""Finds the steps and interactions that the terms so far miss, as MARS and RuleFit do.

A candidate is kept if it predicts the choice of model or a guiding outcome (double selection).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from netlift.causal.units import Covariate, Floats, Ints, Mask

# A chi-square of one degree of freedom that chance reaches once in 50,000 tries.
SIGNIFICANT = 18.0
_PRODUCTS = 24
_RULE_PAIRS = 3
_TERMS_PER_ROUND = 8
_MIN_SUPPORT = 15


@dataclass(frozen=True)
class Rule:
    """1 where every covariate has a code that its table marks."""

    conditions: tuple[tuple[Covariate, Mask], ...]

    def at(self, terms: Floats, rows: Ints | slice) -> Floats:
        holds = [table[covariate.codes[rows]] for covariate, table in self.conditions]
        values: Floats = np.all(holds, axis=0).astype(np.float32)
        return values


@dataclass(frozen=True)
class Product:
    left: int
    right: int

    def at(self, terms: Floats, rows: Ints | slice) -> Floats:
        return terms[self.left, rows] * terms[self.right, rows]


def intraclass_correlation(values: Floats, cluster: Ints) -> Floats:
    """For each centred row: 0 if units are independent, 1 if each cluster repeats one value."""
    sizes = np.bincount(cluster)
    pairs = float(sizes @ (sizes - 1.0))
    if not pairs:
        return np.zeros(len(values))
    squares = (values**2).sum(1) + 1e-12
    together = np.array([np.square(np.bincount(cluster, row)).sum() for row in values])
    correlation: Floats = np.clip((together - squares) / squares * len(cluster) / pairs, 0, 1)
    return correlation


def cluster_mates(cluster: Ints) -> float:
    """How many other units share a unit's cluster, on average."""
    sizes = np.bincount(cluster)
    return float(sizes @ (sizes - 1.0)) / len(cluster)


class Screen:
    """Scores candidate terms on sampled rows. `targets` are standardized; 0 is unobserved."""

    def __init__(
        self, covariates: Sequence[Covariate], targets: Floats, rows: Ints, cluster: Ints
    ) -> None:
        self._covariates, self._targets = covariates, targets
        self._rows, self._cluster = rows, cluster
        self._codes = {covariate: covariate.codes[rows] for covariate in covariates}

    def strength(self, terms: Floats) -> Floats:
        """Each term's chi-square with the target that it follows most closely."""
        sample = np.ascontiguousarray(terms[:, self._rows])
        scores = (sample @ self._targets.T) ** 2 / len(self._rows)
        strongest: Floats = (scores / self._design_effects(sample, self._targets)).max(1)
        return strongest

    def further_terms(
        self, all_terms: Floats, sources: Sequence[Covariate | None]
    ) -> list[Rule | Product]:
        terms = np.ascontiguousarray(all_terms[:, self._rows])
        ridge = np.eye(len(terms)) * (0.1 + 1e-5 * len(self._rows))
        inverse = np.linalg.inv(terms @ terms.T + ridge).astype(np.float32)
        residuals = self._targets - (self._targets @ terms.T) @ inverse @ terms
        residuals /= residuals.std(1, keepdims=True) + 1e-6
        products = _best_products(terms, residuals)
        recipes: list[Rule | Product] = [each for each, _, _ in products]
        for covariate in self._covariates:
            if covariate.values is not None and len(covariate.values) > 2:
                table = self._best_split(covariate, residuals)[1]
                recipes.append(Rule(((covariate, table),)))
        pairs: dict[frozenset[Covariate], tuple[Covariate, Covariate, Floats]] = {}
        for each, target, score in products:
            left, right = sources[each.left], sources[each.right]
            if score > SIGNIFICANT and left and right and left is not right:
                key = frozenset((left, right))
                pairs.setdefault(key, (left, right, residuals[target : target + 1]))
        for pair in list(pairs.values())[:_RULE_PAIRS]:
            recipes += self._rules(*pair)
        if not recipes:
            return []
        candidates = np.stack([recipe.at(all_terms, self._rows) for recipe in recipes])
        candidates -= (candidates @ terms.T) @ inverse @ terms
        effects = self._design_effects(candidates, residuals)
        return [recipes[index] for index in _select_forward(candidates, residuals, effects)]

    def _design_effects(self, terms: Floats, targets: Floats) -> Floats:
        both = np.outer(
            intraclass_correlation(terms, self._cluster),
            intraclass_correlation(targets, self._cluster),
        )
        return 1 + cluster_mates(self._cluster) * both

    def _best_split(
        self, covariate: Covariate, residuals: Floats, within: Mask | None = None
    ) -> tuple[float, Mask]:
        """The cut in a number, or the set of levels, that separates the residuals best."""
        codes = self._codes[covariate]
        if within is not None:
            codes, residuals = codes[within], residuals[:, within]
        size = int(covariate.codes.max()) + 1
        counts = np.bincount(codes, minlength=size)
        used = np.flatnonzero(counts)
        sums = np.stack([np.bincount(codes, row, size)[used] for row in residuals])
        if covariate.values is None:
            order = np.argsort(sums[0] / counts[used], kind="stable")
            used, sums = used[order], sums[:, order]
        below = np.cumsum(counts[used])
        above = len(codes) - below
        excess = np.cumsum(sums, axis=1) - sums.sum(1, keepdims=True) * below / max(len(codes), 1)
        scores = (excess**2).max(0) * len(codes) / np.maximum(below * above, 1)
        scores[np.minimum(below, above) < _MIN_SUPPORT] = 0
        table = np.zeros(size, bool)
        if not scores.any():
            return 0.0, table
        cut = int(scores.argmax())
        table[used[: cut + 1] if covariate.values is None else slice(used[cut] + 1)] = True
        return float(scores[cut]), table

    def _rules(self, left: Covariate, right: Covariate, residual: Floats) -> Iterator[Rule]:
        """The quadrants of two cuts, each tuned to the other, and each quadrant cut again."""
        codes = self._codes[left], self._codes[right]
        side = codes[0] < codes[0].mean()
        for _ in range(2):
            right_table = self._best_split(right, residual * (side - side.mean()))[1]
            side = right_table[codes[1]]
            left_table = self._best_split(left, residual * (side - side.mean()))[1]
            side = left_table[codes[0]]
        quadrants = [
            (Rule(((left, a), (right, b))), a[codes[0]] & b[codes[1]])
            for a, b in product((left_table, ~left_table), (right_table, ~right_table))
        ]
        for rule, inside in quadrants:
            yield rule
            splits = [
                (*self._best_split(each, residual, inside), each) for each in self._covariates
            ]
            score, table, third = max(splits, key=lambda split: split[0])
            for half in (table, ~table) if score > SIGNIFICANT else ():
                yield Rule((*rule.conditions, (third, half)))


def _best_products(terms: Floats, residuals: Floats) -> list[tuple[Product, int, float]]:
    """Scores every pair of terms at once, by Gram matrices weighted with each residual."""
    squares = terms**2
    covariances = np.stack([((terms * each) @ terms.T) ** 2 for each in residuals])
    scores = np.triu(covariances.max(0) / (squares @ squares.T + 1))
    scores[0] = 0
    best = np.argsort(-scores, axis=None, kind="stable")[:_PRODUCTS]
    return [
        (Product(left, right), int(covariances[:, left, right].argmax()), scores[left, right])
        for left, right in (divmod(int(flat), len(terms)) for flat in best)
        if scores[left, right] > SIGNIFICANT / 2
    ]


def _select_forward(candidates: Floats, residuals: Floats, effects: Floats) -> Iterator[int]:
    gram = (candidates @ candidates.T).astype(np.float64)
    cross = (candidates @ residuals.T).astype(np.float64)
    # A candidate that the terms already span, or that a few units make, scores nothing.
    ridge = 1e-4 * candidates.shape[1] + (candidates**2).max(1) * 3
    for _ in range(_TERMS_PER_ROUND):
        scores = (cross**2 / effects).max(1) / (np.diag(gram) + ridge)
        best = int(scores.argmax())
        if scores[best] < SIGNIFICANT:
            return
        yield best
        loadings = gram[:, best] / gram[best, best]
        cross -= np.outer(loadings, cross[best])
        gram -= np.outer(loadings, gram[best])
