"""Chooses the groups within which arms are compared: people, and wherever the choice clumps."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from netlift.causal.choice_units import (
    MIN_SWITCHES,
    groupings,
    named,
    one_row_a_choice,
    people_keep_their_arm,
)
from netlift.causal.clumping import centred_choices, clumping_p, mixing, run_numbers, switches
from netlift.causal.fixed_effects import FixedEffects, largest_linked
from netlift.causal.notes import Note, NoteCode
from netlift.causal.units import Floats, Ints, Mask, Units, crossed, dense, one_hot

_CLUMPING_P = 0.01
# Comparing within people needs no reason while it keeps this share of the information.
_CHEAP_SHARE, _CHEAP_SHARE_IF_DRAWN = 0.5, 0.8
# Sessions that follow each other: so many form a group, and so many tell the traffic at a moment.
_NEIGHBOURS, _WINDOW = 4, 6
_WIDE_WINDOW, _DRIFT_DAYS = 40, 5
_STEP = 0.5
_KINDS_OF_WORK = ("task_type", "task_kind", "project")


@dataclass
class Controls:
    rows: Ints
    # Each holds a code for every unit of the study.
    groupings: list[Ints] = field(default_factory=list)
    trend: Floats | None = None
    notes: list[Note] = field(default_factory=list)
    # The arms whose users keep to them, while others switch.
    unlinked: list[int] = field(default_factory=list)

    def effects(self, rows: Ints) -> FixedEffects | None:
        if not self.groupings and self.trend is None:
            return None
        trend = None if self.trend is None else self.trend[rows]
        return FixedEffects.of([each[rows] for each in self.groupings], trend)


def controls_for_draws(units: Units, rows: Ints) -> Controls:
    """Within people where that costs little, which also guards against a few overridden draws."""
    controls = Controls(rows)
    if units.user is not None and _share_within_people(units, rows) >= _CHEAP_SHARE_IF_DRAWN:
        controls.groupings.append(units.user + 1)
    return controls


def controls_for_choices(
    units: Units, rows: Ints, retried: Ints, *, by_day: bool = False
) -> Controls:
    """`retried` are rows that were left out as retries. They still show when outages were.

    `by_day` compares within days whether or not the choice clumps by them.
    """
    controls, choices = Controls(rows), one_row_a_choice(units, rows)
    _add_people(controls, units, choices)
    if units.choice_unit is not None and units.choice_unit.is_period:
        controls.trend = units.started
    within = []
    for name, kind, own in own_kinds_of_work(units):
        # What all do with a kind of work is left to the covariates.
        given = replace(controls, groupings=[*controls.groupings, kind])
        if clumping_p(_unexplained(given, units, choices), own[choices]) < _CLUMPING_P:
            controls.groupings.append(own)
            within.append(name)
    left = _unexplained(controls, units, choices)
    for name, codes in clumps_to_test(units):
        # A slow drift is plainer over several days than over one.
        scales = (1, _DRIFT_DAYS) if codes is units.day else (1,)
        p = min(clumping_p(left, codes[choices] // each) for each in scales)
        if p < _CLUMPING_P or (by_day and codes is units.day):
            controls.groupings.append(codes)
            within.append(name)
            left = _unexplained(controls, units, choices)
    traffic = np.flatnonzero(np.bincount(np.append(rows, retried)))
    if len(retried):
        choices = one_row_a_choice(units, traffic)
        left = _unexplained(controls, units, choices)
    if moments_p(units, choices, left) < _CLUMPING_P:
        _add_moments(controls, units, traffic)
        within.append("moment")
    if within:
        controls.notes.append(NoteCode.WITHIN_GROUPS.note(", ".join(within)))
    return controls


def clumps_to_test(units: Units) -> Iterator[tuple[str, Ints]]:
    """The groupings other than people by which the choice of arm may go."""
    unit = units.choice_unit
    if units.day is not None and not (unit and unit.is_period):
        yield "day", units.day
        if units.user is not None and units.user.min() != units.user.max():
            yield "person's day", crossed(units.user + 1, units.day)
    for each in groupings(units):
        if not (unit and unit.name == each.name):
            yield each.name, each.codes


def own_kinds_of_work(units: Units) -> Iterator[tuple[str, Ints, Ints]]:
    """For the task type, task kind and project: a name, its codes, and each person's own."""
    if units.user is not None and units.user.min() != units.user.max():
        for each in units.covariates:
            if each.name in _KINDS_OF_WORK:
                yield f"person's {each.name}", each.codes, crossed(units.user + 1, each.codes)


