"""The encoder and its heads in torch. No other module needs torch."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import BertConfig, BertModel

from netlift.bert.weights import Floats, Weights
from netlift.core.progress import Advance
from netlift.finetune.training_rows import TrainingRow
from netlift.intent.heads import HEADS, SCORE_COUNT, head_columns
from netlift.intent.text import Tokens

WordVectors = Callable[[NDArray[np.int64]], Floats]

_BATCH = 64
_BATCHES_SORTED_TOGETHER = 24
_HEAD_RATE_FACTOR = 7
_WARM_UP_SHARE = 0.08
_CONSISTENCY_WEIGHT = 2.0


@dataclass(frozen=True)
class Phase:
    """The rows of each epoch, under one warm-up to `rate` and linear decay."""

    epochs: Sequence[Sequence[TrainingRow]]
    rate: float

    @property
    def steps(self) -> int:
        return sum(math.ceil(len(rows) / _BATCH) for rows in self.epochs)


class TorchModel:
    """A trainable copy of the network, on a GPU when there is one."""

    def __init__(self, start: Weights, word_vectors: WordVectors, seed: int) -> None:
        torch.manual_seed(seed)
        self._random = random.Random(seed)
        self._word_vectors = word_vectors
        self._device = _best_device()
        wide, width = start["encoder.layer.0.intermediate.dense.weight"].shape
        shape = {
            # Word vectors stay as they are, and are looked up outside the model.
            "vocab_size": 1,
            "hidden_size": width,
            "intermediate_size": wide,
            "num_hidden_layers": sum(name.endswith("query.weight") for name in start),
            # On a CPU, plain products train over twice as fast as torch's fused attention.
            "attn_implementation": "eager",
        }
        self._model: Any = BertModel(BertConfig.from_dict(shape), add_pooling_layer=False)
        self._model.head = torch.nn.Linear(width, SCORE_COUNT)
        self._model.embeddings.position_embeddings.requires_grad_(False)
        self.load(start)
        self._model.to(self._device)

    def load(self, weights: Weights) -> None:
        tensors = {name: torch.tensor(weight) for name, weight in weights.items()}
        self._model.load_state_dict(tensors, strict=False)

    def weights(self) -> Weights:
        state = self._model.state_dict().items()
        return {name: w.cpu().numpy().copy() for name, w in state if "word_embeddings" not in name}

    def fit(self, phase: Phase, advance: Advance) -> None:
        head = list(self._model.head.parameters())
        body = [*self._model.embeddings.parameters(), *self._model.encoder.parameters()]
        groups = [{"params": body}, {"params": head, "lr": phase.rate * _HEAD_RATE_FACTOR}]
        optimizer = torch.optim.AdamW(groups, lr=phase.rate, fused=self._device != "mps")
        steps, rise = phase.steps, _WARM_UP_SHARE * phase.steps
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min(1, (step + 1) / rise, (steps - step) / (steps - rise))
        )
        self._model.train()
        for rows in phase.epochs:
            for batch in self._batches(rows):
                self._loss(batch).backward()
                torch.nn.utils.clip_grad_norm_([*body, *head], 1.0)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
                advance(1)

    def scores(self, inputs: Sequence[Tokens]) -> Floats:
        self._model.eval()
        with torch.no_grad():
            starts = range(0, len(inputs), _BATCH)
            chunks = [self._forward(inputs[start : start + _BATCH]) for start in starts]
        scores: Floats = torch.cat(chunks).cpu().numpy()
        return scores

    def _batches(self, rows: Sequence[TrainingRow]) -> list[list[TrainingRow]]:
        """Shuffled batches of like length, so that little is padded."""
        shuffled = self._random.sample(rows, len(rows))
        batches = []
        together = _BATCH * _BATCHES_SORTED_TOGETHER
        for start in range(0, len(shuffled), together):
            alike = sorted(shuffled[start : start + together], key=lambda row: len(row.tokens))
            batches += [alike[first : first + _BATCH] for first in range(0, len(alike), _BATCH)]
        self._random.shuffle(batches)
        return batches

    def _loss(self, batch: Sequence[TrainingRow]) -> torch.Tensor:
        """Cross-entropy, and R-Drop: two passes with different dropout must agree on the intent."""
        scores = self._forward([row.tokens for row in batch] * 2)
        logs = torch.cat([scores[:, head_columns(head)].log_softmax(1) for head in HEADS], dim=1)
        targets = self._tensor(np.stack([row.target for row in batch] * 2))
        first, second = logs[:, head_columns("intent")].chunk(2)
        disagreement = ((first.exp() - second.exp()) * (first - second)).sum()
        return (_CONSISTENCY_WEIGHT * disagreement - (logs * targets).sum()) / len(scores)

    def _forward(self, batch: Sequence[Tokens]) -> torch.Tensor:
        lengths = np.array([[len(tokens)] for tokens in batch])
        is_token = np.arange(lengths.max()) < lengths
        ids = np.zeros(is_token.shape, np.int64)
        ids[is_token] = np.concatenate(batch)
        words, mask = self._tensor(self._word_vectors(ids)), self._tensor(is_token).unsqueeze(-1)
        with torch.autocast(self._device, torch.bfloat16, enabled=has_bfloat16(self._device)):
            output = self._model(inputs_embeds=words, attention_mask=mask.squeeze(-1))
        pooled = (output.last_hidden_state.float() * mask).sum(1) / mask.sum(1)
        scores: torch.Tensor = self._model.head(pooled)
        return scores

    def _tensor(self, array: NDArray[np.generic]) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)


def has_bfloat16(device: str) -> bool:
    if device == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device == "cuda" and bool(torch.cuda.is_bf16_supported())


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
