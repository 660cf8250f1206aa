"""Runs the encoder, plain or with an adapter merged in, on ONNX Runtime."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors.numpy import load_file, save_file

from netlift.bert.encoder import Encoder, cached
from netlift.bert.weights import Floats
from netlift.intent.adapter import Adapter
from netlift.intent.text import Tokens

_TOKENS_PER_BATCH = 512
_GRAPH, _ENDS = "layers.onnx", "ends.safetensors"
_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_ERRORS_ONLY = 3


class Network:
    """`version` names the adapter and the code, so that the merged graph is built only once."""

    def __init__(self, encoder: Encoder, adapter: Adapter, version: str) -> None:
        on_gpu = _GPU in onnxruntime.get_available_providers()
        build = partial(_build, encoder, adapter, quantized=not on_gpu)
        folder = cached(f"model-{version}-{'float32' if on_gpu else 'int8'}", build)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ERRORS_ONLY
        # Idle threads would otherwise spin, and starve the days that are built beside this one.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            folder / _GRAPH,
            options,
            providers=[_GPU, _CPU] if on_gpu else [_CPU],
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        self._ends = load_file(folder / _ENDS)
        self._encoder = encoder
        self._window = adapter.window

    def vectors(self, texts: Sequence[str]) -> Floats:
        """The mean of each prepared text's token vectors."""
        inputs = [self._window.framed(ids) for ids in self._encoder.tokenize(texts)]
        pooled = np.empty((len(inputs), len(self._ends["embeddings.LayerNorm.bias"])), np.float32)
        for rows in _batches(inputs):
            embedded = self._embedded([inputs[row] for row in rows])
            (hidden,) = self._session.run(None, {"embedded": embedded})
            pooled[rows] = hidden.mean(axis=1)
        return pooled

    def scores(self, texts: Sequence[str]) -> Floats:
        """The logits of every head."""
        # Unlike a matrix product, einsum sums in the same order whatever the number of rows.
        scores = np.einsum("rw,sw->rs", self.vectors(texts), self._ends["head.weight"])
        return np.asarray(scores + self._ends["head.bias"])

    def _embedded(self, batch: Sequence[Tokens]) -> Floats:
        embedded = self._encoder.word_vectors(np.array(batch))
        embedded += self._ends["embeddings.position_embeddings.weight"][: len(batch[0])]
        embedded += self._ends["embeddings.token_type_embeddings.weight"][0]
        return embedded


def _batches(inputs: Sequence[Tokens]) -> Iterator[list[int]]:
    """Rows of one length, so that nothing is padded."""
    by_length = defaultdict(list)
    for row, tokens in enumerate(inputs):
        by_length[len(tokens)].append(row)
    for length, rows in by_length.items():
        size = max(1, _TOKENS_PER_BATCH // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size]


def _build(encoder: Encoder, adapter: Adapter, into: Path, *, quantized: bool) -> None:
    from netlift.bert.graph import build_graph

    weights = adapter.merged(encoder.layers())
    (into / _GRAPH).write_bytes(build_graph(weights, quantized=quantized).SerializeToString())
    ends = {name: weight for name, weight in weights.items() if not name.startswith("encoder.")}
    save_file(ends, into / _ENDS)
