"""The network's heads: the labels of each, and its columns in the output."""

import numpy as np

from netlift.core.intents import INTENTS, PUSHBACK, TASK_KINDS, TASK_TYPES, TONES

IS_PUSHBACK = np.isin(INTENTS, PUSHBACK)

# Intents in one group do the same to a task, so doubt between them changes no verdict.
_VERDICT_GROUPS = (PUSHBACK, ("confirm",), ("request",), ("proceed", "other"))
SAME_VERDICT = tuple(
    tuple(any(a in group and b in group for group in _VERDICT_GROUPS) for b in INTENTS)
    for a in INTENTS
)

HEADS: dict[str, tuple[str | bool, ...]] = {
    "intent": INTENTS,
    "tone": TONES,
    "reminder": (False, True),
    "task_type": TASK_TYPES,
}
SCORE_COUNT = sum(len(labels) for labels in HEADS.values())
# The large network has only the heads for follow-up turns, which come first.
TURN_HEADS = ("intent", "tone", "reminder")
TURN_SCORE_COUNT = sum(len(HEADS[head]) for head in TURN_HEADS)
# The refinement has one head more than the network.
REFINED_HEADS = HEADS | {"task_kind": TASK_KINDS}
REFINED_SCORE_COUNT = SCORE_COUNT + len(TASK_KINDS)


def head_columns(head: str) -> slice:
    sizes = [len(labels) for labels in REFINED_HEADS.values()]
    place = list(REFINED_HEADS).index(head)
    return slice(sum(sizes[:place]), sum(sizes[: place + 1]))
