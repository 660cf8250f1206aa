"""Finds the covariates that only name the arm. They are part of the treatment, not confounders."""

import re
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from netlift.causal.clumping import arm_counts
from netlift.causal.notes import Note, NoteCode
from netlift.causal.units import Covariate, Ints, Units

_TOOLS = ("harness", "model")
_ATTRIBUTE = "attributes."
# Without a draw, an attribute that fixes the arm may be what the router went by, such as a
# difficulty or a tier. Only these words, or the arm's name, show that it is a label.
_LABELS = frozenset(
    ("arm", "variant", "treatment", "experiment", "bucket", "model", "provider", "vendor")
) | {"endpoint", "deployment", "harness", "agent"}
_MAX_SHARED = 0.03
_ROWS_PER_VALUE = 10


def without_treatments(
    units: Units, rows: Ints, *, is_drawn: bool, with_tools: bool = True
) -> tuple[Units, list[Note]]:
    """The units without such covariates, and a note that they are part of the result."""
    names = [
        each.name
        for each in units.covariates
        if (with_tools if each.name in _TOOLS else _may_be_label(each.name, is_drawn))
        and _names_the_arm(each, units.arm, rows)
    ]
    if not names:
        return units, []
    kept = tuple(each for each in units.covariates if each.name not in names)
    return replace(units, covariates=kept), [NoteCode.PART_OF_RESULT.note(", ".join(names))]


def _may_be_label(name: str, is_drawn: bool) -> bool:
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", name.removeprefix(_ATTRIBUTE))
    return name.startswith(_ATTRIBUTE) and (is_drawn or any(w.lower() in _LABELS for w in words))


def _names_the_arm(covariate: Covariate, arm: Ints, rows: Ints) -> bool:
    """Whether the arms fall into sets that share no value, within which it tells nothing more."""
    codes = covariate.codes[rows]
    if not 1 < np.count_nonzero(np.bincount(codes)) <= len(rows) / _ROWS_PER_VALUE:
        return False
    counts = arm_counts(arm[rows], codes)
    shares = (counts / counts.sum(0)).T
    shared = np.array([np.minimum(each, shares).sum(1) for each in shares])
    sets, member = connected_components(shared > _MAX_SHARED, directed=False)
    return bool(sets > 1 and (shared[member == member[:, None]] > 0.7).all())
