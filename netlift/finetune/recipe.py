"""How a model is trained: which rows in which order, and how its confidence is calibrated."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from netlift.bert.weights import Floats, Weights
from netlift.core.intents import HEADS, INTENTS, SCORE_COUNT, head_columns
from netlift.finetune.trainer import Learner, Row, Stage, WordVectors
from netlift.finetune.training_rows import WINDOW, Lesson
from netlift.intent.adapter import Adapter

_RANK = 64
_SIDE_HEAD_WEIGHT = 0.5
_FIRST_EPOCHS, _FIRST_RATE = 4, 1.5e-4
_LAST_EPOCHS, _LAST_RATE = 2, 6e-5
_WRITTEN_SHARE_AT_LAST = 0.1
_FURTHER_EPOCHS, _FURTHER_STEPS, _FURTHER_RATE = 3, 40, 6e-5
# On real text the network says these too seldom, so their logits are raised a little.
_FAVOURED = (("tone", "praise"), ("tone", "complaint"), ("reminder", True), ("task_type", "coding"))
_FAVOUR = 0.75
_TEMPERATURES = np.geomspace(0.5, 4, 61).tolist()


@dataclass(frozen=True)
class Trial:
    """What a model that had not learned the held-out turns made of them."""

    turns: int
    accuracy_before: float | None
    accuracy: float
    temperature: float


@dataclass(frozen=True)
class Trainer:
    """Trains from the `plain` encoder, or goes on from the adapter `start`."""

    plain: Weights
    start: Adapter | None
    word_vectors: WordVectors
    seed: int
    track: Callable[[str, int], Callable[[], None]]

    def trial(self, lessons: Sequence[Lesson]) -> Trial:
        held_out = [each for each in lessons if each.is_held_out and "intent" in each.labels]
        labels = [INTENTS.index(str(each.labels["intent"])) for each in held_out]
        learner = self._learner()
        before = _accuracy(_intent_logits(learner, held_out), labels) if self.start else None
        self._teach(learner, [each for each in lessons if not each.is_held_out], "Trial run")
        learner.load(self._compressed(learner).merged(self.plain))
        logits = _intent_logits(learner, held_out)
        temperature = min(_TEMPERATURES, key=lambda value: _log_loss(logits / value, labels))
        return Trial(len(labels), before, _accuracy(logits, labels), temperature)

    def final(self, lessons: Sequence[Lesson]) -> Adapter:
        learner = self._learner()
        self._teach(learner, lessons, "Training")
        return self._compressed(learner)

    def _learner(self) -> Learner:
        weights = self.start.merged(self.plain) if self.start else self.plain
        return Learner(weights, self.word_vectors, self.seed)

    def _teach(self, learner: Learner, lessons: Sequence[Lesson], title: str) -> None:
        targets = np.stack([_target(each.labels) for each in lessons])
        if self.start:
            _keep_unlabelled_heads(targets, learner.scores([each.tokens for each in lessons]))
        rows = [Row(each.tokens, target) for each, target in zip(lessons, targets, strict=True)]
        written = [row for row, each in zip(rows, lessons, strict=True) if each.is_written]
        real = [row for row, each in zip(rows, lessons, strict=True) if not each.is_written]
        if self.start:
            epochs = max(_FURTHER_EPOCHS, math.ceil(_FURTHER_STEPS / Stage([rows], 0).steps))
            stage = Stage([rows] * epochs, _FURTHER_RATE)
            learner.learn(stage, self.track(title, stage.steps))
        else:
            self._teach_from_scratch(learner, real, written, title)

    def _teach_from_scratch(
        self, learner: Learner, real: list[Row], written: list[Row], title: str
    ) -> None:
        """All rows first, then mostly the real ones."""
        chance = random.Random(self.seed)
        share = round(len(written) * _WRITTEN_SHARE_AT_LAST)
        first = Stage([real + written] * _FIRST_EPOCHS, _FIRST_RATE)
        last = Stage(
            [real + chance.sample(written, share) for _ in range(_LAST_EPOCHS)], _LAST_RATE
        )
        on_step = self.track(title, first.steps + last.steps)
        learner.learn(first, on_step)
        learner.learn(last, on_step)
        weights = learner.weights()
        for head, label in _FAVOURED:
            weights["head.bias"][head_columns(head)][HEADS[head].index(label)] += _FAVOUR
        learner.load(weights)

    def _compressed(self, learner: Learner) -> Adapter:
        return Adapter.between(self.plain, learner.weights(), WINDOW, _RANK)


def calibrated(adapter: Adapter, trial: Trial) -> Adapter:
    heads = {
        name: adapter.changes[name] / trial.temperature for name in ("head.weight", "head.bias")
    }
    return Adapter(adapter.changes | heads, adapter.window)


def _target(labels: Mapping[str, str | bool]) -> Floats:
    target = np.zeros(SCORE_COUNT, np.float32)
    for head, label in labels.items():
        weight = 1 if head == "intent" else _SIDE_HEAD_WEIGHT
        target[head_columns(head)][HEADS[head].index(label)] = weight
    return target


def _keep_unlabelled_heads(targets: Floats, scores: Floats) -> None:
    """Where a row has no label, the old model's answer stands in, or that head would drift."""
    for columns in map(head_columns, HEADS):
        unlabelled = ~targets[:, columns].any(axis=1)
        targets[unlabelled, columns] = _SIDE_HEAD_WEIGHT * _softmax(scores[unlabelled, columns])


def _intent_logits(learner: Learner, lessons: Sequence[Lesson]) -> Floats:
    return learner.scores([each.tokens for each in lessons])[:, head_columns("intent")]


def _accuracy(logits: Floats, labels: list[int]) -> float:
    return float(np.mean(logits.argmax(axis=1) == labels))


def _log_loss(logits: Floats, labels: list[int]) -> float:
    return float(-np.log(_softmax(logits)[np.arange(len(labels)), labels] + 1e-12).mean())


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
