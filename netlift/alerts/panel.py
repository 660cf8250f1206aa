"""One metric by day, model and stratum, and how each model's level differs between two spans."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.special import rel_entr

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Days from the first up to the second, counted from the panel's first day. Arrays give many spans.
Span = tuple[int | Ints, int | Ints]

_LEAST_VARIANCE = 1e-4


class Split(NamedTuple):
    """A baseline from `start`, and the days in question from `onset` up to `stop`."""

    start: int
    onset: int
    stop: int

    @property
    def spans(self) -> tuple[Span, Span]:
        return (self.start, self.onset), (self.onset, self.stop)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The quotient, or 0 where the denominator is 0."""
    return np.divide(numerator, np.where(np.equal(denominator, 0), np.inf, denominator))


def rate_variance(level: Floats) -> Floats:
    """The largest variance that a value from 0 to 1 with this mean can have."""
    return np.maximum(level * (1 - level), _LEAST_VARIANCE)


@dataclass(frozen=True)
class Cells:
    """The tallies of one metric as arrays, in the order of their days."""

    day: Ints
    model: Ints
    stratum: Ints
    user_group: Ints
    session_group: Ints
    count: Floats
    total: Floats

    def take(self, rows: Mask | slice) -> Self:
        return replace(self, **{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Changes:
    """Levels at one task mix for both spans. The last axis of each array is the model."""

    before: Floats
    after: Floats
    variance: Floats
    # What the comparison is worth, and 0 where either span has too few sessions.
    weight: Floats

    @property
    def drop(self) -> Floats:
        return self.before - self.after

    def drop_of(self, contrast: Floats) -> tuple[Floats, Floats]:
        """The drop in a weighted sum of the models' levels, and its standard error."""
        return (contrast * self.drop).sum(-1), np.sqrt((contrast**2 * self.variance).sum(-1))


class Panel:
    def __init__(self, cells: Cells, days: int, models: int, min_sessions: int) -> None:
        self.cells, self.days, self.models, self._min_sessions = cells, days, models, min_sessions
        self.strata = int(cells.stratum.max(initial=0)) + 1
        shape = (days + 1, models, self.strata)
        places = np.ravel_multi_index((cells.day + 1, cells.model, cells.stratum), shape)
        self._counts, self._totals = (
            np.bincount(places, values, np.prod(shape)).reshape(shape).cumsum(0, dtype=float)
            for values in (cells.count, cells.total)
        )
        self.daily_counts: Floats = np.diff(self._counts.sum(-1), axis=0)

    def of_all_traffic(self, *, at_fixed_mix: bool) -> "Panel":
        """The same cells, as if one model had served them all."""
        cells = replace(
            self.cells, model=self.cells.model * 0, stratum=self.cells.stratum * at_fixed_mix
        )
        return Panel(cells, self.days, 1, self._min_sessions)

    def within(self, span: Span) -> tuple[Floats, Floats]:
        """Counts and means, by model and stratum."""
        counts, totals = (sums[span[1]] - sums[span[0]] for sums in (self._counts, self._totals))
        return counts, ratio(totals, counts).clip(0, 1)

    def changes(self, earlier: Span, later: Span) -> Changes:
        """Each model's levels in two spans, with Mantel-Haenszel weights over the shared strata."""
        (n0, means0), (n1, means1) = self.within(earlier), self.within(later)
        weights = ratio(n0 * n1, n0 + n1)
        weight = weights.sum(-1)
        mix = ratio(weights, weight[..., None])
        before, after = ((mix * means).sum(-1).clip(0, 1) for means in (means0, means1))
        size0, size1 = (ratio(1, ratio(mix**2, counts).sum(-1)) for counts in (n0, n1))
        is_known = np.minimum(size0, size1) >= self._min_sessions - 1e-6
        return Changes(before, after, _variance(before, size0, after, size1), weight * is_known)


def _variance(before: Floats, size0: Floats, after: Floats, size1: Floats) -> Floats:
    """The variance at which drop / error is the root of the binomial likelihood ratio statistic.

    The usual one would take a few failures of a nearly faultless model for a real drop.
    """
    pooled = ratio(size0 * before + size1 * after, size0 + size1).clip(1e-9, 1 - 1e-9)
    deviance = 2 * sum(
        size * (rel_entr(level, pooled) + rel_entr(1 - level, 1 - pooled))
        for level, size in ((before, size0), (after, size1))
    )
    usual = rate_variance(pooled) * (ratio(1, size0) + ratio(1, size1))
    return np.where(deviance > 1, ratio((before - after) ** 2, deviance), usual)


def cells_by_metric(
    tallies: pl.DataFrame, metrics: Iterable[str], first_day: date, models: list[str]
) -> Iterator[tuple[str, Cells]]:
    """Each metric's tallies, in narrow types since a long history has millions."""
    strata = tallies["stratum"].unique().sort()
    places = tallies.select(
        (pl.col("day") - first_day).dt.total_days().cast(pl.Int16),
        pl.col("model").cast(pl.Enum(models)).to_physical(),
        "user_group",
        "session_group",
        stratum=strata.search_sorted(tallies["stratum"]),
    )
    shared = {column.name: column.to_numpy() for column in places}
    for metric in metrics:
        count, total = tallies[metric].struct.unnest()
        cells = Cells(**shared, count=count.cast(pl.Float32).to_numpy(), total=total.to_numpy())
        yield metric, cells.take(cells.count > 0)
