"""Chooses the labelled rows to learn from and those to hold out, and tokenizes them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from netlift.bert.weights import Floats
from netlift.core.errors import InputError
from netlift.finetune.examples import Example
from netlift.intent.heads import HEADS, SCORE_COUNT, head_columns
from netlift.intent.text import Tokens, Truncation, prepare

TRUNCATION = Truncation(first=96, last=32)
SIDE_HEAD_WEIGHT = 0.5

_MIN_TURNS = 100
_HELD_OUT_SHARE = 0.2
_MAX_HELD_OUT_SHARE = 0.35


@dataclass(frozen=True)
class TrainingRow:
    """A tokenized example. Held-out rows are for calibration, and join only the final run."""

    tokens: Tokens
    # Each labelled head's loss weight at its right label; 0 elsewhere.
    target: Floats
    is_written: bool
    is_held_out: bool


def trainable(examples: Sequence[Example]) -> list[Example]:
    """The rows outside the `test` split, each once."""
    distinct = {(row.text, *sorted(row.labels)): row for row in examples if row.split != "test"}
    return list(distinct.values())


def make_training_rows(
    real: Sequence[Example],
    written: Sequence[Example],
    tokenize: Callable[[Sequence[str]], list[list[int]]],
) -> list[TrainingRow]:
    rows = [*real, *written]
    inputs = [TRUNCATION.apply(ids) for ids in tokenize([prepare(row.text) for row in rows])]
    is_held_out = [*held_out(real), *[False] * len(written)]
    return [
        TrainingRow(inputs[index], target_of(row), index >= len(real), is_held_out[index])
        for index, row in enumerate(rows)
    ]


def target_of(example: Example) -> Floats:
    target = np.zeros(SCORE_COUNT, np.float32)
    for head in HEADS.keys() & example.labels.keys():
        label = example.labels[head]
        weight = 1 if head == "intent" else SIDE_HEAD_WEIGHT
        target[head_columns(head)][HEADS[head].index(label)] = weight
    return target


def require_enough(real: Sequence[Example]) -> None:
    turns = len({row.text for row in real if "intent" in row.labels})
    if turns < _MIN_TURNS:
        raise InputError(
            f"training needs at least {_MIN_TURNS} different turns with an `intent` outside the "
            f"`test` split, and there are {turns}. Label more; `netlift evaluate` takes any number."
        )


def held_out(real: Sequence[Example]) -> list[bool]:
    """Marks about a fifth of the turns: whole authors if possible, else whole texts."""
    authors = [row.author or row.text for row in real]
    texts = [row.text for row in real]
    is_turn = ["intent" in row.labels for row in real]
    for groups in (authors, texts):
        sizes = Counter(group for group, counts in zip(groups, is_turn, strict=True) if counts)
        chosen = _about_a_fifth(sizes)
        if chosen:
            break
    return [group in chosen for group in groups]


def _about_a_fifth(sizes: Counter[str]) -> set[str]:
    """Groups that hold about a fifth of the rows; none if they are too large for that."""
    chosen, count, total = set(), 0, sizes.total()
    for group in sorted(sizes, key=lambda name: hashlib.sha256(ascii(name).encode()).digest()):
        if count + sizes[group] <= _MAX_HELD_OUT_SHARE * total:
            chosen.add(group)
            count += sizes[group]
        if count >= _HELD_OUT_SHARE * total:
            return chosen
    return set()
