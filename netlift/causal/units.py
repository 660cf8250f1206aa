"""The data of a study as arrays. An arm is one of the things ranked, usually a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlift.causal.notes import Note, NoteCode

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

TIME, USER, REQUEST_LENGTH = "time", "user", "opener_characters"
MIN_USERS = 10
_MIN_EFFECTIVE_USERS = 4
# With fewer, Python is done before Polars has planned its query.
_FEW_ROWS = 500
# Codes that lie further apart are sorted, rather than looked up in a table of them all.
_MAX_GAP = 8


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
        numbers = floats_of(column)
        known = np.isfinite(numbers)
        values, inverse = np.unique(numbers[known], return_inverse=True)
        codes = np.full(len(numbers), len(values), np.int32)
        codes[known] = inverse
        return cls(column.name, codes, values)

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes[rows])


class Check(Enum):
    """Another reading of a metric that a winner must survive. The value is the note if not."""

    # Only where the arms' sessions hold like numbers of tasks.
    SILENCE = NoteCode.RESTS_ON_SILENCE
    HABITS = NoteCode.RESTS_ON_HABITS
    # Only where they do not. There is no such reading, so no winner survives.
    SESSION_LENGTH = NoteCode.RESTS_ON_SESSION_LENGTH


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
    # Where silence counts as acceptance: the outcome without it, and each unit's share of it.
    judged: "Outcome | None" = None
    silent_share: Floats | None = None
    checks: "Mapping[Check, Outcome | None]" = field(default_factory=dict)

    @cached_property
    def is_observed(self) -> Mask:
        return np.isfinite(self.values)

    @property
    def scores(self) -> Floats:
        """How well each unit went: higher is better."""
        return self.values if self.higher_is_better else -self.values

    def columns(self, rows: Ints) -> Floats:
        """The values and any denominators, one a row, with 0 where unobserved."""
        parts = [self.values] if self.denominators is None else [self.values, self.denominators]
        return np.where(self.is_observed[rows], np.stack([part[rows] for part in parts]), 0.0)


@dataclass(frozen=True)
class ChoiceUnit:
    """What was given an arm as a whole, where that is more than a session."""

    # The covariate that it stands in for, if any.
    name: str
    plural: str
    codes: Ints
    # What the comparison assumes, unless the arms were drawn.
    note: Note | None = None
    is_period: bool = False


@dataclass(frozen=True)
class Sequel:
    """One way in which a unit can follow a failure."""

    follows_failure: Mask
    # What to leave out if the choice of arm goes by it.
    is_retry: Mask
    # The units that would have followed one, had the work before them failed.
    could_follow: Mask


@dataclass(frozen=True)
class Units:
    names: tuple[str, ...]
    arm: Ints
    session: Ints
    # What errors are clustered by: the unit of choice, else the user, else the session.
    cluster: Ints
    weight: Floats
    covariates: tuple[Covariate, ...]
    # Effort spent, from which the difficulty of other units is learned.
    effort: Floats
    # How well each unit went, by which retries are told. NaN is unobserved.
    result: Floats
    # Outcomes, one a row, that steer which terms the nuisance models get. NaN is unobserved.
    guides: Floats | None = None
    # NaN unless the unit was randomized.
    propensity: Floats | None = None
    # Negative where the unit names no task.
    task: Ints | None = None
    # Negative where the unit names no user.
    user: Ints | None = None
    # In days since 1970.
    started: Floats | None = None
    # The working day; None where time is not adjusted for.
    day: Ints | None = None
    # How many tasks each unit holds.
    tasks: Floats | None = None
    sequels: tuple[Sequel, ...] = ()
    # The arm of the same user's previous unit; negative for the first.
    previous_arm: Ints | None = None
    is_labelled: Mask | None = None
    is_clustered_by_user: bool = False
    choice_unit: ChoiceUnit | None = None
    caveats: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.arm)

    @cached_property
    def _arm_sessions(self) -> tuple[Ints, Ints]:
        return _pairs_of(self.session, self.arm)

    @cached_property
    def arm_clusters(self) -> tuple[Ints, Ints]:
        """A code for each unit's cluster and arm together, and the arm of each code."""
        return _pairs_of(self.cluster, self.arm)

    def sessions_by_arm(self, rows: Ints | Mask) -> Ints:
        return _distinct_by_arm(self._arm_sessions, rows, len(self.names))

    def clusters_by_arm(self, rows: Ints | Mask) -> Ints:
        return _distinct_by_arm(self.arm_clusters, rows, len(self.names))


