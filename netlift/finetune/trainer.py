"""Training schedules, validation on held-out turns, and calibration."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from netlift.bert.weights import Floats, Weights
from netlift.core.intents import INTENTS
from netlift.finetune.torch_model import Phase, Sample, TorchModel, WordVectors
from netlift.finetune.training_rows import TRUNCATION, TrainingRow
from netlift.intent.adapter import Adapter
from netlift.intent.heads import HEADS, SCORE_COUNT, head_columns

_RANK = 64
_SIDE_HEAD_WEIGHT = 0.5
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
    track: Callable[[str, int], Callable[[], None]]

    def validate(self, rows: Sequence[TrainingRow]) -> Validation:
        held_out = [each for each in rows if each.is_held_out and "intent" in each.labels]
        labels = [INTENTS.index(str(each.labels["intent"])) for each in held_out]
        model = self._new_model()
        before = _accuracy(_intent_logits(model, held_out), labels) if self.start else None
        self._fit(model, [each for each in rows if not each.is_held_out], "Trial run")
        model.load(self._compressed(model).merged(self.plain))
        logits = _intent_logits(model, held_out)
        temperature = min(_TEMPERATURES, key=lambda value: _log_loss(logits / value, labels))
        return Validation(len(labels), before, _accuracy(logits, labels), temperature)

    def train(self, rows: Sequence[TrainingRow]) -> Adapter:
        model = self._new_model()
        self._fit(model, rows, "Training")
        return self._compressed(model)

    def _new_model(self) -> TorchModel:
        weights = self.start.merged(self.plain) if self.start else self.plain
        return TorchModel(weights, self.word_vectors, self.seed)

    def _fit(self, model: TorchModel, rows: Sequence[TrainingRow], title: str) -> None:
        targets = np.stack([_target(each.labels) for each in rows])
        if self.start:
            _keep_unlabelled_heads(targets, model.scores([each.tokens for each in rows]))
        samples = [Sample(each.tokens, target) for each, target in zip(rows, targets, strict=True)]
        written = [sample for sample, each in zip(samples, rows, strict=True) if each.is_written]
        real = [sample for sample, each in zip(samples, rows, strict=True) if not each.is_written]
        if self.start:
            epochs = max(_CONTINUED_EPOCHS, math.ceil(_CONTINUED_STEPS / Phase([samples], 0).steps))
            phase = Phase([samples] * epochs, _CONTINUED_RATE)
            model.fit(phase, self.track(title, phase.steps))
        else:
            self._fit_from_scratch(model, real, written, title)

    def _fit_from_scratch(
        self, model: TorchModel, real: list[Sample], written: list[Sample], title: str
    ) -> None:
        """All rows first, then mostly the real ones."""
        rng = random.Random(self.seed)
        share = round(len(written) * _LAST_WRITTEN_SHARE)
        first = Phase([real + written] * _FIRST_EPOCHS, _FIRST_RATE)
        last = Phase([real + rng.sample(written, share) for _ in range(_LAST_EPOCHS)], _LAST_RATE)
        on_step = self.track(title, first.steps + last.steps)
        model.fit(first, on_step)
        model.fit(last, on_step)
        weights = model.weights()
        for head, label in _BOOSTED:
            weights["head.bias"][head_columns(head)][HEADS[head].index(label)] += _BOOST
        model.load(weights)

    def _compressed(self, model: TorchModel) -> Adapter:
        return Adapter.between(self.plain, model.weights(), TRUNCATION, _RANK)


def calibrated(adapter: Adapter, validation: Validation) -> Adapter:
    heads = {
        name: adapter.changes[name] / validation.temperature
        for name in ("head.weight", "head.bias")
    }
    return Adapter(adapter.changes | heads, adapter.truncation)


def _target(labels: Mapping[str, str | bool]) -> Floats:
    target = np.zeros(SCORE_COUNT, np.float32)
    for head, label in labels.items():
        weight = 1 if head == "intent" else _SIDE_HEAD_WEIGHT
        target[head_columns(head)][HEADS[head].index(label)] = weight
    return target


def _keep_unlabelled_heads(targets: Floats, scores: Floats) -> None:
    """Fills missing labels with the starting model's answers, so that no head drifts."""
    for columns in map(head_columns, HEADS):
        unlabelled = ~targets[:, columns].any(axis=1)
        targets[unlabelled, columns] = _SIDE_HEAD_WEIGHT * softmax(scores[unlabelled, columns], 1)


def _intent_logits(model: TorchModel, rows: Sequence[TrainingRow]) -> Floats:
    return model.scores([each.tokens for each in rows])[:, head_columns("intent")]


def _accuracy(logits: Floats, labels: list[int]) -> float:
    return float(np.mean(logits.argmax(axis=1) == labels))


def _log_loss(logits: Floats, labels: list[int]) -> float:
    return float(-np.log(softmax(logits, 1)[np.arange(len(labels)), labels] + 1e-12).mean())
