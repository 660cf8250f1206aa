"""Finds the unit at which the arm was chosen, so that errors can be clustered by it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from netlift.causal.clumping import arm_counts, mixing, run_numbers, switches
from netlift.causal.notes import NoteCode
from netlift.causal.overlap import MIN_CLUSTERS
from netlift.causal.units import TIME, USER, ChoiceUnit, Covariate, Ints, Units, crossed, dense

# Under this much mixing, a group had one arm but for strays: about 4% of them, with two arms.
MAX_STRAY_MIXING = 0.15
# People are compared with themselves as soon as this many of their sessions switch.
MIN_SWITCHES = 4
_MIN_USER_MIXING = 0.01
_MIN_LEVELS = 2 * MIN_CLUSTERS
_MIN_STINTS = 3
_MIN_WEEKS = 3


def groupings(units: Units) -> Iterator[Covariate]:
    """Tickets, and the text covariates with many values, such as the project."""
    for each in units.covariates:
        # The task kinds are a fixed list, and no sample of a larger population.
        is_sampled = each.values is None and each.name not in (USER, "task_kind")
        if is_sampled and each.codes.max() >= _MIN_LEVELS:
            yield each
    if units.task is not None:
        alone = units.task.max() + 1 + units.session
        yield Covariate("task_id", np.where(units.task < 0, alone, units.task))


def named(units: Units, rows: Ints) -> Ints:
    """The rows that name their user."""
    return rows[:0] if units.user is None else rows[units.user[rows] >= 0]


def people_keep_their_arm(units: Units, rows: Ints) -> bool:
    rows = named(units, rows)
    if units.user is None or not len(rows):
        return False
    arm, user = units.arm[rows], units.user[rows]
    mixed = mixing(arm, user)
    return mixed < _MIN_USER_MIXING or (
        mixed < MAX_STRAY_MIXING and switches(arm, user).max() < MIN_SWITCHES
    )


def clustered_by_choice(units: Units, rows: Ints) -> Units:
    """The units, clustered by the coarsest grouping in which these rows keep to one arm."""
    if units.choice_unit is not None and units.choice_unit.is_period:
        return units
    arm, found = units.arm[rows], []
    if units.user is not None and people_keep_their_arm(units, rows):
        people = np.where(units.user < 0, units.user.max() + 1 + units.session, units.user)
        found.append(ChoiceUnit(USER, "users", people, NoteCode.BETWEEN_PEOPLE.note()))
    for each in groupings(units):
        if mixing(arm, each.codes[rows]) < MAX_STRAY_MIXING:
            plural, note = f"values of {each.name}", NoteCode.BETWEEN_GROUPS.note(each.name)
            found.append(ChoiceUnit(each.name, plural, each.codes, note))
    if units.user is not None and units.day is not None and not found:
        days = crossed(units.user + 1, units.day)
        if mixing(arm, days[rows]) < MAX_STRAY_MIXING:
            return _by_a_persons_day(units, rows, days)
    if not found:
        return units
    unit = min(found, key=lambda each: len(np.unique(each.codes[rows])))
    return replace(
        units,
        cluster=dense(unit.codes),
        choice_unit=unit,
        covariates=tuple(c for c in units.covariates if c.name not in {f.name for f in found}),
    )


def _by_a_persons_day(units: Units, rows: Ints, days: Ints) -> Units:
    assert units.user is not None and units.day is not None
    # Within a day the time says nothing of the choice, and would only seem to.
    date = Covariate(TIME, units.day, np.arange(units.day.max() + 1.0))
    units = replace(
        units, covariates=tuple(date if c.name == TIME else c for c in units.covariates)
    )
    assert units.user is not None
    # A person's days lie within that person, so clusters of users already hold them.
    if units.is_clustered_by_user:
        return replace(units, choice_unit=ChoiceUnit("", "users", days))
    period = dense(days[rows])
    ruling, owners = _ruling_arms(units.arm[rows], period), np.zeros(period.max() + 1, np.int64)
    owners[period] = units.user[rows]
    if not _could_be_drawn(ruling):
        days = np.zeros(len(units), np.int64)
        days[rows] = run_numbers(ruling, owners)[period]
    unit = ChoiceUnit("", "turns that people gave the models", days)
    return replace(units, cluster=dense(days), choice_unit=unit)


def alternated(units: Units, rows: Ints, *, is_drawn: bool) -> tuple[Units, Ints] | None:
    """If the arms took turns, the units clustered by turn, and the rows in which they did."""
    if units.started is None or units.day is None:
        return None
    rows = rows[np.argsort(units.started[rows], kind="stable")]
    period = _periods(units.arm[rows], units.day[rows])
    if period is None:
        return None
    ruling = _ruling_arms(units.arm[rows], period)
    stint = run_numbers(ruling)
    first = np.unique(stint, return_index=True)[1]
    arms = np.flatnonzero(np.bincount(ruling[first]) >= (2 if is_drawn else _MIN_STINTS))
    if len(arms) < 2:
        return None
    # Long before an arm's first turn, or after its last, the date alone decides.
    reach = 1.5 * len(arms) * np.median(np.bincount(stint))
    places = np.arange(len(ruling))
    is_near = np.isin(ruling, arms)
    for own in (places[ruling == arm] for arm in arms):
        is_near &= (own[0] - reach <= places) & (places <= own[-1] + reach)
    if len(np.unique(ruling[is_near])) < 2:
        return None
    by_period = is_drawn or _could_be_drawn(ruling[is_near])
    turns = np.zeros(len(units), np.int64)
    turns[rows] = period if by_period else stint[period]
    rows = rows[is_near[period] & np.isin(units.arm[rows], arms)]
    note = None if is_drawn else NoteCode.ALTERNATED.note()
    unit = ChoiceUnit(TIME, "turns that the models took", turns, note, is_period=True)
    covariates = [each for each in units.covariates if each.name != TIME]
    days = np.unique(units.day[rows])
    is_weekly = mixing(units.arm[rows], units.day[rows] % 7) < MAX_STRAY_MIXING
    if is_weekly and np.bincount(days % 7).max() >= _MIN_WEEKS and not is_drawn:
        unit = replace(unit, plural="weekdays, each of which keeps one model,", codes=units.day % 7)
    return (
        replace(units, cluster=dense(unit.codes), choice_unit=unit, covariates=tuple(covariates)),
        np.sort(rows),
    )


def _periods(arm: Ints, day: Ints) -> Ints | None:
    """For units in order of time: their days if each has one arm, else any long runs of one."""
    if mixing(arm, day) < MAX_STRAY_MIXING:
        return dense(day)
    runs = run_numbers(arm)
    lengths = np.bincount(runs)
    expected = len(arm) * (1 - ((np.bincount(arm) / len(arm)) ** 2).sum())
    # Lone sessions on another arm show that the arms did run side by side.
    return runs if len(lengths) < expected / 3 and (lengths == 1).mean() < 0.1 else None


def _ruling_arms(arm: Ints, period: Ints) -> Ints:
    ruling: Ints = np.unique(arm)[arm_counts(arm, period).argmax(1)]
    return ruling


def _could_be_drawn(ruling: Ints) -> bool:
    """Whether the arm changes about as often as in a shuffled order, by a test of runs."""
    counts, gaps = np.bincount(ruling), len(ruling) - 1
    chance = 1 - counts @ (counts - 1) / (len(ruling) * gaps)
    changes = np.count_nonzero(np.diff(ruling))
    return bool(changes >= gaps * chance - 1.3 * np.sqrt(gaps * chance * (1 - chance)))


def one_row_a_choice(units: Units, rows: Ints) -> Ints:
    """The first row of each session, or larger unit, that was given an arm in one choice."""
    unit = units.session if units.choice_unit is None else units.choice_unit.codes
    key = unit[rows].astype(np.int64) * len(units.names) + units.arm[rows]
    return rows[np.sort(np.unique(key, return_index=True)[1])]