def moments_p(units: Units, rows: Ints, choices: Floats) -> float:
    """The p-value for sessions that follow each other choosing independently."""
    is_by_period = units.choice_unit is not None and units.choice_unit.is_period
    if units.started is None or units.day is None or is_by_period:
        return 1.0
    # Ties have no order in time.
    _, moment, counts = np.unique(units.started[rows], return_inverse=True, return_counts=True)
    place = (np.cumsum(counts) - counts)[moment]
    return 2 * min(clumping_p(choices, place // size) for size in (_WINDOW, _WIDE_WINDOW))


def _share_within_people(units: Units, rows: Ints) -> float:
    """The share of the information on the arms that lies within people."""
    assert units.user is not None
    user = units.user[rows] + 1
    people = np.count_nonzero(np.bincount(user))
    return mixing(units.arm[rows], user) * (1 - people / len(rows)) if people > 1 else 0.0


def _add_people(controls: Controls, units: Units, choices: Ints) -> None:
    rows = named(units, controls.rows)
    if units.user is None or not len(rows) or people_keep_their_arm(units, controls.rows):
        return
    arm, user = units.arm[rows], units.user[rows]
    favour = clumping_p(centred_choices(units.arm[choices]), units.user[choices] + 1) < 0.05
    if not favour and _share_within_people(units, controls.rows) < _CHEAP_SHARE:
        return
    together = switches(arm, user)
    is_linked = largest_linked((together > 0.4) & _both(together.sum(1) >= MIN_SWITCHES))
    if not is_linked.any():
        controls.notes.append(NoteCode.BETWEEN_PEOPLE.note())
        return
    controls.groupings.append(units.user + 1)
    controls.unlinked = np.unique(arm)[~is_linked].tolist()
    if favour:
        controls.notes.append(NoteCode.USER_ADJUSTED.note())


def _both(holds: Mask) -> Mask:
    return holds & holds[:, None]


def _unexplained(controls: Controls, units: Units, rows: Ints) -> Floats:
    choices, effects = centred_choices(units.arm[rows]), controls.effects(rows)
    return choices if effects is None else effects.residuals(choices, np.ones(len(rows)))


def _add_moments(controls: Controls, units: Units, traffic: Ints) -> None:
    """Groups sessions with their neighbours in time, leaving out those at a step in the traffic.

    An outage starts at any minute, and on which side of its start a session lies would be told
    by the session's own arm. So a step is judged from the neighbours alone.
    """
    assert units.started is not None and units.day is not None
    rows = traffic[np.argsort(units.started[traffic], kind="stable")]
    held = np.cumsum(one_hot(dense(units.arm[rows])), axis=0)
    held = np.pad(np.pad(held, ((_WINDOW + 1, 0), (0, 0))), ((0, _WINDOW), (0, 0)), "edge")
    at = np.arange(len(rows)) + _WINDOW
    before, after = held[at] - held[at - _WINDOW], held[at + 1 + _WINDOW] - held[at + 1]
    is_step = np.abs(before - after).max(1) >= _STEP * _WINDOW
    stretch = run_numbers(is_step * 1, units.day[rows])
    place = np.arange(len(rows)) - stretch.searchsorted(stretch)
    moments = np.zeros(len(units), np.int64)
    moments[rows] = run_numbers(stretch, place // _NEIGHBOURS)
    # Moments lie within days.
    controls.groupings = [each for each in controls.groupings if each is not units.day]
    controls.groupings.append(moments)
    controls.rows = np.intersect1d(rows[~is_step], controls.rows)
