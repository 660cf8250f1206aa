"""The data of a study as arrays. An arm is one of the things ranked, usually a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlift.causal.notes import Note, NoteCode

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

TIME = "time"
MIN_USERS = 10
_MIN_EFFECTIVE_USERS = 4


@dataclass(frozen=True, eq=False)
class Covariate:
    """A fact known before the model answered. Null has the highest code."""

    name: str
    codes: Ints
    # The distinct numbers in order, which the codes index. None for text.
    values: Floats | None = None

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        if column.dtype.is_temporal():
            column = column.to_physical()
        if not column.dtype.is_numeric():
            return cls(column.name, codes_of(column))
        numbers = column.cast(pl.Float64).to_numpy()
        known = np.isfinite(numbers)
        values, inverse = np.unique(numbers[known], return_inverse=True)
        codes = np.full(len(numbers), len(values), np.int32)
        codes[known] = inverse
        return cls(column.name, codes, values)

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True)
class Outcome:
    """A metric's value on each unit; NaN is unobserved. With denominators, a ratio of totals."""

    name: str
    values: Floats
    denominators: Floats | None = None
    higher_is_better: bool = True
    is_rate: bool = False
    caveat: Note | None = None
    # The same outcome by a person's labels, on the units that `Units.is_labelled` marks.
    labelled: "Outcome | None" = None

    @cached_property
    def is_observed(self) -> Mask:
        return np.isfinite(self.values)

    def columns(self, rows: Ints) -> Floats:
        """The values and any denominators, one a row, with 0 where unobserved."""
        parts = [self.values] if self.denominators is None else [self.values, self.denominators]
        return np.where(self.is_observed[rows], np.stack([part[rows] for part in parts]), 0.0)


@dataclass(frozen=True)
class Units:
    names: tuple[str, ...]
    arm: Ints
    session: Ints
    # What errors are clustered by: the user, or else the session.
    cluster: Ints
    weight: Floats
    covariates: tuple[Covariate, ...]
    # Effort spent, from which the difficulty of other units is learned.
    effort: Floats
    # Outcomes, one a row, that steer which terms the nuisance models get. NaN is unobserved.
    guides: Floats | None = None
    # NaN unless the unit was randomized.
    propensity: Floats | None = None
    # Negative where the unit names no task.
    task: Ints | None = None
    age_days: Floats | None = None
    is_labelled: Mask | None = None
    is_clustered_by_user: bool = False
    # Learning each user's own level takes folds that split users, so folds go by session.
    is_adjusted_for_cluster: bool = False
    caveats: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.arm)

    @cached_property
    def _arm_sessions(self) -> tuple[Ints, Ints]:
        return pairs_of(self.session, self.arm, len(self.names))

    @cached_property
    def arm_clusters(self) -> tuple[Ints, Ints]:
        """A code for each unit's cluster and arm together, and the arm of each code."""
        return pairs_of(self.cluster, self.arm, len(self.names))

    def sessions_by_arm(self, rows: Ints | Mask) -> Ints:
        return _distinct_by_arm(self._arm_sessions, rows, len(self.names))

    def clusters_by_arm(self, rows: Ints | Mask) -> Ints:
        return _distinct_by_arm(self.arm_clusters, rows, len(self.names))


def codes_of(column: pl.Series) -> Ints:
    """Dense codes in the order of the values, so that they do not depend on row order."""
    if not column.dtype.is_numeric() and column.dtype != pl.Duration:
        column = column.cast(pl.String)
    ranks = column.rank("dense").cast(pl.Int32) - 1
    return ranks.fill_null(column.drop_nulls().n_unique()).to_numpy()


def task_codes(column: pl.Series) -> Ints | None:
    known = column.is_not_null().to_numpy()
    return np.where(known, codes_of(column), -1) if known.any() else None


def dense(codes: Ints) -> Ints:
    """The codes renumbered from 0 without gaps."""
    return (np.cumsum(np.bincount(codes) > 0, dtype=np.int32) - 1)[codes]


def sums_by(codes: Ints, values: Floats, size: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, values, size), np.float64)


def pairs_of(codes: Ints, arm: Ints, arms: int) -> tuple[Ints, Ints]:
    pairs, inverse = np.unique(codes.astype(np.int64) * arms + arm, return_inverse=True)
    return inverse.astype(np.int32), pairs % arms


def clustered(units: Units, users: pl.Series) -> Units:
    """Clusters the units by user; with few users, adds the user as a covariate instead."""
    known = users.is_not_null().to_numpy()
    if not known.any():
        return units
    user = codes_of(users)
    cluster = dense(np.where(known, user, user.max() + 1 + units.session))
    shares = np.bincount(cluster) / len(cluster)
    if len(shares) >= MIN_USERS and 1 / (shares @ shares) >= _MIN_EFFECTIVE_USERS:
        return replace(units, cluster=cluster, is_clustered_by_user=True)
    return replace(
        units,
        covariates=(*units.covariates, Covariate("user", user)),
        caveats=(*units.caveats, NoteCode.NARROW_USERS.note()),
    )


def adjusted_for_cluster(units: Units) -> Units:
    covariates = (*units.covariates, Covariate("user", units.cluster))
    return replace(units, covariates=covariates, is_adjusted_for_cluster=True)


def _distinct_by_arm(pairs: tuple[Ints, Ints], rows: Ints | Mask, arms: int) -> Ints:
    codes, arm_of_code = pairs
    is_seen = np.zeros(len(arm_of_code), bool)
    is_seen[codes[rows]] = True
    return np.bincount(arm_of_code[is_seen], minlength=arms)
