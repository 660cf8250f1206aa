"""Turns a second: netlift against the stock `transformers` pipeline with the same weights.

    python -m benchmarks.intent_speed ../shared/labels/turns.jsonl --split test

Needs the `train` extra. Both sides get the same distinct turns, on the same cores, with the model
loaded and nothing cached. Accuracy is also given for float32 torch on the text as netlift
prepares it. Only netlift's side has the refinement and the rules.
"""

import argparse
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from netlift.bert import encoder
from netlift.bert.pretrained import SMALL
from netlift.bert.weights import Weights
from netlift.core.intents import INTENTS
from netlift.finetune.examples import Example, read_examples
from netlift.finetune.torch_model import TorchModel
from netlift.intent.adapter import Adapter
from netlift.intent.classifier import Classifier
from netlift.intent.heads import head_columns
from netlift.intent.text import prepare
from netlift.intent.version import ADAPTER_FILE
from netlift.settings.intent import IntentSettings

Labeller = Callable[[Sequence[Example]], list[str]]


class _MeanPooler(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return hidden.mean(dim=1)


def _stock(weights: Weights) -> Labeller:
    """The pipeline as it comes: float32, a turn at a time, cut at the encoder's limit."""
    pipeline: Any = transformers.pipeline(
        "text-classification",
        SMALL.name,
        revision=SMALL.revision,
        device="cpu",
        model_kwargs={"id2label": dict(enumerate(INTENTS))},
    )
    tensors = {name: torch.tensor(weight) for name, weight in weights.items()}
    head = {part: tensors[f"head.{part}"][head_columns("intent")] for part in ("weight", "bias")}
    pipeline.model.bert.load_state_dict(tensors, strict=False)
    pipeline.model.bert.pooler = _MeanPooler()
    pipeline.model.classifier.load_state_dict(head)
    return lambda turns: [
        result["label"] for result in pipeline([turn.text for turn in turns], truncation=True)
    ]


def _float32(weights: Weights, adapter: Adapter) -> Labeller:
    source = encoder.load_encoder(None)
    model = TorchModel(weights, source.word_vectors, seed=0)

    def label(turns: Sequence[Example]) -> list[str]:
        tokens = source.tokenize([prepare(turn.text) for turn in turns])
        scores = model.scores([adapter.truncation.apply(ids) for ids in tokens])
        return [INTENTS[index] for index in scores[:, head_columns("intent")].argmax(axis=1)]

    return label


def _netlift(turns: Sequence[Example]) -> list[str]:
    labels = Classifier(IntentSettings()).classify_turns([turn.text for turn in turns])
    return labels["intent"].to_list()


def _measure(name: str, label: Labeller, turns: Sequence[Example]) -> tuple[float, float]:
    label(turns[:4])
    wall, cpu = time.perf_counter(), time.process_time()
    intents = label(turns)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    accuracy = np.mean(np.array(intents) == [turn.labels["intent"] for turn in turns])
    print(
        f"{name:16}{len(turns) / wall:7.1f} turns/s{len(turns) / cpu:7.1f} turns/CPU s"
        f"   accuracy {accuracy:.3f}"
    )
    return wall, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="labelled turns")
    parser.add_argument("--split")
    args = parser.parse_args()
    rows = [row for row in read_examples([args.path]) if args.split in (None, row.split)]
    turns = list({row.text: row for row in rows if "intent" in row.labels}.values())
    logging.getLogger("transformers").setLevel(logging.ERROR)
    adapter = Adapter.load(IntentSettings().model_folder / ADAPTER_FILE)
    weights = adapter.merged(encoder.load_encoder(None).layers())
    print(f"{len(turns):,} distinct turns")
    stock = _measure("stock pipeline", _stock(weights), turns)
    _measure("torch, float32", _float32(weights, adapter), turns)
    ours = _measure("netlift", _netlift, turns)
    wall, cpu = np.divide(stock, ours)
    print(f"netlift is {wall:.1f} times as fast by the clock, and {cpu:.1f} times in CPU time")


if __name__ == "__main__":
    main()