def codes_of(column: pl.Series) -> Ints:
    """Dense codes in the order of the values, so that they do not depend on row order."""
    is_text = not column.dtype.is_numeric() and column.dtype != pl.Duration
    if is_text and column.dtype != pl.Categorical:
        column = column.cast(pl.String)
    if len(column) < _FEW_ROWS and not column.dtype.is_float():
        values = column.to_list()
        codes = {value: code for code, value in enumerate(sorted(set(values) - {None}))}
        return np.array([codes.get(value, len(codes)) for value in values], np.int32)
    if is_text:
        # Sorting only the distinct texts is many times quicker than ranking them all.
        names = column.unique().drop_nulls().cast(pl.String).sort()
        places = column.cast(pl.Enum(names)).to_physical().cast(pl.Int32)
        return places.fill_null(len(names)).to_numpy(writable=True)
    ranks = column.rank("dense")
    if ranks.has_nulls():
        ranks = ranks.fill_null(column.n_unique())
    return ranks.to_numpy().astype(np.int32) - 1


def floats_of(column: pl.Series) -> Floats:
    """The values, with NaN for null."""
    return column.cast(pl.Float64).to_numpy()


def task_codes(column: pl.Series) -> Ints | None:
    if not column.count():
        return None
    return np.where(column.is_not_null().to_numpy(), codes_of(column), -1)


def dense(codes: Ints) -> Ints:
    """The codes renumbered from 0 without gaps."""
    size = int(codes.max(initial=-1)) + 1
    if size > _MAX_GAP * len(codes):
        return np.unique(codes, return_inverse=True)[1].astype(np.int32)
    is_used = np.zeros(size, bool)
    is_used[codes] = True
    return (np.cumsum(is_used, dtype=np.int32) - 1)[codes]


def crossed(left: Ints, right: Ints) -> Ints:
    """A code for each pair of codes, in the order of `left` and then of `right`."""
    return dense(left.astype(np.int64) * (int(right.max()) + 1) + right)


def row_of_each(codes: Ints) -> Ints:
    """For each of these dense codes, the last row that has it."""
    rows = np.zeros(int(codes.max()) + 1, np.int32)
    rows[codes] = np.arange(len(codes))
    return rows


def one_hot(codes: Ints, size: int = 0) -> Floats:
    """Units by codes, with 1 at each unit's code."""
    return np.eye(max(size, int(codes.max()) + 1))[codes]


def sums_by(codes: Ints, values: Floats | Mask, size: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, values, size), np.float64)


def _pairs_of(codes: Ints, arm: Ints) -> tuple[Ints, Ints]:
    pairs = crossed(codes, arm)
    return pairs, arm[row_of_each(pairs)]


def clustered(units: Units, users: pl.Series) -> Units:
    """Clusters the units by user; with few users, adds the user as a covariate instead."""
    known = users.is_not_null().to_numpy()
    if not known.any():
        return units
    user = codes_of(users)
    cluster = dense(np.where(known, user, user.max() + 1 + units.session))
    units = replace(units, user=np.where(known, user, -1))
    if _are_many(cluster):
        return replace(units, cluster=cluster, is_clustered_by_user=True)
    return replace(
        units,
        covariates=(*units.covariates, Covariate(USER, user)),
        caveats=(*units.caveats, NoteCode.NARROW_USERS.note()),
    )


def clustered_within(units: Units, rows: Ints) -> tuple[Units, list[Note]]:
    """The units, clustered as these rows would be alone: by session, if they have few users."""
    if not units.is_clustered_by_user or _are_many(dense(units.cluster[rows])):
        return units, []
    assert units.user is not None
    covariates = (*units.covariates, Covariate(USER, units.user + 1))
    units = replace(units, cluster=units.session, is_clustered_by_user=False, covariates=covariates)
    return units, [NoteCode.NARROW_USERS.note()]


def _are_many(cluster: Ints) -> bool:
    shares = np.bincount(cluster) / len(cluster)
    return len(shares) >= MIN_USERS and bool(1 / (shares @ shares) >= _MIN_EFFECTIVE_USERS)


def working_days(started: Floats) -> Ints:
    """Numbers the days. They end at midnight UTC, unless another hour is much quieter."""
    by_hour = np.bincount((started * 24).astype(np.int64) % 24, minlength=24)
    around = sum(np.roll(by_hour, shift) for shift in (-1, 0, 1, 2))
    hour = int(np.argmin(around)) if 2 * np.min(around) < np.take(around, 0) else 0
    days: Ints = np.floor(started - hour / 24).astype(np.int64)
    return days - int(days.min())


def _distinct_by_arm(pairs: tuple[Ints, Ints], rows: Ints | Mask, arms: int) -> Ints:
    codes, arm_of_code = pairs
    is_seen = np.zeros(len(arm_of_code), bool)
    is_seen[codes[rows]] = True
    return np.bincount(arm_of_code[is_seen], minlength=arms)
