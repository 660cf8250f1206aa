"""Checks that units which share a task id are replays of one task, and not parts of a ticket."""

import numpy as np
import polars as pl
from scipy.special import ndtr

from netlift.causal.clumping import arm_counts, centred_choices, clumping_p
from netlift.causal.fixed_effects import FixedEffects
from netlift.causal.inference import zero_sum_p
from netlift.causal.notes import Note, NoteCode
from netlift.causal.units import REQUEST_LENGTH, Floats, Ints, Mask, Units, dense, sums_by

_RESULT_P, _BALANCE_P = 0.01, 0.005
# The share of tasks that must keep a rule for it to be the design.
_MOST = 0.8
_MIN_SHARED = 0.5
_MAX_DAYS_APART = 1.0
_MIN_OTHERS = 5


def objection(units: Units, shared: Ints) -> Note | None:
    """Why these rows, whose tasks went to more than one arm, are no replay; None if they are."""
    assert units.task is not None
    arm, task = units.arm[shared], dense(units.task[shared])
    if _follows_the_result(units, shared):
        return NoteCode.NO_REPLAY.note("the second model was called by the first one's result")
    # A frame without times comes with its caller's word that the tasks were replayed.
    if units.started is None:
        return None
    if _repeats_follow_results(units, shared):
        return NoteCode.NO_REPLAY.note("a model's own result decided whether it tried again")
    counts = arm_counts(arm, task)
    is_regular = (np.where(counts > 0, counts, np.inf).min(1) == counts.max(1)).mean() >= _MOST
    lengths = [each.codes[shared] for each in units.covariates if each.name == REQUEST_LENGTH]
    is_same_request = all(_is_constant_within(task, each).mean() >= _MOST for each in lengths)
    if is_same_request and is_regular:
        return None
    ticketed = np.isin(units.arm, arm) & (units.task >= 0)
    if not is_same_request and (not is_regular or len(shared) < _MIN_SHARED * ticketed.sum()):
        return NoteCode.NO_REPLAY.note("their sessions hold different requests")
    choices = FixedEffects.of([task]).residuals(centred_choices(arm), np.ones(len(task)))
    started = units.started[shared]
    lags = (choices.T @ started) / np.maximum((choices**2).sum(0), 1e-9)
    if np.abs(lags).max() > _MAX_DAYS_APART and _balance_p(choices, started, task) < _BALANCE_P:
        return NoteCode.NO_REPLAY.note("the models worked on them at different times")
    of_request = ("opener_", "task_type", "task_kind")
    parts = [each for each in units.covariates if each.name.startswith(of_request)]
    for each in parts:
        if len(parts) * _balance_p(choices, each.codes[shared] * 1.0, task) < _BALANCE_P:
            return NoteCode.NO_REPLAY.note(f"the models got parts that differ in {each.name}")
    if units.user is not None and clumping_p(choices, units.user[shared] + 1) < _BALANCE_P:
        return NoteCode.NO_REPLAY.note("the models were used by different people")
    return None


def _is_constant_within(task: Ints, codes: Ints) -> Mask:
    any_one = np.zeros(task.max() + 1, codes.dtype)
    any_one[task] = codes
    is_constant: Mask = np.bincount(task, codes != any_one[task]) == 0
    return is_constant


def _balance_p(choices: Floats, values: Floats, task: Ints) -> float:
    """The p-value for the arms having like values within each task."""
    within = values - (np.bincount(task, values) / np.bincount(task))[task]
    scores = np.column_stack([sums_by(task, each * within) for each in choices.T])
    return float(zero_sum_p(scores, len(scores) - 1).min())


def _follows_the_result(units: Units, shared: Ints) -> bool:
    """Whether the first attempts that another arm repeated fared unlike those that none did."""
    assert units.task is not None
    is_shared, is_first = np.zeros(len(units), bool), np.isfinite(units.result)
    is_shared[shared] = True
    if units.started is not None:
        earliest = np.full(units.task.max() + 2, np.inf)
        np.minimum.at(earliest, units.task, units.started)
        is_first &= (units.started == earliest[units.task]) | (units.task < 0)
    is_comparable = units.task >= 0
    if units.user is not None and units.started is not None:
        # People may log a ticket only when they try again.
        is_comparable |= (units.user >= 0) & np.isin(units.user, units.user[shared])
    arms = np.unique(units.arm[shared])
    for arm in arms:
        is_own = is_first & (units.arm == arm)
        repeated, others = (
            units.result[is_own & at] for at in (is_shared, ~is_shared & is_comparable)
        )
        if len(arms) * _gap_p(repeated, others) < _RESULT_P:
            return True
    return False


def _repeats_follow_results(units: Units, shared: Ints) -> bool:
    """Whether an arm's first attempts that it repeated fared unlike those that it did not."""
    assert units.task is not None and units.started is not None
    columns = {"task": units.task, "arm": units.arm, "at": units.started, "result": units.result}
    firsts = (
        pl.DataFrame({name: each[shared] for name, each in columns.items()})
        .group_by("task", "arm")
        .agg(pl.col("result").sort_by("at", "result").first(), again=pl.n_unique("at") > 1)
        .drop_nans("result")
    )
    arms = firsts.partition_by("arm")
    results = (
        [own.filter(again=is_so)["result"].to_numpy() for is_so in (True, False)] for own in arms
    )
    return any(len(arms) * _gap_p(*each) < _RESULT_P for each in results)


def _gap_p(left: Floats, right: Floats) -> float:
    """The p-value for equal means; 1 where either side has too few."""
    if min(len(left), len(right)) < _MIN_OTHERS:
        return 1.0
    variance = np.concatenate([left, right]).var() * (1 / len(left) + 1 / len(right))
    return float(2 * ndtr(-abs(left.mean() - right.mean()) / np.sqrt(variance + 1e-12)))
