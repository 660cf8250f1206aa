"""Training schedules, validation on held-out turns, and calibration."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from netlift.bert.weights import Floats, Weights
from netlift.core.progress import progress
from netlift.finetune.torch_model import Phase, TorchModel, WordVectors
from netlift.finetune.training_rows import SIDE_HEAD_WEIGHT, TRUNCATION, TrainingRow
from netlift.intent.adapter import Adapter
from netlift.intent.heads import HEADS, head_columns

_RANK = 64
_INTENT = head_columns("intent")
_FIRST_EPOCHS, _FIRST_RATE = 4, 1.5e-4
_LAST_EPOCHS, _LAST_RATE = 2, 6e-5
_LAST_WRITTEN_SHARE = 0.1
_CONTINUED_EPOCHS, _CONTINUED_STEPS, _CONTINUED_RATE = 3, 40, 6e-5
# On real text the network says these too seldom, so their logits are raised a little.
_BOOSTED = (("tone", "praise"), ("tone", "complaint"), ("reminder", True), ("task_type", "coding"))
_BOOST = 0.75
_TEMPERATURES = np.geomspace(0.5, 4, 61).tolist()


@dataclass(frozen=True)
class Validation:
    """Accuracy on held-out turns, and the temperature that calibrates them best."""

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

    def train(self, rows: Sequence[TrainingRow]) -> tuple[Adapter, Validation]:
        """An adapter that has learned every row, calibrated by a trial run without some."""
        validation = self._validate(rows)
        adapter = self._fit(self._new_model(), rows, "Training")
        for name in ("head.weight", "head.bias"):
            adapter.changes[name] /= validation.temperature
        return adapter, validation

    def _validate(self, rows: Sequence[TrainingRow]) -> Validation:
        held_out = [row for row in rows if row.is_held_out and row.target[_INTENT].any()]
        inputs = [row.tokens for row in held_out]
        labels = [int(row.target[_INTENT].argmax()) for row in held_out]
        model = self._new_model()
        before = _accuracy(model.scores(inputs)[:, _INTENT], labels) if self.start else None
        adapter = self._fit(model, [row for row in rows if not row.is_held_out], "Trial run")
        model.load(adapter.merged(self.plain))
        logits = model.scores(inputs)[:, _INTENT]
        temperature = best_temperature(logits, labels)
        return Validation(len(labels), before, _accuracy(logits, labels), temperature)

    def _new_model(self) -> TorchModel:
        weights = self.start.merged(self.plain) if self.start else self.plain
        return TorchModel(weights, self.word_vectors, self.seed)

    def _fit(self, model: TorchModel, rows: Sequence[TrainingRow], title: str) -> Adapter:
        phases = _continued(model, rows) if self.start else _from_scratch(rows, self.seed)
        with progress(title, sum(phase.steps for phase in phases)) as advance:
            for phase in phases:
                model.fit(phase, advance)
        weights = model.weights()
        for head, label in () if self.start else _BOOSTED:
            weights["head.bias"][head_columns(head)][HEADS[head].index(label)] += _BOOST
        return Adapter.between(self.plain, weights, TRUNCATION, _RANK)


def _from_scratch(rows: Sequence[TrainingRow], seed: int) -> list[Phase]:
    """All rows first, then mostly the real ones."""
    real = [row for row in rows if not row.is_written]
    written = [row for row in rows if row.is_written]
    rng, share = random.Random(seed), round(len(written) * _LAST_WRITTEN_SHARE)
    last = [real + rng.sample(written, share) for _ in range(_LAST_EPOCHS)]
    return [Phase([real + written] * _FIRST_EPOCHS, _FIRST_RATE), Phase(last, _LAST_RATE)]


def _continued(model: TorchModel, rows: Sequence[TrainingRow]) -> list[Phase]:
    """One short phase. The model's own answers fill missing labels, so that no head drifts."""
    targets = np.stack([row.target for row in rows])
    scores = model.scores([row.tokens for row in rows])
    for columns in map(head_columns, HEADS):
        unlabelled = ~targets[:, columns].any(axis=1)
        targets[unlabelled, columns] = SIDE_HEAD_WEIGHT * softmax(scores[unlabelled, columns], 1)
    rows = [replace(row, target=target) for row, target in zip(rows, targets, strict=True)]
    epochs = max(_CONTINUED_EPOCHS, math.ceil(_CONTINUED_STEPS / Phase([rows], 0).steps))
    return [Phase([rows] * epochs, _CONTINUED_RATE)]


def best_temperature(logits: Floats, labels: list[int]) -> float:
    return float(min(_TEMPERATURES, key=lambda value: _log_loss(logits / value, labels)))


def _accuracy(logits: Floats, labels: list[int]) -> float:
    return float(np.mean(logits.argmax(axis=1) == labels))


def _log_loss(logits: Floats, labels: list[int]) -> float:
    return float(-np.log(softmax(logits, 1)[np.arange(len(labels)), labels] + 1e-12).mean())
