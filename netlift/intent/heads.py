"""The network's heads: the labels of each, and its columns in the output."""

from netlift.core.intents import INTENTS, PUSHBACK, TASK_TYPES, TONES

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


def head_columns(head: str) -> slice:
    start = sum(len(HEADS[earlier]) for earlier in list(HEADS)[: list(HEADS).index(head)])
    return slice(start, start + len(HEADS[head]))
