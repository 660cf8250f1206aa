"""Runs the large encoder, with its adapter merged in, on ONNX Runtime."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from netlift.bert.files import cached_folder
from netlift.bert.pretrained import LARGE, TOKENIZER, WEIGHTS
from netlift.bert.runtime import has_gpu, open_session, run_batches
from netlift.bert.weights import Floats, Weights
from netlift.intent.adapter import Adapter
from netlift.intent.batches import unpadded_batches
from netlift.intent.heads import TURN_SCORE_COUNT
from netlift.intent.text import Tokens, Truncation

_TOKENS_PER_BATCH = 512
_GRAPH, _ENDS = "layers.onnx", "ends.safetensors"
_WORDS = "embeddings.tok_embeddings.weight"
_START, _END = 50281, 50282


class LargeNetwork:
    """ModernBERT and its heads. `source` is a folder with the hub's files, read once a version."""

    def __init__(self, source: str | None, adapter: Adapter, version: str) -> None:
        on_gpu = has_gpu()
        build = partial(_build, source, adapter, quantized=not on_gpu)
        folder = cached_folder(f"model-{version}-{'float32' if on_gpu else 'int8'}", build)
        self._weights = load_file(folder / _ENDS)
        self._session = open_session(folder / _GRAPH, on_gpu=on_gpu, threads=1)
        self._inputs = partial(large_inputs, load_tokenizer(folder / TOKENIZER), adapter.truncation)

    def scores(self, texts: Sequence[str]) -> Floats:
        """The logits of prepared texts."""
        inputs = self._inputs(texts)
        scores = np.empty((len(inputs), TURN_SCORE_COUNT), np.float32)

        def score(rows: list[int]) -> None:
            words = self._weights[_WORDS][np.array([inputs[row] for row in rows])]
            (hidden,) = self._session.run(None, {"embedded": words.astype(np.float32)})
            # Unlike a matrix product, einsum sums in the same order whatever the number of rows.
            scores[rows] = np.einsum("rw,sw->rs", hidden.mean(axis=1), self._weights["head.weight"])

        run_batches(score, unpadded_batches(inputs, _TOKENS_PER_BATCH))
        return np.asarray(scores + self._weights["head.bias"])


def load_tokenizer(path: Path) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # A "[SEP]" that somebody typed is text.
    tokenizer.encode_special_tokens = True
    return tokenizer


def large_inputs(
    tokenizer: Tokenizer, truncation: Truncation, texts: Sequence[str]
) -> list[Tokens]:
    encoded = tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
    return [truncation.apply(each.ids, _START, _END) for each in encoded]


def _build(source: str | None, adapter: Adapter, into: Path, *, quantized: bool) -> None:
    from netlift.bert.modern_graph import build_modern_graph

    shutil.copyfile(LARGE.file(TOKENIZER, source), into / TOKENIZER)
    weights = adapter.merged(_published(source))
    max_tokens = adapter.truncation.first + adapter.truncation.last + 2
    graph = build_modern_graph(weights, max_tokens, quantized=quantized)
    (into / _GRAPH).write_bytes(graph.SerializeToString())
    heads = {name: weights[name] for name in ("head.weight", "head.bias")}
    save_file({_WORDS: weights[_WORDS].astype(np.float16), **heads}, into / _ENDS)


def _published(source: str | None) -> Weights:
    tensors = load_file(LARGE.file(WEIGHTS, source))
    return {name.removeprefix("model."): tensor for name, tensor in tensors.items()}
