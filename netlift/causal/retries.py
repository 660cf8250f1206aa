"""Finds the units whose arm was chosen because an earlier attempt had failed."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import chdtrc, ndtr

from netlift.causal.choice_units import MAX_STRAY_MIXING
from netlift.causal.clumping import arm_counts, mixing, run_numbers
from netlift.causal.units import Floats, Ints, Mask, Sequel, Units, crossed

_HOUR = 1 / 24
_RETRY_P = 0.01
# The sessions before a move that may have caused it.
_LAST = 3


def with_sequels(units: Units, ended: Floats) -> Units:
    """Marks the units that follow a failure: on their ticket, by their user within the hour, or
    as their user's very next piece of work. A failure is a result below the mean."""
    if units.started is None or units.day is None or not np.isfinite(units.result).any():
        return units
    frame = pl.DataFrame(
        {
            "started": units.started,
            "ended": ended,
            "arm": units.arm,
            "has_failed": units.result < np.nanmean(units.result),
            "user": np.zeros(len(units), np.int32) if units.user is None else units.user,
            "task": np.full(len(units), -1) if units.task is None else units.task,
        }
    )
    failed, started = pl.col("has_failed"), pl.col("started")
    # What began at the same instant is no earlier attempt, so each instant is one step.
    steps = (
        frame.group_by("user", "started")
        .agg(failed.any(), pl.max("arm", "ended"), failed_at=pl.when(failed).then("ended").max())
        .sort("started")
        .with_columns(
            previous_arm=pl.col("arm").shift(fill_value=-1).over("user"),
            follows_failure=failed.shift().over("user"),
            last_failure=pl.col("failed_at").cum_max().forward_fill().shift().over("user"),
            last_work=pl.col("ended").cum_max().shift().over("user"),
        )
    )
    has_ticket = pl.col("task") >= 0
    joined = frame.join(steps, ["user", "started"], "left", maintain_order="left")
    on_ticket, later_on_ticket, within_hour, is_busy, next_work = (
        joined.select(each.fill_null(False)).to_series().to_numpy()
        for each in (
            has_ticket & (started > pl.when(failed).then(started).min().over("task")),
            has_ticket & (started > started.min().over("task")),
            started - pl.col("last_failure") <= _HOUR,
            started - pl.col("last_work") <= _HOUR,
            pl.col("follows_failure"),
        )
    )
    every = np.ones(len(units), bool)
    sequels = (
        # To keep a ticket's later work only after a success would flatter its first arm.
        Sequel(on_ticket, later_on_ticket, every),
        # A model that takes over at a usage limit follows busy hours, whatever their results.
        Sequel(within_hour, within_hour, is_busy),
        Sequel(next_work, next_work, every),
    )
    return replace(units, sequels=sequels, previous_arm=joined["previous_arm"].to_numpy())


def retries(units: Units, rows: Ints) -> Mask:
    """Which of these rows follow a failure, if the arms are given such rows unevenly."""
    is_retry, is_choice = np.zeros(len(rows), bool), _is_choice(units, rows)
    for sequel in units.sequels:
        rest = rows[~is_retry & is_choice & sequel.could_follow[rows]]
        follows = sequel.follows_failure[rest]
        if follows.any() and _uneven_p(units, rest, follows) < _RETRY_P:
            is_retry |= sequel.is_retry[rows]
    return is_retry


def _is_choice(units: Units, rows: Ints) -> Mask:
    """Marks every row; or, where people keep to one arm all day, only the first of their day."""
    if units.day is None or units.started is None:
        return np.ones(len(rows), bool)
    days = units.day[rows] if units.user is None else crossed(units.user[rows] + 1, units.day[rows])
    if mixing(units.arm[rows], days) >= MAX_STRAY_MIXING / 3:
        return np.ones(len(rows), bool)
    earliest = np.full(days.max() + 1, np.inf)
    np.minimum.at(earliest, days, units.started[rows])
    is_first: Mask = units.started[rows] == earliest[days]
    return is_first


def people_move_after_failures(units: Units, rows: Ints) -> bool:
    """Whether most people change arm once and for all, right after work that went badly for them.

    Their luck would have turned under any arm, so the one that they move to looks better.
    """
    if units.user is None or units.started is None or units.day is None:
        return False
    rows = rows[(units.user[rows] >= 0) & np.isfinite(units.result[rows])]
    if not len(rows):
        return False
    rows = rows[np.lexsort((units.started[rows], units.user[rows]))]
    user = units.user[rows]
    run = run_numbers(user, units.arm[rows])
    first_run = run[user.searchsorted(user)]
    moves = run[user.searchsorted(user, "right") - 1] - first_run
    if 2 * (moves == 1).sum() <= (moves > 0).sum():
        return False
    is_last = run.searchsorted(run, "right") - np.arange(len(run)) <= _LAST
    is_before = (moves == 1) & (run == first_run)
    values, marks, person = units.result[rows][is_before], is_last[is_before], user[is_before]
    sizes = np.bincount(person)[person]
    values = values - np.bincount(person, values)[person] / sizes
    marks = marks - np.bincount(person, marks)[person] / sizes
    scores = values * marks
    return bool(ndtr(scores.sum() / np.sqrt(scores @ scores + 1e-12)) < _RETRY_P)


def _uneven_p(units: Units, rows: Ints, follows: Mask) -> float:
    """Cochran, Mantel and Haenszel's test, for the arm that departs most, by user and by day.

    People who fail often may simply prefer an arm, and bad days may be given to one. So the arm
    must follow failures both among one person's sessions and among one day's, given the arm
    that came before.
    """
    assert units.day is not None and units.previous_arm is not None
    user = np.zeros(len(units), np.int32) if units.user is None else units.user + 1
    strata = (crossed(each[rows], units.previous_arm[rows] + 1) for each in (user, units.day))
    return max(_stratified_p(units.arm[rows], each, follows) for each in strata)


def _stratified_p(arm: Ints, stratum: Ints, follows: Mask) -> float:
    counts = arm_counts(arm, stratum)
    sizes = counts.sum(1, keepdims=True)
    marked = np.bincount(stratum, follows)[np.bincount(stratum) > 0, None]
    shares = counts / sizes
    excess = np.bincount(arm, follows)[np.bincount(arm) > 0] - (marked * shares).sum(0)
    variance = (marked * (sizes - marked) / np.maximum(sizes - 1, 1) * shares * (1 - shares)).sum(0)
    tests = 1 if len(excess) == 2 else len(excess)
    return float(tests * chdtrc(1, (excess**2 / (variance + 1e-6)).max()))
